use std::path::PathBuf;
use std::sync::Arc;

use serde_json::json;
use tosca::{Report, Severity};

use crate::failure::{Failure, Outcome};
use crate::options::{Global, Identity, Imports, Splitting};
use crate::output::{self, count};
use crate::workspace::{Mode, Workspace};

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  toscapkg check examples\n  toscapkg check service.yaml -I profiles --strict"
)]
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

impl Check {
    pub fn run(self, global: &Global) -> Outcome {
        let mut workspace =
            Workspace::open(global, &self.paths, &self.imports, &self.identity, Mode::Read)?;
        workspace.splitting = Splitting { processor: self.processor, ..Splitting::default() };
        let (mut report, mut files) = (Report::default(), 0);
        let progress = output::progress("Checking", workspace.subjects.len());
        for source in &workspace.subjects {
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
            let others = others.into_iter().map(|other| Arc::new(source.unit.with_entry(other)));
            for unit in std::iter::once(source.unit.clone()).chain(others) {
                let program = workspace.load(&unit)?;
                files += program.files_of(program.root_unit()).count();
                report.diagnostics.extend(tosca::check::check(&program).diagnostics);
            }
            progress.inc(1);
        }
        drop(progress);
        report.tidy();
        if self.strict {
            report.make_strict();
        }
        let (errors, warnings) = (report.count(Severity::Error), report.count(Severity::Warning));
        match global.format {
            output::Format::Text => output::diagnostics(&report),
            output::Format::Json => {
                let diagnostics = output::records(&report);
                output::json(
                    &json!({"ok": errors == 0, "files": files, "errors": errors, "warnings": warnings, "diagnostics": diagnostics}),
                );
            }
        }
        // Freeing a large model takes as long as checking it, and the process is about to end.
        std::mem::forget(workspace);
        let summary = format!(
            "{}: {}, {}",
            count(files, "file"),
            count(errors, "error"),
            count(warnings, "warning")
        );
        if errors > 0 {
            return Err(Failure::input(format!("checked {summary}")).after_output());
        }
        output::status("Checked", summary);
        Ok(())
    }
}
