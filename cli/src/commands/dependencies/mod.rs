//! The commands that show and change what a template or profile imports.

mod add;
mod outdated;
mod tree;
mod update;

use std::path::PathBuf;

pub use add::Add;
pub use outdated::Outdated;
use package::lock::Lock;
pub use tree::Tree;
pub use update::Update;
use workspace::dependencies::{Edit, Edits};
use workspace::{Home, Linking, LockFile, Mode, Options, Source, Workspace};

use crate::failure::{Failure, Outcome};
use crate::options::{Global, Identity, Imports};
use crate::output;

#[derive(clap::Args, Default)]
struct LockOption {
    /// The lock file, such as the one that `link` wrote in its folder [default: each package's toscapkg.lock]
    #[arg(long, value_name = "FILE")]
    lock: Option<PathBuf>,
}

impl LockOption {
    fn given(&self) -> Outcome<Option<LockFile>> {
        match &self.lock {
            Some(path) if !path.is_file() => {
                Err(Failure::usage(format!("there is no lock file `{}`", path.display())))
            }
            path => Ok(path.as_ref().map(|path| LockFile::read(path)).transpose()?),
        }
    }

    fn path_for(&self, source: &Source) -> Option<PathBuf> {
        self.lock.clone().or_else(|| Some(source.folder.as_ref()?.join(Lock::FILE_NAME)))
    }

    /// A workspace in which an import means what the lock file says.
    fn open(&self, imports: &Imports, path: &PathBuf, global: &Global) -> Outcome<Workspace> {
        let mut options = Options { uses_lock: true, ..imports.options(global, Mode::Read)? };
        options.linking.lock = self.given()?.map(|file| file.lock).unwrap_or_default();
        imports.open(std::slice::from_ref(path), &Identity::default(), options)
    }
}

/// A workspace with the sources of `other`, that chooses bundles as `link` does.
fn open_to_link(
    imports: &Imports,
    other: &Workspace,
    linking: Linking,
    global: &Global,
) -> Outcome<Workspace> {
    let processor = Some(linking.processor.clone());
    let linking = Linking { processor_may_be_new: true, ..linking };
    let options = Options { processor, linking, ..imports.options(global, Mode::Link)? };
    Ok(Workspace::new(other.sources.clone(), options, &Home::locate()?)?)
}

pub fn print_edits(edits: &Edits) {
    for Edit { file, line, from, to } in edits.list() {
        let from = from.as_ref().map_or_else(|| "+ ".to_owned(), |from| format!("{from} -> "));
        output::data(format_args!("{file}:{line}: {from}{to}"));
    }
}
