use std::sync::Arc;

use rustc_hash::FxHashMap;
use tosca::{Resolver, Unavailable, Unit};

use crate::{Release, ReleaseId};

/// Resolves `profile:` imports among releases that are already at hand.
#[derive(Default)]
pub struct Closure(FxHashMap<String, Arc<Unit>>);

impl<'r> FromIterator<&'r Release> for Closure {
    fn from_iter<I: IntoIterator<Item = &'r Release>>(releases: I) -> Self {
        releases.into_iter().map(|release| release.unit.clone()).collect()
    }
}

impl FromIterator<Arc<Unit>> for Closure {
    fn from_iter<I: IntoIterator<Item = Arc<Unit>>>(units: I) -> Self {
        let named = |unit: Arc<Unit>| Some((ReleaseId::of_unit(&unit)?.to_string(), unit));
        Self(units.into_iter().filter_map(named).collect())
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
