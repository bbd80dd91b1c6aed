//! The pages of one release.

mod changes;
mod definition;
mod examples;
mod fields;
mod files;
mod function;
mod imports;
mod lists;
mod matrix;
mod member;
mod overview;
mod placeholder;
mod portability;
mod relationships;
mod relatives;
mod service;
mod sidebar;
mod snippet;
mod targets;
mod usage;
mod written;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use askama::Template;
use package::family::Family;
use package::portability::Families;
use package::{Release, ReleaseId, ReleaseInfo, Version};
use tosca::program::Lookup;
use tosca::yaml::{Node, Span};
use tosca::{DefId, FileId, Program};

use crate::effective::TypeName;
use crate::frame::Frame;
use crate::html::Html;
use crate::picture::Shape;
use crate::room::short;
use crate::text::markdown::Drawn;
use crate::{Index, Links, Listed, Mention, Named, Neighbours, Page, State, View, text};
use examples::Examples;
pub use files::text_of;
use matrix::Matrix;
pub use overview::readme_of;
pub use usage::Contracts;
pub use written::Write;
pub(crate) use written::write_shared;

/// What a registry, or a run of `doc`, knows of a release beyond its content.
pub struct Surroundings {
    pub info: Arc<ReleaseInfo>,
    /// Its own name's, and all that a [`Reach`](package::portability::Reach) asks for.
    pub families: Arc<Families>,
    /// The newest version of each bundle that is used only when it is named.
    pub third_parties: Vec<Arc<ReleaseInfo>>,
    /// Of each name that depends on it, the highest version that does.
    pub dependents: Arc<[Listed]>,
    pub has_more_dependents: bool,
    /// By target. A page needs those of its [`subjects`](Index::subjects).
    pub mentions: Arc<HashMap<Named, Vec<Mention>>>,
    /// Of the releases that those mentions come from, where it is not sound.
    pub states: HashMap<ReleaseId, State>,
    /// For the page of versions: those that break the users of their [baseline](Self::baseline).
    pub breaking: Vec<Version>,
    pub contracts: Contracts,
}

impl Surroundings {
    /// Of a release of which nothing else is known yet.
    pub fn new(info: Arc<ReleaseInfo>, families: Arc<Families>) -> Self {
        let (third_parties, dependents, mentions, states, breaking, contracts) = Default::default();
        Self {
            info,
            families,
            third_parties,
            dependents,
            has_more_dependents: false,
            mentions,
            states,
            breaking,
            contracts,
        }
    }

    /// Every release of this name, the oldest first.
    pub fn versions(&self) -> &[Arc<ReleaseInfo>] {
        self.families.get(&self.info.name).map_or(&[], |family| &family.releases)
    }

    /// The version that `publish` holds one of these releases against, among those that were out before it.
    /// If none was, as when a tree is published at once, it is the one that `publish` would take now.
    pub fn baseline(&self, release: &ReleaseInfo) -> Option<Version> {
        let (mut before, mut all) = (Family::default(), Family::default());
        all.releases.extend(self.versions().iter().cloned());
        let earlier = self.versions().iter().filter(|own| own.published_at <= release.published_at);
        before.releases.extend(earlier.cloned());
        let among = |family| package::rules::baseline(release, family);
        among(&before).or_else(|| among(&all)).map(|id| id.version)
    }

    fn state(&self, id: &ReleaseId) -> State {
        let third_party = || self.third_parties.iter().find(|bundle| bundle.id() == *id);
        let known = self.families.release(id).or_else(third_party).map(|each| State::of(each));
        known.or_else(|| self.states.get(id).copied()).unwrap_or_default()
    }
}

#[derive(Clone)]
pub struct Pages<'a> {
    id: ReleaseId,
    release: &'a Release,
    program: &'a Program,
    index: &'a Index,
    around: &'a Surroundings,
    matrix: Arc<OnceLock<Matrix>>,
    examples: Arc<OnceLock<Examples>>,
    links: Links,
    neighbours: Option<&'a Neighbours>,
    /// The indexes of a static site's releases, which tell whether another version has a page.
    siblings: Option<&'a HashMap<ReleaseId, &'a Index>>,
    drawn: Drawn<'a>,
}

impl<'a> Pages<'a> {
    /// `program` has `release` as its root, and `index` is its index.
    pub fn new(
        release: &'a Release,
        program: &'a Program,
        index: &'a Index,
        around: &'a Surroundings,
        links: Links,
    ) -> Self {
        Self {
            id: release.id(),
            release,
            program,
            index,
            around,
            matrix: Arc::default(),
            examples: Arc::default(),
            links,
            neighbours: None,
            siblings: None,
            drawn: Drawn::Now,
        }
    }

    fn matrix(&self) -> &Matrix {
        self.matrix.get_or_init(|| {
            let Surroundings { info, third_parties, families, .. } = self.around;
            Matrix::new(info, self.program, third_parties, families)
        })
    }

    /// Lets pages confirm which types of the [other releases](Index::neighbours) satisfy a requirement.
    pub fn with_neighbours(self, neighbours: Option<&'a Neighbours>) -> Self {
        Self { neighbours, ..self }
    }

    /// The page draws nothing itself. `None` is for drawings that are still to come.
    pub fn with_drawings(self, drawings: Option<&'a [Option<String>]>) -> Self {
        Self { drawn: drawings.map_or(Drawn::NotYet, Drawn::Before), ..self }
    }

    pub(crate) fn with_siblings(self, siblings: &'a HashMap<ReleaseId, &'a Index>) -> Self {
        Self { siblings: Some(siblings), ..self }
    }

    pub fn with_links(&self, links: Links) -> Self {
        Self { links, ..self.clone() }
    }

    /// `None` if there is no such page. A page of changes needs [`changes`](Self::changes).
    pub fn render(&self, page: &Page) -> Option<String> {
        match &page.view {
            View::Overview => Some(self.overview(page)),
            View::Section(kind) => self.section(page, *kind),
            View::Definition(kind, slug) => {
                Some(self.definition(page, self.index.find(*kind, slug)?))
            }
            View::Relationships => Some(self.relationships(page)),
            View::Portability => self.portability(page),
            View::Files => self.files(page),
            View::Source(path) => self.source(page, path),
            View::Versions => self.versions(page),
            View::Dependents => self.dependents(page),
            View::Changes(_) => None,
        }
    }

    /// Every view that [`render`](Self::render) knows.
    pub fn views(&self) -> Vec<View> {
        let fixed = [
            View::Overview,
            View::Relationships,
            View::Portability,
            View::Files,
            View::Versions,
            View::Dependents,
        ];
        let sections = self.index.sections().map(|(kind, _)| View::Section(kind));
        let definitions = self.index.sections().flat_map(|(_, all)| all).copied();
        let files = self.release.manifest.files.keys().cloned().map(View::Source);
        fixed
            .into_iter()
            .chain(sections)
            .chain(definitions.map(|id| self.view_of(id)))
            .chain(files)
            .collect()
    }

    /// For a page that is not there: what was likely meant, each with its link.
    pub fn suggestions(&self, view: Option<&View>) -> Vec<(String, String)> {
        let mut meant = Vec::new();
        if let Some(View::Definition(kind, slug)) = view {
            let section = self.index.section(*kind);
            let near = tosca::closest(slug, section.iter().map(|id| self.index.slug(*id)));
            let of_any_kind = tosca::Kind::ALL.map(|kind| self.index.find(kind, slug));
            let found =
                of_any_kind.into_iter().chain(near.map(|near| self.index.find(*kind, near)));
            meant.extend(found.flatten().map(|id| {
                (
                    format!("The {} {}", self.program.kind(id).noun(), short(self.name(id))),
                    self.href(self.view_of(id)),
                )
            }));
        }
        meant.push((format!("The overview of {}", self.id), self.href(View::Overview)));
        meant
    }

    fn framed(&self, page: &Page, title: &str, content: &impl Template) -> String {
        let title = if title.is_empty() {
            self.id.to_string()
        } else {
            format!("{} · {}", short(title), self.id)
        };
        let mut frame = Frame::new(&self.links, &title, content);
        frame.sidebar = self.sidebar(page);
        frame.content = Html::joined([self.notices(page), frame.content], "");
        frame.finish()
    }

    /// Whether these are the pages of the built-in types of 1.x.
    fn is_normative(&self) -> bool {
        &*self.id.name == crate::normative::NAME
    }

    fn href(&self, page: impl Into<Page>) -> String {
        self.links.page(&self.id, page)
    }

    fn pager(&self, page: &Page, last: usize) -> Html {
        crate::paging::pager(page.number, last, |number| {
            self.href(Page { view: page.view.clone(), number })
        })
    }

    fn view_of(&self, id: DefId) -> View {
        View::Definition(self.program.kind(id), self.index.slug(id).to_owned())
    }

    fn name(&self, id: DefId) -> &'a str {
        &self.program.definition(id).name
    }

    fn definition_href(&self, id: DefId) -> Option<String> {
        Some(self.links.page(self.index.release(self.program.home(id))?, self.view_of(id)))
    }

    /// The release that holds a definition, unless that is this one.
    fn elsewhere(&self, id: DefId) -> Option<&ReleaseId> {
        self.index.release(self.program.home(id)).filter(|home| **home != self.id)
    }

    /// A definition's name, and its profile if that is another.
    fn link(&self, id: DefId, anchor: Option<&str>) -> Html {
        let anchor = anchor.map(|anchor| format!("#{anchor}")).unwrap_or_default();
        let href = self.definition_href(id).map(|href| href + &anchor);
        self.with_home(Html::linked(href.as_deref(), "name", self.name(id)), self.elsewhere(id))
    }

    fn named_href(&self, named: &Named) -> String {
        self.links.page(&named.release, View::Definition(named.kind, named.slug.clone()))
    }

    fn named_link(&self, named: &Named) -> Html {
        self.with_home(
            Html::linked(Some(&self.named_href(named)), "name", &named.slug),
            Some(&named.release),
        )
    }

    fn release_link(&self, release: &ReleaseId) -> Html {
        self.marked_link(release, self.around.state(release))
    }

    fn marked_link(&self, release: &ReleaseId, state: State) -> Html {
        let mut link = Html::linked(Some(&self.links.overview(release)), "", &release.to_string());
        link.append(&state.badges());
        link
    }

    fn with_home(&self, mut link: Html, home: Option<&ReleaseId>) -> Html {
        if let Some(home) = home {
            link.markup(" ").span("home", &home.to_string());
            link.append(&self.around.state(home).badges());
        }
        link
    }

    /// `text` with the state of `release`, for a picture.
    fn noted(&self, text: &str, release: &ReleaseId) -> String {
        self.around.state(release).words().fold(text.to_owned(), |text, word| text + ", " + word)
    }

    fn shape(&self, id: DefId) -> Shape {
        let home = self.elsewhere(id).map(|home| self.noted(&home.name, home));
        Shape::new(self.name(id), &home.unwrap_or_default(), self.definition_href(id))
    }

    fn type_name(&self, name: &TypeName) -> Html {
        let href = name.definition.and_then(|id| self.definition_href(id));
        let mut html = Html::linked(
            href.as_deref(),
            if href.is_some() || name.unknown_in.is_some() { "name" } else { "builtin" },
            name.written,
        );
        if let Some(file) = name.unknown_in {
            let is_provided =
                |kind| self.program.lookup(file, kind, name.written) == Lookup::Provided;
            match tosca::Kind::ALL.into_iter().any(is_provided) {
                true => html.markup(" ").span("badge", "the processor's"),
                false => html.markup(" ").span("badge bad", "not defined"),
            };
        }
        if !name.arguments.is_empty() {
            let arguments = name.arguments.iter().map(|argument| self.type_name(argument));
            html.text("<").append(&Html::joined(arguments, ", ")).text(">");
        }
        html
    }

    /// Where a scalar of `file` leads, if it names a definition.
    fn scalar_href(&self, file: FileId, scalar: &Node) -> Option<String> {
        self.definition_href(self.index.uses(self.program, file, scalar.span).first()?.1)
    }

    fn value(&self, file: FileId, value: &Node) -> Html {
        text::value::value(value, &|scalar| self.scalar_href(file, scalar))
    }

    fn source_href(&self, file: FileId, span: Span) -> Option<String> {
        let line = self.program.document(file).lines().line(span.start);
        let file = self.program.file(file);
        let page = Page {
            view: View::Source(file.path.clone()),
            number: line.div_ceil(files::LINES_PER_PAGE),
        };
        Some(format!("{}#L{line}", self.links.page(self.index.release(file.unit)?, page)))
    }

    fn summary(&self, id: DefId) -> String {
        text::prose::summary(self.program.definition(id).description().unwrap_or_default())
    }
}
