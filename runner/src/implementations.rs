//! Where one processor's code for each signature is.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use tosca::bind::{Bindings, Locations, MemberPath, Runtime, Site, SiteNames, implementations_in};
use tosca::model::Name;
use tosca::{DefId, FileId, Kind, Program, Unit, UnitId, path};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Code {
    /// By its path in the unit.
    File(String),
    /// A path at which the unit has no file.
    Missing(String),
    /// A file in a repository, which toscapkg does not fetch.
    Elsewhere(String),
    Address(Runtime, String),
}

#[derive(Clone)]
pub(crate) struct Implementation {
    /// The name of the bundle, or of the mixed profile, that has it.
    pub owner: String,
    pub unit: Arc<Unit>,
    pub code: Code,
    /// It is from a path that the user gave, which is consent to run it.
    pub is_users: bool,
    is_preferred: bool,
}

/// Where a bundle is from, which decides whether its code may run unasked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provenance {
    /// From anywhere but the paths that the user gave.
    Foreign,
    Given,
    /// Split off a mixed profile that was given.
    SplitOff,
}

type ProvenanceOf<'a> = &'a dyn Fn(&Arc<Unit>) -> Provenance;

/// A build copies files into `embedded/` from URLs, and from outside the path that was given.
fn is_embedded(path: &str) -> bool {
    path.starts_with("embedded/") || path::leaves_package(path)
}

/// A contract's name, one of its signatures, and the code for that.
type Entry = (String, Site, Implementation);

/// By the names of contracts and sites, so one table serves every program that imports them.
#[derive(Default)]
pub struct Implementations {
    by_contract: FxHashMap<String, FxHashMap<Site, Implementation>>,
    /// A message for each signature that two bundles bind.
    pub conflicts: Vec<String>,
}

struct Collector<'p> {
    program: &'p Program,
    locations: Locations<'p>,
    names: SiteNames<'p>,
}

impl<'p> Collector<'p> {
    fn new(program: &'p Program, bindings: &Bindings<'p>) -> Self {
        let (locations, names) = (Locations::new(program, bindings), SiteNames::new(program));
        Self { program, locations, names }
    }

    fn entry(&mut self, id: DefId, member: MemberPath, found: Implementation) -> Option<Entry> {
        Some((self.program.unit_name(self.program.home(id)), self.names.site(id, member)?, found))
    }

    fn implementation(&self, (file, name): (FileId, &Name), is_users: bool) -> Implementation {
        let is_in_repository = || {
            let mut written = self.locations.in_file(file).into_iter();
            written.any(|location| location.in_repository && location.name.span == name.span)
        };
        let code = match (Runtime::of(name), self.locations.find(file, name)) {
            (Ok(Runtime::File), Some(path)) => Code::File(path),
            (Ok(Runtime::File), None) if !is_in_repository() => Code::Missing(name.to_string()),
            (Ok(Runtime::File) | Err(_), _) => Code::Elsewhere(name.to_string()),
            (Ok(runtime), _) => Code::Address(runtime, name.to_string()),
        };
        let is_foreign = matches!(&code, Code::File(path) if is_embedded(path));
        Implementation {
            owner: self.program.unit_name(self.program.file(file).unit),
            unit: self.program.unit_of(file).clone(),
            is_users: is_users && !is_foreign,
            is_preferred: false,
            code,
        }
    }
}

impl Implementations {
    /// Adds what the bundles in `program` bind.
    pub fn add_bundles(&mut self, program: &Program, provenance: ProvenanceOf) {
        self.add_named(program, provenance, false);
    }

    /// The same for a bundle that was just split off. Users know it only by its mixed profile's name.
    pub fn add_split(&mut self, program: &Program, provenance: ProvenanceOf) {
        self.add_named(program, provenance, true);
    }

    fn add_named(&mut self, program: &Program, provenance: ProvenanceOf, is_split: bool) {
        let bindings = Bindings::of(program);
        let mut collector = Collector::new(program, &bindings);
        let mut by_bundle: IndexMap<FileId, Vec<Entry>> = IndexMap::new();
        for binding in bindings.all.iter().filter(|each| is_signature(&each.member)) {
            let Some(written) = collector.locations.of(binding) else { continue };
            let is_own = |file| !is_embedded(&program.file(file).path);
            let is_users = match provenance(program.unit_of(written.0)) {
                Provenance::Foreign => false,
                Provenance::Given => is_own(written.0),
                // Whoever wrote the function also chose its code, which may be an address.
                Provenance::SplitOff => is_own(program.file_of(binding.definition)),
            };
            let mut found = collector.implementation(written, is_users);
            if is_split && binding.file == program.root() {
                found.owner = program.unit_name(program.home(binding.definition));
            }
            let entry = collector.entry(binding.definition, binding.member.clone(), found);
            by_bundle.entry(binding.file).or_default().extend(entry);
        }
        for entries in by_bundle.into_values() {
            let is_displaced = |(contract, site, _): &Entry| {
                self.get(contract, site).is_some_and(|first| first.is_preferred)
            };
            if !entries.iter().any(is_displaced) {
                entries.into_iter().for_each(|entry| self.add(entry));
            }
        }
    }

    /// The bundles so far take the place of any later one that they overlap.
    pub fn prefer_these(&mut self) {
        let all = self.by_contract.values_mut().flat_map(FxHashMap::values_mut);
        all.for_each(|each| each.is_preferred = true);
    }

    /// Adds what the functions of `unit`, a mixed profile's sources, implement themselves.
    pub fn add_mixed(&mut self, program: &Program, unit: UnitId) {
        let mut collector = Collector::new(program, &Bindings::default());
        for id in program.definitions_of(unit).filter(|id| program.kind(*id) == Kind::Function) {
            for (member, code) in implementations_in(program.definition(id)) {
                if let Some(written) = collector.locations.primary(program.file_of(id), id, code) {
                    let found = collector.implementation(written, false);
                    collector.entry(id, member, found).into_iter().for_each(|each| self.add(each));
                }
            }
        }
    }

    fn add(&mut self, (contract, site, new): Entry) {
        let (owner, title) = (new.owner.clone(), site.title());
        let first = self.by_contract.entry(contract).or_default().entry(site).or_insert(new);
        if first.owner != owner {
            self.conflicts.push(format!("{} and {owner} both bind `{title}`", first.owner));
        }
    }

    /// Lets `name` stand for `contract`, as for a profile whose own text gives no version.
    pub fn alias(&mut self, name: &str, contract: &str) {
        if let Some(bound) = self.by_contract.get(contract).cloned() {
            self.by_contract.entry(name.to_owned()).or_insert(bound);
        }
    }

    /// The names of the bundles that bind a function of `contract`, in order.
    pub fn bundles_of(&self, contract: &str) -> Vec<&str> {
        let bound = self.by_contract.get(contract).into_iter().flat_map(FxHashMap::values);
        Vec::from_iter(std::collections::BTreeSet::from_iter(bound.map(|each| &*each.owner)))
    }

    pub(crate) fn get(&self, contract: &str, site: &Site) -> Option<&Implementation> {
        self.by_contract.get(contract)?.get(site)
    }
}

fn is_signature(member: &MemberPath) -> bool {
    matches!(member, MemberPath::Signature(_))
}
