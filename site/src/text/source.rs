//! Text as it was written, coloured from its parse.

use std::ops::Range;

use tosca::Limits;
use tosca::yaml::{self, Node, Yaml};

use super::scalar_class;
use crate::html::Html;
use crate::room::cut;

/// Past this much markup, a page's scalars get no colour and no link.
const MOST_MARKUP: usize = 4 << 20;
const MARKUP_PER_TOKEN: usize = 30;
/// Past this much text on a page, its lines are cut.
const MOST_TEXT: usize = 2 << 20;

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
        yaml: &'a Yaml,
        shown: Range<usize>,
        href: &dyn Fn(&Node) -> Option<String>,
    ) -> Self {
        let mut tokens = Vec::new();
        let (mut pending, mut markup) = (vec![(&yaml.root, false)], 0);
        while let Some((node, is_key)) = pending.pop() {
            if markup > MOST_MARKUP || shown.len() > MOST_TEXT {
                return Self::plain(&yaml.text);
            }
            let range = node.span.range();
            if range.end < shown.start || range.start > shown.end {
                continue;
            }
            if node.style.is_alias() {
                markup += MARKUP_PER_TOKEN;
                tokens.push(Token { range, class: "call", href: None });
            } else if node.scalar_kind().is_some() {
                let href = href(node);
                markup += MARKUP_PER_TOKEN + href.as_ref().map_or(0, String::len);
                tokens.push(Token { range, class: scalar_class(node, is_key), href });
            } else {
                pending.extend(node.items().iter().map(|item| (item, false)));
                let entries = node.entries().iter();
                pending.extend(entries.flat_map(|each| [(&each.key, true), (&each.value, false)]));
            }
        }
        tokens.retain(|token| !token.range.is_empty());
        tokens.sort_by_key(|token| token.range.start);
        tokens.dedup_by(|later, earlier| later.range.start < earlier.range.end);
        Self { text: &yaml.text, has_comments: !tokens.is_empty(), tokens }
    }

    /// The bytes `shown`, as lines that are numbered from `first` and can be linked to.
    pub fn numbered(&self, shown: Range<usize>, first: usize) -> Html {
        let mut html = Html::default();
        let share =
            (shown.len() > MOST_TEXT).then(|| MOST_TEXT / self.lines(shown.clone()).count());
        for (line, number) in self.lines(shown).zip(first..) {
            html.markup("<span id=\"L").number(number).markup("\"><a tabindex=\"-1\" href=\"#L");
            html.number(number).markup("\">").number(number).markup("</a>");
            match share {
                Some(share) => drop(html.text(&cut(&self.text[line], share))),
                None => self.write_line(&mut html, line),
            }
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
            let class = if token.href.is_some() { "name" } else { token.class };
            html.link(token.href.as_deref(), class, part(start..end));
            written = end;
        }
        let rest: &str = part(written..line.end);
        match rest.find('#').filter(|_| self.has_comments) {
            Some(comment) => html.text(&rest[..comment]).span("comment", &rest[comment..]),
            None => html.text(rest),
        };
    }
}

/// For colouring, which does not look into aliases.
pub fn parse(text: &str) -> Yaml {
    let limits = Limits { alias_nodes: 100_000, ..Limits::default() };
    yaml::parse(text.to_owned(), &limits, &mut Vec::new())
}

/// A short piece of YAML, coloured.
pub fn yaml(text: &str) -> Html {
    let (parsed, all) = (parse(text), 0..text.len());
    let highlighted = Highlighted::yaml(&parsed, all.clone(), &|_| None);
    let lines = highlighted.lines(all).map(|line| {
        let mut html = Html::default();
        highlighted.write_line(&mut html, line);
        html
    });
    Html::joined(lines, "\n")
}
