//! Completion: the checker's choices for the word at the cursor, as text to insert.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};
use tosca::check::editor::{Choice, ChoiceKind, choices};
use tosca::model::ImportTarget;
use tosca::yaml::{Node, Span};
use tosca::{Code, Dialect, Document, FileId, Program, path};

use crate::buffers::VERSION_KEY;
use crate::marker::{MARKER, Scalar, Word, scalar_at};
use crate::project::Trial;
use crate::protocol::PositionParams;
use crate::server::Server;

/// With more, the list is cut down to those that match, and the editor asks again as it grows.
const MOST_ITEMS: usize = 1_000;

/// A choice with the text that it puts in place of the word.
struct Item {
    choice: Choice,
    /// What comes before and after the place where the cursor ends.
    insert: (String, &'static str),
}

/// The protocol's `CompletionItemKind`.
fn icon(kind: ChoiceKind) -> u8 {
    match kind {
        ChoiceKind::Function => 3,
        ChoiceKind::Name => 6,
        ChoiceKind::Type => 7,
        ChoiceKind::Member | ChoiceKind::RequiredMember => 10,
        ChoiceKind::Unit => 11,
        ChoiceKind::Value => 12,
        ChoiceKind::Keyword => 14,
    }
}

/// Whether `text` has the letters of `typed` in their order, as editors match.
pub fn matches(text: &str, typed: &str) -> bool {
    let mut letters = text.chars().flat_map(char::to_lowercase);
    typed.chars().flat_map(char::to_lowercase).all(|wanted| letters.any(|letter| letter == wanted))
}

/// `None` if the choice does not belong in this kind of place.
fn item(choice: Choice, word: &Word, scalar: &Scalar, dialect: Dialect) -> Option<Item> {
    let (text, prefix) = (&choice.text, dialect.keynames().call_prefix);
    let is_whole = scalar.node.text() == Some(MARKER);
    let siblings = scalar.key_of.map(Node::entries);
    let colon =
        if siblings.is_some() && !word.has_colon() && !word.is_quoted() { ": " } else { "" };
    let insert = match choice.kind {
        _ if text.contains(MARKER) => return None,
        ChoiceKind::Unit if is_whole => {
            let number = word.typed.trim_end_matches(char::is_alphabetic);
            (format!("{} {text}", if number.is_empty() { "1" } else { number }), "")
        }
        ChoiceKind::Unit => (text.clone(), ""),
        _ if !is_whole || scalar.key_of.is_some_and(|map| map.entry(text).is_some()) => {
            return None;
        }
        ChoiceKind::Function => match siblings {
            Some([_]) => (format!("{text}{colon}"), ""),
            None if !prefix.is_empty() && word.typed.starts_with(prefix) && !word.is_quoted() => {
                if text == "$value" {
                    (text.clone(), "")
                } else {
                    (format!("{{{text}: ["), "]}")
                }
            }
            _ => return None,
        },
        ChoiceKind::Value if word.is_quoted() => (text.trim_matches(['"', '\'']).to_owned(), ""),
        ChoiceKind::Value | ChoiceKind::Keyword => (format!("{text}{colon}"), ""),
        _ => {
            // A name that starts like a call doubles that start.
            let name = format!("{}{text}", if text.starts_with(prefix) { prefix } else { "" });
            (
                format!(
                    "{}{colon}",
                    if word.is_quoted() { name } else { crate::text::scalar(&name) }
                ),
                "",
            )
        }
    };
    Some(Item { choice, insert })
}

/// The files beside the one that the typed path leads to.
fn files(program: &Program, file: FileId, typed: &str) -> Vec<Choice> {
    let (from, unit) = (&program.file(file).path, program.unit_of(file));
    let folder = &typed[..typed.rfind('/').map_or(0, |slash| slash + 1)];
    let mut found = unit.files.neighbours(&path::join(from, &format!("{folder}.")));
    found.retain(|other| other != from && path::is_yaml(other));
    found.sort();
    let named = |other: &String| format!("{folder}{}", path::file_name(other));
    found.iter().map(|other| Choice::new(ChoiceKind::Name, named(other), "file")).collect()
}

impl Server {
    pub fn completion(&mut self, params: &PositionParams) -> Option<Value> {
        let path = self.buffers.path(&params.text_document.uri)?;
        let buffer = &self.buffers.open[&path];
        let (text, cursor) = (buffer.text().to_owned(), buffer.positions().offset(params.position));
        let word = Word::at(&text, cursor);
        let (mut items, mut is_incomplete) = (Vec::new(), false);
        if word.typed.starts_with("tosca")
            && word.typed == text.trim()
            && VERSION_KEY.starts_with(word.typed)
        {
            let insert = (format!("{VERSION_KEY}: {}", Dialect::V2_0.name()), "");
            items.push(Item { choice: Choice::new(ChoiceKind::Keyword, VERSION_KEY, ""), insert });
        } else {
            let root = self.root_of(&path).ok()??;
            is_incomplete = self.gather(&word, &path, root, &mut items);
        }
        let mut seen = HashSet::new();
        items.retain(|item| seen.insert(item.choice.text.clone()));
        if items.len() > MOST_ITEMS {
            items.retain(|item| matches(&item.choice.text, word.typed));
            items.truncate(MOST_ITEMS);
            is_incomplete = true;
        }
        items.sort_by_key(|item| match item.choice.kind {
            ChoiceKind::RequiredMember => 0,
            ChoiceKind::Function => 2,
            _ => 1,
        });
        let range = self.buffers.open[&path].positions().range(word.span);
        let has_snippets =
            self.editor_can("/textDocument/completion/completionItem/snippetSupport");
        let json = |(position, Item { choice, insert: (before, after) }): (usize, Item)| {
            let is_snippet = has_snippets && !after.is_empty();
            let escaped =
                |text: &str| text.replace('\\', "\\\\").replace('$', "\\$").replace('}', "\\}");
            let text = if is_snippet {
                format!("{}$0{}", escaped(&before), escaped(after))
            } else {
                before + after
            };
            let required =
                if choice.kind == ChoiceKind::RequiredMember { ", required" } else { "" };
            let mut item = json!({
                "label": choice.text,
                "kind": icon(choice.kind),
                "detail": format!("{}{required}", choice.detail),
                "sortText": format!("{position:04}"),
                "filterText": if choice.kind == ChoiceKind::Unit { &text } else { &choice.text },
                "textEdit": {"range": range, "newText": text},
                "insertTextFormat": if is_snippet { 2 } else { 1 },
            });
            if let Some(description) = choice.description {
                item["documentation"] = Value::String(description);
            }
            item
        };
        let mut list = json!({"isIncomplete": is_incomplete});
        list["items"] = items.into_iter().enumerate().map(json).collect();
        Some(list)
    }

    /// Adds the items of each reading of the file that is needed. Says whether the registry may know more.
    fn gather(&mut self, word: &Word, path: &Path, root: usize, items: &mut Vec<Item>) -> bool {
        let (limits, mut is_incomplete) = (self.settings.sources.limits.language, false);
        for reading in word.readings() {
            let document = Arc::new(Document::parse(reading, &limits));
            let (found, is_partial) =
                self.items_of(&document, word, 0, path, root).unwrap_or_default();
            items.extend(found);
            is_incomplete |= is_partial;
            let mut faults = document.faults.iter().filter(|fault| fault.code == Code::WrongShape);
            if faults.any(|fault| fault.span.start == word.span.start)
                && let Some(listed) = word.as_first_item()
            {
                let document = Arc::new(Document::parse(listed, &limits));
                let (mut found, _) =
                    self.items_of(&document, word, 2, path, root).unwrap_or_default();
                found.iter_mut().for_each(|item| item.insert.0.insert_str(0, "- "));
                items.extend(found);
            }
            if document.is_readable && !word.starts_item() {
                break;
            }
        }
        is_incomplete
    }

    /// The items for one reading, in which the marker stands `shift` bytes after the word's start.
    fn items_of(
        &mut self,
        document: &Arc<Document>,
        word: &Word,
        shift: usize,
        path: &Path,
        root: usize,
    ) -> Option<(Vec<Item>, bool)> {
        let trial = Trial::from([(path.to_owned(), document.clone())]);
        let scalar = scalar_at(&document.yaml.root, word.span.start as usize + shift + 1)?;
        scalar.node.text().filter(|text| text.ends_with(MARKER))?;
        let loaded = self.project.as_ref()?.try_out(root, &self.buffers, &trial).ok()?;
        let (program, file, span): (_, _, Span) =
            (&loaded.program, loaded.find(path)?, scalar.node.span);
        let document = program.document(file);
        let import = document.imports.iter().find(|import| import.location().span == span);
        let found = match import.map(|import| &import.target) {
            Some(ImportTarget::Profile(_)) => self.profiles(word.typed),
            Some(ImportTarget::File { .. }) => files(program, file, word.typed),
            None => choices(program, file, span, scalar.key_of.is_some()),
        };
        let items =
            found.into_iter().filter_map(|choice| item(choice, word, &scalar, document.dialect));
        Some((items.collect(), import.is_some()))
    }

    /// Those in the folders, in the cache, and in what the registry has said so far.
    fn profiles(&mut self, typed: &str) -> Vec<Choice> {
        self.network.look_up(&self.settings, typed);
        let sources = self.project.iter().map(|project| &project.workspace.sources);
        let local = sources
            .flat_map(|all| all.subjects().iter().chain(all.included().into_iter().flatten()));
        let local = local.filter_map(|source| {
            let version = source.version().map(|version| format!(":{version}")).unwrap_or_default();
            Some(Choice::new(
                ChoiceKind::Name,
                format!("{}{version}", source.name()?),
                source.label(),
            ))
        });
        let listed = self.network.releases.iter().map(|(name, description)| Choice {
            description: Some(description.clone()).filter(|text| !text.is_empty()),
            ..Choice::new(ChoiceKind::Name, name, "in the registry")
        });
        let cached = workspace::cached_releases(&self.settings.home).into_iter();
        let cached = cached.map(|id| Choice::new(ChoiceKind::Name, id.to_string(), "in the cache"));
        let name = typed.find(':').map_or("", |colon| &typed[..=colon]);
        local.chain(listed).chain(cached).filter(|choice| choice.text.starts_with(name)).collect()
    }
}
