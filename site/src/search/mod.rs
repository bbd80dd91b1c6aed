//! What a search finds, how names break into words, and the pages that show results.

mod listed;
mod query;
mod terms;

use askama::Template;
use package::{Manifest, PackageKind, ReleaseId};
use serde::{Deserialize, Serialize};
use tosca::{Kind, Program};
use utoipa::ToSchema;

use crate::frame::{Frame, heading};
use crate::text::prose::summary;
use crate::{Index, Links, State, View};
pub use listed::{Entry, entries, find};
pub(crate) use listed::{entries_in, is_line_of, line};
pub use query::{Probe, Query, stem};
pub use terms::{Field, storable, terms};

pub const PER_PAGE: usize = 20;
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
    /// Of its release.
    #[serde(flatten)]
    pub state: State,
}

impl Hit {
    pub fn new(links: &Links, release: &ReleaseId, state: State, found: &Findable) -> Self {
        let view =
            Kind::of_section(found.kind).map(|kind| View::Definition(kind, found.slug.to_owned()));
        Self {
            kind: found.kind.to_owned(),
            name: found.name.to_owned(),
            profile: release.name.to_string(),
            version: release.version.to_string(),
            description: found.summary(),
            url: links.page(release, view.unwrap_or(View::Overview)),
            state,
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
    /// The query that these are the results of, if the one that was sent found nothing and had a typo.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub corrected: Option<String>,
}

impl Results {
    /// `results` are in the order of their rank.
    pub fn new(
        mut results: Vec<Hit>,
        query: &Query,
        page: usize,
        has_more: bool,
        corrected: Option<String>,
    ) -> Self {
        for equals in
            results.chunk_by_mut(|one, other| (&one.name, &one.kind) == (&other.name, &other.kind))
        {
            equals.sort_by(|one, other| one.profile.cmp(&other.profile));
        }
        results.sort_by_key(|hit| hit.name != query.typed);
        Self { results, page, has_more, corrected }
    }
}

#[derive(Template)]
#[template(path = "search.html")]
struct SearchPage<'a> {
    links: &'a Links,
    query: &'a str,
    kind: &'a str,
    found: &'a Results,
    /// The files that a static site's page searches.
    indexes: &'a [String],
}

impl SearchPage<'_> {
    /// The kinds and the filler words, as a static site's script reads them.
    fn vocabulary(&self) -> [String; 2] {
        [Vec::from_iter(kinds()).join(" "), Vec::from_iter(query::fillers()).join(" ")]
    }

    fn href(&self, kind: &str, page: usize) -> String {
        let mut href =
            format!("{}?q={}", self.links.search(), tosca::path::url_encode_segment(self.query));
        href.extend((!kind.is_empty()).then(|| format!("&kind={kind}")));
        href.extend((page > 1).then(|| format!("&page={page}")));
        href
    }
}

/// `kind` is one of [`kinds`], or empty.
pub fn page(links: &Links, query: &str, kind: &str, found: &Results) -> String {
    let title = if query.is_empty() { "Search".to_owned() } else { format!("{query} · Search") };
    Frame {
        query,
        ..Frame::new(links, &title, &SearchPage { links, query, kind, found, indexes: &[] })
    }
    .finish()
}

/// A static site's page, which a script fills from the files `indexes`.
pub(crate) fn static_page(links: &Links, indexes: &[String]) -> String {
    let content = SearchPage { links, query: "", kind: "", found: &Results::default(), indexes };
    Frame::new(links, "Search", &content).finish()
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
