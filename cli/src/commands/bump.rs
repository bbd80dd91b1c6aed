use std::path::{Path, PathBuf};

use package::{Processor, Version};
use serde_json::json;
use workspace::dependencies::{Raise, repository_around};
use workspace::{Client, Mode, Options};

use super::dependencies::print_edits;
use crate::failure::{Failure, IoContext, Outcome};
use crate::interrupt;
use crate::options::{Global, Identity, Imports};
use crate::output::{self, count};

#[derive(clap::Args)]
#[command(after_help = "Example:
  toscapkg bump profiles/core --dry-run
  toscapkg bump profiles --version 0.2")]
pub struct Bump {
    /// A profile, or a tree of them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Their new version [default: for each, what its changes since it was published call for]
    #[arg(long, value_name = "V")]
    version: Option<Version>,
    /// Show the plan, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// The folder whose imports follow, as those in -I folders do [default: the git repository, else the working folder]
    #[arg(long, value_name = "DIR")]
    within: Option<PathBuf>,
    /// The processor that a mixed profile's implementations are for
    #[arg(long, value_name = "P")]
    processor: Option<Processor>,
    #[command(flatten)]
    imports: Imports,
}

fn canonical(path: &PathBuf) -> Outcome<PathBuf> {
    let missing = |error| Failure::usage(format!("cannot open `{}`: {error}", path.display()));
    std::fs::canonicalize(path).map_err(missing)
}

/// The project that `path` is in. A home folder holds many, so it never counts as one.
fn project_around(path: &Path) -> Outcome<Option<PathBuf>> {
    let here =
        std::env::current_dir().and_then(std::fs::canonicalize).cannot("open", Path::new("."))?;
    let is_project = |folder: &&Path| {
        let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
        path.starts_with(folder)
            && folder.parent().is_some()
            && home.is_none_or(|home| !home.starts_with(folder))
    };
    Ok(repository_around(path).into_iter().chain([&*here]).find(is_project).map(Path::to_owned))
}

impl Bump {
    pub fn run(self, global: &Global) -> Outcome {
        if self.version.is_none() {
            Client::require(global).map_err(|error| {
                error.hint("pass `--version V`, or a `--registry` to compare the profiles with")
            })?;
        }
        let given = self.paths.iter().map(canonical).collect::<Outcome<Vec<_>>>()?;
        let mut subjects = given.clone();
        match &self.within {
            Some(folder) => subjects.push(canonical(folder)?),
            None => {
                for path in &given {
                    subjects.extend(project_around(path)?.filter(|it| !subjects.contains(it)));
                }
            }
        }
        let options = Options {
            processor: self.processor.clone(),
            ..self.imports.options(global, Mode::Read)?
        };
        let building = Options { mode: Mode::Link, ..options.clone() };
        let workspace = self.imports.open(&subjects, &Identity::default(), building)?;
        let published = Imports { include: Vec::new(), ..self.imports.clone() };
        let published = published.open(&[], &Identity::default(), options.clone())?;
        subjects.extend(self.imports.include.iter().map(canonical).collect::<Outcome<Vec<_>>>()?);
        let bump = workspace.plan_bump(&given, &subjects, self.version.as_ref(), &published)?;
        if !self.dry_run {
            interrupt::defer(|| Outcome::Ok(bump.edits.apply()?))?;
        }
        let result = json!({
            "raised": bump.raised, "carried": bump.carried, "edits": bump.edits.list(),
            "dry_run": self.dry_run,
        });
        global.format.print(&result, |_| print_edits(&bump.edits));
        for Raise { name, from, to, reason } in &bump.raised {
            let verb = if self.dry_run { "Would raise" } else { "Raised" };
            output::status(verb, format_args!("{name} from {from} to {to}: {reason}"));
        }
        if options.registry.is_none_or(|client| !client.is_reachable(global.offline)) {
            for id in &bump.carried {
                output::warning(format_args!(
                    "an import of {id} changes, so it needs a new version if it is published"
                ));
            }
        }
        let summary = format!(
            "{} in {}",
            count(bump.edits.list().len(), "line"),
            count(bump.edits.file_count(), "file")
        );
        output::status(if self.dry_run { "Would change" } else { "Changed" }, summary);
        Ok(())
    }
}
