//! Finds what the processor leaves without an implementation. A deployment would skip it silently.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Linker;
use crate::bind::{
    MemberPath, Resolved, Site, SiteNames, operation_at, signature_keys, unbound_sites,
};
use crate::yaml::Node;
use crate::{Code, DefId, Fault, FileId, Kind, UnitId};

/// An operation that needs an implementation and has none.
struct Gap {
    site: Site,
    /// The processors that do bind it.
    processors: Vec<String>,
}

/// One node or relationship that a service template creates.
struct Instance<'p> {
    id: DefId,
    /// Its template or assignment, which may bring implementations of its own.
    body: Option<&'p Node>,
}

impl<'p> Linker<'p> {
    pub(super) fn unbound_faults(&self) -> Vec<(FileId, Fault)> {
        let Some(processor) = &self.request.processor else { return Vec::new() };
        let units = self.imported_units().into_iter().collect();
        let gaps = self.gaps(&units);
        let is_service = self.program.document(self.program.root()).template.is_some();
        let used = is_service.then(|| self.used_gaps(&gaps));
        let all = gaps.iter().flat_map(|(id, gaps)| gaps.values().map(move |gap| (*id, gap)));
        let reported = all.filter(|(id, gap)| {
            used.as_ref().is_none_or(|used| used.contains(&(*id, &gap.site.member)))
        });
        let mut faults: Vec<_> = reported
            .map(|(id, gap)| (self.program.file_of(id), self.gap_fault(id, gap, processor)))
            .collect();
        faults.extend(self.unbound_functions(&units, processor, is_service));
        faults
    }

    /// A bundle that binds several contracts imports them all, but only the root's imports count.
    pub(super) fn imported_units(&self) -> Vec<UnitId> {
        let units = self.reached_files().into_iter().map(|file| self.program.file(file).unit);
        units.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    /// Whether the bound operation would inherit an implementation if the binding were left out.
    pub(super) fn overrides_code(&self, binding: &Resolved<'p>) -> bool {
        let (program, id) = (self.program, binding.definition);
        let MemberPath::Operation { requirement, interface, is_notification, name } =
            &binding.member
        else {
            return false;
        };
        let at = |interface| MemberPath::Operation {
            requirement: None,
            interface,
            is_notification: *is_notification,
            name: name.clone(),
        };
        let of = program.types().of(id);
        let requirement = requirement.as_ref().and_then(|name| of.requirements.get(name));
        let interfaces = requirement.map_or(&of.interfaces, |each| &each.interfaces);
        let relationship = requirement.and_then(|each| each.relationship.id());
        let interface_type = interface.as_ref().and_then(|name| interfaces.get(name)?.of.id());
        let inherited = [
            (program.parent_type(id), binding.member.clone()),
            (relationship, at(interface.clone())),
            (interface_type, at(None)),
        ];
        inherited.into_iter().any(|(nearest, member)| {
            nearest.into_iter().flat_map(|id| program.lineage(id)).any(|owner| {
                match self.binders.get(&(owner, member.clone())) {
                    Some(other) => !self.locations.is_builtin(other),
                    None => self.is_implemented(owner, &member),
                }
            })
        })
    }

    fn is_implemented(&self, id: DefId, member: &MemberPath) -> bool {
        self.binders.contains_key(&(id, member.clone()))
            || operation_at(self.program.definition(id), member)
                .is_some_and(|operation| operation.implementation.is_some())
    }

    fn gaps(&self, units: &FxHashSet<UnitId>) -> FxHashMap<DefId, BTreeMap<MemberPath, Gap>> {
        let program = self.program;
        let entries = units.iter().filter_map(|unit| Some((*unit, program.entry(*unit)?)));
        let listed = entries.flat_map(|(unit, entry)| {
            unbound_sites(program.document(entry)).map(move |site| (unit, site))
        });
        let elsewhere = self.request.elsewhere.iter().filter(|each| units.contains(&each.contract));
        let processors: FxHashMap<_, _> =
            elsewhere.clone().map(|each| ((each.contract, &each.site), &each.processors)).collect();
        let required =
            elsewhere.filter(|each| each.required).map(|each| (each.contract, each.site.clone()));
        let names = SiteNames::new(program);
        let mut gaps: FxHashMap<DefId, BTreeMap<MemberPath, Gap>> = FxHashMap::default();
        for (unit, site) in listed.chain(required).filter(|(_, site)| site.member.is_operation()) {
            if let Some(id) =
                names.definition(unit, &site).filter(|id| !self.is_implemented(*id, &site.member))
            {
                let processors =
                    processors.get(&(unit, &site)).map_or_else(Vec::new, |all| (*all).clone());
                gaps.entry(id).or_default().insert(site.member.clone(), Gap { site, processors });
            }
        }
        gaps
    }

    fn gap_fault(&self, id: DefId, gap: &Gap, processor: &str) -> Fault {
        let definition = self.program.definition(id);
        let span = operation_at(definition, &gap.site.member)
            .map_or(definition.name.span, |operation| operation.name.span);
        let contract = self.program.unit_name(self.program.home(id));
        let others = if gap.processors.is_empty() {
            "no processor".to_owned()
        } else {
            gap.processors.join(", ")
        };
        let message = format!(
            "`{}` of {contract} is unbound for {processor} (bound for: {others})",
            gap.site.title()
        );
        let help = format!(
            "use another processor, or write a bundle: \
             `toscapkg init DIR --implements {contract} --processor {processor}`"
        );
        Fault::new(Code::UnboundOperation, span, message)
            .label("a deployment would skip this operation")
            .help(help)
    }

    fn used_gaps<'g>(
        &self,
        gaps: &'g FxHashMap<DefId, BTreeMap<MemberPath, Gap>>,
    ) -> FxHashSet<(DefId, &'g MemberPath)> {
        let mut used = FxHashSet::default();
        let templates = self.program.starts().filter(|_| !gaps.is_empty());
        for instance in templates.flat_map(|file| self.instances(file)) {
            let lineage: Vec<DefId> = self.program.lineage(instance.id).collect();
            for (depth, owner) in lineage.iter().enumerate() {
                for member in gaps.get(owner).into_iter().flat_map(BTreeMap::keys) {
                    let is_overridden =
                        lineage[..depth].iter().any(|nearer| self.is_implemented(*nearer, member));
                    if !is_overridden && self.runs(&instance, member) {
                        used.insert((*owner, member));
                    }
                }
            }
        }
        used
    }

    /// Whether the instance has the operation at all, and does not implement it itself.
    fn runs(&self, instance: &Instance, member: &MemberPath) -> bool {
        let MemberPath::Operation { requirement, interface, is_notification, name } = member else {
            return false;
        };
        let implements = |body: &Node| {
            let assigned =
                interface.as_ref().and_then(|interface| body.get("interfaces")?.get(interface));
            let group = assigned.map(|each| {
                each.get(if *is_notification { "notifications" } else { "operations" })
                    .unwrap_or(each)
            });
            group
                .and_then(|group| group.get(name))
                .is_some_and(|own| own.text().is_some() || own.get("implementation").is_some())
        };
        let Some(requirement) = requirement else { return !instance.body.is_some_and(implements) };
        let assignments: Vec<&Node> = assignments(instance.body, requirement).collect();
        if assignments.is_empty() {
            let definition = self.program.types().of(instance.id).requirements.get(requirement);
            return definition.is_some_and(|definition| definition.count.0 > 0);
        }
        !assignments.iter().all(|assignment| assignment.get("relationship").is_some_and(implements))
    }

    fn instances(&self, file: FileId) -> Vec<Instance<'p>> {
        let program = self.program;
        let Some(template) = &program.document(file).template else { return Vec::new() };
        let section = |name| template.get(name).map_or(&[][..], Node::entries);
        let typed = |kind, body: &'p Node| {
            Some(Instance {
                id: program.resolve(file, kind, body.get("type")?.text()?)?,
                body: Some(body),
            })
        };
        let mut instances: Vec<Instance> = section("relationship_templates")
            .iter()
            .filter_map(|entry| typed(Kind::Relationship, &entry.value))
            .collect();
        instances
            .extend(section("groups").iter().filter_map(|entry| typed(Kind::Group, &entry.value)));
        for body in section("node_templates").iter().map(|entry| &entry.value) {
            // A node that is only selected or substituted runs none of its type's implementations.
            let directives = body.get("directives").map_or(&[][..], Node::items);
            let is_delegated =
                |directive: &Node| matches!(directive.text(), Some("select" | "substitute"));
            let is_created = directives.is_empty() || !directives.iter().all(is_delegated);
            let copied = || {
                typed(Kind::Node, template.get("node_templates")?.get(body.get("copy")?.text()?)?)
            };
            if let Some(node) = typed(Kind::Node, body).or_else(copied).filter(|_| is_created) {
                instances.extend(self.relationships(file, node.id, body));
                instances.push(node);
            }
        }
        let types: FxHashSet<DefId> = instances.iter().map(|instance| instance.id).collect();
        let interfaces = types.iter().flat_map(|id| program.types().of(*id).interfaces.members());
        let interface_types: FxHashSet<DefId> =
            interfaces.filter_map(|each| each.of.id()).collect();
        instances
            .into_iter()
            .chain(interface_types.into_iter().map(|id| Instance { id, body: None }))
            .collect()
    }

    fn relationships(&self, file: FileId, node_type: DefId, body: &'p Node) -> Vec<Instance<'p>> {
        let program = self.program;
        let mut instances = Vec::new();
        for requirement in program.types().of(node_type).requirements.members() {
            let mut bodies: Vec<Option<&Node>> = assignments(Some(body), &requirement.name)
                .map(|each| each.get("relationship"))
                .collect();
            if bodies.is_empty() && requirement.count.0 > 0 {
                bodies.push(None);
            }
            for body in bodies {
                let id = match body.and_then(|body| body.get("type").unwrap_or(body).text()) {
                    // If it names no type, it names a relationship template, which is counted by itself.
                    Some(name) => program.resolve(file, Kind::Relationship, name),
                    None => requirement.relationship.id(),
                };
                instances.extend(id.map(|id| Instance { id, body }));
            }
        }
        instances
    }

    fn unbound_functions(
        &self,
        units: &FxHashSet<UnitId>,
        processor: &str,
        only_called: bool,
    ) -> Vec<(FileId, Fault)> {
        let program = self.program;
        let lacks_implementation = |id: &DefId| {
            let function = program.definition(*id);
            function.signatures.iter().zip(signature_keys(function)).any(|(signature, key)| {
                signature.implementation.is_none()
                    && !self.is_implemented(*id, &MemberPath::Signature(key))
            })
        };
        let functions = program
            .definitions()
            .filter(|id| program.kind(*id) == Kind::Function && units.contains(&program.home(*id)));
        let mut unbound: Vec<DefId> = functions.filter(lacks_implementation).collect();
        if only_called && !unbound.is_empty() {
            let calls = program
                .files()
                .flat_map(|file| program.document(file).calls.iter().map(move |call| (file, call)));
            let called: FxHashSet<DefId> = calls
                .filter_map(|(file, call)| program.resolve(file, Kind::Function, &call.name))
                .collect();
            unbound.retain(|id| called.contains(id));
        }
        let fault = |id: DefId| {
            let name = &program.definition(id).name;
            let fault = Fault::new(
                Code::UnboundFunction,
                name.span,
                format!("the function `{name}` is unbound for {processor}"),
            );
            (
                program.file_of(id),
                fault
                    .help(format!("if {processor} has it built in, bind it to `builtin://{name}`")),
            )
        };
        unbound.into_iter().map(fault).collect()
    }
}

fn assignments<'n>(
    template: Option<&'n Node>,
    requirement: &str,
) -> impl Iterator<Item = &'n Node> {
    template
        .and_then(|body| body.get("requirements"))
        .into_iter()
        .flat_map(Node::items)
        .filter_map(move |item| item.get(requirement))
}
