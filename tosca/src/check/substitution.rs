//! Substitution mappings: each side of a mapping must exist, and suit the other.

use rustc_hash::{FxHashMap, FxHashSet};

use super::path::Entity;
use super::rules::Rule;
use super::{Checker, Scope};
use crate::effective::{EffectiveRequirement, EffectiveType, Properties, TypeRef};
use crate::model::{Expr, Name, Service, Substitution};
use crate::yaml::{Entry, Node};
use crate::{Code, Dialect, Fault, Kind};

/// The node type that the service stands in for.
#[derive(Clone, Copy)]
struct Substituted<'p> {
    name: &'p str,
    effective: &'p EffectiveType,
    service: &'p Service,
}

impl<'p> Checker<'p> {
    pub(super) fn substitution(
        &mut self,
        mappings: &'p Substitution,
        service: &'p Service,
        (inputs, outputs): (&Properties, &Properties),
        scope: &Scope<'p>,
    ) {
        let of = self.types.type_ref(
            self.file,
            Kind::Node,
            mappings.node_type.as_deref(),
            TypeRef::Absent,
        );
        let Some(effective) = self.types.of_type(of) else { return };
        let node = Substituted { name: self.types.name(of), effective, service };
        let this = Entity::of_type(self.types, of);
        mappings
            .filter
            .iter()
            .for_each(|filter| self.condition(filter, &scope.with_self(this.clone())));
        let scope = &scope.with_self(this.map(|this| this.exact(true)));
        let errors = self.log.errors;
        let mapped: FxHashSet<&str> = mappings
            .properties
            .iter()
            .filter_map(|entry| self.value_mapping(entry, inputs, false, scope))
            .collect();
        if let Some(input) = inputs
            .wanting()
            .find(|input| !mapped.contains(input))
            .filter(|_| self.log.errors == errors)
        {
            let fault = Fault::new(
                Code::LooseDefinition,
                mappings.span,
                format!("no property is mapped to the required input `{input}`"),
            );
            self.breaks(
                Rule::GivenInputs,
                fault.help("map a property to it, or give it a `default`"),
            );
        }
        for (name, value) in &mappings.values {
            let is_attribute = effective.attributes.get(name).is_some();
            let table = if is_attribute { &effective.attributes } else { &effective.properties };
            match self.member(Code::UnknownMember, (node.name, "property"), table, name) {
                Some(defined) => self.property_value(value, defined, scope),
                None => drop(self.expression(value, scope)),
            }
        }
        for entry in &mappings.attributes {
            self.value_mapping(entry, outputs, true, scope);
        }
        for entry in &mappings.capabilities {
            self.capability_mapping(entry, node);
        }
        let mut counts = FxHashMap::default();
        for entry in &mappings.requirements {
            self.requirement_mapping(entry, node, &mut counts);
        }
        for entry in &mappings.interfaces {
            self.interface_mapping(entry, node);
        }
    }

    fn misshapen<T>(&mut self, node: &Node, expected: &str) -> Option<T> {
        self.report(Fault::new(Code::WrongShape, node.span, format!("expected {expected}")));
        None
    }

    fn name_in(&mut self, node: &Node, expected: &str) -> Option<Name> {
        Name::of(node).or_else(|| self.misshapen(node, expected))
    }

    /// Maps a property to an input, or an attribute to an output. Returns that parameter's name.
    fn value_mapping(
        &mut self,
        entry: &'p Entry,
        parameters: &Properties,
        is_attribute: bool,
        scope: &Scope<'p>,
    ) -> Option<&'p str> {
        let key =
            if entry.key.is_list() { entry.key.items() } else { std::slice::from_ref(&entry.key) };
        let start = Node { span: entry.key.span, ..Node::string("SELF") };
        let path: Vec<Expr> =
            std::iter::once(&start).chain(key).map(|step| Expr::new(step, Dialect::V2_0)).collect();
        let member = self.member_at(&path, is_attribute, scope);
        let target = if let [only] = entry.value.items() { only } else { &entry.value };
        let noun = if is_attribute { "output" } else { "input" };
        let name = self.name_in(target, &format!("the name of an {noun}"))?;
        let Some(parameter) = parameters.get(&name) else {
            self.absent(Code::UnknownName, "the service template", noun, &name, parameters.names());
            return None;
        };
        self.refers_to_member(&name, parameter);
        if let Some(member) = &member {
            let (from, to) = if is_attribute {
                (&parameter.typing, member)
            } else {
                (member, &parameter.typing)
            };
            self.expect(entry.span(), &self.outcome(Some(from)), to);
        }
        target.text()
    }

    /// The type of the node template in `[node, member]`, and the member's name.
    fn template_member(
        &mut self,
        pair: &Node,
        noun: &str,
        service: &'p Service,
    ) -> Option<(TypeRef, Name)> {
        let expected = format!("a node template and its {noun}, such as `[server, host]`");
        let [template, member] = pair.items() else { return self.misshapen(pair, &expected) };
        let (template, member) =
            (self.name_in(template, &expected)?, self.name_in(member, &expected)?);
        Some((self.node_template(service, &template)?.1, member))
    }

    fn capability_mapping(&mut self, entry: &'p Entry, node: Substituted<'p>) -> Option<()> {
        let name = self.name_in(&entry.key, "the name of a capability")?;
        let outer = self.member(
            Code::UnknownMember,
            (node.name, "capability"),
            &node.effective.capabilities,
            &name,
        );
        let (of, member) = self.template_member(&entry.value, "capability", node.service)?;
        let table = &self.types.of_type(of)?.capabilities;
        let inner =
            self.member(Code::UnknownMember, (self.types.name(of), "capability"), table, &member)?;
        if !self.types.may_derive(inner.of, outer?.of) {
            let message = format!(
                "`{name}` is a `{}`, and `{member}` is not one",
                self.types.name(outer?.of)
            );
            let fault = Fault::new(Code::UnsuitableTarget, member.span, message)
                .label(format!("this is a `{}`", self.types.name(inner.of)));
            self.breaks(Rule::ValidEnds, self.tell_apart(fault, inner.of, outer?.of));
        }
        Some(())
    }

    fn requirement_mapping(
        &mut self,
        entry: &'p Entry,
        node: Substituted<'p>,
        counts: &mut FxHashMap<&'p str, u64>,
    ) -> Option<()> {
        let expected = "the name of a requirement, or a name and a count such as `[host, 2]`";
        let (key, count) = match entry.key.items() {
            [key, count] if count.text() == Some("UNBOUNDED") => (key, 0),
            [key, count] => (
                key,
                count
                    .as_integer()
                    .and_then(|count| u64::try_from(count).ok())
                    .or_else(|| self.misshapen(count, expected))?,
            ),
            _ => (&entry.key, 1),
        };
        let name = self.name_in(key, expected)?;
        let (owner, table) = ((node.name, "requirement"), &node.effective.requirements);
        let outer = self
            .under(Rule::KnownMappings, |it| it.member(Code::UnknownMember, owner, table, &name));
        if outer.is_none() && self.is_older() {
            self.template_member(&entry.value, "requirement", node.service);
        }
        let outer = outer?;
        let total = counts.entry(key.text()?).or_default();
        let before = std::mem::replace(total, total.saturating_add(count));
        if outer.count.1.is_some_and(|most| before <= most && most < *total) {
            let fault = Fault::new(
                Code::WrongCount,
                name.span,
                format!("`{name}` is mapped more often than it can be assigned"),
            );
            self.report(fault.label(format!("its `count_range` is {}", outer.count_text())));
        }
        // Two names are a node and its requirement, unless both are selectable nodes.
        let is_selectable = |each: &Node| {
            each.text()
                .and_then(|name| node.service.nodes.get(name))
                .is_some_and(|own| own.is_selected)
        };
        let targets = match entry.value.items() {
            [first, second]
                if first.text().is_some()
                    && second.text().is_some()
                    && !(is_selectable(first) && is_selectable(second)) =>
            {
                std::slice::from_ref(&entry.value)
            }
            [] => std::slice::from_ref(&entry.value),
            all => all,
        };
        for target in targets {
            self.requirement_target(&name, outer, target, node.service);
        }
        Some(())
    }

    fn requirement_target(
        &mut self,
        name: &Name,
        outer: &EffectiveRequirement,
        target: &Node,
        service: &'p Service,
    ) -> Option<()> {
        if let Some(selected) = Name::of(target) {
            if !self.node_template(service, &selected)?.0.is_selected() {
                let fault = Fault::new(
                    Code::UnsuitableTarget,
                    target.span,
                    format!("`{selected}` is not a selectable node"),
                );
                self.report(
                    fault.help("give it `directives: [select]`, or name one of its requirements"),
                );
            }
            return Some(());
        }
        let (of, member) = self.template_member(target, "requirement", service)?;
        let table = &self.types.of_type(of)?.requirements;
        let inner =
            self.member(Code::UnknownMember, (self.types.name(of), "requirement"), table, &member)?;
        // The target is passed in whole, and may well have both capabilities.
        let (given, wanted) =
            (self.types.wanted_capability(outer), self.types.wanted_capability(inner));
        if !self.types.may_derive(given, wanted) && !self.types.may_derive(wanted, given) {
            let message = format!(
                "`{name}` asks for a `{}`, and `{member}` for a `{}`",
                self.types.name(given),
                self.types.name(wanted)
            );
            let fault = Fault::new(Code::UnmatchedRequirement, member.span, message)
                .label("the target must have both");
            self.report(self.tell_apart(fault, given, wanted));
        }
        Some(())
    }

    fn interface_mapping(&mut self, entry: &'p Entry, node: Substituted<'p>) -> Option<()> {
        let name = self.name_in(&entry.key, "the name of an interface")?;
        let interface = self.member(
            Code::UnknownMember,
            (node.name, "interface"),
            &node.effective.interfaces,
            &name,
        )?;
        if !entry.value.is_map() {
            return self.misshapen(&entry.value, "a map from operations to workflows");
        }
        for mapping in entry.value.entries() {
            let operation = self.name_in(&mapping.key, "the name of an operation")?;
            if interface.notifications.get(&operation).is_none() {
                self.member(
                    Code::UnknownMember,
                    (self.types.name(interface.of), "operation"),
                    &interface.operations,
                    &operation,
                );
            }
            let workflow = self.name_in(&mapping.value, "the name of a workflow")?;
            self.named_workflow(node.service, &workflow);
        }
        Some(())
    }
}
