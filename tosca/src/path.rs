//! Paths inside a package: relative to its root, with `/` between segments on every platform.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ESCAPED_IN_SEGMENT: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const ESCAPED_IN_PATH: &AsciiSet = &ESCAPED_IN_SEGMENT.remove(b'/');

/// The folder that holds `path`; empty for the root.
pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// The folders that hold `path`, from the nearest up to the root.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder(path)), |inner| (!inner.is_empty()).then(|| folder(inner)))
}

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// The lower-case ending of the file's name, without its dot.
pub fn extension(path: &str) -> String {
    file_name(path)
        .rsplit_once('.')
        .map_or_else(String::new, |(_, ending)| ending.to_ascii_lowercase())
}

pub fn is_yaml(path: &str) -> bool {
    matches!(extension(path).as_str(), "yaml" | "yml" | "tosca")
}

/// Where `reference` leads when the file `from` says it. Leading `..` segments mean: outside the package.
pub fn join(from: &str, reference: &str) -> String {
    let base = if reference.starts_with(['/', '\\']) { "" } else { folder(from) };
    let mut segments: Vec<&str> = Vec::new();
    for segment in base.split('/').chain(reference.split(['/', '\\'])) {
        match segment {
            "" | "." => {}
            ".." if segments.last().is_some_and(|last| *last != "..") => drop(segments.pop()),
            _ => segments.push(segment),
        }
    }
    segments.join("/")
}

/// The path that `location` means in the file `from`: beside that file, or else under the root.
pub fn find(files: &dyn crate::Files, from: &str, location: &str) -> Option<String> {
    let at = |from, location: &str| files.locate(&join(from, location));
    at(from, location)
        .or_else(|| location.contains('%').then(|| at(from, &url_decode(location)))?)
        .or_else(|| from.contains('/').then(|| at("", location))?)
        .filter(|found| !found.is_empty())
}

/// How the file `from` spells the path `to`.
pub fn relative(from: &str, to: &str) -> String {
    let from: Vec<&str> = folder(from).split('/').filter(|segment| !segment.is_empty()).collect();
    let to: Vec<&str> = to.split('/').collect();
    let shared =
        from.iter().zip(&to[..to.len() - 1]).take_while(|(left, right)| left == right).count();
    "../".repeat(from.len() - shared) + &to[shared..].join("/")
}

pub fn leaves_package(path: &str) -> bool {
    path == ".." || path.starts_with("../")
}

/// The URL scheme that `location` starts with. One letter is a Windows drive, not a scheme.
pub fn scheme(location: &str) -> Option<&str> {
    let (scheme, rest) = location.split_once(':')?;
    let is_word = scheme.len() > 1
        && scheme.starts_with(|first: char| first.is_ascii_alphabetic())
        && scheme.chars().all(|letter| letter.is_ascii_alphanumeric() || "+-.".contains(letter));
    (is_word && (rest.starts_with("//") || scheme == "file")).then_some(scheme)
}

/// [`Files::locate`](crate::Files::locate) for files that a map lists.
pub fn locate_in<T>(files: &BTreeMap<String, T>, path: &str) -> Option<String> {
    (files.contains_key(path) || below(files, path).next().is_some()).then(|| path.to_owned())
}

/// [`Files::neighbours`](crate::Files::neighbours) for files that a map lists.
pub fn neighbours_in<T>(files: &BTreeMap<String, T>, within: &str) -> Vec<String> {
    below(files, within)
        .map(|(path, _)| path)
        .filter(|path| folder(path) == within)
        .take(1000)
        .cloned()
        .collect()
}

/// The listed files at any depth under `folder`.
pub fn below<'a, T>(
    files: &'a BTreeMap<String, T>,
    folder: &str,
) -> impl Iterator<Item = (&'a String, &'a T)> + use<'a, T> {
    let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
    files.range(prefix.clone()..).take_while(move |(path, _)| path.starts_with(&prefix))
}

pub fn url_encode(path: &str) -> String {
    utf8_percent_encode(path, ESCAPED_IN_PATH).to_string()
}

pub fn url_encode_segment(segment: &str) -> String {
    utf8_percent_encode(segment, ESCAPED_IN_SEGMENT).to_string()
}

pub fn url_decode(path: &str) -> String {
    percent_decode_str(path).decode_utf8_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joins_and_spells_paths() {
        assert_eq!(join("a/b.yaml", "../c/./d.yaml"), "c/d.yaml");
        assert_eq!(join("a/b.yaml", "/c.yaml"), "c.yaml");
        assert_eq!(join("b.yaml", "../../c.yaml"), "../../c.yaml");
        assert_eq!(join("a/b.yaml", r"types\c.yaml"), "a/types/c.yaml");
        assert_eq!(relative("a/b/c.yaml", "a/d/e.sh"), "../d/e.sh");
        assert_eq!(relative("a/b.yaml", "a"), "../a");
    }

    #[test]
    fn tells_schemes_from_names() {
        assert_eq!(scheme("https://example.com/a"), Some("https"));
        assert_eq!(scheme("nginx:1.25"), None);
        assert_eq!(scheme("C://scripts"), None);
    }
}
