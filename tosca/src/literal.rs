//! How versions, timestamps, booleans and bytes are written.

use std::cmp::Ordering;

use base64::Engine;

use crate::yaml::{Node, Text};
use crate::{Code, Fault};

/// `MAJOR.MINOR[.FIX[.QUALIFIER[-BUILD]]]`.
#[derive(Debug)]
pub struct Version {
    numbers: [u64; 3],
    qualifier: Option<(Text, u64)>,
}

fn digits(text: &str) -> Option<u64> {
    text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?
}

impl Version {
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.splitn(4, '.');
        let numbers =
            [digits(parts.next()?)?, digits(parts.next()?)?, parts.next().map_or(Some(0), digits)?];
        let qualifier = match parts.next() {
            Some(rest) => {
                let (name, build) = rest.rsplit_once('-').unwrap_or((rest, "0"));
                let is_word = !name.is_empty() && !name.contains(char::is_whitespace);
                Some((is_word.then(|| name.into())?, digits(build)?))
            }
            None => None,
        };
        Some(Self { numbers, qualifier })
    }

    /// The fault of a `node` that does not parse.
    pub fn fault(node: &Node) -> Fault {
        Fault::new(
            Code::InvalidValue,
            node.span,
            format!("`{}` is not a version", node.text().unwrap_or_default()),
        )
        .help("write MAJOR.MINOR[.FIX[.QUALIFIER[-BUILD]]], such as `2.0.1` or `1.0.0.beta-2`")
    }

    /// Two qualifiers of one version are branches, and have no order.
    pub fn compare(&self, other: &Self) -> Option<Ordering> {
        match (self.numbers.cmp(&other.numbers), &self.qualifier, &other.qualifier) {
            (Ordering::Equal, Some(own), Some(other)) => {
                (own.0 == other.0).then(|| own.1.cmp(&other.1))
            }
            (Ordering::Equal, own, other) => Some(own.is_none().cmp(&other.is_none())),
            (order, ..) => Some(order),
        }
    }
}

/// YAML also reads `True` and `FALSE` as booleans, and TOSCA does not (9.1.1.4).
pub fn capital_boolean(node: &Node) -> Option<Fault> {
    let (value, text) = node.as_bool().zip(node.text())?;
    text.starts_with(['T', 'F']).then(|| {
        Fault::new(Code::LooseScalar, node.span, "a boolean is written in lower case")
            .help(format!("write `{value}`"))
            .fix(value.to_string())
    })
}

/// A boolean of YAML 1.1, which is what most tools for 1.x read.
pub fn older_boolean(text: &str) -> Option<bool> {
    let is_among = |words: [&str; 3]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    (is_among(["true", "yes", "on"]).then_some(true))
        .or(is_among(["false", "no", "off"]).then_some(false))
}

/// A timestamp of YAML 1.1, which 1.x takes for its own, such as `2001-12-14 21:59:43.10 -5`.
pub fn older_timestamp(text: &str) -> Option<jiff::Timestamp> {
    let (date, rest) = text.split_once(['T', 't', ' ']).unwrap_or((text, "0:00:00"));
    let rest = rest.trim_start();
    let (time, zone) = rest.split_at(rest.find(['Z', 'z', '+', '-', ' ']).unwrap_or(rest.len()));
    let padded = |text: &str, separator: &str| {
        Vec::from_iter(text.split(separator).map(|part| format!("{part:0>2}"))).join(separator)
    };
    let offset = match zone.trim_start().split_at_checked(1) {
        None | Some(("Z" | "z", "")) => "Z".to_owned(),
        Some((sign, rest)) if rest.contains(':') => format!("{sign}{}", padded(rest, ":")),
        Some((sign, hours)) => format!("{sign}{hours:0>2}:00"),
    };
    Some(timestamp(&format!("{}T{}{offset}", padded(date, "-"), padded(time, ":")))?.0)
}

/// The instant, and whether the text has all that RFC 3339 asks for. A missing offset means UTC.
pub fn timestamp(text: &str) -> Option<(jiff::Timestamp, bool)> {
    let fits = |text: &str, pattern: &str| {
        text.len() == pattern.len()
            && text.bytes().zip(pattern.bytes()).all(|(byte, wanted)| match wanted {
                b'0' => byte.is_ascii_digit(),
                _ => byte.eq_ignore_ascii_case(&wanted),
            })
    };
    if fits(text, "0000-00-00") {
        return Some((format!("{text}T00:00:00Z").parse().ok()?, false));
    }
    // The parser also takes forms of ISO 8601 that RFC 3339 leaves out.
    let (start, rest) = text.split_at_checked(19)?;
    let offset = rest.trim_start_matches(|letter: char| letter == '.' || letter.is_ascii_digit());
    let has_offset = ["Z", "+00:00", "-00:00"].iter().any(|pattern| fits(offset, pattern));
    let is_well_formed = fits(start, "0000-00-00T00:00:00")
        && (has_offset || offset.is_empty())
        && offset.get(1..3).is_none_or(|hours| hours < "24");
    // It reads nanoseconds at most.
    let fraction = &rest[..(rest.len() - offset.len()).min(10)];
    let whole = format!("{start}{fraction}{}", if has_offset { offset } else { "Z" });
    Some((whole.parse().ok().filter(|_| is_well_formed)?, has_offset))
}

/// Base64, which may be broken into lines.
pub fn bytes(text: &str) -> Option<Vec<u8>> {
    let compact: String = text.split_whitespace().collect();
    base64::engine::general_purpose::STANDARD.decode(compact).ok()
}
