//! The portability matrix, and the same facts beside one signature or operation.

use askama::Template;
use package::{BindingInfo, ReleaseId};
use tosca::DefId;
use tosca::bind::{MemberPath, Runtime, Site};

use super::Pages;
use super::matrix::{Coverage, Row};
use crate::address::anchor;
use crate::html::Html;
use crate::{Page, View, paging};

const ROWS_PER_PAGE: usize = 300;
const CELLS_PER_PAGE: usize = 6000;
/// Beside one operation or signature.
const COLUMNS_LISTED: usize = 40;

#[derive(Template)]
#[template(path = "release/portability.html")]
struct Portability<'a> {
    pages: &'a Pages<'a>,
    coverage: Vec<Coverage<'a>>,
    rows: &'a [Row],
    pager: Html,
}

#[derive(Template)]
#[template(path = "release/implementations.html")]
struct Implementations<'a> {
    pages: &'a Pages<'a>,
    row: &'a Row,
}

/// The id of the member that holds a member, on its definition's page.
fn member_anchor(member: &MemberPath) -> Option<String> {
    match member {
        MemberPath::Signature(key) => Some(anchor("signature", key)),
        MemberPath::Artifact(_) => None,
        MemberPath::Operation { requirement: Some(requirement), .. } => {
            Some(anchor("requirement", requirement))
        }
        MemberPath::Operation { interface: Some(interface), .. } => {
            Some(anchor("interface", interface))
        }
        MemberPath::Operation { is_notification, name, .. } => {
            Some(anchor(if *is_notification { "notification" } else { "operation" }, name))
        }
    }
}

impl Pages<'_> {
    pub(super) fn portability(&self, page: &Page) -> Option<String> {
        let size = (CELLS_PER_PAGE / self.matrix().columns.len().max(1)).clamp(1, ROWS_PER_PAGE);
        let rows = paging::slice(&self.matrix().rows, size, page.number)?;
        let pager = self.pager(page, paging::page_count(self.matrix().rows.len(), size));
        let content = Portability { pages: self, coverage: self.matrix().coverage(), rows, pager };
        Some(self.framed(page, "Portability", &content))
    }

    /// What each processor does for `member` of `id`. Empty if nothing there needs an implementation.
    pub(super) fn implementations(&self, id: DefId, member: MemberPath) -> Html {
        let row = self.matrix().row_for(self.program, id, member);
        row.map(|row| Html::of(&Implementations { pages: self, row })).unwrap_or_default()
    }

    /// A link to a site of `id`, or to `id` alone if its page may not show that member.
    pub(super) fn site_link(&self, id: DefId, site: &Site) -> Html {
        let anchor = member_anchor(&site.member)
            .filter(|_| !self.program.is_open(id) && self.shows_all_members(id));
        let anchor = anchor.map(|anchor| format!("#{anchor}")).unwrap_or_default();
        let href = self.definition_href(id).map(|href| href + &anchor);
        Html::linked(href.as_deref(), "name", &site.title())
    }

    fn file_href(&self, bundle: &ReleaseId, binding: &BindingInfo) -> Option<String> {
        binding.digest.map(|_| self.links.page(bundle, View::Source(binding.location.clone())))
    }

    fn status(&self, row: &Row, column: usize) -> Html {
        let (class, words) = row.status(column).look();
        let href = row.cell(column).map(|(bundle, binding)| {
            self.file_href(&bundle.id(), binding)
                .unwrap_or_else(|| self.links.overview(&bundle.id()))
        });
        Html::linked(href.as_deref(), class, words)
    }

    /// What runs a binding of `bundle`, and where it is.
    pub(super) fn location(&self, bundle: &ReleaseId, binding: &BindingInfo) -> Html {
        let how = match (binding.runtime, tosca::path::extension(&binding.location).as_str()) {
            (Some(Runtime::File), "py") => "Python",
            (Some(Runtime::File), "wasm") => "Wasm",
            (Some(Runtime::File), "sh" | "bash") => "shell",
            (Some(Runtime::Http), _) => "HTTP",
            (Some(Runtime::Fission), _) => "Fission",
            _ => "",
        };
        let mut html =
            Html::linked(self.file_href(bundle, binding).as_deref(), "path", &binding.location);
        html.markup(" ").span("home", how);
        html
    }
}
