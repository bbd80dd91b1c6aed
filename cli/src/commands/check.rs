use std::path::PathBuf;
use std::sync::Arc;

use serde_json::json;
use tosca::diagnostic::Unchecked;
use tosca::{Program, Report, Severity};
use workspace::{Mode, Options, Source, Workspace};

use crate::failure::{Failure, Outcome};
use crate::options::{Global, Identity, Imports};
use crate::output::{self, count};

#[derive(clap::Args)]
#[command(after_help = "Example:
  toscapkg check examples
  toscapkg check service.yaml -I profiles --strict")]
pub struct Check {
    /// A TOSCA file, a profile's folder, a tree of profiles, or a CSAR
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Make errors of the non-standard forms that are otherwise tolerated
    #[arg(long)]
    strict: bool,
    /// The processor that a mixed profile's implementations are for
    #[arg(long, value_name = "P")]
    processor: Option<package::Processor>,
    #[command(flatten)]
    identity: Identity,
    #[command(flatten)]
    imports: Imports,
}

/// What has been found so far.
#[derive(Default)]
struct Findings {
    report: Report,
    files: usize,
    /// Faults of a whole package, which no line of TOSCA is to blame for.
    failures: Vec<Failure>,
}

impl Findings {
    fn check(&mut self, source: &Source, workspace: &Workspace) -> Outcome {
        if let Err(error) = source.check_settings() {
            self.failures.push(error.into());
            return Ok(());
        }
        let (others, missing): (Vec<_>, Vec<_>) = source
            .others()
            .into_iter()
            .partition(|other| source.unit.files.locate(other).is_some());
        for other in missing {
            output::warning(format_args!(
                "`{}{other}` is under `Other-Definitions` in TOSCA.meta, and there is no such file",
                source.unit.label
            ));
        }
        let program = workspace.load(&source.unit)?;
        if self.add(&program)
            && source.is_package()
            && let Err(error) = workspace.check_limits(source, &program)
        {
            self.failures.push(error.about(source.label()).into());
        }
        for other in others {
            self.add(&workspace.load(&Arc::new(source.unit.with_entry(other)))?);
        }
        Ok(())
    }

    /// Whether the program has no errors.
    fn add(&mut self, program: &Program) -> bool {
        let report = tosca::check::check(program);
        let is_sound = !report.has_errors();
        self.files += program.files_of(program.root_unit()).count();
        self.report.extend(report);
        is_sound
    }
}

fn note_unchecked(report: &Report) {
    const SHOWN: usize = 5;
    let notable = report.unchecked.iter();
    notable.take(SHOWN).for_each(|value| output::line(format_args!("note: {}", value.render())));
}

impl Check {
    pub fn run(self, global: &Global) -> Outcome {
        let options =
            Options { processor: self.processor, ..self.imports.options(global, Mode::Read)? };
        let workspace = self.imports.open(&self.paths, &self.identity, options)?;
        let mut findings = Findings::default();
        let progress = output::progress("Checking", workspace.sources.subjects().len());
        for source in workspace.sources.subjects() {
            findings.check(source, &workspace)?;
            progress.inc(1);
        }
        drop(progress);
        // Freeing a large model takes as long as checking it, and the process is about to end.
        std::mem::forget(workspace);
        let Findings { mut report, files, failures } = findings;
        report.tidy();
        if self.strict {
            report.make_strict();
        }
        let errors = report.count(Severity::Error) + failures.len();
        let warnings = report.count(Severity::Warning);
        match global.format {
            output::Format::Text => {
                output::diagnostics(&report);
                failures.iter().for_each(Failure::print);
                note_unchecked(&report);
            }
            output::Format::Json => output::json(&json!({
                "ok": errors == 0, "files": files, "errors": errors, "warnings": warnings,
                "diagnostics": output::records(&report),
                "not_checked": Vec::from_iter(report.unchecked.iter().map(Unchecked::record)),
                "failed": Vec::from_iter(failures.iter().map(Failure::json)),
            })),
        }
        let mut summary = format!(
            "{}: {}, {}",
            count(files, "file"),
            count(errors, "error"),
            count(warnings, "warning")
        );
        if !report.unchecked.is_empty() {
            summary += &format!(", {} not checked", report.unchecked.len());
        }
        if errors > 0 {
            return Err(Failure::input(format!("checked {summary}")).after_output());
        }
        output::status("Checked", summary);
        Ok(())
    }
}
