//! What a search finds, how names break into words, and the pages that show results.

use askama::Template;
use package::{Manifest, PackageKind, ReleaseId};
use serde::{Deserialize, Serialize};
use tosca::{Kind, Program};
use utoipa::ToSchema;

use crate::frame::{Frame, heading};
use crate::text::prose::summary;
use crate::{Index, Links, View};

const PROFILES: &str = "profiles";
const BUNDLES: &str = "bundles";

/// What results can be narrowed to: `profiles`, a section's name, or `bundles`.
pub fn kinds() -> impl Iterator<Item = &'static str> {
    [PROFILES].into_iter().chain(Kind::ALL.map(Kind::section)).chain([BUNDLES])
}

/// The place in [`kinds`] of `node_types`, which may also be written `node_type` or `node`.
pub fn kind_position(written: &str) -> Option<usize> {
    let written = written.to_lowercase().replace(['-', ' '], "_");
    kinds().position(|kind| {
        let singular = crate::effective::singular(kind);
        written == kind || written == singular || singular.strip_suffix("_type") == Some(&written)
    })
}

/// A release or a definition, as it can be found.
pub struct Findable<'a> {
    /// One of [`kinds`].
    pub kind: &'static str,
    pub name: &'a str,
    /// Empty for a release.
    pub slug: &'a str,
    pub description: &'a str,
}

impl Findable<'_> {
    pub fn summary(&self) -> String {
        summary(self.description)
    }
}

/// A page of results holds twenty names, so each is bounded.
fn start_of(name: &str) -> &str {
    &name[..name.floor_char_boundary(1000)]
}

/// The release itself, then its definitions.
pub fn findables<'a>(
    release: &'a Manifest,
    program: &'a Program,
    index: &'a Index,
) -> impl Iterator<Item = Findable<'a>> {
    let own = Findable {
        kind: if release.kind == PackageKind::Bundle { BUNDLES } else { PROFILES },
        name: &release.name,
        slug: "",
        description: program.document(program.root()).description().unwrap_or_default(),
    };
    let definitions = index.sections().flat_map(|(_, all)| all).map(|id| Findable {
        kind: program.kind(*id).section(),
        name: start_of(&program.definition(*id).name),
        slug: index.slug(*id),
        description: program.definition(*id).description().unwrap_or_default(),
    });
    std::iter::once(own).chain(definitions)
}

/// The runs of letters and digits in a text, as written.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// `http`, `load` and `balancer`, for `HTTPLoadBalancer`.
pub fn word_parts(text: &str) -> Vec<String> {
    let mut parts = Vec::new();
    for word in words(text) {
        let letters: Vec<char> = word.chars().collect();
        let starts_part = |at: usize| {
            let precedes_word = letters
                .get(at + 1..at + 3)
                .is_some_and(|next| next.iter().all(|each| each.is_lowercase()));
            letters[at].is_uppercase() && (!letters[at - 1].is_uppercase() || precedes_word)
        };
        let mut start = 0;
        for end in (1..letters.len()).filter(|at| starts_part(*at)).chain([letters.len()]) {
            parts.push(letters[start..end].iter().collect::<String>().to_lowercase());
            start = end;
        }
    }
    parts
}

/// One search result.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Hit {
    /// `profiles`, `bundles`, or a section such as `node_types`.
    pub kind: String,
    pub name: String,
    /// The name of the release that holds it.
    pub profile: String,
    pub version: String,
    /// The start of its description.
    pub description: String,
    /// Of its page.
    pub url: String,
}

impl Hit {
    pub fn new(links: &Links, release: &ReleaseId, found: &Findable) -> Self {
        let view =
            Kind::of_section(found.kind).map(|kind| View::Definition(kind, found.slug.to_owned()));
        Self {
            kind: found.kind.to_owned(),
            name: found.name.to_owned(),
            profile: release.name.to_string(),
            version: release.version.to_string(),
            description: found.summary(),
            url: links.page(release, view.unwrap_or(View::Overview)),
        }
    }

    pub fn noun(&self) -> String {
        crate::effective::singular(&self.kind).replace('_', " ")
    }

    pub fn is_release(&self) -> bool {
        Kind::of_section(&self.kind).is_none()
    }
}

/// One page of results, the best first.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Results {
    pub results: Vec<Hit>,
    /// Counted from 1.
    pub page: usize,
    pub has_more: bool,
}

#[derive(Template)]
#[template(path = "search.html")]
struct SearchPage<'a> {
    links: &'a Links,
    query: &'a str,
    kind: &'a str,
    found: &'a Results,
}

impl SearchPage<'_> {
    fn href(&self, kind: &str, page: usize) -> String {
        let mut href =
            format!("{}?q={}", self.links.search(), tosca::path::url_encode_segment(self.query));
        href.extend((!kind.is_empty()).then(|| format!("&kind={kind}")));
        href.extend((page > 1).then(|| format!("&page={page}")));
        href
    }
}

/// `kind` is one of [`kinds`], or empty. In a static site, a script fills the page from an index.
pub fn page(links: &Links, query: &str, kind: &str, found: &Results) -> String {
    let title = if query.is_empty() { "Search".to_owned() } else { format!("{query} · Search") };
    Frame { query, ..Frame::new(links, &title, &SearchPage { links, query, kind, found }) }.finish()
}

/// The file that a static site searches, and its text. A page on disk may load scripts, but not JSON.
pub(crate) fn script(all: &[Hit]) -> (&'static str, String) {
    let rows: Vec<_> = all
        .iter()
        .map(|hit| {
            (
                &hit.name,
                &hit.kind,
                hit.noun(),
                format!("{}:{}", hit.profile, hit.version),
                &hit.description,
                &hit.url,
            )
        })
        .collect();
    ("static/search-index.js", format!("window.searchIndex = {};\n", serde_json::json!(rows)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_break_where_a_reader_would() {
        let parts = |name| super::word_parts(name).join(" ");
        assert_eq!(parts("HTTPLoadBalancer"), "http load balancer");
        assert_eq!(parts("tosca.nodes.IPv4Socket"), "tosca nodes ipv4 socket");
        assert_eq!(parts("in_range"), "in range");
        assert_eq!(parts("%"), "");
    }
}
