//! What is shown in another way than plain Markdown would show it.

use std::ops::Range;

use pulldown_cmark::{BlockQuoteKind, CodeBlockKind, Event, LinkType, Tag, TagEnd};

use super::base::is_elsewhere;
use super::tags::PlainTag;
use super::{Base, text_within};
use crate::assets;
use crate::html::Html;
use crate::text::prose::next_address;
use crate::text::source;

pub const ALERT_CLASSES: [&str; 5] = [
    "markdown-alert-note",
    "markdown-alert-tip",
    "markdown-alert-important",
    "markdown-alert-warning",
    "markdown-alert-caution",
];

fn link_to(url: &str) -> Event<'static> {
    let (dest_url, title, id) = (url.to_owned().into(), "".into(), "".into());
    Event::Start(Tag::Link { link_type: LinkType::Autolink, dest_url, title, id })
}

/// Colours YAML, titles alerts, links bare addresses, and puts text in place of an image that cannot be shown.
/// `excuse` says why a diagram has no drawing.
pub fn rewrite<'t>(
    events: Vec<Event<'t>>,
    base: &Base,
    colours: bool,
    (drawings, excuse): (&[Option<String>], &str),
) -> Vec<Event<'t>> {
    let (mut written, mut image_ends) = (Vec::new(), Vec::new());
    // How many links, images and code blocks are open. Their text is left as it is.
    let (mut literal, mut is_replaced) = (0_usize, false);
    let mut drawings = drawings.iter();
    for (position, event) in events.iter().enumerate() {
        match event {
            Event::End(TagEnd::CodeBlock) if is_replaced => is_replaced = false,
            _ if is_replaced => {}
            _ if is_fenced(event, "mermaid") => {
                let svg = drawings.next().and_then(Option::as_deref);
                let html = diagram(&text_within(&events[position..]), svg.ok_or(excuse));
                written.push(Event::Html(html.into()));
                is_replaced = true;
            }
            _ if colours && (is_fenced(event, "yaml") || is_fenced(event, "yml")) => {
                let code = source::yaml(&text_within(&events[position..]));
                let html = format!("<pre><code>{code}</code></pre>");
                written.push(Event::Html(html.into()));
                is_replaced = true;
            }
            Event::Start(Tag::BlockQuote(Some(kind))) => {
                let title = format!("<p><strong>{}</strong></p>", alert_title(*kind));
                written.extend([event.clone(), Event::Html(title.into())]);
            }
            Event::Start(Tag::Image { dest_url, .. }) => {
                let (start, end) =
                    match (base.can_show(dest_url), literal == 0 && is_elsewhere(dest_url)) {
                        (true, _) => (Some(event.clone()), Some(Event::End(TagEnd::Image))),
                        (false, true) => (Some(link_to(dest_url)), Some(Event::End(TagEnd::Link))),
                        (false, false) => (None, None),
                    };
                let is_bare = matches!(events.get(position + 1), Some(Event::End(TagEnd::Image)));
                let has_no_text = is_bare && !base.can_show(dest_url);
                written.extend(
                    start.into_iter().chain(has_no_text.then(|| Event::Text("image".into()))),
                );
                image_ends.push(end);
                literal += 1;
            }
            Event::End(TagEnd::Image) => {
                written.extend(image_ends.pop().flatten());
                literal = literal.saturating_sub(1);
            }
            Event::Start(Tag::Link { .. } | Tag::CodeBlock(_)) => {
                written.push(event.clone());
                literal += 1;
            }
            Event::End(TagEnd::Link | TagEnd::CodeBlock) => {
                written.push(event.clone());
                literal = literal.saturating_sub(1);
            }
            Event::Text(text)
                if literal == 0 && ["://", "www.", "@"].iter().any(|sign| text.contains(sign)) =>
            {
                with_links(&mut written, text)
            }
            Event::Html(raw) | Event::InlineHtml(raw) => {
                count_literal(raw, &mut literal);
                written.push(Event::InlineHtml(raw.clone()));
            }
            other => written.push(other.clone()),
        }
    }
    written
}

fn is_fenced(event: &Event, language: &str) -> bool {
    let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) = event else { return false };
    info.split_whitespace().next().is_some_and(|own| own.eq_ignore_ascii_case(language))
}

pub fn diagram_sources(events: &[Event]) -> Vec<String> {
    let starts = (0..events.len()).filter(|at| is_fenced(&events[*at], "mermaid"));
    starts.map(|at| text_within(&events[at..])).collect()
}

fn diagram(source: &str, svg: Result<&str, &str>) -> String {
    let code = format!("<code>{}</code>", Html::escaped(source));
    match svg {
        Ok(svg) => format!(
            "<p><img alt=\"A diagram, whose source follows\" src=\"{}\"></p>\
             <details><summary>The diagram's source</summary><pre>{code}</pre></details>",
            assets::svg_url(svg)
        ),
        Err(excuse) => format!(
            "<pre><span class=\"comment\">%% This Mermaid diagram {excuse}</span>\n{code}</pre>"
        ),
    }
}

fn alert_title(kind: BlockQuoteKind) -> &'static str {
    match kind {
        BlockQuoteKind::Note => "Note",
        BlockQuoteKind::Tip => "Tip",
        BlockQuoteKind::Important => "Important",
        BlockQuoteKind::Warning => "Warning",
        BlockQuoteKind::Caution => "Caution",
    }
}

fn with_links(written: &mut Vec<Event>, text: &str) {
    let plain = |text: &str| Event::Text(text.to_owned().into());
    let (mut done, mut start) = (0, 0);
    for word in text.split_inclusive(char::is_whitespace) {
        if let Some((range, scheme)) = address_in(word.trim_end()) {
            let address = &word[range.clone()];
            written.extend([
                plain(&text[done..start + range.start]),
                link_to(&format!("{scheme}{address}")),
                plain(address),
                Event::End(TagEnd::Link),
            ]);
            done = start + range.end;
        }
        start += word.len();
    }
    written.push(plain(&text[done..]));
}

/// A web or mail address, and the scheme that it lacks.
fn address_in(word: &str) -> Option<(Range<usize>, &'static str)> {
    const WEB: &str = "http://";
    let rest = word.trim_start_matches(['(', '*', '_', '~']);
    let start = word.len() - rest.len();
    if rest.strip_prefix("www.").is_some_and(|host| host.starts_with(char::is_alphanumeric)) {
        let length = next_address(&format!("{WEB}{rest}"))?.len() - WEB.len();
        return Some((start..start + length, WEB));
    }
    let mail = rest.trim_end_matches(['.', ',', ';', ':', '!', '?', ')']);
    let is_plain = |part: &str| {
        !part.is_empty()
            && part.chars().all(|letter| letter.is_ascii_alphanumeric() || ".-_+".contains(letter))
    };
    let is_mail = mail.split_once('@').is_some_and(|(user, host)| {
        let ending = host.rsplit_once('.').map_or("", |(_, ending)| ending);
        is_plain(user) && is_plain(host) && ending.starts_with(char::is_alphabetic)
    });
    if is_mail {
        return Some((start..start + mail.len(), "mailto:"));
    }
    Some((next_address(word)?, ""))
}

/// Counts the links and code that `raw` opens and closes.
fn count_literal(raw: &str, literal: &mut usize) {
    for tag in raw.split('<').skip(1).filter_map(PlainTag::parse) {
        if matches!(tag.name.as_str(), "a" | "code" | "pre") {
            *literal = if tag.is_end { literal.saturating_sub(1) } else { *literal + 1 };
        }
    }
}
