//! The site's style sheet, script and icon, and the media types of packaged images.

use std::sync::LazyLock;

use package::Digest;

pub struct Asset {
    /// Under `static/`.
    pub name: &'static str,
    pub media_type: &'static str,
    pub text: &'static str,
}

pub const ALL: [Asset; 4] = [
    Asset {
        name: "site.css",
        media_type: "text/css; charset=utf-8",
        text: concat!(
            include_str!("../../templates/static/base.css"),
            include_str!("../../templates/static/layout.css"),
            include_str!("../../templates/static/content.css"),
        ),
    },
    Asset {
        name: "site.js",
        media_type: "text/javascript; charset=utf-8",
        text: include_str!("../../templates/static/site.js"),
    },
    Asset {
        name: "search.js",
        media_type: "text/javascript; charset=utf-8",
        text: include_str!("../../templates/static/search.js"),
    },
    Asset {
        name: "icon.svg",
        media_type: SVG,
        text: include_str!("../../templates/static/icon.svg"),
    },
];

/// A query that changes whenever an asset does, so that browsers may keep them for good.
pub(crate) static EDITION: LazyLock<String> = LazyLock::new(|| {
    let all: String = ALL.iter().map(|asset| asset.text).collect();
    format!("?{}", &Digest::of(all.as_bytes()).hex()[..10])
});

pub const SVG: &str = "image/svg+xml";

pub fn image_type(path: &str) -> Option<&'static str> {
    Some(match tosca::path::extension(path).as_str() {
        "png" => "image/png",
        "jpg" | "jpeg" => "image/jpeg",
        "gif" => "image/gif",
        "webp" => "image/webp",
        "avif" => "image/avif",
        "svg" => SVG,
        _ => return None,
    })
}

/// An address that holds the image itself.
pub(crate) fn svg_url(svg: &str) -> String {
    format!("data:{SVG},{}", tosca::path::url_encode(svg))
}
