//! What unmodified compilers import. The linker is the one that the command line uses.

use axum::response::{IntoResponse, Response};
use package::answers::Linking;
use package::{PackageKind, PackageName, Processor, ReleaseId, ReleaseInfo};
use tosca::check::Valid;
use tosca::link::Linker;
use tosca::{Program, Report, path};

use super::State;
use super::packages::{RangeHeaders, named_release, version_in};
use crate::Registry;
use crate::error::{ApiError, ApiResult, Code};
use crate::http::{self, Conditions, Lifetime, Path, Reply, Viewer};
use crate::library::Loaded;
use crate::resolve::Request;

const YAML: &str = "application/yaml";
/// Whatever a publisher's file holds, a browser runs nothing of it.
const INERT: &str = "default-src 'none'; sandbox";

/// One file of a release, linked for a processor, with each import and artifact path as an absolute URL.
#[utoipa::path(
    get, path = "/import/{processor}/{name}/{version}/{*path}", tag = "Resolving",
    params(
        (
            "processor" = String, Path,
            description = "`portable` binds no implementations. Each `~NAME~VERSION` after it names a bundle."
        ),
        ("name" = String, Path), ("version" = String, Path),
        ("path" = String, Path, description = "Within the release; it may have slashes."),
        RangeHeaders,
    ),
    responses(
        (
            status = 200,
            description = "Linked YAML follows the newest bundle. Any other file never changes.",
            content(("application/yaml"), ("application/octet-stream"))
        ),
        (
            status = 206,
            description = "The range that `Content-Range` names, of a file that is not linked.",
            content(("application/octet-stream"), ("application/yaml"))
        ),
    )
)]
pub async fn import(
    registry: State,
    viewer: Viewer,
    Path((linking, name, version, path)): Path<(Linking, PackageName, String, String)>,
    conditions: Conditions,
) -> ApiResult<Response> {
    let release = named_release(&registry, &viewer, name, &version).await?;
    let (id, reach) = (release.id(), viewer.reach.as_ref());
    registry.catalog.require_processor(&linking.processor, reach).await?;
    require_uncompromised(&release)?;
    let archive = registry.library.archive(&release).await?;
    let files = &archive.csar.release.manifest.files;
    let missing = |hint| {
        Code::NotFound.error(format!("{id} has no file `{}`", path.escape_debug())).hint(hint)
    };
    if !files.contains_key(&path) {
        return Err(missing(match path::below(files, path.trim_end_matches('/')).next() {
            Some(_) => {
                "it is a folder, which has no URL: use `toscapkg link`, or ask for each file".into()
            }
            None => format!("its entry is `{}`", release.entry),
        }));
    }
    // Any file may be imported, whatever its ending, so the program says which are TOSCA.
    if path == release.entry
        || registry.load(&release, reach).await?.program.file_at(&path).is_some()
    {
        let write = move |linker: &Linker, program: &Program, base: &str| {
            program.file_at(&path).map_or(Ok(String::new()), |file| linker.served_file(file, base))
        };
        let link = Link { registry: &registry, viewer: &viewer, release: &release, linking };
        return link.run(Loaded::working_memory, write).await.map(Reply::into_response);
    }
    let media_type =
        |path: &str, _| if path::is_yaml(path) { YAML } else { "application/octet-stream" };
    let reply =
        http::file_reply(&registry, archive.clone(), path, (media_type, INERT), &conditions)
            .await?;
    reply.ok_or_else(|| ApiError::internal("an archive lacks a file of its manifest"))
}

/// A release and all that it imports as one file, to be a template's only import.
#[utoipa::path(
    get, path = "/flat/{processor}/{name}/{version}.yaml", tag = "Resolving",
    params(
        ("processor" = String, Path, description = "As for `/import`."),
        ("name" = String, Path), ("version" = String, Path),
    ),
    responses((
        status = 200,
        description = "YAML with no imports but those that the processor provides.",
        content_type = "application/yaml"
    ))
)]
pub async fn flat(
    registry: State,
    viewer: Viewer,
    Path((linking, name, file)): Path<(Linking, PackageName, String)>,
) -> ApiResult<Reply> {
    let release = named_release(&registry, &viewer, name, version_in(&file, ".yaml")?).await?;
    let id = release.id();
    if release.kind == PackageKind::Bundle {
        return Err(Code::CannotLink
            .error(format!("{id} is a bundle"))
            .hint("ask for its contract, with the bundle's processor"));
    }
    registry.catalog.require_processor(&linking.processor, viewer.reach.as_ref()).await?;
    let link = Link { registry: &registry, viewer: &viewer, release: &release, linking };
    // Flattening loads and checks the linked files once more, in forms that may be longer, and then writes them all out.
    let flat =
        link.run(|loaded| 4 * loaded.program.weight(), |linker, _, base| linker.served_flat(base));
    flat.await.map_err(|error| match error.code {
        Code::TooLarge => error.hint("`toscapkg link --layout flat` makes it on your own machine"),
        _ => error,
    })
}

fn require_uncompromised(release: &ReleaseInfo) -> ApiResult<()> {
    let message = || {
        let (id, signer) = (release.id(), &release.signer);
        format!("{id} is signed by {signer}, a key that was revoked as compromised")
    };
    if release.compromised { Err(Code::Compromised.error(message())) } else { Ok(()) }
}

/// Writes a linked program's text, with URLs that start with the last argument.
trait Write: Fn(&Linker, &Program, &str) -> Result<String, Report> + Clone + Send + 'static {}

impl<F> Write for F where
    F: Fn(&Linker, &Program, &str) -> Result<String, Report> + Clone + Send + 'static
{
}

struct Link<'a> {
    registry: &'a Registry,
    viewer: &'a Viewer,
    release: &'a ReleaseInfo,
    linking: Linking,
}

impl Link<'_> {
    /// `memory` tells how much `write` needs.
    async fn run(&self, memory: fn(&Loaded) -> u64, write: impl Write) -> ApiResult<Reply> {
        let catalog = &self.registry.catalog;
        let epoch = catalog.epoch();
        let result = self.once(memory, write.clone()).await;
        // The bundle that is missed may have been published on another server a moment ago.
        if result.as_ref().is_err_and(|error| error.code == Code::CannotLink) {
            catalog.sync().await?;
            if catalog.epoch() != epoch {
                return self.once(memory, write).await;
            }
        }
        result
    }

    async fn once(&self, memory: fn(&Loaded) -> u64, write: impl Write) -> ApiResult<Reply> {
        let Self { registry, viewer, release, linking } = self;
        let processor = linking.processor.clone();
        let request = Request {
            processor: Some(processor.clone()).filter(|processor| !processor.is_portable()),
            bundles: linking.bundles.iter().map(|id| id.clone().into()).collect(),
            ..Request::of(release.id(), viewer.reach.as_ref())
        };
        let resolved = registry.resolve(&request).await?;
        resolved.packages.iter().try_for_each(|each| require_uncompromised(&each.release))?;
        let loaded = registry.library.load(release, &resolved.releases()).await?;
        let base = format!("{}/import/{linking}", viewer.base);
        // Each import and artifact is spelled as a URL, whose start the caller chooses.
        let memory = memory(&loaded) * (1 + base.len() as u64 / 1000);
        let link = move |loaded: &Loaded| {
            let packages = resolved.packages.iter();
            let packages =
                packages.map(|each| (each.release.id(), &*each.bundles, &*each.bound_elsewhere));
            let request = package::link_request(&loaded.program, &processor, packages);
            let valid = Valid::released(&loaded.program);
            let valid = valid.ok_or_else(|| ApiError::internal("the root is not a release"))?;
            let linker = Linker::new(valid, &request);
            let report = linker.report();
            let text = if report.has_errors() {
                Err(report)
            } else {
                write(&linker, &loaded.program, &base)
            };
            let text =
                text.map_err(|report| cannot_link(&loaded.release.id(), &processor, &report))?;
            Ok(Reply::new(Lifetime::UntilChange, YAML, text).policy(INERT))
        };
        registry.library.work_on(&loaded, memory, link).await
    }
}

fn cannot_link(id: &ReleaseId, processor: &Processor, report: &Report) -> ApiError {
    let message = format!("{id} cannot be linked for {processor}");
    let mut error = Code::CannotLink.with_report(message, report);
    let first = error.reply.diagnostics.first().map(|first| format!(": {}", first.message));
    error.reply.message.extend(first);
    error
        .hint("`toscapkg link` with a template needs only the operations of the types that it uses")
}
