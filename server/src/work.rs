//! Keeps heavy work off the threads that answer requests.

use crate::error::{ApiError, ApiResult};

/// Runs work that takes the processor for a while.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> ApiResult<T> + Send + 'static,
) -> ApiResult<T> {
    tokio::task::spawn_blocking(work).await.map_err(ApiError::internal)?
}

/// As [`blocking`], but work on a few `bytes` costs less than handing it to another thread.
pub async fn blocking_if_large<T: Send + 'static>(
    bytes: u64,
    work: impl FnOnce() -> ApiResult<T> + Send + 'static,
) -> ApiResult<T> {
    const SMALL: u64 = 16 << 10;
    if bytes <= SMALL { work() } else { blocking(work).await }
}

/// Gives a large model's memory back to the system. The allocator would keep it for as long as its threads are idle.
pub fn free<T>(model: T) {
    drop(model);
    rayon::broadcast(|_| mimalloc::collect(true));
}
