//! Markup that is safe to put in a page. Text enters it only through escaping.

use std::fmt::{self, Write};

use askama::Template;
use askama::filters::{Escaper, HtmlSafe};

#[derive(Clone, Debug, Default)]
pub struct Html(String);

impl Html {
    pub fn of(template: &impl Template) -> Self {
        // Writing to a string cannot fail, and the templates call nothing that can.
        Self(template.render().unwrap_or_default())
    }

    pub fn sanitised(document: &ammonia::Document) -> Self {
        Self(document.to_string())
    }

    /// Puts its `alt` in place of each image whose address the sanitiser took away.
    ///
    /// The sanitiser quotes each value, and escapes `<`, `>` and `"` within it, so a value is text too.
    pub fn without_empty_images(self) -> Self {
        let mut pieces = self.0.split("<img");
        let mut html = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (tag, after) = piece.split_once('>').unwrap_or_default();
            let words = Vec::from_iter(tag.split('"'));
            let value = |key: &str| {
                words.chunks(2).find(|pair| pair[0] == key).and_then(|pair| pair.get(1).copied())
            };
            match value(" src=") {
                Some(_) => html.extend(["<img", piece]),
                None => html.extend([value(" alt=").unwrap_or_default(), after]),
            }
        }
        Self(html)
    }

    pub fn escaped(text: &str) -> Self {
        let mut html = Self::default();
        html.text(text);
        html
    }

    /// A name or path as a link, or as text where there is no page to lead to.
    pub fn linked(href: Option<&str>, class: &'static str, text: &str) -> Self {
        let mut html = Self::default();
        html.link(href, class, &crate::room::short(text));
        html
    }

    pub fn joined(parts: impl IntoIterator<Item = Self>, separator: &'static str) -> Self {
        Self(parts.into_iter().map(|part| part.0).collect::<Vec<_>>().join(separator))
    }

    pub fn markup(&mut self, markup: &'static str) -> &mut Self {
        self.0.push_str(markup);
        self
    }

    pub fn text(&mut self, text: &str) -> &mut Self {
        for (position, part) in text.split('\0').enumerate() {
            if position > 0 {
                self.0.push(char::REPLACEMENT_CHARACTER);
            }
            askama::filters::Html.write_escaped_str(&mut self.0, part).ok();
        }
        self
    }

    pub fn number(&mut self, number: usize) -> &mut Self {
        write!(self.0, "{number}").ok();
        self
    }

    pub fn append(&mut self, other: &Self) -> &mut Self {
        self.0.push_str(&other.0);
        self
    }

    pub fn span(&mut self, class: &'static str, text: &str) -> &mut Self {
        if class.is_empty() {
            return self.text(text);
        }
        self.markup("<span class=\"").markup(class).markup("\">").text(text).markup("</span>")
    }

    pub fn link(&mut self, href: Option<&str>, class: &'static str, text: &str) -> &mut Self {
        let Some(href) = href else { return self.span(class, text) };
        self.markup("<a href=\"").text(href);
        if !class.is_empty() {
            self.markup("\" class=\"").markup(class);
        }
        self.markup("\">").text(text).markup("</a>")
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn into_string(self) -> String {
        self.0
    }
}

impl fmt::Display for Html {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

impl HtmlSafe for Html {}
