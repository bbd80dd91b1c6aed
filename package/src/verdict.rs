//! What a new version does to the users of the one before.

use serde::{Deserialize, Serialize};
use tosca::Program;
use tosca::diff::{Change, Impact, diff};
use utoipa::ToSchema;

use crate::{PackageKind, Version};

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Verdict {
    pub previous: Version,
    /// `breaking`, `compatible` or `cosmetic`. Absent if no definition changed.
    #[schema(value_type = Option<String>)]
    pub impact: Option<Impact>,
    /// The least version that the changes call for.
    pub calls_for: String,
    #[schema(value_type = Vec<Object>)]
    pub changes: Vec<Change>,
}

impl Verdict {
    /// The version that `new` is held against: the highest below it, a pre-release only if there is no other.
    pub fn baseline<'v>(
        new: &Version,
        unyanked: impl IntoIterator<Item = &'v Version>,
    ) -> Option<&'v Version> {
        unyanked.into_iter().filter(|old| *old < new).max_by_key(|old| (!old.is_prerelease(), *old))
    }

    pub fn new(previous: &Version, old: &Program, new: &Program) -> Self {
        let diff = diff(old, new);
        Self {
            previous: previous.clone(),
            impact: diff.impact(),
            calls_for: next_version(previous, diff.impact()),
            changes: diff.changes,
        }
    }

    /// From 1.0 on, only a new major version may break its users.
    pub fn forbids(&self, new: &Version) -> bool {
        let is_promised = new.major() >= 1
            && new.major() == self.previous.major()
            && !self.previous.is_prerelease();
        is_promised && self.impact == Some(Impact::Breaking)
    }

    /// The message, its details and its hint for a version that this [`forbids`](Self::forbids).
    pub fn refusal(&self, id: &crate::ReleaseId) -> (String, Vec<String>, String) {
        let breaking = self.changes.iter().filter(|change| change.impact == Impact::Breaking);
        (
            format!("{id} breaks users of {}, under the same major version", self.previous),
            breaking.map(describe_change).collect(),
            format!(
                "publish it as {}, or pass `--allow-breaking`, \
                 which the registry records and shows",
                self.calls_for
            ),
        )
    }
}

pub fn next_version(previous: &Version, impact: Option<Impact>) -> String {
    match impact {
        Some(Impact::Breaking) => previous.next_breaking(),
        Some(Impact::Compatible) => previous.next_compatible(),
        Some(Impact::Cosmetic) | None => previous.next_fix(),
    }
}

/// What to do about a version that is taken.
pub fn new_version_hint(kind: PackageKind, newest: &Version) -> String {
    let next = newest.next_fix();
    let hint = format!(
        "a release never changes: give this one a new version: {next} for a fix, or what `toscapkg bump` finds"
    );
    if kind != PackageKind::Bundle {
        return hint;
    }
    format!(
        "{hint}; if it is split from a mixed profile, put `bundle-version = \"{next}\"` in a \
         `toscapkg.toml` beside that profile, or publish it alone with `--bundle-version`"
    )
}

pub fn describe_change(change: &Change) -> String {
    let member = change.member.as_ref().map_or_else(String::new, |member| format!(", {member}"));
    format!("{} `{}`{member}: {}", change.noun(), change.definition, change.reason)
}
