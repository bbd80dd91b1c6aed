//! READMEs, in GitHub's Markdown. Whatever that yields goes through the sanitiser last.

mod base;
mod blocks;
mod bounds;
mod tags;

use std::borrow::Cow;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd, TextMergeStream};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::diagrams;
use crate::html::Html;
pub use base::Base;

/// Keeps a README's ids apart from the page's own.
const ID_PREFIX: &str = "readme-";

fn parser(text: &str) -> Parser<'_> {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_GFM;
    Parser::new_ext(text, options)
}

/// The YAML between two lines of `---` at the start, and the rest.
pub fn front_matter(text: &str) -> (&str, &str) {
    let is_fence = |line: &&str| line.trim_end() == "---";
    let mut lines = text.split_inclusive('\n');
    let Some(start) = lines.next().filter(is_fence).map(str::len) else { return ("", text) };
    let end = start + lines.take_while(|line| !is_fence(line)).map(str::len).sum::<usize>();
    let is_map = || super::source::parse(&text[start..end]).root.is_map();
    match text[end..].split_inclusive('\n').next() {
        Some(fence) if end <= 16 << 10 && is_map() => {
            (&text[start..end], &text[end + fence.len()..])
        }
        _ => ("", text),
    }
}

/// A text as it is shown.
struct Parsed<'t> {
    events: Vec<Event<'t>>,
    /// What links may lead to, without the prefix.
    ids: FxHashSet<String>,
    /// Its HTML would take too much to parse, and is shown as text.
    has_inert_html: bool,
    /// What lies past the limits.
    rest: &'t str,
}

impl<'t> Parsed<'t> {
    fn new(text: &'t str) -> Self {
        let (events, rest) = bounds::leading_blocks(text);
        let mut events = tags::join_and_filter(TextMergeStream::new(events.into_iter()));
        let has_inert_html = !bounds::is_modest(&events);
        for event in events.iter_mut().filter(|_| has_inert_html) {
            if let Event::Html(raw) | Event::InlineHtml(raw) = event {
                *event = Event::Text(raw.clone());
            }
        }
        Self { ids: name_targets(&mut events), events, has_inert_html, rest }
    }
}

/// Where the drawings of a file's diagrams come from.
#[derive(Clone, Copy)]
pub enum Drawn<'a> {
    /// They are drawn with the page.
    Now,
    Before(&'a [Option<String>]),
    NotYet,
}

pub fn diagram_sources(text: &str) -> Vec<String> {
    if !text.as_bytes().windows(7).any(|word| word.eq_ignore_ascii_case(b"mermaid")) {
        return Vec::new();
    }
    blocks::diagram_sources(&bounds::leading_blocks(front_matter(text).1).0)
}

pub fn markdown(text: &str, base: Base, drawn: Drawn) -> Html {
    const LONGEST_COLOURED: usize = 128 << 10;
    let (front, text) = front_matter(text);
    let Parsed { events, ids, has_inert_html, rest } = Parsed::new(text);
    let drawings: Cow<[_]> = match drawn {
        Drawn::Now => diagrams::draw(&blocks::diagram_sources(&events)).unwrap_or_default().into(),
        Drawn::Before(drawings) => drawings.into(),
        Drawn::NotYet => Cow::default(),
    };
    let excuse = match drawn {
        Drawn::NotYet => "is not drawn yet. Load the page again in a moment.",
        _ => "could not be drawn.",
    };
    let colours = text.len() <= LONGEST_COLOURED;
    let events = blocks::rewrite(events, &base, colours, (&drawings, excuse));
    let mut unsafe_html = String::new();
    pulldown_cmark::html::push_html(&mut unsafe_html, events.into_iter());
    // The policy allows no `style`.
    for side in ["left", "center", "right"] {
        let [style, align] =
            [format!(" style=\"text-align: {side}\">"), format!(" align=\"{side}\">")];
        unsafe_html = unsafe_html.replace(&style, &align);
    }
    let mut html = Html::default();
    if has_inert_html {
        html.markup(
            "<p class=\"notice\">This file has too much HTML, so its tags are shown as text.</p>",
        );
    }
    if !front.is_empty() {
        html.markup("<pre tabindex=\"0\"><code>")
            .append(&super::source::yaml(front))
            .markup("</code></pre>");
    }
    html.append(&Html::sanitised(&sanitiser(base, ids).clean(&unsafe_html)).without_empty_images());
    if !rest.trim().is_empty() {
        html.markup("<p class=\"notice\">This file is too long to format whole. The rest is as it was written.</p>");
        html.markup("<pre tabindex=\"0\">").text(rest).markup("</pre>");
    }
    html
}

fn sanitiser(base: Base, ids: FxHashSet<String>) -> ammonia::Builder<'static> {
    let mut sanitiser = ammonia::Builder::default();
    for tag in tags::WITH_IDS {
        sanitiser.add_tag_attributes(tag, ["id"]);
    }
    for (name, value) in [("type", "checkbox"), ("disabled", ""), ("aria-label", "Done")] {
        sanitiser.set_tag_attribute_value("input", name, value);
    }
    // What scrolls must be in reach of a keyboard.
    for tag in ["table", "pre"] {
        sanitiser.set_tag_attribute_value(tag, "tabindex", "0");
    }
    sanitiser
        .rm_tags(["area", "map", "nav", "header", "footer"])
        .add_tags(["input"])
        .add_tag_attributes("input", ["checked"])
        .add_url_schemes(["data"])
        .add_allowed_classes("span", ["key", "literal", "call", "comment"])
        .add_allowed_classes("div", ["footnote-definition"])
        .add_allowed_classes("blockquote", blocks::ALERT_CLASSES)
        .id_prefix(Some(ID_PREFIX))
        .link_rel(Some("nofollow noreferrer"))
        .attribute_filter(move |_, attribute, value| match attribute {
            "href" => base.link(value, &ids).map(Cow::Owned),
            "src" => base.source(value).map(Cow::Owned),
            "id" => Some(value.to_lowercase().into()),
            "cite" => None,
            _ => Some(value.into()),
        });
    sanitiser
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
/// Returns those ids, with the footnotes' and those in raw HTML.
fn name_targets(events: &mut [Event]) -> FxHashSet<String> {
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
            Event::FootnoteReference(name) => *name = format!("fn-{name}").to_lowercase().into(),
            Event::Start(Tag::FootnoteDefinition(name)) => {
                *name = format!("fn-{name}").to_lowercase().into();
                ids.insert(name.to_string());
            }
            Event::Html(raw) | Event::InlineHtml(raw) => ids.extend(tags::ids(raw)),
            _ => {}
        }
    }
    ids
}
