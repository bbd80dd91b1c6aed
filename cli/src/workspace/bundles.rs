//! Chooses bundles. A local one is the user's own choice, so it takes the place of any in the registry that it overlaps.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use package::api::BoundElsewhere;
use package::build::Dependencies;
use package::{Processor, Release, ReleaseId, Summary, describe};
use tosca::{Program, Unit};

use super::{Mode, Workspace};
use crate::failure::{Failure, Outcome, Status};
use crate::sources::Source;

/// A bundle, for one of the contracts that it binds.
pub struct Chosen {
    pub contract: ReleaseId,
    pub bundle: Arc<Release>,
}

#[derive(Default)]
pub struct Selection {
    pub chosen: Vec<Chosen>,
    /// The registry's choices that a local bundle took the place of.
    displaced: Vec<Chosen>,
}

impl Workspace {
    /// The hand-written and built bundles among the paths and `-I` folders, each with its processor.
    fn bundle_sources(&self) -> Outcome<Vec<(Rc<Source>, Processor)>> {
        let processor = |source: &Source| {
            // Only a file that mentions the key can be one, which spares parsing the others.
            let bytes = source.unit.read(&source.unit.entry).ok()?;
            let (text, _) = tosca::yaml::decode(&bytes);
            let entry = text
                .contains(tosca::keys::PROCESSOR)
                .then(|| source.entry(&self.limits.language))??;
            describe::declared_processor(&entry).ok()?.filter(|_| entry.bindings.is_some())
        };
        let all = self.subjects.iter().chain(self.included()?);
        Ok(all.filter_map(|source| Some((source.clone(), processor(source)?))).collect())
    }

    /// Whether anything local may be for `processor`.
    pub fn knows_processor(&self, processor: &Processor) -> Outcome<bool> {
        let declares = |source: &Rc<Source>| {
            let declared = source
                .entry(&self.limits.language)
                .and_then(|entry| describe::declared_processor(&entry).ok()?);
            declared.as_ref().or(source.settings.processor.as_ref()) == Some(processor)
        };
        Ok(self.subjects.iter().chain(self.included()?).any(declares))
    }

    /// The newest version of each local bundle, for each of `contracts` that it binds.
    /// With no `processor` they are for any, and those that do not build are passed over.
    fn local_bundles(
        &self,
        contracts: &[ReleaseId],
        processor: Option<&Processor>,
    ) -> Outcome<Vec<Chosen>> {
        let is_wanted = |own: &Processor| {
            processor.is_none_or(|wanted| wanted == own) && **own != *Self::UNDECLARED
        };
        let names_one = |written: &str| {
            contracts.iter().any(|id| written == &*id.name || written == id.to_string())
        };
        for (source, _) in self.bundle_sources()?.iter().filter(|(_, own)| is_wanted(own)) {
            let imports_one = source.entry(&self.limits.language).is_some_and(|entry| {
                entry.imports.iter().any(|import| names_one(import.location()))
            });
            let is_being_built =
                self.builds.borrow().get(&Rc::as_ptr(source)).is_some_and(Option::is_none);
            if imports_one
                && !is_being_built
                && let Err(failure) = self.build(source)
                && processor.is_some()
            {
                return Err(failure.about(source.label()));
            }
        }
        let mut bundles = self.built_releases();
        bundles.retain(|release| release.manifest.processor.as_ref().is_some_and(is_wanted));
        bundles.sort_by_key(|release| (release.id(), release.digest));
        let pairs = bundles.iter().flat_map(|bundle| {
            bundle
                .manifest
                .contracts()
                .map(move |contract| ((contract, &bundle.manifest.name), bundle))
        });
        let newest: BTreeMap<_, _> =
            pairs.filter(|((contract, _), _)| contracts.contains(contract)).collect();
        Ok(newest
            .into_iter()
            .map(|((contract, _), bundle)| Chosen { contract, bundle: bundle.clone() })
            .collect())
    }

    fn is_local(&self, id: &ReleaseId) -> bool {
        self.shelf.find(&id.to_string()).is_ok_and(|found| found.is_some())
    }

    fn summary(&self, bundle: &Release) -> Summary {
        Summary::new(
            bundle,
            &Program::load(
                &bundle.unit,
                &[],
                self,
                &tosca::LoadOptions { limits: self.limits.language, processor: None },
            ),
        )
    }

    /// `contracts` are those of the closure, wherever they came from.
    pub fn choose_bundles(
        &self,
        contracts: &[ReleaseId],
        processor: &Processor,
    ) -> Outcome<Selection> {
        let local = if self.mode == Mode::Read {
            Vec::new()
        } else {
            self.local_bundles(contracts, Some(processor))?
        };
        let is_displaced = |other: &Chosen| {
            local.iter().filter(|own| own.contract == other.contract).any(|own| {
                own.bundle.manifest.name == other.bundle.manifest.name
                    || !self
                        .summary(&own.bundle)
                        .overlap(&self.summary(&other.bundle), &other.contract)
                        .is_empty()
            })
        };
        let (displaced, published): (Vec<_>, Vec<_>) =
            self.published_bundles(contracts, processor)?.into_iter().partition(is_displaced);
        Ok(Selection { chosen: local.into_iter().chain(published).collect(), displaced })
    }

    /// Those that the registry chose and those that the user named, each held against what the user trusts.
    fn published_bundles(
        &self,
        contracts: &[ReleaseId],
        processor: &Processor,
    ) -> Outcome<Vec<Chosen>> {
        let published: Vec<ReleaseId> =
            contracts.iter().filter(|id| !self.is_local(id)).cloned().collect();
        let picks = self.downloads.borrow_mut().bundles(&published, processor)?;
        let named = self.downloads.borrow().named_bundles.clone();
        let binds = |bundle: &Release, contract: &ReleaseId| {
            bundle.manifest.processor.as_ref() == Some(processor)
                && bundle.manifest.contracts().any(|id| id == *contract)
        };
        let mut chosen = Vec::new();
        for (contract, download) in picks {
            let bundle = download.csar.release.clone();
            if !binds(&bundle, &contract) {
                return Err(Failure::input(format!(
                    "the registry chose {}, which is not a {processor} bundle of {contract}",
                    bundle.id()
                )));
            }
            self.trust.check(&download, &self.downloads.borrow())?;
            if named.iter().all(|query| query.name != bundle.manifest.name) {
                self.trust.check_choice(&download, &contract, &self.downloads.borrow())?;
                chosen.push(Chosen { contract, bundle });
            }
        }
        for query in &named {
            let (bundle, before) = (self.download(query)?.csar.release.clone(), chosen.len());
            let bound = contracts.iter().filter(|contract| binds(&bundle, contract));
            chosen.extend(
                bound.map(|contract| Chosen { contract: contract.clone(), bundle: bundle.clone() }),
            );
            if chosen.len() == before {
                return Err(Failure::input(format!(
                    "{} is not a {processor} bundle of any contract that is linked here",
                    bundle.id()
                )));
            }
        }
        Ok(chosen)
    }

    /// What the registry cannot know: the operations that other local bundles bind, and those that a displaced one did.
    pub fn bound_elsewhere(
        &self,
        contracts: &[ReleaseId],
        selection: &Selection,
    ) -> Outcome<BTreeMap<ReleaseId, Vec<BoundElsewhere>>> {
        let mut others = self.local_bundles(contracts, None)?;
        others.retain(|other| {
            selection.chosen.iter().all(|own| own.bundle.digest != other.bundle.digest)
        });
        let mut found: BTreeMap<ReleaseId, Vec<BoundElsewhere>> = BTreeMap::new();
        let others = others.iter().map(|other| (other, self.is_local(&other.contract)));
        for (Chosen { contract, bundle }, required) in
            others.chain(selection.displaced.iter().map(|displaced| (displaced, true)))
        {
            let (summary, processors) =
                (self.summary(bundle), Vec::from_iter(bundle.manifest.processor.clone()));
            let operations = summary.sites(contract).filter(|site| site.spot.is_operation());
            let entries = operations.map(|site| BoundElsewhere {
                site: site.clone(),
                processors: processors.clone(),
                required,
            });
            found.entry(contract.clone()).or_default().extend(entries);
        }
        Ok(found)
    }
}

impl Dependencies for Workspace {
    fn bundles(&self, contracts: &[ReleaseId], processor: &Processor) -> Vec<Arc<Unit>> {
        let selection = self.choose_bundles(contracts, processor).inspect_err(|failure| {
            if failure.status == Status::Environment {
                self.note(failure);
            }
        });
        let unbuilt = if self.mode == Mode::Read {
            self.bundle_sources().unwrap_or_default()
        } else {
            Vec::new()
        };
        let unbuilt = unbuilt
            .into_iter()
            .filter(|(_, own)| own == processor)
            .map(|(source, _)| source.unit.clone());
        selection
            .unwrap_or_default()
            .chosen
            .into_iter()
            .map(|each| each.bundle.unit.clone())
            .chain(unbuilt)
            .collect()
    }
}
