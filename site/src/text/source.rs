//! Text as it was written, coloured from its parse.

use std::ops::Range;

use tosca::yaml::Node;
use tosca::{Document, Limits};

use super::scalar_class;
use crate::html::Html;

/// A text with its coloured parts, in order.
pub struct Highlighted<'a> {
    text: &'a str,
    tokens: Vec<Token>,
    has_comments: bool,
}

struct Token {
    range: Range<usize>,
    class: &'static str,
    href: Option<String>,
}

impl<'a> Highlighted<'a> {
    pub fn plain(text: &'a str) -> Self {
        Self { text, tokens: Vec::new(), has_comments: false }
    }

    /// Colours the bytes `shown` of a YAML file. `href` tells where a scalar leads.
    pub fn yaml(
        document: &'a Document,
        shown: Range<usize>,
        href: &dyn Fn(&Node) -> Option<String>,
    ) -> Self {
        let mut tokens = Vec::new();
        let mut pending = vec![(&document.yaml.root, false)];
        while let Some((node, is_key)) = pending.pop() {
            let range = node.span.range();
            if range.end < shown.start || range.start > shown.end {
                continue;
            }
            if node.style.is_alias() {
                tokens.push(Token { range, class: "call", href: None });
            } else if node.scalar_kind().is_some() {
                tokens.push(Token { range, class: scalar_class(node, is_key), href: href(node) });
            } else {
                pending.extend(node.items().iter().map(|item| (item, false)));
                let entries = node.entries().iter();
                pending.extend(entries.flat_map(|each| [(&each.key, true), (&each.value, false)]));
            }
        }
        tokens.retain(|token| !token.range.is_empty());
        tokens.sort_by_key(|token| token.range.start);
        tokens.dedup_by(|later, earlier| later.range.start < earlier.range.end);
        Self { text: &document.yaml.text, has_comments: !tokens.is_empty(), tokens }
    }

    /// The bytes `shown`, as lines that are numbered from `first` and can be linked to.
    pub fn numbered(&self, shown: Range<usize>, first: usize) -> Html {
        let mut html = Html::default();
        for (line, number) in self.lines(shown).zip(first..) {
            html.markup("<span id=\"L").number(number).markup("\"><a tabindex=\"-1\" href=\"#L");
            html.number(number).markup("\">").number(number).markup("</a>");
            self.write_line(&mut html, line);
            html.markup("\n</span>");
        }
        html
    }

    fn lines(&self, shown: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let lines = self.text.get(shown.clone()).unwrap_or_default().split_inclusive('\n');
        lines.scan(shown.start, |next, line| {
            let start = std::mem::replace(next, *next + line.len());
            Some(start..start + line.trim_end_matches(['\r', '\n']).len())
        })
    }

    fn write_line(&self, html: &mut Html, line: Range<usize>) {
        let part = |range| self.text.get(range).unwrap_or_default();
        let first = self.tokens.partition_point(|token| token.range.end <= line.start);
        let mut written = line.start;
        for token in self.tokens[first..].iter().take_while(|token| token.range.start < line.end) {
            let (start, end) = (token.range.start.max(written), token.range.end.min(line.end));
            html.text(part(written..start));
            match &token.href {
                Some(href) => html.link(href, "name", part(start..end)),
                None => html.span(token.class, part(start..end)),
            };
            written = end;
        }
        let rest: &str = part(written..line.end);
        match rest.find('#').filter(|_| self.has_comments) {
            Some(comment) => html.text(&rest[..comment]).span("comment", &rest[comment..]),
            None => html.text(rest),
        };
    }
}

/// A short piece of YAML, coloured.
pub fn yaml(text: &str) -> Html {
    let document =
        Document::parse(text.to_owned(), &Limits { alias_nodes: 1000, ..Limits::default() });
    if document.yaml.text.is_empty() {
        return Html::escaped(text);
    }
    let all = 0..document.yaml.text.len();
    let highlighted = Highlighted::yaml(&document, all.clone(), &|_| None);
    let lines = highlighted.lines(all).map(|line| {
        let mut html = Html::default();
        highlighted.write_line(&mut html, line);
        html
    });
    Html::joined(lines, "\n")
}
