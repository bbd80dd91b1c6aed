//! Rewrites older forms as standard TOSCA 2.0: whole 1.x files for [`upgrade`], and the tolerated forms
//! of a flat file for the linker.

mod clauses;
mod convert;
mod keys;
mod legacy_types;
mod paths;
mod refinements;
mod run;
mod simple_profile;
mod walk;

use std::cell::LazyCell;

pub use run::{Finding, Input, Upgraded, common_folder, standard_text, upgrade};
pub use simple_profile::SIMPLE_PROFILE;

use crate::yaml::Node;
use crate::{Program, Severity, check};

/// Makes a program of a flat file. `None` if the file has grown too large.
type Load<'a> = &'a dyn Fn(&Node) -> Option<Program>;

pub(crate) fn to_standard(root: &mut Node, load: Load) {
    keys::rewrite(root);
    let errors =
        |root: &Node| load(root).map(|program| check::check(&program).count(Severity::Error));
    let plain = root.clone();
    let allowed = LazyCell::new(|| errors(&plain));
    // The standard forms are typed more strictly, so a step that brings an error is left out.
    let steps: [&dyn Fn(&mut Node); 4] =
        [&clauses::rewrite, &legacy_types::define, &paths::rewrite, &|root| {
            refinements::derive_types(root, load)
        }];
    let is_sound =
        |root: &Node| errors(root).is_some_and(|count| count == 0 || Some(count) <= *allowed);
    steps.iter().for_each(|step| step(root));
    if *root == plain || is_sound(root) {
        return;
    }
    *root = plain.clone();
    for step in steps {
        let mut next = root.clone();
        step(&mut next);
        if next != *root && is_sound(&next) {
            *root = next;
        }
    }
}
