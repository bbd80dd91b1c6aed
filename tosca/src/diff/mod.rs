//! What changed between two versions of a profile, and whom it can break. See `docs/versions.md`.
//!
//! Each type is compared on its effective members. One that it only inherits, from the same parent in
//! both versions, is compared on the ancestor that declares it.

mod bindings;
mod defaults;
mod functions;
mod matching;
mod members;
mod service;
mod types;
mod validation;
mod values;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::builtin::Function;
use crate::effective::{Properties, Sourced, TypeRef, Types, Typing};
use crate::evaluate::Evaluator;
use crate::model::Name;
use crate::{DefId, Kind, Program};
use matching::Matching;

/// Ordered from the mildest to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Impact {
    /// No template can tell the difference.
    Cosmetic,
    /// Every template that was valid still is.
    Compatible,
    /// A template that was valid may no longer be, or may mean something else.
    Breaking,
}

impl Impact {
    pub fn name(self) -> &'static str {
        match self {
            Self::Cosmetic => "cosmetic",
            Self::Compatible => "compatible",
            Self::Breaking => "breaking",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub impact: Impact,
    /// `None` for the service template.
    pub kind: Option<Kind>,
    /// As the entry file names it.
    pub definition: String,
    /// A path such as `capabilities.host.properties.cores`, or a signature's argument types.
    pub member: Option<String>,
    pub reason: String,
}

impl Change {
    /// What [`definition`](Self::definition) names.
    pub fn noun(&self) -> &'static str {
        self.kind.map_or("section", Kind::noun)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diff {
    /// The worst first.
    pub changes: Vec<Change>,
}

impl Diff {
    /// That of the worst change; `None` if nothing changed.
    pub fn impact(&self) -> Option<Impact> {
        self.changes.iter().map(|change| change.impact).max()
    }
}

pub fn diff(old: &Program, new: &Program) -> Diff {
    let is_bundle = |program: &Program| program.document(program.root()).bindings.is_some();
    let mut changes = match (is_bundle(old), is_bundle(new)) {
        (false, false) => definition_changes(old, new),
        (true, true) => bindings::changes(old, new),
        _ => [definition_changes(old, new), bindings::changes(old, new)].concat(),
    };
    changes.sort_by(|one, other| {
        let place = (one.kind, &one.definition).cmp(&(other.kind, &other.definition));
        other.impact.cmp(&one.impact).then(place)
    });
    Diff { changes }
}

fn definition_changes(old: &Program, new: &Program) -> Vec<Change> {
    let matching = Matching::new(old, new);
    let mut changes = matching.changes();
    let mut shared = Shared {
        code_types: types::implementation_types(old),
        validated_fields: validated_fields(new),
        whole_reads: Default::default(),
        twice_refined: twice_refined(new),
        old_evaluator: Evaluator::new(old, None),
        new_evaluator: Evaluator::new(new, None),
        is_mixed: crate::split::is_mixed(new),
        compared: FxHashSet::default(),
        differing_values: FxHashMap::default(),
        temporary_tables: Vec::new(),
    };

    let mut findings_of = |kind, compare: &dyn Fn(&mut Comparison)| {
        let mut comparison = Comparison {
            old: old.types(),
            new: new.types(),
            matching: &matching,
            shared: &mut shared,
            kind,
            findings: Vec::new(),
        };
        compare(&mut comparison);
        if !comparison.spend(1) {
            comparison.findings.clear();
            comparison.note(
                Impact::Breaking,
                "",
                "it takes too long to compare, and may break templates",
            );
        }
        comparison.findings
    };
    let mut compared = Vec::new();
    for &old_id in old.parents_first() {
        let Some(new_id) = matching.successor(old_id) else { continue };
        let findings = findings_of(Some(new.kind(new_id)), &|it| it.definition((old_id, new_id)));
        compared.push((old_id, findings));
    }
    let services = service::of(old).zip(service::of(new));
    let of_service = services.map(|pair| findings_of(None, &|it| it.service(pair)));
    for finding in of_service.into_iter().flatten() {
        changes.push(shared.whole_reads.judged(finding).change(None, "service_template".into()));
    }

    // The last type that had each finding. Parents come first, so their subtypes need not repeat it.
    let mut reported: FxHashMap<Finding, DefId> = FxHashMap::default();
    for (old_id, findings) in compared {
        for finding in findings.into_iter().map(|finding| shared.whole_reads.judged(finding)) {
            let is_inherited = finding.impact != Impact::Cosmetic
                && reported.get(&finding).is_some_and(|other| old.derives_from(old_id, *other));
            if !is_inherited {
                changes.push(finding.change(Some(old.kind(old_id)), matching.old_name(old_id)));
                reported.insert(finding, old_id);
            }
        }
    }
    changes
}

#[derive(PartialEq, Eq, Hash)]
struct Finding {
    impact: Impact,
    /// Empty for the definition as a whole.
    member: String,
    reason: String,
    /// It is breaking after all if something reads this default.
    default: Option<defaults::DefaultChange>,
}

impl Finding {
    fn change(&self, kind: Option<Kind>, definition: String) -> Change {
        let member = Some(self.member.clone()).filter(|member| !member.is_empty());
        Change { impact: self.impact, kind, definition, member, reason: self.reason.clone() }
    }
}

/// A definition and its successor.
type Ids = (DefId, DefId);

/// The old version's, and the new one's.
type Pair<'a, T> = (&'a T, &'a T);

/// A type, and how it is written. That is all there is to know of one that does not resolve.
#[derive(Clone, Copy)]
struct Named<'a> {
    of: TypeRef,
    written: Option<&'a str>,
}

impl<'a> Named<'a> {
    fn new(of: TypeRef, name: Option<&'a Sourced<Name>>) -> Self {
        Self { of, written: name.map(|name| &*name.value) }
    }

    fn of(typing: &'a Typing) -> Self {
        Self::new(typing.of, typing.type_name.as_ref())
    }
}

/// The names that `$value` takes as steps.
fn validated_fields(program: &Program) -> FxHashSet<&str> {
    let calls = program.files().flat_map(|file| &program.document(file).calls);
    let steps =
        calls.filter(|call| call.builtin == Some(Function::Value)).flat_map(|call| &call.arguments);
    steps.filter_map(|step| step.literal()).collect()
}

/// The properties that both a requirement and a relationship type refine. A template may join the two.
fn twice_refined(program: &Program) -> FxHashSet<&str> {
    let (mut by_requirements, mut by_types) = (FxHashSet::default(), FxHashSet::default());
    for &id in program.parents_first() {
        let definition = program.definition(id);
        let relationships = definition.requirements.values().flat_map(|each| &each.relationship);
        by_requirements.extend(
            relationships.flat_map(|each| each.properties.keys().map(|name| name.as_str())),
        );
        if definition.kind == Kind::Relationship {
            let table = &program.types().of(id).properties;
            let names = definition.properties.keys().map(|name| name.as_str());
            by_types.extend(
                names.filter(|name| table.get(name).is_some_and(|each| each.refined().is_some())),
            );
        }
    }
    &by_requirements & &by_types
}

/// What the comparisons of all definitions share.
struct Shared<'p> {
    code_types: types::ImplementationTypes,
    validated_fields: FxHashSet<&'p str>,
    whole_reads: defaults::WholeReads,
    twice_refined: FxHashSet<&'p str>,
    old_evaluator: Evaluator<'p>,
    /// Its budget bounds the comparison too.
    new_evaluator: Evaluator<'p>,
    /// The new version holds implementations, which will be its bundle.
    is_mixed: bool,
    /// These two go by addresses, since many types may inherit one member or one large value.
    compared: FxHashSet<(usize, usize)>,
    differing_values: FxHashMap<(usize, usize), bool>,
    /// Kept so that nothing else gets the addresses in them.
    temporary_tables: Vec<Properties>,
}

/// Of one definition with its successor, or of two service templates.
struct Comparison<'a, 'p> {
    old: Types<'p>,
    new: Types<'p>,
    matching: &'a Matching<'p>,
    shared: &'a mut Shared<'p>,
    kind: Option<Kind>,
    findings: Vec<Finding>,
}

impl Comparison<'_, '_> {
    fn note(&mut self, impact: Impact, member: &str, reason: impl Into<String>) {
        self.findings.push(Finding {
            impact,
            member: member.to_owned(),
            reason: reason.into(),
            default: None,
        });
    }

    /// Whether the budget had that many `steps` left.
    fn spend(&mut self, steps: usize) -> bool {
        self.shared.new_evaluator.spend(steps).is_ok()
    }

    /// Whether these two have not been compared yet, on an ancestor.
    fn is_first_meeting<T>(&mut self, old: &T, new: &T) -> bool {
        self.shared
            .compared
            .insert((std::ptr::from_ref(old).addr(), std::ptr::from_ref(new).addr()))
    }

    fn is_same_type(&self, old: Named, new: Named) -> bool {
        match old.of {
            TypeRef::Defined(id) => {
                self.matching.successor(id).map(TypeRef::Defined) == Some(new.of)
            }
            TypeRef::Unknown => new.of == old.of && old.written == new.written,
            _ => old.of == new.of,
        }
    }

    /// Notes a change of `what`, which names a type. Returns whether it stayed the same.
    fn type_name(&mut self, member: &str, what: &str, old: Named, new: Named) -> bool {
        let is_same = self.is_same_type(old, new);
        if !is_same {
            self.note(Impact::Breaking, member, self.type_change(what, old, new));
        }
        is_same
    }

    fn type_change(&self, what: &str, old: Named, new: Named) -> String {
        let written = |named: Named| named.written.unwrap_or(self.new.name(named.of)).to_owned();
        let from = old.of.id().map_or_else(|| written(old), |id| self.matching.old_name(id));
        let to = new.of.id().map_or_else(|| written(new), |id| self.matching.new_name(id));
        match (old.of, new.of) {
            (TypeRef::Absent, _) => format!("the {what} is now `{to}`, and there was none"),
            (_, TypeRef::Absent) => format!("the {what} `{from}` was removed"),
            _ => format!("the {what} changed from `{from}` to `{to}`"),
        }
    }
}

/// `name` below `member`.
fn path(member: &str, name: &str) -> String {
    if member.is_empty() { name.to_owned() } else { format!("{member}.{name}") }
}
