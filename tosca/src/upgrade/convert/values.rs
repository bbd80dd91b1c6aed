//! Values, as their types are written in 2.0.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::Converter;
use super::entities::Entity;
use crate::builtin::BuiltinType;
use crate::effective::{Properties, TypeRef, Typing, legacy_multiplier};
use crate::upgrade::legacy_types;
use crate::upgrade::simple_profile::Difference;
use crate::yaml::{Entry, Node, ScalarKind};

/// In 2.0, text that starts with `$` is a call.
pub(super) fn escape(node: &mut Node) {
    if let Some(text) = node.as_str().filter(|text| text.starts_with('$')) {
        *node = node.with_text(&format!("${text}"));
    }
}

/// Tools for 1.x read YAML 1.1, which has more words for these.
pub(super) fn boolean(node: &mut Node) {
    let word = match node.text().map(str::to_ascii_lowercase).as_deref() {
        Some("true" | "yes" | "on") => "true",
        Some("false" | "no" | "off") => "false",
        _ => return,
    };
    *node = Node { span: node.span, ..Node::plain(word) };
}

/// A number or a boolean as the text that it is written in.
pub(super) fn quote(node: &mut Node) {
    if let Some(text) = node.text().filter(|_| node.as_str().is_none()) {
        *node = node.with_text(text);
    }
}

/// A time as YAML 1.1 writes it, in RFC 3339. With no offset it is in UTC.
fn timestamp(text: &str) -> Option<String> {
    static FORM: LazyLock<Regex> = LazyLock::new(|| {
        let time = r"(?:[Tt]|\s+)(\d\d?)(:\d\d:\d\d(?:\.\d+)?)\s*(?:Z|([-+])(\d\d?)(:\d\d)?)?";
        Regex::new(&format!(r"(?-u)^(\d{{4}})-(\d\d?)-(\d\d?)(?:{time})?$"))
            .expect("the pattern is constant")
    });
    let parts = FORM.captures(text)?;
    let part = |at, absent| parts.get(at).map_or(absent, |found| found.as_str());
    let offset = match part(6, "") {
        "" => "Z".to_owned(),
        sign => format!("{sign}{:0>2}{}", part(7, ""), part(8, ":00")),
    };
    let date = format!("{}-{:0>2}-{:0>2}", part(1, ""), part(2, ""), part(3, ""));
    Some(format!("{date}T{:0>2}{}{offset}", part(4, ""), part(5, ":00:00")))
}

impl<'p> Converter<'p, '_> {
    /// The values under `group`, each of which `table` may define.
    pub(super) fn assignments(
        &mut self,
        owner: &mut Node,
        group: &str,
        table: Option<&Properties>,
        this: &Entity<'p>,
    ) {
        if let Some(map) = owner.get_mut(group).filter(|map| map.is_map()) {
            self.fields(map, table, this);
        }
    }

    fn fields(&mut self, map: &mut Node, table: Option<&Properties>, this: &Entity<'p>) {
        map.edit_entries(|entries| {
            entries.retain_mut(|Entry { key, value }| {
                let member = table.zip(key.text()).and_then(|(table, name)| table.get(name));
                let typing = member.map(|member| &member.typing);
                self.value(key, None, this);
                self.value(value, typing, this);
                let Some(member) = member.filter(|_| self.is_v1) else { return true };
                let default = member.default.as_ref().map(|default| &default.value.node);
                // Neither says anything, and 2.0 refuses both.
                let is_none = value.is_null() && default.is_none() && !self.takes_null(typing);
                let is_fixed = self.difference(member) == Some(Difference::Fixed);
                !(is_none || (is_fixed && default == Some(value)))
            })
        });
    }

    pub(super) fn takes_null(&self, typing: Option<&Arc<Typing>>) -> bool {
        typing.is_none_or(|it| it.of == TypeRef::Absent || self.base(it) == Some(BuiltinType::Nil))
    }

    pub(super) fn base(&self, typing: &Typing) -> Option<BuiltinType> {
        self.types.base(typing.of)
    }

    /// Whether a value of `found` is surely none of `wanted`.
    pub(super) fn differ(&self, found: &Typing, wanted: &Typing) -> bool {
        let is_known =
            |typing: &Typing| typing.of != TypeRef::Absent && !self.types.is_uncertain(typing.of);
        let bases = (self.base(found), self.base(wanted));
        is_known(found)
            && is_known(wanted)
            && bases.0 != bases.1
            && bases != (Some(BuiltinType::Integer), Some(BuiltinType::Float))
    }

    pub(super) fn value(
        &mut self,
        node: &mut Node,
        typing: Option<&Arc<Typing>>,
        this: &Entity<'p>,
    ) {
        let (types, base) = (self.types, typing.and_then(|typing| self.base(typing)));
        if self.is_call(node, typing) {
            let found = self.call(node, this);
            self.input_use(node, typing);
            if base == Some(BuiltinType::String) && self.needs_text(found.as_ref()) {
                self.join(node, vec![node.clone()]);
            }
            return;
        }
        if self.is_v1 && !matches!(base, Some(BuiltinType::String | BuiltinType::Version)) {
            self.older_integer(node, base);
        }
        let entry = typing.and_then(|typing| types.entry_of(typing));
        node.items_mut().iter_mut().for_each(|item| self.value(item, entry, this));
        match typing {
            Some(typing) if node.is_map() && base.is_none() => {
                self.fields(node, Some(&types.fields_of(typing)), this);
            }
            Some(typing) if node.text().is_some() => self.scalar(node, typing.of),
            _ => {
                for Entry { key, value } in node.entries_mut() {
                    if base == Some(BuiltinType::Map) {
                        quote(key);
                    }
                    self.value(key, None, this);
                    self.value(value, entry, this);
                }
            }
        }
        if self.is_v1 {
            escape(node);
        }
    }

    /// In YAML 1.1, a leading zero makes an integer octal, and `_` may group its digits.
    fn older_integer(&mut self, node: &mut Node, base: Option<BuiltinType>) {
        let is_number = node.as_integer().is_some()
            || matches!(base, Some(BuiltinType::Integer | BuiltinType::Float));
        let Some(text) = node.text().filter(|_| is_number) else { return };
        let digits = text.replace('_', "");
        let is_octal =
            node.as_integer().is_some() && digits.trim_start_matches('-').starts_with('0');
        let number = i64::from_str_radix(&digits, if is_octal { 8 } else { 10 }).ok();
        let Some(number) = number.filter(|it| Some(*it) != Node::plain(text).as_integer()) else {
            return;
        };
        self.note(node.span, format!("tools for 1.x read `{text}` as {number}, and 2.0 would not"));
        *node = Node { span: node.span, ..Node::plain(&number.to_string()) };
    }

    fn scalar(&mut self, node: &mut Node, of: TypeRef) {
        let text = node.text().unwrap_or_default();
        let respelled = match self.types.base(of) {
            Some(base) if base.is_legacy() => self.with_unit(of, base, text),
            _ if !self.is_v1 => None,
            Some(BuiltinType::Boolean) => return boolean(node),
            Some(BuiltinType::Version) if node.as_integer().is_some() => Some(format!("{text}.0")),
            Some(BuiltinType::String | BuiltinType::Version) => return quote(node),
            Some(BuiltinType::Timestamp) => timestamp(text),
            Some(BuiltinType::Integer | BuiltinType::Float)
                if node.scalar_kind() == Some(ScalarKind::String)
                    && Node::plain(text).as_number().is_some() =>
            {
                *node = Node { span: node.span, ..Node::plain(text) };
                return;
            }
            _ => None,
        };
        if let Some(respelled) = respelled.filter(|respelled| respelled != text) {
            *node = node.with_text(&respelled);
        }
    }

    /// 2.0 wants a space before the unit, whose letter case counts.
    fn with_unit(&self, of: TypeRef, base: BuiltinType, text: &str) -> Option<String> {
        let (number, unit) = self.types.split_scalar(of, text)?;
        let multiplier = legacy_multiplier(base, unit)?;
        let unit = legacy_types::units(base).find(|standard| {
            standard.eq_ignore_ascii_case(unit)
                && legacy_multiplier(base, standard) == Some(multiplier)
        })?;
        Some(format!("{} {unit}", number.text()?))
    }
}
