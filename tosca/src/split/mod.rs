//! Splits a mixed profile into a contract, which keeps its comments and layout, and a bundle.

mod bundle;
mod contract;
mod files;
mod plan;

use std::sync::Arc;

pub(crate) use files::describes_package;

use crate::gather::Snapshot;
use crate::{Document, MemoryFiles, Program, Report, bind};

/// Under [`RESTORE`](crate::keys::RESTORE): the moved entries of `dsl_definitions`, by file.
pub(crate) const ANCHORS: &str = "dsl_definitions";
/// Under [`RESTORE`](crate::keys::RESTORE): the profile itself wrote the `builtin://` locations.
pub(crate) const BUILTINS: &str = "builtins";

/// What the two halves are called. Each is `NAME:VERSION`.
pub struct Names<'a> {
    pub contract: &'a str,
    pub bundle: &'a str,
    pub processor: &'a str,
}

pub struct Split {
    pub contract: Snapshot,
    /// What each changed file of the contract says, with the text and spans that it had before.
    /// That is enough to check the bundle against, and spares parsing the new text.
    pub stand_ins: Vec<(String, Arc<Document>)>,
    pub bundle: Snapshot,
    pub bundle_entry: String,
}

/// Whether the root unit's definitions hold any implementation.
pub fn is_mixed(program: &Program) -> bool {
    program
        .definitions_of(program.root_unit())
        .any(|id| bind::implementations_in(program.definition(id)).next().is_some())
}

/// `files` are those of the root unit, which has passed its checks.
pub fn split(program: &Program, files: &MemoryFiles, names: &Names) -> Result<Split, Report> {
    let plan = plan::Plan::new(program)?;
    let (staying, moving) = files::divide(&plan, files);
    let ((contract, stand_ins), bundle) =
        rayon::join(|| contract::write(&plan, staying), || bundle::write(&plan, moving, names));
    let (bundle, bundle_entry) = bundle?;
    Ok(Split { contract, stand_ins, bundle, bundle_entry })
}
