//! A graph of dependencies in layers, each box above those that it depends on.

use std::collections::BTreeSet;

use tosca::program::RelationshipKind;

use super::{Edge, HEIGHT, Html, Line, MARGIN, Picture, Shape};

const LAYER: usize = 70;
const GAP: usize = 20;

/// `edges` lead from a shape to one that it depends on. Those that a longer way implies are left out.
pub fn layers(title: &str, shapes: Vec<Shape>, edges: &[(usize, usize)]) -> Html {
    let edges = essential(shapes.len(), edges).into_iter();
    let edges =
        Vec::from_iter(edges.map(|(from, to)| (from, to, Some(RelationshipKind::Dependency))));
    draw(title, shapes, &edges)
}

/// From one shape to another, by their positions.
type Related = (usize, usize, Option<RelationshipKind>);

/// Every edge, in the notation of its kind. `None` if they form a cycle.
pub fn graph(title: &str, shapes: &[Shape], edges: &[Related]) -> Option<Html> {
    let has_cycle = depths(shapes.len(), edges).contains(&shapes.len());
    (!has_cycle).then(|| draw(title, shapes.to_vec(), edges))
}

/// The layer of each shape. One that a cycle leads to gets `count`.
fn depths(count: usize, edges: &[Related]) -> Vec<usize> {
    let mut depths = vec![0; count];
    for _ in 0..count {
        for (from, to, _) in edges {
            depths[*to] = depths[*to].max(depths[*from] + 1).min(count);
        }
    }
    depths
}

fn draw(title: &str, shapes: Vec<Shape>, edges: &[Related]) -> Html {
    let depths = depths(shapes.len(), edges);
    let mut layers = vec![Vec::new(); shapes.len() + 1];
    for (shape, depth) in depths.iter().enumerate() {
        layers[*depth].push(shape);
    }
    // A line that skips layers runs down a lane of its own, to the left of every box.
    let is_long = |(from, to, _): &Related| depths[*to] > depths[*from] + 1;
    let mut lanes = edges.iter().filter(|edge| is_long(edge)).count();
    let left = MARGIN + lanes * GAP / 2 + if lanes > 0 { GAP / 2 } else { 0 };
    let width =
        |layer: &[usize]| layer.iter().map(|each| shapes[*each].width() + GAP).sum::<usize>();
    let widest = layers.iter().map(|layer| width(layer)).max().unwrap_or(0);
    let mut centres = vec![0; shapes.len()];
    for layer in &mut layers {
        layer.sort_by_key(|shape| {
            let above = || edges.iter().filter(|(_, to, _)| to == shape);
            above().map(|(from, ..)| centres[*from]).sum::<usize>() / above().count().max(1)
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
    for edge @ (from, to, kind) in edges {
        // Each kind of head has a place of its own on the target.
        let kinds: BTreeSet<_> = edges
            .iter()
            .filter(|own| own.1 == *to)
            .map(|own| own.2.map(|own| own.name()))
            .collect();
        let place = kinds.range(..kind.map(|own| own.name())).count();
        let end = (centres[*to] + place * 14).saturating_sub((kinds.len() - 1) * 7);
        let (mut x, mut y) = (centres[*from], top(*from) + HEIGHT);
        let mut path = format!("M{x} {y}");
        if is_long(edge) {
            lanes -= 1;
            let lane = MARGIN + lanes * GAP / 2;
            path += &bend(y, x, lane);
            (x, y) = (lane, top(*to) + HEIGHT - LAYER);
            path += &format!("V{y}");
        }
        path += &format!("{}V{}", bend(y, x, end), top(*to));
        picture.lines.push(Line { edge: Edge::Relates(*kind), path, tip: (end, top(*to), 90) });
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
