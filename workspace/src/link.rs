//! Settles what a link uses, and holds that against the lock file.

use std::sync::Arc;

use package::api::BoundElsewhere;
use package::build::load_options;
use package::lock::{LockedClosure, LockedPackage};
use package::{Release, ReleaseId, VersionQuery};
use tosca::{Program, Unit};

use crate::bundles::Selection;
use crate::{Error, Result, Source, Workspace};

/// A root, all that it imports, and their bundles for one processor.
pub struct Closure {
    pub program: Program,
    /// What the lock file says of it.
    pub locked: LockedClosure,
}

fn releases(program: &Program) -> impl Iterator<Item = (&Arc<Unit>, ReleaseId)> {
    let units = program.units().map(|unit| program.unit(unit));
    units.filter_map(|unit| Some((unit, ReleaseId::of_unit(unit)?)))
}

impl Workspace {
    /// Chooses the bundles, and refuses every release and every change that the user has not accepted.
    pub fn closure(&self, root: &Arc<Unit>) -> Result<Closure> {
        let linking = &self.options.linking;
        let (mut program, mut selection) = (self.load(root)?, Selection::default());
        if program.document(program.root()).bindings.is_some() {
            let message = format!("{} is a bundle", program.unit_name(program.root_unit()));
            return Err(Error::input(message)
                .hint("link its contract, and name the bundle with `--bundle`"));
        }
        let contracts: Vec<ReleaseId> = releases(&program).map(|(_, id)| id).collect();
        if !linking.processor.is_portable() || !linking.bundles.is_empty() {
            let options = load_options(Some(&linking.processor), &self.sources.limits);
            (program, selection) = self.with_imports(|imports| {
                let selection = imports.choose_bundles(&contracts, &linking.processor)?;
                let units: Vec<_> =
                    selection.chosen.iter().map(|it| it.bundle.unit.clone()).collect();
                Ok((Program::try_load(root, &units, imports, &options)?, selection))
            })?;
        }
        let locked = self.describe(&program, &selection)?;
        // With `--locked` any change is an error, which the caller reports.
        if let Some(previous) = linking.previous().filter(|_| !linking.locked) {
            self.check_changes(previous, &locked, &selection)?;
        }
        Ok(Closure { program, locked })
    }

    fn describe(&self, program: &Program, selection: &Selection) -> Result<LockedClosure> {
        let ids: Vec<ReleaseId> = releases(program).map(|(_, id)| id).collect();
        let mut elsewhere = match self.options.linking.processor.is_portable() {
            true => Default::default(),
            false => self.with_imports(|imports| imports.bound_elsewhere(&ids, selection))?,
        };
        let (local, mut packages) = (self.local_releases(), Vec::new());
        for (unit, id) in releases(program) {
            let mut package = match local.iter().find(|(_, own)| Arc::ptr_eq(&own.unit, unit)) {
                Some((source, release)) => self.accepted(local_entry(source, release))?,
                None => self.published_entry(&id)?,
            };
            if let (None, Some(previous)) = (&package.signer, self.options.linking.previous()) {
                let mut before = previous.predecessors(&id).into_iter();
                package.last_signer =
                    before.find_map(LockedPackage::trusted_signer).map(str::to_owned);
            }
            let bundles = selection.chosen.iter().filter(|each| each.contract == id);
            package.bundles = bundles.map(|each| each.bundle.id()).collect();
            package.bound_elsewhere.extend(elsewhere.remove(&id).unwrap_or_default());
            package.bound_elsewhere = BoundElsewhere::merged(package.bound_elsewhere);
            packages.push(package);
        }
        packages.sort_by_key(LockedPackage::id);
        Ok(LockedClosure { pins: self.downloads.pins(), packages })
    }

    /// A signed archive in a folder answers to what a download does.
    fn accepted(&self, local: LockedPackage) -> Result<LockedPackage> {
        let Some(signer) = &local.signer else { return Ok(local) };
        if self.downloads.is_known_compromised(&local) {
            return Err(compromised(&local.id(), signer));
        }
        if !self.options.linking.accepted_changes.contains(&local.name) {
            let hint =
                format!("if you built it again yourself, pass `--accept-change {}`", local.name);
            self.check_digest(&local).map_err(|error| error.hint(hint))?;
        }
        Ok(local)
    }

    fn published_entry(&self, id: &ReleaseId) -> Result<LockedPackage> {
        let download = self.download(&id.clone().into())?;
        let (notices, reporter) = (&download.notices, &self.sources.reporter);
        if notices.compromised {
            return Err(compromised(id, &download.csar.signer.fingerprint()));
        }
        if let Some(message) = &notices.deprecated {
            reporter.warning(&format!("{id} is deprecated: {message}"));
        }
        if notices.yanked {
            reporter.warning(&format!("{id} is yanked"));
        }
        Ok(download.record.clone())
    }

    /// A registry could swap a bundle by leaving it out for one run, or undo a fix by offering the
    /// version before.
    fn check_changes(
        &self,
        previous: &LockedClosure,
        new: &LockedClosure,
        selection: &Selection,
    ) -> Result {
        let mut changes: Vec<(ReleaseId, Option<&ReleaseId>)> = Vec::new();
        for (query, now) in &new.pins {
            let before = previous.pins.get(query).filter(|before| now.version < before.version);
            changes.extend(before.map(|before| (before.clone(), Some(now))));
        }
        for contract in &new.packages {
            for old in previous.predecessors(&contract.id()) {
                for before in previous.bundles(old).filter(|bundle| bundle.signer.is_some()) {
                    let before = before.id();
                    match contract.bundles.iter().find(|now| now.name == before.name) {
                        None if self.is_replaced(&before, &contract.id(), selection)? => {}
                        None => changes.push((before, None)),
                        // Another version of the contract has bundles of its own.
                        Some(now) if now.version >= before.version || old.id() != contract.id() => {
                        }
                        Some(now) if self.is_users_version(now, new) => {}
                        Some(now) => changes.push((before, Some(now))),
                    }
                }
            }
        }
        changes.sort();
        changes.dedup();
        changes.retain(|(before, _)| !self.options.linking.accepted_changes.contains(&before.name));
        self.refuse_unexplained(changes)
    }

    /// Each change is a locked release, and the older version that took its place, if any did.
    fn refuse_unexplained(&self, changes: Vec<(ReleaseId, Option<&ReleaseId>)>) -> Result {
        let (mut details, mut options) = (Vec::new(), Vec::new());
        for (before, now) in changes {
            details.push(match now {
                Some(now) if self.downloads.is_withdrawn(&before)? => {
                    let message =
                        format!("{before} was yanked or removed, so {now} takes its place");
                    self.sources.reporter.warning(&message);
                    continue;
                }
                Some(now) => {
                    format!("{now} is older than the locked {before}, which is not yanked")
                }
                None => format!("the locked bundle {before} is no longer chosen"),
            });
            options.push(format!("--accept-change {}", before.name));
        }
        if details.is_empty() {
            return Ok(());
        }
        Err(Error::input("this link would lose something that the lock file has")
            .details(details)
            .hint(format!(
                "if that is as it should be, pass `{}`; `--locked` keeps what is locked",
                options.join(" ")
            )))
    }

    /// Whether the user asked for this version, or built it from sources.
    fn is_users_version(&self, bundle: &ReleaseId, closure: &LockedClosure) -> bool {
        let mut named = self.options.linking.bundles.iter();
        named.any(|query| query.name == bundle.name && query.version != VersionQuery::Latest)
            || closure.package(bundle).is_some_and(|package| package.signer.is_none())
    }

    /// Whether a bundle of the user's choice overlaps the locked bundle `old`.
    fn is_replaced(
        &self,
        old: &ReleaseId,
        contract: &ReleaseId,
        selection: &Selection,
    ) -> Result<bool> {
        if !selection.chosen.iter().any(|own| own.is_users && own.contract == *contract) {
            return Ok(false);
        }
        let Ok(old) = self.download(&old.clone().into()) else { return Ok(false) };
        self.with_imports(|imports| {
            imports.is_displaced(&old.csar.release, contract, &selection.chosen)
        })
    }
}

fn compromised(id: &ReleaseId, signer: &str) -> Error {
    Error::input(format!("{id} is signed by {signer}, a key that was revoked as compromised"))
        .hint("move to a release that its publisher has signed since")
}

fn local_entry(source: &Source, release: &Release) -> LockedPackage {
    let ReleaseId { name, version } = release.id();
    LockedPackage {
        name,
        version,
        kind: release.manifest.kind,
        digest: release.digest,
        signer: source.csar.as_ref().map(|csar| csar.signer.fingerprint()),
        last_signer: None,
        bundles: Vec::new(),
        bound_elsewhere: Vec::new(),
    }
}
