//! Runs the same checks on an upload that the command line runs on its sources.

use std::sync::Arc;

use package::archive::Source;
use package::rules::{self, Unfit};
use package::verdict::Verdict;
use package::{Csar, Digest, ReleaseId, Summary};

use super::large::LargeUpload;
use crate::budget::{Budget, Held};
use crate::error::{ApiError, ApiResult, Code};
use crate::library::{Archive, Load, SharedProgram};
use crate::resolve::Request;
use crate::workers::TINY;
use crate::{Registry, blobs, search};

/// An upload is never checked on a thread that answers requests, however small it is.
const LEAST_MEMORY: u64 = TINY + 1;

pub struct Inspection {
    pub findings: Held<(Summary, search::Index)>,
    loaded: SharedProgram,
    /// If it is too large to share the readers' budget.
    large: Option<LargeUpload>,
}

/// Checks the signature and every file, and gives the hash of the whole too.
pub async fn verify(registry: &Registry, source: &Source) -> ApiResult<(Arc<Archive>, Digest)> {
    let (budget, limits) = (&registry.budget, registry.config.limits);
    let open = move |source| Ok(Csar::open_source(source, &limits)?);
    let archive = Arc::new(Archive::open(budget, source.clone(), open).await?);
    // Hashing needs next to no memory. This only chooses the thread.
    let effort = archive.csar.sizes().map(|(_, size)| size).sum::<u64>() + source.size();
    let verify = move || {
        archive.csar.verify_files()?;
        blobs::digest_of(&archive.csar.bytes).map(|digest| (archive, digest))
    };
    budget.workers().run(effort, verify).await
}

async fn dependencies(registry: &Registry, upload: &Archive) -> ApiResult<Vec<Arc<Archive>>> {
    let request = Request::of_dependencies(&upload.csar.release.manifest.dependencies);
    let resolved = registry.resolve(&request).await.map_err(|error| {
        let missing =
            Code::MissingDependency.refusal(rules::missing_dependency(&error.reply.message));
        match error.code {
            Code::NotFound => missing,
            Code::Removed => missing.hint("import another version"),
            _ => error,
        }
    })?;
    registry.library.archives(&resolved.releases()).await
}

pub async fn inspect(
    registry: &Registry,
    upload: &Arc<Archive>,
    is_mirrored: bool,
) -> ApiResult<Inspection> {
    let limits = registry.config.limits.language;
    let load = |closure| {
        let root_unit = Arc::new(upload.csar.release.unit.with_documents(Vec::new()));
        Load { root: upload.clone(), root_unit, closure }
    };
    let shared = registry.with_memory(|| async {
        let load = load(dependencies(registry, upload).await?);
        let (weight, first) =
            (limits.weight.min(registry.budget.capacity() / 16), load.likely_weight());
        if first > 2 * weight && weight < limits.weight {
            return Ok(Err(load.closure));
        }
        let (closure, budget) = (load.closure.clone(), &registry.budget);
        let loaded = load.run(budget, tosca::Limits { weight, ..limits }, first).await?;
        if loaded.program.weight() > weight && weight < limits.weight {
            return Ok(Err(closure));
        }
        check(Arc::new(loaded), budget, is_mirrored).await.map(Ok)
    });
    let closure = match shared.await? {
        Ok(inspection) => return Ok(inspection),
        Err(closure) => closure,
    };
    let mut large = LargeUpload::wait_for_turn(registry).await?;
    let loaded = large.load(registry, load(closure)).await?;
    let inspection = check(loaded, &large.budget, is_mirrored).await?;
    Ok(Inspection { large: Some(large), ..inspection })
}

async fn check(loaded: SharedProgram, budget: &Budget, is_mirrored: bool) -> ApiResult<Inspection> {
    let (own, weight) = (loaded.clone(), loaded.weight());
    let work = move || {
        let (release, program) = (&own.release, &own.program);
        rules::check_content(release, program, is_mirrored).map_err(|unfit| match unfit {
            Unfit::Faulty(message, report) => Code::InvalidPackage.with_report(message, &report),
            Unfit::Untrue(refusal) => refusal.into(),
        })?;
        Ok((Summary::new(release, program), search::Index::of(release, program)))
    };
    let findings = budget.run((weight, weight.max(LEAST_MEMORY)), work).await?;
    let findings = budget.charge(weight / 4).hold(findings);
    Ok(Inspection { findings, loaded, large: None })
}

/// `None` if `baseline` cannot be loaded beside the upload, so that nothing is known.
pub async fn verdict(
    registry: &Registry,
    baseline: &ReleaseId,
    inspection: &Inspection,
) -> ApiResult<Option<Verdict>> {
    let compare = || async {
        let release = registry.catalog.release(&baseline.clone().into(), None).await?;
        let (new, previous) = (inspection.loaded.clone(), baseline.version.clone());
        let (old, budget, _borrowed) = match &inspection.large {
            Some(large) => {
                let (old, borrowed) = large.load_baseline(registry, &release, &new).await?;
                (old, &large.budget, Some(borrowed))
            }
            None => (registry.load(&release, None).await?, &registry.budget, None),
        };
        let memory = (new.weight(), new.weight().max(old.working_memory()).max(LEAST_MEMORY));
        budget.run(memory, move || Ok(Verdict::new(&previous, &old.program, &new.program))).await
    };
    match registry.with_memory(compare).await {
        Err(ApiError { code: Code::Removed | Code::TooLarge, .. }) => Ok(None),
        verdict => verdict.map(Some),
    }
}
