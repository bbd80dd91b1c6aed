//! Definitions of the built-in types that TOSCA 2.0 dropped, under their old names.

use indexmap::IndexSet;

use super::walk::{self, call};
use crate::builtin::BuiltinType;
use crate::effective::legacy_multiplier;
use crate::yaml::{Entry, Node};
use crate::{Dialect, Kind};

pub(super) fn define(root: &mut Node) {
    let mut used = IndexSet::new();
    walk::schemas(root, &mut |schema| {
        let names = [Some(&*schema), schema.get("type"), schema.get("derived_from")];
        let names = names.into_iter().flatten().filter_map(Node::text);
        used.extend(names.filter_map(|name| BuiltinType::named(name, Dialect::default())));
    });
    for builtin in used {
        let section = Kind::Data.section();
        if let Some(body) = definition(builtin)
            && root.get(section).is_none_or(|types| types.get(builtin.name()).is_none())
        {
            root.get_or_insert(section).set(builtin.name(), body);
        }
    }
}

/// As the specification spells them. The canonical unit comes first.
pub(super) fn units(builtin: BuiltinType) -> impl Iterator<Item = &'static str> {
    let units = match builtin {
        BuiltinType::Size => "B kB KB KiB MB MiB GB GiB TB TiB",
        BuiltinType::Time => "s ns us ms m h d",
        BuiltinType::Frequency => "Hz kHz KHz MHz GHz THz",
        BuiltinType::Bitrate => {
            "bps kbps Kbps Kibps Mbps Mibps Gbps Gibps Tbps Tibps \
             Bps KBps KiBps MBps MiBps GBps GiBps TBps TiBps"
        }
        _ => "",
    };
    units.split_whitespace()
}

pub(super) fn definition(builtin: BuiltinType) -> Option<Node> {
    let parent = |name| Entry::new("derived_from", Node::string(name));
    // No `entry_schema`, since the upper end may be `UNBOUNDED`.
    if builtin == BuiltinType::Range {
        let is_pair = call("equal", [call("length", [Node::string("$value")]), Node::plain("2")]);
        return Some(Node::map([parent("list"), Entry::new("validation", is_pair)]));
    }
    // Letter case counts in 2.0, and did not in 1.x.
    let spellings: IndexSet<String> = units(builtin)
        .flat_map(|unit| [unit.to_owned(), unit.to_lowercase(), unit.to_uppercase()])
        .collect();
    let multipliers = spellings.iter().filter_map(|unit| {
        let multiplier = legacy_multiplier(builtin, unit)?;
        let fraction = if multiplier.fract() == 0.0 { ".0" } else { "" };
        Some(Entry::new(unit, Node::plain(&format!("{multiplier}{fraction}"))))
    });
    Some(Node::map([
        parent("scalar"),
        Entry::new("canonical_unit", Node::string(spellings.first()?)),
        Entry::new("units", Node::map(multipliers)),
    ]))
}
