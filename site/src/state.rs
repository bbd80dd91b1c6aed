//! What has happened to a release since it was published. It is shown wherever the release is named.

use std::cmp::Reverse;

use package::{PackageKind, ReleaseId, ReleaseInfo};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::html::Html;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema,
)]
#[serde(default)]
#[schema(as = ReleaseState)]
pub struct State {
    /// The key that signed it was revoked as compromised.
    pub compromised: bool,
    pub yanked: bool,
    pub deprecated: bool,
}

impl State {
    pub fn of(release: &ReleaseInfo) -> Self {
        let ReleaseInfo { compromised, yanked, .. } = *release;
        Self { compromised, yanked, deprecated: release.deprecated.is_some() }
    }

    /// Nothing is held against it, so a page may recommend it.
    pub fn is_sound(&self) -> bool {
        *self == Self::default()
    }

    /// Such as `yanked`, the gravest first.
    pub fn words(self) -> impl Iterator<Item = &'static str> {
        let all = [
            (self.compromised, "compromised key"),
            (self.yanked, "yanked"),
            (self.deprecated, "deprecated"),
        ];
        all.into_iter().filter(|(holds, _)| *holds).map(|(_, word)| word)
    }

    /// Each after a space.
    pub(crate) fn badges(self) -> Html {
        let mut html = Html::default();
        for word in self.words() {
            let class = if word == "deprecated" { "badge required" } else { "badge bad" };
            html.markup(" ").span(class, word);
        }
        html
    }
}

/// A release in a list.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Listed {
    pub id: ReleaseId,
    pub kind: PackageKind,
    pub state: State,
    pub published_at: String,
    pub description: String,
}

impl Listed {
    /// Of each name the highest version that is not yanked, in the order of the names.
    pub fn highest(mut all: Vec<Self>) -> Vec<Self> {
        all.retain(|each| !each.state.yanked);
        all.sort_by_cached_key(|each| (each.id.name.key(), Reverse(each.id.version.clone())));
        all.dedup_by(|later, first| later.id.name == first.id.name);
        all
    }
}

impl From<&ReleaseInfo> for Listed {
    fn from(release: &ReleaseInfo) -> Self {
        Self {
            id: release.id(),
            kind: release.kind,
            state: State::of(release),
            published_at: release.published_at.clone(),
            description: release.description.clone(),
        }
    }
}
