use std::path::{Path, PathBuf};

use package::Version;
use package::verdict::{describe_change, next_version};
use serde_json::json;
use tosca::Program;
use tosca::diff::{Change, Impact};
use workspace::dependencies::{Checkout, Comparison, Presence};
use workspace::{Client, Mode, Target, Workspace};

use crate::failure::{Failure, Outcome};
use crate::options::{Global, Identity, Imports};
use crate::output;

#[derive(clap::Args)]
#[command(after_help = "Example:
  toscapkg diff com.example.text:1.0 ./text
  toscapkg diff profiles
  toscapkg diff profiles --git origin/main

The exit status is 1 if a change is breaking. In a tree, a version that is raised enough allows it.")]
pub struct Diff {
    /// A path, a CSAR or NAME:VERSION. By itself, a tree to compare with what is published
    old: String,
    /// A path, a CSAR or NAME:VERSION
    new: Option<String>,
    /// Compare the one path with what it was in this git revision
    #[arg(long, value_name = "REVISION", conflicts_with = "new")]
    git: Option<String>,
    #[command(flatten)]
    imports: Imports,
}

fn print_changes(changes: &[Change], indent: &str) {
    for change in changes {
        output::data(format_args!(
            "{indent}{:<10}  {}",
            change.impact.name(),
            describe_change(change)
        ));
    }
}

fn print_package(package: &Comparison) {
    let Comparison { name, old, new, status, impact, calls_for, ok, changes, error } = package;
    let mut versions: Vec<&str> = old.iter().chain(new).map(|version| &**version).collect();
    versions.dedup();
    let verdict = match (status, impact.zip(calls_for.as_ref())) {
        (Presence::Added, _) => "new".to_owned(),
        (Presence::Removed, _) => "removed, which is breaking".to_owned(),
        (Presence::Unknown, _) => "not compared".to_owned(),
        (Presence::Compared, Some((impact, next))) => {
            let unmet = if *ok { "" } else { ", which it does not have" };
            format!("{}, calls for {next}{unmet}", impact.name())
        }
        (Presence::Compared, None) => {
            impact.map_or("no definition changed", Impact::name).to_owned()
        }
    };
    output::data(format_args!(
        "{}: {verdict}",
        format!("{name} {}", versions.join(" -> ")).trim_end()
    ));
    print_changes(changes, "  ");
    error.iter().for_each(|error| Failure::from(error.clone()).print());
}

fn report_tree(packages: &[Comparison], global: &Global) -> Outcome {
    let impact = packages.iter().filter_map(|package| package.impact).max();
    let failed = packages.iter().filter(|package| !package.ok).count();
    let errors = packages.iter().filter_map(|package| package.error.clone());
    let result = json!({
        "ok": failed == 0, "impact": impact, "breaking": impact == Some(Impact::Breaking),
        "packages": packages, "failed": Vec::from_iter(errors.map(|it| Failure::from(it).json())),
    });
    global.format.print(&result, |_| packages.iter().for_each(print_package));
    if failed == 0 {
        output::status("Compared", output::count(packages.len(), "package"));
        return Ok(());
    }
    if packages.iter().all(|package| package.ok || package.error.is_some()) {
        let message = format!("could not compare {}", output::count(failed, "package"));
        return Err(Failure::input(message).after_output());
    }
    let message = format!(
        "{} may break users, with no version that says so",
        output::count(failed, "package")
    );
    Err(Failure::input(message).hint("`toscapkg bump` raises versions").after_output())
}

impl Diff {
    pub fn run(self, global: &Global) -> Outcome {
        let open = |imports: &Imports, paths: &[PathBuf]| {
            imports.open(paths, &Identity::default(), imports.options(global, Mode::Read)?)
        };
        let Some(new) = &self.new else {
            let paths = [PathBuf::from(&self.old)];
            let packages = match &self.git {
                Some(revision) => self.compare_with_revision(
                    &open(&self.imports, &paths)?,
                    &paths[0],
                    revision,
                    open,
                )?,
                None => {
                    Client::require(global)?;
                    let registry =
                        open(&Imports { include: Vec::new(), ..self.imports.clone() }, &[])?;
                    let options = self.imports.options(global, Mode::Link)?;
                    self.imports
                        .open(&paths, &Identity::default(), options)?
                        .compare_with_published(&registry)?
                }
            };
            return report_tree(&packages, global);
        };
        let targets = [Target::parse(&self.old), Target::parse(new)];
        let (old, new) =
            (open(&self.imports, targets[0].paths())?, open(&self.imports, targets[1].paths())?);
        let is_tree = |side: &Workspace| {
            side.sources.subjects().iter().filter(|it| it.is_package()).count() > 1
        };
        if targets.iter().all(|target| matches!(target, Target::Path(_)))
            && (is_tree(&old) || is_tree(&new))
        {
            return report_tree(&new.compare_with_tree(&old)?, global);
        }
        let load = |side: &Workspace, target| side.load_to_compare(&side.unit(target)?);
        Self::report_pair(&load(&old, &targets[0])?, &load(&new, &targets[1])?, global)
    }

    fn compare_with_revision(
        &self,
        workspace: &Workspace,
        path: &Path,
        revision: &str,
        open: impl Fn(&Imports, &[PathBuf]) -> Outcome<Workspace>,
    ) -> Outcome<Vec<Comparison>> {
        let checkout = Checkout::of(revision, path)?;
        let include = self.imports.include.iter().filter_map(|folder| checkout.path_of(folder));
        let imports = Imports { include: include.collect(), ..self.imports.clone() };
        Ok(workspace.compare_with_tree(&open(&imports, checkout.path_of(path).as_slice())?)?)
    }

    fn report_pair(old: &Program, new: &Program, global: &Global) -> Outcome {
        let diff = tosca::diff::diff(old, new);
        let impact = diff.impact();
        let version: Option<Version> = old
            .unit_name(old.root_unit())
            .split_once(':')
            .and_then(|(_, version)| version.parse().ok());
        let calls_for = version.as_ref().map(|version| next_version(version, impact));
        let bump = match impact {
            Some(Impact::Breaking) => "major",
            Some(Impact::Compatible) => "minor",
            Some(Impact::Cosmetic) => "patch",
            None => "none",
        };
        let is_breaking = impact == Some(Impact::Breaking);
        let result = json!({
            "impact": impact, "breaking": is_breaking, "bump": bump, "calls_for": calls_for,
            "changes": diff.changes,
        });
        global.format.print(&result, |_| {
            print_changes(&diff.changes, "");
            let next = calls_for
                .as_ref()
                .map_or_else(|| format!("a new {bump} version"), |next| format!("version {next}"));
            match impact {
                Some(impact) => output::data(format_args!(
                    "\nThe change is {}: it calls for {next}.",
                    impact.name()
                )),
                None => output::data("No definition changed."),
            }
        });
        if !is_breaking {
            return Ok(());
        }
        let breaking =
            diff.changes.iter().filter(|change| change.impact == Impact::Breaking).count();
        Err(Failure::input(format!("found {}", output::count(breaking, "breaking change")))
            .after_output())
    }
}
