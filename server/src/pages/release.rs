//! All that lies under `/profiles/NAME`.

use std::sync::Arc;

use axum::http::header;
use axum::response::{IntoResponse, Response};
use package::{Digest, PackageName, ReleaseId, ReleaseInfo, Version};
use quick_cache::sync::Cache;
use site::{Page, Pages, Surroundings, View};
use tosca::path::url_decode;

use super::visit::{Visit, html, no_page, problem, redirect};
use crate::Registry;
use crate::error::{ApiError, ApiResult, Code};
use crate::http::{Lifetime, Reply};
use crate::library::Loaded;
use crate::search::{self, listings, mentions};
use crate::work::blocking;

/// Every page of a release counts its dependents, so the last few lists are kept until anything changes.
pub struct Dependents(Cache<(Digest, u64), Arc<[ReleaseId]>>);

impl Default for Dependents {
    fn default() -> Self {
        Self(Cache::new(32))
    }
}

#[derive(serde::Deserialize)]
struct Comparison {
    since: Version,
}

pub async fn page(visit: Visit) -> Response {
    visit.answer(route(&visit)).await
}

/// Reads the path as it was sent, since a type's name may hold an encoded slash.
async fn route(visit: &Visit) -> ApiResult<Response> {
    let mut segments = visit.uri.path().splitn(5, '/').skip(2);
    let mut next = || segments.next().unwrap_or_default();
    let (name, version, rest) =
        (url_decode(next()), url_decode(next()), next().trim_end_matches('/'));
    let Some(info) = find(&visit.registry, &name, &version).await? else {
        return unknown_release(visit, &name, &version).await;
    };
    let (id, links) = (info.id(), &visit.links);
    match rest.split_once('/').unwrap_or((rest, "")) {
        ("raw", path) if !is_latest(&version) => {
            raw(&visit.registry, &info, url_decode(path)).await
        }
        ("nearest", path) => {
            let loaded = visit.registry.load(&id).await?;
            let view = Page::parse(path).map_or(View::Overview, |page| page.view);
            let nearest =
                blocking(move || Ok(if exists(&loaded, &view) { view } else { View::Overview }));
            Ok(redirect(&links.page(&id, nearest.await?)))
        }
        ("changes", "") => {
            let Comparison { since } = visit.parameters()?;
            Ok(redirect(&links.page(&id, View::Changes(since))))
        }
        _ => render(visit, info, Page::parse(rest)).await,
    }
}

fn is_latest(version: &str) -> bool {
    matches!(version, "" | "latest")
}

async fn find(
    registry: &Registry,
    name: &str,
    version: &str,
) -> ApiResult<Option<Arc<ReleaseInfo>>> {
    let found = match (name.parse::<PackageName>(), ReleaseId::new(name, version)) {
        (_, Ok(id)) => registry.catalog.release(&id.into()).await.map(Some),
        (Ok(name), _) if is_latest(version) => registry
            .catalog
            .family(&name)
            .await
            .map(|family| search::current(&family.releases).cloned()),
        _ => Ok(None),
    };
    found.or_else(|error| if error.code == Code::NotFound { Ok(None) } else { Err(error) })
}

async fn unknown_release(visit: &Visit, name: &str, version: &str) -> ApiResult<Response> {
    const SUGGESTED: usize = 5;
    let registry = &visit.registry;
    let (mut family, mut message) = (Arc::default(), format!("no profile is called `{name}`"));
    if let Ok(wanted) = name.parse::<PackageName>() {
        let near = crate::store::releases::names_near(&registry.database, &wanted.key()).await?;
        let meant = near.iter().find(|near| *near == name).map(String::as_str);
        if meant.is_some() {
            message = format!("`{name}` has no version `{version}`");
        }
        if let Some(meant) = meant.or_else(|| tosca::closest(name, near.iter().map(String::as_str)))
        {
            family = registry.catalog.cached_family(&meant.parse()?).await?;
        }
    }
    let newest = family.releases.iter().rev().take(SUGGESTED).map(|release| release.id());
    let suggestions = newest.map(|id| (id.to_string(), visit.links.overview(&id))).collect();
    Ok(problem(&visit.links, Code::NotFound.error(message), suggestions, name))
}

fn exists(loaded: &Loaded, view: &View) -> bool {
    match view {
        View::Definition(kind, slug) => loaded.index().find(*kind, slug).is_some(),
        View::Section(kind) => !loaded.index().section(*kind).is_empty(),
        View::Source(path) => loaded.release.manifest.files.contains_key(path),
        _ => true,
    }
}

/// Only an image keeps its type, and nothing in any file may run.
async fn raw(registry: &Registry, info: &ReleaseInfo, path: String) -> ApiResult<Response> {
    const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox";
    let release = registry.library.archive(info).await?.release;
    release.manifest.files.get(&path).ok_or_else(no_page)?;
    blocking(move || {
        let bytes = release.unit.files.read(&path).map_err(ApiError::internal)?;
        let other = if str::from_utf8(&bytes).is_ok() {
            "text/plain; charset=utf-8"
        } else {
            "application/octet-stream"
        };
        let reply =
            Reply::new(Lifetime::Forever, site::assets::image_type(&path).unwrap_or(other), bytes);
        Ok(reply.header(header::CONTENT_SECURITY_POLICY, POLICY).into_response())
    })
    .await
}

async fn surroundings(
    registry: &Registry,
    info: Arc<ReleaseInfo>,
    subjects: &[site::Named],
) -> ApiResult<Surroundings> {
    let id = info.id();
    let key = (info.digest, registry.catalog.epoch());
    let dependents = async { listings::dependents(&registry.database, &id).await.map(Arc::from) };
    let dependents = registry.dependents.0.get_or_insert_async(&key, dependents).await?;
    let family = registry.catalog.family(&id.name).await?;
    let by_name = family.bundles(&id).chunk_by(|one, other| one.name == other.name);
    let bundles = by_name.filter_map(|versions| {
        package::latest(versions.iter().filter(|bundle| bundle.is_eligible(&id)))
            .or(package::latest(versions))
    });
    Ok(Surroundings {
        info,
        versions: family.releases.iter().rev().cloned().collect(),
        bundles: bundles.cloned().collect(),
        dependents,
        mentions: Arc::new(mentions::of(&registry.database, subjects).await?),
    })
}

async fn render(visit: &Visit, info: Arc<ReleaseInfo>, page: Option<Page>) -> ApiResult<Response> {
    let (registry, id, links) = (&visit.registry, info.id(), visit.links.clone());
    let loaded = registry.load(&id).await?;
    let view = page.as_ref().map(|page| page.view.clone());
    let (mut subjects, mut before) = (Vec::new(), None);
    match view.clone() {
        Some(View::Definition(kind, slug)) => {
            let loaded = loaded.clone();
            let own = move || {
                loaded
                    .index()
                    .find(kind, &slug)
                    .map(|own| loaded.index().subjects(&loaded.program, own))
            };
            subjects = blocking(move || Ok(own())).await?.unwrap_or_default();
        }
        Some(View::Changes(version)) => {
            before = Some(registry.load(&ReleaseId { version, ..id.clone() }).await?)
        }
        _ => {}
    }
    let around = surroundings(registry, info, &subjects).await?;
    blocking(move || {
        let pages =
            Pages::new(&loaded.release, &loaded.program, loaded.index(), &around, links.clone());
        let rendered = page.and_then(|page| match before {
            Some(old) => {
                let diff = tosca::diff::diff(&old.program, &loaded.program);
                pages.changes(&old.release.manifest.version, page.number, &diff)
            }
            None => pages.render(&page),
        });
        let missing = || {
            let (what, query) = match &view {
                Some(View::Definition(kind, slug)) => {
                    (format!("{} `{slug}`", kind.noun()), slug.as_str())
                }
                Some(View::Source(path)) => (format!("file `{path}`"), ""),
                _ => ("such page".to_owned(), ""),
            };
            let error = Code::NotFound.error(format!("`{id}` has no {what}"));
            problem(&links, error, pages.suggestions(view.as_ref()), query)
        };
        Ok(rendered.map_or_else(missing, html))
    })
    .await
}
