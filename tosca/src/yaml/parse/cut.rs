//! Parses a large file on several threads. Each begins at a guess, which the one before it confirms.

use super::{Builder, OpenCollection};
use crate::Limits;
use crate::yaml::{Node, Span, Style};

/// A line that seems to start an entry of a block map, which only block maps hold.
pub struct Cut {
    /// How far the maps are indented: those around it from the outermost, and then its own.
    indents: Vec<usize>,
    /// The lines of the outer keys, which bring a parser to the state that it has at the cut.
    heading: String,
    line_start: usize,
}

/// The indentation of the line that starts `text`. `None` for a comment or an empty line.
fn indent_of(text: &[u8]) -> Option<usize> {
    text.iter().position(|byte| *byte != b' ').filter(|at| !b"#\r\n".contains(&text[*at]))
}

impl Cut {
    /// The outermost entry soon after the offset `from`.
    pub fn after(text: &str, from: usize) -> Option<Self> {
        const SEARCHED_LINES: usize = 100;
        let bytes = text.as_bytes();
        let starts = memchr::memchr_iter(b'\n', bytes.get(from..)?).map(|end| from + end + 1);
        let near =
            starts.take(SEARCHED_LINES).filter_map(|at| Some((indent_of(&bytes[at..])?, at)));
        Self::at(text, near.min()?.1)
    }

    fn at(text: &str, line_start: usize) -> Option<Self> {
        let bytes = text.as_bytes();
        let mut indent = indent_of(&bytes[line_start..])?;
        let (mut indents, mut heading) = (vec![indent], String::new());
        let is_word = |line: &str| line.trim_start_matches(' ').starts_with(char::is_alphanumeric);
        let starts =
            memchr::memrchr_iter(b'\n', &bytes[..line_start]).map(|end| end + 1).chain([0]);
        let mut before = starts.filter_map(|at| Some((indent_of(&bytes[at..])?, at)));
        while indent > 0 {
            let (outer, start) = before.find(|(outer, _)| *outer < indent)?;
            let line = text[start..].split_inclusive('\n').next()?;
            line.trim_end()
                .strip_suffix(':')
                .filter(|line| is_word(line) && !line.contains('\r'))?;
            indent = outer;
            indents.insert(0, indent);
            heading.insert_str(0, line);
        }
        // A directive changes what the tags after it mean.
        let starts_line = |at: usize| at == 0 || text[..at].ends_with(['\n', '\r']);
        let has_directive = memchr::memchr_iter(b'%', bytes).any(starts_line);
        (is_word(&text[line_start..]) && !has_directive).then_some(Self {
            indents,
            heading,
            line_start,
        })
    }
}

/// The tree of all that follows the first of `cuts`, under its heading. `None` if that part has a
/// fault or an anchor, for which what came before it may matter.
pub fn parse_rest(text: &str, cuts: &[Cut], limits: &Limits) -> Option<Node> {
    let ((cut, later), mut faults) = (cuts.split_first()?, Vec::new());
    let part = [&cut.heading, &text[cut.line_start..]].concat();
    let mut builder = Builder::new(text, limits, &mut faults);
    let root = builder.build(&part, cut.line_start - cut.heading.len(), later).ok()?;
    (builder.anchors.is_empty() && builder.faults.is_empty()).then_some(root)
}

impl Builder<'_> {
    /// Whether the scalar at `span` is the key of `cut`, with only block maps around it.
    pub(super) fn is_at(&self, cut: &Cut, span: Span) -> bool {
        let is_block_map = |(open, indent): (&OpenCollection, &usize)| {
            open.is_map && open.style == Style::Plain && open.anchor == 0 && open.column == *indent
        };
        let children = self.open.iter().map(|open| open.first_child).chain([self.finished.len()]);
        // An outer map has the key whose value is still open, and the innermost has whole entries.
        let is_between_entries = || {
            let bounds = Vec::from_iter(children);
            let counts = bounds.windows(2).map(|pair| (pair[1] - pair[0]) % 2);
            counts.rev().enumerate().all(|(level, odd)| odd == level.min(1))
        };
        cut.indents.last().is_some_and(|indent| cut.line_start + indent == span.start as usize)
            && span.start < span.end
            && self.open.len() == cut.indents.len()
            && self.open.iter().zip(&cut.indents).all(is_block_map)
            && is_between_entries()
    }

    /// Ends each open map with the entries that `rest` has for it. `None` if it has other maps.
    pub(super) fn graft(&mut self, cut: &Cut, rest: &Node) -> Option<()> {
        let maps = std::iter::successors(Some(rest), |map| Some(&map.entries().first()?.value));
        let maps = Vec::from_iter(maps.take(cut.indents.len()));
        let is_plain = |map: &&Node| map.is_map() && map.style == Style::Plain;
        (maps.len() == cut.indents.len() && maps.iter().all(is_plain)).then_some(())?;
        for (level, map) in maps.into_iter().rev().enumerate() {
            // The first entry of an outer map is the heading's.
            let entries = map.entries().iter().skip(level.min(1)).cloned();
            self.finished.extend(entries.flat_map(|entry| [entry.key, entry.value]));
            self.last_end = map.span.end;
            self.end(Span::default());
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::yaml::parse::parse_with_cuts;

    /// Most open or fill a map. The rest only look as if they did, or span lines.
    const LINES: [&str; 33] = [
        "K:",
        "K:",
        "K:",
        "K:",
        "K:",
        "K:",
        "K:",
        "K: v",
        "K: v",
        "K: v",
        "K: v",
        "K: v",
        "K: v",
        "K: [v]",
        "K: |",
        "K: >+",
        "K: \"v",
        "v\"",
        "K: {",
        "}",
        "- K:",
        "- v",
        "# v:",
        "",
        "a: 1",
        "K: &x v",
        "K: *x",
        "<<: {a: 2}",
        "? K",
        "K: &y # v:",
        "---",
        "a: 1\rK:",
        "K: !!str é",
    ];

    fn text_of(lines: &[(usize, &str)], end: &str) -> String {
        let (mut text, mut deepest) = (String::new(), 0_usize);
        for (number, (levels_up, line)) in lines.iter().enumerate() {
            let depth = deepest.saturating_sub(levels_up.saturating_sub(3));
            text +=
                &format!("{}{}{end}", "  ".repeat(depth), line.replace('K', &format!("k{number}")));
            deepest =
                depth + usize::from(line.ends_with([':', '|', '+', '{']) || line.ends_with("\"v"));
        }
        text
    }

    fn outcome(text: &str, cuts: &[Cut]) -> String {
        let mut faults = Vec::new();
        let mut yaml = parse_with_cuts(text.into(), cuts, &Limits::default(), &mut faults);
        yaml.anchors.sort();
        format!("{yaml:?} {faults:?}")
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 1000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn cuts_change_no_node_span_or_fault(
            lines in prop::collection::vec((0..6_usize, prop::sample::select(&LINES[..])), 2..12),
            end in prop::sample::select(&["\n", "\r\n"][..]),
        ) {
            let text = text_of(&lines, end);
            let starts = text.match_indices('\n').map(|(offset, _)| offset + 1);
            let cuts = Vec::from_iter(starts.filter_map(|start| Cut::at(&text, start)));
            let whole = outcome(&text, &[]);
            for first in 0..cuts.len() {
                prop_assert_eq!(&outcome(&text, &cuts[first..=first]), &whole, "{}", text);
            }
            prop_assert_eq!(&outcome(&text, &cuts), &whole, "{}", text);
        }
    }

    #[test]
    fn a_confirmed_cut_takes_the_other_threads_work() {
        let text = "a: 1\nb:\n  c:\n    d: 2\n    e: 3\n  f: 4\ng: 5\n";
        let cuts = [Cut::at(text, text.find("    e").unwrap()).unwrap()];
        // Only the other thread reads the text itself.
        let (own, limits, mut faults) =
            (text.replace(['3', '4', '5'], "0"), Limits::default(), Vec::new());
        let root = Builder::new(text, &limits, &mut faults).build(&own, 0, &cuts).unwrap();
        assert_eq!(crate::yaml::emit_flow(&root), "{a: 1, b: {c: {d: 2, e: 3}, f: 4}, g: 5}");
    }
}
