//! Paths that every common file system can create. Windows is the strictest of them.

use std::borrow::Cow;

fn is_forbidden(letter: char) -> bool {
    letter.is_ascii_control() || "<>:\"|?*\\".contains(letter)
}

/// The start of `segment`, if Windows takes that for a device. An ending does not help: `aux.sh`.
fn device(segment: &str) -> Option<&str> {
    let stem = segment.split('.').next()?.trim_end_matches(' ');
    let is_one_of = |text: &str, all: &[&str]| all.iter().any(|own| text.eq_ignore_ascii_case(own));
    let is_port = stem.split_at_checked(3).is_some_and(|(kind, number)| {
        is_one_of(kind, &["com", "lpt"])
            && number.chars().count() == 1
            && "0123456789¹²³".contains(number)
    });
    (is_port || is_one_of(stem, &["con", "prn", "aux", "nul", "conin$", "conout$"])).then_some(stem)
}

fn has_dropped_end(segment: &str) -> bool {
    segment.ends_with(['.', ' ']) && !matches!(segment, "." | "..")
}

/// Why Windows cannot create `path`, if it cannot.
pub fn fault(path: &str) -> Option<&'static str> {
    path.split('/').find_map(|segment| {
        if segment.contains(is_forbidden) {
            Some("has a control character or one of `<>:\"|?*\\`, which Windows forbids")
        } else if has_dropped_end(segment) {
            Some("has a name that ends in a dot or a space, which Windows drops")
        } else {
            device(segment).map(|_| "has a name that Windows keeps for a device, such as `aux`")
        }
    })
}

/// `path` if it has no [`fault`], and else a path like it that has none: `CON~.html`, `a~3Fb`.
pub fn path(path: &str) -> Cow<'_, str> {
    if fault(path).is_none() {
        return path.into();
    }
    path.split('/').map(escape).collect::<Vec<_>>().join("/").into()
}

fn escape(segment: &str) -> String {
    let device = device(segment).unwrap_or_default();
    let mut escaped = if device.is_empty() { String::new() } else { format!("{device}~") };
    for letter in segment[device.len()..].chars() {
        match is_forbidden(letter) {
            true => escaped += &format!("~{:02X}", u32::from(letter)),
            false => escaped.push(letter),
        }
    }
    if has_dropped_end(&escaped) {
        escaped.push('~');
    }
    escaped
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_what_windows_cannot_create_is_changed() {
        for fine in ["console.html", "com10", "a/../b c.d", "com.example/1.0", "größe"] {
            assert_eq!((super::fault(fine), &*super::path(fine)), (None, fine));
        }
        for (faulty, escaped) in [
            ("types/CON.html", "types/CON~.html"),
            ("aux.tools/1.0", "aux~.tools/1.0"),
            ("Lpt¹", "Lpt¹~"),
            ("nul .txt", "nul~ .txt"),
            ("a:b?/end./c ", "a~3Ab~3F/end.~/c ~"),
        ] {
            assert!(super::fault(faulty).is_some() && super::fault(escaped).is_none());
            assert_eq!(super::path(faulty), escaped);
        }
    }
}
