use std::path::PathBuf;

use package::lock::{Lock, LockedClosure};
use package::{PackageKind, Processor, Query};
use serde_json::json;
use workspace::dependencies::Move;
use workspace::{Linking, LockFile};

use super::outdated::{verdict, warn_without_registry};
use crate::failure::{Failure, Outcome};
use crate::interrupt;
use crate::options::{Global, Imports};
use crate::output::{self, count};

#[derive(clap::Args)]
#[command(after_help = "Example:
  toscapkg update service.yaml
  toscapkg update service.yaml com.example.text:2.0")]
pub struct Update {
    /// A template, a profile, a bundle, or a tree of them
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Move only these imports, and those that must follow them
    #[arg(value_name = "NAME[:VERSION]")]
    names: Vec<Query>,
    /// Take breaking versions too
    #[arg(long)]
    breaking: bool,
    /// Show the changes to the imports, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    lock: super::LockOption,
    #[command(flatten)]
    imports: Imports,
}

/// A lock file, and what it is to say for one processor.
type Relocked = (LockFile, Processor, LockedClosure);

impl Update {
    pub fn run(self, global: &Global) -> Outcome {
        let workspace = self.lock.open(&self.imports, &self.path, global)?;
        let update = workspace.plan_update(&self.names, self.breaking)?;
        warn_without_registry(global)?;
        let mut locks = Vec::new();
        if !self.dry_run {
            // A profile is locked as it builds from its files, so those come first.
            interrupt::defer(|| {
                update.edits.apply()?;
                let relocked = self.relock(global).inspect_err(|_| drop(update.edits.undo()));
                for (file, processor, closure) in relocked? {
                    let changes = file.lock.closures[&processor].differences(&closure);
                    file.update(&processor, &closure)?;
                    locks.push(
                        json!({"file": file.path, "processor": processor, "changes": changes}),
                    );
                }
                Outcome::Ok(())
            })?;
        }
        let result = json!({
            "updated": update.moves, "held_back": update.held_back, "edits": update.edits.list(),
            "locks": locks, "dry_run": self.dry_run, "diagnostics": output::records(&update.errors),
        });
        global.format.print(&result, |_| {
            super::print_edits(&update.edits);
            for lock in &locks {
                let changes =
                    lock["changes"].as_array().into_iter().flatten().filter_map(|it| it.as_str());
                changes
                    .for_each(|change| output::data(format_args!("{}: {change}", Lock::FILE_NAME)));
            }
            output::diagnostics(&update.errors);
        });
        for Move { name, from, to, .. } in
            update.moves.iter().filter(|it| it.breaking == Some(true))
        {
            output::warning(format_args!(
                "{name}:{to} is breaking: see `toscapkg diff {name}:{from} {name}:{to}`"
            ));
        }
        for Move { name, from, to, breaking } in &update.held_back {
            output::status(
                "Held",
                format_args!("{name} at {from}; {to} is {}", verdict(*breaking)),
            );
        }
        if update.held_back.iter().any(|it| it.breaking == Some(true)) && !self.breaking {
            output::hint("`--breaking` takes breaking versions too");
        }
        let summary = format!(
            "{}, {}",
            count(update.edits.list().len(), "import"),
            count(locks.len(), "lock")
        );
        output::status(if self.dry_run { "Would update" } else { "Updated" }, summary);
        match update.errors.has_errors() {
            true => Err(Failure::input("with these versions, `check` finds the errors above")
                .after_output()),
            false => Ok(()),
        }
    }

    /// What changes in each package's lock file, for each processor that it has.
    fn relock(&self, global: &Global) -> Outcome<Vec<Relocked>> {
        let workspace = &self.lock.open(&self.imports, &self.path, global)?;
        let (subjects, mut changed) = (workspace.sources.subjects(), Vec::new());
        for source in subjects {
            let Some(path) = self.lock.path_for(source) else {
                continue;
            };
            let lock = LockFile::read(&path)?.lock;
            if !lock.closures.is_empty()
                && subjects
                    .iter()
                    .filter(|it| self.lock.path_for(it).as_ref() == Some(&path))
                    .count()
                    > 1
            {
                output::warning(format_args!(
                    "`{}` is left as it is: name the one template that it is for",
                    path.display()
                ));
                continue;
            }
            for (processor, old) in &lock.closures {
                let close = |bundles| {
                    let linking =
                        Linking { lock: lock.clone(), bundles, ..Linking::new(processor.clone()) };
                    let workspace = super::open_to_link(&self.imports, workspace, linking, global)?;
                    Outcome::Ok(workspace.closure_of_source(source)?.locked)
                };
                // A third party's bundle is chosen only if it is named, as it was for the lock file.
                let bundles = old
                    .packages
                    .iter()
                    .filter(|it| it.kind == PackageKind::Bundle && it.signer.is_some());
                let named = || close(bundles.map(|bundle| bundle.name.clone().into()).collect());
                let new = close(Vec::new()).or_else(|first| named().map_err(|_| first));
                let new = new.map_err(|failure| {
                    failure.about(format_args!(
                        "`{}` is not updated, and nor are the imports",
                        path.display()
                    ))
                })?;
                if new != *old {
                    changed.push((LockFile::read(&path)?, processor.clone(), new));
                }
            }
        }
        Ok(changed)
    }
}
