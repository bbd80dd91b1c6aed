use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use package::Processor;
use serde_json::json;
use workspace::dependencies::{Branch, Graph};
use workspace::{Linking, LockFile, Source, Workspace};

use crate::commands::build::subject_name;
use crate::failure::{Failure, Outcome, Status};
use crate::options::{Global, Imports};
use crate::output;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  toscapkg tree service.yaml --processor ubicity")]
pub struct Tree {
    /// A template, a profile, or a tree of them
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Show only this processor's bundles [default: those of each processor that has some]
    #[arg(long, value_name = "P")]
    processor: Option<Processor>,
    #[command(flatten)]
    lock: super::LockOption,
    #[command(flatten)]
    imports: Imports,
}

fn print(branch: &Branch, lead: &str, indent: &str) {
    let why = if branch.why.is_empty() { String::new() } else { format!("  ({})", branch.why) };
    let repeated = if branch.repeated { " (*)" } else { "" };
    let marks = String::from_iter(branch.marks.iter().map(|mark| format!(" ({mark})")));
    output::data(format_args!("{lead}{}{marks}{why}{repeated}", branch.id));
    for (position, each) in branch.dependencies.iter().enumerate() {
        let is_last = position + 1 == branch.dependencies.len();
        let (own, below) = if is_last { ("└── ", "    ") } else { ("├── ", "│   ") };
        print(each, &format!("{indent}{own}"), &format!("{indent}{below}"));
    }
}

impl Tree {
    pub fn run(self, global: &Global) -> Outcome {
        let workspace = self.lock.open(&self.imports, &self.path, global)?;
        let (subjects, mut shared) = (workspace.sources.subjects(), BTreeMap::new());
        let (mut trees, mut failed) = (Vec::new(), Vec::new());
        for subject in subjects {
            match self.tree(&workspace, subject, &mut shared, global) {
                Err(failure) if failure.status == Status::Faults && subjects.len() > 1 => {
                    let package = subject_name(subject);
                    failed.push(json!({"package": package, "error": failure.json()}));
                    failure.about(package).print();
                }
                tree => trees.push(tree?),
            }
        }
        global.format.print(&json!({"trees": trees, "failed": failed}), |_| {
            trees.iter().for_each(|tree| print(tree, "", ""));
        });
        if failed.is_empty() {
            return Ok(());
        }
        let message = format!("could not show {}", output::count(failed.len(), "package"));
        Err(Failure::input(message).after_output())
    }

    /// Packages with no lock file share a workspace for each processor, and so build their imports once.
    fn tree(
        &self,
        workspace: &Workspace,
        source: &Source,
        shared: &mut BTreeMap<Processor, Workspace>,
        global: &Global,
    ) -> Outcome<Branch> {
        source.check_settings()?;
        let program = workspace.load_to_compare(&source.unit)?;
        let mut graph = Graph::new(workspace, source, &program);
        let lock = self.lock.path_for(source).map(|path| LockFile::read(&path));
        let lock = lock.transpose()?.map(|file| file.lock).unwrap_or_default();
        let mut processors = match &self.processor {
            // A bundle is linked only with its contract.
            _ if program.document(program.root()).bindings.is_some() => return Ok(graph.tree()),
            Some(processor) => [processor.clone()].into(),
            None => match workspace.processors_for(&program) {
                Err(error) if error.code.as_deref() == Some("forbidden") => {
                    output::warning(
                        "this token is not told which processors have bundles: pass `--processor`",
                    );
                    BTreeSet::new()
                }
                processors => processors?,
            },
        };
        processors.extend(lock.closures.keys().filter(|_| self.processor.is_none()).cloned());
        for processor in processors.into_iter().filter(|processor| !processor.is_portable()) {
            let mut add = |locked| {
                let linking =
                    Linking { lock: lock.clone(), locked, ..Linking::new(processor.clone()) };
                let open = || super::open_to_link(&self.imports, workspace, linking, global);
                let workspace: &Workspace = match shared.entry(processor.clone()) {
                    _ if lock.closures.contains_key(&processor) => &open()?,
                    Entry::Vacant(entry) => entry.insert(open()?),
                    Entry::Occupied(entry) => entry.into_mut(),
                };
                graph.add_bundles(workspace, &processor, &workspace.closure_of_source(source)?);
                Outcome::Ok(())
            };
            // A lock file that is out of date says nothing of the new imports.
            let is_locked = lock.closures.contains_key(&processor) && add(true).is_ok();
            match if is_locked { Ok(()) } else { add(false) } {
                Err(failure) if self.processor.is_some() => return Err(failure),
                Err(failure) => output::warning(format_args!(
                    "the bundles for {processor} are not shown: {}",
                    failure.message
                )),
                Ok(()) => {}
            }
        }
        Ok(graph.tree())
    }
}
