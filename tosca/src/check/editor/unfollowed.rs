//! Places that name something, although the checker may not find out what.

use std::collections::BTreeSet;

use super::Notes;
use crate::builtin::Function;
use crate::check::{Checker, is_checked, outside};
use crate::model::{Call, Name};
use crate::yaml::Span;
use crate::{FileId, Program};

#[derive(Default)]
pub(super) struct Unfollowed {
    /// Those outside calls. Each may be the name of a member, or two with a dot between.
    names: Vec<(FileId, Name)>,
    /// Steps of a path that select an entry of a map, and so name nothing.
    keys: BTreeSet<(FileId, Span)>,
}

/// The step of its path that names a template or an input, and those that name members.
fn steps(call: &Call) -> (Option<Name>, Vec<Name>) {
    let mut names = call.arguments.iter().map(|step| step.name());
    let start = match call.builtin {
        Some(Function::Value) => None,
        Some(
            Function::GetInput
            | Function::GetProperty
            | Function::GetAttribute
            | Function::GetArtifact
            | Function::AvailableAllocation,
        ) => names.next().flatten(),
        _ if &*call.name == "get_operation_output" => names.next().flatten(),
        _ => return (None, Vec::new()),
    };
    (start, names.flatten().collect())
}

impl Notes {
    /// The scalars that could mean `name`, which is defined at `span` in `home`. Those among the
    /// [`occurrences`](Self::occurrences) are settled, and of the others nothing is known.
    pub fn possible_uses(
        &self,
        program: &Program,
        name: &str,
        (home, span): (FileId, Span),
    ) -> Vec<(FileId, Span)> {
        let document = program.document(home);
        let is_type = document.definitions.iter().any(|each| each.name.span == span);
        let section = document.yaml.root.entries_at(span.start).first().map(|entry| entry.name());
        let is_local = section == Some(document.dialect.keynames().template);
        let in_reach =
            |file: &FileId| if is_local { *file == home } else { is_checked(program, *file) };
        let mut found = Vec::new();
        for file in program.files().filter(in_reach) {
            let document = program.document(file);
            // An alias changes with its anchor, also where it is plain data.
            document.yaml.root.walk(&mut |node| {
                if node.style.is_alias() && node.text() == Some(name) {
                    found.push((file, node.span));
                }
            });
            let skipped = document.service.as_deref().filter(|_| !program.roots().contains(&file));
            let calls = outside(&document.calls, skipped.map(|service| &service.calls));
            for call in calls.filter(|_| !is_type) {
                let (start, members) = steps(call);
                let named = if is_local { Vec::from_iter(start) } else { members };
                found.extend(named.iter().filter(|it| ***it == *name).map(|it| (file, it.span)));
            }
        }
        let others = self.unfollowed.names.iter().filter(|(file, whole)| {
            let is_part = |(interface, operation)| interface == name || operation == name;
            let is_named =
                **whole == *name || !is_local && whole.rsplit_once('.').is_some_and(is_part);
            !is_type && in_reach(file) && is_named
        });
        found.extend(others.map(|(file, whole)| (*file, whole.span)));
        found.retain(|place| !self.unfollowed.keys.contains(place));
        found
    }
}

impl Checker<'_> {
    /// Notes for an editor that each of `names` means some member, found or not.
    pub(in crate::check) fn may_refer(&mut self, names: impl IntoIterator<Item = Name>) {
        let file = self.file;
        if let Some(notes) = self.notes() {
            notes.unfollowed.names.extend(names.into_iter().map(|name| (file, name)));
        }
    }

    /// Notes for an editor that the step at `span` is a map's key or a list's index.
    pub(in crate::check) fn selects_entry(&mut self, span: Span) {
        let file = self.file;
        if let Some(notes) = self.notes() {
            notes.unfollowed.keys.insert((file, span));
        }
    }
}
