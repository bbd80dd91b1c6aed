//! What surrounds the content of every page.

use askama::Template;

use crate::Links;
use crate::html::Html;

/// Nothing inline runs, and nothing loads from another host.
pub const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; \
     img-src 'self' data:; form-action 'self'; base-uri 'none'";

#[derive(Template)]
#[template(path = "frame.html")]
pub(crate) struct Frame<'a> {
    pub links: &'a Links,
    pub title: &'a str,
    /// What the search box holds.
    pub query: &'a str,
    pub sidebar: Html,
    pub content: Html,
}

impl<'a> Frame<'a> {
    pub fn new(links: &'a Links, title: &'a str, content: &impl Template) -> Self {
        Self { links, title, query: "", sidebar: Html::default(), content: Html::of(content) }
    }

    pub fn finish(&self) -> String {
        Html::of(self).into_string()
    }
}

/// Text to paste elsewhere, with a button that copies it.
#[derive(Template)]
#[template(path = "parts/copyable.html")]
struct Copyable<'a> {
    label: &'a str,
    code: Html,
}

pub(crate) fn copyable(label: &str, code: Html) -> Html {
    Html::of(&Copyable { label, code })
}

/// Such as "1 file" or "2 files".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Such as "Node types", for `node_types`.
pub(crate) fn heading(key: &str) -> String {
    let (first, rest) = key.split_at_checked(1).unwrap_or(("", key));
    first.to_uppercase() + &rest.replace('_', " ")
}

/// The day of an RFC 3339 time.
pub(crate) fn day(time: &str) -> &str {
    time.split('T').next().unwrap_or(time)
}
