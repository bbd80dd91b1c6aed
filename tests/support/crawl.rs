//! Follows every link of a site, and checks that each page and anchor is there.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use url::Url;

/// What was at an address: where that led, and its text if it was a page.
pub type Fetched = Result<(Url, Option<String>), String>;

static ATTRIBUTE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#" (?:href|src|id)="[^"]*""#).unwrap());

/// Gives each page by its address. Addresses on other hosts are not followed.
pub fn crawl(start: &Url, root: &Url, fetch: impl Fn(&Url) -> Fetched) -> BTreeMap<Url, String> {
    let mut pages = BTreeMap::new();
    let mut ids = BTreeSet::new();
    let mut anchors = BTreeMap::new();
    let mut seen = BTreeSet::from([start.clone()]);
    let mut pending = vec![(start.clone(), start.clone())];
    while let Some((url, referrer)) = pending.pop() {
        let (landed, text) =
            fetch(&url).unwrap_or_else(|error| panic!("{referrer} links to {url}: {error}"));
        let Some(text) = text else { continue };
        // A README may show markup as text, so only what is within a tag counts.
        let tags = text.split('<').skip(1).filter_map(|rest| Some(rest.split_once('>')?.0));
        for attribute in tags.flat_map(|tag| ATTRIBUTE.find_iter(tag)) {
            let (name, value) =
                attribute.as_str().trim().trim_end_matches('"').split_once("=\"").unwrap();
            let value = value.replace("&#38;", "&").replace("&amp;", "&");
            if name == "id" {
                ids.insert((url.to_string(), tosca::path::url_decode(&value)));
                continue;
            }
            let Ok(mut target) = landed.join(&value) else { continue };
            let is_elsewhere = (target.scheme(), target.host()) != (root.scheme(), root.host());
            assert!(
                name == "href" || !is_elsewhere || target.scheme() == "data",
                "{url} loads {target}"
            );
            if is_elsewhere || target.port() != root.port() {
                continue;
            }
            assert!(
                target.path().starts_with(root.path()),
                "{url} links to {target}, outside {root}"
            );
            let anchor = target.fragment().map(tosca::path::url_decode);
            target.set_fragment(None);
            let target = if value.starts_with('#') { url.clone() } else { target };
            if let Some(anchor) = anchor {
                anchors.entry((target.to_string(), anchor)).or_insert_with(|| url.clone());
            }
            if seen.insert(target.clone()) {
                pending.push((target, url.clone()));
            }
        }
        pages.insert(url, text);
    }
    for (anchor, referrer) in anchors {
        assert!(
            ids.contains(&anchor),
            "{referrer} links to {}#{}, which is not there",
            anchor.0,
            anchor.1
        );
    }
    pages
}

/// Crawls a static site from its `index.html`.
pub fn crawl_folder(folder: &std::path::Path) -> BTreeMap<Url, String> {
    let root = Url::from_directory_path(folder).unwrap();
    crawl(&root.join("index.html").unwrap(), &root, |url| {
        let bytes =
            std::fs::read(url.to_file_path().unwrap()).map_err(|error| error.to_string())?;
        Ok((url.clone(), url.path().ends_with(".html").then(|| String::from_utf8(bytes).unwrap())))
    })
}

/// Crawls a registry from its home page, which is at `root`.
pub fn crawl_registry(root: &str) -> BTreeMap<Url, String> {
    let root = Url::parse(root).unwrap();
    let config = ureq::Agent::config_builder().proxy(None).build();
    let agent = config.new_agent();
    crawl(&root, &root, |url| {
        let mut reply = agent.get(url.as_str()).call().map_err(|error| error.to_string())?;
        let is_page = reply.body().mime_type() == Some("text/html");
        assert!(!is_page || reply.headers().contains_key("content-security-policy"), "{url}");
        let body = reply.body_mut().with_config().limit(1 << 30).read_to_vec().unwrap();
        let landed = Url::parse(&ureq::ResponseExt::get_uri(&reply).to_string()).unwrap();
        Ok((landed, is_page.then(|| String::from_utf8(body).unwrap())))
    })
}

/// What a reader sees of some HTML, with single spaces.
pub fn visible(html: &str) -> String {
    static INLINE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"</?(a|span|code|wbr)\b[^>]*>").unwrap());
    static TAG: LazyLock<Regex> = LazyLock::new(|| Regex::new("<[^>]*>").unwrap());
    let text = TAG.replace_all(&INLINE.replace_all(html, ""), " ").into_owned();
    unescaped(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

fn unescaped(text: String) -> String {
    let entities =
        [("&#60;", "<"), ("&#62;", ">"), ("&#34;", "\""), ("&#39;", "'"), ("&#38;", "&")];
    entities.iter().fold(text, |text, (entity, letter)| text.replace(entity, letter))
}

/// The first text on a page that can be copied.
pub fn snippet(page: &str) -> Option<String> {
    let markup = page.split_once("class=\"copyable\">")?.1.split_once("</pre>")?.0;
    let parts = markup.split('<').map(|part| part.split_once('>').map_or(part, |(_, text)| text));
    Some(unescaped(parts.collect()))
}

#[track_caller]
pub fn assert_shows(html: &str, texts: &[&str]) {
    let visible = visible(html);
    for text in texts {
        assert!(visible.contains(text), "expected `{text}` in: {visible}");
    }
}
