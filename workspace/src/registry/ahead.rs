//! Fetches what a whole tree imports before its packages ask, one after another, for their own.

use std::collections::BTreeSet;

use package::{Query, VersionQuery};
use tosca::model::ImportTarget;

use crate::{Result, Workspace};

/// Their names must fit in a URL that proxies take.
const AT_ONCE: usize = 100;

impl Workspace {
    /// Fetches the published profiles that the packages' entry files import.
    pub fn fetch_ahead(&self) -> Result {
        let packages = self.sources.packages()?;
        // One package's load asks for all its imports at once by itself.
        let entries = packages.iter().filter(|_| packages.len() > 1).filter_map(|own| own.entry());
        let mut names = BTreeSet::new();
        for entry in entries {
            let imports = entry.imports.iter();
            let profiles = imports.filter(|own| matches!(own.target, ImportTarget::Profile(_)));
            names.extend(profiles.map(|import| import.location().to_string()));
        }
        let queries = names.iter().filter_map(|name| name.parse::<Query>().ok());
        self.fetch_together(
            queries.filter(|query| !matches!(query.version, VersionQuery::Range(_))),
        );
        Ok(())
    }

    /// Fetches those of `queries` that no local package answers.
    pub(crate) fn fetch_together(&self, queries: impl Iterator<Item = Query>) {
        let queries =
            queries.filter(|query| matches!(self.sources.find(&query.to_string()), Ok(None)));
        // The import that a failure belongs to meets it again, and reports it.
        for some in Vec::from_iter(queries).chunks(AT_ONCE).filter(|some| some.len() > 1) {
            if self.downloads.fetch(some.to_vec()).is_err_and(|error| !error.is_missing()) {
                break;
            }
        }
    }
}
