//! Links contracts with one processor's bundles, into plain TOSCA.

mod budget;
mod contents;
mod flat;
mod flat_names;
mod layout;
mod provided;
mod render;
mod shipped;
mod unbound;

pub use contents::{LinkedFolder, LinkedPackage};
pub(crate) use flat::joined_library;
use rustc_hash::{FxHashMap, FxHashSet};
pub use unbound::Need;

use crate::bind::{Bindings, Locations, MemberPath, Resolved, Site};
use crate::check::Valid;
use crate::{Code, DefId, Fault, FileId, Program, Report, UnitId};

/// The use of a bundle for one of the contracts that it binds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Choice {
    pub bundle: UnitId,
    pub contract: UnitId,
}

/// A site that bundles other than the chosen ones bind.
#[derive(Clone, Debug)]
pub struct BoundElsewhere {
    pub contract: UnitId,
    pub site: Site,
    pub processors: Vec<String>,
    /// The contract's own publisher binds it, so it must have an implementation.
    pub required: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// `None` binds nothing and says nothing.
    pub processor: Option<String>,
    pub choices: Vec<Choice>,
    pub elsewhere: Vec<BoundElsewhere>,
    /// The root is a service, whose files lie at the top of a tree even if it is a release.
    pub is_service: bool,
    /// The root's files and folders that its `TOSCA.meta` lists. A flat layout keeps them.
    pub listed: Vec<String>,
}

pub struct Linker<'p> {
    program: &'p Program,
    request: &'p Request,
    locations: Locations<'p>,
    /// The chosen bindings.
    bound: FxHashMap<DefId, Vec<Resolved<'p>>>,
    /// The chosen binding of each site.
    binders: FxHashMap<(DefId, MemberPath), Resolved<'p>>,
    faults: Vec<(FileId, Fault)>,
}

impl<'p> Linker<'p> {
    /// `program` has what is to be linked as its root, and the bundles as further roots.
    pub fn new(program: Valid<'p>, request: &'p Request) -> Self {
        let program = program.program();
        let mut bindings = Bindings::of(program);
        let choices: FxHashSet<&Choice> = request.choices.iter().collect();
        bindings.all.retain(|binding| {
            choices.contains(&Choice {
                bundle: program.file(binding.file).unit,
                contract: program.home(binding.definition),
            })
        });
        let locations = Locations::new(program, &bindings);
        let Bindings { all, mut faults } = bindings;
        let mut bound: FxHashMap<DefId, Vec<Resolved>> = FxHashMap::default();
        let mut binders = FxHashMap::default();
        for binding in all {
            let site = (binding.definition, binding.member.clone());
            if let Some(first) = binders.insert(site, binding.clone()) {
                let fault =
                    Fault::new(Code::DuplicateBinding, binding.span, "two bundles bind this")
                        .note(format!(
                            "the other is {}",
                            program.unit_name(program.file(first.file).unit)
                        ))
                        .help("link with one of them: there is no precedence");
                faults.push((binding.file, fault));
            }
            bound.entry(binding.definition).or_default().push(binding);
        }
        Self { program, request, locations, bound, binders, faults }
    }

    /// The faults of the link. If none is an error, the layouts may be written.
    pub fn report(&self) -> Report {
        let found = self.program.load_faults().iter().chain(&self.faults).cloned();
        found
            .chain(self.unbound_faults())
            .chain(self.missing_artifacts())
            .map(|(file, fault)| self.program.diagnose(file, fault))
            .collect()
    }

    /// A bundle may name an artifact of an ancestor's bundle, which may not be among those chosen.
    fn missing_artifacts(&self) -> Vec<(FileId, Fault)> {
        let bindings = self.bound.values().flatten();
        let bare =
            bindings.flat_map(|binding| binding.bare_names().map(move |name| (binding, name)));
        let missing = bare.filter(|(binding, name)| {
            crate::path::scheme(name).is_none()
                && self.locations.artifact(binding.definition, name).is_none()
                && self.locations.find(binding.file, name).is_none()
        });
        let fault = |(binding, name): (&Resolved, &crate::model::Name)| {
            let fault = Fault::new(
                Code::UnboundOperation,
                name.span,
                format!("no chosen bundle defines the artifact `{name}`"),
            );
            (binding.file, fault.help("add the bundle that this one requires, with `--bundle`"))
        };
        missing.map(fault).collect()
    }

    fn bundles_of(&self, contract: UnitId) -> impl Iterator<Item = UnitId> {
        self.request
            .choices
            .iter()
            .filter(move |choice| choice.contract == contract)
            .map(|choice| choice.bundle)
    }

    fn is_bundle(&self, unit: UnitId) -> bool {
        self.program
            .entry(unit)
            .is_some_and(|entry| self.program.document(entry).bindings.is_some())
    }
}
