//! Descriptions are plain text. Only paragraphs, `code` and web addresses are picked out.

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

fn with_links(html: &mut Html, text: &str) {
    for word in
        text.split_inclusive(|letter: char| letter.is_whitespace() || "(<\"".contains(letter))
    {
        let address =
            word.trim_end().trim_end_matches(['.', ',', ';', ':', '(', ')', '<', '>', '"', '\'']);
        let is_address = address.starts_with("https://") || address.starts_with("http://");
        // One that ends in a hyphen was broken across lines.
        if is_address && !address.ends_with('-') {
            html.markup("<a rel=\"nofollow noreferrer\" href=\"").text(address).markup("\">");
            html.text(address).markup("</a>").text(&word[address.len()..]);
        } else {
            html.text(word);
        }
    }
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
