//! Measures a file's text: columns, the ends of blocks, and comments.

use std::ops::Range;

use crate::yaml::{Node, Span};

#[derive(Clone, Copy)]
pub(super) struct Layout<'a>(pub &'a str);

impl<'a> Layout<'a> {
    /// The comments in `range`, which is the text of `nodes`.
    pub fn comments(self, range: Range<usize>, nodes: &[&Node]) -> Vec<&'a str> {
        let text = self.0;
        let written = text.get(range.clone()).unwrap_or_default();
        if !written.contains('#') {
            return Vec::new();
        }
        let mut scalars: Vec<Range<usize>> = Vec::new();
        for node in nodes {
            node.walk(&mut |each| scalars.extend(each.scalar_kind().map(|_| each.span.range())));
        }
        scalars.sort_by_key(|scalar| (scalar.start, scalar.end));
        let (mut comments, mut read) = (Vec::new(), 0);
        for at in written.match_indices('#').map(|(offset, _)| range.start + offset) {
            let before = &scalars[..scalars.partition_point(|scalar| scalar.start <= at)];
            let is_content = before.last().is_some_and(|scalar| scalar.contains(&at));
            if at >= read && !is_content && text[..at].ends_with(char::is_whitespace) {
                read = self.line_end(at);
                comments.push(&text[at..read]);
            }
        }
        comments
    }

    pub fn dash_before(self, item: &Node) -> Option<usize> {
        let before = self.0.get(..item.span.start as usize)?.trim_end();
        before.ends_with('-').then(|| before.len() - 1)
    }

    /// `None` for an indentation so wide that added lines would multiply the file's size.
    pub fn indent(self, offset: usize) -> Option<usize> {
        const WIDEST: usize = 128;
        Some(self.column(offset)).filter(|column| *column <= WIDEST)
    }

    pub fn column(self, offset: usize) -> usize {
        offset - self.0[..offset].rfind('\n').map_or(0, |end| end + 1)
    }

    pub fn line_end(self, offset: usize) -> usize {
        self.0[offset..].find(['\r', '\n']).map_or(self.0.len(), |length| offset + length)
    }

    /// The end of the last line of `span`, and of the comments after it that are indented deeper.
    pub fn block_end(self, span: Span, indent: usize) -> usize {
        let content = span.start as usize + self.0[span.range()].trim_end().len();
        let mut end = self.line_end(content);
        let mut offset = end;
        for line in self.0[end..].split_inclusive('\n') {
            let trimmed = line.trim_start_matches(' ');
            if trimmed.starts_with('#') && line.len() - trimmed.len() > indent {
                end = self.line_end(offset);
            } else if !trimmed.trim().is_empty() {
                break;
            }
            offset += line.len();
        }
        end
    }
}
