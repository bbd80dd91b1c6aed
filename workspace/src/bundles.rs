//! Chooses bundles. A local one is the user's own choice, so it takes the place of any in the
//! registry that it overlaps.

use std::collections::BTreeMap;
use std::sync::Arc;

use package::api::BoundElsewhere;
use package::build::load_options;
use package::resolve::displaces;
use package::{Processor, Release, ReleaseId, Summary};
use tosca::Program;

use crate::imports::{Halt, Imports};
use crate::{Error, Mode, Result, Source, Workspace};

/// A bundle, for one of the contracts that it binds.
pub struct Chosen {
    pub contract: ReleaseId,
    pub bundle: Arc<Release>,
    /// The user named it, or has it locally.
    pub is_users: bool,
}

#[derive(Default)]
pub struct Selection {
    pub chosen: Vec<Chosen>,
    /// The registry's choices that a local bundle took the place of.
    displaced: Vec<Chosen>,
}

impl<'w> Imports<'w, '_> {
    /// `contracts` are those of the closure, wherever they came from.
    pub fn choose_bundles(
        &self,
        contracts: &[ReleaseId],
        processor: &Processor,
    ) -> Result<Selection, Halt<'w>> {
        let mut selection = Selection::default();
        if self.workspace.options.mode != Mode::Read {
            for (source, chosen) in self.local_bundles(contracts, Some(processor))? {
                if let Some(bundle) = source.received(&chosen.bundle).filter(|_| !source.is_named())
                {
                    self.workspace.check_choice(&bundle, &chosen.contract)?;
                }
                selection.chosen.push(chosen);
            }
        }
        let local = selection.chosen.len();
        for published in self.workspace.published_bundles(contracts, processor)? {
            if self.is_displaced(
                &published.bundle,
                &published.contract,
                &selection.chosen[..local],
            )? {
                selection.displaced.push(published);
            } else {
                selection.chosen.push(published);
            }
        }
        Ok(selection)
    }

    /// Whether one of the user's own bundles in `chosen` takes the place of `bundle`.
    pub fn is_displaced(
        &self,
        bundle: &Release,
        contract: &ReleaseId,
        chosen: &[Chosen],
    ) -> Result<bool, Halt<'w>> {
        for own in chosen.iter().filter(|own| own.is_users && own.contract == *contract) {
            if displaces(&self.summary(&own.bundle)?, &self.summary(bundle)?, contract) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The newest version of each local bundle, for each of `contracts` that it binds.
    /// With no `processor` they are for any, and those that do not build are passed over.
    fn local_bundles(
        &self,
        contracts: &[ReleaseId],
        processor: Option<&Processor>,
    ) -> Result<Vec<(&'w Source, Chosen)>, Halt<'w>> {
        let is_wanted = |own: &Processor| {
            processor.map_or(**own != *Workspace::UNDECLARED, |wanted| wanted == own)
        };
        let is_contract = |written: &str| {
            contracts.iter().any(|id| written == &*id.name || written == id.to_string())
        };
        // A file that cannot be read might be for any contract.
        let may_bind = |source: &Source| {
            source.entry().is_some_and(|entry| {
                !entry.is_readable
                    || entry.imports.iter().any(|import| is_contract(import.location()))
            })
        };
        let mut sources = self.workspace.sources.bundles()?;
        sources.retain(|(source, own)| own.as_ref().is_none_or(is_wanted) && may_bind(source));
        self.require_built(sources.iter().map(|(source, _)| *source))?;
        for (source, _) in sources.iter().filter(|_| processor.is_some()) {
            if let Some(Err(error)) = self.workspace.built(source) {
                return Err(Halt::Faults(error.about(source.label())));
            }
        }
        let mut bundles = self.workspace.local_releases();
        bundles.retain(|(_, release)| release.manifest.processor.as_ref().is_some_and(is_wanted));
        bundles.sort_by_key(|(_, release)| (release.id(), release.digest));
        let mut newest = BTreeMap::new();
        for (source, bundle) in bundles {
            for contract in bundle.manifest.contracts().filter(|id| contracts.contains(id)) {
                let key = (contract.clone(), bundle.manifest.name.clone());
                newest.insert(
                    key,
                    (source, Chosen { contract, bundle: bundle.clone(), is_users: true }),
                );
            }
        }
        Ok(newest.into_values().collect())
    }

    fn summary(&self, bundle: &Release) -> Result<Summary, Halt<'w>> {
        let options = load_options(None, &self.workspace.sources.limits);
        Ok(Summary::new(bundle, &Program::try_load(&bundle.unit, &[], self, &options)?))
    }

    /// What the registry cannot know: the operations that other local bundles bind, and those that
    /// a displaced one did.
    pub fn bound_elsewhere(
        &self,
        contracts: &[ReleaseId],
        selection: &Selection,
    ) -> Result<BTreeMap<ReleaseId, Vec<BoundElsewhere>>, Halt<'w>> {
        let mut found: BTreeMap<ReleaseId, Vec<BoundElsewhere>> = BTreeMap::new();
        let mut add = |Chosen { contract, bundle, .. }: &Chosen, required| {
            let processors = Vec::from_iter(bundle.manifest.processor.clone());
            self.summary(bundle).map(|summary| {
                let sites =
                    summary.sites(contract).filter(|site| site.member.is_operation()).cloned();
                let entry =
                    |site| BoundElsewhere { site, processors: processors.clone(), required };
                found.entry(contract.clone()).or_default().extend(sites.map(entry));
            })
        };
        for (_, other) in self.local_bundles(contracts, None)? {
            if selection.chosen.iter().all(|own| own.bundle.digest != other.bundle.digest) {
                add(&other, self.workspace.is_local(&other.contract)?)?;
            }
        }
        selection.displaced.iter().try_for_each(|displaced| add(displaced, true))?;
        Ok(found)
    }
}

impl Workspace {
    /// Those that the registry chose and those that the user named, each held against what the user
    /// trusts.
    fn published_bundles(
        &self,
        contracts: &[ReleaseId],
        processor: &Processor,
    ) -> Result<Vec<Chosen>> {
        let named = &self.options.linking.bundles;
        let binds = |bundle: &Release, contract: &ReleaseId| {
            bundle.manifest.processor.as_ref() == Some(processor)
                && bundle.manifest.contracts().any(|id| id == *contract)
        };
        let mut published = Vec::new();
        for contract in contracts {
            published.extend((!self.is_local(contract)?).then(|| contract.clone()));
        }
        let mut chosen = Vec::new();
        for (contract, download) in self.downloads.bundles(&published, processor)? {
            let (bundle, id) = (download.csar.release.clone(), download.record.id());
            if !binds(&bundle, &contract) {
                return Err(Error::input(format!(
                    "the registry chose {id}, which is not a {processor} bundle of {contract}"
                )));
            }
            if named.iter().all(|query| query.name != id.name) {
                self.download(&id.into())?;
                self.check_choice(&(&download.csar).into(), &contract)?;
                chosen.push(Chosen { contract, bundle, is_users: false });
            }
        }
        for query in named {
            let (bundle, before) = (self.download(query)?.csar.release.clone(), chosen.len());
            for contract in contracts.iter().filter(|contract| binds(&bundle, contract)).cloned() {
                chosen.push(Chosen { contract, bundle: bundle.clone(), is_users: true });
            }
            if chosen.len() == before {
                return Err(Error::input(format!(
                    "{} is not a {processor} bundle of any contract that is linked here",
                    bundle.id()
                )));
            }
        }
        Ok(chosen)
    }
}
