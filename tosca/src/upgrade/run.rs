//! One upgrade: every file of some programs, and the file of types that they turn out to need.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::convert::{Converter, Remark, Shared, support_file};
use crate::diagnostic::{Lines, Position};
use crate::yaml::{self, Node, Span};
use crate::{Code, Document, Fault, FileId, Limits, Origin, Program, Severity, check, path};

pub struct Input<'p> {
    pub program: &'p Program,
    /// Where its root unit is, as a path that no import climbs out of.
    pub folder: String,
    /// The `profile:` that its entry is to declare, if it has no service template.
    pub profile: Option<String>,
}

/// A place that the author should know of.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct Finding {
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub reason: String,
}

/// Paths start with an input's `folder`. Each place is one in the new text.
#[derive(Default)]
pub struct Upgraded {
    /// The files that changed, and those that are new.
    pub files: BTreeMap<String, String>,
    /// What TOSCA 2.0 cannot say, or what has more than one meaning.
    pub hand_work: Vec<Finding>,
    /// What was settled, though not word for word.
    pub notes: Vec<Finding>,
    pub imports_simple_profile: bool,
}

/// Where the files of a program go.
#[derive(Clone, Copy)]
pub(super) struct Places<'a> {
    pub program: &'a Program,
    pub folder: &'a str,
    /// The folder that gets the files which are new.
    pub top: &'a str,
}

impl Places<'_> {
    /// `None` for a file that stays where it is: one of another package, or a normative one.
    pub fn of(self, file: FileId) -> Option<String> {
        let own = self.program.file(file);
        match &self.program.unit(own.unit).origin {
            _ if own.unit == self.program.root_unit() => Some(within(self.folder, &own.path)),
            Origin::Remote(url) if !own.document.dialect.is_v2() => {
                let host = url.host_str().unwrap_or("local");
                Some(within(self.top, &format!("imported/{host}/{}", own.path)))
            }
            _ => None,
        }
    }
}

fn within(folder: &str, file: &str) -> String {
    path::join(&format!("{folder}/"), file)
}

/// The deepest folder that holds all of `files`.
pub fn common_folder(files: &[String]) -> &str {
    let holds_all = |folder: &&str| {
        files.iter().all(|file| path::folders_above(file).any(|above| above == *folder))
    };
    files.first().and_then(|first| path::folders_above(first).find(holds_all)).unwrap_or_default()
}

/// A file that several inputs have is read as the first one has it.
pub fn upgrade(inputs: &[Input]) -> Upgraded {
    let local = inputs.iter().flat_map(|Input { program, folder, .. }| {
        program.files_of(program.root_unit()).map(|file| within(folder, &program.file(file).path))
    });
    let local: Vec<String> = local.collect();
    let top = common_folder(&local);
    let names = (1..).map(|number| match number {
        1 => within(top, "tosca-1x-types.yaml"),
        _ => within(top, &format!("tosca-1x-types-{number}.yaml")),
    });
    let support = names.take(local.len() + 1).find(|name| !local.contains(name));

    let places: Vec<Places> = inputs
        .iter()
        .map(|input| Places { program: input.program, folder: &input.folder, top })
        .collect();
    let mut shared = Shared::new(support, &places);
    let mut upgraded = Upgraded::default();
    let mut work: BTreeMap<String, (usize, FileId)> = BTreeMap::new();
    let mut faults: Vec<FxHashMap<String, FxHashSet<Span>>> = Vec::new();
    for (input, places) in places.iter().enumerate() {
        for file in places.program.files() {
            let (document, Some(place)) = (places.program.document(file), places.of(file)) else {
                continue;
            };
            match obstacle(document) {
                Some(fault) => {
                    let Position { line, column } = document.position(fault.span.start);
                    let reason = format!("this file is not upgraded: {}", fault.message);
                    upgraded.hand_work.push(Finding { file: place, line, column, reason });
                }
                None => drop(work.entry(place).or_insert((input, file))),
            }
        }
        faults.push(errors_by_file(places.program));
    }
    // How a normative type is spelled depends on all its uses, so this goes on until none is new.
    let (converted, support) = loop {
        let before = shared.kept_count();
        let convert = |(place, &(input, file)): (&String, &(usize, FileId))| {
            let program = places[input].program;
            let profile = inputs[input].profile.as_deref().filter(|_| file == program.root());
            let faults = faults[input].get(&program.file_name(file));
            let converter = Converter::new((input, places[input]), file, &mut shared);
            (place.clone(), program.document(file), converter.convert(profile, faults))
        };
        let converted: Vec<_> = work.iter().map(convert).collect();
        let support = support_file(&places, &mut shared);
        if shared.kept_count() == before {
            break (converted, support);
        }
    };
    upgraded.imports_simple_profile = shared.imports_profile;
    upgraded.files.extend(support);
    for (place, document, (root, mut remarks)) in converted {
        if document.dialect.is_v2() && root == document.yaml.root && remarks.is_empty() {
            continue;
        }
        let text = yaml::revise(&document.yaml, &root).unwrap_or_else(|| {
            let reason = "this file was written afresh, so its comments are only in the original";
            remarks.push(Remark { span: root.span, needs_person: true, reason: reason.into() });
            yaml::emit(&root)
        });
        upgraded.add_remarks(&place, &root, &text, remarks);
        upgraded.files.insert(place, text);
    }
    for findings in [&mut upgraded.hand_work, &mut upgraded.notes] {
        findings.sort();
        findings.dedup();
    }
    upgraded
}

/// The text of a 2.0 file with its 1.x forms rewritten, as far as that needs no other file.
/// `None` if nothing changes.
pub fn standard_text(program: &Program, file: FileId) -> Option<String> {
    let document = program.document(file);
    (obstacle(document).is_none() && document.dialect.is_v2()).then_some(())?;
    let places = Places { program, folder: "", top: "" };
    let mut shared = Shared::new(None, &[places]);
    let (root, _) = Converter::new((0, places), file, &mut shared).convert(None, None);
    (root != document.yaml.root).then(|| yaml::revise(&document.yaml, &root))?
}

/// A fault that leaves some of the text out of the tree, so that a rewrite would lose it.
fn obstacle(document: &Document) -> Option<&Fault> {
    let loses_text = |fault: &&Fault| {
        matches!(fault.code, Code::Encoding | Code::YamlSyntax | Code::ConflictingKey)
    };
    let unreadable = document.faults.first().filter(|_| !document.is_readable);
    document.faults.iter().find(loses_text).or(unreadable)
}

fn errors_by_file(program: &Program) -> FxHashMap<String, FxHashSet<Span>> {
    let mut errors: FxHashMap<String, FxHashSet<Span>> = FxHashMap::default();
    for diagnostic in check::check(program).diagnostics {
        if diagnostic.severity == Severity::Error {
            errors.entry(diagnostic.file).or_default().insert(diagnostic.fault.span);
        }
    }
    errors
}

impl Upgraded {
    /// `text` says `root`, whose spans are still those of the original, as the remarks' are.
    fn add_remarks(&mut self, file: &str, root: &Node, text: &str, remarks: Vec<Remark>) {
        if remarks.is_empty() {
            return;
        }
        let mut moved = BTreeMap::new();
        let written = yaml::parse(text.to_owned(), &Limits::lifted(), &mut Vec::new());
        pair_offsets(root, &written.root, &mut moved);
        let lines = Lines::new(text);
        for Remark { span, needs_person, reason } in remarks {
            // What is gone is shown at the last thing before it.
            let offset = moved.range(..=span.start).next_back().map_or(0, |(_, new)| *new);
            let position = lines.position(text, offset);
            let finding =
                Finding { file: file.into(), line: position.line, column: position.column, reason };
            if needs_person { self.hand_work.push(finding) } else { self.notes.push(finding) }
        }
    }
}

/// Notes where each part of `old` starts in `new`, which is equal to it.
fn pair_offsets(old: &Node, new: &Node, moved: &mut BTreeMap<u32, u32>) {
    if !old.span.range().is_empty() {
        moved.entry(old.span.start).or_insert(new.span.start);
    }
    old.items().iter().zip(new.items()).for_each(|(old, new)| pair_offsets(old, new, moved));
    for (position, entry) in old.entries().iter().enumerate() {
        let aligned = new.entries().get(position).filter(|other| other.key == entry.key);
        if let Some(other) = aligned.or_else(|| new.entry(entry.name())) {
            pair_offsets(&entry.key, &other.key, moved);
            pair_offsets(&entry.value, &other.value, moved);
        }
    }
}
