//! Which files are checked when, and their diagnostics as the editor takes them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};
use tosca::check::editor::{Focus, inspect};
use tosca::model::ImportTarget;
use tosca::{Code, Diagnostic, Fault, Report, Severity};

use crate::loaded::{Loaded, entry_path, normal};
use crate::network::Network;
use crate::project::Project;
use crate::protocol::Range;
use crate::server::{Opened, Server};
use crate::text::Positions;

const ERROR: u8 = 1;
const WARNING: u8 = 2;
const INFORMATION: u8 = 3;

fn failure(error: &workspace::Error) -> Value {
    let lines = [&error.message].into_iter().chain(&error.details).chain(&error.hint);
    let message = Vec::from_iter(lines.map(String::as_str)).join("\n");
    json!({"range": Range::default(), "severity": ERROR, "source": "toscapkg", "message": message})
}

impl Server {
    /// The quick part of an edit: the file's own definitions and templates.
    pub fn check_edited_file(&mut self) {
        let Some(path) = self.edited.pop_first() else { return };
        let items = match self.load(&path) {
            Ok(Some(Opened { root, loaded, file, .. })) if !loaded.files[&file].is_copy => {
                let (analysis, _) =
                    inspect(&loaded.program, Focus { file: Some(file), cursor: None });
                self.due.insert(root);
                self.items(&loaded, analysis.report).remove(&path).unwrap_or_default()
            }
            Ok(_) => return self.clear_unwatched(),
            Err(error) => vec![failure(&error)],
        };
        // Also if nothing has changed, so that the editor knows that this version was checked.
        self.send(&path, items);
    }

    /// Checks a whole root, if one of its files is open.
    pub fn check_due_root(&mut self) {
        let (Some(root), Some(project)) = (self.due.pop_first(), &mut self.project) else { return };
        let loaded = project.load(root, &self.buffers);
        if self.buffers.open.keys().any(|path| project.roots[root].holds(path)) {
            match loaded {
                Ok(loaded) => {
                    let cases = project.roots[root].cases();
                    let has_cases =
                        loaded.program.document(loaded.program.root()).profile.is_some()
                            && !self.unsaved.contains(&cases);
                    let own =
                        loaded.files.values().filter(|file| file.is_own).map(|file| &file.path);
                    let own: Vec<&PathBuf> = own
                        .chain(has_cases.then_some(&cases))
                        .filter(|path| project.claim(root, path))
                        .collect();
                    let mut items = self.items(&loaded, tosca::check::check(&loaded.program));
                    for path in own {
                        self.publish(path, items.remove(path).unwrap_or_default());
                    }
                }
                Err(error) => {
                    let entry = entry_path(&project.roots[root].unit);
                    self.publish(&entry, vec![failure(&error)]);
                }
            }
        }
        if let Some(project) = self.project.as_mut().filter(|_| self.due.is_empty()) {
            self.due.extend(project.new_roots(&self.buffers));
        }
        if self.due.is_empty() {
            self.clear_unwatched();
        }
    }

    /// Takes back the diagnostics of files that no open file has to do with any more.
    pub fn clear_unwatched(&mut self) {
        let is_watched = |path: &Path| {
            let root = self.project.as_ref().and_then(|it| Some(&it.roots[it.known_home(path)?]));
            match root {
                Some(root) => self.buffers.open.keys().any(|open| root.holds(open)),
                None => self.buffers.open.get(path).is_some_and(|buffer| buffer.declares_tosca()),
            }
        };
        let is_settled = self.edited.is_empty() && self.due.is_empty();
        let unwatched = self.published.keys().filter(|path| is_settled && !is_watched(path));
        for path in Vec::from_iter(unwatched.cloned()) {
            self.send(&path, Vec::new());
        }
    }

    pub fn publish(&mut self, path: &Path, items: Vec<Value>) {
        if self.published.get(path).map_or(&[][..], Vec::as_slice) != items {
            self.send(path, items);
        }
    }

    fn send(&mut self, path: &Path, items: Vec<Value>) {
        let mut params = json!({"uri": self.buffers.uri(path), "diagnostics": items});
        if let Some(version) = self.buffers.open.get(path).and_then(|buffer| buffer.version) {
            params["version"] = json!(version);
        }
        self.output.notify("textDocument/publishDiagnostics", params);
        if items.is_empty() {
            self.published.remove(path);
        } else {
            self.published.insert(path.to_owned(), items);
        }
    }

    /// The diagnostics of `report` by file. What the network may mend is asked for.
    fn items(&mut self, loaded: &Loaded, mut report: Report) -> HashMap<PathBuf, Vec<Value>> {
        let are_saved = !loaded.files.values().any(|file| self.unsaved.contains(&file.path));
        self.network.want(&self.settings, &loaded.program, are_saved);
        // This may hash large files, which is no work for a keystroke.
        if let Some(Project { workspace, .. }) = self.project.as_ref().filter(|_| are_saved) {
            let root = loaded.program.unit(loaded.program.root_unit());
            let source = workspace.sources.subjects().iter().find(|it| Arc::ptr_eq(&it.unit, root));
            source.into_iter().for_each(|it| report.extend(workspace.review(it, &loaded.program)));
            report.tidy();
        }
        if self.settings.options.strict {
            report.make_strict();
        }
        let of_file = |all: &[Diagnostic]| {
            let path = normal(&all[0].file);
            let positions = self.buffers.positions(&path, &all[0].document);
            let items = all.iter().map(|each| self.item(each, &path, &positions)).collect();
            (path, items)
        };
        report.diagnostics.chunk_by(|one, other| one.file == other.file).map(of_file).collect()
    }

    pub fn item(&self, diagnostic: &Diagnostic, path: &Path, positions: &Positions) -> Value {
        let (fault, is_pending) = self.with_network(diagnostic);
        let severity = match diagnostic.severity {
            _ if is_pending => INFORMATION,
            Severity::Error => ERROR,
            Severity::Warning => WARNING,
        };
        let lines =
            [&fault.message].into_iter().chain(&fault.label).chain(&fault.notes).chain(&fault.help);
        let related = fault.related.iter().map(|(span, message)| {
            let location = json!({"uri": self.buffers.uri(path), "range": positions.range(*span)});
            json!({"location": location, "message": message})
        });
        json!({
            "range": positions.range(fault.span),
            "severity": severity,
            "code": fault.code.name(),
            "source": "toscapkg",
            "message": Vec::from_iter(lines.map(String::as_str)).join("\n"),
            "relatedInformation": Vec::from_iter(related),
        })
    }

    /// The project is loaded offline, so its word on a missing import is not the last. Gives the
    /// fault as the network found it, and whether that is still to come.
    fn with_network(&self, diagnostic: &Diagnostic) -> (Fault, bool) {
        let mut fault = diagnostic.fault.clone();
        let mut imports = diagnostic.document.imports.iter();
        let is_failed = fault.code == Code::ImportNotFound && !self.settings.options.offline;
        let Some(import) =
            is_failed.then(|| imports.find(|it| it.location().span == fault.span)).flatten()
        else {
            return (fault, false);
        };
        let is_offline_advice = |text: &String| text.contains("`--offline`");
        if !is_offline_advice(&fault.message) && !fault.help.as_ref().is_some_and(is_offline_advice)
        {
            return (fault, false);
        }
        match self.network.outcome(import) {
            Some(Some(failure)) => {
                (fault.message, fault.help) = (failure.reason.clone(), failure.help.clone())
            }
            Some(None) => {}
            None if Network::may_have(&self.settings, import) => {
                let is_profile = matches!(import.target, ImportTarget::Profile(_));
                fault.message = format!("`{}` has not been fetched yet", import.location());
                fault.help =
                    (!is_profile).then(|| "a URL is fetched once the file is saved".to_owned());
                return (fault, true);
            }
            None => {
                fault.help =
                    Some("start the server with `-I DIR`, or set TOSCAPKG_REGISTRY".to_owned())
            }
        }
        (fault, false)
    }
}
