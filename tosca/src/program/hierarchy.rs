//! Who derives from whom. Nothing here recurses or copies per ancestor, so chains may be any length.

use super::{DefId, Lookup, Program, RelationshipKind};
use crate::builtin::BuiltinType;
use crate::{Code, Fault, Kind};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Parent {
    #[default]
    None,
    Type(DefId),
    Builtin(BuiltinType),
    /// Named, but not resolved.
    Unknown,
}

#[derive(Clone, Default)]
struct Family {
    parent: Parent,
    children: Vec<DefId>,
    /// The parent of the topmost ancestor.
    base: Parent,
    is_open: bool,
    relationship_kind: Option<RelationshipKind>,
    /// Its own place in `Hierarchy::order`, and the place after its last descendant.
    subtree: (usize, usize),
}

#[derive(Default)]
pub(super) struct Hierarchy {
    families: Vec<Family>,
    /// Each type is followed by all of its descendants.
    order: Vec<DefId>,
}

impl Program {
    pub(super) fn relate_types(&mut self) {
        let mut families: Vec<Family> = self
            .definitions()
            .map(|id| Family { parent: self.declared_parent(id), ..Family::default() })
            .collect();
        self.break_cycles(&mut families);
        let mut pending = Vec::new();
        for id in self.definitions() {
            match families[id.0].parent {
                Parent::Type(parent) => families[parent.0].children.push(id),
                _ => pending.push(id),
            }
        }
        pending.reverse();
        let mut order = Vec::with_capacity(families.len());
        while let Some(id) = pending.pop() {
            let (base, is_open) = match families[id.0].parent {
                Parent::Type(parent) => (families[parent.0].base, families[parent.0].is_open),
                top => (top, top == Parent::Unknown),
            };
            if self.kind(id) == Kind::Relationship {
                let own = RelationshipKind::declarations(self.definition(id))
                    .find_map(RelationshipKind::of);
                families[id.0].relationship_kind = match families[id.0].parent {
                    Parent::Type(parent) => own.or(families[parent.0].relationship_kind),
                    _ => own,
                };
            }
            let family = &mut families[id.0];
            let is_damaged =
                self.document(self.file_of(id)).is_damaged(self.definition(id).name.span);
            (family.base, family.is_open) =
                (base, is_open || is_damaged || self.definition(id).has_other_parents);
            family.subtree = (order.len(), order.len() + 1);
            order.push(id);
            pending.extend(family.children.iter().rev());
        }
        for id in order.iter().rev() {
            if let Parent::Type(parent) = families[id.0].parent {
                families[parent.0].subtree.1 =
                    families[parent.0].subtree.1.max(families[id.0].subtree.1);
            }
        }
        self.hierarchy = Hierarchy { families, order };
    }

    fn declared_parent(&self, id: DefId) -> Parent {
        let definition = self.definition(id);
        let Some(name) = &definition.parent else { return Parent::None };
        match self.lookup(self.file_of(id), definition.kind, name) {
            Lookup::Found(parent) => Parent::Type(parent),
            Lookup::Builtin(builtin) => Parent::Builtin(builtin),
            _ => Parent::Unknown,
        }
    }

    fn break_cycles(&mut self, families: &mut [Family]) {
        let mut reached_from: Vec<Option<DefId>> = vec![None; families.len()];
        for start in self.definitions() {
            let mut current = start;
            while reached_from[current.0].is_none() {
                reached_from[current.0] = Some(start);
                let Parent::Type(parent) = families[current.0].parent else { break };
                if reached_from[parent.0] == Some(start) {
                    let last = self.last_of_cycle(current);
                    families[last.0].parent = Parent::Unknown;
                    self.report_cycle(last);
                }
                current = parent;
            }
        }
    }

    fn declared_parent_type(&self, id: DefId) -> Option<DefId> {
        match self.declared_parent(id) {
            Parent::Type(parent) => Some(parent),
            _ => None,
        }
    }

    /// The same member, whichever file is loaded first.
    fn last_of_cycle(&self, member: DefId) -> DefId {
        let next = |id: &DefId| self.declared_parent_type(*id).filter(|next| *next != member);
        let place = |id: &DefId| {
            let name = &self.definition(*id).name;
            (name.span.start, &**name)
        };
        std::iter::successors(Some(member), next).max_by_key(place).unwrap_or(member)
    }

    fn report_cycle(&mut self, id: DefId) {
        let definition = self.definition(id);
        let span = definition.parent.as_ref().unwrap_or(&definition.name).span;
        let mut fault = Fault::new(
            Code::DerivationCycle,
            span,
            format!("`{}` derives from itself", definition.name),
        );
        if let Some(parent) = self.declared_parent_type(id).filter(|parent| *parent != id) {
            fault = fault.label(format!(
                "`{}` derives from `{}`",
                self.definition(parent).name,
                definition.name
            ));
        }
        self.faults.push((self.file_of(id), fault.help("give one of the types another parent")));
    }

    fn family(&self, id: DefId) -> &Family {
        &self.hierarchy.families[id.0]
    }

    pub fn parent(&self, id: DefId) -> Parent {
        self.family(id).parent
    }

    pub fn parent_type(&self, id: DefId) -> Option<DefId> {
        match self.parent(id) {
            Parent::Type(parent) => Some(parent),
            _ => None,
        }
    }

    /// The type itself, then its parent, and so on.
    pub fn lineage(&self, id: DefId) -> impl Iterator<Item = DefId> {
        std::iter::successors(Some(id), |id| self.parent_type(*id))
    }

    pub fn children(&self, id: DefId) -> &[DefId] {
        &self.family(id).children
    }

    /// The type itself, then all that derive from it.
    pub fn subtree(&self, id: DefId) -> &[DefId] {
        let (start, end) = self.family(id).subtree;
        &self.hierarchy.order[start..end]
    }

    /// Every definition, each after its parent.
    pub fn parents_first(&self) -> &[DefId] {
        &self.hierarchy.order
    }

    /// The place of `id` in [`parents_first`](Self::parents_first).
    pub fn rank(&self, id: DefId) -> usize {
        self.family(id).subtree.0
    }

    /// Whether `id` is `ancestor` or derives from it.
    pub fn derives_from(&self, id: DefId, ancestor: DefId) -> bool {
        let (start, end) = self.family(ancestor).subtree;
        (start..end).contains(&self.family(id).subtree.0)
    }

    /// Whether `id` will do for `ancestor`. Libraries of 1.x hold copies of each other's types and
    /// of the normative ones, and their tools go by the name.
    pub fn is_a(&self, id: DefId, ancestor: DefId) -> bool {
        let is_shared = |id: DefId| self.document(self.file_of(id)).shares_names;
        let name = &*self.definition(ancestor).name;
        // Either list has the answer, so the search ends with the shorter one.
        let by_name = || {
            self.lineage(id).zip(self.named(self.kind(ancestor), name)).any(|(own, &copy)| {
                is_shared(own) && *self.definition(own).name == *name
                    || is_shared(copy) && self.derives_from(id, copy)
            })
        };
        self.derives_from(id, ancestor)
            || is_shared(ancestor) && self.kind(id) == self.kind(ancestor) && by_name()
    }

    /// The built-in type that a data type derives from in the end.
    pub fn builtin_base(&self, id: DefId) -> Option<BuiltinType> {
        match self.family(id).base {
            Parent::Builtin(builtin) => Some(builtin),
            _ => None,
        }
    }

    /// Whether the type may have members that we cannot see: it has an unresolved ancestor or
    /// several parents, or lost lines to a syntax error.
    pub fn is_open(&self, id: DefId) -> bool {
        self.family(id).is_open
    }

    /// The effective kind of a relationship type: its own, or else its nearest ancestor's.
    pub fn relationship_kind(&self, id: DefId) -> Option<RelationshipKind> {
        self.family(id).relationship_kind
    }
}
