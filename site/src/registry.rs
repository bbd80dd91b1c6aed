//! The pages that belong to no release: home, the list of profiles, and errors.

use askama::Template;
use package::PackageKind;

use crate::frame::{Frame, copyable, counted};
use crate::html::Html;
use crate::paging::{page_count, pager};
use crate::{Links, Listed};

#[derive(Template)]
#[template(path = "home.html")]
pub struct Home<'a> {
    pub links: &'a Links,
    /// The newest first. A static site lists all that it holds.
    pub releases: Vec<Listed>,
    /// Each with how many names it has.
    pub namespaces: Vec<(String, usize)>,
    pub names: usize,
}

impl Home<'_> {
    pub fn page(&self) -> String {
        Frame::new(self.links, "TOSCA profiles", self).finish()
    }

    /// `URL` in `lines` stands for the registry's.
    fn commands(&self, lines: &str) -> Html {
        let lines = lines.replace("URL", self.links.public_url().unwrap_or_default());
        copyable("commands", Html::escaped(&lines))
    }

    fn example(&self) -> Option<Html> {
        let example = self
            .releases
            .iter()
            .find(|release| release.kind == PackageKind::Contract && release.state.is_sound())?;
        Some(copyable(
            "import",
            crate::text::source::yaml(&format!("imports:\n- profile: {}", example.id)),
        ))
    }
}

/// The first two labels of a name.
pub fn namespace(name: &str) -> &str {
    name.match_indices('.').nth(1).map_or(name, |(end, _)| &name[..end])
}

#[derive(Template)]
#[template(path = "profiles.html")]
pub struct Profiles<'a> {
    pub links: &'a Links,
    /// Empty for the whole registry.
    pub namespace: &'a str,
    /// The latest release of each name on this page.
    pub releases: Vec<Listed>,
    pub names: usize,
    pub number: usize,
}

impl Profiles<'_> {
    pub const PER_PAGE: usize = 50;

    pub fn page(&self) -> String {
        Frame::new(
            self.links,
            if self.namespace.is_empty() { "All profiles" } else { self.namespace },
            self,
        )
        .finish()
    }

    fn pager(&self) -> Html {
        let href = |number| format!("{}&page={number}", namespace_href(self.links, self.namespace));
        pager(self.number, page_count(self.names, Self::PER_PAGE), href)
    }
}

fn namespace_href(links: &Links, namespace: &str) -> String {
    links.to(&format!("profiles?namespace={}", tosca::path::url_encode_segment(namespace)))
}

/// Says what went wrong, and where to go instead.
#[derive(Template)]
#[template(path = "problem.html")]
pub struct Problem<'a> {
    pub links: &'a Links,
    pub status: u16,
    pub message: &'a str,
    /// Each with its link.
    pub suggestions: Vec<(String, String)>,
    /// What to offer to search for.
    pub query: &'a str,
}

impl Problem<'_> {
    pub fn page(&self) -> String {
        Frame { query: self.query, ..Frame::new(self.links, self.title(), self) }.finish()
    }

    fn title(&self) -> &'static str {
        match self.status {
            404 => "Not found",
            401 | 403 => "Not allowed",
            400..500 => "Bad request",
            _ => "Unavailable",
        }
    }
}
