//! The portability matrix, and the same facts beside one signature or operation.

use askama::Template;
use package::portability::{Linking, Obstacle};
use package::{BindingInfo, ReleaseId};
use tosca::bind::{MemberPath, Runtime, Site};
use tosca::{DefId, Program};

use super::Pages;
use super::matrix::{Row, Status, Verdict};
use crate::address::anchor;
use crate::frame::counted;
use crate::html::Html;
use crate::{Page, View, paging};

/// Of bundles or of reasons, for one processor.
const MOST_NAMED: usize = 12;
const ROWS_PER_PAGE: usize = 300;
const CELLS_PER_PAGE: usize = 6000;
/// Beside one operation or signature.
const COLUMNS_LISTED: usize = 40;

#[derive(Template)]
#[template(path = "release/portability.html")]
struct Portability<'a> {
    pages: &'a Pages<'a>,
    verdicts: Vec<Verdict<'a>>,
    rows: &'a [Row],
    pager: Html,
}

#[derive(Template)]
#[template(path = "release/implementations.html")]
struct Implementations<'a> {
    pages: &'a Pages<'a>,
    /// For each column, the row that decides it.
    cells: Vec<(&'a Linking, &'a Row)>,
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
        let content = Portability { pages: self, verdicts: self.verdicts(), rows, pager };
        Some(self.framed(page, "Portability", &content))
    }

    pub(super) fn verdicts(&self) -> Vec<Verdict<'_>> {
        self.matrix().verdicts(self.program)
    }

    /// Whether the closure has anything to implement. Every page asks, so this builds no matrix.
    pub(super) fn has_matrix(&self) -> bool {
        let is_bound = |id: &ReleaseId| {
            self.around.families.get(&id.name).is_some_and(|own| !own.bundles(id).is_empty())
        };
        let may_need = self.index.has_declared_needs
            || !self.around.third_parties.is_empty()
            || self.index.releases().any(is_bound);
        may_need && self.around.info.kind != package::PackageKind::Bundle
    }

    /// What each processor does for a member that `owners` may each bind, with their ancestors.
    /// Empty if nothing there needs an implementation.
    pub(super) fn implementations(
        &self,
        owners: impl IntoIterator<Item = (DefId, MemberPath)>,
    ) -> Html {
        if !self.has_matrix() {
            return Html::default();
        }
        let matrix = self.matrix();
        let rows = owners.into_iter().flat_map(|(id, own)| matrix.rows_for(self.program, id, &own));
        let rows: Vec<&Row> = rows.collect();
        let Some(nearest) = rows.first() else { return Html::default() };
        let cell = |(column, linking)| {
            let deciding = rows.iter().find(|row| matrix.status(row, column) != Status::Optional);
            (linking, *deciding.unwrap_or(nearest))
        };
        let cells = matrix.columns.iter().enumerate().take(COLUMNS_LISTED).map(cell).collect();
        Html::of(&Implementations { pages: self, cells })
    }

    /// Why a link is refused, as sentences.
    pub(super) fn refusals(&self, program: &Program, verdict: &Verdict) -> Html {
        let missing = verdict.missing_operations.iter().filter_map(|(unit, count)| {
            let mut html = Html::escaped(&format!("It lacks {} of ", counted(*count, "operation")));
            html.append(&self.release_link(&ReleaseId::of_unit(program.unit(*unit))?)).text(".");
            Some(html)
        });
        let obstacles = verdict.linking.obstacles.iter().map(|each| self.obstacle(each));
        Html::joined(obstacles.chain(missing).take(MOST_NAMED), " ")
    }

    pub(super) fn obstacle(&self, obstacle: &Obstacle) -> Html {
        let link =
            |id: &ReleaseId| Html::linked(Some(&self.links.overview(id)), "", &id.to_string());
        let text = Html::escaped;
        let parts = match obstacle {
            Obstacle::Compromised(id) => vec![link(id), text(" is signed by a compromised key.")],
            Obstacle::Removed(id) => vec![text(&format!("{id} was removed."))],
            Obstacle::Requires { bundle, required, .. } => {
                vec![
                    link(bundle),
                    text(" needs artifacts of "),
                    link(required),
                    text(", which is not chosen."),
                ]
            }
            Obstacle::Overlap(one, other) => {
                vec![link(one), text(" and "), link(other), text(" bind the same thing.")]
            }
        };
        Html::joined(parts, "")
    }

    /// The bundles of a column, each once.
    pub(super) fn bundle_links(&self, linking: &Linking) -> Vec<Html> {
        let mut bundles: Vec<_> = linking.chosen.iter().rev().map(|(_, bundle)| bundle).collect();
        bundles.dedup_by_key(|bundle| bundle.digest);
        let more = bundles.len().saturating_sub(MOST_NAMED);
        let links = bundles.into_iter().take(MOST_NAMED);
        links
            .map(|bundle| self.marked_link(&bundle.id(), crate::State::of(bundle)))
            .chain((more > 0).then(|| Html::escaped(&format!("and {more} more"))))
            .collect()
    }

    /// A link to a site of `id`, or to `id` alone if its page may not show that member.
    pub(super) fn site_link(&self, id: DefId, site: &Site) -> Html {
        let anchor = member_anchor(&site.member)
            .filter(|_| !self.program.is_open(id) && self.shows_all_members(id));
        let anchor = anchor.map(|anchor| format!("#{anchor}")).unwrap_or_default();
        let href = self.definition_href(id).map(|href| href + &anchor);
        self.with_home(Html::linked(href.as_deref(), "name", &site.title()), self.elsewhere(id))
    }

    fn file_href(&self, bundle: &ReleaseId, binding: &BindingInfo) -> Option<String> {
        binding.digest.map(|_| self.links.page(bundle, View::Source(binding.location.clone())))
    }

    fn status(&self, row: &Row, column: usize) -> Html {
        let (class, words) = self.matrix().status(row, column).look();
        let href = self.matrix().cell(row, column).map(|(bundle, binding)| {
            self.file_href(&bundle.id(), binding)
                .unwrap_or_else(|| self.links.overview(&bundle.id()))
        });
        Html::linked(href.as_deref(), class, &words)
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
