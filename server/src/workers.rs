//! Keeps work off the threads that answer requests, and small work from queueing behind large.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{ApiError, ApiResult, StartError};

/// Work on up to so many bytes of memory costs less than handing it to another thread.
pub const TINY: u64 = 512 << 10;
/// Work on up to so many is usually over within a tenth of a second.
const LIGHT: u64 = 24 << 20;

pub struct Workers {
    light: ThreadPool,
    heavy: ThreadPool,
}

/// Keeps the calling thread out of the way of those that answer requests.
#[cfg(target_os = "linux")]
fn give_way(niceness: i32) {
    use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
    rustix::process::setpriority_process(None, niceness).ok();
    // Even at a low priority a thread finishes its time slice, so one core is kept free of workers.
    let Ok(mut cores) = sched_getaffinity(None) else { return };
    let usable = Vec::from_iter((0..CpuSet::MAX_CPU).filter(|core| cores.is_set(*core)));
    if usable.len() > 1 {
        // Servers on one machine should not all choose the same.
        cores.unset(usable[std::process::id() as usize % usable.len()]);
        sched_setaffinity(None, &cores).ok();
    }
}

/// Elsewhere a priority is the whole process's.
#[cfg(not(target_os = "linux"))]
fn give_way(_: i32) {}

fn pool(threads: usize, niceness: i32) -> Result<ThreadPool, StartError> {
    let builder = ThreadPoolBuilder::new().num_threads(threads).stack_size(8 << 20);
    let pool = builder.start_handler(move |_| give_way(niceness)).build();
    pool.map_err(|error| StartError(format!("cannot start threads: {error}")))
}

impl Workers {
    pub fn new() -> Result<Self, StartError> {
        let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get());
        // Memory does not tell how long work takes, so there are more light threads than one account's uploads can fill.
        Ok(Self { light: pool(cores + 4, 5)?, heavy: pool((cores - 1).max(1), 10)? })
    }

    /// Runs `work` on a thread that suits the `bytes` of memory that it handles.
    pub async fn run<T: Send + 'static>(
        &self,
        bytes: u64,
        work: impl FnOnce() -> ApiResult<T> + Send + 'static,
    ) -> ApiResult<T> {
        if bytes <= TINY {
            return work();
        }
        let (sender, result) = tokio::sync::oneshot::channel();
        if bytes <= LIGHT { &self.light } else { &self.heavy }.spawn(move || {
            // Nobody waits for the work of a request that has timed out or hung up.
            if !sender.is_closed() {
                sender.send(catch_unwind(AssertUnwindSafe(work))).ok();
            }
            if bytes > LIGHT {
                mimalloc::collect(true);
            }
        });
        let panicked = || ApiError::internal("a worker panicked");
        result.await.map_err(|_| panicked())?.map_err(|_| panicked())?
    }

    /// Drops `value`, which has about so many `bytes`, without holding up requests.
    pub fn discard(self: &std::sync::Arc<Self>, bytes: u64, value: impl Send + 'static) {
        if bytes <= 4 * TINY {
            return;
        }
        let workers = self.clone();
        self.light.spawn(move || {
            drop(value);
            // The allocator keeps freed memory for as long as the thread that took it is idle.
            if bytes > LIGHT {
                workers.heavy.spawn_broadcast(|_| mimalloc::collect(true));
                workers.light.spawn_broadcast(|_| mimalloc::collect(true));
            }
        });
    }
}
