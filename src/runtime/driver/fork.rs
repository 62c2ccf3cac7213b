//! A driver's threads do not survive `fork`, so a call in the child would wait for ever.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static IS_FORKED: AtomicBool = AtomicBool::new(false);

/// To be called when the drivers are started.
pub fn watch() {
    static WATCHING: Once = Once::new();
    extern "C" fn in_child() {
        IS_FORKED.store(true, Relaxed);
    }
    #[cfg(unix)]
    WATCHING.call_once(|| {
        // SAFETY: the handler only stores to an atomic, which is allowed after `fork`.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    });
}

/// Whether the drivers were started by a process that this one was forked from.
pub fn is_forked() -> bool {
    IS_FORKED.load(Relaxed)
}
