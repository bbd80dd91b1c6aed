//! The faults that a repository already has, so that `check` can fail on new ones alone.
//!
//! Only `check` reads a baseline. What builds or publishes a release knows nothing of it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use package::Digest;
use serde::{Deserialize, Serialize};
use tosca::{Code, Diagnostic, Report};
use workspace::fs::{self, Readers};

use super::paths::with_slashes;
use crate::failure::{Failure, IoContext, Outcome};

const VERSION: u32 = 1;

/// A fault, told by where it is in the YAML and not by its line, which any edit above it changes.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Known {
    /// From the baseline's own folder.
    file: String,
    /// The keys that lead to it.
    at: String,
    code: String,
    message: String,
    /// Of the file's text, if the fault keeps some of it from being read. New faults could be there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    digest: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Counted {
    #[serde(flatten)]
    known: Known,
    count: usize,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    faults: Vec<Counted>,
}

pub struct Baseline {
    path: PathBuf,
    /// Canonical.
    folder: PathBuf,
    counts: BTreeMap<Known, usize>,
    /// The name in the baseline of each file so far.
    names: HashMap<String, String>,
    digests: HashMap<String, String>,
}

/// It says that faults were left out, and new ones could be among them.
pub fn hides_faults(code: Code) -> bool {
    matches!(code, Code::TooManyDiagnostics | Code::IncompleteCheck)
}

fn stops_reading(Diagnostic { document, fault, .. }: &Diagnostic) -> bool {
    match fault.code {
        Code::YamlSyntax | Code::LimitExceeded | Code::UnknownDialect => true,
        Code::Encoding | Code::MissingKey | Code::WrongShape => !document.is_readable,
        _ => false,
    }
}

/// Blank lines, comment lines and the kind of line break make no difference to it.
fn digest(text: &str) -> String {
    let is_content = |line: &&str| !line.is_empty() && !line.trim_start().starts_with('#');
    let lines = text.lines().map(str::trim_end).filter(is_content);
    Digest::of(Vec::from_iter(lines).join("\n")).to_string()
}

impl Baseline {
    pub fn open(path: &Path, may_be_new: bool) -> Outcome<Self> {
        let faults = match fs::read_if_present(path)? {
            Some(bytes) => parse(&bytes).map_err(|failure| failure.about(path.display()))?,
            None if may_be_new => Vec::new(),
            None => {
                let failure = Failure::usage(format!("there is no baseline `{}`", path.display()));
                return Err(failure.hint("add `--update-baseline` to write it"));
            }
        };
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        let folder = std::fs::canonicalize(folder.unwrap_or(Path::new(".")));
        Ok(Self {
            path: path.to_owned(),
            folder: folder.cannot("open the folder of", path)?,
            counts: faults.into_iter().map(|Counted { known, count }| (known, count)).collect(),
            names: HashMap::new(),
            digests: HashMap::new(),
        })
    }

    /// A name that is the same from any working folder, and in any clone.
    fn name(&mut self, file: &str) -> String {
        let from_folder = || {
            let Ok(full) = std::fs::canonicalize(file) else { return file.to_owned() };
            let mut folders = self.folder.ancestors().enumerate();
            let found =
                folders.find_map(|(up, folder)| Some((up, full.strip_prefix(folder).ok()?)));
            found.map_or_else(
                || file.to_owned(),
                |(up, rest)| "../".repeat(up) + &with_slashes(rest),
            )
        };
        self.names.entry(file.to_owned()).or_insert_with(from_folder).clone()
    }

    fn known(&mut self, diagnostic: &Diagnostic) -> Known {
        let fault = &diagnostic.fault;
        let keys = diagnostic.document.yaml.root.entries_at(fault.span.start);
        Known {
            file: self.name(&diagnostic.file),
            at: Vec::from_iter(keys.iter().map(|entry| entry.name())).join("."),
            code: fault.code.name().to_owned(),
            message: fault.message.clone(),
            digest: stops_reading(diagnostic).then(|| {
                let known = self.digests.entry(diagnostic.file.clone());
                known.or_insert_with(|| digest(&diagnostic.document.yaml.text)).clone()
            }),
        }
    }

    /// Records `report` in place of what is known of the `checked` files, and of files that are gone.
    pub fn update(&mut self, report: &Report, checked: &[String]) -> Outcome {
        let reported = report.diagnostics.iter().map(|each| &each.file);
        let checked: HashSet<String> =
            checked.iter().chain(reported).map(|it| self.name(it)).collect();
        self.counts.retain(|known, _| {
            !checked.contains(&known.file) && self.folder.join(&known.file).exists()
        });
        for diagnostic in report.diagnostics.iter().filter(|each| !hides_faults(each.fault.code)) {
            let known = self.known(diagnostic);
            *self.counts.entry(known).or_default() += 1;
        }
        let faults = self.counts.clone().into_iter().map(|(known, count)| Counted { known, count });
        let stored = Stored { version: VERSION, faults: faults.collect() };
        let text = serde_json::to_string_pretty(&stored).unwrap_or_default() + "\n";
        Ok(fs::replace(&self.path, text.as_bytes(), Readers::Usual)?)
    }

    /// Takes the known faults out of `report`. Gives their number, and that of the known faults
    /// which the `checked` files no longer have.
    pub fn subtract(mut self, report: &mut Report, checked: &[String]) -> (usize, usize) {
        let before = report.diagnostics.len();
        report.diagnostics.retain(|diagnostic| {
            let known = self.known(diagnostic);
            let left = self.counts.get_mut(&known).filter(|_| !hides_faults(diagnostic.fault.code));
            left.filter(|left| **left > 0).map(|left| *left -= 1).is_none()
        });
        report.deny(hides_faults);
        let checked: HashSet<String> = checked.iter().map(|file| self.name(file)).collect();
        let mended = self.counts.iter().filter(|(known, _)| checked.contains(&known.file));
        (
            before - report.diagnostics.len(),
            mended.fold(0, |sum, (_, count)| count.saturating_add(sum)),
        )
    }
}

fn parse(bytes: &[u8]) -> Outcome<Vec<Counted>> {
    let stored: Stored = serde_json::from_str(&tosca::yaml::decode(bytes).0).map_err(|error| {
        Failure::input(format!("this is not a baseline: {error}"))
            .hint("if it was one, delete it and write it again with `--update-baseline`")
    })?;
    if stored.version != VERSION {
        let message = format!("this baseline has the version {}, not {VERSION}", stored.version);
        return Err(Failure::input(message).hint("use a newer toscapkg"));
    }
    Ok(stored.faults)
}
