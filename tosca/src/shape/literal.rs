//! Constants: how versions and timestamps are written, and how values of one type compare.

use std::cmp::Ordering;

use super::{Shapes, TypeRef};
use crate::builtin::BuiltinType;
use crate::yaml::Node;
use crate::{Code, Fault};

/// `MAJOR.MINOR[.FIX[.QUALIFIER[-BUILD]]]`.
pub struct Version<'t> {
    numbers: [u64; 3],
    qualifier: Option<(&'t str, u64)>,
}

fn digits(text: &str) -> Option<u64> {
    text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?
}

impl<'t> Version<'t> {
    pub fn parse(text: &'t str) -> Option<Self> {
        let mut parts = text.splitn(4, '.');
        let numbers =
            [digits(parts.next()?)?, digits(parts.next()?)?, parts.next().map_or(Some(0), digits)?];
        let qualifier = match parts.next() {
            Some(rest) => {
                let (name, build) = rest.rsplit_once('-').unwrap_or((rest, "0"));
                let is_word = !name.is_empty() && !name.contains(char::is_whitespace);
                Some((is_word.then_some(name)?, digits(build)?))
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
    fn compare(&self, other: &Self) -> Option<Ordering> {
        match (self.numbers.cmp(&other.numbers), self.qualifier, other.qualifier) {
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
    })
}

/// An RFC 3339 date, or date and time. A missing offset means UTC.
pub fn timestamp(text: &str) -> Option<jiff::Timestamp> {
    let fits = |text: &str, pattern: &str| {
        text.len() == pattern.len()
            && text.bytes().zip(pattern.bytes()).all(|(byte, wanted)| match wanted {
                b'0' => byte.is_ascii_digit(),
                _ => byte.eq_ignore_ascii_case(&wanted),
            })
    };
    if fits(text, "0000-00-00") {
        return format!("{text}T00:00:00Z").parse().ok();
    }
    // The parser also takes forms of ISO 8601 that RFC 3339 leaves out.
    let (start, rest) = text.split_at_checked(19)?;
    let offset = rest.trim_start_matches(|letter: char| letter == '.' || letter.is_ascii_digit());
    let has_offset = ["Z", "+00:00", "-00:00"].iter().any(|pattern| fits(offset, pattern));
    let is_well_formed = fits(start, "0000-00-00T00:00:00") && (has_offset || offset.is_empty());
    // It reads nanoseconds at most.
    let fraction = &rest[..(rest.len() - offset.len()).min(10)];
    is_well_formed.then(|| {
        format!("{start}{fraction}{}", if has_offset { offset } else { "Z" }).parse().ok()
    })?
}

impl Shapes<'_> {
    /// The order of two constants of type `of`, if they have one.
    pub fn compare(&self, of: TypeRef, left: &Node, right: &Node) -> Option<Ordering> {
        let (left_text, right_text) = (left.text()?, right.text()?);
        match self.base(of) {
            Some(BuiltinType::Version) => {
                Version::parse(left_text)?.compare(&Version::parse(right_text)?)
            }
            Some(BuiltinType::Timestamp) => {
                Some(timestamp(left_text)?.cmp(&timestamp(right_text)?))
            }
            Some(base) if base.has_unit() => {
                let amount =
                    |node: &Node| node.as_number().or_else(|| self.magnitude(of, node.text()?));
                let (left, right) = (amount(left)?, amount(right)?);
                // Converting units rounds: 0.3 m must equal 30 cm.
                let is_same = (left - right).abs() <= left.abs().min(right.abs()) * 1e-14;
                if is_same { Some(Ordering::Equal) } else { left.partial_cmp(&right) }
            }
            _ => match (left.as_integer(), right.as_integer(), left.as_str(), right.as_str()) {
                (Some(left), Some(right), ..) => Some(left.cmp(&right)),
                (.., Some(left), Some(right)) => Some(left.cmp(right)),
                _ => left.as_number()?.partial_cmp(&right.as_number()?),
            },
        }
    }

    pub fn are_equal(&self, of: TypeRef, left: &Node, right: &Node) -> bool {
        self.compare(of, left, right).map_or_else(|| left == right, Ordering::is_eq)
    }
}
