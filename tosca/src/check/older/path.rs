//! The paths of 1.x: an entity, perhaps one of its capabilities or requirements, and then a value.

use std::sync::Arc;

use crate::check::path::{Entity, Role};
use crate::check::service::Copied;
use crate::check::{Checker, Scope};
use crate::effective::{EffectiveRequirement, Member, TypeRef, Typing};
use crate::model::{Call, Expr, Name, RequirementAssignment};
use crate::{Code, Fault, Kind};

impl<'p> Checker<'p> {
    /// The type of the property or attribute at the end of a path.
    pub(in crate::check) fn older_member_at(
        &mut self,
        path: &[Expr],
        is_attribute: bool,
        scope: &Scope<'p>,
    ) -> Option<Arc<Typing>> {
        self.expects_step(path, scope);
        let (start, steps) = (path.first()?.name()?, &path[1..]);
        let entities = self.path_starts(&start, scope)?;
        self.member_among(&entities, steps, is_attribute, scope)
    }

    /// What `start` may stand for, the likeliest first. `None` if that is not known.
    pub(in crate::check) fn path_starts(
        &mut self,
        start: &Name,
        scope: &Scope<'p>,
    ) -> Option<Vec<Entity>> {
        let is_template = scope.service.is_some_and(|own| own.nodes.contains_key(&**start));
        // xOpera finds a policy by its type.
        if !is_template && self.program.resolve(self.file, Kind::Policy, start).is_some() {
            return None;
        }
        if is_template || !["SELF", "SOURCE", "TARGET", "HOST"].contains(&&**start) {
            return Some(vec![self.template_entity(scope.service?, start, None)?]);
        }
        let this = scope.this.as_deref()?;
        match (&**start, &this.role) {
            // Within a requirement, tools differ on whether `SELF` is the relationship or its source.
            ("SELF", Role::Relationship { source, .. }) => {
                Some([this].into_iter().chain(source.as_deref()).cloned().collect())
            }
            ("SELF", _) => Some(vec![this.clone()]),
            ("SOURCE", Role::Relationship { source, .. }) => Some(vec![source.as_deref()?.clone()]),
            ("TARGET", Role::Relationship { target, .. }) => {
                Some(vec![Entity::of_type(self.types, *target)?.exact(this.has_exact_target)])
            }
            ("HOST", Role::Node) => self.hosts(this, start, scope),
            ("HOST", _) => None,
            _ => {
                let message = format!("only a relationship has a `{start}`");
                self.report(Fault::new(Code::UnresolvedPath, start.span, message));
                None
            }
        }
    }

    /// The templates that `node` is hosted on, down to one that needs no host.
    fn hosts(&mut self, node: &Entity, at: &Name, scope: &Scope<'p>) -> Option<Vec<Entity>> {
        const LONGEST_CHAIN: usize = 16;
        let mut hosts: Vec<Entity> = Vec::new();
        while hosts.len() < LONGEST_CHAIN {
            let last = hosts.last().unwrap_or(node);
            let Some(requirement) = self.host_requirement(last, at, scope)? else {
                if hosts.is_empty() {
                    let message = format!("`{}` has no host", self.types.name(node.of));
                    self.report(Fault::new(Code::UnknownName, at.span, message));
                }
                return Some(hosts).filter(|hosts| !hosts.is_empty());
            };
            let item = self.assignment_of(last, requirement, scope);
            let Some(host) = item.and_then(|item| self.assigned_target(item, scope)) else {
                // The processor picks this host. Only if it needs none itself is the chain known.
                let of = self.types.of_type(last.of)?.requirements.get(requirement)?.node;
                let is_last = self.types.of_type(of)?.requirements.get("host").is_none();
                hosts.push(Entity::of_type(self.types, of).filter(|_| is_last)?);
                return Some(hosts);
            };
            hosts.push(host);
        }
        None
    }

    /// The requirement by which `node` is hosted, if it has one. `None` if that cannot be known.
    fn host_requirement(
        &mut self,
        node: &Entity,
        at: &Name,
        scope: &Scope<'p>,
    ) -> Option<Option<&'p str>> {
        let (program, template) = (self.program, self.template_of(node, scope)?);
        let table = &self.types.of_type(node.of).filter(|_| node.is_exact)?.requirements;
        let hosted_on =
            program.resolve(self.file, Kind::Relationship, "tosca.relationships.HostedOn")?;
        let all = table.members();
        self.spend(all.len() + template.own.requirements.len(), at.span)?;
        let hosting = all.into_iter().find(|each| {
            each.name == "host"
                || each.relationship.id().is_some_and(|id| program.is_a(id, hosted_on))
        });
        // An assignment may make any requirement a hosting one.
        let mut assignments = template.both().flat_map(|each| &each.requirements);
        let is_known = hosting.is_some()
            || !table.is_open() && assignments.all(|each| each.relationship.is_none());
        is_known.then(|| hosting.map(|each| each.name.as_str()))
    }

    fn template_of(&self, entity: &Entity, scope: &Scope<'p>) -> Option<Copied<'p>> {
        Some(Copied::named(scope.service?, entity.template.as_deref()?)?.1)
    }

    /// The one assignment that the template of `entity` gives to `requirement`.
    fn assignment_of(
        &mut self,
        entity: &Entity,
        requirement: &str,
        scope: &Scope<'p>,
    ) -> Option<&'p RequirementAssignment> {
        let own = self.template_of(entity, scope)?.own;
        self.spend(own.requirements.len(), own.name.span)?;
        let mut assignments = own.requirements.iter().filter(|each| *each.name == *requirement);
        assignments.next().filter(|_| assignments.next().is_none())
    }

    fn assigned_target(&self, item: &RequirementAssignment, scope: &Scope<'p>) -> Option<Entity> {
        let (kind, template) = Copied::named(scope.service?, item.node.as_deref()?)?;
        self.entity(kind, template)
    }

    /// Follows `steps` from the first of `entities` in which they lead somewhere. If there is none,
    /// the fault is that of the first to know the first step.
    fn member_among(
        &mut self,
        entities: &[Entity],
        steps: &[Expr],
        is_attribute: bool,
        scope: &Scope<'p>,
    ) -> Option<Arc<Typing>> {
        const MOST_STEPS: usize = 8;
        let name = steps.first()?.name().filter(|_| steps.len() <= MOST_STEPS)?;
        let rest = &steps[1..];
        let mut readings: Vec<(Vec<Entity>, &[Expr])> = Vec::new();
        for entity in entities {
            if entity.properties.get(&name).or(entity.attributes.get(&name)).is_some() {
                readings.push((vec![entity.clone()], steps));
            }
            let Some(of) = self.types.of_type(entity.of).filter(|_| !rest.is_empty()) else {
                continue;
            };
            if let Some(capability) = of.capabilities.get(&name) {
                self.refers_to_member(&name, capability);
                readings.push((vec![entity.capability(capability)], rest));
            }
            if let Some(requirement) = of.requirements.get(&name) {
                self.refers_to_member(&name, requirement);
                // Puccini puts an index after a requirement.
                let rest = &rest[usize::from(rest.len() > 1 && rest[0].as_integer().is_some())..];
                readings.push((self.ends_of(entity, requirement, scope)?, rest));
            }
        }
        self.spend(4 * (entities.len() + readings.len()), name.span)?;
        let follow = |checker: &mut Self, (entities, rest): &(Vec<Entity>, &[Expr])| {
            if rest.len() == steps.len() {
                checker.member_of(&entities[0], rest, is_attribute)
            } else {
                checker.member_among(entities, rest, is_attribute, scope)
            }
        };
        let mut is_sound = |reading: &&(Vec<Entity>, &[Expr])| {
            self.trial(|checker| drop(follow(checker, reading))).faults.is_empty()
        };
        let sound = readings.iter().filter(|_| readings.len() > 1).find(&mut is_sound);
        if let Some(reading) = sound.or(readings.first()) {
            return follow(self, reading);
        }
        // A filter may name a capability by its type.
        if entities.iter().any(|entity| entity.properties.is_open())
            || !rest.is_empty()
                && self.program.resolve(self.file, Kind::Capability, &name).is_some()
        {
            return None;
        }
        let is_exact = entities.iter().all(|entity| entity.is_exact);
        let entity = entities.first()?.clone().exact(is_exact);
        let Some(of) = self.types.of_type(entity.of).filter(|_| !rest.is_empty()) else {
            return self.member_of(&entity, steps, is_attribute);
        };
        let values = entity.properties.names().chain(entity.attributes.names());
        let known = values.chain(of.capabilities.names()).chain(of.requirements.names());
        let owner = format!("`{}`", self.types.name(entity.of));
        self.absent(entity.code(), &owner, "member", &name, known);
        None
    }

    /// What a path through `requirement` may read: the target, its capability, or the relationship.
    fn ends_of(
        &mut self,
        source: &Entity,
        requirement: &Member<EffectiveRequirement>,
        scope: &Scope<'p>,
    ) -> Option<Vec<Entity>> {
        let types = self.types;
        let item = self.assignment_of(source, &requirement.name, scope);
        let assigned = item.and_then(|item| self.assigned_target(item, scope));
        let target = assigned.or_else(|| Entity::of_type(types, requirement.node))?;
        let wanted = types.wanted_capability(requirement);
        let offered = self.offered(target.of, wanted, requirement.declaration.span)?;
        let mut ends: Vec<Entity> = offered.into_iter().map(|it| target.capability(it)).collect();
        ends.extend(Entity::of_type(types, wanted).filter(|_| !target.is_exact));
        let named = item.and_then(|item| item.relationship.as_ref()?.type_name.as_deref());
        let template = scope.service.zip(named).and_then(|(own, name)| Copied::named(own, name));
        let relationship = match template {
            Some((kind, template)) => self.template_type(kind, template),
            None => types.type_ref(self.file, Kind::Relationship, named, requirement.relationship),
        };
        if relationship != TypeRef::Absent {
            ends.push(Entity::of_type(types, relationship)?.exact(target.is_exact));
        }
        ends.insert(0, target);
        Some(ends)
    }

    /// `get_artifact: [ENTITY, ARTIFACT, ...]`.
    pub(in crate::check) fn artifact_at(&mut self, path: &[Expr], scope: &Scope<'p>) -> Option<()> {
        let (start, name) = (path.first()?.name()?, path.get(1)?.name()?);
        let [entity] = &self.path_starts(&start, scope)?[..] else { return None };
        let template = self.template_of(entity, scope).filter(|_| entity.is_exact)?;
        let inherited = &self.types.of_type(entity.of)?.artifacts;
        let is_own = template.both().any(|each| each.artifacts.contains_key(&*name));
        if !is_own && inherited.get(&name).is_none() && !self.types.is_uncertain(entity.of) {
            let own = template.both().flat_map(|each| each.artifacts.keys()).map(|it| it.as_str());
            let owner = format!("`{}`", template.own.name);
            self.absent(
                Code::UnknownMember,
                &owner,
                "artifact",
                &name,
                own.chain(inherited.names()),
            );
        }
        Some(())
    }

    /// `get_operation_output: [ENTITY, INTERFACE, OPERATION, OUTPUT]`. Outputs need no definition.
    pub(in crate::check) fn operation_output(
        &mut self,
        call: &Call,
        scope: &Scope<'p>,
    ) -> Option<()> {
        let [start, interface, operation, _] = &call.arguments[..] else {
            let message =
                "`get_operation_output` takes an entity, an interface, an operation and an output";
            self.report(Fault::new(Code::InvalidCall, call.name.span, message));
            return None;
        };
        let [entity] = &self.path_starts(&start.name()?, scope)?[..] else { return None };
        let (table, name) = (&self.types.of_type(entity.of)?.interfaces, interface.name()?);
        let owner = (self.types.name(entity.of), "interface");
        let interface = (self.interface_by_type(table, &name))
            .or_else(|| self.member(entity.code(), owner, table, &name))?;
        let owner = (self.types.name(interface.of), "operation");
        self.member(entity.code(), owner, &interface.operations, &operation.name()?).map(drop)
    }
}
