//! The commands that show and change what a template or profile imports.

mod add;
mod outdated;
mod tree;
mod update;

use std::path::PathBuf;

pub use add::Add;
pub use outdated::Outdated;
pub use tree::Tree;
pub use update::Update;
use workspace::dependencies::{Edit, Edits};
use workspace::{Linking, Mode, Options, Workspace};

use crate::failure::Outcome;
use crate::options::{Global, Identity, Imports};
use crate::output;

/// A workspace in which an import means what the lock file beside it says.
fn open(imports: &Imports, path: &PathBuf, global: &Global) -> Outcome<Workspace> {
    let options = Options { uses_lock: true, ..imports.options(global, Mode::Read)? };
    imports.open(std::slice::from_ref(path), &Identity::default(), options)
}

/// A workspace that chooses bundles as `link` does.
fn open_to_link(
    imports: &Imports,
    path: &PathBuf,
    linking: Linking,
    global: &Global,
) -> Outcome<Workspace> {
    let processor = Some(linking.processor.clone());
    let linking = Linking { processor_may_be_new: true, ..linking };
    let options = Options { processor, linking, ..imports.options(global, Mode::Link)? };
    imports.open(std::slice::from_ref(path), &Identity::default(), options)
}

pub fn print_edits(edits: &Edits) {
    for Edit { file, line, from, to } in edits.list() {
        let from = from.as_ref().map_or_else(|| "+ ".to_owned(), |from| format!("{from} -> "));
        output::data(format_args!("{file}:{line}: {from}{to}"));
    }
}
