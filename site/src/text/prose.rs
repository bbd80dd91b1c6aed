//! Descriptions are plain text. Only paragraphs, `code` and web addresses are picked out.

use std::ops::Range;

use crate::html::Html;

pub fn prose(text: &str) -> Html {
    const LONGEST: usize = 64 << 10;
    let (mut html, text) = (Html::default(), crate::room::cut(text, LONGEST));
    for paragraph in text.split("\n\n").map(str::trim).filter(|paragraph| !paragraph.is_empty()) {
        html.markup("<p>");
        let mut rest = paragraph;
        while let Some((before, after)) = rest.split_once('`')
            && let Some((code, after)) = after.split_once('`')
        {
            with_links(&mut html, before);
            html.markup("<code>").text(code).markup("</code>");
            rest = after;
        }
        with_links(&mut html, rest);
        html.markup("</p>");
    }
    html
}

/// Appends `text`, with its web addresses as links.
fn with_links(html: &mut Html, mut text: &str) {
    while let Some(range) = next_address(text) {
        let (address, after) = (&text[range.clone()], &text[range.end..]);
        html.text(&text[..range.start]);
        if is_wrapped(address, after) {
            html.text(address);
        } else {
            html.markup("<a rel=\"nofollow noreferrer\" href=\"").text(address).markup("\">");
            html.text(address).markup("</a>");
        }
        text = after;
    }
    html.text(text);
}

/// The first web address, with the brackets that it opens itself and without the punctuation after it.
pub(super) fn next_address(text: &str) -> Option<Range<usize>> {
    text.match_indices("http").find_map(|(start, _)| {
        let rest = &text[start..];
        let host = rest.strip_prefix("https://").or(rest.strip_prefix("http://"))?;
        let starts_word = !text[..start].ends_with(char::is_alphanumeric);
        (starts_word && host.starts_with(|letter: char| letter.is_alphanumeric() || letter == '['))
            .then_some(())?;
        let mut depth = 0_usize;
        let is_end = |letter: char| {
            match letter {
                '(' | '[' => depth += 1,
                ')' | ']' if depth == 0 => return true,
                ')' | ']' => depth -= 1,
                _ => {}
            }
            letter.is_whitespace() || "<>\"".contains(letter)
        };
        let word = rest.split(is_end).next()?;
        let address = word.trim_end_matches(['.', ',', ';', ':', '!', '?', '\'', '(', '[', '*']);
        Some(start..start + address.len())
    })
}

/// Whether what follows may be the rest of an address that was broken across lines.
fn is_wrapped(address: &str, after: &str) -> bool {
    let mut words = after.split_whitespace().filter(|_| after.starts_with(char::is_whitespace));
    let is_rest = words.next().is_some_and(|word| {
        let is_last =
            words.next().is_none() && !word.ends_with('.') && !word.starts_with(char::is_uppercase);
        let is_path =
            word.contains(['/', '#']) || [".md", ".html"].iter().any(|end| word.contains(end));
        !word.contains("://") && !word.starts_with(['(', '[']) && (is_last || is_path)
    });
    is_rest || address.ends_with('-')
}

/// The first sentence, on one line, for lists.
pub fn summary(text: &str) -> String {
    const LONGEST: usize = 180;
    let mut summary = String::new();
    for word in text.split_whitespace() {
        if summary.len() + word.len() > LONGEST {
            if summary.is_empty() {
                summary += &word[..word.floor_char_boundary(LONGEST)];
            }
            summary.push('…');
            break;
        }
        if !summary.is_empty() {
            summary.push(' ');
        }
        summary += word;
        if word.strip_suffix('.').is_some_and(|start| !start.contains('.')) {
            break;
        }
    }
    summary.replace(char::is_control, "")
}
