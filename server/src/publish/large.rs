//! An upload that is too large to share the readers' budget. One at a time is checked beside it.
//!
//! It has as much memory again as that budget, and borrows from there what it needs beyond that.

use std::sync::Arc;

use package::ReleaseInfo;
use tokio::sync::OwnedSemaphorePermit;
use tosca::{Limits, Unit};

use crate::Registry;
use crate::budget::{Budget, Reservation};
use crate::error::{ApiError, ApiResult, Code};
use crate::library::{Load, Loaded, SharedProgram};
use crate::resolve::Request;

// Hundredths of a program's weight, as the benchmark's largest library takes them.
const PARSED: u64 = 82;
const COMPARED: u64 = 120;
const CHECKED_AND_INDEXED: u64 = 140;

pub struct LargeUpload {
    /// Has no bound of its own, since this upload is all that is in it.
    pub budget: Budget,
    borrowed: Option<Reservation>,
    _turn: OwnedSemaphorePermit,
}

impl LargeUpload {
    pub async fn wait_for_turn(registry: &Registry) -> ApiResult<Self> {
        let budget = Budget::unbounded(registry.budget.workers().clone());
        Ok(Self { budget, borrowed: None, _turn: registry.uploads.large_turn().await? })
    }

    /// Borrows what it takes to have `total` bytes.
    fn borrow(&self, registry: &Registry, total: u64) -> ApiResult<Reservation> {
        let held = self.borrowed.as_ref().map_or(0, Reservation::bytes);
        let bytes = total.saturating_sub(registry.budget.capacity() + held);
        registry.budget.reserve_beside(held, bytes).map_err(|error| match error.code {
            Code::TooLarge => error,
            // This upload keeps what it has while it waits.
            _ => ApiError::shortage(bytes),
        })
    }

    /// Also makes room to check it.
    pub async fn load(&mut self, registry: &Registry, load: Load) -> ApiResult<SharedProgram> {
        let limits = registry.config.limits.language;
        let loaded = load.run(&self.budget, limits, limits.weight).await?;
        let total = loaded.program.weight().min(limits.weight) * CHECKED_AND_INDEXED / 100;
        self.borrowed =
            Some(registry.with_memory(|| async { self.borrow(registry, total) }).await?);
        Ok(Arc::new(loaded))
    }

    /// Loads the version before `new`. The files that have not changed are parsed already, and are shared.
    pub async fn load_baseline(
        &self,
        registry: &Registry,
        baseline: &ReleaseInfo,
        new: &Loaded,
    ) -> ApiResult<(SharedProgram, Reservation)> {
        let closure = registry.resolve(&Request::of(baseline.id(), None)).await?.releases();
        let load = registry.library.prepare(baseline, &closure).await?;
        let (root_unit, shared) = unit_sharing_with(&load.root.csar.release, new);
        let load = Load { root_unit, ..load };
        let (limits, own) = (registry.library.stored_limits(), new.program.weight());
        let total = |weight: u64| {
            (own * CHECKED_AND_INDEXED + weight * COMPARED - shared.min(weight) * PARSED) / 100
        };
        // One version usually weighs about as much as the next.
        for weight in [own + own / 50, own + own / 4, own * 2, limits.weight] {
            let weight = weight.min(limits.weight);
            let borrowed = self.borrow(registry, total(weight))?;
            let old = load.clone().run(&self.budget, Limits { weight, ..limits }, weight).await?;
            if old.program.weight() <= weight {
                return Ok((Arc::new(old), borrowed));
            }
        }
        Err(Code::TooLarge.error(format!("{} is past the limit of memory", baseline.id())))
    }
}

/// A unit of `old` that has `new`'s parse of each file that they share, and about the weight of those.
fn unit_sharing_with(old: &package::Release, new: &Loaded) -> (Arc<Unit>, u64) {
    let (unit, program) = (old.unit.as_stored(), &new.program);
    let mut shared_bytes = 0;
    for (path, document) in program.unit(program.root_unit()).parsed_files() {
        if old.manifest.files.get(&path) == new.release.manifest.files.get(&path) {
            shared_bytes += document.yaml.text.len();
            unit.remember(&path, document);
        }
    }
    let bytes: usize = program.files().map(|file| program.document(file).yaml.text.len()).sum();
    let share = shared_bytes as f64 / bytes.max(1) as f64;
    (Arc::new(unit), (program.weight() as f64 * share) as u64)
}
