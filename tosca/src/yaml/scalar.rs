//! The types that YAML 1.2's core schema gives to plain scalars.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScalarKind {
    Null,
    Boolean,
    Integer,
    Float,
    String,
}

impl ScalarKind {
    pub fn of_plain(text: &str) -> Self {
        match text {
            "" | "~" | "null" | "Null" | "NULL" => Self::Null,
            "true" | "True" | "TRUE" | "false" | "False" | "FALSE" => Self::Boolean,
            _ if !text
                .starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) =>
            {
                Self::String
            }
            _ if integer_digits(text).is_some() => Self::Integer,
            _ if float(text).is_some() => Self::Float,
            _ => Self::String,
        }
    }

    pub(super) fn of_tag(suffix: &str) -> Option<Self> {
        Some(match suffix {
            "null" => Self::Null,
            "bool" => Self::Boolean,
            "int" => Self::Integer,
            "float" => Self::Float,
            "str" => Self::String,
            _ => return None,
        })
    }
}

fn integer_digits(text: &str) -> Option<(&str, u32)> {
    let (number, radix) = match text.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0o", digits)) => (digits, 8),
        _ => (text, 10),
    };
    let digits =
        if radix == 10 { number.strip_prefix(['+', '-']).unwrap_or(number) } else { number };
    (!digits.is_empty() && digits.chars().all(|digit| digit.is_digit(radix)))
        .then_some((number, radix))
}

/// `None` also for an integer that does not fit 64 bits.
pub(super) fn integer(text: &str) -> Option<i64> {
    integer_digits(text).and_then(|(digits, radix)| i64::from_str_radix(digits, radix).ok())
}

pub(super) fn float(text: &str) -> Option<f64> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    match unsigned {
        ".inf" | ".Inf" | ".INF" => {
            Some(if text.starts_with('-') { f64::NEG_INFINITY } else { f64::INFINITY })
        }
        ".nan" | ".NaN" | ".NAN" if unsigned == text => Some(f64::NAN),
        // Rust also reads `inf` and `nan`, which are strings in YAML.
        _ if unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.') => {
            text.parse().ok()
        }
        _ => None,
    }
}
