//! A release with all that it imports, loaded within the budget.

use std::sync::{Arc, OnceLock};

use package::{Closure, PackageKind, Release};
use tokio::sync::Semaphore;
use tosca::{Limits, LoadOptions, Program, Unit};

use super::Archive;
use crate::budget::{Budget, Held};
use crate::error::ApiResult;

pub struct Loaded {
    pub release: Arc<Release>,
    pub program: Program,
    index: OnceLock<site::Index>,
    /// However slow its pages are, one program never keeps more than a few workers busy.
    pub(super) turns: Arc<Semaphore>,
    _archives: Vec<Arc<Archive>>,
}

/// What is to be loaded.
#[derive(Clone)]
pub struct Load {
    pub root: Arc<Archive>,
    pub root_unit: Arc<Unit>,
    /// The other releases. Its bundles become further roots.
    pub closure: Vec<Arc<Archive>>,
}

impl Load {
    pub fn likely_weight(&self) -> u64 {
        self.closure.iter().chain([&self.root]).map(|archive| archive.likely_weight()).sum()
    }

    /// The weight is known only afterwards, so this reserves `first`, and doubles that while it is too little.
    ///
    /// A program that is past `limits.weight` comes back with that fault.
    pub async fn run(self, budget: &Budget, limits: Limits, first: u64) -> ApiResult<Held<Loaded>> {
        let is_bundle =
            |archive: &&Arc<Archive>| archive.csar.release.manifest.kind == PackageKind::Bundle;
        let bundles: Vec<_> =
            self.closure.iter().filter(is_bundle).map(|each| each.unit()).collect();
        let closure: Closure =
            self.closure.iter().map(|each| each.unit()).chain([self.root_unit.clone()]).collect();
        let (release, mut archives) = (self.root.csar.release.clone(), self.closure);
        archives.push(self.root);
        let held = archives.iter().map(|archive| archive.memory()).sum();
        let memory = budget.reserve_beside(held, first.max(256 << 10).min(limits.weight))?;
        // The units keep what they have parsed, so each round goes on where the last one stopped.
        let mut units = memory.hold((self.root_unit, bundles, closure));
        loop {
            let weight = units.weight();
            let load = move || {
                let (root, bundles, closure) = &*units;
                let options = LoadOptions { limits: Limits { weight, ..limits }, processor: None };
                let program = Program::load(root, bundles, closure, &options);
                let is_final = program.weight() <= weight || weight >= limits.weight;
                Ok((program.weight(), is_final.then_some(program), units))
            };
            let (reached, program, returned) = budget.workers().run(weight, load).await?;
            units = returned;
            let (_, memory) = units.parts_mut();
            if let Some(program) = program {
                memory.settle(0);
                let loaded = Loaded {
                    release,
                    program,
                    index: OnceLock::new(),
                    turns: Semaphore::new(2).into(),
                    _archives: archives,
                };
                // Its effective types are built as pages ask for them. The largest program must still fit.
                let weight = reached.min(weight);
                let grown = (weight + weight / 5).min(budget.capacity() / 8 * 7);
                return Ok(budget.charge(grown.max(weight)).hold(loaded));
            }
            let wanted = reached.max(weight.saturating_mul(2)).min(limits.weight);
            memory.grow(wanted - weight)?;
        }
    }
}

impl Loaded {
    /// The first call takes time in the size of the program.
    pub fn index(&self) -> &site::Index {
        self.index.get_or_init(|| site::Index::new(&self.program, site::Naming::Urls))
    }

    /// The memory that it takes to make one page, or to link one file.
    pub fn working_memory(&self) -> u64 {
        let weight = self.program.weight();
        weight.min((32 << 20) + weight / 32)
    }
}
