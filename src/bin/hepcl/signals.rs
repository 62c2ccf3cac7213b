//! SIGINT and SIGTERM end the command without leaving temporary files.

use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};

static IS_DEFERRED: AtomicBool = AtomicBool::new(false);
static RECEIVED: AtomicI32 = AtomicI32::new(0);

pub fn watch() -> std::io::Result<()> {
    #[cfg(unix)]
    {
        use signal_hook::consts::{SIGINT, SIGTERM};
        let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
        std::thread::Builder::new().spawn(move || {
            for signal in &mut signals {
                let is_repeated = RECEIVED.swap(signal, Ordering::Relaxed) != 0;
                if is_repeated || !IS_DEFERRED.load(Ordering::Relaxed) {
                    obey();
                }
            }
        })?;
    }
    Ok(())
}

/// For a loop that asks [`is_received`], and then reports what it has finished. A second signal still
/// ends it at once.
pub fn defer() {
    IS_DEFERRED.store(true, Ordering::Relaxed);
}

pub fn is_received() -> bool {
    RECEIVED.load(Ordering::Relaxed) != 0
}

/// Ends the process by the signal that it has received, if any, so that its caller sees why.
pub fn obey() {
    #[cfg(unix)]
    if let signal @ 1.. = RECEIVED.load(Ordering::Relaxed) {
        hepcl::files::abandon_all(|| drop(signal_hook::low_level::emulate_default_handler(signal)));
    }
}
