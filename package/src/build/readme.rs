//! Finds the files that a README shows or links to, for a package that is not packed as a whole folder.

use pulldown_cmark::{Event, Parser, Tag};
use tosca::gather::is_notice;
use tosca::{Blob, FileError, Files, MemoryFiles, path};

use super::packable;

/// Adds to `packed` what its notices link to, and what those documents link to in turn.
pub fn add_linked_files(packed: &mut MemoryFiles, files: &dyn Files) -> Result<(), FileError> {
    let mut documents: Vec<String> =
        packed.0.keys().filter(|path| is_notice(path)).cloned().collect();
    let mut seen: rustc_hash::FxHashSet<String> = documents.iter().cloned().collect();
    while let Some(document) = documents.pop() {
        for link in links(&document, &packed.0[&document].bytes) {
            let location = link.split(['#', '?']).next().unwrap_or_default();
            let target = path::join(&document, &path::url_decode(location));
            // A link takes nothing that the whole folder would not have packed.
            let is_packable = !location.is_empty()
                && !location.starts_with("//")
                && path::scheme(location).is_none()
                && !path::leaves_package(&target)
                && packable::has_packable_name(&target, false);
            if !is_packable || !seen.insert(target.clone()) {
                continue;
            }
            // A link to a folder takes nothing.
            let listed = files.list(&target).unwrap_or_default();
            if let Some(file) = listed.iter().find(|file| file.path == target) {
                if !packed.0.contains_key(&target) {
                    let blob = Blob { bytes: files.read(&target)?, executable: file.executable };
                    packed.0.insert(target.clone(), blob);
                }
                documents.push(target);
            }
        }
    }
    Ok(())
}

fn links(document: &str, bytes: &[u8]) -> Vec<String> {
    let text = || tosca::yaml::decode(bytes).0;
    match path::extension(document).as_str() {
        "md" | "markdown" => Parser::new(&text()).flat_map(markdown_links).collect(),
        "html" | "htm" => html_links(&text()),
        "rst" | "adoc" => values_after(&text(), &["image::", "figure::", "include::", "link:"]),
        _ => Vec::new(),
    }
}

fn markdown_links(event: Event) -> Vec<String> {
    match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            vec![dest_url.into_string()]
        }
        Event::Html(html) | Event::InlineHtml(html) => html_links(&html),
        _ => Vec::new(),
    }
}

fn html_links(html: &str) -> Vec<String> {
    let tight = Vec::from_iter(html.split('=').map(str::trim)).join("=").replace("&amp;", "&");
    // A `srcset` lists several, each with its size after it.
    let sets = values_after(&tight, &["srcset="]);
    let listed = sets
        .iter()
        .flat_map(|set| set.split(','))
        .filter_map(|each| each.split_whitespace().next());
    listed.map(str::to_owned).chain(values_after(&tight, &["src=", "href="])).collect()
}

/// The word or quoted text after each of `markers`, which match in any letter case.
fn values_after(text: &str, markers: &[&str]) -> Vec<String> {
    const LONGEST: usize = 1024;
    let lower = text.to_ascii_lowercase();
    let value = |(start, marker): (usize, &str)| {
        let mut letters =
            text[start + marker.len()..].trim_start().chars().take(LONGEST).peekable();
        let quote = letters.next_if(|letter| matches!(letter, '"' | '\''));
        let is_end = |letter: char| match quote {
            Some(quote) => letter == quote,
            None => letter.is_whitespace() || matches!(letter, '>' | '['),
        };
        letters.take_while(|letter| !is_end(*letter)).collect()
    };
    markers.iter().flat_map(|marker| lower.match_indices(*marker)).map(value).collect()
}

#[test]
fn html_names_images_in_several_ways() {
    let html = r#"<img SRC = "a.png" srcset='b.png 1x, c.png 2x'> <a href=d&amp;e.pdf>"#;
    assert_eq!(html_links(html), ["b.png", "c.png", "a.png", "d&e.pdf"]);
}
