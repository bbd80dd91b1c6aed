//! What is wrong, where, and what to do about it.

mod cause;
mod code;
mod render;
mod unchecked;

use std::sync::Arc;

pub use cause::Cause;
pub(crate) use code::UPGRADE;
pub use code::{Class, Code};
pub use render::{Lines, Place, Position, Record};
pub use unchecked::{Reason, Unchecked, UncheckedRecord};

use crate::Document;
use crate::yaml::{Node, Span, emit_flow};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Warning,
    Error,
}

/// A finding within one file, which it does not name: parsed files are shared between programs.
#[derive(Clone, Debug)]
pub struct Fault {
    pub code: Code,
    pub span: Span,
    pub message: String,
    pub label: Option<String>,
    /// Other places in the same file.
    pub related: Vec<(Span, String)>,
    pub notes: Vec<String>,
    pub help: Option<String>,
    /// The YAML that would mend it, in place of the text at `span`.
    pub fix: Option<String>,
    /// The single faults that it sums up, if it stands for several.
    pub parts: Vec<Fault>,
}

/// Messages quote names, which may be of any length.
fn clipped(text: impl Into<String>) -> String {
    const LONGEST: usize = 1_000;
    let text = text.into();
    if text.len() <= LONGEST {
        return text;
    }
    format!("{}...", &text[..text.floor_char_boundary(LONGEST)])
}

impl Fault {
    pub fn new(code: Code, span: Span, message: impl Into<String>) -> Self {
        Self {
            code,
            span,
            message: clipped(message),
            label: None,
            related: Vec::new(),
            notes: Vec::new(),
            help: None,
            fix: None,
            parts: Vec::new(),
        }
    }

    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: Some(clipped(label)), ..self }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(clipped(help)), ..self }
    }

    /// `yaml` would mend it, in place of the text at its span.
    pub fn fix(self, yaml: impl Into<String>) -> Self {
        Self { fix: Some(yaml.into()), ..self }
    }

    /// The scalar at its span was probably meant to say `suggestion`, if there is one.
    pub fn suggest(self, suggestion: Option<impl AsRef<str>>) -> Self {
        self.suggest_within(suggestion, str::to_owned)
    }

    /// As [`suggest`](Self::suggest), for a name that is only part of the scalar that `whole` makes of it.
    pub fn suggest_within(
        self,
        suggestion: Option<impl AsRef<str>>,
        whole: impl FnOnce(&str) -> String,
    ) -> Self {
        let Some(name) = suggestion else { return self };
        let name = name.as_ref();
        self.help(format!("did you mean `{name}`?")).fix(emit_flow(&Node::string(&whole(name))))
    }

    /// The scalar `node`, which is at its span, should have been a string.
    pub fn quote(self, node: &Node) -> Self {
        self.help("put it in quotes").fix(format!("\"{}\"", node.text().unwrap_or_default()))
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(clipped(note));
        self
    }

    pub fn also(mut self, span: Span, label: impl Into<String>) -> Self {
        self.related.push((span, label.into()));
        self
    }
}

/// Keeps a flood of faults from filling the memory. Each class has its own count, so warnings hide no error.
#[derive(Default)]
pub(crate) struct Quota([usize; 4]);

impl Quota {
    /// The fault, if it is among the first `most`. In place of the next comes a notice, and then nothing.
    pub fn admit(&mut self, fault: Fault, most: usize) -> Option<Fault> {
        // One missing file can fail an import in every file of a library, and is told with a count.
        let (slot, most) = match fault.code {
            Code::ImportNotFound => (3, 10 * most),
            code => (code.class() as usize, most),
        };
        let count = &mut self.0[slot];
        *count += 1;
        if *count <= most {
            return Some(fault);
        }
        let notice = || format!("after {most} diagnostics like this one, the rest are left out");
        (*count == most + 1).then(|| {
            Fault::new(Code::TooManyDiagnostics, fault.span, notice()).label(fault.message)
        })
    }
}

/// A fault, with the file that it is in.
#[derive(Clone)]
pub struct Diagnostic {
    pub severity: Severity,
    /// The file's name as the user knows it.
    pub file: String,
    pub document: Arc<Document>,
    pub fault: Fault,
}

impl Diagnostic {
    /// The fault's fix, unless putting it in place would damage the YAML around it.
    pub fn fix(&self) -> Option<&str> {
        let (fix, span, yaml) = (self.fault.fix.as_deref()?, self.fault.span, &self.document.yaml);
        // A block scalar's span takes in the line break and the indentation after it.
        let is_block = yaml.text.get(span.range())?.ends_with(char::is_whitespace);
        (!is_block && !has_sibling(&yaml.root, span, fix.trim_matches('"'))).then_some(fix)
    }
}

/// Whether the key at `span` stands beside another key called `name`.
fn has_sibling(node: &Node, span: Span, name: &str) -> bool {
    if !node.span.contains(span) || node.style.is_alias() {
        return false;
    }
    if node.entries().iter().any(|entry| entry.key.span == span) {
        return node.entries().iter().any(|entry| entry.key.span != span && entry.name() == name);
    }
    let mut below = node.entries().iter().map(|entry| &entry.value).chain(node.items());
    below.any(|each| has_sibling(each, span, name))
}

/// All the diagnostics of a run.
#[derive(Clone, Default)]
pub struct Report {
    pub diagnostics: Vec<Diagnostic>,
    pub unchecked: Vec<Unchecked>,
    /// The checker stopped listing faults, so those of any file may be missing.
    pub is_cut_short: bool,
}

impl Report {
    /// Adds another run's. Call [`tidy`](Self::tidy) after the last.
    pub fn extend(&mut self, other: Self) {
        self.diagnostics.extend(other.diagnostics);
        self.unchecked.extend(other.unchecked);
        self.is_cut_short |= other.is_cut_short;
    }

    /// Replaces each diagnostic that sums up several faults with one for each.
    pub fn itemize(&mut self) {
        for mut whole in std::mem::take(&mut self.diagnostics) {
            let (parts, code) = (std::mem::take(&mut whole.fault.parts), whole.fault.code);
            if parts.is_empty() {
                self.diagnostics.push(whole);
            } else {
                let single = |part| Diagnostic { fault: Fault { code, ..part }, ..whole.clone() };
                self.diagnostics.extend(parts.into_iter().map(single));
            }
        }
        self.tidy();
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.diagnostics.iter().filter(|diagnostic| diagnostic.severity == severity).count()
    }

    pub fn has_errors(&self) -> bool {
        self.count(Severity::Error) > 0
    }

    /// Makes an error of every diagnostic whose code `is_error` accepts.
    pub fn deny(&mut self, is_error: impl Fn(Code) -> bool) {
        for diagnostic in
            self.diagnostics.iter_mut().filter(|diagnostic| is_error(diagnostic.fault.code))
        {
            diagnostic.severity = Severity::Error;
        }
    }

    /// Makes an error of every tolerated form, and of a spent budget.
    pub fn make_strict(&mut self) {
        self.deny(|code| code.class() == Class::Tolerated || code == Code::IncompleteCheck);
    }

    /// Orders by file and position, and drops repeats, which aliases and shared files cause.
    pub fn tidy(&mut self) {
        fn key(diagnostic: &Diagnostic) -> (&str, Span, &str) {
            (&diagnostic.file, diagnostic.fault.span, &diagnostic.fault.message)
        }
        self.diagnostics.sort_by(|one, other| {
            key(one).cmp(&key(other)).then(other.severity.cmp(&one.severity))
        });
        self.diagnostics.dedup_by(|one, other| key(one) == key(other));
        self.unchecked.sort_by(|one, other| (&one.file, one.span).cmp(&(&other.file, other.span)));
        self.unchecked.dedup_by(|one, other| (&one.file, one.span) == (&other.file, other.span));
    }
}

impl FromIterator<Diagnostic> for Report {
    fn from_iter<I: IntoIterator<Item = Diagnostic>>(diagnostics: I) -> Self {
        let mut report = Self { diagnostics: diagnostics.into_iter().collect(), ..Self::default() };
        report.tidy();
        report
    }
}

impl std::fmt::Debug for Report {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.diagnostics
            .iter()
            .try_for_each(|diagnostic| writeln!(out, "{}", diagnostic.render(false)))?;
        self.unchecked.iter().try_for_each(|value| writeln!(out, "{}", value.render()))
    }
}
