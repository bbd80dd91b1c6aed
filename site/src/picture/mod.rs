//! Diagrams as inline SVG, in UML's notation. Callers bound how much is drawn.

mod layers;
mod outline;

use askama::Template;
pub use layers::{graph, layers};
pub use outline::{Row, outline};
use tosca::program::RelationshipKind;

use crate::html::Html;

/// The advance of the pictures' monospaced text, rounded up.
const LETTER: usize = 8;
const SMALL_LETTER: usize = 7;
const HEIGHT: usize = 30;
const PADDING: usize = 11;
const MARGIN: usize = 2;

/// A box with a name in it.
#[derive(Clone, Default)]
pub struct Shape {
    pub label: String,
    /// In smaller type, after the label.
    pub note: String,
    pub href: Option<String>,
    /// It is what the page is about.
    pub is_focus: bool,
}

fn columns(text: &str) -> usize {
    const FIRST_WIDE: char = '\u{2E80}';
    text.chars().map(|letter| if letter >= FIRST_WIDE { 2 } else { 1 }).sum()
}

fn shortened(text: &str) -> String {
    const LONGEST: usize = 56;
    match text.char_indices().nth_back(LONGEST) {
        Some((start, _)) => format!("…{}", &text[start..]),
        None => text.to_owned(),
    }
}

impl Shape {
    pub fn new(label: &str, note: &str, href: Option<String>) -> Self {
        Self { label: shortened(label), note: shortened(note), href, is_focus: false }
    }

    fn width(&self) -> usize {
        let note =
            if self.note.is_empty() { 0 } else { LETTER + columns(&self.note) * SMALL_LETTER };
        2 * PADDING + columns(&self.label) * LETTER + note
    }
}

/// What a line means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Edge {
    Derives,
    Relates(Option<RelationshipKind>),
}

impl Edge {
    fn title(self) -> &'static str {
        match self {
            Self::Derives => "derives from",
            Self::Relates(kind) => kind.map_or("no declared kind", |kind| kind.name()),
        }
    }

    fn is_dashed(self) -> bool {
        self == Self::Relates(Some(RelationshipKind::Dependency))
    }

    /// The class and outline of its head, which points right and has its tip at the origin.
    fn head(self) -> (&'static str, &'static str) {
        match self {
            Self::Derives => ("hollow", "M0 0L-9 -5.5V5.5Z"),
            Self::Relates(Some(RelationshipKind::Containment)) => {
                ("solid", "M0 0L-8 -5L-16 0L-8 5Z")
            }
            Self::Relates(Some(RelationshipKind::Association)) => ("open", "M0 0"),
            Self::Relates(_) => ("open", "M-9 -5L0 0L-9 5"),
        }
    }
}

struct Line {
    edge: Edge,
    path: String,
    /// Where its head is, and how many degrees that is turned clockwise.
    tip: (usize, usize, usize),
}

#[derive(Template, Default)]
#[template(path = "parts/picture.html")]
struct Picture {
    title: String,
    /// Each with its top left corner.
    shapes: Vec<(usize, usize, Shape)>,
    trunks: Vec<String>,
    lines: Vec<Line>,
    captions: Vec<(usize, usize, String)>,
}

impl Picture {
    fn width(&self) -> usize {
        self.shapes.iter().map(|(x, _, shape)| x + shape.width()).max().unwrap_or(0) + MARGIN
    }

    fn height(&self) -> usize {
        self.shapes.iter().map(|(_, y, _)| y + HEIGHT).max().unwrap_or(0) + MARGIN
    }
}

/// A source and a target, joined in the notation of `kind`.
pub fn notation(kind: RelationshipKind) -> Html {
    let (source, target) = (Shape::new("source", "", None), Shape::new("target", "", None));
    let (start, middle) = (MARGIN + source.width(), MARGIN + HEIGHT / 2);
    let end = start + 70;
    let path = format!("M{start} {middle}H{end}");
    Html::of(&Picture {
        title: format!("The notation for {}", kind.name()),
        shapes: vec![(MARGIN, MARGIN, source), (end, MARGIN, target)],
        lines: vec![Line { edge: Edge::Relates(Some(kind)), path, tip: (end, middle, 0) }],
        ..Picture::default()
    })
}
