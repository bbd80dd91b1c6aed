//! What a new release must not contradict, in any registry.

use std::borrow::Borrow;
use std::sync::Arc;

use tosca::{Program, Report};

use crate::family::Family;
use crate::keys::PublicKey;
use crate::tested::SignedResults;
use crate::verdict::{Verdict, new_version_hint};
use crate::{
    Manifest, PackageError, PackageKind, PackageName, Processor, Refusal, Release, ReleaseId,
    ReleaseInfo, Version, describe,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// Every path can be created on every system.
    PortablePaths,
    /// A name keeps its spelling and its kind, and a version its content.
    Immutable,
    /// A removed version is not used again.
    Removed,
    /// No two chosen bundles bind the same thing.
    NoOverlap,
    /// Only a new major version may break its users.
    Compatible,
    /// A mirror adds nothing under a name that is published here.
    OneSource,
    /// What is said beside a release has its form and its bounds.
    WellFormed,
}

#[derive(Clone, Debug)]
pub struct Violation {
    pub rule: Rule,
    pub message: String,
    pub details: Vec<String>,
    pub hint: String,
}

impl Rule {
    /// As in the API's refusals.
    pub fn code(self) -> &'static str {
        match self {
            Self::PortablePaths => "invalid-package",
            Self::Immutable | Self::OneSource => "conflict",
            Self::Removed => "removed",
            Self::NoOverlap => "bundle-overlap",
            Self::Compatible => "breaking-change",
            Self::WellFormed => "bad-request",
        }
    }

    pub fn violated(self, message: String, hint: impl Into<String>) -> Violation {
        Violation { rule: self, message, details: Vec::new(), hint: hint.into() }
    }
}

/// Why a release's own content keeps it out of a registry.
pub enum Unfit {
    /// With the checker's findings.
    Faulty(String, Report),
    Untrue(Refusal),
}

/// `release` is the root of `program`.
pub fn check_content(release: &Release, program: &Program, is_mirrored: bool) -> Result<(), Unfit> {
    // Its source may have accepted a 1.x release before the checker covered 1.x, and it must still travel.
    let is_accepted = is_mirrored && release.manifest.kind == PackageKind::Library;
    let report = match is_accepted {
        true => {
            let faults = program.load_faults().iter().cloned();
            faults.map(|(file, fault)| program.diagnose(file, fault)).collect()
        }
        false => describe::check(program),
    };
    if report.has_errors() {
        let message = format!("{} does not pass the registry's check", release.id());
        return Err(Unfit::Faulty(message, report));
    }
    describe::check_manifest(release, program).map_err(Unfit::Untrue)
}

/// The name under which a registry's pages show the built-in types of 1.x.
pub const NORMATIVE_NAME: &str = "tosca_simple_yaml";

/// Its name and its files' paths must be able to stand in any registry.
pub fn check_paths(manifest: &Manifest) -> Result<(), Violation> {
    if manifest.name.key() == NORMATIVE_NAME {
        let message = format!("the name `{NORMATIVE_NAME}` is kept for the built-in types of 1.x");
        return Err(Rule::PortablePaths.violated(message, "use another name"));
    }
    manifest.files.keys().try_for_each(|path| match tosca::portable::fault(path) {
        Some(fault) => {
            let message = format!("`{}` {fault}", path.escape_debug());
            Err(Rule::PortablePaths.violated(message, "rename the file"))
        }
        None => Ok(()),
    })
}

/// `reason` says which release a registry lacks.
pub fn missing_dependency(reason: &str) -> Refusal {
    Refusal::new(format!("a dependency is missing: {reason}"), "publish it first")
}

/// The results must be by the key that signed `bundle`, for it and for the cases that `contracts` have.
pub fn check_results(
    signed: &SignedResults,
    bundle: &ReleaseInfo,
    contracts: &[Arc<Release>],
) -> Result<(), PackageError> {
    // They are kept in the bundle's record, so they may not be much larger than its bindings are there.
    let bindings = serde_json::to_vec(&bundle.bindings).unwrap_or_default().len();
    let limit = 4096 + 2 * bindings;
    if signed.results.len() + signed.signature.len() > limit {
        let message = format!("the test results are larger than the limit of {limit} bytes");
        return Err(PackageError::TooLarge(message));
    }
    let signer = PublicKey::named_in(signed.signature.as_bytes())?;
    if bundle.kind != PackageKind::Bundle || signer.fingerprint() != bundle.signer {
        let id = bundle.id();
        let message =
            format!("only a bundle has test results, and only from the key that signed {id}");
        return Err(PackageError::Invalid(message));
    }
    let manifest_of = |id: &ReleaseId| {
        contracts.iter().find(|contract| contract.id() == *id).map(|contract| &contract.manifest)
    };
    signed.verify(&bundle.digest, &signer)?.check(bundle, manifest_of)
}

/// For a deprecation's message, or a removal's reason.
pub fn check_message(message: Option<&str>) -> Result<(), Violation> {
    const LONGEST: usize = 1000;
    if message.is_some_and(|message| message.len() > LONGEST || message.contains('\0')) {
        let limit = format!("a message is text, within the limit of {LONGEST} bytes");
        return Err(Rule::WellFormed.violated(limit, "shorten it"));
    }
    Ok(())
}

/// Whether this very release is there already. One that takes the place of another is refused.
pub fn is_repeat(release: &Release, family: &Family) -> Result<bool, Violation> {
    let id = release.id();
    let newest = family.releases.iter().map(|other| &other.version).chain(&family.removed).max();
    let taken = |rule: Rule, message| {
        let hint = new_version_hint(release.manifest.kind, newest.unwrap_or(&id.version));
        Err(rule.violated(message, hint))
    };
    if family.has_removed(&id.version) {
        return taken(Rule::Removed, format!("{id} was removed, and cannot be published again"));
    }
    if let Some(other) = family.releases.first().filter(|other| other.name != id.name) {
        let (other, own) = (&other.name, &id.name);
        let message =
            format!("`{other}` is published, and differs from `{own}` only in letter case");
        return Err(
            Rule::Immutable.violated(message, format!("call it `{other}`, or use another name"))
        );
    }
    let key = id.version.key();
    match family.releases.iter().find(|present| present.version.key() == key) {
        None => Ok(false),
        Some(present) if release.is_same_as(present.digest) => Ok(true),
        Some(present) if present.version == id.version => {
            taken(Rule::Immutable, format!("{id} is published already, with other content"))
        }
        Some(present) => taken(
            Rule::Immutable,
            format!("{} is published, and {} is the same version", present.id(), id.version),
        ),
    }
}

/// Whether `name` is `CONTRACT.PROCESSOR`, the one name that is open to those who do not own it.
pub fn is_usual_name(
    name: &PackageName,
    processor: Option<&Processor>,
    contracts: impl IntoIterator<Item = impl Borrow<ReleaseId>>,
) -> bool {
    let usual = |contract: &ReleaseId| contract.name.bundle(processor?).ok();
    contracts.into_iter().any(|contract| usual(contract.borrow()).as_ref() == Some(name))
}

pub fn has_usual_name(bundle: &ReleaseInfo) -> bool {
    is_usual_name(&bundle.name, bundle.processor.as_ref(), bundle.standing.keys())
}

/// Whether `release` may have come under its name without its publisher owning the namespace.
fn is_guest(release: &ReleaseInfo) -> bool {
    release.mirrored || has_usual_name(release)
}

/// The guests' releases that `new` yanks: those that would hide it, or that are of another kind.
///
/// `is_owners` says whether the owner of the name's namespace publishes it, who has the last word.
pub fn displaced(
    new: &ReleaseInfo,
    is_owners: bool,
    family: &Family,
) -> Result<Vec<Arc<ReleaseInfo>>, Violation> {
    let gives_way = |other: &ReleaseInfo| {
        let is_same_publisher = if other.mirrored {
            other.signer == new.signer
        } else {
            other.publisher == new.publisher
        };
        is_owners && is_guest(other) && !is_same_publisher
    };
    let is_alike = |other: &ReleaseInfo| other.processor == new.processor;
    // Once a name has been taken back, the guests' yanked releases no longer decide its kind.
    let is_taken_back = family.releases.iter().any(|other| is_alike(other) && !is_guest(other));
    let decides = |other: &ReleaseInfo| {
        !(gives_way(other) || (is_taken_back && other.yanked && is_guest(other)))
    };
    if let Some(other) = family.releases.iter().find(|other| decides(other) && !is_alike(other)) {
        let purpose = other.processor.as_ref().map(|processor| format!(" for {processor}"));
        let (name, kind, purpose) = (&new.name, other.kind, purpose.unwrap_or_default());
        let message = format!("`{name}` is a {kind}{purpose}, and every version must be");
        return Err(Rule::Immutable.violated(message, "use another name"));
    }
    let is_in_the_way = |other: &ReleaseInfo| !is_alike(other) || other.version > new.version;
    let displaced = family.releases.iter().filter(|other| gives_way(other) && is_in_the_way(other));
    Ok(displaced.cloned().collect())
}

/// The release whose users this one must not break.
pub fn baseline(new: &ReleaseInfo, family: &Family) -> Option<ReleaseId> {
    let is_comparable = |other: &&Arc<ReleaseInfo>| {
        // Nothing imports a service, so it has no users to break.
        let has_users = ![new.kind, other.kind].contains(&PackageKind::Service);
        has_users && !other.yanked && other.processor == new.processor
    };
    let others = || family.releases.iter().filter(is_comparable);
    // A bundle takes the place of the one that users of the same contract get now.
    let of_same_contract =
        others().filter(|other| other.standing.keys().any(|own| new.standing.contains_key(own)));
    Verdict::baseline(&new.version, of_same_contract.map(|other| &other.version))
        .or_else(|| Verdict::baseline(&new.version, others().map(|other| &other.version)))
        .map(|version| ReleaseId { name: new.name.clone(), version: version.clone() })
}

/// `verdict` is `None` if `previous` could not be loaded, which does not make `new` compatible.
pub fn check_compatible(
    new: &ReleaseId,
    previous: &Version,
    verdict: Option<&Verdict>,
) -> Result<(), Violation> {
    let (message, details, hint) = match verdict {
        Some(verdict) if verdict.forbids(&new.version) => verdict.refusal(new),
        None if assumed_breaking(previous).forbids(&new.version) => (
            format!(
                "{new} cannot be compared with {previous}, which imports a removed release or is past the limit of memory"
            ),
            Vec::new(),
            format!("yank {previous}, or pass `--allow-breaking`"),
        ),
        _ => return Ok(()),
    };
    Err(Violation { rule: Rule::Compatible, message, details, hint })
}

/// Whether `new` is published only because its publisher allows it to break its users.
pub fn is_allowed_breaking(
    new: &ReleaseInfo,
    previous: &Version,
    verdict: Option<&Verdict>,
    may_break: bool,
) -> Result<bool, Violation> {
    match check_compatible(&new.id(), previous, verdict) {
        Ok(()) => Ok(false),
        // Its source has judged a mirrored release, against versions that may not be here.
        Err(_) if new.mirrored => Ok(false),
        Err(_) if may_break => Ok(true),
        Err(violation) => Err(violation),
    }
}

fn assumed_breaking(previous: &Version) -> Verdict {
    let (impact, calls_for) = (Some(tosca::diff::Impact::Breaking), previous.next_breaking());
    Verdict { previous: previous.clone(), impact, calls_for, changes: Vec::new() }
}

/// `family` is the contract's. Every unyanked version counts, since yanking the newest brings back the one before.
pub fn check_overlap(
    bundle: &ReleaseInfo,
    contract: &ReleaseId,
    family: &Family,
) -> Result<(), Violation> {
    if bundle.yanked || !bundle.is_eligible(contract) {
        return Ok(());
    }
    let is_owners = |bundle: &ReleaseInfo| bundle.is_from_owner_of(contract);
    // Nobody else's bundle stands in the way of the contract's owner.
    let is_rival = |other: &ReleaseInfo| {
        other.name != bundle.name
            && other.processor == bundle.processor
            && !other.yanked
            && (is_owners(other) || !is_owners(bundle))
    };
    for other in family.bundles(contract).iter().filter(|other| is_rival(other)) {
        let shared = bundle.overlap(other, contract);
        if !shared.is_empty() {
            let (own, other) = (bundle.id(), other.id());
            return Err(Violation {
                rule: Rule::NoOverlap,
                message: format!(
                    "{own} overlaps {other}: both would be chosen for {contract}, and both bind"
                ),
                details: shared.into_iter().map(|site| site.title()).collect(),
                hint: format!("leave those bindings out, or have {other} yanked"),
            });
        }
    }
    Ok(())
}
