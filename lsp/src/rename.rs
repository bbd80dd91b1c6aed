//! Renames a symbol everywhere. The result is checked first, so a use that was missed, or a clash
//! of names, refuses the whole.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{Map, Value, json};
use tosca::yaml::{Node, Span, emit_flow};
use tosca::{Code, Diagnostic, Document, Report};

use crate::navigation::Symbol;
use crate::project::Trial;
use crate::protocol::{PositionParams, Refusal, RenameParams};
use crate::server::{Opened, Server};
use crate::text::{Edit, edited};

impl Symbol {
    fn name(&self) -> &str {
        let written = self.file.document.yaml.text.get(self.span.range()).unwrap_or_default();
        written.trim_matches(['"', '\''])
    }

    /// The name within a scalar, which may also have quotes, a namespace or a `$`.
    fn within(&self, document: &Document, scalar: Span) -> Option<Span> {
        let written =
            document.yaml.text.get(scalar.range()).filter(|text| !text.starts_with('*'))?;
        let start = scalar.start as usize + written.rfind(self.name())?;
        Some(Span::new(start, start + self.name().len()))
    }
}

/// A diagnostic of `after` whose code `before` has less often.
fn first_new<'r>(before: &Report, after: &'r Report) -> Option<&'r Diagnostic> {
    let mut counts: HashMap<Code, isize> = HashMap::new();
    for (report, step) in [(before, -1), (after, 1)] {
        report.diagnostics.iter().for_each(|it| *counts.entry(it.fault.code).or_default() += step);
    }
    let is_old = |new: &Diagnostic| {
        before.diagnostics.iter().any(|old| old.fault.message == new.fault.message)
    };
    after
        .diagnostics
        .iter()
        .filter(|each| counts[&each.fault.code] > 0)
        .min_by_key(|each| is_old(each))
}

fn place(diagnostic: &Diagnostic) -> String {
    let place = diagnostic.place();
    format!("{}:{}", tosca::path::file_name(&place.file), place.line)
}

impl Server {
    fn renameable(&mut self, at: &PositionParams) -> Result<Option<(Opened, Symbol)>, Refusal> {
        let Some((opened, offset)) = self.locate(at) else { return Ok(None) };
        let Some(symbol) = opened.symbol(offset) else { return Ok(None) };
        let path = &symbol.file.path;
        let is_ours = self.buffers.open.contains_key(path)
            || self.buffers.folders.iter().any(|(folder, _)| path.starts_with(folder));
        if symbol.file.is_copy || !is_ours {
            let home = symbol.file.profile.as_deref().unwrap_or("a file");
            let name = symbol.name();
            return Err(Refusal::failed(format!(
                "`{name}` is defined in {home}, outside this workspace"
            )));
        }
        Ok(Some((opened, symbol)))
    }

    pub fn prepare_rename(&mut self, at: &PositionParams) -> Result<Value, Refusal> {
        let Some((opened, symbol)) = self.renameable(at)? else { return Ok(Value::Null) };
        let document = opened.loaded.program.document(opened.file);
        let positions = self.buffers.positions(&opened.path, document);
        let range = symbol.within(document, symbol.at).map(|span| positions.range(span));
        Ok(range
            .map(|range| json!({"range": range, "placeholder": symbol.name()}))
            .unwrap_or_default())
    }

    pub fn rename(
        &mut self,
        RenameParams { at, new_name }: &RenameParams,
    ) -> Result<Value, Refusal> {
        // Edits to a file that has changed on disk unnoticed would land in the wrong places.
        self.forget_project();
        let nothing = || Refusal::failed("there is nothing to rename here");
        let (_, symbol) = self.renameable(at)?.ok_or_else(nothing)?;
        if emit_flow(&Node::string(new_name)) != *new_name || new_name.contains([':', '$']) {
            return Err(Refusal::failed(format!("`{new_name}` is not a plain name")));
        }
        let (mut changes, mut trial) = (Map::new(), Trial::new());
        for (path, (file, spans)) in self.occurrences(&symbol).ok_or_else(nothing)? {
            let spans = spans.into_iter().filter_map(|span| symbol.within(&file.document, span));
            let edits: Vec<Edit> =
                spans.map(|span| Edit { span, text: new_name.clone() }).collect();
            if file.is_copy {
                continue;
            }
            let positions = self.buffers.positions(&path, &file.document);
            changes.insert(
                self.buffers.uri(&path),
                edits.iter().map(|it| it.json(&positions)).collect(),
            );
            let text = edited(&file.document.yaml.text, &edits);
            trial.insert(
                path,
                Arc::new(Document::parse(text, &self.settings.sources.limits.language)),
            );
        }
        let verdict = self.try_rename(&symbol, &trial);
        // The trial has left its text in files that are not open.
        self.forget_project();
        verdict.map(|()| json!({"changes": changes}))
    }

    fn try_rename(&self, symbol: &Symbol, trial: &Trial) -> Result<(), Refusal> {
        let Some(project) = &self.project else { return Ok(()) };
        let roots = project.roots_with(&symbol.file.path);
        let reports = |trial: &Trial| -> Result<Vec<Report>, Refusal> {
            let loaded = roots.iter().map(|root| project.try_out(*root, &self.buffers, trial));
            let reports = loaded.map(|loaded| Ok(tosca::check::check(&loaded?.program)));
            reports
                .collect::<workspace::Result<_>>()
                .map_err(|error| Refusal::failed(&error.message))
        };
        let before = reports(&Trial::new())?;
        let mut all = before.iter().flat_map(|report| &report.diagnostics);
        if let Some(error) = all.find(|each| each.fault.code == Code::YamlSyntax) {
            let message =
                format!("the syntax error at {} may hide a use: mend it first", place(error));
            return Err(Refusal::failed(message));
        }
        for (before, after) in before.iter().zip(&reports(trial)?) {
            if let Some(new) = first_new(before, after) {
                return Err(Refusal::failed(format!(
                    "that would break {}: {}",
                    place(new),
                    new.fault.message
                )));
            }
        }
        Ok(())
    }
}
