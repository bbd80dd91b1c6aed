//! Versions stay as written, and are ordered through semver.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::InvalidName;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Version {
    order: semver::Version,
    written: Arc<str>,
}

impl Version {
    /// Two versions with the same key, such as `0.1` and `0.1.0`, cannot both be published.
    pub fn key(&self) -> String {
        self.order.to_string().to_lowercase()
    }

    pub fn major(&self) -> u64 {
        self.order.major
    }

    pub fn is_prerelease(&self) -> bool {
        !self.order.pre.is_empty()
    }

    /// The next version that may break its users, in this one's style.
    pub fn next_breaking(&self) -> String {
        if self.major() == 0 {
            self.next_compatible()
        } else {
            self.styled([self.major().saturating_add(1), 0, 0], 1)
        }
    }

    /// The next version that may add things.
    pub fn next_compatible(&self) -> String {
        self.styled([self.major(), self.order.minor.saturating_add(1), 0], 2)
    }

    pub fn next_fix(&self) -> String {
        self.styled([self.major(), self.order.minor, self.order.patch.saturating_add(1)], 3)
    }

    fn styled(&self, numbers: [u64; 3], at_least: usize) -> String {
        let length = self
            .written
            .split(['-', '+'])
            .next()
            .map_or(1, |core| core.split('.').count())
            .clamp(at_least, 3);
        let numbers: Vec<String> = numbers[..length].iter().map(u64::to_string).collect();
        format!("{}{}", if self.written.starts_with('v') { "v" } else { "" }, numbers.join("."))
    }
}

fn order_of(text: &str) -> Option<semver::Version> {
    let text = text.strip_prefix(['v', 'V']).unwrap_or(text);
    let (text, build) = text.split_once('+').unwrap_or((text, "0"));
    semver::BuildMetadata::new(build).ok().filter(|build| !build.is_empty())?;
    let (core, suffix) =
        text.split_once('-').map_or((text, None), |(core, suffix)| (core, Some(suffix)));
    let mut parts = core.splitn(4, '.');
    let mut number = || parts.next().map_or(Some(0), |digits| digits.parse().ok());
    let mut order = semver::Version::new(number()?, number()?, number()?);
    // TOSCA's `1.0.0.beta-2` is semver's `1.0.0-beta.2`.
    let qualifiers: Vec<&str> = parts.next().into_iter().chain(suffix).collect();
    if qualifiers.contains(&"") {
        return None;
    }
    let qualifiers = qualifiers.join(".");
    let identifiers: Vec<String> = qualifiers.split('.').map(semver_identifier).collect();
    order.pre = semver::Prerelease::new(&identifiers.join(".")).ok()?;
    Some(order)
}

/// TOSCA allows an underscore in a qualifier and leading zeros in a build number. Semver allows neither.
fn semver_identifier(part: &str) -> String {
    if part.is_empty() || !part.bytes().all(|byte| byte.is_ascii_digit()) {
        return part.replace('_', "-");
    }
    format!("{:0>1}", part.trim_start_matches('0'))
}

impl FromStr for Version {
    type Err = InvalidName;

    fn from_str(text: &str) -> Result<Self, InvalidName> {
        const RULE: &str = "write numbers such as `1.0`, `v2`, `1.0.0.beta-2` or `1.0.0-rc.1`";
        let order = order_of(text)
            .filter(|_| text.len() <= 64)
            .ok_or_else(|| InvalidName::new(text, "version", RULE))?;
        Ok(Self { order, written: text.into() })
    }
}

impl std::ops::Deref for Version {
    type Target = str;

    fn deref(&self) -> &str {
        &self.written
    }
}

impl fmt::Display for Version {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&self.written)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum VersionQuery {
    Latest,
    /// The same string, not just the same place in the order.
    Exact(Version),
    Range(semver::VersionReq),
}

impl VersionQuery {
    /// The best match among `(version, is yanked, item)`. A yanked version matches only exactly.
    pub fn pick<'v, T>(
        &self,
        candidates: impl IntoIterator<Item = (&'v Version, bool, T)>,
    ) -> Option<T> {
        let matching = candidates.into_iter().filter(|(version, yanked, _)| match self {
            Self::Exact(exact) => exact == *version,
            Self::Latest => !yanked,
            Self::Range(range) => !yanked && range.matches(&version.order),
        });
        let prefers_stable = *self == Self::Latest;
        matching
            .max_by_key(|(version, ..)| (prefers_stable && !version.is_prerelease(), *version))
            .map(|(.., item)| item)
    }
}

impl FromStr for VersionQuery {
    type Err = InvalidName;

    fn from_str(text: &str) -> Result<Self, InvalidName> {
        let invalid = |_| {
            InvalidName::new(
                text,
                "version or range",
                "write `1.2`, or a range such as `^1.2` or `>=1.0, <3`",
            )
        };
        text.parse()
            .map(Self::Exact)
            .or_else(|_| semver::VersionReq::parse(text).map(Self::Range).map_err(invalid))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn version(text: &str) -> Version {
        text.parse().unwrap()
    }

    #[test]
    fn orders_as_semver_and_keeps_the_spelling() {
        let ascending =
            ["0.1", "1.0.0.beta-2", "1.0.0.beta-10", "1.0.0-rc.1", "1.0", "1.9", "1.10", "v2"];
        assert!(ascending.is_sorted_by_key(|text| version(text)));
        assert_eq!(version("1.10").to_string(), "1.10");
        assert_eq!(version("0.1").key(), version("0.1.0").key());
        assert_ne!(version("0.1"), version("0.1.0"));
    }

    #[test]
    fn takes_the_qualifiers_and_build_numbers_of_tosca() {
        let ascending = [
            "1.0.0.beta-00",
            "1.0.0.beta-1",
            "1.0.0.beta-02",
            "1.0.0.beta-10",
            "1.0.0.rc_1",
            "1.0",
        ];
        assert!(ascending.is_sorted_by_key(|text| version(text)));
        assert_eq!(version("1.0.0.beta-02").key(), version("1.0.0.beta-2").key());
        assert_eq!(version("1.0.0.rc_1").to_string(), "1.0.0.rc_1");
    }

    #[test]
    fn refuses_what_is_no_version() {
        for text in
            ["", "latest", "1.", "1..2", "1.0-", "1.x", "../1", "1.0 ", "1.0.0./x", "+1", "1.0+"]
        {
            assert!(text.parse::<Version>().is_err(), "{text}");
        }
    }

    #[test]
    fn picks_by_query() {
        let versions = ["1.0", "1.2", "1.3", "2.0.0-rc.1"].map(version);
        let pick = |query: VersionQuery| {
            query.pick(versions.iter().map(|each| (each, &**each == "1.3", each.to_string())))
        };
        assert_eq!(pick(VersionQuery::Latest).unwrap(), "1.2");
        assert_eq!(pick("^1".parse().unwrap()).unwrap(), "1.2");
        assert_eq!(pick("1.3".parse().unwrap()).unwrap(), "1.3");
        assert_eq!(pick("1.0.0".parse().unwrap()), None);
    }

    #[test]
    fn suggests_the_next_version_in_style() {
        assert_eq!(version("1.4").next_breaking(), "2.0");
        assert_eq!(version("0.4.2").next_breaking(), "0.5.0");
        assert_eq!(version("v2").next_compatible(), "v2.1");
        assert_eq!(version("1.4").next_fix(), "1.4.1");
    }
}
