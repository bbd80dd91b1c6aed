//! Tells the files that git, a web server or a browser would act on. A static host sends no header
//! that could stop them.

/// Git or the web server would take its settings from this file.
pub fn is_obeyed(path: &str) -> bool {
    const NAMES: [&str; 5] = [".git", ".gitignore", ".gitattributes", ".gitmodules", ".htaccess"];
    path.split('/').any(|name| is_among(&NAMES, name))
}

/// A browser or the web server may run this file as a page of the site.
pub fn is_page(path: &str, bytes: &[u8]) -> bool {
    const ENDINGS: [&str; 16] = [
        "htm", "html", "shtm", "shtml", "mht", "mhtml", "svgz", "php", "phtml", "phar", "cgi",
        "fcgi", "asp", "aspx", "jsp", "var",
    ];
    // Apache heeds each of a name's endings, not only the last.
    let mut endings = tosca::path::file_name(path).split('.').skip(1);
    // XML must start with a tag, and so must a file that a browser guesses to be HTML. Before it
    // may come blanks, a byte order mark, and the zeros of UTF-16.
    let is_filler = |byte: &&u8| **byte <= b' ' || b"\xEF\xBB\xBF\xFE\xFF".contains(byte);
    endings.any(|ending| is_among(&ENDINGS, ending))
        || bytes.iter().find(|byte| !is_filler(byte)) == Some(&b'<')
}

fn is_among(names: &[&str], name: &str) -> bool {
    names.iter().any(|each| each.eq_ignore_ascii_case(name))
}
