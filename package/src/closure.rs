use std::sync::Arc;

use rustc_hash::FxHashMap;
use tosca::{Resolver, Unavailable, Unit};

use crate::Release;

/// Resolves `profile:` imports among releases that are already at hand.
#[derive(Default)]
pub struct Closure(FxHashMap<String, Arc<Unit>>);

impl<'r> FromIterator<&'r Release> for Closure {
    fn from_iter<I: IntoIterator<Item = &'r Release>>(releases: I) -> Self {
        Self(
            releases
                .into_iter()
                .map(|release| (release.id().to_string(), release.unit.clone()))
                .collect(),
        )
    }
}

impl Resolver for Closure {
    fn profiles(&self, names: &[&str]) -> Vec<Result<Arc<Unit>, Unavailable>> {
        let missing = |name| {
            Unavailable::new(
                format!("`{name}` is not among the manifest's dependencies"),
                "build the package again",
            )
        };
        names.iter().map(|name| self.0.get(*name).cloned().ok_or_else(|| missing(name))).collect()
    }
}
