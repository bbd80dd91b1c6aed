//! The normative types of 1.x. They are the Simple Profile's, except where it lacks something that a
//! file relies on. Those go into a support file, with the built-in types that 2.0 dropped.

use super::hosts::BASE;
use super::names::Use;
use super::replaced::Replaced;
use super::{Converter, Shared, VERSION_KEY};
use crate::builtin::BuiltinType;
use crate::effective::{
    Declaration, EffectiveProperty, EffectiveType, Member, Refinable, Table, TypeRef,
};
use crate::upgrade::legacy_types;
use crate::upgrade::run::Places;
use crate::upgrade::simple_profile::{self, Difference, SIMPLE_PROFILE};
use crate::yaml::{self, Entry, Node, Span};
use crate::{DefId, Dialect, Kind, path};

/// A normative type in the support file.
#[derive(Clone)]
pub(super) struct Kept {
    input: usize,
    id: DefId,
    /// It derives from the profile's type of its name. Otherwise it is defined as in 1.x.
    extends_profile: bool,
    without: Replaced,
}

impl Converter<'_, '_> {
    pub(super) fn is_normative(&self, id: DefId) -> bool {
        self.program.is_built_in(id)
    }

    pub(super) fn is_declared_by_1x(&self, declaration: &Declaration) -> bool {
        declaration.source.owner.is_some_and(|owner| self.is_normative(owner))
    }

    fn key(&self, id: DefId) -> (Kind, String) {
        let (kind, name) = (self.program.kind(id), &self.program.definition(id).name);
        let name = self.profile_name(id).unwrap_or_else(|| simple_profile::short_name(kind, name));
        (kind, name.to_owned())
    }

    pub(super) fn profile_name(&self, id: DefId) -> Option<&'static str> {
        let (kind, name) = (self.program.kind(id), &self.program.definition(id).name);
        let name = simple_profile::name_of(kind, name).filter(|_| self.is_normative(id))?;
        // In 1.0, `Container` has the properties that later moved to `Compute`.
        let is_compute = name == "Container" && !self.types.of(id).properties.is_empty();
        Some(if is_compute { "Compute" } else { name })
    }

    /// Whether the members of `id` are those that the profile gives it.
    pub(super) fn comes_from_profile(&self, id: DefId) -> bool {
        self.profile_name(id).is_some()
            && !self.needs_own_compute(id)
            && self.shared.kept.get(&self.key(id)).is_none_or(|kept| kept.extends_profile)
    }

    /// Whether `id` is a root that the profile lacks, and that nothing needs but as a parent.
    pub(super) fn is_needless_root(&self, id: DefId) -> bool {
        let key = self.key(id);
        self.is_normative(id)
            && self.profile_name(id).is_none()
            && key.1 == "Root"
            && (key.0 == Kind::Data || !self.shared.kept.contains_key(&key))
    }

    fn keep(&mut self, id: DefId, extends_profile: bool) {
        let kept = Kept { input: self.input, id, extends_profile, without: Default::default() };
        self.shared.kept.entry(self.key(id)).or_insert(kept);
    }

    pub(super) fn normative_name(&mut self, id: DefId, usage: Use) -> Option<String> {
        let (key, in_profile) = (self.key(id), self.profile_name(id));
        if self.is_compute(id) && self.needs_own_compute(id) && usage == Use::Restriction {
            let without = Replaced::default();
            let base = Kept { input: self.input, id, extends_profile: false, without };
            self.shared.kept.entry((key.0, BASE.to_owned())).or_insert(base);
            return self.in_support(BASE);
        }
        match (in_profile.filter(|_| !self.needs_own_compute(id)), self.shared.kept.get(&key)) {
            (Some(name), None) => return Some(self.in_profile(name)),
            (Some(name), Some(kept)) if kept.extends_profile && usage == Use::Restriction => {
                return Some(self.in_profile(name));
            }
            _ => self.keep(id, false),
        }
        self.in_support(&key.1)
    }

    pub(super) fn in_profile(&mut self, name: &str) -> String {
        self.shared.imports_profile = true;
        self.import_as(("profile", SIMPLE_PROFILE.to_owned()), Some("simple")) + name
    }

    pub(super) fn in_support(&mut self, name: &str) -> Option<String> {
        let support = self.shared.support.as_ref()?;
        let Some(from) = self.places.of(self.file) else { return Some(name.to_owned()) };
        Some(self.import_as(("url", path::relative(&from, support)), Some("v1")) + name)
    }

    /// The nearest type of the profile that `of` is or derives from, with its differences.
    fn differences(&self, of: TypeRef) -> Option<(DefId, Vec<(&'static str, Difference)>)> {
        let mut lineage = self.program.lineage(of.id()?);
        let (id, name) = lineage.find_map(|id| Some((id, self.profile_name(id)?)))?;
        Some((id, simple_profile::differences(self.program.kind(id), name).collect()))
    }

    /// How the profile has `member` differently.
    pub(super) fn difference<T>(&self, member: &Member<T>) -> Option<Difference> {
        let owner = member.declaration.source.owner?;
        let mut all =
            simple_profile::differences(self.program.kind(owner), self.profile_name(owner)?);
        all.find(|(name, _)| *name == member.name).map(|(_, difference)| difference)
    }

    /// Keeps the 1.x form of a normative type if a template of type `of` relies on it.
    pub(super) fn instance_of(&mut self, of: TypeRef, at: Span, assigns: impl Fn(&str) -> bool) {
        let Some(((id, differences), effective)) = self.differences(of).zip(self.types.of_type(of))
        else {
            return;
        };
        for (name, difference) in differences {
            let property = effective.properties.get(name);
            let preset = property.and_then(|property| property.preset());
            let preset_by_1x =
                preset.map(|it| it.source.owner.is_some_and(|owner| self.is_normative(owner)));
            let is_left_out =
                !assigns(name) && property.is_some_and(|it| preset.is_some() || !it.is_required);
            let is_mandatory = effective.requirements.get(name).is_some_and(|it| it.count.0 > 0);
            match difference {
                Difference::Missing if assigns(name) || is_mandatory => self.keep(id, true),
                Difference::OtherDefault if is_left_out && preset_by_1x == Some(true) => {
                    self.keep(id, true)
                }
                Difference::Required if is_left_out && preset_by_1x != Some(false) => {
                    self.keep_apart(id, name, at)
                }
                _ => {}
            }
        }
    }

    /// The same for `id` as a subtype, whose own users may rely on anything.
    pub(super) fn subtype(&mut self, id: DefId, at: Span) {
        let parent = self.program.parent_type(id).map(TypeRef::Defined).unwrap_or_default();
        let Some((ancestor, differences)) = self.differences(parent) else { return };
        let (inherited, own) = (self.types.of(ancestor), self.program.definition(id));
        let is_child = self.program.parent_type(id) == Some(ancestor);
        for (name, difference) in differences {
            let property = inherited.properties.get(name);
            let exists = property.is_some() || inherited.requirements.get(name).is_some();
            let stays_optional =
                own.properties.get(name).is_some_and(|own| own.required == Some(false));
            let is_optional =
                |it: &&Member<EffectiveProperty>| !it.is_required && it.preset().is_none();
            match difference {
                Difference::Missing if exists => self.keep(ancestor, true),
                Difference::OtherDefault if property.is_some_and(|it| it.default.is_some()) => {
                    self.keep(ancestor, true)
                }
                Difference::Required if stays_optional => self.keep_apart(ancestor, name, at),
                Difference::Required
                    if is_child
                        && self.comes_from_profile(ancestor)
                        && self.types.of(id).properties.get(name).filter(is_optional).is_some() =>
                {
                    let reason =
                        format!("`{name}` now needs a value, as `{SIMPLE_PROFILE}` requires it");
                    self.note(at, reason);
                }
                _ => {}
            }
        }
    }

    fn keep_apart(&mut self, id: DefId, member: &str, at: Span) {
        let (_, name) = self.key(id);
        self.keep(id, false);
        // The profile's DBMS hosts only the profile's Database.
        let hosts = self.types.of(id).requirements.get("host").and_then(|host| host.node.id());
        hosts.into_iter().for_each(|host| self.keep(host, false));
        let reason = format!(
            "`{SIMPLE_PROFILE}` requires `{member}` of a `{name}`, so the 1.x type is used instead"
        );
        self.note(at, reason);
    }

    /// Whether `id` or an ancestor gets another parent than its normative one.
    pub(super) fn has_other_ancestor(&self, id: DefId) -> bool {
        let first = self.program.lineage(id).take_while(|it| !self.is_normative(*it)).last();
        first.is_some_and(|first| self.replaced_members(first) != Replaced::default())
    }

    /// A copy of the normative parent of `id`, without the members that are replaced below it.
    pub(super) fn parent_without_replaced(&mut self, id: DefId) -> Option<Node> {
        let (without, parent) = (self.replaced_members(id), self.program.parent_type(id)?);
        let names = without.words();
        names.first()?;
        let (kind, original) = self.key(parent);
        if self.is_compute(parent) {
            self.shared.replaced_in_compute.add(&without);
        }
        let reason = format!(
            "this type or a derived one replaces `{}`, which 2.0 forbids, so it now derives from a copy of `{original}` without what is replaced",
            names.join("` and `")
        );
        self.note(self.program.definition(id).name.span, reason);
        let name = format!("{original}.no_{}", names.join(".no_"));
        let kept = Kept { input: self.input, id: parent, extends_profile: false, without };
        self.shared.kept.entry((kind, name.clone())).or_insert(kept);
        self.in_support(&name).map(|name| Node::string(&name))
    }

    /// All that `id` adds to its nearest ancestor which has none of `without`, apart from those.
    fn copy_without(&mut self, id: DefId, without: &Replaced) -> Node {
        let types = self.types;
        let has = |of: DefId, group: &str, name: &str| {
            members_of(types.of(of))
                .iter()
                .any(|(own, entry)| (*own, entry.name()) == (group, name))
        };
        let lacks_all = |each: &DefId| {
            let own = types.of(*each);
            !(without.valid_targets && own.capability_types.is_some())
                && members_of(own).iter().all(|(group, entry)| !without.has(group, entry.name()))
        };
        // The profile's `Abstract.Compute` would bring a `host` that accepts nothing.
        let ancestor = match self.is_compute(id) {
            true => self.program.lineage(id).last(),
            false => self.program.lineage(id).find(lacks_all),
        };
        let ancestor = ancestor.unwrap_or(id);
        let mut body = self.chosen_members(id, |group, name| {
            !has(ancestor, group, name) && !without.has(group, name)
        });
        super::prepend(&mut body, "derived_from", self.name_of(ancestor, Use::Exact));
        body
    }

    /// A body that defines the members of `id` which `is_chosen` takes, by their keyname and name.
    pub(super) fn chosen_members(
        &mut self,
        id: DefId,
        is_chosen: impl Fn(&str, &str) -> bool,
    ) -> Node {
        let mut body = Node::default();
        for (group, entry) in members_of(self.types.of(id)) {
            match group {
                _ if !is_chosen(group, entry.name()) => {}
                "requirements" => {
                    body.get_or_insert(group).edit_items(|all| all.push(Node::map([entry])))
                }
                _ => body.get_or_insert(group).edit_entries(|all| all.push(entry)),
            }
        }
        self.members(id, &mut body);
        body
    }

    /// A type that derives from the profile's, and restores what that has lost.
    fn extension(&mut self, id: DefId) -> Node {
        let (effective, mut body) = (self.types.of(id), Node::default());
        let differences = self.differences(TypeRef::Defined(id)).unwrap_or((id, Vec::new())).1;
        for (name, difference) in differences {
            let property = effective.properties.get(name);
            let restored = match difference {
                Difference::Missing => property.map(merged_declarations),
                Difference::OtherDefault => property
                    .and_then(|it| it.default.as_ref())
                    .map(|it| Node::map([Entry::new("default", it.value.node.clone())])),
                _ => continue,
            };
            restored.into_iter().for_each(|it| body.get_or_insert("properties").set(name, it));
            if let Some(requirement) = effective.requirements.get(name) {
                let item = Node::map([Entry::new(name, requirement.declaration.body.clone())]);
                body.get_or_insert("requirements").edit_items(|items| items.push(item));
            }
        }
        self.members(id, &mut body);
        let parent = self.name_of(id, Use::Restriction);
        super::prepend(&mut body, "derived_from", parent);
        body
    }
}

/// The definition of each member, with the keyname that it is under.
fn members_of(own: &EffectiveType) -> Vec<(&'static str, Entry)> {
    fn listed<T: Refinable>(group: &'static str, table: &Table<T>) -> Vec<(&'static str, Entry)> {
        let all = table.members().into_iter();
        all.map(|it| (group, Entry::new(&it.name, merged_declarations(it)))).collect()
    }
    [
        listed("properties", &own.properties),
        listed("attributes", &own.attributes),
        listed("capabilities", &own.capabilities),
        listed("requirements", &own.requirements),
    ]
    .concat()
}

/// One definition that says what all of a member's do.
fn merged_declarations<T>(member: &Member<T>) -> Node {
    let mut body = Node::default();
    for entry in member.declarations().flat_map(|declaration| declaration.body.entries()) {
        if body.get(entry.name()).is_none() {
            body.set(entry.name(), entry.value.clone());
        }
    }
    body
}

/// Its path and text. `None` if no file needs it.
pub fn support_file(places: &[Places], shared: &mut Shared) -> Option<(String, String)> {
    let mut root = Node::map([
        Entry::new(VERSION_KEY, Node::string(Dialect::V2_0.name())),
        Entry::new("description", Node::string("Types of TOSCA 1.x that TOSCA 2.0 no longer has.")),
    ]);
    let (mut imports, mut next) = (Node::default(), 0);
    // A type may bring in others, which join the end of the list.
    while let Some(((kind, name), kept)) = shared.kept.get_index(next) {
        let (kind, name, Kept { input, id, extends_profile, without }) =
            (*kind, name.clone(), kept.clone());
        let program = places[input].program;
        let mut converter = Converter::new((input, places[input]), program.file_of(id), shared);
        let mut body = program.definition(id).node.clone();
        body.remove("metadata");
        if converter.is_compute(id) && name == BASE {
            let lacking = converter.shared.replaced_in_compute.clone();
            body = converter.copy_without(id, &lacking);
        } else if converter.is_compute(id) && converter.needs_own_compute(id) {
            body = converter.compute_without(id, &without);
        } else if extends_profile && !converter.needs_own_compute(id) {
            body = converter.extension(id);
        } else if without != Replaced::default() {
            body = converter.copy_without(id, &without);
        } else {
            converter.type_body(id, &mut body);
        }
        let mut alone = Node::map(root.entries()[..1].iter().cloned());
        alone.get_or_insert(kind.section()).set(&name, body);
        converter.leftovers(&mut alone, None);
        root.get_or_insert(kind.section())
            .set(&name, alone.get(kind.section())?.get(&name)?.clone());
        // The one import that a type can need is the profile.
        if imports.is_null() {
            converter.add_imports(&mut imports);
        }
        next += 1;
    }
    for name in &shared.builtins {
        let body = BuiltinType::named(name, Dialect::V2_0).and_then(legacy_types::definition)?;
        root.get_or_insert(Kind::Data.section()).set(name, body);
    }
    (root.entries().len() > 2).then_some(())?;
    root.edit_entries(|entries| drop(entries.splice(2..2, imports.entries().iter().cloned())));
    Some((shared.support.clone()?, yaml::emit(&in_blocks(root))))
}

/// Without the layout of the text that the normative types were read from.
fn in_blocks(mut node: Node) -> Node {
    let is_call = matches!(node.entries(), [only] if only.name().starts_with('$'));
    if is_call || (node.is_list() && node.items().iter().all(|item| item.text().is_some())) {
        return Node { style: yaml::Style::Flow, span: Span::default(), ..node };
    }
    node.items_mut().iter_mut().for_each(|item| *item = in_blocks(item.clone()));
    node.entries_mut().iter_mut().for_each(|entry| entry.value = in_blocks(entry.value.clone()));
    if node.scalar_kind().is_some() { node } else { Node::new(node.value) }
}
