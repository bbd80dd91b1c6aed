//! Chooses bundles. A local one is the user's own choice, so it takes the place of the registry's.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use package::build::Dependencies;
use package::{PackageKind, Processor, Release, ReleaseId, Role, describe};
use tosca::Unit;

use super::{Mode, Workspace};
use crate::failure::{Failure, Outcome};
use crate::sources::Source;

/// A bundle, for one of the contracts that it binds.
pub struct Chosen {
    pub contract: ReleaseId,
    pub bundle: Arc<Release>,
}

fn implemented(bundle: &Release) -> impl Iterator<Item = ReleaseId> {
    bundle
        .manifest
        .dependencies
        .iter()
        .filter(|dependency| dependency.role == Role::Implements)
        .map(|dependency| dependency.id())
}

impl Workspace {
    /// The hand-written and built bundles for `processor` among the paths and `-I` folders.
    fn bundle_sources(&self, processor: &Processor) -> Outcome<Vec<Rc<Source>>> {
        let is_bundle = |source: &&Rc<Source>| {
            // Only a file that mentions the key can be one, which spares parsing the others.
            let text = source
                .unit
                .files
                .read(&source.unit.entry)
                .map(|bytes| tosca::yaml::decode(&bytes).0)
                .unwrap_or_default();
            let entry = text
                .contains(tosca::keys::PROCESSOR)
                .then(|| source.entry(&self.limits.language))
                .flatten();
            entry.is_some_and(|entry| {
                entry.bindings.is_some()
                    && describe::declared_processor(&entry)
                        .is_ok_and(|own| own.as_ref() == Some(processor))
            })
        };
        Ok(self.subjects.iter().chain(self.included()?).filter(is_bundle).cloned().collect())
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
    fn local_bundles(
        &self,
        contracts: &[ReleaseId],
        processor: &Processor,
    ) -> Outcome<Vec<Chosen>> {
        let imports_one = |source: &&Rc<Source>| {
            let names =
                |id: &ReleaseId, written: &str| written == &*id.name || written == id.to_string();
            let entry = source.entry(&self.limits.language);
            entry
                .iter()
                .flat_map(|entry| &entry.imports)
                .any(|import| contracts.iter().any(|id| names(id, import.location())))
        };
        for source in self.bundle_sources(processor)?.iter().filter(imports_one) {
            if self.builds.borrow().get(&Rc::as_ptr(source)).is_none_or(Option::is_some) {
                self.build(source).map_err(|failure| failure.about(source.label()))?;
            }
        }
        let mut bundles = self.built_releases();
        bundles.retain(|release| release.manifest.processor.as_ref() == Some(processor));
        bundles.sort_by_key(|release| (release.id(), release.digest));
        let pairs = bundles.iter().flat_map(|bundle| {
            implemented(bundle).map(move |contract| ((contract, &bundle.manifest.name), bundle))
        });
        let newest: BTreeMap<_, _> =
            pairs.filter(|((contract, _), _)| contracts.contains(contract)).collect();
        Ok(newest
            .into_iter()
            .map(|((contract, _), bundle)| Chosen { contract, bundle: bundle.clone() })
            .collect())
    }

    /// `contracts` are those of the closure, wherever they came from.
    pub fn choose_bundles(
        &self,
        contracts: &[ReleaseId],
        processor: &Processor,
    ) -> Outcome<Vec<Chosen>> {
        let mut chosen = if self.mode == Mode::Read {
            Vec::new()
        } else {
            self.local_bundles(contracts, processor)?
        };
        let is_local =
            |id: &ReleaseId| self.shelf.find(&id.to_string()).is_ok_and(|found| found.is_some());
        let published: Vec<ReleaseId> = contracts
            .iter()
            .filter(|id| !is_local(id) && chosen.iter().all(|each| each.contract != **id))
            .cloned()
            .collect();
        let picks = self.downloads.borrow_mut().bundles(&published, processor)?;
        let named = self.downloads.borrow().named_bundles.clone();
        for (contract, download) in picks {
            let bundle = download.csar.release.clone();
            if bundle.manifest.processor.as_ref() != Some(processor)
                || !implemented(&bundle).any(|id| id == contract)
            {
                return Err(Failure::input(format!(
                    "the registry chose {}, which is not a {processor} bundle of {contract}",
                    bundle.id()
                )));
            }
            self.trust.check(&download, &self.downloads.borrow())?;
            if named.iter().all(|query| query.name != bundle.manifest.name) {
                self.trust.check_choice(&download, &contract, &self.downloads.borrow())?;
            }
            chosen.push(Chosen { contract, bundle });
        }
        for query in &named {
            let bundle = self.download(query)?.csar.release.clone();
            let mut bound: Vec<ReleaseId> =
                implemented(&bundle).filter(|id| contracts.contains(id)).collect();
            if bundle.manifest.kind != PackageKind::Bundle
                || bundle.manifest.processor.as_ref() != Some(processor)
                || bound.is_empty()
            {
                return Err(Failure::input(format!(
                    "{} is not a {processor} bundle of any contract that is linked here",
                    bundle.id()
                )));
            }
            bound.retain(|id| {
                chosen.iter().all(|each| each.contract != *id || each.bundle.id() != bundle.id())
            });
            chosen.extend(
                bound.into_iter().map(|contract| Chosen { contract, bundle: bundle.clone() }),
            );
        }
        Ok(chosen)
    }
}

impl Dependencies for Workspace {
    fn bundles(&self, contracts: &[ReleaseId], processor: &Processor) -> Vec<Arc<Unit>> {
        let chosen = self.choose_bundles(contracts, processor).inspect_err(|failure| {
            if failure.status == crate::failure::Status::Environment {
                self.note(failure);
            }
        });
        let sources = if self.mode == Mode::Read {
            self.bundle_sources(processor).unwrap_or_default()
        } else {
            Vec::new()
        };
        let units = chosen.unwrap_or_default().into_iter().map(|each| each.bundle.unit.clone());
        units.chain(sources.iter().map(|source| source.unit.clone())).collect()
    }
}
