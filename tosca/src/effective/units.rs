//! Scalars: numbers with a unit.

use rpds::RedBlackTreeMapSync;

use super::{TypeRef, Types};
use crate::builtin::BuiltinType;
use crate::yaml::{Node, Text};
use crate::{DefId, Kind};

#[derive(Clone, Default)]
pub struct Units {
    /// The type of the number.
    pub number: TypeRef,
    pub units: RedBlackTreeMapSync<Text, f64>,
    pub prefixes: RedBlackTreeMapSync<Text, f64>,
    pub canonical: Option<Text>,
}

impl Units {
    /// Each unit with each prefix.
    pub fn spellings(&self) -> impl Iterator<Item = String> {
        let prefixes =
            || self.prefixes.keys().map(Text::as_str).chain(self.prefixes.is_empty().then_some(""));
        self.units
            .keys()
            .flat_map(move |unit| prefixes().map(move |prefix| format!("{prefix}{unit}")))
    }

    /// The unit that is named as canonical, or else the one whose multiplier is 1.
    pub fn canonical_unit(&self) -> Option<String> {
        fn one(table: &RedBlackTreeMapSync<Text, f64>) -> Option<&str> {
            table.iter().find(|(_, multiplier)| **multiplier == 1.0).map(|(name, _)| name.as_str())
        }
        let implied =
            || Some([one(&self.prefixes).unwrap_or_default(), one(&self.units)?].concat());
        self.canonical.as_ref().map(ToString::to_string).or_else(implied)
    }

    pub fn multiplier(&self, unit: &str) -> Option<f64> {
        const LONGEST_PREFIX: usize = 32;
        let prefixed =
            |(at, _)| Some(self.prefixes.get(&unit[..at])? * self.units.get(&unit[at..])?);
        unit.char_indices()
            .take(LONGEST_PREFIX)
            .find_map(prefixed)
            .or(self.units.get(unit).copied())
    }
}

/// The multiplier of a unit of one of the `scalar-unit` types of 1.x.
pub fn legacy_multiplier(of: BuiltinType, unit: &str) -> Option<f64> {
    let lower = unit.to_ascii_lowercase();
    let prefixed = |base: &str| {
        let prefix = lower.strip_suffix(base)?;
        let (letter, step) = prefix.strip_suffix('i').map_or((prefix, 1000_f64), |at| (at, 1024.0));
        let power = ["", "k", "m", "g", "t"].iter().position(|each| *each == letter)?;
        (prefix != "i").then(|| step.powi(power as i32))
    };
    match (of, lower.as_str()) {
        (BuiltinType::Size, _) => prefixed("b"),
        (BuiltinType::Frequency, _) => prefixed("hz"),
        (BuiltinType::Bitrate, _) if unit.ends_with("Bps") => {
            prefixed("bps").map(|bits| bits * 8.0)
        }
        (BuiltinType::Bitrate, _) => prefixed("bps"),
        (BuiltinType::Time, "d") => Some(86_400.0),
        (BuiltinType::Time, "h") => Some(3_600.0),
        (BuiltinType::Time, "m") => Some(60.0),
        (BuiltinType::Time, "s") => Some(1.0),
        (BuiltinType::Time, "ms") => Some(1e-3),
        (BuiltinType::Time, "us") => Some(1e-6),
        (BuiltinType::Time, "ns") => Some(1e-9),
        _ => None,
    }
}

/// The usual spellings of the units of a `scalar-unit` type of 1.x. Any letter case will do.
pub fn legacy_units(of: BuiltinType) -> impl Iterator<Item = &'static str> {
    let units = match of {
        BuiltinType::Size => "MB B kB KiB MiB GB GiB TB TiB",
        BuiltinType::Time => "s d h m ms us ns",
        BuiltinType::Frequency => "Hz kHz MHz GHz",
        BuiltinType::Bitrate => "bps Kbps Kibps Mbps Mibps Gbps Gibps Tbps Tibps",
        _ => "",
    };
    units.split_whitespace()
}

impl Types<'_> {
    pub(super) fn units(self, id: DefId, inherited: Option<&Units>) -> Units {
        let (body, file) = (&self.program.definition(id).node, self.program.file_of(id));
        let float = TypeRef::Builtin(BuiltinType::Float);
        let mut units = inherited.cloned().unwrap_or(Units { number: float, ..Units::default() });
        let text = |key| body.get(key).and_then(Node::text);
        units.number = self.type_ref(file, Kind::Data, text("data_type"), units.number);
        units.canonical = text("canonical_unit").map(Text::from).or(units.canonical);
        for (key, table) in [("units", &mut units.units), ("prefixes", &mut units.prefixes)] {
            for entry in body.get(key).map_or(&[][..], Node::entries) {
                table.insert_mut(entry.name().into(), entry.value.as_number().unwrap_or(f64::NAN));
            }
        }
        units
    }

    /// The number and the unit in the text of a scalar of type `of`.
    pub fn split_scalar(self, of: TypeRef, text: &str) -> Option<(Node, &str)> {
        let text = text.trim();
        // Only the types of 1.x may leave out the space.
        let joined = || {
            let number = text.trim_end_matches(char::is_alphabetic);
            self.base(of)?.is_legacy().then(|| text.split_at(number.len()))
        };
        let (number, unit) = text.split_once(char::is_whitespace).or_else(joined)?;
        let number = Node::plain(number);
        (number.as_number().is_some() && !unit.is_empty()).then(|| (number, unit.trim_start()))
    }

    pub fn multiplier(self, of: TypeRef, unit: &str) -> Option<f64> {
        match self.of_type(of).and_then(|effective| effective.units.as_ref()) {
            Some(units) => units.multiplier(unit),
            None => legacy_multiplier(self.base(of)?, unit),
        }
    }

    /// A scalar's amount, in the canonical unit.
    pub fn magnitude(self, of: TypeRef, text: &str) -> Option<f64> {
        let (number, unit) = self.split_scalar(of, text)?;
        Some(number.as_number()? * self.multiplier(of, unit)?)
    }
}
