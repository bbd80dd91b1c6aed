//! Tells the files that git, a web server or a browser would act on. A static host sends no header
//! that could stop them.

/// Git or the web server would take its settings from this file.
pub fn is_obeyed(path: &str) -> bool {
    const NAMES: [&str; 6] =
        [".git", ".gitignore", ".gitattributes", ".gitmodules", ".htaccess", ".user.ini"];
    path.split('/').any(|name| NAMES.iter().any(|own| own.eq_ignore_ascii_case(name)))
}

/// A browser or the web server may run this file as a page of the site.
pub fn is_page(path: &str, bytes: &[u8]) -> bool {
    // Blanks, a byte order mark, and the zeros of UTF-16.
    let is_filler = |byte: &u8| *byte <= b' ' || b"\xEF\xBB\xBF\xFE\xFF".contains(byte);
    let start = bytes.iter().take_while(|byte| is_filler(byte)).count();
    // What is not text may be compressed, and the host may have the browser unpack it.
    let may_have_tag = || str::from_utf8(bytes).is_err() || bytes.windows(2).any(opens_tag);
    // XML must start with a tag, and so must a file that a browser guesses to be HTML.
    opens_tag(&bytes[start..]) || (is_named_as_page(path) && may_have_tag())
}

fn opens_tag(bytes: &[u8]) -> bool {
    matches!(bytes, [b'<', next, ..]
        if next.is_ascii_alphabetic() || !next.is_ascii() || b"!?%_:\0".contains(next))
}

/// Apache heeds each of a name's endings, not only the last.
fn is_named_as_page(path: &str) -> bool {
    const STARTS: [&str; 12] =
        ["htm", "shtm", "xht", "xml", "svg", "php", "pht", "phar", "asp", "jsp", "cfm", "var"];
    let name = tosca::path::file_name(path).to_ascii_lowercase();
    name.split('.').skip(1).any(|ending| STARTS.iter().any(|start| ending.starts_with(start)))
}
