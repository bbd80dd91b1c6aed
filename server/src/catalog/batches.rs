//! Look-ups that arrive while one is under way wait for it, and then go together.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rustc_hash::FxHashSet;
use tokio::sync::OnceCell;

/// A slow or hung look-up holds up the next for no longer than this.
const LONGEST_WAIT: Duration = Duration::from_millis(50);

struct Batch<T> {
    keys: Mutex<FxHashSet<String>>,
    result: OnceCell<T>,
}

pub struct Batches<T> {
    /// The batch that has not started yet.
    open: Mutex<Option<Arc<Batch<T>>>>,
    under_way: tokio::sync::Mutex<()>,
}

impl<T> Default for Batches<T> {
    fn default() -> Self {
        Self { open: Mutex::default(), under_way: tokio::sync::Mutex::default() }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<T: Clone> Batches<T> {
    /// The result of a look-up that covers `keys`, and that starts after this call does.
    pub async fn join<F: Future<Output = T>>(
        &self,
        keys: &[String],
        look_up: impl FnOnce(FxHashSet<String>) -> F,
    ) -> T {
        let batch = {
            let mut open = lock(&self.open);
            let new = || Arc::new(Batch { keys: Mutex::default(), result: OnceCell::new() });
            let batch = open.get_or_insert_with(new);
            lock(&batch.keys).extend(keys.iter().cloned());
            batch.clone()
        };
        // If the request that runs this is dropped, another of the batch takes over.
        let run = || async {
            let _turn = tokio::time::timeout(LONGEST_WAIT, self.under_way.lock()).await;
            lock(&self.open).take_if(|open| Arc::ptr_eq(open, &batch));
            let keys = lock(&batch.keys).clone();
            look_up(keys).await
        };
        batch.result.get_or_init(run).await.clone()
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use futures_util::FutureExt;
    use futures_util::future::join_all;

    use super::*;

    /// Gives the keys that it was asked for, sorted.
    async fn echo(keys: FxHashSet<String>, log: &RefCell<Vec<String>>) -> String {
        let mut keys = Vec::from_iter(keys);
        keys.sort();
        log.borrow_mut().push(keys.concat());
        tokio::task::yield_now().await;
        keys.concat()
    }

    #[tokio::test]
    async fn look_ups_that_arrive_during_one_go_together() {
        let (batches, log) = (Batches::default(), RefCell::default());
        let keys = ["a", "b", "c", "b"].map(|key| [key.to_owned()]);
        let results = join_all(keys.iter().map(|key| batches.join(key, |all| echo(all, &log))));
        assert_eq!(results.await, ["a", "bc", "bc", "bc"]);
        assert_eq!(*log.borrow(), ["a", "bc"]);
    }

    #[tokio::test]
    async fn neither_a_hung_nor_a_dropped_look_up_holds_up_the_others() {
        let (batches, log) = (Batches::default(), RefCell::default());
        let [hung, dropped, patient] = ["a", "b", "c"].map(|key| [key.to_owned()]);
        let mut hung = Box::pin(batches.join(&hung, |_| std::future::pending()));
        let mut dropped = Box::pin(batches.join(&dropped, |all| echo(all, &log)));
        let mut patient = Box::pin(batches.join(&patient, |all| echo(all, &log)));
        assert_eq!(hung.as_mut().now_or_never(), None);
        assert_eq!(dropped.as_mut().now_or_never(), None);
        assert_eq!(patient.as_mut().now_or_never(), None);
        drop(dropped);
        assert_eq!(patient.await, "bc");
    }
}
