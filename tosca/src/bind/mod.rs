//! Implementations: where they attach, where their files are, and what a bundle binds.

mod bundle;
mod implementing;
mod locations;
mod runtime;
mod selector;
mod site;
mod size;

pub(crate) use bundle::bare_names;
pub use bundle::{Bindings, Resolved};
pub(crate) use implementing::IMPLEMENTS;
pub use implementing::{as_bundle, implemented_contract};
pub use locations::{Location, Locations};
pub use runtime::Runtime;
pub use selector::{Selectors, signature_keys};
pub use site::{
    MemberPath, Site, SiteNames, implementations_in, operation_at, operations_of, unbound_sites,
};
pub(crate) use size::{MOST_SITE_BYTES, too_many_sites};

use crate::check::is_checked;
use crate::{Fault, FileId, Program};

/// The sections whose definitions a bundle can bind.
pub(crate) const BINDABLE_SECTIONS: [&str; 6] = [
    "functions",
    "node_types",
    "relationship_types",
    "interface_types",
    "group_types",
    "policy_types",
];

/// The faults of the checked files' artifact locations and, in a bundle, of its bindings.
pub(crate) fn check(program: &Program) -> Vec<(FileId, Fault)> {
    let bindings = Bindings::of(program);
    let locations = Locations::new(program, &bindings);
    let mut faults = bindings.faults.clone();
    faults.retain(|(file, _)| is_checked(program, *file));
    faults.extend(locations.faults(program.files().filter(|file| is_checked(program, *file))));
    faults.extend(size::fault(program, &bindings, &locations));
    faults
}
