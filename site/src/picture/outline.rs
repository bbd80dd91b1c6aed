//! A tree with one box to a row, which suits long names and narrow screens.

use super::{Edge, HEIGHT, Html, Line, MARGIN, Picture, SMALL_LETTER, Shape, columns, shortened};

const ROW: usize = 46;
const TRUNK: usize = 14;
const INDENT: usize = 32;

pub struct Row {
    /// It hangs from the nearest row above that is one less deep.
    pub depth: usize,
    pub shape: Shape,
    pub edge: Edge,
    /// Written on its line.
    pub caption: String,
}

impl Row {
    pub fn derived(depth: usize, shape: Shape) -> Self {
        Self { depth, shape, edge: Edge::Derives, caption: String::new() }
    }
}

pub fn outline(title: &str, rows: Vec<Row>) -> Html {
    let longest = rows.iter().map(|row| columns(&shortened(&row.caption))).max().unwrap_or(0);
    let indent = INDENT + if longest > 0 { longest * SMALL_LETTER + 20 } else { 0 };
    let mut picture = Picture { title: title.to_owned(), ..Picture::default() };
    let mut ancestors: Vec<(usize, usize)> = Vec::new();
    for (position, row) in rows.into_iter().enumerate() {
        ancestors.truncate(row.depth);
        let (x, y) = (MARGIN + ancestors.len() * indent, MARGIN + position * ROW);
        if let Some((parent_x, parent_y)) = ancestors.last() {
            let (trunk, top, middle) = (parent_x + TRUNK, parent_y + HEIGHT, y + HEIGHT / 2);
            let (path, tip) = if row.edge == Edge::Derives {
                (format!("M{trunk} {top}V{middle}H{x}"), (trunk, top, 270))
            } else {
                picture.trunks.push(format!("M{trunk} {top}V{middle}"));
                picture.captions.push((trunk + 9, middle - 7, shortened(&row.caption)));
                (format!("M{trunk} {middle}H{x}"), (x, middle, 0))
            };
            picture.lines.push(Line { edge: row.edge, path, tip });
        }
        ancestors.push((x, y));
        picture.shapes.push((x, y, row.shape));
    }
    Html::of(&picture)
}
