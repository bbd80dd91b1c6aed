//! A graph of dependencies in layers, each box above those that it depends on.

use tosca::program::RelationshipKind;

use super::{Edge, HEIGHT, Html, Line, MARGIN, Picture, Shape};

const LAYER: usize = 70;
const GAP: usize = 20;

/// `edges` lead from a shape to one that it depends on. Those that a longer way implies are left out.
pub fn layers(title: &str, shapes: Vec<Shape>, edges: &[(usize, usize)]) -> Html {
    let edges = essential(shapes.len(), edges);
    let mut depths = vec![0; shapes.len()];
    for _ in &shapes {
        for (from, to) in &edges {
            depths[*to] = depths[*to].max(depths[*from] + 1).min(shapes.len());
        }
    }
    let mut layers = vec![Vec::new(); shapes.len() + 1];
    for (shape, depth) in depths.iter().enumerate() {
        layers[*depth].push(shape);
    }
    // A line that skips layers runs down a lane of its own, to the left of every box.
    let is_long = |(from, to): &(usize, usize)| depths[*to] > depths[*from] + 1;
    let mut lanes = edges.iter().filter(|edge| is_long(edge)).count();
    let left = MARGIN + lanes * GAP / 2 + if lanes > 0 { GAP / 2 } else { 0 };
    let width =
        |layer: &[usize]| layer.iter().map(|each| shapes[*each].width() + GAP).sum::<usize>();
    let widest = layers.iter().map(|layer| width(layer)).max().unwrap_or(0);
    let mut centres = vec![0; shapes.len()];
    for layer in &mut layers {
        layer.sort_by_key(|shape| {
            let above = || edges.iter().filter(|(_, to)| to == shape);
            above().map(|(from, _)| centres[*from]).sum::<usize>() / above().count().max(1)
        });
        let mut x = left + (widest - width(layer)) / 2;
        for shape in layer {
            centres[*shape] = x + shapes[*shape].width() / 2;
            x += shapes[*shape].width() + GAP;
        }
    }
    let top = |shape: usize| MARGIN + depths[shape] * LAYER;
    let bend = |y: usize, from: usize, to: usize| {
        let (start, end) = (y + 22, y + LAYER - HEIGHT - 9);
        format!("C{from} {start} {to} {} {to} {end}", end - 18)
    };
    let mut picture = Picture { title: title.to_owned(), ..Picture::default() };
    for edge @ (from, to) in &edges {
        let (mut x, mut y) = (centres[*from], top(*from) + HEIGHT);
        let mut path = format!("M{x} {y}");
        if is_long(edge) {
            lanes -= 1;
            let lane = MARGIN + lanes * GAP / 2;
            path += &bend(y, x, lane);
            (x, y) = (lane, top(*to) + HEIGHT - LAYER);
            path += &format!("V{y}");
        }
        path += &format!("{}V{}", bend(y, x, centres[*to]), top(*to));
        let edge = Edge::Relates(Some(RelationshipKind::Dependency));
        picture.lines.push(Line { edge, path, tip: (centres[*to], top(*to), 90) });
    }
    let placed =
        |(each, shape): (usize, Shape)| (centres[each] - shape.width() / 2, top(each), shape);
    picture.shapes = shapes.into_iter().enumerate().map(placed).collect();
    Html::of(&picture)
}

fn essential(count: usize, edges: &[(usize, usize)]) -> Vec<(usize, usize)> {
    let mut reaches = vec![vec![false; count]; count];
    for (from, to) in edges {
        reaches[*from][*to] = true;
    }
    for via in 0..count {
        let onward = reaches[via].clone();
        for row in reaches.iter_mut().filter(|row| row[via]) {
            row.iter_mut().zip(&onward).for_each(|(reached, onward)| *reached |= onward);
        }
    }
    let is_implied =
        |from: usize, to: usize| (0..count).any(|via| reaches[from][via] && reaches[via][to]);
    edges.iter().copied().filter(|(from, to)| !is_implied(*from, *to)).collect()
}
