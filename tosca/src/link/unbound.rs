//! Finds what the processor leaves without an implementation. A deployment would skip it silently.

use std::collections::{BTreeMap, BTreeSet};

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

type Gaps = FxHashMap<DefId, BTreeMap<MemberPath, Gap>>;

/// An operation or a signature that a link lacks an implementation for.
pub struct Need {
    pub definition: DefId,
    pub member: MemberPath,
    /// For each type that would run it, the subtypes of `definition` that it inherits it through.
    heirs: BTreeSet<Vec<DefId>>,
}

impl Need {
    fn always(definition: DefId, member: MemberPath) -> Self {
        Self { definition, member, heirs: BTreeSet::from([Vec::new()]) }
    }

    /// Whether more bundles would meet it. `is_bound` tells whether they bind its member on a type.
    pub fn is_met(&self, is_bound: impl Fn(DefId) -> bool) -> bool {
        is_bound(self.definition)
            || self.heirs.iter().all(|types| types.iter().any(|id| is_bound(*id)))
    }
}

/// One node or relationship that a service template creates.
struct Instance<'p> {
    id: DefId,
    /// Its template or assignment, which may bring implementations of its own.
    body: Option<&'p Node>,
}

impl<'p> Linker<'p> {
    /// What has no implementation. An operation stops a link, and a signature is a warning.
    pub fn needs(&self) -> Vec<Need> {
        let units = self.imported_units().into_iter().collect();
        self.needs_among(&units, &self.gaps(&units))
    }

    fn needs_among(&self, units: &FxHashSet<UnitId>, gaps: &Gaps) -> Vec<Need> {
        let is_service = self.program.document(self.program.root()).template.is_some();
        let mut needs = if is_service {
            self.used_gaps(gaps)
        } else {
            let all =
                gaps.iter().flat_map(|(id, gaps)| gaps.keys().map(move |member| (id, member)));
            all.map(|(id, member)| Need::always(*id, member.clone())).collect()
        };
        needs.extend(self.unbound_signatures(units, is_service));
        needs
    }

    pub(super) fn unbound_faults(&self) -> Vec<(FileId, Fault)> {
        let Some(processor) = &self.request.processor else { return Vec::new() };
        let units = self.imported_units().into_iter().collect();
        let gaps = self.gaps(&units);
        let mut needs = self.needs_among(&units, &gaps);
        needs.dedup_by(|one, other| {
            one.definition == other.definition && !one.member.is_operation()
        });
        let fault = |Need { definition: id, member, .. }: Need| {
            let fault = match gaps.get(&id).and_then(|gaps| gaps.get(&member)) {
                Some(gap) => self.gap_fault(id, gap, processor),
                None => self.function_fault(id, processor),
            };
            (self.program.file_of(id), fault)
        };
        needs.into_iter().map(fault).collect()
    }

    /// A bundle that binds several contracts imports them all, but only the root's imports count.
    pub(super) fn imported_units(&self) -> Vec<UnitId> {
        let units = self.reached_files().into_iter().map(|file| self.program.file(file).unit);
        units.collect::<BTreeSet<_>>().into_iter().collect()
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

    fn gaps(&self, units: &FxHashSet<UnitId>) -> Gaps {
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
        let mut gaps = Gaps::default();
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

    fn used_gaps(&self, gaps: &Gaps) -> Vec<Need> {
        let mut used: BTreeMap<(DefId, &MemberPath), BTreeSet<Vec<DefId>>> = BTreeMap::new();
        let templates = self.program.starts().filter(|_| !gaps.is_empty());
        for instance in templates.flat_map(|file| self.instances(file)) {
            let lineage: Vec<DefId> = self.program.lineage(instance.id).collect();
            for (depth, owner) in lineage.iter().enumerate() {
                for member in gaps.get(owner).into_iter().flat_map(BTreeMap::keys) {
                    let is_overridden =
                        lineage[..depth].iter().any(|nearer| self.is_implemented(*nearer, member));
                    if !is_overridden && self.runs(&instance, member) {
                        used.entry((*owner, member)).or_default().insert(lineage[..depth].to_vec());
                    }
                }
            }
        }
        let need = |((definition, member), heirs): ((_, &MemberPath), _)| Need {
            definition,
            member: member.clone(),
            heirs,
        };
        used.into_iter().map(need).collect()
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

    fn unbound_signatures(&self, units: &FxHashSet<UnitId>, only_called: bool) -> Vec<Need> {
        let program = self.program;
        let lacking = |id: DefId| {
            let function = program.definition(id);
            let keyed = function.signatures.iter().zip(signature_keys(function));
            keyed
                .filter(|(signature, _)| signature.implementation.is_none())
                .map(move |(_, key)| Need::always(id, MemberPath::Signature(key)))
                .filter(|need| !self.is_implemented(need.definition, &need.member))
        };
        let functions = program
            .definitions()
            .filter(|id| program.kind(*id) == Kind::Function && units.contains(&program.home(*id)));
        let mut unbound: Vec<Need> = functions.flat_map(lacking).collect();
        if only_called && !unbound.is_empty() {
            let calls = program
                .files()
                .flat_map(|file| program.document(file).calls.iter().map(move |call| (file, call)));
            let called: FxHashSet<DefId> = calls
                .filter_map(|(file, call)| program.resolve(file, Kind::Function, &call.name))
                .collect();
            unbound.retain(|need| called.contains(&need.definition));
        }
        unbound
    }

    fn function_fault(&self, id: DefId, processor: &str) -> Fault {
        let name = &self.program.definition(id).name;
        let message = format!("the function `{name}` is unbound for {processor}");
        Fault::new(Code::UnboundFunction, name.span, message)
            .help(format!("if {processor} has it built in, bind it to `builtin://{name}`"))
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
