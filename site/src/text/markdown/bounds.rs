//! How much of a README can be formatted in bounded time and memory.

use pulldown_cmark::{Event, Tag, TagEnd};

use super::tags::{PlainTag, name_in};

/// The blocks that fit the limits, and the text of the others.
pub fn leading_blocks(text: &str) -> (Vec<Event<'_>>, &str) {
    const MOST_MARKS: usize = 100_000;
    const MOST_EVENTS: usize = 50_000;
    const DEEPEST: usize = 64;
    // The parser's own tree has up to two nodes for each of these.
    let mut marks =
        text.match_indices(|letter: char| letter.is_ascii_punctuation() || letter == '\n');
    let line_start = |(at, _)| text[..at].rfind('\n').map_or(0, |end| end + 1);
    let end = marks.nth(MOST_MARKS).map_or(text.len(), line_start);
    let (mut events, mut depth, mut block) = (Vec::new(), 0, (0, 0));
    for (event, range) in super::parser(&text[..end]).into_offset_iter() {
        if depth == 0 {
            block = (events.len(), range.start);
        }
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
        if depth > DEEPEST || events.len() == MOST_EVENTS {
            events.truncate(block.0);
            return (events, &text[block.1..]);
        }
        events.push(event);
    }
    (events, &text[end..])
}

/// Whether the sanitiser can take the raw HTML.
///
/// Parsing HTML takes time in the square of its depth. And a formatting element that is left open,
/// such as `<b>`, is copied into each block that follows, so those count once for each such block.
pub fn is_modest(events: &[Event]) -> bool {
    const MOST_TAGS: usize = 50_000;
    const MOST_OPEN: usize = 4000;
    const MOST_COPIED: usize = 24 << 20;
    let mut nesting = Nesting::default();
    events.iter().all(|event| {
        match event {
            Event::Start(Tag::HtmlBlock) | Event::End(TagEnd::HtmlBlock) => {}
            Event::Start(_) => {
                nesting.stack.push(None);
                nesting.copied += nesting.formatting;
            }
            // What is still open within it may stay so for good.
            Event::End(_) => while let Some(Some(_)) = nesting.stack.pop() {},
            Event::Html(html) | Event::InlineHtml(html) => {
                html.split('<').skip(1).for_each(|piece| nesting.add(piece));
            }
            _ => {}
        }
        nesting.tags <= MOST_TAGS && nesting.open <= MOST_OPEN && nesting.copied <= MOST_COPIED
    })
}

#[derive(Default)]
struct Nesting {
    /// Each open element with the bytes that a copy of it takes. `None` is one of Markdown's own.
    stack: Vec<Option<(String, usize)>>,
    tags: usize,
    open: usize,
    /// The bytes of the formatting elements that are open.
    formatting: usize,
    copied: usize,
    /// A tag was not plain, so what looks like an end tag may be part of it.
    is_unsure: bool,
}

impl Nesting {
    fn add(&mut self, piece: &str) {
        const BYTES_PER_ELEMENT: usize = 200;
        const FORMATTING: &str = "a b big code em font i nobr s small strike strong tt u";
        const VOID: [&str; 5] = ["br", "hr", "img", "input", "wbr"];
        let (tag, name) = (PlainTag::parse(piece), name_in(piece));
        let is_comment = piece.starts_with("!--") && piece.contains("-->");
        self.is_unsure |= tag.is_none() && !is_comment;
        let is_formatting = FORMATTING.split(' ').any(|own| own == name) && !piece.starts_with('/');
        let is_closed =
            |top: &mut Option<(String, usize)>| top.as_ref().is_some_and(|top| top.0 == name);
        match tag.filter(|_| !self.is_unsure) {
            Some(tag) if tag.is_end => {
                if let Some(Some((_, bytes))) = self.stack.pop_if(is_closed) {
                    (self.open, self.formatting) = (self.open - 1, self.formatting - bytes);
                }
            }
            Some(_) if VOID.contains(&name.as_str()) => {}
            None if is_comment && !self.is_unsure => {}
            _ => {
                // After a tag that is not plain, any raw text may be its attributes.
                let is_copied = is_formatting || (self.is_unsure && self.formatting > 0);
                let bytes = usize::from(is_formatting) * BYTES_PER_ELEMENT
                    + usize::from(is_copied) * piece.len();
                (self.open, self.formatting) = (self.open + 1, self.formatting + bytes);
                self.stack.push(Some((name, bytes)));
            }
        }
        (self.tags, self.copied) = (self.tags + 1, self.copied + self.formatting);
    }
}
