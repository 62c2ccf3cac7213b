//! The host's threads. Rayon's global pool does not survive `fork`, so every parallel iterator of
//! the library is run through [`run`].

use std::process;
use std::sync::{Mutex, OnceLock, PoisonError};

use rayon::{Scope, ThreadPool, ThreadPoolBuilder};

/// The process that the global pool's threads are in.
static FIRST_PROCESS: OnceLock<u32> = OnceLock::new();
/// The pool of a forked process. One inherited from its parent has no threads, and is never dropped.
static FORKED_POOL: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);

/// Does `work` where its parallel iterators have threads.
pub fn run<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    match forked_pool() {
        Some(pool) => pool.install(work),
        None => work(),
    }
}

/// As [`run`], but on one of those threads, which then starts each parallel iterator quickly.
pub fn among_them<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    run(|| rayon::scope(|_| work()))
}

/// Does `work` on this thread, which can give tasks to the others. It ends when they have.
pub fn scope<'a>(work: impl FnOnce(&Scope<'a>)) {
    match forked_pool() {
        Some(pool) => pool.in_place_scope(work),
        None => rayon::in_place_scope(work),
    }
}

/// The number of those threads.
pub fn count() -> usize {
    run(rayon::current_num_threads)
}

fn forked_pool() -> Option<&'static ThreadPool> {
    let own = process::id();
    if *FIRST_PROCESS.get_or_init(|| own) == own {
        return None;
    }
    let mut pool = FORKED_POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if pool.is_none_or(|(owner, _)| owner != own) {
        let new = ThreadPoolBuilder::new().build().expect("the system starts no threads");
        *pool = Some((own, Box::leak(Box::new(new))));
    }
    pool.map(|(_, pool)| pool)
}
