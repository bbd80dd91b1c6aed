//! The raw HTML in Markdown, as far as it must be read before the sanitiser parses it.

use pulldown_cmark::Event;
use rustc_hash::FxHashMap;

use crate::html::Html;

pub const WITH_IDS: [&str; 9] = ["a", "div", "span", "h1", "h2", "h3", "h4", "h5", "h6"];

/// Each of these would take in the rest of the page, so it is shown as text. GitHub does that to the first nine.
const SWALLOWING: [&str; 15] = [
    "title",
    "textarea",
    "style",
    "xmp",
    "iframe",
    "noembed",
    "noframes",
    "script",
    "plaintext",
    "noscript",
    "template",
    "select",
    "svg",
    "math",
    "object",
];

/// A tag that every parser reads the same way.
pub struct PlainTag<'t> {
    /// In lower case.
    pub name: String,
    pub is_end: bool,
    attributes: Vec<(&'t str, &'t str)>,
}

fn word(text: &str) -> (&str, &str) {
    let is_end = |letter: char| !letter.is_ascii_alphanumeric() && !"-_".contains(letter);
    text.split_at(text.find(is_end).unwrap_or(text.len()))
}

/// The name of the tag that `piece`, which follows a `<`, starts or ends.
pub fn name_in(piece: &str) -> String {
    word(piece.strip_prefix('/').unwrap_or(piece)).0.to_ascii_lowercase()
}

impl<'t> PlainTag<'t> {
    /// `piece` is what lies between one `<` and the next.
    pub fn parse(piece: &'t str) -> Option<Self> {
        let (name, is_end) = (name_in(piece), piece.starts_with('/'));
        name.starts_with(|letter: char| letter.is_ascii_alphabetic()).then_some(())?;
        let (mut rest, mut attributes) = (&piece[name.len() + usize::from(is_end)..], Vec::new());
        loop {
            let next = rest.trim_ascii_start();
            if next.starts_with("/>") || next.starts_with('>') {
                return Some(Self { name, is_end, attributes });
            }
            let (key, after) = word(next);
            (!key.is_empty() && next.len() < rest.len()).then_some(())?;
            let (value, after) = match after.strip_prefix('=') {
                Some(value) if value.starts_with(['"', '\'']) => {
                    value[1..].split_once(&value[..1])?
                }
                Some(value) => Some(word(value)).filter(|(value, _)| !value.is_empty())?,
                None => ("", after),
            };
            attributes.push((key, value));
            rest = after;
        }
    }

    pub fn get(&self, key: &str) -> Option<&'t str> {
        self.attributes
            .iter()
            .find(|(own, _)| own.eq_ignore_ascii_case(key))
            .map(|(_, value)| *value)
    }
}

/// `raw`, with each piece that `replace` has other text for. That text takes the place of the `<` too.
fn replace_pieces(raw: &str, mut replace: impl FnMut(&str) -> Option<String>) -> String {
    let mut pieces = raw.split('<');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| text + &replace(piece).unwrap_or_else(|| format!("<{piece}")))
}

/// Joins the lines of each block of HTML, disarms the tags that swallow, and gives `<a name>` an id.
pub fn join_and_filter<'t>(events: impl Iterator<Item = Event<'t>>) -> Vec<Event<'t>> {
    let filtered = |raw: &str| {
        replace_pieces(raw, |piece| {
            if SWALLOWING.contains(&name_in(piece).as_str()) {
                return Some(format!("&lt;{piece}"));
            }
            let tag =
                PlainTag::parse(piece).filter(|tag| tag.name == "a" && tag.get("id").is_none())?;
            Some(format!("<a id=\"{}\"{}", Html::escaped(tag.get("name")?), &piece[1..]))
        })
    };
    let (mut all, mut block) = (Vec::new(), String::new());
    for event in events {
        match event {
            Event::Html(line) => block += &line,
            Event::InlineHtml(raw) => all.push(Event::InlineHtml(filtered(&raw).into())),
            other => {
                let block = std::mem::take(&mut block);
                all.extend((!block.is_empty()).then(|| Event::Html(filtered(&block).into())));
                all.push(other);
            }
        }
    }
    show_mentions(&mut all);
    all
}

/// A bare tag in prose that nothing closes, as in "the <details> element" or `list<string>`, is text.
fn show_mentions(events: &mut [Event]) {
    const SELDOM_CLOSED: &str = "br hr wbr p ul ol li dt dd tr td th";
    let mut ends: FxHashMap<String, usize> = FxHashMap::default();
    for event in events.iter_mut().rev() {
        let is_inline = matches!(event, Event::InlineHtml(_));
        let (Event::Html(raw) | Event::InlineHtml(raw)) = event else { continue };
        let mut is_mention = false;
        for piece in raw.rmatch_indices('<').map(|(at, _)| &raw[at + 1..]) {
            let name = name_in(piece);
            let is_bare = raw.len() == name.len() + "<>".len();
            let may_stay_open = SELDOM_CLOSED.split(' ').any(|own| own == name);
            match ends.entry(name).or_default() {
                count if piece.starts_with('/') => *count += 1,
                0 => is_mention = is_inline && is_bare && !may_stay_open,
                count => *count -= 1,
            }
        }
        if is_mention {
            *raw = format!("&lt;{}", &raw[1..]).into();
        }
    }
}

/// The ids that the sanitiser will keep.
pub fn ids(raw: &str) -> impl Iterator<Item = String> {
    let tags = raw.split('<').skip(1).filter_map(PlainTag::parse);
    let kept = tags.filter(|tag| WITH_IDS.contains(&tag.name.as_str()));
    kept.filter_map(|tag| Some(tag.get("id")?.to_lowercase()))
}
