//! The places where files name a release: a `profile` import, a registry's URL, or `implements`.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use package::{PackageName, Query, ReleaseId, Version};
use tosca::model::ImportTarget;
use tosca::yaml::Span;
use tosca::{Document, Kind, Limits, ReleaseFile, path};
use url::Url;

use super::edits::{Edits, TextFile};
use crate::import_url::ImportUrl;
use crate::{Address, Error, Result, Source};

#[derive(Clone)]
pub(super) struct Reference {
    pub file: TextFile,
    pub document: Arc<Document>,
    pub name: PackageName,
    /// `None` leaves it to the lock file, or else means the latest.
    pub version: Option<Version>,
    /// Of the version's text.
    pub range: Range<usize>,
    /// The registry that a URL names, with its token.
    pub registry: Option<(Address, Option<String>)>,
}

impl Reference {
    pub fn id(&self) -> Option<ReleaseId> {
        Some(ReleaseId { name: self.name.clone(), version: self.version.clone()? })
    }

    pub fn place(&self) -> String {
        format!("{}:{}", self.file.shown(), self.file.line(self.range.start))
    }

    /// Whether it is the contract of a file whose signatures go by position.
    pub fn is_implemented(&self) -> bool {
        let implemented = tosca::bind::implemented_contract(&self.document);
        implemented.is_some_and(|own| self.id().is_some_and(|id| id.to_string() == own))
    }

    /// How a move to `version` is shown.
    pub fn change(&self, version: &Version) -> (usize, Option<String>, String) {
        (self.range.start, self.id().map(|id| id.to_string()), format!("{}:{version}", self.name))
    }

    pub fn move_to(&self, version: &Version, edits: &mut Edits) {
        edits.replace(&self.file, (self.range.clone(), version.to_string()), self.change(version));
    }
}

/// Where the scalar at `span` has `version` after `lead`. An alias has it at its anchor.
pub(super) fn version_range(
    document: &Document,
    span: Span,
    lead: &str,
    version: &str,
) -> Option<Range<usize>> {
    let alias = document.yaml.aliases.iter().find(|alias| alias.at == span);
    let range = alias.map_or(span, |alias| alias.anchored).range();
    let at = document.yaml.text.get(range.clone())?.find(&format!("{lead}{version}"))?;
    let start = range.start + at + lead.len();
    Some(start..start + version.len())
}

pub(super) fn in_file(path: &Path, limits: &Limits) -> Result<Vec<Reference>> {
    let file = TextFile::read(path)?;
    let document = Arc::new(Document::parse(file.text.to_string(), limits));
    let reference = |span, query: Query, separator: char, registry| {
        let version = query.exact().map(|id| id.version);
        let lead = format!("{}{separator}", query.name);
        let range = match &version {
            Some(version) => version_range(&document, span, &lead, version)?,
            None => Span::range(span),
        };
        let (file, document) = (file.clone(), document.clone());
        Some(Reference { file, document, name: query.name, version, range, registry })
    };
    let by_url = |span, text: &str| {
        let url = Url::parse(text).ok()?;
        if let Some(own) = ReleaseFile::parse(&url) {
            return reference(span, own.release().parse().ok()?, '/', None);
        }
        let url = ImportUrl::parse(&url)?;
        reference(span, url.id.into(), '/', Some((url.registry, url.token)))
    };
    let imports = document.imports.iter().filter_map(|import| match &import.target {
        ImportTarget::Profile(name) => reference(name.span, name.parse().ok()?, ':', None),
        ImportTarget::File { location, .. } => by_url(location.span, location),
    });
    let repositories = document.definitions.iter().filter(|it| it.kind == Kind::Repository);
    let repositories = repositories.filter_map(|repository| {
        let url = repository.node.get("url").unwrap_or(&repository.node);
        by_url(url.span, &format!("{}/-", url.text()?.trim_end_matches('/')))
    });
    Ok(imports.chain(repositories).collect())
}

/// The folder of `source`, which must be one that can be edited.
pub(super) fn folder_of(source: &Source) -> Result<&Path> {
    source.check_settings()?;
    source.folder.as_deref().ok_or_else(|| {
        Error::usage(format!("`{}` is in an archive", source.label())).hint("unpack it first")
    })
}

/// The entry of `source`, its other templates, and all the files on disk that those import.
pub(super) fn files_of(source: &Source, limits: &Limits) -> Result<BTreeSet<PathBuf>> {
    let (folder, unit) = (folder_of(source)?, &source.unit);
    let (mut seen, mut pending) = (BTreeSet::new(), source.others());
    pending.push(unit.entry.clone());
    while let Some(file) = pending.pop() {
        let Some(document) =
            unit.document(&file, limits).ok().filter(|_| seen.insert(file.clone()))
        else {
            continue;
        };
        let local = document.imports.iter().filter(|import| {
            matches!(import.target, ImportTarget::File { .. })
                && path::scheme(import.location()).is_none()
        });
        pending.extend(local.filter_map(|import| unit.find(&file, import.location())));
    }
    // A generated entry is not on disk.
    Ok(seen.iter().filter_map(|file| std::fs::canonicalize(folder.join(file)).ok()).collect())
}

pub(super) fn of_source(source: &Source, limits: &Limits) -> Result<Vec<Reference>> {
    let all = files_of(source, limits)?.into_iter().map(|file| in_file(&file, limits));
    Ok(all.collect::<Result<Vec<_>>>()?.concat())
}
