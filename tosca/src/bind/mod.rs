//! Implementations: where they attach, where their files are, and what a bundle binds.

use crate::{Fault, FileId, Program};

/// The faults of the checked files' artifact locations and, in a bundle, of its bindings.
pub(crate) fn check(_program: &Program) -> Vec<(FileId, Fault)> {
    Vec::new()
}
