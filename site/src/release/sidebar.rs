//! What every page of a release carries: its navigation, and notices of its state.

use askama::Template;
use package::ReleaseInfo;
use tosca::Kind;

use super::Pages;
use crate::frame::{day, heading};
use crate::html::Html;
use crate::{Page, View};

const VERSIONS_IN_MENU: usize = 12;

struct Tab {
    label: String,
    href: String,
    count: Option<usize>,
    is_current: bool,
}

#[derive(Template)]
#[template(path = "release/sidebar.html")]
struct Sidebar<'a> {
    pages: &'a Pages<'a>,
    versions: Vec<(&'a ReleaseInfo, String)>,
    groups: [Vec<Tab>; 3],
}

#[derive(Template)]
#[template(path = "release/notices.html")]
struct Notices<'a> {
    info: &'a ReleaseInfo,
    newer: Option<(&'a ReleaseInfo, String)>,
    /// The page of versions, for a site whose pages do not follow each release.
    versions: Option<String>,
}

impl Pages<'_> {
    fn switch_to(&self, other: &ReleaseInfo, page: &Page) -> String {
        if other.version == self.id.version {
            return self.href(page.clone());
        }
        match (&page.view, self.siblings.and_then(|all| all.get(&other.id()))) {
            (View::Definition(kind, slug), Some(index)) if index.find(*kind, slug).is_some() => {
                self.links.page(&other.id(), page.view.clone())
            }
            _ => self.links.nearest(&other.id(), &page.view),
        }
    }

    pub(super) fn sidebar(&self, page: &Page) -> Html {
        let current = match &page.view {
            View::Definition(kind, _) => View::Section(*kind),
            View::Source(_) => View::Files,
            View::Changes(_) => View::Versions,
            other => other.clone(),
        };
        let tab = |label: &str, view: View, count| Tab {
            label: heading(label),
            is_current: view == current,
            href: self.href(view),
            count,
        };
        let guides = [
            Some(tab("overview", View::Overview, None)),
            self.has_matrix().then(|| tab("portability", View::Portability, None)),
            (!self.index.section(Kind::Relationship).is_empty())
                .then(|| tab("relationship kinds", View::Relationships, None)),
        ];
        let sections = self.index.sections();
        let sections =
            sections.map(|(kind, all)| tab(kind.section(), View::Section(kind), Some(all.len())));
        // A static registry would write every page again whenever one of these changed.
        let changing = |count| Some(count).filter(|_| !self.links.is_hosted());
        let about = vec![
            tab("versions", View::Versions, changing(self.around.versions().len())),
            tab("dependents", View::Dependents, changing(self.around.dependents.len())),
            tab("files", View::Files, Some(self.release.manifest.files.len())),
        ];
        let newest =
            self.around.versions().iter().rev().take(changing(VERSIONS_IN_MENU).unwrap_or(0));
        Html::of(&Sidebar {
            pages: self,
            versions: newest.map(|other| (&**other, self.switch_to(other, page))).collect(),
            groups: [guides.into_iter().flatten().collect(), sections.collect(), about],
        })
    }

    pub(super) fn notices(&self, page: &Page) -> Html {
        let info = &self.around.info;
        let newer = package::latest(self.around.versions())
            .filter(|latest| latest.version > info.version || info.yanked);
        let newer = newer.map(|latest| (&**latest, self.switch_to(latest, page)));
        Html::of(&Notices {
            info,
            newer,
            versions: self.links.is_hosted().then(|| self.href(View::Versions)),
        })
    }
}
