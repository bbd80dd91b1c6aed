//! Collects routes. None can be added without its policy, and none of the API's without its description.

use std::any::Any;
use std::sync::Arc;

use axum::Router;
use axum::handler::Handler;
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Response};
use axum::routing::MethodRouter;
use tower_http::catch_panic::CatchPanicLayer;
use utoipa::openapi::OpenApi;
use utoipa_axum::router::UtoipaMethodRouter;

use super::guard::{Policy, guard};
use crate::Registry;
use crate::error::ApiError;

pub struct Routes {
    registry: Arc<Registry>,
    router: Router<Arc<Registry>>,
    patterns: matchit::Router<()>,
    pub description: OpenApi,
}

/// The finished router.
pub struct Routed {
    pub(super) router: Router,
    patterns: matchit::Router<()>,
}

impl Routed {
    pub(super) fn has(&self, path: &str) -> bool {
        self.patterns.at(path).is_ok()
    }
}

fn panicked(_: Box<dyn Any + Send>) -> Response {
    ApiError::internal("a handler panicked").into_response()
}

impl Routes {
    pub fn new(registry: &Arc<Registry>, description: OpenApi) -> Self {
        let (router, patterns) = Default::default();
        Self { registry: registry.clone(), router, patterns, description }
    }

    pub fn add(&mut self, policy: Policy, pattern: &str, methods: MethodRouter<Arc<Registry>>) {
        let guard = from_fn_with_state((self.registry.clone(), policy), guard);
        let methods = methods.route_layer((guard, CatchPanicLayer::custom(panicked)));
        self.router = std::mem::take(&mut self.router).route(pattern, methods);
        // A path comes again for each of its policies.
        self.patterns.insert(pattern, ()).ok();
    }

    /// Adds handlers at the paths that their descriptions give.
    pub fn describe(
        &mut self,
        policy: Policy,
        handlers: impl IntoIterator<Item = UtoipaMethodRouter<Arc<Registry>>>,
    ) {
        for (schemas, paths, methods) in handlers {
            self.description.components.get_or_insert_default().schemas.extend(schemas);
            for (path, item) in paths.paths {
                // The router cannot match an ending, as in `{version}.csar`, and OpenAPI has no `{*path}`.
                let pattern = path.split_once("}.").map(|(start, _)| format!("{start}}}"));
                self.add(policy, pattern.as_deref().unwrap_or(&path), methods.clone());
                let known = self.description.paths.paths.entry(path.replace("{*", "{"));
                known.or_default().merge_operations(item);
            }
        }
    }

    /// `nowhere` answers a path that no route has, and `wrong_method` a method that its route lacks.
    pub fn finish<A: 'static, B: 'static>(
        self,
        policy: Policy,
        nowhere: impl Handler<A, Arc<Registry>>,
        wrong_method: impl Handler<B, Arc<Registry>>,
        extension: impl Clone + Send + Sync + 'static,
    ) -> Routed {
        let guard = from_fn_with_state((self.registry.clone(), policy), guard);
        let router = self.router.method_not_allowed_fallback(wrong_method.layer(guard.clone()));
        let router = router.fallback(nowhere.layer(guard)).layer(axum::Extension(extension));
        Routed { router: router.with_state(self.registry), patterns: self.patterns }
    }
}
