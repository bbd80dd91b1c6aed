//! Works out an import closure, and chooses each contract's bundles.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::api::BoundElsewhere;
use crate::family::Family;
use crate::{PackageKind, PackageName, Prefix, Processor, ReleaseId, ReleaseInfo, Role, Summary};

/// Which bundles a closure gets.
#[derive(Clone, Copy, Default)]
pub struct BundleChoice<'a> {
    /// `None` chooses no bundles.
    pub processor: Option<&'a Processor>,
    /// Chosen whoever published them, in place of those that they overlap.
    pub named: &'a [Arc<ReleaseInfo>],
    /// The plan tells nothing of unchosen bundles outside this prefix but what they bind.
    pub reach: Option<&'a Prefix>,
}

pub struct Planned {
    pub release: Arc<ReleaseInfo>,
    pub bundles: Vec<ReleaseId>,
    pub bound_elsewhere: Vec<BoundElsewhere>,
}

#[derive(Default)]
pub struct Plan {
    /// Dependencies first.
    pub packages: Vec<Planned>,
    /// The releases that no family had. The plan is whole only if there is none.
    pub missing: Vec<ReleaseId>,
}

enum Step<F> {
    /// A release that is asked for by itself brings the bundles that it requires.
    Enter {
        id: ReleaseId,
        is_asked_for: bool,
    },
    Finish(Arc<ReleaseInfo>, Option<Arc<F>>),
}

/// The closure of `roots`, among the families that `family` gives.
pub fn plan<F: AsRef<Family>>(
    roots: &[Arc<ReleaseInfo>],
    choice: BundleChoice,
    mut family: impl FnMut(&PackageName) -> Option<Arc<F>>,
) -> Plan {
    let enter = |id, is_asked_for| Step::Enter { id, is_asked_for };
    let mut steps: Vec<Step<F>> = roots.iter().rev().map(|root| enter(root.id(), true)).collect();
    let (mut plan, mut entered, mut later) = (Plan::default(), FxHashSet::default(), Vec::new());
    let mut chosen: FxHashMap<ReleaseId, Arc<ReleaseInfo>> = FxHashMap::default();
    // Bundles wait until all that is open has finished, since one may bind a contract that is still open.
    while let Some(step) = steps.pop().or_else(|| {
        steps.extend(later.drain(..).rev());
        steps.pop()
    }) {
        match step {
            Step::Enter { id, .. } if !entered.insert(id.clone()) => {}
            Step::Enter { id, is_asked_for } => {
                // A chosen bundle came with its contract's family, and needs none of its own.
                let found = chosen.get(&id).map(|bundle| (bundle.clone(), None)).or_else(|| {
                    let family = family(&id.name)?;
                    let release = (*family).as_ref().pick(&id.clone().into())?.clone();
                    Some((release, Some(family)))
                });
                let Some((release, family)) = found else {
                    plan.missing.push(id);
                    continue;
                };
                steps.push(Step::Finish(release.clone(), family));
                for dependency in release.dependencies.iter().rev() {
                    let is_required = dependency.role == Role::Requires;
                    if is_asked_for || !is_required {
                        steps.push(enter(dependency.id(), is_required));
                    }
                }
            }
            Step::Finish(release, family) => {
                let family = family.as_deref().filter(|_| release.kind != PackageKind::Bundle);
                let (bundles, bound_elsewhere) = family
                    .map(|family| choice.bundles_of(&release.id(), family.as_ref()))
                    .unwrap_or_default();
                let ids: Vec<ReleaseId> = bundles.iter().map(|bundle| bundle.id()).collect();
                later.extend(ids.iter().map(|id| enter(id.clone(), false)));
                chosen.extend(ids.iter().cloned().zip(bundles));
                plan.packages.push(Planned { release, bundles: ids, bound_elsewhere });
            }
        }
    }
    plan
}

/// Whether `own`, which the user chose, takes the place of `other` as a bundle of `contract`.
pub fn displaces(own: &Summary, other: &Summary, contract: &ReleaseId) -> bool {
    own.name == other.name || !own.overlap(other, contract).is_empty()
}

impl BundleChoice<'_> {
    /// The bundles for `contract`, and the operations that only the others bind.
    fn bundles_of(
        &self,
        contract: &ReleaseId,
        family: &Family,
    ) -> (Vec<Arc<ReleaseInfo>>, Vec<BoundElsewhere>) {
        let Some(processor) = self.processor else { return Default::default() };
        let named = || self.named.iter().filter(|bundle| bundle.standing.contains_key(contract));
        let is_displaced =
            |bundle: &ReleaseInfo| named().any(|own| displaces(own, bundle, contract));
        let (chosen, others): (Vec<_>, Vec<_>) =
            family.chosen_bundles(contract).into_iter().partition(|bundle| {
                bundle.processor.as_ref() == Some(processor) && !is_displaced(bundle)
            });
        let chosen: Vec<Arc<ReleaseInfo>> = chosen.into_iter().chain(named()).cloned().collect();
        let bound: FxHashSet<_> = chosen.iter().flat_map(|bundle| bundle.sites(contract)).collect();
        let elsewhere = others.into_iter().flat_map(|bundle| {
            let required = bundle.is_from_owner_of(contract);
            let is_in_reach = self.reach.is_none_or(|prefix| prefix.covers(&bundle.name));
            let sites = bundle.sites(contract);
            let left_out = sites.filter(|site| site.member.is_operation() && !bound.contains(site));
            left_out.map(move |site| BoundElsewhere {
                site: site.clone(),
                processors: Vec::from_iter(bundle.processor.clone().filter(|_| is_in_reach)),
                required,
            })
        });
        let elsewhere = BoundElsewhere::merged(elsewhere);
        (chosen, elsewhere)
    }
}
