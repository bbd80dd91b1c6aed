//! Mermaid diagrams, drawn as SVG. A page shows each as an image, in which nothing runs or loads.

use std::io;
use std::sync::OnceLock;

use mermaid_rs_renderer::{
    DiagramKind, RenderOptions, compute_layout, parse_mermaid_strict, render_svg,
};
use package::Release;

use crate::View;
use crate::release::{readme_of, text_of};
use crate::text::markdown::{Base, diagram_sources, front_matter};

const LONGEST: usize = 8 << 10;
/// Of nodes and edges together.
const LARGEST: usize = 80;
/// Of the edges of a flowchart or a state diagram. Routing them takes far more than linear time.
const MOST_ROUTED: usize = 24;
const ROUTING_COST: usize = 6;
/// Of nodes and edges, for all the diagrams of one file.
const ALLOWANCE: usize = 400;
/// No system has this font. Text is then measured by a table, the same everywhere, and no font is cached on disk.
const NO_FONT: &str = "unmeasured-font";

/// The bytes that drawing one file's diagrams may take.
pub const MOST_MEMORY: u64 = 96 << 20;

/// The SVG of a file's diagrams, in order. Those past its end were not drawn either.
pub type Drawings = Vec<Option<String>>;
type Draw = fn(&[String]) -> io::Result<Drawings>;

static DRAW: OnceLock<Draw> = OnceLock::new();

/// Size does not bound the time that a layout takes, so a program has it done where it can be stopped.
pub fn draw_with(draw: Draw) {
    DRAW.set(draw).ok();
}

/// The error is that drawing could not begin.
pub fn draw(sources: &[String]) -> io::Result<Drawings> {
    match DRAW.get() {
        Some(draw) if !sources.is_empty() => draw(sources),
        _ => Ok(draw_here(sources).collect()),
    }
}

/// On this thread, for as long as it takes.
pub fn draw_here(sources: &[String]) -> impl Iterator<Item = Option<String>> {
    let mut allowance = ALLOWANCE;
    sources.iter().map(move |source| svg(source, &mut allowance))
}

/// The Markdown file that a page shows.
pub fn file_on<'a>(release: &'a Release, view: &'a View) -> Option<&'a str> {
    let file = match view {
        View::Overview => readme_of(release)?,
        View::Source(path) => release.manifest.files.get_key_value(path)?.0,
        _ => return None,
    };
    Base::is_markdown(file).then_some(file)
}

/// The source of each diagram in a Markdown file.
pub fn sources_in(release: &Release, file: &str) -> Vec<String> {
    text_of(release, file).map(|text| diagram_sources(&text)).unwrap_or_default()
}

/// `None` if it has a fault, is of another kind, or is too large. It takes its size from `allowance`.
fn svg(source: &str, allowance: &mut usize) -> Option<String> {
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
    let (_, body) = front_matter(&source);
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
