//! The URLs at which a registry serves its releases to compilers. To us, each is a dependency.

use package::{Processor, ReleaseId};
use tosca::{ReleaseFile, path};
use url::Url;

use crate::Address;

/// `REGISTRY[/t/TOKEN]/import/PROCESSOR/NAME/VERSION/PATH`, or `.../flat/PROCESSOR/NAME/VERSION.yaml`.
pub struct ImportUrl {
    pub registry: Address,
    pub token: Option<String>,
    /// The processor, and `~NAME~VERSION` for each bundle that was named.
    pub linking: String,
    pub id: ReleaseId,
    /// Its path is empty for a flat file.
    pub file: ReleaseFile,
}

impl ImportUrl {
    pub fn parse(url: &Url) -> Option<Self> {
        Self::parse_with(url, None)
    }

    /// `latest` is the version that a URL with that word stands for.
    pub fn parse_with(url: &Url, latest: Option<&str>) -> Option<Self> {
        let segments: Vec<&str> = url.path_segments().filter(|_| url.query().is_none())?.collect();
        (0..segments.len())
            .find_map(|at| Self::split(url, &segments[..at], &segments[at..], latest))
    }

    fn split(url: &Url, base: &[&str], rest: &[&str], latest: Option<&str>) -> Option<Self> {
        let (linking, name, version, file) = match rest {
            ["import", linking, name, version, file @ ..] if !file.concat().is_empty() => {
                (linking, name, *version, file.join("/"))
            }
            ["flat", linking, name, file] => {
                (linking, name, file.strip_suffix(".yaml")?, String::new())
            }
            _ => return None,
        };
        let version = if version == "latest" { latest? } else { version };
        let linking = path::url_decode(linking);
        linking.split('~').next()?.parse::<Processor>().ok()?;
        let id = ReleaseId::new(&path::url_decode(name), &path::url_decode(version)).ok()?;
        let (base, token) = match base {
            [base @ .., "t", token] => (base, Some(path::url_decode(token))),
            _ => (base, url.password().map(path::url_decode)),
        };
        let registry = format!("{}/{}", url.origin().ascii_serialization(), base.join("/"));
        let registry = Address::of_url(&registry).ok()?;
        let file = ReleaseFile {
            name: id.name.to_string(),
            version: id.version.to_string(),
            path: path::join("", &path::url_decode(&file)),
        };
        Some(Self { registry, token, linking, id, file })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(url: &str) -> Option<(String, Option<String>, String)> {
        let url = ImportUrl::parse(&url.parse().unwrap())?;
        Some((url.registry.to_string(), url.token, url.file.to_string()))
    }

    #[test]
    fn a_registry_may_lie_under_any_path() {
        let found =
            parts("https://example.com/import/t/s3cret/import/portable/a.b/1.0/import/x%20y.yaml");
        let file = "toscapkg://a.b/1.0/import/x%20y.yaml".to_owned();
        assert_eq!(found, Some(("https://example.com/import".into(), Some("s3cret".into()), file)));
        assert_eq!(
            parts("http://example.com/flat/p~a.b.p~2.0/a.b/1.0.yaml").unwrap().2,
            "toscapkg://a.b/1.0/"
        );
    }

    #[test]
    fn other_urls_are_plain_files() {
        for path in
            ["import/types.yaml", "import/p/a.b/main/x.yaml", "import/p/a.b/1.0/", "flat/p/a.b/1.0"]
        {
            assert_eq!(parts(&format!("https://example.com/{path}")), None, "{path}");
        }
    }
}
