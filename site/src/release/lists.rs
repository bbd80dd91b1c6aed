//! A release's long lists: the definitions of one section, its versions, and its dependents.

use std::sync::Arc;

use askama::Template;
use package::{ReleaseId, ReleaseInfo, Version};
use tosca::{DefId, Kind};

use super::{Pages, Surroundings};
use crate::frame::{day, heading};
use crate::html::Html;
use crate::paging::{page_count, slice};
use crate::{Listed, Page, View};

const DEFINITIONS_PER_PAGE: usize = 400;
const RELEASES_PER_PAGE: usize = 100;

#[derive(Template)]
#[template(path = "release/section.html")]
struct SectionPage<'a> {
    pages: &'a Pages<'a>,
    kind: Kind,
    definitions: &'a [DefId],
    /// The first name on each page, with that page.
    starts: Vec<(&'a str, String)>,
    pager: Html,
}

#[derive(Template)]
#[template(path = "release/versions.html")]
struct VersionsPage<'a> {
    pages: &'a Pages<'a>,
    /// The version that the form offers to compare with.
    since: Version,
    /// Each with the version that it is compared with.
    versions: Vec<(&'a Arc<ReleaseInfo>, Option<Version>)>,
    pager: Html,
}

#[derive(Template)]
#[template(path = "release/dependents.html")]
struct DependentsPage<'a> {
    pages: &'a Pages<'a>,
    dependents: &'a [Listed],
    pager: Html,
}

impl Surroundings {
    /// The releases on a page of versions that `publish` lets break their users unmarked, each after its baseline.
    pub fn unjudged_versions(&self, page: usize) -> Vec<(&ReleaseInfo, &ReleaseInfo)> {
        let newest_first = self.versions().iter().rev();
        let shown = newest_first.skip(page.saturating_sub(1).saturating_mul(RELEASES_PER_PAGE));
        let pairs = shown.take(RELEASES_PER_PAGE).filter_map(|new| {
            let old = ReleaseId { name: new.name.clone(), version: self.baseline(new)? };
            let id = new.id();
            let may_break = package::rules::check_compatible(&id, &old.version, None).is_ok();
            let old = self.families.release(&old)?;
            let came_later = old.published_at >= new.published_at;
            (may_break || new.mirrored || came_later).then_some((&**old, &**new))
        });
        pairs.collect()
    }
}

impl Pages<'_> {
    pub(super) fn section(&self, page: &Page, kind: Kind) -> Option<String> {
        const STARTS_NAMED: usize = 40;
        let all = self.index.section(kind);
        let definitions =
            slice(all, DEFINITIONS_PER_PAGE, page.number).filter(|some| !some.is_empty())?;
        let last = page_count(all.len(), DEFINITIONS_PER_PAGE);
        let starts =
            all.iter().step_by(DEFINITIONS_PER_PAGE).zip(1..).step_by(last.div_ceil(STARTS_NAMED));
        let starts = starts.map(|(id, number)| {
            (self.name(*id), self.href(Page { view: View::Section(kind), number }))
        });
        let content = SectionPage {
            pages: self,
            kind,
            definitions,
            starts: starts.collect(),
            pager: self.pager(page, last),
        };
        Some(self.framed(page, &heading(kind.section()), &content))
    }

    /// The file of a definition that shares its name with another.
    fn distinction(&self, id: &DefId) -> &str {
        self.same_named(*id).next().map_or("", |_| self.path_of(*id))
    }

    pub(super) fn versions(&self, page: &Page) -> Option<String> {
        let all: Vec<_> = self.around.versions().iter().rev().collect();
        let shown = slice(&all, RELEASES_PER_PAGE, page.number)?;
        let versions = shown.iter().map(|info| (*info, self.around.baseline(info)));
        let since = self.around.baseline(&self.around.info).unwrap_or(self.id.version.clone());
        let pager = self.pager(page, page_count(all.len(), RELEASES_PER_PAGE));
        Some(self.framed(
            page,
            "Versions",
            &VersionsPage { pages: self, since, versions: versions.collect(), pager },
        ))
    }

    fn is_breaking(&self, release: &ReleaseInfo) -> bool {
        release.allowed_breaking || self.around.breaking.contains(&release.version)
    }

    pub(super) fn dependents(&self, page: &Page) -> Option<String> {
        let dependents = slice(&self.around.dependents, RELEASES_PER_PAGE, page.number)?;
        let pager = self.pager(page, page_count(self.around.dependents.len(), RELEASES_PER_PAGE));
        Some(self.framed(page, "Dependents", &DependentsPage { pages: self, dependents, pager }))
    }
}
