//! Members that a subtype replaces. Tools for 1.x let it say anything, and 2.0 lets it only narrow.
//!
//! So each type says what covers all of its subtypes, and each subtype narrows that again. The
//! profile's types cannot be widened: a subtype gets a parent that lacks the member instead.

use std::collections::BTreeSet;

use super::copies::detached;
use super::entities::Entity;
use super::names::Use;
use super::requirements::count_range;
use super::{Converter, entries, named_items};
use crate::effective::{EffectiveProperty, TypeRef};
use crate::upgrade::walk::call;
use crate::yaml::{Entry, Node};
use crate::{DefId, Kind, Program, edit};

/// What a copy of a normative type leaves out.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Replaced {
    pub requirements: Vec<String>,
    pub capabilities: Vec<String>,
    /// The properties and attributes that get another type.
    pub values: Vec<String>,
    pub valid_targets: bool,
}

impl Replaced {
    /// Such as `host` or `capability_host`.
    pub fn words(&self) -> Vec<String> {
        let capabilities = self.capabilities.iter().map(|name| format!("capability_{name}"));
        let valid_targets = self.valid_targets.then(|| "valid_target_types".to_owned());
        let plain = self.requirements.iter().chain(&self.values).cloned();
        plain.chain(capabilities).chain(valid_targets).collect()
    }

    /// `group` is the keyname that the member is under.
    pub fn has(&self, group: &str, name: &str) -> bool {
        let names = match group {
            "requirements" => &self.requirements,
            "capabilities" => &self.capabilities,
            _ => &self.values,
        };
        names.iter().any(|each| each == name)
    }

    pub fn add(&mut self, other: &Self) {
        for (own, more) in [
            (&mut self.requirements, &other.requirements),
            (&mut self.capabilities, &other.capabilities),
            (&mut self.values, &other.values),
        ] {
            own.extend(more.iter().cloned());
            own.sort();
            own.dedup();
        }
    }
}

/// What a requirement asks for.
#[derive(Clone, Copy, PartialEq)]
struct Demand {
    /// In the order of [`KEYS`].
    types: [TypeRef; 3],
    count: (u64, Option<u64>),
}

const KEYS: [(&str, Kind); 3] =
    [("capability", Kind::Capability), ("node", Kind::Node), ("relationship", Kind::Relationship)];

const ANYTHING: Demand = Demand { types: [TypeRef::Absent; 3], count: (0, None) };

fn demand(program: &Program, id: DefId, name: &str) -> Option<Demand> {
    let own = program.types().of(id).requirements.get(name)?;
    Some(Demand { types: [own.capability, own.node, own.relationship], count: own.count })
}

/// The nearest type that both derive from.
fn common_type(program: &Program, one: TypeRef, other: TypeRef) -> TypeRef {
    let lineage = one.id().into_iter().flat_map(|id| program.lineage(id).skip(1));
    let mut all = std::iter::once(one).chain(lineage.map(TypeRef::Defined));
    all.find(|each| program.types().may_derive(other, *each)).unwrap_or_default()
}

impl Demand {
    fn covering(self, other: Self, program: &Program) -> Self {
        let most = self.count.1.zip(other.count.1).map(|(one, other)| one.max(other));
        Self {
            types: [0, 1, 2].map(|at| common_type(program, self.types[at], other.types[at])),
            count: (self.count.0.min(other.count.0), most),
        }
    }
}

fn may_be_absent(property: &EffectiveProperty) -> bool {
    !property.is_required && property.preset().is_none()
}

/// The names of the members that some type widens. Only those need a look at whole subtrees.
fn widened_names(program: &Program) -> BTreeSet<String> {
    let (types, mut names) = (program.types(), BTreeSet::new());
    for id in program.definitions() {
        let Some(parent) = program.parent_type(id) else { continue };
        let (own, now, before) = (program.definition(id), types.of(id), types.of(parent));
        let requirements = own.requirements.keys().filter(|name| {
            let both = demand(program, parent, name).zip(demand(program, id, name));
            both.is_some_and(|(before, now)| before.covering(now, program) != before)
        });
        let capabilities = own.capabilities.keys().filter(|name| {
            let both = before.capabilities.get(name).zip(now.capabilities.get(name));
            both.is_some_and(|(before, now)| !types.may_derive(now.of, before.of))
        });
        let properties = own.properties.keys().filter(|name| {
            let both = before.properties.get(name).zip(now.properties.get(name));
            both.is_some_and(|(before, now)| before.is_required && may_be_absent(now))
        });
        names.extend(requirements.chain(capabilities).chain(properties).map(ToString::to_string));
    }
    names
}

impl Converter<'_, '_> {
    fn widened(&self) -> &BTreeSet<String> {
        self.shared.widened[self.input].get_or_init(|| widened_names(self.program))
    }

    /// `id`, and those of its subtypes that may widen its member `name`.
    fn wideners(&self, id: DefId, name: &str) -> impl Iterator<Item = DefId> + use<> {
        let is_widened = !self.is_normative(id) && self.widened().contains(name);
        let subtree = if is_widened { self.program.subtree(id).to_vec() } else { Vec::new() };
        std::iter::once(id).chain(subtree)
    }

    fn widest_demand(&self, id: DefId, name: &str) -> Option<Demand> {
        let all = self.wideners(id, name).filter_map(|each| demand(self.program, each, name));
        let own = demand(self.program, id, name)?;
        let mut widest = all.fold(own, |widest, each| widest.covering(each, self.program));
        // The profile has no capability type that covers all.
        if widest.types[0].id().is_none_or(|capability| self.is_needless_root(capability)) {
            widest.types[0] = own.types[0];
        }
        Some(widest)
    }

    fn widest_capability(&self, id: DefId, name: &str) -> Option<TypeRef> {
        let all = self.wideners(id, name).filter_map(|it| self.types.of(it).capabilities.get(name));
        all.map(|each| each.of).reduce(|widest, each| common_type(self.program, widest, each))
    }

    /// What `id` or a subtype replaces of the normative parent of `id`.
    pub(super) fn replaced_members(&self, id: DefId) -> Replaced {
        let parent = self.program.parent_type(id).filter(|it| self.is_normative(*it));
        let Some(parent) = parent.filter(|_| self.is_v1 && !self.is_normative(id)) else {
            return Replaced::default();
        };
        let (types, inherited) = (self.types, self.types.of(parent));
        // Each node has what the root has.
        let root = self.program.lineage(parent).last().map_or(inherited, |root| types.of(root));
        let requirements = inherited.requirements.names().filter(|name| {
            let both = self.inherited_demand(parent, name).zip(self.widest_demand(id, name));
            root.requirements.get(name).is_none()
                && both.is_some_and(|(before, now)| before.covering(now, self.program) != before)
        });
        let capabilities = inherited.capabilities.members().into_iter().filter(|before| {
            root.capabilities.get(&before.name).is_none()
                && self
                    .widest_capability(id, &before.name)
                    .is_some_and(|now| !types.may_derive(now, before.of))
        });
        let valid_targets = inherited.capability_types.as_ref().is_some_and(|before| {
            let lists = self
                .program
                .subtree(id)
                .iter()
                .filter_map(|it| types.of(*it).capability_types.as_ref());
            lists
                .flat_map(|list| list.types.iter().flatten())
                .any(|it| !before.admits(self.program, *it))
        });
        let (own, mut values) = (types.of(id), Vec::new());
        for (own, inherited, root) in [
            (&own.properties, &inherited.properties, &root.properties),
            (&own.attributes, &inherited.attributes, &root.attributes),
        ] {
            let retyped = inherited.members().into_iter().filter(|before| {
                self.program.kind(id) == Kind::Node
                    && root.get(&before.name).is_none()
                    && own
                        .get(&before.name)
                        .is_some_and(|it| self.differ(&it.typing, &before.typing))
            });
            values.extend(retyped.map(|it| it.name.to_string()));
        }
        Replaced {
            values,
            requirements: requirements.map(str::to_owned).collect(),
            capabilities: capabilities.map(|it| it.name.to_string()).collect(),
            valid_targets,
        }
    }

    /// What a child of `parent` inherits once both are upgraded.
    fn inherited_demand(&self, parent: DefId, name: &str) -> Option<Demand> {
        let widest = self.widest_demand(parent, name)?;
        let is_loosened = self.comes_from_profile(parent)
            && self.loosened(parent).iter().any(|it| it.name == name);
        Some(if is_loosened { Demand { count: ANYTHING.count, ..widest } } else { widest })
    }

    /// Writes what `id` no longer gets from its parent, and widens what its subtypes would not fit.
    pub(super) fn fit_members(&mut self, id: DefId, body: &mut Node) {
        let (replaced, parent) = (self.replaced_members(id), self.program.parent_type(id));
        let mut names = self.widened().clone();
        let loosened = parent.filter(|it| self.comes_from_profile(*it)).map(|it| self.loosened(it));
        names.extend(loosened.into_iter().flatten().map(|each| each.name.to_string()));
        let has_other_parent = replaced != Replaced::default();
        for name in &names {
            let inherited = match parent.filter(|_| !replaced.requirements.contains(name)) {
                Some(parent) if has_other_parent => demand(self.program, parent, name),
                Some(parent) => self.inherited_demand(parent, name),
                None => None,
            };
            self.fit_requirement(id, body, name, inherited.unwrap_or(ANYTHING));
            self.fit_property(id, body, name);
            let parent = parent.filter(|_| !replaced.capabilities.contains(name));
            self.fit_capability(
                id,
                body,
                name,
                parent.and_then(|it| self.widest_capability(it, name)),
            );
        }
    }

    fn fit_capability(
        &mut self,
        id: DefId,
        body: &mut Node,
        name: &str,
        inherited: Option<TypeRef>,
    ) {
        let Some(own) = self.types.of(id).capabilities.get(name).map(|own| own.of) else { return };
        let widest = self
            .widest_capability(id, name)
            .and_then(TypeRef::id)
            .filter(|it| !self.is_needless_root(*it));
        let Some(wanted) = widest.or(own.id()) else { return };
        let written = self.program.definition(id).capabilities.get(name);
        let is_typed = written.is_some_and(|written| written.type_name.is_some());
        if own.id() != Some(wanted) {
            let reason = format!(
                "`{name}` now has a wider type, since 2.0 lets a derived type only narrow it"
            );
            self.note(self.program.definition(id).name.span, reason);
        }
        if Some(TypeRef::Defined(wanted)) != if is_typed { Some(own) } else { inherited } {
            let capability = body.get_or_insert("capabilities").get_or_insert(name);
            edit::in_long_form(capability, "type").set("type", self.name_of(wanted, Use::Exact));
        }
    }

    fn fit_requirement(&mut self, id: DefId, body: &mut Node, name: &str, inherited: Demand) {
        let Some((own, widest)) = demand(self.program, id, name).zip(self.widest_demand(id, name))
        else {
            return;
        };
        if own != widest {
            let reason =
                format!("`{name}` now accepts more, since 2.0 lets a derived type only narrow it");
            self.note(self.program.definition(id).name.span, reason);
        }
        let written = named_items(body, "requirements").find(|entry| entry.name() == name);
        let before = written.map(|entry| entry.value.clone());
        let mut now = before.clone().unwrap_or_default();
        for (at, (key, kind)) in KEYS.into_iter().enumerate() {
            let place = now
                .get(key)
                .map(|it| it.get("type").unwrap_or(it))
                .filter(|it| it.text().is_some());
            let current = if place.is_some() { own.types[at] } else { inherited.types[at] };
            match widest.types[at] {
                wanted if wanted == current => {}
                TypeRef::Defined(wanted) => {
                    let (name, place) =
                        (self.name_of(wanted, Use::Restriction), now.get_or_insert(key));
                    if place.is_map() { place.set("type", name) } else { *place = name }
                }
                TypeRef::Absent if kind == Kind::Node => drop(now.remove(key)),
                _ => {}
            }
        }
        if widest.count
            != if now.get("count_range").is_some() { own.count } else { inherited.count }
        {
            now.set("count_range", count_range(widest.count));
        }
        if inherited == ANYTHING && !now.is_null() && !self.program.is_open(id) {
            self.complete_requirement(self.program.definition(id).name.span, &mut now);
        }
        if before.is_some() {
            named_items(body, "requirements")
                .filter(|it| it.name() == name)
                .for_each(|it| it.value = now.clone());
        } else if !now.is_null() {
            let item = Node::map([Entry::new(name, now)]);
            body.get_or_insert("requirements").edit_items(|items| items.push(item));
        }
    }

    /// A subtype's `entry_schema` replaces the inherited one, so the values that it lists are valid there.
    pub(super) fn widen_entry_schemas(&mut self, id: DefId, body: &mut Node) {
        let (program, types) = (self.program, self.types);
        for Entry { key, value } in entries(body, "properties") {
            let clause = value.get_mut("entry_schema").and_then(|it| it.get_mut("validation"));
            let Some((clause, name)) = clause.zip(key.text()) else { continue };
            let schemas = program.subtree(id).iter().skip(1).filter_map(|each| {
                let own = program.definition(*each).node.get("properties")?.get(name)?;
                own.get("entry_schema").filter(|it| it.get("type").is_some())?.get("constraints")
            });
            let lists = schemas.flat_map(Node::items).filter_map(|it| it.get("valid_values"));
            let mut values: Vec<Node> = lists.flat_map(Node::items).map(detached).collect();
            let own = types.of(id).properties.get(name).and_then(|it| types.entry_of(&it.typing));
            values.iter_mut().for_each(|each| self.value(each, own, &Entity::Unknown));
            let listed = clause.get("$valid_values").and_then(|it| it.items().last());
            values.retain(|each| listed.is_none_or(|all| !all.items().contains(each)));
            if !values.is_empty() {
                let more = call("valid_values", [Node::string("$value"), Node::list(values)]);
                *clause = call("or", [clause.clone(), more]);
                self.note(key.span, "its entries may now also be those that a derived type lists");
            }
        }
    }

    fn fit_property(&mut self, id: DefId, body: &mut Node, name: &str) {
        let Some(own) = self.types.of(id).properties.get(name).filter(|it| it.is_required) else {
            return;
        };
        let is_optional_below = |id: DefId| {
            let mut all =
                self.wideners(id, name).filter_map(|it| self.types.of(it).properties.get(name));
            all.any(|each| may_be_absent(each))
        };
        // Nothing can be done about one that the profile requires.
        if own.declarations().any(|declaration| self.is_declared_by_1x(declaration)) {
            return;
        }
        let is_declared = self.program.definition(id).properties.contains_key(name);
        let required = match (is_optional_below(id), self.program.parent_type(id)) {
            (true, _) => {
                let reason = format!("`{name}` is now optional, since a derived type has it so");
                self.note(self.program.definition(id).name.span, reason);
                if is_declared { "false" } else { return }
            }
            (false, Some(parent)) if is_optional_below(parent) => "true",
            _ => return,
        };
        body.get_or_insert("properties").get_or_insert(name).set("required", Node::plain(required));
    }
}
