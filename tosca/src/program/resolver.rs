//! How a load gets what lies outside its unit.

use std::sync::Arc;

use url::Url;

use crate::{ReleaseFile, Unit};

/// Why one import cannot be had. It becomes a diagnostic, and the load goes on.
#[derive(Clone, Debug)]
pub struct Unavailable {
    pub reason: String,
    pub help: Option<String>,
}

impl Unavailable {
    pub fn new(reason: impl Into<String>, help: impl Into<String>) -> Self {
        Self { reason: reason.into(), help: Some(help.into()) }
    }

    /// A release imports nothing from a host.
    pub fn outside_package(url: &Url) -> Self {
        let help = "`toscapkg build` embeds files imported by URL";
        Self::new(format!("`{url}` is outside the package"), help)
    }
}

/// The unit and path at which an imported file is found.
pub type Located = Result<(Arc<Unit>, String), Unavailable>;

/// Finds profiles that are at hand. It must give the same `Arc` each time it means the same unit.
pub trait Resolver {
    /// One answer for each of `names`, which are `NAME:VERSION` or `NAME`.
    fn profiles(&self, names: &[&str]) -> Vec<Result<Arc<Unit>, Unavailable>>;
}

/// As [`Resolver`], for imports that take I/O. An `E` is no fault of the import, and ends the load.
pub trait TryResolver<E> {
    fn try_profiles(&self, names: &[&str]) -> Result<Vec<Result<Arc<Unit>, Unavailable>>, E>;

    /// Says that the profile `name` will be asked for. Work on it now can overlap the parsing of other files.
    fn prepare(&self, _name: &str) {}

    /// Finds a file that is imported by URL. `root` is the unit that is being loaded.
    fn remote(&self, url: &Url, _root: &Arc<Unit>) -> Result<Located, E> {
        let Some(file) = ReleaseFile::parse(url) else {
            return Ok(Err(Unavailable::outside_package(url)));
        };
        let unit = self.try_profiles(&[&file.release()])?.pop();
        Ok(unit
            .unwrap_or_else(|| Err(Unavailable::outside_package(url)))
            .and_then(|unit| file.within(unit)))
    }
}

impl<E, R: Resolver> TryResolver<E> for R {
    fn try_profiles(&self, names: &[&str]) -> Result<Vec<Result<Arc<Unit>, Unavailable>>, E> {
        Ok(self.profiles(names))
    }
}

impl Resolver for &dyn Resolver {
    fn profiles(&self, names: &[&str]) -> Vec<Result<Arc<Unit>, Unavailable>> {
        (**self).profiles(names)
    }
}

/// Finds nothing.
pub struct NoImports;

impl Resolver for NoImports {
    fn profiles(&self, names: &[&str]) -> Vec<Result<Arc<Unit>, Unavailable>> {
        let missing =
            |name| Err(Unavailable { reason: format!("no profile `{name}`"), help: None });
        names.iter().map(missing).collect()
    }
}
