use package::Version;
use package::verdict::{describe_change, next_version};
use serde_json::json;
use tosca::diff::Impact;
use tosca::{Program, Report};
use workspace::{Mode, Target};

use crate::failure::{Failure, Outcome};
use crate::options::{Global, Identity, Imports};
use crate::output;

#[derive(clap::Args)]
#[command(after_help = "Example:
  toscapkg diff com.example.text:1.0 ./text

The exit status is 1 if a change is breaking.")]
pub struct Diff {
    /// A path, a CSAR or NAME:VERSION
    old: String,
    /// A path, a CSAR or NAME:VERSION
    new: String,
    #[command(flatten)]
    imports: Imports,
}

impl Diff {
    pub fn run(self, global: &Global) -> Outcome {
        let (old, new) = (self.load(global, &self.old)?, self.load(global, &self.new)?);
        let diff = tosca::diff::diff(&old, &new);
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
            diff.changes.iter().for_each(|change| {
                output::data(format_args!(
                    "{:<10}  {}",
                    change.impact.name(),
                    describe_change(change)
                ))
            });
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

    /// Other faults are `check`'s concern. These would make definitions look removed.
    fn load(&self, global: &Global, side: &str) -> Outcome<Program> {
        let target = Target::parse(side);
        let options = self.imports.options(global, Mode::Read)?;
        let workspace = self.imports.open(target.paths(), &Identity::default(), options)?;
        let program = workspace.load(&workspace.unit(&target)?)?;
        let unreadable = program.files().filter(|file| !program.document(*file).is_readable);
        let faults = unreadable.flat_map(|file| {
            program.document(file).faults.iter().map(move |fault| (file, fault.clone()))
        });
        let report: Report = faults
            .chain(program.load_faults().iter().cloned())
            .map(|(file, fault)| program.diagnose(file, fault))
            .collect();
        if report.has_errors() { Err(report.into()) } else { Ok(program) }
    }
}
