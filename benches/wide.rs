//! Flags what grows faster than its work, from a usual size to ten times that.

use clap::ValueEnum;

use crate::Options;
use crate::shapes::Shape;
use crate::steps::steps;
use crate::table::Figure::Seconds;
use crate::tour::{Outcome, measure};

/// Ten times the work may take this many times as long, which allows for noise and for sorting.
const MOST_GROWTH: f64 = 20.0;
/// Shorter times are mostly noise.
const NOTICEABLE: f64 = 0.02;
/// These take in or copy one release at a time, each with queries of its own.
const PER_RELEASE: [&str; 3] = ["publish tree", "mirror", "admin import"];

/// The row's cells after its title, and its flag. The larger input has `added` more items.
fn cells(step: &str, usual: &Outcome, large: &Outcome, added: usize) -> (String, Option<String>) {
    let (usual, large) = match (usual, large) {
        (Ok(usual), Ok(large)) => (usual, large),
        (Err(reason), _) | (_, Err(reason)) => return ("| ".repeat(7), Some(reason.clone())),
    };
    let growth = |run: usize| large.seconds[run] / usual.seconds[run];
    let is_steep = (0..2).any(|run| growth(run) > MOST_GROWTH && large.seconds[run] > NOTICEABLE);
    let is_chatty = large.queries >= usual.queries + added
        && !PER_RELEASE.iter().any(|start| step.starts_with(start));
    let [cold, warm] = [0, 1].map(|run| {
        let [usual, large] = [usual, large].map(|cost| Seconds(cost.seconds[run]));
        format!("{usual} | {large} | {:.1}x", growth(run))
    });
    let flag = is_steep.then_some("steep").or(is_chatty.then_some("a query for each item"));
    let cells = format!("{cold} | {warm} | {} | {}", usual.queries, large.queries);
    (cells, flag.map(str::to_owned))
}

pub fn run(options: &Options) {
    let shapes = if options.shapes.is_empty() { Shape::value_variants() } else { &options.shapes };
    let mut flagged = Vec::new();
    for shape in shapes {
        let (size, unit) = (options.scaled(shape.usual().0), shape.usual().1);
        let (usual, large) = (measure(*shape, size), measure(*shape, size * 10));
        println!("\n### {shape:?}: {size} and {} {unit}\n", size * 10);
        println!("| Work | Cold | 10x | Growth | Warm | 10x | Growth | Queries | 10x | Flag |");
        println!("| --- |{} --- |", " ---: |".repeat(8));
        for ((step, usual), large) in steps(shape.subject()).zip(usual).zip(large) {
            let (cells, flag) = cells(step, &usual, &large, size * 9);
            let work = step.replace(['#', '!'], "");
            println!("| `{work}` | {cells} | {} |", flag.as_deref().unwrap_or_default());
            flagged.extend(flag.map(|flag| format!("- {shape:?}: `{work}`: {flag}\n")));
        }
    }
    println!("\n{} flagged.\n\n{}", flagged.len(), flagged.concat());
}
