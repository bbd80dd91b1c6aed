//! How a registry answers its readers, whether it is a server or a folder.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use tosca::Program;

use crate::api::{BundleEntry, ResolvedPackage, VersionEntry, VersionList};
use crate::family::Family;
use crate::resolve::Planned;
use crate::which::{Candidate, FunctionReference, Unsettled, settle};
use crate::{
    InvalidName, PackageKind, PackageName, Processor, Query, Refusal, ReleaseId, ReleaseInfo,
};

/// What a URL's files are linked for: `PROCESSOR`, and `~NAME~VERSION` for each bundle that was named.
///
/// It is a part of the path, so that every URL in a linked file leads to the same bundles.
#[derive(Clone, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Linking {
    pub processor: Processor,
    pub bundles: Vec<ReleaseId>,
}

impl TryFrom<String> for Linking {
    type Error = InvalidName;

    fn try_from(text: String) -> Result<Self, InvalidName> {
        let parts: Vec<&str> = text.split('~').collect();
        let bundle = |pair: &[&str]| ReleaseId::new(pair[0], pair.get(1).unwrap_or(&""));
        let mut bundles: Vec<_> = parts[1..].chunks(2).map(bundle).collect::<Result<_, _>>()?;
        bundles.sort();
        bundles.dedup();
        Ok(Self { processor: parts[0].parse()?, bundles })
    }
}

impl fmt::Display for Linking {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.processor)?;
        let mut bundles = self.bundles.iter().map(|id| id.url_path().replace('/', "~"));
        bundles.try_for_each(|bundle| write!(out, "~{bundle}"))
    }
}

impl ResolvedPackage {
    /// `base` is the registry's URL, and `linking` a [`Linking`] as it is written.
    pub fn new(planned: Planned, base: &str, linking: &str) -> Self {
        let Planned { release, bundles, bound_elsewhere } = planned;
        let (path, entry) = (release.id().url_path(), tosca::path::url_encode(&release.entry));
        Self {
            name: release.name.clone(),
            version: release.version.clone(),
            kind: release.kind,
            digest: release.digest,
            url: format!("{base}/packages/{path}.csar"),
            import_url: format!("{base}/import/{linking}/{path}/{entry}"),
            size: release.size,
            publisher: release.publisher.clone(),
            signer: release.signer.clone(),
            processor: release.processor.clone(),
            dependencies: release.dependencies.clone(),
            bundles,
            bound_elsewhere,
            yanked: release.yanked,
            deprecated: release.deprecated.clone(),
            compromised: release.compromised,
        }
    }
}

impl VersionList {
    pub fn new(name: PackageName, family: &Family) -> Self {
        let entry = |release: &Arc<ReleaseInfo>| VersionEntry {
            version: release.version.clone(),
            kind: release.kind,
            digest: release.digest,
            published_at: release.published_at.clone(),
            yanked: release.yanked,
        };
        let latest = crate::latest(&family.releases).map(|release| release.version.clone());
        Self { name, latest, versions: family.releases.iter().rev().map(entry).collect() }
    }
}

impl BundleEntry {
    /// `None` unless `bundle` binds `contract`.
    pub fn new(bundle: &ReleaseInfo, contract: &ReleaseId) -> Option<Self> {
        let (standing, processor) = (*bundle.standing.get(contract)?, bundle.processor.clone());
        Some(Self { id: bundle.id(), processor, standing, yanked: bundle.yanked })
    }
}

/// The effective kind of each of the root release's relationship types that has one.
pub fn relationship_kinds(program: &Program) -> BTreeMap<String, String> {
    let kind = |own| {
        let kind = program.relationship_kind(own)?.name().to_owned();
        Some((program.definition(own).name.to_string(), kind))
    };
    program.definitions_of(program.root_unit()).filter_map(kind).collect()
}

/// `family` is that of the name asked for, and `near` are names that may have been meant.
pub fn no_release<'n>(
    query: &Query,
    family: &Family,
    near: impl IntoIterator<Item = &'n str>,
) -> Refusal {
    const LISTED: usize = 20;
    let hint = if family.has_name(&query.name) {
        let versions = family.releases.iter().rev().take(LISTED).map(|release| {
            format!("{}{}", release.version, if release.yanked { " (yanked)" } else { "" })
        });
        format!("its versions are: {}", Vec::from_iter(versions).join(", "))
    } else if let Some(name) = tosca::closest(&query.name, near) {
        format!("did you mean `{name}`?")
    } else {
        "look for it with `toscapkg search`; an import that is not published needs `-I DIR`, \
         and one from another registry `toscapkg mirror`"
            .into()
    };
    Refusal::new(format!("no profile `{query}` in the registry"), hint)
}

pub fn no_processor(processor: &Processor, mut known: Vec<String>) -> Refusal {
    known.push(Processor::portable().to_string());
    Refusal::new(
        format!("no bundle in the registry is for the processor `{processor}`"),
        format!("the processors are: {}", known.join(", ")),
    )
}

/// Whatever was named as a bundle must be one, for the processor that was asked for.
pub fn check_named(
    named: &[Arc<ReleaseInfo>],
    processor: Option<&Processor>,
) -> Result<(), Refusal> {
    let is_stray = |bundle: &&Arc<ReleaseInfo>| {
        bundle.kind != PackageKind::Bundle || bundle.processor.as_ref() != processor
    };
    named.iter().find(is_stray).map_or(Ok(()), |stray| {
        let id = stray.id();
        Err(Refusal::new(
            format!("{id} is not a bundle for the processor that was asked for"),
            format!("`toscapkg info {id}` shows what it is"),
        ))
    })
}

/// What `reference`, which is written `text`, means among `contracts`. Each comes with its family.
pub fn which<F: AsRef<Family>>(
    text: &str,
    reference: &FunctionReference,
    contracts: &[(Arc<ReleaseInfo>, Arc<F>)],
) -> Result<Candidate, Unsettled> {
    let mut candidates = Vec::from_iter(reference.builtin());
    for (contract, family) in contracts {
        let bundles = (**family).as_ref().chosen_bundles(&contract.id());
        let bundles = Vec::from_iter(bundles.iter().map(|bundle| &bundle.summary));
        candidates.extend(reference.candidates(contract, &bundles));
    }
    settle(text, candidates)
}
