//! What 1.x lets pass anywhere: vendors' keys, empty keys, and numbers for text. The reader of 2.0
//! finds them, so no keyname is listed twice.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Converter;
use super::values::{boolean, quote};

use crate::upgrade::keys;
use crate::yaml::{Node, Span};
use crate::{Code, Fault};

/// Keys of 1.x that tell a processor what to do, with what does that in 2.0.
const BEHAVIOUR: [(&str, &str); 9] = [
    ("deploy_path", "make it a property of the artifact's type"),
    ("operation_host", "make it a property of the artifact's type"),
    ("schedule", "let the event say when"),
    ("period", "let the event say when"),
    ("evaluations", "let the event say when"),
    ("method", "let the event say when"),
    ("target_filter", "narrow the policy's `targets`, or its `condition`"),
    ("external-schema", "write a `validation` clause"),
    ("node_filter", "move it to the requirement"),
];

/// Gives each node its position in the walk as its span, since aliases share theirs.
fn number(node: &mut Node, count: &mut usize) {
    *count += 1;
    node.span = Span::new(*count, *count + 1);
    node.items_mut().iter_mut().for_each(|item| number(item, count));
    for entry in node.entries_mut() {
        number(&mut entry.key, count);
        number(&mut entry.value, count);
    }
}

struct Round<'a> {
    faults: FxHashMap<Span, Code>,
    /// The scalars that are to be text, unlike the booleans that are only to be in lower case.
    unquoted: FxHashSet<Span>,
    errors: Option<&'a FxHashSet<Span>>,
}

impl Converter<'_, '_> {
    pub(super) fn leftovers(&mut self, root: &mut Node, errors: Option<&FxHashSet<Span>>) {
        // The reader reports only so many at a time, and mending one may show another.
        const MOST_ROUNDS: usize = 64;
        for _ in 0..MOST_ROUNDS {
            let mut numbered = root.clone();
            number(&mut numbered, &mut 0);
            let faults = self.document.with_root(numbered.clone()).faults;
            let is_unquoted =
                |fault: &&Fault| fault.fix.as_ref().is_some_and(|fix| fix.starts_with('"'));
            let unquoted = faults.iter().filter(is_unquoted).map(|fault| fault.span).collect();
            let faults = faults.into_iter().map(|fault| (fault.span, fault.code)).collect();
            let (round, before) = (Round { faults, unquoted, errors }, root.clone());
            if !round.faults.is_empty() {
                self.mend(root, &numbered, &round);
            }
            if *root == before {
                return;
            }
        }
    }

    /// `numbered` has the shape of `node`.
    fn mend(&mut self, node: &mut Node, numbered: &Node, round: &Round) {
        let is_empty = |node: &Node| {
            node.items().is_empty()
                && node.entries().is_empty()
                && node.text().is_none_or(str::is_empty)
        };
        match round.faults.get(&numbered.span) {
            Some(Code::LooseScalar) if round.unquoted.contains(&numbered.span) => quote(node),
            Some(Code::LooseScalar) => boolean(node),
            Some(Code::WrongShape) if self.is_v1 && is_empty(node) && !node.is_null() => {
                return *node = Node::default();
            }
            _ => {}
        }
        for (item, numbered) in node.items_mut().iter_mut().zip(numbered.items()) {
            self.mend(item, numbered, round);
        }
        let (mut empty, mut unknown) = (Vec::new(), Vec::new());
        for (entry, numbered) in node.entries_mut().iter_mut().zip(numbered.entries()) {
            let is_wrong = round.errors.is_some_and(|errors| errors.contains(&entry.key.span));
            let is_older = entry.name() == "deploy_path";
            match (round.faults.get(&numbered.key.span), round.faults.get(&numbered.value.span)) {
                (Some(Code::UnknownKey), _) if self.is_v1 && !is_wrong => {
                    unknown.push(entry.key.clone())
                }
                (Some(Code::LegacyForm), _) if is_older => unknown.push(entry.key.clone()),
                (_, Some(Code::EmptyKey)) => empty.push(entry.name().to_owned()),
                (_, Some(Code::WrongShape)) if self.is_v1 && entry.value.is_null() => {
                    empty.push(entry.name().to_owned())
                }
                (_, Some(Code::WrongShape))
                    if self.is_v1 && entry.name() == "metadata" && entry.value.text().is_some() =>
                {
                    self.note(entry.key.span, "`metadata` is a map, so this is now under `value`");
                    crate::edit::in_long_form(&mut entry.value, "value");
                }
                _ => {
                    self.mend(&mut entry.key, &numbered.key, round);
                    self.mend(&mut entry.value, &numbered.value, round);
                }
            }
        }
        empty.iter().for_each(|key| drop(node.remove(key)));
        for key in unknown {
            let Some(name) = key.text() else { continue };
            let reason = format!("2.0 has no `{name}` here, so it is now only in `metadata`");
            match BEHAVIOUR.iter().find(|(own, _)| *own == name) {
                Some((_, advice)) => self.ask(key.span, format!("{reason}: {advice}")),
                None => self.note(key.span, reason),
            }
            keys::move_to_metadata(node, name, name);
        }
    }
}
