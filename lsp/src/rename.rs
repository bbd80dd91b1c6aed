//! Renames a symbol everywhere. The result is checked first, so a use that was missed, a clash
//! of names, or a name that would come to mean something else refuses the whole.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use serde_json::{Map, Value, json};
use tosca::check::cases::is_cases_file;
use tosca::check::editor::{Focus, inspect};
use tosca::yaml::{Node, Span, emit_flow};
use tosca::{Code, Diagnostic, Document, FileId, Report};

use crate::loaded::{Loaded, normal};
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

fn place_at(loaded: &Loaded, file: FileId, offset: u32) -> String {
    let line = loaded.program.document(file).lines().line(offset);
    format!("{}:{line}", tosca::path::file_name(&loaded.program.file_name(file)))
}

/// A file and an offset in it.
type Start = (FileId, u32);

/// What the checker makes of one root.
struct Reading {
    loaded: Loaded,
    report: Report,
    /// Each name, with the definition that it means.
    meanings: BTreeSet<(Start, Start)>,
    possible_uses: Vec<(FileId, Span)>,
}

impl Reading {
    fn new(loaded: Loaded, symbol: Option<&Symbol>) -> Self {
        let program = &loaded.program;
        let (analysis, notes) = inspect(program, Focus::default());
        let start = |(file, span): (FileId, Span)| (file, span.start);
        let meanings = notes.occurrences(program, &analysis);
        let meanings = meanings.map(|(name, first)| (start(name), start(first))).collect();
        let possible_uses = symbol.and_then(|symbol| {
            let home = (loaded.find(&symbol.file.path)?, symbol.span);
            Some(notes.possible_uses(program, symbol.name(), home))
        });
        let possible_uses = possible_uses.unwrap_or_default();
        Self { loaded, report: analysis.report, meanings, possible_uses }
    }

    fn path(&self, file: FileId) -> &Path {
        &self.loaded.files[&file].path
    }

    /// A name that `after` takes for something else. `moved` follows a place through the edits.
    fn first_changed(
        &self,
        after: &Self,
        symbol: &Symbol,
        moved: impl Fn(Start) -> Start,
    ) -> Option<String> {
        let mut meanings = self.meanings.iter();
        if let Some(((file, at), _)) =
            meanings.find(|(name, first)| !after.meanings.contains(&(moved(*name), moved(*first))))
        {
            return Some(place_at(&self.loaded, *file, *at));
        }
        // A name that was reported as unknown may well come to mean the symbol.
        let reported = self.report.diagnostics.iter();
        let reported = reported
            .filter_map(|it| Some((self.loaded.find(&normal(&it.file))?, it.fault.span.start)));
        let known: HashSet<Start> =
            self.meanings.iter().map(|(name, _)| *name).chain(reported).map(&moved).collect();
        let own = moved((self.loaded.find(&symbol.file.path)?, symbol.span.start));
        let ((file, at), _) =
            after.meanings.iter().find(|(name, first)| *first == own && !known.contains(name))?;
        Some(place_at(&after.loaded, *file, *at))
    }
}

/// A scalar that could be a use of the symbol, and whose meaning no root knows.
fn first_unfollowed(readings: &[Reading]) -> Option<String> {
    let followed = readings.iter().flat_map(|reading| {
        reading.meanings.iter().map(move |((file, at), _)| (reading.path(*file), *at))
    });
    let followed: HashSet<(&Path, u32)> = followed.collect();
    readings.iter().find_map(|reading| {
        let mut uses = reading.possible_uses.iter();
        let (file, span) =
            uses.find(|(file, span)| !followed.contains(&(reading.path(*file), span.start)))?;
        Some(place_at(&reading.loaded, *file, span.start))
    })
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
        let (mut changes, mut trial, mut replaced) = (Map::new(), Trial::new(), HashMap::new());
        for (path, (file, spans)) in self.occurrences(&symbol).ok_or_else(nothing)? {
            let spans = spans.into_iter().filter_map(|span| symbol.within(&file.document, span));
            let spans = Vec::from_iter(BTreeSet::from_iter(spans));
            let edits: Vec<Edit> =
                spans.iter().map(|span| Edit { span: *span, text: new_name.clone() }).collect();
            if file.is_copy {
                continue;
            }
            // Test cases are read from the disk, whatever the editor has.
            if is_cases_file(&path.to_string_lossy()) && self.unsaved.contains(&path) {
                return Err(Refusal::failed(format!("save {} first", path.display())));
            }
            replaced.insert(path.clone(), spans);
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
        let verdict = self.try_rename(&symbol, new_name, &trial, &replaced);
        // The trial has left its text in files that are not open.
        self.forget_project();
        verdict.map(|()| json!({"changes": changes}))
    }

    /// `replaced` has the spans in each file that `trial` gives the `new_name`, in their order.
    fn try_rename(
        &self,
        symbol: &Symbol,
        new_name: &str,
        trial: &Trial,
        replaced: &HashMap<PathBuf, Vec<Span>>,
    ) -> Result<(), Refusal> {
        let Some(project) = &self.project else { return Ok(()) };
        let roots = project.roots_with(&symbol.file.path);
        let read = |trial: &Trial, symbol: Option<&Symbol>| -> Result<Vec<Reading>, Refusal> {
            let loaded = roots.iter().map(|root| project.try_out(*root, &self.buffers, trial));
            let loaded: workspace::Result<Vec<_>> = loaded.collect();
            let loaded = loaded.map_err(|error| Refusal::failed(&error.message))?;
            Ok(loaded.into_par_iter().map(|loaded| Reading::new(loaded, symbol)).collect())
        };
        let before = read(&Trial::new(), Some(symbol))?;
        let mut all = before.iter().flat_map(|reading| &reading.report.diagnostics);
        if let Some(error) = all.find(|each| each.fault.code == Code::YamlSyntax) {
            let message =
                format!("the syntax error at {} may hide a use: mend it first", place(error));
            return Err(Refusal::failed(message));
        }
        if let Some(place) = first_unfollowed(&before) {
            return Err(Refusal::failed(format!(
                "cannot tell whether the `{}` at {place} is this one: edit it by hand first",
                symbol.name()
            )));
        }
        let growth = new_name.len() as i64 - symbol.name().len() as i64;
        for (before, mut after) in before.iter().zip(read(trial, None)?) {
            // No trial reaches the test cases on disk, which still have the old name.
            after.report.diagnostics.retain(|each| {
                let spans = replaced.get(&normal(&each.file)).filter(|_| is_cases_file(&each.file));
                !spans.into_iter().flatten().any(|span| each.fault.span.contains(*span))
            });
            if let Some(new) = first_new(&before.report, &after.report) {
                return Err(Refusal::failed(format!(
                    "that would break {}: {}",
                    place(new),
                    new.fault.message
                )));
            }
            let moved = |(file, at): Start| {
                let spans = replaced.get(before.path(file)).map_or(&[][..], Vec::as_slice);
                let earlier = spans.partition_point(|span| span.start < at) as i64;
                (file, (i64::from(at) + earlier * growth) as u32)
            };
            if let Some(place) = before.first_changed(&after, symbol, moved) {
                let message = format!("that would change what the name at {place} means");
                return Err(Refusal::failed(message));
            }
        }
        Ok(())
    }
}
