//! Work on all cores. Starting the threads takes as long as checking a small file, so it is put off.

use std::sync::LazyLock;

use rayon::prelude::*;

/// Enough programs to keep the cores busy, and few enough to hold in memory.
pub const PROGRAMS_AT_ONCE: usize = 16;

pub fn count() -> usize {
    static COUNT: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *COUNT
}

/// What `work` gives for each of `items`, in order. Fewer than `fewest` stay on this thread.
pub fn map<'i, T: Sync, R: Send>(
    items: &'i [T],
    fewest: usize,
    work: impl Fn(&'i T) -> R + Sync + Send,
) -> Vec<R> {
    match items.len() < fewest {
        true => items.iter().map(work).collect(),
        false => items.par_iter().map(work).collect(),
    }
}
