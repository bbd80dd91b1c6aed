//! The pages that belong to no release.

use axum::response::Response;
use package::Prefix;
use site::Listed;
use site::registry::{Home, Profiles};

use super::visit::{Visit, html, no_page, problem};
use crate::error::ApiResult;
use crate::http::{Lifetime, Path, Reply};
use crate::search::{self, listings};

const PAGES: &str = "`page` is a number from 1 on, and no parameter comes twice";

pub async fn home(visit: Visit) -> Response {
    const RECENT: usize = 12;
    const NAMESPACES: usize = 24;
    let database = &visit.registry.database;
    let page = async {
        let recent = listings::recent(database, RECENT).await?;
        let namespaces = listings::namespaces(database, NAMESPACES).await?;
        let names = listings::count_names(database, "").await?;
        Ok(html(
            Home {
                links: &visit.links,
                releases: recent.iter().map(Listed::from).collect(),
                namespaces,
                names,
            }
            .page(),
        ))
    };
    visit.answer(page).await
}

#[derive(Default, serde::Deserialize)]
#[serde(default)]
struct Browsing {
    namespace: String,
    page: Option<std::num::NonZeroU32>,
}

pub async fn profiles(visit: Visit) -> Response {
    let database = &visit.registry.database;
    let page = async {
        let Browsing { namespace, page } = visit.parameters(PAGES)?;
        let (namespace, number) =
            (namespace.to_lowercase(), page.map_or(1, |page| page.get() as usize));
        if !namespace.is_empty() {
            namespace.parse::<Prefix>()?;
        }
        let skipped = (number - 1) * Profiles::PER_PAGE;
        let releases = listings::names(database, &namespace, skipped, Profiles::PER_PAGE).await?;
        if releases.is_empty() && number > 1 {
            return Err(no_page());
        }
        let names = listings::count_names(database, &namespace).await?;
        let releases = releases.iter().map(Listed::from).collect();
        Ok(html(
            Profiles { links: &visit.links, namespace: &namespace, releases, names, number }.page(),
        ))
    };
    visit.answer(page).await
}

pub async fn search(visit: Visit) -> Response {
    let page = async {
        let request: search::Request = visit.parameters(PAGES)?;
        let found = search::search(&visit.registry.database, &visit.links, &request).await?;
        let kind = request.kind()?.and_then(|kind| site::search::kinds().nth(kind));
        Ok(html(site::search::page(
            &visit.links,
            request.q.trim(),
            kind.unwrap_or_default(),
            &found,
        )))
    };
    visit.answer(page).await
}

pub fn api(visit: Visit, description: &serde_json::Value) -> Response {
    html(site::api_page(&visit.links, description))
}

pub async fn asset(Path(name): Path<String>) -> ApiResult<Reply> {
    let asset =
        site::assets::ALL.into_iter().find(|asset| asset.name == name).ok_or_else(no_page)?;
    Ok(Reply::new(Lifetime::Forever, asset.media_type, asset.text))
}

pub fn nowhere(visit: &Visit) -> Response {
    problem(&visit.links, no_page(), Vec::new(), "")
}
