//! What is shown in another way than plain Markdown would show it.

use pulldown_cmark::{BlockQuoteKind, CodeBlockKind, Event, LinkType, Tag, TagEnd};

use super::base::is_elsewhere;
use super::tags::{PlainTag, replace_pieces};
use super::{Base, diagram, text_within};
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
pub fn rewrite<'t>(events: Vec<Event<'t>>, base: &Base, colours: bool) -> Vec<Event<'t>> {
    let (mut written, mut image_ends) = (Vec::new(), Vec::new());
    // How many links, images and code blocks are open. Their text is left as it is.
    let (mut literal, mut is_replaced) = (0_usize, false);
    let mut allowance = diagram::ALLOWANCE;
    for (position, event) in events.iter().enumerate() {
        match event {
            Event::End(TagEnd::CodeBlock) if is_replaced => is_replaced = false,
            _ if is_replaced => {}
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language)))
                if let Some(html) =
                    code_block(language, &events[position..], colours, &mut allowance) =>
            {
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
            Event::Text(text) if literal == 0 && text.contains("://") => {
                with_links(&mut written, text)
            }
            Event::Html(raw) | Event::InlineHtml(raw) => {
                written
                    .push(Event::InlineHtml(without_lost_images(raw, base, &mut literal).into()));
            }
            other => written.push(other.clone()),
        }
    }
    written
}

/// `events` start with the block. `allowance` is what is left for diagrams.
fn code_block(
    language: &str,
    events: &[Event],
    colours: bool,
    allowance: &mut usize,
) -> Option<String> {
    match language.split_whitespace().next()? {
        "yaml" | "yml" if colours => {
            Some(format!("<pre><code>{}</code></pre>", source::yaml(&text_within(events))))
        }
        "mermaid" => {
            let text = text_within(events);
            let code = format!("<code>{}</code>", Html::escaped(&text));
            Some(match diagram::svg(&text, allowance) {
                Some(svg) => format!(
                    "<p><img alt=\"A diagram, whose source follows\" src=\"{}\"></p>\
                     <details><summary>The diagram's source</summary><pre>{code}</pre></details>",
                    assets::svg_url(&svg)
                ),
                None => format!(
                    "<pre><span class=\"comment\">%% This Mermaid diagram could not be drawn.</span>\n{code}</pre>"
                ),
            })
        }
        _ => None,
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

fn with_links(written: &mut Vec<Event>, mut text: &str) {
    let plain = |text: &str| Event::Text(text.to_owned().into());
    while let Some(range) = next_address(text) {
        let address = &text[range.clone()];
        written.extend([
            plain(&text[..range.start]),
            link_to(address),
            plain(address),
            Event::End(TagEnd::Link),
        ]);
        text = &text[range.end..];
    }
    written.push(plain(text));
}

/// Counts the links that `raw` opens and closes in `literal`.
fn without_lost_images(raw: &str, base: &Base, literal: &mut usize) -> String {
    replace_pieces(raw, |piece| {
        let tag = PlainTag::parse(piece)?;
        if matches!(tag.name.as_str(), "a" | "code" | "pre") {
            *literal = if tag.is_end { literal.saturating_sub(1) } else { *literal + 1 };
        }
        let is_lost = tag.name == "img" && !tag.get("src").is_some_and(|url| base.can_show(url));
        // An attribute's value is HTML text already, and a piece holds no `<`.
        is_lost.then(|| format!("{}{}", tag.get("alt").unwrap_or_default(), tag.after))
    })
}
