//! One mistake, such as a missing file, can show in thousands of places. It is told once.

use indexmap::IndexMap;

use super::{Code, Diagnostic, Place, Record, Report, Severity};
use crate::path;

/// A diagnostic, and the later ones that the same change would mend.
pub struct Cause<'r> {
    pub first: &'r Diagnostic,
    pub repeats: Vec<&'r Diagnostic>,
}

/// What the diagnostics of one cause have in common.
#[derive(PartialEq, Eq, Hash)]
enum Key<'r> {
    File(Code, String),
    Message(Code, &'r str),
    Alone(usize),
}

impl Diagnostic {
    fn key(&self, position: usize) -> Key<'_> {
        let fault = &self.fault;
        let written = self.document.yaml.text.get(fault.span.range()).unwrap_or_default();
        let written = written.trim_matches(['"', '\'']);
        let file = || Key::File(fault.code, path::join(&self.file, written));
        match fault.code {
            // Each misspelling needs an edit of its own.
            _ if fault.fix.is_some() => Key::Alone(position),
            Code::MissingArtifact => file(),
            Code::ImportNotFound if path::is_yaml(written) && path::scheme(written).is_none() => {
                file()
            }
            // A root that cannot be read has no text, and a message that names no file.
            Code::ImportNotFound if written.is_empty() => Key::Alone(position),
            Code::ImportNotFound
            | Code::UnknownType
            | Code::UndefinedType
            | Code::UnknownRepository
            | Code::UndeclaredFunction => Key::Message(fault.code, &fault.message),
            _ => Key::Alone(position),
        }
    }
}

impl Report {
    /// The diagnostics in their order, with each repeat under the first of its cause.
    pub fn causes(&self) -> Vec<Cause<'_>> {
        let mut causes: IndexMap<(Key, bool), Cause> = IndexMap::new();
        for (position, each) in self.diagnostics.iter().enumerate() {
            causes
                .entry((each.key(position), each.severity == Severity::Error))
                .and_modify(|cause| cause.repeats.push(each))
                .or_insert(Cause { first: each, repeats: Vec::new() });
        }
        causes.into_values().collect()
    }
}

impl Cause<'_> {
    /// Such as "this shows in 3 places in all". `None` if there is only one.
    pub fn count_note(&self) -> Option<String> {
        let count = self.repeats.len() + 1;
        (count > 1).then(|| format!("the same cause shows in {count} places"))
    }

    pub fn record(&self) -> Record {
        let also = self.repeats.iter().map(|each| each.place()).collect();
        Record { count: self.repeats.len() + 1, also, ..self.first.record() }
    }

    pub fn render(&self, colour: bool) -> String {
        const MOST_LISTED: usize = 3;
        let Some(count) = self.count_note() else { return self.first.render(colour) };
        let listed = self.repeats.iter().take(MOST_LISTED).map(|each| {
            let Place { file, line, .. } = each.place();
            format!("{file}:{line}")
        });
        let more = if self.repeats.len() > MOST_LISTED { ", ..." } else { "" };
        let note = format!("{count}: also {}{more}", Vec::from_iter(listed).join(", "));
        Diagnostic { fault: self.first.fault.clone().note(note), ..self.first.clone() }
            .render(colour)
    }
}
