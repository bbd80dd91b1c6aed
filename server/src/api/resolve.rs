use package::Processor;
use package::answers::Linking;
use package::api::{Resolution, ResolvedPackage};

use super::State;
use super::packages::LATEST;
use crate::error::{ApiResult, Code};
use crate::http::{Parameters, Reply, Viewer};
use crate::resolve::Request;

/// The whole import closure of some profiles, dependencies first.
#[utoipa::path(
    get, path = "/api/v1/resolve", tag = "Resolving",
    params(
        (
            "profile" = Vec<String>, Query,
            description = "`NAME:VERSION`, `NAME:RANGE`, or `NAME` or `NAME:latest` for the latest. It may repeat."
        ),
        ("processor" = Option<String>, Query, description = "Adds this processor's bundles."),
        (
            "bundle" = Option<Vec<String>>, Query,
            description = "A bundle to use whoever published it, in place of those that it overlaps."
        ),
        (
            "new_processor" = Option<bool>, Query,
            description = "Accepts a processor that no bundle in the registry is for."
        ),
    ),
    responses((status = 200, description = "The closure.", body = Resolution))
)]
pub async fn resolve(
    registry: State,
    viewer: Viewer,
    Parameters(pairs): Parameters<Vec<(String, String)>>,
) -> ApiResult<Reply> {
    let values = |wanted: &'static str| {
        pairs
            .iter()
            .filter(move |(key, value)| key == wanted && !value.is_empty())
            .map(|(_, value)| value)
    };
    let processor = values("processor")
        .next_back()
        .map_or_else(|| Ok(Processor::portable()), |name| name.parse())?;
    let latest = format!(":{LATEST}");
    let parse =
        |query: &String| query.strip_suffix(&latest).unwrap_or(query).parse::<package::Query>();
    let request = Request {
        reach: viewer.reach.clone(),
        profiles: values("profile").map(parse).collect::<Result<_, _>>()?,
        bundles: values("bundle").map(parse).collect::<Result<_, _>>()?,
        processor: Some(processor.clone()).filter(|processor| !processor.is_portable()),
    };
    if request.profiles.is_empty() {
        return Err(Code::BadRequest
            .error("no profile was asked for")
            .hint("add `?profile=NAME:VERSION`"));
    }
    let resolved = registry.resolve(&request).await?;
    if values("new_processor").all(|flag| flag != "true") {
        registry.catalog.require_processor(&processor, viewer.reach.as_ref()).await?;
    }
    // Clients look their answer up by the query as they wrote it, or as it is printed.
    let written = values("profile").chain(values("bundle")).cloned().zip(&resolved.roots);
    let printed = request.profiles.iter().chain(&request.bundles).map(ToString::to_string);
    let roots = written.chain(printed.zip(&resolved.roots));
    let roots = roots.map(|(query, release)| (query, release.id())).collect();
    let named = resolved.roots[request.profiles.len()..].iter().map(|bundle| bundle.id());
    let linking = Linking { processor, bundles: named.collect() }.to_string();
    let memory = resolved.weight + (resolved.packages.len() * linking.len()) as u64;
    let describe = move || {
        let packages = resolved
            .packages
            .into_iter()
            .map(|each| ResolvedPackage::new(each, &viewer.base, &linking));
        Ok(Reply::json(&Resolution { packages: packages.collect(), roots }))
    };
    registry.budget.run((0, memory), describe).await
}
