//! What changed since another version, the breaking changes first.

use askama::Template;
use package::{ReleaseId, Version};
use tosca::diff::{Change, Diff, Impact};

use super::Pages;
use crate::frame::heading;
use crate::html::Html;
use crate::room::{cut, short};
use crate::text::prose::prose;
use crate::{Page, View, paging};

const CHANGES_PER_PAGE: usize = 500;

#[derive(Template)]
#[template(path = "release/changes.html")]
struct ChangesPage<'a> {
    pages: &'a Pages<'a>,
    old: ReleaseId,
    since: Version,
    counts: [(Impact, usize); 3],
    groups: Vec<&'a [Change]>,
    pager: Html,
}

impl Pages<'_> {
    /// `diff` leads from the version `since` to this one.
    pub fn changes(&self, since: &Version, number: usize, diff: &Diff) -> Option<String> {
        let page = Page { view: View::Changes(since.clone()), number };
        let shown = paging::slice(&diff.changes, CHANGES_PER_PAGE, number)?;
        let count =
            |impact| (impact, diff.changes.iter().filter(|change| change.impact == impact).count());
        let content = ChangesPage {
            pages: self,
            old: ReleaseId { name: self.id.name.clone(), version: since.clone() },
            since: since.clone(),
            counts: [Impact::Breaking, Impact::Compatible, Impact::Cosmetic].map(count),
            groups: shown.chunk_by(|one, other| one.impact == other.impact).collect(),
            pager: self.pager(&page, paging::page_count(diff.changes.len(), CHANGES_PER_PAGE)),
        };
        Some(self.framed(&page, &format!("Changes since {since}"), &content))
    }

    /// A link to what changed, unless it is gone.
    fn changed(&self, change: &Change) -> Html {
        let resolve = |kind| self.program.resolve(self.program.root(), kind, &change.definition);
        let id = change.kind.and_then(resolve);
        Html::linked(
            id.and_then(|id| self.definition_href(id)).as_deref(),
            "name",
            &change.definition,
        )
    }
}
