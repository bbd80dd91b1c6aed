//! All that lies under `/profiles/NAME`.

use std::sync::Arc;

use axum::response::Response;
use package::{PackageName, ReleaseId, ReleaseInfo};
use site::normative::Normative;
use site::{Naming, Page, Pages, View, diagrams};
use tosca::Kind;
use tosca::path::url_decode;

use super::Neighbours;
use super::visit::{Visit, html, no_page, passing_html, problem, redirect};
use crate::api::packages::LATEST;
use crate::error::{ApiResult, Code};
use crate::library::{Loaded, SharedProgram};
use crate::{Registry, http, search};

#[derive(serde::Deserialize)]
struct Comparison {
    since: String,
}

pub async fn page(visit: Visit, neighbours: Arc<Neighbours>) -> Response {
    visit.answer(route(&visit, &neighbours)).await
}

/// Reads the path as it was sent, since a type's name may hold an encoded slash.
async fn route(visit: &Visit, neighbours: &Neighbours) -> ApiResult<Response> {
    let mut segments = visit.uri.path().splitn(5, '/').skip(2);
    let mut next = || segments.next().unwrap_or_default();
    let (name, version, rest) =
        (url_decode(next()), url_decode(next()), next().trim_end_matches('/'));
    if let Some(types) = Normative::find(&name, &version) {
        let (links, page) = (visit.links.clone(), Page::parse(rest).ok_or_else(no_page)?);
        let render = move || types.render(&links, &page).map(html).ok_or_else(no_page);
        let memory = types.program.weight();
        return visit.registry.budget.run((memory, memory), render).await;
    }
    let Some(info) = find(&visit.registry, &name, &version).await? else {
        return unknown_release(visit, &name, &version).await;
    };
    let (id, links) = (info.id(), &visit.links);
    match rest.split_once('/').unwrap_or((rest, "")) {
        ("raw", path) if !version.is_empty() => raw(visit, &info, url_decode(path)).await,
        ("nearest", path) => {
            let loaded = visit.registry.load(&info, None).await?;
            let view = Page::parse(path).map_or(View::Overview, |page| page.view);
            let nearest =
                visit.registry.library.work_on(&loaded, loaded.working_memory(), |loaded| {
                    Ok(if exists(loaded, &view) { view } else { View::Overview })
                });
            Ok(redirect(&links.page(&id, nearest.await?)))
        }
        ("changes", "") => {
            const EXPECTED: &str = "`since` must be a version, such as `1.0`, or `latest`";
            let Comparison { since } = visit.parameters(EXPECTED)?;
            if since == LATEST {
                return changes_since_latest(visit, &id).await;
            }
            let since = since.parse().map_err(|_| Code::BadRequest.error(EXPECTED))?;
            Ok(redirect(&links.page(&id, View::Changes(since))))
        }
        ("changes", LATEST) => changes_since_latest(visit, &id).await,
        _ => render(visit, neighbours, info, Page::parse(rest)).await,
    }
}

async fn changes_since_latest(visit: &Visit, id: &ReleaseId) -> ApiResult<Response> {
    let latest = find(&visit.registry, &id.name, LATEST).await?.ok_or_else(no_page)?;
    Ok(redirect(&visit.links.page(id, View::Changes(latest.version.clone()))))
}

fn is_latest(version: &str) -> bool {
    matches!(version, "" | LATEST)
}

async fn find(
    registry: &Registry,
    name: &str,
    version: &str,
) -> ApiResult<Option<Arc<ReleaseInfo>>> {
    let found = match (name.parse::<PackageName>(), ReleaseId::new(name, version)) {
        (_, Ok(id)) => registry.catalog.release(&id.into(), None).await.map(Some),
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
    let (mut releases, mut message) = (Vec::new(), format!("no profile is called `{name}`"));
    if let Ok(wanted) = name.parse::<PackageName>() {
        let near = crate::store::releases::names_near(&registry.database, &wanted.key()).await?;
        let meant = near.iter().find(|near| *near == name).map(String::as_str);
        if meant.is_some() {
            message = format!("`{name}` has no version `{version}`");
        }
        if let Some(meant) = meant.or_else(|| tosca::closest(name, near.iter().map(String::as_str)))
        {
            releases.clone_from(&registry.catalog.cached_family(&meant.parse()?).await?.releases);
        }
    }
    let newest = releases.iter().rev().take(SUGGESTED).map(|release| release.id());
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
async fn raw(visit: &Visit, info: &ReleaseInfo, path: String) -> ApiResult<Response> {
    const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox";
    let media_type = |path: &str, is_text| {
        let other = if is_text { "text/plain; charset=utf-8" } else { "application/octet-stream" };
        site::assets::image_type(path).unwrap_or(other)
    };
    let Visit { registry, conditions, .. } = visit;
    let archive = registry.library.archive(info).await?;
    let reply = http::file_reply(registry, archive, path, (media_type, POLICY), conditions);
    reply.await?.ok_or_else(no_page)
}

/// The memory that it takes to show the page's README or file, which is no part of the program.
fn text_memory(loaded: &Loaded, view: Option<&View>) -> u64 {
    const LARGEST_SHOWN: u64 = 1 << 20;
    const PER_BYTE: u64 = 32;
    let files = &loaded.release.unit.files;
    let size = match view {
        Some(View::Source(path)) => files.size(path),
        Some(View::Definition(Kind::Function | Kind::Data, _)) => {
            files.size(&tosca::check::cases::path_beside(&loaded.release.manifest.entry))
        }
        Some(View::Overview) => {
            let notices =
                loaded.release.manifest.files.keys().filter(|path| tosca::gather::is_notice(path));
            notices.filter_map(|path| files.size(path)).max()
        }
        _ => None,
    };
    PER_BYTE * size.unwrap_or_default().min(LARGEST_SHOWN)
}

/// Those of `ids` that are cheap to have. A page shows the types of the others as unconfirmed.
async fn load_related(registry: &Registry, ids: Vec<ReleaseId>, held: u64) -> Vec<SharedProgram> {
    const MOST_WEIGHT: u64 = 64 << 20;
    let (mut loaded, mut weight) = (Vec::new(), 0);
    for id in ids {
        let Ok(release) = registry.catalog.release(&id.into(), None).await else { continue };
        let Ok(other) = registry.load_beside(&release, held + weight).await else { break };
        weight += other.weight();
        if weight > MOST_WEIGHT {
            break;
        }
        loaded.push(other);
    }
    loaded
}

async fn render(
    visit: &Visit,
    neighbours: &Neighbours,
    info: Arc<ReleaseInfo>,
    page: Option<Page>,
) -> ApiResult<Response> {
    let (registry, id, links) = (&visit.registry, info.id(), visit.links.clone());
    let loaded = registry.load(&info, None).await?;
    let view = page.as_ref().map(|page| page.view.clone());
    let (mut definition, mut subjects, mut before) = (None, Vec::new(), None);
    let mut held = loaded.weight();
    let mut memory = loaded.working_memory() + text_memory(&loaded, view.as_ref());
    let (mut drawings, mut is_late) = (None, false);
    let markdown = view.as_ref().and_then(|view| diagrams::file_on(&loaded.release, view));
    if let Some(file) = markdown.map(str::to_owned) {
        // A drawing is copied as it is encoded and sanitised.
        const COPIES: u64 = 24;
        let find = move |loaded: &Loaded| Ok(diagrams::sources_in(&loaded.release, &file));
        let sources = registry.library.work_on(&loaded, memory, find).await?;
        if !sources.is_empty() {
            drawings = registry.diagrams.of(sources).await;
            is_late = drawings.is_none();
            memory += drawings.as_ref().map_or(0, |drawings| COPIES * drawings.weight());
        }
    }
    match view.clone() {
        Some(View::Definition(kind, slug)) => {
            let find = registry.library.work_on(&loaded, memory, move |loaded| {
                let own = loaded.index().find(kind, &slug);
                Ok((own, own.map(|own| loaded.index().subjects(&loaded.program, own))))
            });
            let (own, found) = find.await?;
            (definition, subjects) = (own, found.unwrap_or_default());
        }
        Some(View::Changes(version)) => {
            let old =
                registry.catalog.release(&ReleaseId { version, ..id.clone() }.into(), None).await?;
            let old = registry.load_beside(&old, held).await?;
            (held, memory) = (held + old.weight(), memory + old.working_memory());
            before = Some(old);
        }
        _ => {}
    }
    let (mut around, matrix_memory) = neighbours.surroundings(registry, info, &subjects).await?;
    if let Some(Page { view: View::Versions, number }) = &page {
        around.breaking = neighbours.breaking(registry, &around, *number, held).await;
    }
    memory += matrix_memory;
    let related =
        definition.map(|own| loaded.index().neighbours(&loaded.program, own, &around.mentions));
    let others = load_related(registry, related.unwrap_or_default(), held).await;
    held += others.iter().map(|other| other.weight()).sum::<u64>();
    memory += others.iter().map(|other| other.working_memory()).sum::<u64>();
    let render = move |loaded: &Loaded| {
        let programs = others.iter().map(|each| &each.program).chain([&loaded.program]);
        let joined = site::Neighbours::new(programs.filter(|_| !others.is_empty()), Naming::Urls);
        let pages =
            Pages::new(&loaded.release, &loaded.program, loaded.index(), &around, links.clone())
                .with_neighbours(joined.as_ref())
                .with_drawings(drawings.as_ref().map(|drawings| drawings.as_slice()));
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
        Ok(rendered.map_or_else(missing, if is_late { passing_html } else { html }))
    };
    registry.library.work_beside(&loaded, (held, memory), render).await
}
