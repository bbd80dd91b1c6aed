//! Mermaid diagrams, drawn as SVG. A page shows each as an image, in which nothing runs or loads.

use mermaid_rs_renderer::{
    DiagramKind, RenderOptions, compute_layout, parse_mermaid_strict, render_svg,
};

const LONGEST: usize = 8 << 10;
/// Of nodes and edges together.
const LARGEST: usize = 80;
/// Of the edges of a flowchart or a state diagram. Routing them takes far more than linear time.
const MOST_ROUTED: usize = 24;
const ROUTING_COST: usize = 6;
/// Of nodes and edges, for all the diagrams of one file.
pub const ALLOWANCE: usize = 400;
/// No system has this font. Text is then measured by a table, the same everywhere, and no font is cached on disk.
const NO_FONT: &str = "unmeasured-font";

/// `None` if it has a fault, is of another kind, or is too large. It takes its size from `allowance`.
pub fn svg(source: &str, allowance: &mut usize) -> Option<String> {
    let lines = source
        .lines()
        .filter(|line| !(line.trim().starts_with("%%{") && line.trim().ends_with("}%%")));
    let source = Vec::from_iter(lines).join("\n");
    // `A & B --> C & D` multiplies edges, and a directive is JSON of any depth.
    if source.len() > LONGEST || source.matches('&').count() > 40 || source.contains("%%{") {
        return None;
    }
    // Only these kinds are parsed: the size of the others does not show in their nodes and edges.
    const KINDS: [&str; 6] =
        ["flowchart", "graph", "classDiagram", "erDiagram", "stateDiagram", "sequenceDiagram"];
    let (_, body) = super::front_matter(&source);
    let header =
        body.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with("%%"))?;
    KINDS.iter().find(|kind| header.starts_with(*kind))?;
    *allowance = allowance.checked_sub(1 + source.len() / 1000)?;
    let graph = std::panic::catch_unwind(|| parse_mermaid_strict(body)).ok()?.ok()?.graph;
    let size = graph.nodes.len() + graph.edges.len() + graph.subgraphs.len();
    let is_routed = matches!(graph.kind, DiagramKind::Flowchart | DiagramKind::State);
    let routed = if is_routed { graph.edges.len() } else { 0 };
    let fits = (1..=LARGEST).contains(&size) && routed <= MOST_ROUTED;
    *allowance = allowance.checked_sub(size + ROUTING_COST * routed).filter(|_| fits)?;
    let mut options = RenderOptions::default();
    (options.theme.font_family, options.layout.fast_text_metrics) = (NO_FONT.to_owned(), true);
    options.layout.flowchart.routing.enable_grid_router = false;
    let RenderOptions { theme, layout } = &options;
    let drawn = std::panic::catch_unwind(|| {
        render_svg(&compute_layout(&graph, theme, layout), theme, layout)
    });
    Some(drawn.ok()?.replace(NO_FONT, "sans-serif"))
}
