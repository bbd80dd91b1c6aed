//! READMEs. Whatever Markdown yields goes through the sanitiser last.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use package::ReleaseId;
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use rustc_hash::{FxHashMap, FxHashSet};
use tosca::{Unit, path};

use super::source;
use crate::html::Html;
use crate::{Links, View, assets};

/// Keeps a README's ids apart from the page's own.
const ID_PREFIX: &str = "readme-";
const MOST_MARKS: usize = 100_000;
const MOST_EVENTS: usize = 50_000;

/// A file of a release, from which relative links and images start.
pub struct Base {
    links: Links,
    release: ReleaseId,
    unit: Arc<Unit>,
    path: String,
    /// The bytes of the images that have been written into the page.
    inlined: AtomicUsize,
}

/// `files` are the paths of the release's files.
pub fn markdown(text: &str, base: Base, files: FxHashSet<String>) -> Html {
    const LONGEST_COLOURED: usize = 128 << 10;
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    let as_text = || {
        let mut html = Html::default();
        html.markup("<pre>").text(text).markup("</pre>");
        html
    };
    // The parser's own tree has up to two nodes for each of these.
    if text.bytes().filter(|byte| byte.is_ascii_punctuation() || *byte == b'\n').count()
        > MOST_MARKS
    {
        return as_text();
    }
    let mut events: Vec<Event> = Parser::new_ext(text, options).take(MOST_EVENTS + 1).collect();
    if !is_modest(&events) {
        // Its raw HTML may be the cause, so that is shown as text.
        for event in &mut events {
            if let Event::Html(raw) | Event::InlineHtml(raw) = event {
                *event = Event::Text(raw.clone());
            }
        }
    }
    if !is_modest(&events) {
        return as_text();
    }
    let ids = name_headings(&mut events);
    rewrite_blocks(&mut events, text.len() <= LONGEST_COLOURED);
    let mut unsafe_html = String::new();
    pulldown_cmark::html::push_html(&mut unsafe_html, events.into_iter());
    let mut sanitiser = ammonia::Builder::default();
    for heading in ["h2", "h3", "h4", "h5", "h6"] {
        sanitiser.add_tag_attributes(heading, ["id"]);
    }
    sanitiser
        .rm_tags(["area", "map", "nav", "header", "footer"])
        .add_allowed_classes("span", ["key", "literal", "call", "comment"])
        .id_prefix(Some(ID_PREFIX))
        .link_rel(Some("nofollow noreferrer"))
        .attribute_filter(move |_, attribute, value| match attribute {
            "href" => base.link(value, &ids, &files).map(Cow::Owned),
            "src" => base.file(value, &files).and_then(|file| base.image(&file)).map(Cow::Owned),
            _ => Some(value.into()),
        });
    Html::sanitised(&sanitiser.clean(&unsafe_html))
}

/// Whether the sanitiser can take it in bounded time and memory.
///
/// Parsing HTML takes time in the square of its depth. And a formatting element that is left open,
/// such as `<b>`, is copied into each block that follows, so those count once for each such block.
fn is_modest(events: &[Event]) -> bool {
    const DEEPEST: usize = 64;
    const MOST_TAGS: usize = 4000;
    const MOST_COPIED: usize = 24 << 20;
    const BYTES_PER_ELEMENT: usize = 200;
    const FORMATTING: &str = "a b big code em font i nobr s small strike strong tt u";
    let (mut depth, mut tags, mut open, mut copied) = (0, 0, 0, 0);
    let mut is_counting = false;
    let within_limits = |event: &Event| {
        match event {
            Event::Start(_) => (depth, copied) = (depth + 1, copied + open),
            Event::End(_) => depth -= 1,
            Event::Html(html) | Event::InlineHtml(html) => {
                for tag in html.split('<').skip(1) {
                    let name = tag.split(|letter: char| !letter.is_ascii_alphanumeric()).next();
                    let is_formatting = name.is_some_and(|name| {
                        FORMATTING.split(' ').any(|own| own.eq_ignore_ascii_case(name))
                    });
                    is_counting |= is_formatting;
                    open += if is_formatting { BYTES_PER_ELEMENT } else { 0 };
                    (tags, copied) = (tags + 1, copied + open);
                }
                // Any raw text from there on may be such an element's attributes.
                open += if is_counting { html.len() } else { 0 };
                copied += open;
            }
            _ => {}
        }
        depth <= DEEPEST && tags <= MOST_TAGS && copied <= MOST_COPIED
    };
    events.len() <= MOST_EVENTS && events.iter().all(within_limits)
}

/// The text from here to the end of a heading or a code block.
fn text_within(events: &[Event]) -> String {
    let is_end =
        |event: &&Event| matches!(event, Event::End(TagEnd::Heading(_) | TagEnd::CodeBlock));
    let texts = events.iter().take_while(|event| !is_end(event)).filter_map(|event| match event {
        Event::Text(text) | Event::Code(text) => Some(&**text),
        _ => None,
    });
    texts.collect()
}

/// Gives headings the ids that code hosts give them, and moves them below the page's own heading.
fn name_headings(events: &mut [Event]) -> FxHashSet<String> {
    let lower = |level| HeadingLevel::try_from(level as usize + 1).unwrap_or(HeadingLevel::H6);
    let mut counts: FxHashMap<String, usize> = FxHashMap::default();
    let mut ids = FxHashSet::default();
    for position in 0..events.len() {
        let (event, rest) = events[position..].split_at_mut(1);
        match &mut event[0] {
            Event::Start(Tag::Heading { level, id, .. }) => {
                let mut name = text_within(rest).to_lowercase().replace(' ', "-");
                name.retain(|letter| letter.is_alphanumeric() || "-_".contains(letter));
                let count = counts.entry(name.clone()).and_modify(|count| *count += 1).or_default();
                if *count > 0 {
                    name += &format!("-{count}");
                }
                (*level, *id) = (lower(*level), Some(format!("{ID_PREFIX}{name}").into()));
                ids.insert(name);
            }
            Event::End(TagEnd::Heading(level)) => *level = lower(*level),
            _ => {}
        }
    }
    ids
}

/// Colours YAML, labels Mermaid, and turns an image on another host into a link to it.
fn rewrite_blocks(events: &mut [Event], colours: bool) {
    let (mut is_in_yaml, mut is_in_link, mut image_end) = (false, false, Vec::new());
    for position in 0..events.len() {
        events[position] = match &events[position] {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => match &**language {
                "yaml" | "yml" if colours => {
                    is_in_yaml = true;
                    let code = source::yaml(&text_within(&events[position..]));
                    Event::Html(format!("<pre><code>{code}").into())
                }
                "mermaid" => Event::Html(
                    "<pre><span class=\"comment\">%% Mermaid diagram</span>\n<code>".into(),
                ),
                _ => continue,
            },
            Event::Text(_) if is_in_yaml => Event::Text("".into()),
            Event::End(TagEnd::CodeBlock) => {
                is_in_yaml = false;
                continue;
            }
            event @ (Event::Start(Tag::Link { .. }) | Event::End(TagEnd::Link)) => {
                is_in_link = matches!(event, Event::Start(_));
                continue;
            }
            Event::Start(Tag::Image { link_type, dest_url, title, id }) => {
                let (link_type, dest_url) = (*link_type, dest_url.clone());
                let link = Tag::Link {
                    link_type,
                    dest_url: dest_url.clone(),
                    title: title.clone(),
                    id: id.clone(),
                };
                let (start, end) = match (is_elsewhere(&dest_url), is_in_link) {
                    (false, _) => (events[position].clone(), Event::End(TagEnd::Image)),
                    (true, false) => (Event::Start(link), Event::End(TagEnd::Link)),
                    (true, true) => (Event::Text("".into()), Event::Text("".into())),
                };
                image_end.push(end);
                start
            }
            Event::End(TagEnd::Image) => image_end.pop().unwrap_or(Event::End(TagEnd::Image)),
            _ => continue,
        };
    }
}

fn is_elsewhere(url: &str) -> bool {
    url.starts_with("//") || url.starts_with("mailto:") || path::scheme(url).is_some()
}

impl Base {
    pub fn new(links: Links, release: ReleaseId, unit: Arc<Unit>, path: &str) -> Self {
        Self { links, release, unit, path: path.to_owned(), inlined: AtomicUsize::new(0) }
    }

    /// The one of `files` that `url` names.
    fn file(&self, url: &str, files: &FxHashSet<String>) -> Option<String> {
        let file = path::join(&self.path, &path::url_decode(url.split(['#', '?']).next()?));
        (!is_elsewhere(url) && files.contains(&file)).then_some(file)
    }

    /// `None` where the link would lead nowhere.
    fn link(
        &self,
        url: &str,
        ids: &FxHashSet<String>,
        files: &FxHashSet<String>,
    ) -> Option<String> {
        if let Some(fragment) = url.strip_prefix('#') {
            let id = path::url_decode(fragment).to_lowercase();
            return ids.contains(&id).then(|| format!("#{ID_PREFIX}{id}"));
        }
        if is_elsewhere(url) {
            return Some(url.to_owned());
        }
        Some(self.links.page(&self.release, View::Source(self.file(url, files)?)))
    }

    /// The address of a packaged file, if it is an image.
    pub fn image(&self, file: &str) -> Option<String> {
        const MOST_INLINED: usize = 2 << 20;
        if assets::image_type(file)? != assets::SVG || self.links.is_registry() {
            return Some(self.links.raw(&self.release, file));
        }
        // A static site sends no headers, so an SVG file in it would run its scripts when opened.
        let before = self.inlined.load(Ordering::Relaxed);
        let fits = |size: usize| before + size <= MOST_INLINED;
        self.unit.files.size(file).is_none_or(|size| fits(size as usize)).then_some(())?;
        let bytes = self.unit.files.read(file).ok().filter(|bytes| fits(bytes.len()))?;
        self.inlined.fetch_add(bytes.len(), Ordering::Relaxed);
        Some(format!("data:{},{}", assets::SVG, path::url_encode(&String::from_utf8_lossy(&bytes))))
    }
}
