//! What a link of one release would use, for every processor at once.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use tosca::bind::MemberPath;

use crate::api::BoundElsewhere;
use crate::family::Family;
use crate::resolve::{BundleChoice, Plan, plan};
use crate::{PackageName, Processor, ReleaseId, ReleaseInfo, Role};

pub type SharedFamily = Arc<dyn AsRef<Family> + Send + Sync>;

/// Some of a registry's families.
#[derive(Clone, Default)]
pub struct Families(FxHashMap<String, SharedFamily>);

impl Families {
    pub fn insert(&mut self, name_key: String, family: SharedFamily) {
        self.0.insert(name_key, family);
    }

    pub fn get(&self, name: &PackageName) -> Option<&Family> {
        self.0.get(&name.key()).map(|family| (**family).as_ref())
    }

    pub fn release(&self, id: &ReleaseId) -> Option<&Arc<ReleaseInfo>> {
        self.get(&id.name)?.pick(&id.clone().into())
    }
}

/// A walk to every release that a link could use, for any processor. It stops for each family that it lacks.
pub struct Reach {
    pending: Vec<ReleaseId>,
    seen: FxHashSet<ReleaseId>,
    /// Bundles are left out, unless something depends on them.
    pub releases: Vec<Arc<ReleaseInfo>>,
}

impl Reach {
    pub fn new(root: &ReleaseInfo, third_parties: &[Arc<ReleaseInfo>]) -> Self {
        let mut reach =
            Self { pending: Vec::new(), seen: FxHashSet::default(), releases: Vec::new() };
        reach.add(root.id());
        for bundle in third_parties {
            bundle.dependencies.iter().for_each(|each| reach.add(each.id()));
        }
        reach
    }

    fn add(&mut self, id: ReleaseId) {
        if self.seen.insert(id.clone()) {
            self.pending.push(id);
        }
    }

    /// Walks as far as it can, and gives the names whose families it needs next. None means that it is done.
    pub fn advance(&mut self, families: &Families) -> BTreeSet<PackageName> {
        let mut waiting = Vec::new();
        while let Some(id) = self.pending.pop() {
            let Some(family) = families.get(&id.name) else {
                waiting.push(id);
                continue;
            };
            let Some(release) = families.release(&id) else { continue };
            for each in family.chosen_bundles(&id).into_iter().chain([release]) {
                each.dependencies.iter().for_each(|dependency| self.add(dependency.id()));
            }
            self.releases.push(release.clone());
        }
        self.pending = waiting;
        self.pending.iter().map(|id| id.name.clone()).collect()
    }
}

/// What stops a link, whatever is bound.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Compromised(ReleaseId),
    Removed(ReleaseId),
    /// `bundle` names artifacts of `required`, which is not chosen. If the chosen ones define some
    /// of its artifacts, they may be the ones that are named.
    Requires {
        bundle: ReleaseId,
        required: ReleaseId,
        is_certain: bool,
    },
    /// Both bind one thing.
    Overlap(ReleaseId, ReleaseId),
}

/// One way to link a release.
pub struct Linking {
    pub processor: Processor,
    /// The third party's bundle that `--bundle` names.
    pub named: Option<Arc<ReleaseInfo>>,
    /// Each contract of the closure with each bundle that is chosen for it.
    pub chosen: Vec<(ReleaseId, Arc<ReleaseInfo>)>,
    pub obstacles: Vec<Obstacle>,
}

pub struct Portability {
    /// With no bundles.
    pub portable: Linking,
    /// The processors that have a bundle in the closure, by name, and then the third parties.
    pub linkings: Vec<Linking>,
    /// For each release of the closure, the operations that any bundle binds.
    pub bound: Vec<(ReleaseId, Vec<BoundElsewhere>)>,
}

/// A release, and the bundles that each processor gets for it.
type ByProcessor<'a> = (&'a Arc<ReleaseInfo>, BTreeMap<&'a Processor, Vec<&'a Arc<ReleaseInfo>>>);

impl Portability {
    /// `families` has all that a [`Reach`] asks for.
    pub fn new(
        root: &Arc<ReleaseInfo>,
        third_parties: &[Arc<ReleaseInfo>],
        families: &Families,
    ) -> Self {
        let mut reach = Reach::new(root, third_parties);
        reach.advance(families);
        let mut reached: FxHashMap<String, Vec<ByProcessor>> = FxHashMap::default();
        for release in &reach.releases {
            let mut bundles: BTreeMap<_, Vec<_>> = BTreeMap::new();
            let family = families.get(&release.name);
            for bundle in family.iter().flat_map(|family| family.chosen_bundles(&release.id())) {
                bundle
                    .processor
                    .iter()
                    .for_each(|own| bundles.entry(own).or_default().push(bundle));
            }
            reached.entry(release.name.key()).or_default().push((release, bundles));
        }
        // A plan reads every bundle in a family, so each processor is shown only its own.
        let plan_for = |processor: &Processor, named: &[Arc<ReleaseInfo>]| {
            let choice = BundleChoice { processor: Some(processor), named, reach: None };
            plan(std::slice::from_ref(root), choice, |name| {
                let (key, mut family) = (name.key(), Family::default());
                for (release, bundles) in reached.get(&key)? {
                    family.insert(&key, release);
                    let own: Vec<_> = match processor.is_portable() {
                        true => bundles.values().flatten().collect(),
                        false => bundles.get(processor).into_iter().flatten().collect(),
                    };
                    own.into_iter().for_each(|bundle| family.insert(&key, bundle));
                }
                Some(Arc::new(family))
            })
        };
        let unbound = plan_for(&Processor::portable(), &[]);
        let closure: FxHashSet<ReleaseId> =
            unbound.packages.iter().map(|each| each.release.id()).collect();
        let in_closure = reached.values().flatten().filter(|(own, _)| closure.contains(&own.id()));
        let processors: BTreeSet<&Processor> =
            in_closure.flat_map(|(_, bundles)| bundles.keys().copied()).collect();
        let named =
            third_parties.iter().filter_map(|own| Some((own.processor.as_ref()?, Some(own))));
        let linking = |(processor, named): (&Processor, Option<&Arc<ReleaseInfo>>)| {
            let plan = plan_for(processor, named.map_or(&[], std::slice::from_ref));
            Linking::new(processor.clone(), named.cloned(), &plan, families)
        };
        Self {
            portable: Linking::new(Processor::portable(), None, &unbound, families),
            linkings: processors
                .into_iter()
                .map(|own| (own, None))
                .chain(named)
                .map(linking)
                .collect(),
            bound: (unbound.packages.into_iter())
                .map(|each| (each.release.id(), each.bound_elsewhere))
                .collect(),
        }
    }
}

impl Linking {
    fn new(
        processor: Processor,
        named: Option<Arc<ReleaseInfo>>,
        plan: &Plan,
        families: &Families,
    ) -> Self {
        let releases = || plan.packages.iter().map(|each| &each.release);
        let by_id: FxHashMap<ReleaseId, _> = releases().map(|each| (each.id(), each)).collect();
        let chosen = plan.packages.iter().flat_map(|contract| {
            let bundles = contract.bundles.iter().filter_map(|id| by_id.get(id));
            bundles.map(|bundle| (contract.release.id(), Arc::clone(bundle)))
        });
        let chosen: Vec<_> = chosen.collect();
        let compromised = releases().filter(|release| release.compromised);
        let mut obstacles: Vec<Obstacle> = compromised
            .map(|release| Obstacle::Compromised(release.id()))
            .chain(plan.missing.iter().cloned().map(Obstacle::Removed))
            .collect();
        let mut binders = FxHashMap::default();
        for (contract, bundle) in &chosen {
            let rivals =
                bundle.sites(contract).map(|site| binders.insert((contract, site), bundle));
            let rival = rivals.fold(None, Option::or);
            obstacles.extend(rival.map(|rival| Obstacle::Overlap(rival.id(), bundle.id())));
        }
        for (_, bundle) in &chosen {
            for required in bundle.dependencies.iter().filter(|each| each.role == Role::Requires) {
                let bindings =
                    families.release(&required.id()).map_or(&[][..], |own| &own.bindings);
                let defined: Vec<bool> = (bindings.iter())
                    .filter(|each| matches!(each.site.member, MemberPath::Artifact(_)))
                    .map(|each| binders.contains_key(&(&each.contract, &each.site)))
                    .collect();
                if defined.contains(&false) {
                    let (bundle, required) = (bundle.id(), required.id());
                    let is_certain = !defined.contains(&true);
                    obstacles.push(Obstacle::Requires { bundle, required, is_certain });
                }
            }
        }
        obstacles.dedup();
        Self { processor, named, chosen, obstacles }
    }
}
