//! The drawings of a page's diagrams. They are made one file at a time, and hold up no worker.

use std::sync::Arc;
use std::time::Duration;

use package::Digest;
use site::diagrams::{self, Drawings, MOST_MEMORY};
use tokio::sync::Semaphore;

use crate::budget::{Budget, Held};
use crate::cache::{WeightedCache, weighted};

pub struct Diagrams {
    /// By the digest of the sources. What was too costly to draw is kept too, and so is not tried again.
    drawn: Arc<WeightedCache<Digest, Held<Drawings>>>,
    turn: Arc<Semaphore>,
    budget: Budget,
    /// How long a page waits.
    patience: Duration,
}

impl Diagrams {
    pub fn new(budget: Budget, capacity: u64, patience: Duration) -> Self {
        let (drawn, turn) = (weighted(capacity, 32 << 10).into(), Semaphore::new(1).into());
        Self { drawn, turn, budget, patience }
    }

    pub fn clear(&self) {
        self.drawn.clear();
    }

    /// `None` if they are not ready in time. A drawing that has begun goes on, for the next reader.
    pub(super) async fn of(&self, sources: Vec<String>) -> Option<Arc<Held<Drawings>>> {
        let key = Digest::of(serde_json::to_vec(&sources).ok()?);
        if let Some(found) = self.drawn.get(&key) {
            return Some(found);
        }
        let draw = async {
            let turn = self.turn.clone().acquire_owned().await.ok()?;
            if let Some(found) = self.drawn.get(&key) {
                return Some(found);
            }
            let (mut memory, drawn) = (self.budget.reserve(MOST_MEMORY).ok()?, self.drawn.clone());
            let (sender, result) = tokio::sync::oneshot::channel();
            let work = move || {
                let _turn = turn;
                let Ok(drawings) = diagrams::draw(&sources) else { return };
                let bytes = |each: &Option<String>| 32 + each.as_ref().map_or(0, String::len);
                memory.settle(drawings.iter().map(bytes).sum::<usize>() as u64);
                let drawings = Arc::new(memory.hold(drawings));
                drawn.insert(key, drawings.clone());
                sender.send(drawings).ok();
            };
            // The runtime would wait for a thread of its own when the server stops.
            std::thread::Builder::new().spawn(work).ok()?;
            result.await.ok()
        };
        tokio::time::timeout(self.patience, draw).await.ok()?
    }
}
