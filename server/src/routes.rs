//! Every route, with who may call it, how it is cached and how long it may take.

use std::sync::Arc;

use axum::Extension;
use axum::http::Uri;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use package::api::Access;
use utoipa_axum::routes;

use crate::Registry;
use crate::api::{
    self, Description, admin, batch, definitions, health, imports, keys, mirror, packages,
    profiles, resolve, which,
};
use crate::error::Code;
use crate::http::Audience::{self, Anyone, ConfinedReaders, Readers};
use crate::http::Caching::{self, ByPath, ByPathAndQuery, Never};
use crate::http::{Policy, Routed, Routes, TimeLimit};
use crate::metrics::Label;
use crate::pages::{self, Visit};

const ANY_TOKEN: Audience = Audience::Token(Access::Read);
const PUBLISHERS: Audience = Audience::Token(Access::Publish);
const ADMINS: Audience = Audience::Token(Access::Admin);

const fn policy(label: Label, audience: Audience, caching: Caching) -> Policy {
    Policy { label, audience, caching, time_limit: TimeLimit::Configured }
}

pub fn all(registry: &Arc<Registry>) -> Routed {
    let mut all = Routes::new(registry, api::blank_description());
    resolving(&mut all);
    browsing(&mut all);
    managing(&mut all);
    let description = Description::new(&all.description, &registry.url);
    pages(&mut all, &description);
    let wrong_method = async || Code::MethodNotAllowed.error("this URL does not take that method");
    all.finish(policy(Label::Pages, ConfinedReaders, Never), nowhere, wrong_method, description)
}

fn resolving(all: &mut Routes) {
    let confined = |label, caching| policy(label, ConfinedReaders, caching);
    all.describe(confined(Label::Resolve, ByPathAndQuery), [routes!(resolve::resolve)]);
    all.describe(confined(Label::Packages, ByPath), [routes!(packages::download)]);
    all.describe(confined(Label::Import, ByPath), [routes!(imports::import)]);
    all.describe(confined(Label::Flat, ByPath), [routes!(imports::flat)]);
    all.describe(confined(Label::Keys, Never), [routes!(keys::chain)]);
    let reading = Policy { time_limit: TimeLimit::Own, ..confined(Label::Api, Never) };
    all.describe(reading, [routes!(batch::read)]);
}

fn browsing(all: &mut Routes) {
    all.describe(
        policy(Label::Profiles, Readers, ByPath),
        [routes!(profiles::versions), routes!(profiles::release), routes!(definitions::definition)],
    );
    all.describe(
        policy(Label::Api, Readers, ByPathAndQuery),
        [routes!(profiles::names), routes!(which::which), routes!(definitions::search)],
    );
    all.describe(policy(Label::Api, Readers, ByPath), [routes!(api::openapi)]);
}

fn managing(all: &mut Routes) {
    let uploading =
        |label| Policy { time_limit: TimeLimit::Own, ..policy(label, PUBLISHERS, Never) };
    all.describe(uploading(Label::Packages), [routes!(packages::publish)]);
    all.describe(uploading(Label::Api), [routes!(batch::write)]);
    all.describe(
        policy(Label::Profiles, PUBLISHERS, Never),
        [routes!(profiles::change), routes!(profiles::deprecate), routes!(profiles::add_results)],
    );
    all.describe(policy(Label::Keys, ANY_TOKEN, Never), [routes!(keys::list)]);
    all.describe(
        policy(Label::Keys, PUBLISHERS, Never),
        [routes!(keys::add), routes!(keys::revoke)],
    );
    all.describe(policy(Label::Account, ANY_TOKEN, Never), [routes!(admin::me)]);
    all.describe(
        policy(Label::Account, ADMINS, Never),
        [
            routes!(admin::accounts),
            routes!(admin::add_account),
            routes!(admin::grant),
            routes!(admin::tokens),
            routes!(admin::create_token),
            routes!(admin::revoke_token),
            routes!(admin::audit),
            routes!(admin::remove),
            routes!(mirror::follow),
        ],
    );
    all.describe(
        policy(Label::Probes, Anyone, Never),
        [routes!(health::health), routes!(health::readiness)],
    );
    all.describe(policy(Label::Metrics, Readers, Never), [routes!(health::metrics)]);
}

fn pages(all: &mut Routes, description: &Description) {
    let [by_path, by_query] =
        [ByPath, ByPathAndQuery].map(|caching| policy(Label::Pages, Readers, caching));
    let (description, neighbours) = (description.clone(), Arc::new(pages::Neighbours::default()));
    all.add(by_path, "/", get(pages::home));
    all.add(by_query, "/profiles", get(pages::profiles));
    all.add(by_query, "/profiles/", get(pages::profiles));
    all.add(by_path, "/profiles/{*path}", get(|visit| pages::release(visit, neighbours)));
    all.add(by_query, "/search", get(pages::search));
    all.add(by_path, "/api", get(async move |visit| pages::api(visit, &description.0)));
    // The page that asks for a token needs them too.
    all.add(policy(Label::Pages, Anyone, ByPath), "/static/{name}", get(pages::asset));
}

/// A program that mistypes a URL of the API gets JSON, and anyone else a page.
async fn nowhere(
    Extension(description): Extension<Description>,
    uri: Uri,
    visit: Visit,
) -> Response {
    if description.has_first_segment_of(uri.path()) {
        pages::no_page().into_response()
    } else {
        pages::nowhere(&visit)
    }
}
