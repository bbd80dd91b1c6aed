//! What an editor asks of the checker. The checker's own walk notes the answers, so no rule is
//! written twice. Outside an editor, each note costs one test.

mod choices;
mod described;
mod trials;
mod unfollowed;

use std::collections::BTreeMap;

pub use choices::{Choice, ChoiceKind, choices};
pub(super) use described::Described;

use super::analysis::Findings;
use super::{Analysis, Checker, Referent};
use crate::effective::{Declaration, Member, Properties, Source, Table};
use crate::model::Name;
use crate::yaml::{Node, Span, Text};
use crate::{FileId, Program};

/// The part of a program that an editor wants to know about.
#[derive(Clone, Copy, Debug, Default)]
pub struct Focus {
    /// The one file whose definitions and templates are checked. `None` is all of them.
    pub file: Option<FileId>,
    /// A scalar in that file.
    pub cursor: Option<Span>,
}

/// A member as it is in effect at the cursor.
pub struct EffectiveMember {
    pub name: Text,
    /// Its effective keynames.
    pub body: Node,
    /// From the last refinement down to the first definition.
    pub declarations: Vec<Declaration>,
}

/// The values that a template or a record must give.
pub struct RequiredValues {
    /// Of the template's name, or of the record.
    pub span: Span,
    /// The keys that lead from there to the map of values.
    pub path: Vec<Text>,
    pub names: Vec<Text>,
}

#[derive(Default)]
pub struct Notes {
    focus: Focus,
    /// The member whose name is at the cursor.
    pub member: Option<EffectiveMember>,
    pub required: Vec<RequiredValues>,
    /// For each name of a member, where that member is first defined.
    first_definitions: BTreeMap<(FileId, Span), (FileId, Span)>,
    expected: choices::Expected,
    unfollowed: unfollowed::Unfollowed,
}

/// As [`analyze`](super::analyze), with the [`Notes`] for an editor. It runs no declared function.
pub fn inspect(program: &Program, focus: Focus) -> (Analysis, Notes) {
    let mut checker = Checker::new(program, None);
    checker.findings = Some(Findings::for_editor(Notes { focus, ..Notes::default() }));
    checker.check_program();
    // Someone who reads a dependency wants to follow its names too.
    if let Some(file) = focus.file.filter(|file| !super::is_checked(program, *file)) {
        checker.file = file;
        checker.check_file();
    }
    let notes = checker.findings.as_mut().and_then(|findings| findings.notes.take());
    (checker.into_analysis(), notes.map(|notes| *notes).unwrap_or_default())
}

impl Notes {
    /// Every name with the place that defines what it means. All uses and refinements of a member
    /// lead to its first definition.
    pub fn occurrences<'a>(
        &'a self,
        program: &'a Program,
        analysis: &'a Analysis,
    ) -> impl Iterator<Item = ((FileId, Span), (FileId, Span))> + 'a {
        let others = analysis.references().filter_map(move |(file, span, referent)| {
            let is_member = self.first_definitions.contains_key(&(file, span));
            (!is_member).then(|| ((file, span), referent.place(program, file)))
        });
        let bound = program.files().flat_map(move |file| {
            program.document(file).bindings.iter().flatten().filter_map(move |binding| {
                let id = program.resolve(file, binding.kind, &binding.definition)?;
                Some((
                    (file, binding.definition.span),
                    Referent::Definition(id).place(program, file),
                ))
            })
        });
        others
            .chain(bound)
            .chain(self.first_definitions.iter().map(|(name, first)| (*name, *first)))
    }
}

impl Checker<'_> {
    fn notes(&mut self) -> Option<&mut Notes> {
        self.findings.as_mut()?.notes.as_deref_mut()
    }

    /// The notes, if the cursor is on the scalar at `span`.
    fn notes_at(&mut self, span: Span) -> Option<&mut Notes> {
        let file = Some(self.file);
        self.notes().filter(|notes| notes.focus.cursor == Some(span) && notes.focus.file == file)
    }

    /// Whether the file at hand is to be walked.
    pub(super) fn is_in_focus(&mut self) -> bool {
        let file = self.file;
        self.notes().and_then(|notes| notes.focus.file).is_none_or(|focus| focus == file)
    }

    pub(super) fn refers_to_member<T: Described>(&mut self, name: &Name, member: &Member<T>) {
        let (Source { file, owner }, span) = (member.declaration.source, member.declaration.span);
        self.refers(
            name.span,
            owner.map_or(Referent::Parameter(span), |owner| Referent::Member { owner, file, span }),
        );
        self.note_member(name, member);
    }

    /// Notes for an editor that `name` defines or refines a member of `table`.
    pub(super) fn declares<T: Described>(&mut self, name: &Name, table: &Table<T>) {
        if self.notes().is_some() {
            self.expects_member(name, table);
            table.get(name).into_iter().for_each(|member| self.note_member(name, member));
        }
    }

    /// Notes for an editor that the scalar `whole` starts with the name of `member`.
    pub(super) fn starts_with_member<T: Described>(&mut self, whole: Span, member: &Member<T>) {
        let written = self.program.document(self.file).yaml.text.get(whole.range());
        if let Some(at) = written.and_then(|written| written.find(member.name.as_str())) {
            let start = whole.start as usize + at;
            let span = Span::new(start, start + member.name.len());
            self.note_member(&Name { text: member.name.clone(), span }, member);
        }
    }

    fn note_member<T: Described>(&mut self, name: &Name, member: &Member<T>) {
        let (file, types) = (self.file, self.types);
        let Some(notes) = self.notes() else { return };
        let first = member.declarations().last().unwrap_or(&member.declaration);
        notes.first_definitions.insert((file, name.span), (first.source.file, first.span));
        if let Some(notes) = self.notes_at(name.span) {
            notes.member.get_or_insert_with(|| EffectiveMember {
                name: member.name.clone(),
                body: member.body(types),
                declarations: member.declarations().cloned().collect(),
            });
        }
    }

    /// Notes for an editor that the map at `path` below `span` must fill in `table`.
    pub(super) fn requires_values(&mut self, span: Span, path: &[&str], table: &Properties) {
        let file = Some(self.file);
        if let Some(notes) = self.notes().filter(|notes| notes.focus.file == file) {
            let names: Vec<Text> = table.wanting().map(Text::from).collect();
            if !names.is_empty() {
                let path = path.iter().copied().map(Text::from).collect();
                notes.required.push(RequiredValues { span, path, names });
            }
        }
    }
}
