//! Puts off Ctrl-C and SIGTERM while files are being replaced.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

struct Handlers {
    /// A signal ends the process at once, as it would without a handler.
    is_fatal: Arc<AtomicBool>,
    /// The last signal that came, or 0.
    pending: Arc<AtomicUsize>,
}

static HANDLERS: LazyLock<Handlers> = LazyLock::new(|| {
    let (is_fatal, pending) = (Arc::new(AtomicBool::new(true)), Arc::<AtomicUsize>::default());
    for signal in [SIGINT, SIGTERM] {
        // Without a handler, the record in the folder still lets the next run finish the job.
        flag::register_conditional_default(signal, is_fatal.clone())
            .and_then(|_| flag::register_usize(signal, pending.clone(), signal as usize))
            .ok();
    }
    Handlers { is_fatal, pending }
});

/// Runs `task` to its end. A signal that came meanwhile then ends the process.
pub fn defer<T>(task: impl FnOnce() -> T) -> T {
    let was_fatal = HANDLERS.is_fatal.swap(false, SeqCst);
    let result = task();
    HANDLERS.is_fatal.store(was_fatal, SeqCst);
    if was_fatal && is_pending() {
        low_level::emulate_default_handler(HANDLERS.pending.load(SeqCst) as i32).ok();
    }
    result
}

/// Whether a deferred task should give up, if it still can without harm.
pub fn is_pending() -> bool {
    HANDLERS.pending.load(SeqCst) != 0
}
