//! The one account of the server's memory. Whatever grows with what users send holds a share of it.
//!
//! Nothing waits for memory while it holds some, so nothing deadlocks: a request that finds too little
//! fails with a shortage, gives back what it has, and is run again by [`Registry::with_memory`].
//!
//! [`Registry::with_memory`]: crate::Registry::with_memory

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;

use crate::error::{ApiError, ApiResult, Code};
use crate::workers::{TINY, Workers};

/// Only tiny work may use the last of the budget, so that large work never shuts it out.
const KEPT_FOR_TINY_WORK: u64 = 16 << 20;

#[derive(Clone)]
pub struct Budget(Arc<Account>);

struct Account {
    capacity: u64,
    used: AtomicU64,
    workers: Arc<Workers>,
}

impl Budget {
    pub fn new(capacity: u64, workers: Arc<Workers>) -> Self {
        Self(Arc::new(Account { capacity, used: AtomicU64::new(0), workers }))
    }

    pub fn unbounded(workers: Arc<Workers>) -> Self {
        Self::new(u64::MAX / 2, workers)
    }

    pub fn workers(&self) -> &Arc<Workers> {
        &self.0.workers
    }

    pub fn capacity(&self) -> u64 {
        self.0.capacity
    }

    pub fn used(&self) -> u64 {
        self.0.used.load(Ordering::Acquire)
    }

    /// How much may be in use once work of this size is admitted.
    fn ceiling(&self, bytes: u64) -> u64 {
        self.0.capacity - if bytes > TINY { KEPT_FOR_TINY_WORK } else { 0 }
    }

    /// Whether `bytes` could be reserved if `freed` were given back first.
    pub fn has_room(&self, bytes: u64, freed: u64) -> bool {
        self.used().saturating_sub(freed).saturating_add(bytes) <= self.ceiling(bytes)
    }

    pub fn reserve(&self, bytes: u64) -> ApiResult<Reservation> {
        self.reserve_beside(0, bytes)
    }

    /// `held` is what the same request has reserved already.
    pub fn reserve_beside(&self, held: u64, bytes: u64) -> ApiResult<Reservation> {
        let (ceiling, total) = (self.ceiling(bytes), held.saturating_add(bytes));
        if total > ceiling {
            return Err(Code::TooLarge.error(format!(
                "this needs more than the registry's limit of {} MiB of memory",
                self.0.capacity >> 20
            )));
        }
        let admit = |used: u64| Some(used + bytes).filter(|after| *after <= ceiling);
        match self.0.used.fetch_update(Ordering::AcqRel, Ordering::Acquire, admit) {
            Ok(_) => Ok(Reservation { budget: self.clone(), bytes }),
            Err(_) => Err(ApiError::shortage(total)),
        }
    }

    /// For memory that is taken already. It may overdraw the budget, which then admits nothing until it is freed.
    pub fn charge(&self, bytes: u64) -> Reservation {
        self.0.used.fetch_add(bytes, Ordering::AcqRel);
        Reservation { budget: self.clone(), bytes }
    }

    /// Runs `work`, which needs `bytes` of memory until it ends, beside the `held` bytes of its input.
    pub async fn run<T: Send + 'static>(
        &self,
        (held, bytes): (u64, u64),
        work: impl FnOnce() -> ApiResult<T> + Send + 'static,
    ) -> ApiResult<T> {
        let memory = self.reserve_beside(held, bytes)?;
        let work = move || {
            let _memory = memory;
            work()
        };
        self.0.workers.run(bytes, work).await
    }
}

/// A share of the budget. Dropping it gives the share back.
pub struct Reservation {
    budget: Budget,
    bytes: u64,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.budget.0.used.fetch_sub(self.bytes, Ordering::AcqRel);
    }
}

impl Reservation {
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn grow(&mut self, bytes: u64) -> ApiResult<()> {
        let mut more = self.budget.reserve_beside(self.bytes, bytes)?;
        self.bytes += std::mem::take(&mut more.bytes);
        Ok(())
    }

    /// Makes it as large as what it stands for turned out to be.
    pub fn settle(&mut self, bytes: u64) {
        *self = self.budget.charge(bytes);
    }

    pub fn hold<T: Send + 'static>(self, value: T) -> Held<T> {
        Held(Some((value, self)))
    }

    /// The same bytes, which keep the share for as long as any cache or connection has them.
    pub fn hold_bytes(self, bytes: Bytes) -> Bytes {
        struct Owner(Bytes, #[expect(dead_code, reason = "it is only dropped")] Reservation);
        impl AsRef<[u8]> for Owner {
            fn as_ref(&self) -> &[u8] {
                &self.0
            }
        }
        Bytes::from_owner(Owner(bytes, self))
    }
}

/// A value with its share of the budget. A large one is freed by a worker.
pub struct Held<T: Send + 'static>(Option<(T, Reservation)>);

impl<T: Send> Held<T> {
    fn parts(&self) -> &(T, Reservation) {
        self.0.as_ref().expect("only `drop` takes the value")
    }

    pub fn weight(&self) -> u64 {
        self.parts().1.bytes
    }

    pub fn parts_mut(&mut self) -> &mut (T, Reservation) {
        self.0.as_mut().expect("only `drop` takes the value")
    }
}

impl<T: Send> Deref for Held<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.parts().0
    }
}

impl<T: Send> AsRef<T> for Held<T> {
    fn as_ref(&self) -> &T {
        self
    }
}

impl<T: Send> Drop for Held<T> {
    fn drop(&mut self) {
        if let Some((value, memory)) = self.0.take() {
            memory.budget.workers().clone().discard(memory.bytes, (value, memory));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Cause;

    const MIB: u64 = 1 << 20;

    #[test]
    fn a_share_lasts_as_long_as_the_last_copy_of_its_bytes() {
        let budget = Budget::new(100 * MIB, Arc::new(Workers::new().unwrap()));
        let bytes = budget.reserve(80 * MIB).unwrap().hold_bytes(Bytes::from_static(b"reply"));
        let unsent = bytes.slice(1..);
        drop(bytes);
        let refusal = budget.reserve(10 * MIB).err().unwrap();
        assert!(matches!(refusal.cause, Some(Cause::Shortage(bytes)) if bytes == 10 * MIB));
        assert!(budget.reserve(TINY).is_ok(), "tiny work has room of its own");
        drop(unsent);
        assert_eq!(budget.used(), 0);
        assert_eq!(budget.reserve_beside(80 * MIB, 10 * MIB).err().unwrap().code, Code::TooLarge);
    }
}
