//! What unmodified compilers import. The linker is the one that the command line uses.

use package::{PackageName, Processor, ReleaseId, ReleaseInfo, Version};
use tosca::link::{Linker, Request};
use tosca::{FileError, Program, Report, path};

use super::State;
use crate::Registry;
use crate::error::{ApiError, ApiResult, Code};
use crate::http::{Lifetime, Path, Reply, Viewer};
use crate::resolve::{Plan, Wish};
use crate::work::{blocking, blocking_if_large};

const YAML: &str = "application/yaml";

/// One file of a release, linked for a processor, with each import and artifact path as an absolute URL.
#[utoipa::path(
    get, path = "/import/{processor}/{name}/{version}/{path}", tag = "Resolving",
    params(
        ("processor" = String, Path, description = "`portable` binds no implementations."),
        ("name" = String, Path), ("version" = String, Path),
        ("path" = String, Path, description = "Within the release; it may have slashes."),
    ),
    responses((status = 200, description = "Linked YAML follows the newest bundle. Any other file never changes.", content(("application/yaml"), ("application/octet-stream"))))
)]
pub async fn import(
    registry: State,
    viewer: Viewer,
    Path((processor, name, version, path)): Path<(Processor, PackageName, Version, String)>,
) -> ApiResult<Reply> {
    viewer.may_read(&name)?;
    let id = ReleaseId { name, version };
    let release = registry.catalog.release(&id.clone().into()).await?;
    registry.catalog.require_processor(&processor).await?;
    require_uncompromised(&release)?;
    let csar = registry.library.archive(&release).await?;
    let files = &csar.release.manifest.files;
    if !files.contains_key(&path) {
        let hint = if path::below(files, path.trim_end_matches('/')).next().is_some() {
            "it is a folder, which has no URL: use `toscapkg link`, or ask for each file".to_owned()
        } else {
            format!("its entry is `{}`", release.entry)
        };
        return Err(Code::NotFound
            .error(format!("{id} has no file `{}`", path.escape_debug()))
            .hint(hint));
    }
    // Any file may be imported, whatever its ending, so the program says which are TOSCA.
    let is_tosca =
        path == release.entry || registry.load(&id).await?.program.file_at(&path).is_some();
    if is_tosca {
        let served = move |linker: &Linker, program: &Program, base: &str| {
            Ok(program.file_at(&path).map(|file| linker.served(file, base)).unwrap_or_default())
        };
        return linked(&registry, &viewer, Wish::new(id, Some(processor)), served).await;
    }
    blocking(move || {
        let bytes = csar
            .release
            .unit
            .files
            .read(&path)
            .map_err(|error: FileError| ApiError::internal(error))?;
        Ok(Reply::inert(
            Lifetime::Forever,
            if path::is_yaml(&path) { YAML } else { "application/octet-stream" },
            bytes,
        ))
    })
    .await
}

/// A release and all that it imports as one file, to be a template's only import.
#[utoipa::path(
    get, path = "/flat/{processor}/{name}/{version}.yaml", tag = "Resolving",
    params(("processor" = String, Path, description = "`portable` binds no implementations."), ("name" = String, Path), ("version" = String, Path)),
    responses((status = 200, description = "YAML with no imports but those that the processor provides.", content_type = "application/yaml"))
)]
pub async fn flat(
    registry: State,
    viewer: Viewer,
    Path((processor, name, file)): Path<(Processor, PackageName, String)>,
) -> ApiResult<Reply> {
    viewer.may_read(&name)?;
    let id = super::packages::release_id(name, &file, ".yaml")?;
    if registry.catalog.release(&id.clone().into()).await?.kind == package::PackageKind::Bundle {
        return Err(Code::CannotLink
            .error(format!("{id} is a bundle"))
            .hint("ask for its contract, with the bundle's processor"));
    }
    registry.catalog.require_processor(&processor).await?;
    linked(&registry, &viewer, Wish::new(id, Some(processor)), |linker, _, base| {
        linker.served_flat(base)
    })
    .await
}

fn require_uncompromised(release: &ReleaseInfo) -> ApiResult<()> {
    let message = || {
        format!(
            "{} is signed by {}, a key that was revoked as compromised",
            release.id(),
            release.signer
        )
    };
    if release.compromised { Err(Code::Compromised.error(message())) } else { Ok(()) }
}

async fn linked(
    registry: &Registry,
    viewer: &Viewer,
    wish: Wish,
    write: impl Fn(&Linker, &Program, &str) -> Result<String, Report> + Clone + Send + 'static,
) -> ApiResult<Reply> {
    let epoch = registry.catalog.epoch();
    let result = link_once(registry, viewer, &wish, write.clone()).await;
    // The bundle that is missed may have been published on another server a moment ago.
    if result.as_ref().is_err_and(|error| error.code == Code::CannotLink) {
        registry.catalog.sync().await?;
        if registry.catalog.epoch() != epoch {
            return link_once(registry, viewer, &wish, write).await;
        }
    }
    result
}

async fn link_once(
    registry: &Registry,
    viewer: &Viewer,
    wish: &Wish,
    write: impl Fn(&Linker, &Program, &str) -> Result<String, Report> + Send + 'static,
) -> ApiResult<Reply> {
    let plan: Plan = registry.resolve(wish).await?;
    plan.packages.iter().try_for_each(|planned| {
        viewer
            .may_read(&planned.release.name)
            .and_then(|()| require_uncompromised(&planned.release))
    })?;
    let loaded = registry.library.load(&plan).await?;
    let processor = wish.processor.clone().unwrap_or_else(Processor::portable);
    let base = format!("{}/import/{processor}", viewer.base);
    blocking_if_large(loaded.yaml_bytes, move || {
        let packages = plan.packages.iter().map(|planned| (planned.release.id(), &planned.bundles[..], &planned.bound_elsewhere[..]));
        let request: Request = package::link_request(&loaded.program, &processor, packages);
        let linker = Linker::new(&loaded.program, &request);
        let report = linker.report();
        let written = if report.has_errors() { Err(report) } else { write(&linker, &loaded.program, &base) };
        written.map(|text| Reply::inert(Lifetime::UntilChange, YAML, text)).map_err(|report| {
            let mut error = Code::CannotLink.with_report(format!("{} cannot be linked for {processor}", loaded.release.id()), &report);
            error.reply.message.extend(error.reply.diagnostics.first().map(|first| format!(": {}", first.message)));
            error.hint("`toscapkg link` with a template needs only the operations of the types that it uses")
        })
    })
    .await
}
