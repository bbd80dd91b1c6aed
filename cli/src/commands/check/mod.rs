mod annotations;
mod baseline;
mod paths;
mod sarif;

use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use baseline::Baseline;
use paths::{Exclusions, FileSet};
use serde_json::json;
use tosca::diagnostic::{Cause, Reason, Unchecked};
use tosca::{Code, Document, Program, Report, Severity, threads};
use workspace::{LockFile, Mode, Options, Source, SourceOptions, Together, Workspace};

use super::test::Functions;
use crate::failure::{Failure, IoContext, Outcome};
use crate::options::{Global, Identity, Imports, open_workspace};
use crate::output::{self, Format, count};

/// The PATH that stands for standard input.
const STDIN: &str = "-";

#[derive(clap::Args)]
#[command(after_help = "Example:
  toscapkg check examples
  toscapkg check service.yaml -I profiles --strict
  toscapkg check . --exclude vendor --baseline toscapkg-baseline.json --format github")]
pub struct Check {
    /// A TOSCA file, a profile's folder, a tree of profiles, a CSAR, or `-` for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Make errors of the non-standard forms that are otherwise tolerated
    #[arg(long)]
    strict: bool,
    /// The processor that a mixed profile is for, and whose bundles run declared functions
    #[arg(long, value_name = "P")]
    processor: Option<package::Processor>,
    /// Run the functions of bundles that are not sandboxed
    #[arg(long, requires = "processor")]
    allow_run: bool,
    /// The lock file that says which releases the imports mean [default: each package's toscapkg.lock]
    #[arg(long, value_name = "FILE")]
    lock: Option<PathBuf>,
    /// Leave out the files that match this pattern, written as in a .gitignore
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,
    /// Report only the faults that this file does not list
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Write the present faults to the baseline
    #[arg(long, requires = "baseline")]
    update_baseline: bool,
    /// The file that standard input stands for, from which its imports are found [default: <stdin>]
    #[arg(long, value_name = "FILE")]
    stdin_filename: Option<PathBuf>,
    #[command(flatten)]
    identity: Identity,
    #[command(flatten)]
    imports: Imports,
}

/// What has been found so far.
#[derive(Default)]
struct Findings<'a> {
    /// Runs declared functions, if a processor is given.
    functions: Option<Functions<'a>>,
    is_strict: bool,
    report: Report,
    files: Vec<String>,
    /// The files whose service templates were checked.
    roots: HashSet<String>,
    /// The programs that were checked last, which need never be freed.
    latest: Vec<Program>,
    /// Faults of a whole package, which no line of TOSCA is to blame for.
    failures: Vec<Failure>,
    /// How many diagnostics were left out for being in an excluded file, or in the baseline.
    excluded: usize,
    known: usize,
}

impl Findings<'_> {
    /// Loads in order, so that requests and warnings are the same in each run, and then checks on all cores.
    fn check(&mut self, sources: &[&Source], workspace: &Workspace) -> Outcome {
        let mut loaded = Vec::new();
        for &source in sources {
            if let Err(error) = source.check_settings() {
                self.failures.push(error.into());
                continue;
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
            self.report.extend(workspace.review(source, &program));
            loaded.push((program, Some(source).filter(|source| source.is_package())));
            for other in others {
                loaded.push((workspace.load(&Arc::new(source.unit.with_entry(other)))?, None));
            }
        }
        let reports = self.reports(loaded.iter().map(|(program, _)| program).collect());
        for ((program, package), mut report) in loaded.iter().zip(reports) {
            if self.is_strict && package.is_some_and(|source| source.name().is_some()) {
                package::describe::require_artifacts(program, &mut report);
            }
            if let Some(source) = package.filter(|_| !report.has_errors())
                && let Err(error) = workspace.check_limits(source, program)
            {
                self.failures.push(error.about(source.label()).into());
            }
            self.add(program, report);
        }
        self.latest = loaded.into_iter().map(|(program, _)| program).collect();
        Ok(())
    }

    /// Checks standard input as the file `name`. It makes no package, so it has no package's limits.
    fn check_stdin(&mut self, name: &Path, workspace: &Workspace) -> Outcome {
        let (limits, mut bytes) = (&workspace.sources.limits, Vec::new());
        let mut input = std::io::stdin().take(limits.language.yaml_bytes as u64 + 1);
        input.read_to_end(&mut bytes).cannot("read", Path::new("standard input"))?;
        let Source { unit, folder, .. } = workspace.sources.of_file(name)?;
        // A file may stand for the whole library around it, whose entry it is not.
        let real = name.canonicalize().ok();
        let within =
            real.as_deref().zip(folder).and_then(|(real, folder)| real.strip_prefix(folder).ok());
        let path = within.map_or_else(|| unit.entry.clone(), paths::with_slashes);
        unit.remember(&path, Arc::new(Document::parse(bytes, &limits.language)));
        let program = workspace.load(&unit)?;
        self.reports(vec![&program]).into_iter().for_each(|report| self.add(&program, report));
        Ok(())
    }

    fn reports(&mut self, programs: Vec<&Program>) -> Vec<Report> {
        match &mut self.functions {
            Some(functions) => programs.into_iter().map(|each| functions.check(each)).collect(),
            None => threads::map(&programs, 2, |each| tosca::check::check(each)),
        }
    }

    fn add(&mut self, program: &Program, report: Report) {
        self.files
            .extend(program.files_of(program.root_unit()).map(|file| program.file_name(file)));
        let roots = program.files().filter(|file| program.file(*file).is_root);
        self.roots.extend(roots.map(|file| program.file_name(file)));
        self.report.extend(report);
    }

    /// A package is checked from its entry, which may not lead to all the files in its folder.
    fn note_passed_over(&mut self, workspace: &Workspace) {
        let mut seen = FileSet::default();
        self.files.iter().for_each(|name| _ = seen.insert(name));
        let passed_over = workspace.sources.tosca_files(|name| seen.insert(name));
        self.report.unchecked.extend(passed_over.iter().map(|name| Unchecked::not_imported(name)));
    }

    /// An excluded file is still read if another imports it. What it gets wrong is only counted.
    fn exclude(&mut self, exclusions: &Exclusions) {
        let before = self.report.diagnostics.len();
        // An excluded file's faults may have crowded out those of the others.
        let is_cut_short = self.report.is_cut_short;
        let is_notice = |code| {
            code == Code::IncompleteCheck || is_cut_short && code == Code::TooManyDiagnostics
        };
        self.report
            .diagnostics
            .retain(|it| is_notice(it.fault.code) || !exclusions.covers(&it.file));
        self.report.unchecked.retain(|each| !exclusions.covers(&each.file));
        self.files.retain(|file| !exclusions.covers(file));
        self.excluded = before - self.report.diagnostics.len();
        if self.excluded > 0 {
            self.report.deny(|code| is_cut_short && code == Code::TooManyDiagnostics);
        }
    }

    /// Prints the diagnostics, and gives the numbers of errors and warnings.
    fn print(&self, format: Format, files: usize) -> (usize, usize) {
        let Self { report, failures, .. } = self;
        let causes = report.causes();
        let warnings =
            causes.iter().filter(|each| each.first.severity == Severity::Warning).count();
        let errors = causes.len() - warnings + failures.len();
        let lines = |of_cause: fn(&Cause) -> String, of_failure: fn(&Failure) -> String| {
            causes
                .iter()
                .map(of_cause)
                .chain(failures.iter().map(of_failure))
                .for_each(output::data)
        };
        match format {
            Format::Text => {
                output::diagnostics(report);
                failures.iter().for_each(Failure::print);
                note_unchecked(report);
            }
            Format::Json => output::json(&json!({
                "ok": errors == 0, "files": files, "errors": errors, "warnings": warnings,
                "diagnostics": Vec::from_iter(causes.iter().map(Cause::record)),
                "not_checked": Vec::from_iter(report.unchecked.iter().map(Unchecked::record)),
                "failed": Vec::from_iter(failures.iter().map(Failure::json)),
                "in_baseline": self.known, "in_excluded_files": self.excluded,
            })),
            Format::Short => lines(annotations::short, annotations::short_failure),
            Format::Github => lines(annotations::github, annotations::github_failure),
            Format::Sarif => {
                output::json(&sarif::log(&causes, failures));
                failures.iter().for_each(Failure::print);
            }
        }
        let needs_function = |value: &Unchecked| matches!(value.reason, Reason::Function(_));
        match &self.functions {
            Some(functions) => functions.print_hints(),
            None if format == Format::Text && report.unchecked.iter().any(needs_function) => {
                output::hint("pass `--processor P` to run these functions");
            }
            None => {}
        }
        (errors, warnings)
    }

    fn finish(self, format: Format) -> Outcome {
        let files = paths::count_distinct(&self.files);
        let (errors, warnings) = self.print(format, files);
        let mut summary = format!(
            "{}: {}, {}",
            count(files, "file"),
            count(errors, "error"),
            count(warnings, "warning")
        );
        let left_out = [
            (self.known, "in the baseline"),
            (self.excluded, "in excluded files"),
            (self.report.unchecked.len(), "not checked"),
        ];
        for (number, reason) in left_out.into_iter().filter(|(number, _)| *number > 0) {
            summary += &format!(", {number} {reason}");
        }
        if errors > 0 {
            return Err(Failure::input(format!("checked {summary}")).after_output());
        }
        output::status("Checked", summary);
        Ok(())
    }
}

fn note_unchecked(report: &Report) {
    const SHOWN: usize = 5;
    let shown = report.unchecked.iter().take(SHOWN);
    shown.for_each(|value| output::line(format_args!("note: {}", value.render())));
}

impl Check {
    pub fn run(mut self, global: &Global) -> Outcome {
        let reads_stdin = self.paths.extract_if(.., |path| path == Path::new(STDIN)).count() > 0;
        if self.stdin_filename.is_some() && !reads_stdin {
            let failure =
                Failure::usage("`--stdin-filename` names standard input, which is not read");
            return Err(failure.hint("give `-` as a PATH"));
        }
        let exclusions = Exclusions::new(&self.exclude, &self.paths)?;
        let baseline =
            self.baseline.as_ref().map(|path| Baseline::open(path, self.update_baseline));
        let baseline = baseline.transpose()?;
        let mut findings = self.check(global, &exclusions, reads_stdin)?;
        findings.report.tidy();
        if baseline.is_some() {
            findings.report.itemize();
        }
        findings.exclude(&exclusions);
        if self.strict {
            findings.report.make_strict();
        }
        if let Some(mut baseline) = baseline {
            if self.update_baseline {
                baseline.update(&findings.report, &findings.files)?;
            }
            let failed_imports = |report: &Report| {
                report.diagnostics.iter().filter(|it| it.fault.code == Code::ImportNotFound).count()
            };
            let mended;
            let failed = failed_imports(&findings.report);
            (findings.known, mended) = baseline.subtract(&mut findings.report, &findings.files);
            if failed > failed_imports(&findings.report) {
                output::warning(
                    "the baseline lists a failed import: names that it could define are not checked",
                );
            }
            if mended > 0 {
                output::hint(format_args!(
                    "the baseline lists {} that no longer showed: run with `--update-baseline`",
                    count(mended, "fault")
                ));
            }
            if findings
                .report
                .diagnostics
                .iter()
                .any(|each| baseline::hides_faults(each.fault.code))
            {
                output::hint(
                    "new faults may be among those that were left out: mend some, or `--exclude` their file",
                );
            }
        }
        findings.finish(global.format)
    }

    fn check<'a>(
        &'a self,
        global: &'a Global,
        exclusions: &Exclusions,
        reads_stdin: bool,
    ) -> Outcome<Findings<'a>> {
        let processor = self.processor.clone();
        let mut options =
            Options { processor, uses_lock: true, ..self.imports.options(global, Mode::Read)? };
        if let Some(path) = &self.lock {
            let file = LockFile::read(path)?;
            let missing = || Failure::usage(format!("there is no lock file `{}`", path.display()));
            options.linking.lock = file.bytes.map(|_| file.lock).ok_or_else(missing)?;
        }
        let usual = self.imports.source_options(&self.paths, &self.identity);
        let workspace = open_workspace(SourceOptions { loose_files: true, ..usual }, options)?;
        let functions = self.processor.clone().map(|processor| {
            let Self { imports, paths, identity, allow_run, .. } = self;
            Functions::new(global, imports, paths, identity, processor, *allow_run)
        });
        let mut findings = Findings { functions, is_strict: self.strict, ..Findings::default() };
        if reads_stdin {
            let name = self.stdin_filename.as_deref().unwrap_or(Path::new("<stdin>"));
            findings.check_stdin(name, &workspace)?;
        }
        let subjects = workspace.sources.subjects().iter();
        let subjects: Vec<&Source> =
            subjects.filter(|it| !exclusions.covers(&it.label())).collect();
        let progress = output::progress("Checking", subjects.len());
        let Together { checked, alone } = workspace.check_together(&subjects)?;
        progress.inc((subjects.len() - alone.len()) as u64);
        for (program, report) in checked {
            findings.add(&program, report);
            findings.latest.push(program);
        }
        for batch in alone.chunks(threads::PROGRAMS_AT_ONCE) {
            findings.check(batch, &workspace)?;
            progress.inc(batch.len() as u64);
        }
        drop(progress);
        let Findings { report, roots, .. } = &mut findings;
        report.unchecked.retain(|it| it.reason != Reason::Imported || !roots.contains(&*it.file));
        findings.files.sort_unstable();
        findings.files.dedup();
        findings.note_passed_over(&workspace);
        // Freeing a large model takes as long as checking it, and the process is about to end.
        std::mem::forget((workspace, std::mem::take(&mut findings.latest)));
        Ok(findings)
    }
}
