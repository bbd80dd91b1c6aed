use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde_json::json;
use tosca::MemoryFiles;
use tosca::upgrade::SIMPLE_PROFILE;
use workspace::upgrade::Finding;
use workspace::{Mode, Options};

use crate::failure::{Failure, IoContext, Outcome};
use crate::options::{Global, Identity, Imports};
use crate::outdir::{self, Existing};
use crate::output::{self, count};

#[derive(clap::Args)]
#[command(after_help = "Example:
  toscapkg upgrade service.yaml --out upgraded
  toscapkg upgrade library --out upgraded --name com.example.web --version 2.0

The exit status is 1 if a place needs a person. The files are written all the same.")]
pub struct Upgrade {
    /// A TOSCA file, a folder, a CSAR or a Winery repository
    path: PathBuf,
    /// The folder that gets the upgraded files, and copies of the others
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    identity: Identity,
    #[command(flatten)]
    imports: Imports,
}

fn place(finding: &Finding) -> String {
    format!("{}:{}:{}", finding.file, finding.line, finding.column)
}

/// One reason often holds for many places, which would bury the rest.
fn print_notes(notes: &[Finding]) {
    const SHOWN: usize = 3;
    let mut by_reason: IndexMap<&str, Vec<&Finding>> = IndexMap::new();
    notes.iter().for_each(|note| by_reason.entry(&note.reason).or_default().push(note));
    for (reason, all) in by_reason {
        output::line(format_args!("note: {reason}"));
        all.iter().take(SHOWN).for_each(|note| output::line(format_args!("  --> {}", place(note))));
        if all.len() > SHOWN {
            let more = count(all.len() - SHOWN, "more place");
            output::line(format_args!("  and {more} (`--format json` lists all)"));
        }
    }
}

impl Upgrade {
    pub fn run(self, global: &Global) -> Outcome {
        let options = self.imports.options(global, Mode::Read)?;
        let paths = std::slice::from_ref(&self.path);
        let workspace = self.imports.open(paths, &self.identity, options.clone())?;
        let mut upgrade = workspace.upgrade(&self.path, &self.out)?;
        if upgrade.rewritten.is_empty() && upgrade.hand_work.is_empty() {
            output::warning(format_args!("`{}` is TOSCA 2.0 already", self.path.display()));
        }
        let copied = upgrade.files.0.len() - upgrade.rewritten.len();
        self.write(std::mem::take(&mut upgrade.files), &upgrade.private)?;
        let in_out = |file: &str| self.out.join(file).components().collect::<PathBuf>();
        for finding in upgrade.hand_work.iter_mut().chain(&mut upgrade.notes) {
            finding.file = in_out(&finding.file).display().to_string();
        }
        let lacks_profile = upgrade.imports_simple_profile && !workspace.has_simple_profile();
        let options = if lacks_profile { Options { registry: None, ..options } } else { options };
        let entries: Vec<PathBuf> = upgrade.entries.iter().map(|entry| in_out(entry)).collect();
        let mut hand_work = upgrade.hand_work;
        let mut errors = self.check(&entries, options)?;
        // An import may reach a file by way of `..`.
        let real_out = std::fs::canonicalize(&self.out).cannot("open", &self.out)?;
        for error in &mut errors {
            let real = std::fs::canonicalize(&error.file).unwrap_or_default();
            if let Some(inside) = real.strip_prefix(&real_out).ok().and_then(|it| it.to_str()) {
                error.file = in_out(inside).display().to_string();
            }
        }
        // A place that is listed already has the better reason.
        let listed = BTreeSet::from_iter(hand_work.iter().map(|own| (&own.file, own.line)));
        errors.retain(|error| !listed.contains(&(&error.file, error.line)));
        hand_work.extend(errors);
        hand_work.sort();
        hand_work.dedup();
        let result = json!({
            "out": self.out, "upgraded": upgrade.rewritten, "copied": copied,
            "hand_work": hand_work, "notes": upgrade.notes, "checked": !lacks_profile,
        });
        global.format.print(&result, |_| {
            print_notes(&upgrade.notes);
            hand_work
                .iter()
                .for_each(|it| output::data(format_args!("{}: {}", place(it), it.reason)));
        });
        if lacks_profile {
            explain_profile(&self.out);
        }
        let summary = format!(
            "{} into `{}`, and copied {}",
            count(upgrade.rewritten.len(), "file"),
            self.out.display(),
            count(copied, "other")
        );
        output::status("Upgraded", summary);
        if hand_work.is_empty() {
            return Ok(());
        }
        let message = format!("{} left for a person", count(hand_work.len(), "place"));
        Err(Failure::input(message).after_output())
    }

    /// A key or a password stays as private as it was. Until its file is, the whole folder is.
    fn write(&self, files: MemoryFiles, private: &[String]) -> Outcome {
        if private.is_empty() {
            return outdir::write(&self.out, files, Existing::Keep);
        }
        std::fs::create_dir_all(&self.out).cannot("write in", &self.out)?;
        let before = make_private(&self.out)?;
        let written = outdir::write(&self.out, files, Existing::Keep);
        for file in private.iter().filter(|_| written.is_ok()) {
            make_private(&self.out.join(file))?;
        }
        std::fs::set_permissions(&self.out, before).cannot("write in", &self.out)?;
        written
    }

    /// What `check --strict` says of the new files.
    fn check(&self, entries: &[PathBuf], options: Options) -> Outcome<Vec<Finding>> {
        let imports = Imports { entry: None, ..self.imports.clone() };
        Ok(imports.open(entries, &Identity::default(), options)?.strict_errors()?)
    }
}

/// Gives the permissions that it had.
fn make_private(path: &Path) -> Outcome<std::fs::Permissions> {
    let before = std::fs::metadata(path).cannot("open", path)?.permissions();
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        std::fs::set_permissions(path, PermissionsExt::from_mode(before.mode() & !0o077))
            .cannot("write", path)?;
    }
    Ok(before)
}

fn explain_profile(out: &Path) {
    output::warning(format_args!(
        "the new files import `{SIMPLE_PROFILE}`, which is not at hand, so their use of it is not checked"
    ));
    output::hint(format_args!(
        "it is `profiles/org/oasis-open/simple/2.0` in https://github.com/oasis-open/tosca-community-contributions: \
         run `toscapkg check --strict {} -I THAT_FOLDER`, or use a `--registry` that has it",
        out.display()
    ));
}
