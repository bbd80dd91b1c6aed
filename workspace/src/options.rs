//! What a workspace is told once, when it is opened.

use std::path::PathBuf;

use package::lock::{Lock, LockedClosure};
use package::{PackageName, Processor, Query, Version};

use crate::{Address, Client};

/// Takes what is worth showing while work goes on.
pub trait Reporter: Send + Sync {
    fn warning(&self, message: &str);

    /// Starts a task of `steps` steps. The result is called after each, and dropped at the end.
    fn progress(&self, _verb: &'static str, _steps: usize) -> Box<dyn Fn() + Sync> {
        Box::new(|| {})
    }
}

/// What a local profile is to those that import it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Mode {
    /// Its sources, as they are.
    #[default]
    Read,
    /// The release that publishing it would make.
    Build,
    /// A release that is never published, so it needs no version. A mixed profile that is only
    /// imported has implementations only for a processor that it declares itself.
    Link,
}

/// How the user chose a registry.
#[derive(Clone, Default)]
pub struct RegistryOptions {
    /// Without one, it is the registry that was last logged in to.
    pub address: Option<Address>,
    pub offline: bool,
}

#[derive(Clone, Default)]
pub struct Options {
    pub mode: Mode,
    pub registry: Option<Client>,
    /// Only local folders and the cache are used.
    pub offline: bool,
    /// URLs that start with one of these prefixes are read from its folder.
    pub map: Vec<(String, PathBuf)>,
    /// The processor that a mixed profile's implementations are for.
    pub processor: Option<Processor>,
    /// The version of a bundle that is split off.
    pub bundle_version: Option<Version>,
    /// Tolerated forms in the subjects are errors.
    pub strict: bool,
    /// A lock file beside a package says what its imports mean, unless `linking` has one.
    pub uses_lock: bool,
    pub linking: Linking,
}

/// Which bundles are chosen, and what the choice is held against.
#[derive(Clone)]
pub struct Linking {
    pub processor: Processor,
    /// The registry need not know the processor, as its bundles are local or still to be written.
    pub processor_may_be_new: bool,
    /// The published bundles that the user named.
    pub bundles: Vec<Query>,
    /// The lock file as it was before this run.
    pub lock: Lock,
    /// The lock file alone says what each name means.
    pub locked: bool,
    /// Fingerprints that the user accepts although no chain leads to them from the lock file's.
    pub accepted_signers: Vec<String>,
    /// Names that may be gone, unsigned, or older than in the lock file.
    pub accepted_changes: Vec<PackageName>,
}

impl Linking {
    pub fn new(processor: Processor) -> Self {
        Self {
            processor,
            processor_may_be_new: false,
            bundles: Vec::new(),
            lock: Lock::default(),
            locked: false,
            accepted_signers: Vec::new(),
            accepted_changes: Vec::new(),
        }
    }

    /// What the last link for this processor used.
    pub fn previous(&self) -> Option<&LockedClosure> {
        self.lock.closures.get(&self.processor)
    }
}

impl Default for Linking {
    fn default() -> Self {
        Self::new(Processor::portable())
    }
}
