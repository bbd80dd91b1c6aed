//! `diff` against the checker: what it calls harmless breaks no template, and a refactoring is not breaking.

mod corpus;
mod edits;
mod profiles;
mod random;
mod templates;

use std::collections::BTreeSet;

use random::Random;
use tosca::diff::{Impact, diff};
use tosca::yaml::{Node, emit};
use tosca::{Program, Severity};

use crate::support::load;

/// A profile, one of whose files is being edited.
trait Subject {
    /// The profile itself, with `file` in place of that file.
    fn load(&self, file: &Node) -> Program;
    /// The file `service`, which imports that profile.
    fn load_user(&self, file: &Node, service: &str) -> Program;
    fn import(&self) -> String;
}

struct Generated;

impl Subject for Generated {
    fn load(&self, file: &Node) -> Program {
        load(&emit(file))
    }

    fn load_user(&self, file: &Node, service: &str) -> Program {
        load(&format!("{service}\n#--- profile\n{}", emit(file)))
    }

    fn import(&self) -> String {
        "org.example:1.0".to_owned()
    }
}

#[derive(Debug, Default)]
struct Tally {
    /// Changes that `diff` called harmless, and for which no template broke.
    harmless: usize,
    /// Changes that it called breaking, and for which one did. They show that the templates can tell.
    broken: usize,
    refactorings: usize,
}

fn rounds(usual: u64) -> std::ops::Range<u64> {
    0..crate::fuzzing::rounds(usual).count() as u64
}

fn error_lines(program: &Program) -> BTreeSet<usize> {
    let report = tosca::check::check(program);
    let errors = report.diagnostics.iter().filter(|each| each.severity == Severity::Error);
    errors.map(|each| each.record().line).collect()
}

/// A line of a generated template that passes against `old` and fails against `new`.
fn broken_line(subject: &dyn Subject, old: &Node, new: &Node, service: &str) -> Option<String> {
    let before = error_lines(&subject.load_user(old, service));
    let after = error_lines(&subject.load_user(new, service));
    let line = after.difference(&before).next()?;
    service.lines().nth(line - 1).map(str::to_owned)
}

fn interface_parts(file: &Node) -> Vec<&Node> {
    let (keys, mut parts) =
        (["interface_types", "interfaces", "attributes", "derived_from"], Vec::new());
    file.walk(&mut |node| parts.extend(keys.iter().filter_map(|key| node.get(key))));
    parts
}

fn try_change(subject: &dyn Subject, old: &Node, random: &mut Random, tally: &mut Tally) {
    let (mut new, is_refactoring) = (old.clone(), random.one_in(4));
    let edited = if is_refactoring {
        edits::refactor(&mut new, random)
    } else {
        edits::change(&mut new, random)
    };
    let Some(edited) = edited.filter(|_| new != *old) else { return };
    let (before, after) = (subject.load(old), subject.load(&new));
    if !error_lines(&after).is_empty() {
        return;
    }
    let found = diff(&before, &after);
    let is_breaking = found.impact() == Some(Impact::Breaking);
    let context =
        || format!("{:#?}\n--- old\n{}\n--- new\n{}", found.changes, emit(old), emit(&new));
    assert!(
        !(is_refactoring && is_breaking),
        "a refactoring of {edited} is called breaking: {}",
        context()
    );
    tally.refactorings += usize::from(is_refactoring);
    if is_breaking && !random.one_in(3) {
        return;
    }
    // Uses of interfaces are most of a service, and so are left out where they cannot matter.
    let with_interfaces = interface_parts(old) != interface_parts(&new);
    let service = templates::service(&before, &subject.import(), &edited, with_interfaces, random);
    match broken_line(subject, old, &new, &service) {
        Some(line) if !is_breaking => panic!("this breaks:\n{line}\n{}", context()),
        Some(_) => tally.broken += 1,
        None => tally.harmless += usize::from(!is_breaking),
    }
}

#[test]
fn on_generated_profiles() {
    let mut tally = Tally::default();
    for seed in rounds(12) {
        let random = &mut Random::new(seed);
        let old = profiles::valid(random);
        (0..10).for_each(|_| try_change(&Generated, &old, random, &mut tally));
    }
    assert!(tally.harmless > 20 && tally.broken > 2 && tally.refactorings > 8, "{tally:?}");
}
