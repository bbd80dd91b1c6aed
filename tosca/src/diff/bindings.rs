//! What changed in a bundle. Nothing imports one, so only what it binds can reach a template.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Change, Impact};
use crate::bind::{
    Bindings, Locations, MemberPath, Resolved, Site, SiteNames, implementations_in, signature_keys,
    unbound_sites,
};
use crate::model::{ArtifactUse, Bound, Name};
use crate::{DefId, FileId, Program, UnitId, keys};

/// Larger files are not read to be compared, so that a registry needs little memory for it.
const LARGEST_COMPARED: u64 = 16 << 20;

struct Side<'p> {
    program: &'p Program,
    locations: Locations<'p>,
    /// By the contract's name, without its version.
    bound: BTreeMap<(String, Site), Resolved<'p>>,
    /// The operations that each profile of the program says must have an implementation.
    required: FxHashSet<(UnitId, Site)>,
    /// The profiles of the program, by name. Of two versions, the one that is bound.
    contracts: FxHashMap<String, UnitId>,
}

fn unversioned(program: &Program, unit: UnitId) -> String {
    program.unit_name(unit).split(':').next().unwrap_or_default().to_owned()
}

impl<'p> Side<'p> {
    fn new(program: &'p Program) -> Self {
        let bindings = Bindings::of(program);
        let locations = Locations::new(program, &bindings);
        let mut names = SiteNames::new(program);
        let mut contracts: FxHashMap<String, UnitId> =
            program.units().map(|unit| (unversioned(program, unit), unit)).collect();
        let own = bindings.all.into_iter().filter(|binding| binding.file == program.root());
        let keyed = own.filter_map(|binding| {
            let site = names.site(binding.definition, binding.member.clone())?;
            let home = program.home(binding.definition);
            contracts.insert(unversioned(program, home), home);
            Some(((unversioned(program, home), site), binding))
        });
        let bound = keyed.collect();
        let entries = program.units().filter_map(|unit| Some((unit, program.entry(unit)?)));
        let required = entries.flat_map(|(unit, entry)| {
            unbound_sites(program.document(entry)).map(move |site| (unit, site))
        });
        Self { program, locations, bound, required: required.collect(), contracts }
    }

    fn processor(&self) -> Option<&'p str> {
        self.program.document(self.program.root()).metadata(keys::PROCESSOR)?.as_str()
    }

    /// Each location that a binding names, with the file that writes it.
    fn code(&self, binding: &Resolved<'p>) -> Vec<(FileId, &'p Name)> {
        let Bound::Implementation(implementation) = binding.bound else {
            return Vec::from_iter(self.locations.of(binding));
        };
        let location = |artifact: &'p ArtifactUse| match artifact {
            ArtifactUse::Inline(artifact) => Some((binding.file, artifact.file.as_ref()?)),
            ArtifactUse::Bare(name) => match self.locations.artifact(binding.definition, name) {
                Some((file, artifact)) => Some((file, artifact.file.as_ref()?)),
                None => Some((binding.file, name)),
            },
        };
        implementation.uses().filter_map(location).collect()
    }

    /// A file's bytes. `Err` if it is too large to compare, and `Ok(None)` if there is no such file.
    fn content(&self, (file, name): (FileId, &Name)) -> Result<Option<bytes::Bytes>, ()> {
        let Some(path) = self.locations.find(file, name) else { return Ok(None) };
        let files = &self.program.unit_of(file).files;
        let is_large = files.size(&path).is_some_and(|size| size > LARGEST_COMPARED);
        if is_large { Err(()) } else { Ok(files.read(&path).ok()) }
    }

    /// Whether the definition still has this member, and leaves it to a bundle.
    fn can_bind(&self, id: DefId, member: &MemberPath) -> bool {
        let (definition, of) = (self.program.definition(id), self.program.types().of(id));
        let is_there =
            match member {
                MemberPath::Signature(key) => signature_keys(definition).contains(key),
                // An artifact is the bundle's own, and goes with the code that named it.
                MemberPath::Artifact(_) => false,
                MemberPath::Operation { requirement, interface, is_notification, name } => {
                    let interfaces = match requirement {
                        Some(name) => of.requirements.get(name).map(|each| &each.interfaces),
                        None => Some(&of.interfaces),
                    };
                    let body = match interface {
                        Some(name) => interfaces.and_then(|all| all.get(name)).map(|each| &**each),
                        None => of.interface.as_deref(),
                    };
                    let table = body.map(|body| {
                        if *is_notification { &body.notifications } else { &body.operations }
                    });
                    table.is_some_and(|table| table.get(name).is_some())
                }
            };
        is_there && implementations_in(definition).all(|(own, _)| own != *member)
    }
}

pub(super) fn changes(old: &Program, new: &Program) -> Vec<Change> {
    let (old, new) = (Side::new(old), Side::new(new));
    let mut changes = Vec::new();
    let mut note = |site: &Site, impact, reason| {
        let member = match &site.member {
            MemberPath::Signature(key) => key.clone(),
            member => member.keys().join("."),
        };
        let (kind, definition) = (site.kind, site.definition.clone());
        changes.push(Change { impact, kind: Some(kind), definition, member: Some(member), reason });
    };
    // Many bindings may name one file.
    let mut file_changes = FxHashMap::default();
    let other_processor = old.processor().zip(new.processor()).filter(|(from, to)| from != to);
    for (key @ (contract, site), before) in &old.bound {
        if let Some((from, to)) = other_processor {
            note(
                site,
                Impact::Breaking,
                format!("the bundle is for {to}, and no longer for {from}"),
            );
            continue;
        }
        let Some(after) = new.bound.get(key) else {
            let (impact, reason) = dropped((&old, before), &new, contract, site);
            note(site, impact, reason);
            continue;
        };
        let (from, to) = (old.code(before), new.code(after));
        let reason = match (from.first(), to.first()) {
            (Some((_, from)), Some((_, to))) if from.text != to.text => {
                Some(format!("the binding changed from `{from}` to `{to}`"))
            }
            _ if before.bound.node() != after.bound.node() => {
                Some("the binding changed".to_owned())
            }
            _ => from.iter().zip(&to).find_map(|(from, to)| {
                let compare = || match (old.content(*from), new.content(*to)) {
                    (Ok(old), Ok(new)) => (old != new).then_some("changed"),
                    _ => Some("is too large to compare"),
                };
                let key = (from.0, &from.1.text, to.0, &to.1.text);
                let change = (*file_changes.entry(key).or_insert_with(compare))?;
                Some(format!("the bound file `{}` {change}", to.1))
            }),
        };
        reason.into_iter().for_each(|reason| note(site, Impact::Cosmetic, reason));
    }
    for (_, site) in new.bound.keys().filter(|key| !old.bound.contains_key(key)) {
        note(site, Impact::Compatible, "the binding was added".to_owned());
    }
    changes
}

/// Dropping a binding is safe only if a new version of the contract has no more need of it.
fn dropped(
    (old, binding): (&Side, &Resolved),
    new: &Side,
    contract: &str,
    site: &Site,
) -> (Impact, String) {
    let before = old.program.home(binding.definition);
    let moved_to = new.contracts.get(contract).copied();
    let moved_to =
        moved_to.filter(|after| new.program.unit_name(*after) != old.program.unit_name(before));
    let is_needless = |after: &UnitId| {
        let id = SiteNames::new(new.program).definition(*after, site);
        let is_waived = old.required.contains(&(before, site.clone()))
            && !new.required.contains(&(*after, site.clone()));
        is_waived || id.is_none_or(|id| !new.can_bind(id, &site.member))
    };
    match moved_to.filter(is_needless) {
        Some(after) => {
            let contract = new.program.unit_name(after);
            (
                Impact::Compatible,
                format!("the binding was dropped, and {contract} does not need it"),
            )
        }
        None => (Impact::Breaking, "the binding was dropped".to_owned()),
    }
}
