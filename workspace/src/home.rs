//! `TOSCAPKG_HOME`: keys, logins, pinned keys, the signers of static registries, and the download cache.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use package::{PackageName, Prefix};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::fs::{self, FolderLock, Readers};
use crate::{Address, Error, Result};

#[derive(Clone, Debug)]
pub struct Home(pub PathBuf);

#[derive(Default, Serialize, Deserialize)]
pub struct Credentials {
    /// The registry that was last logged in to.
    pub default: Option<String>,
    /// By registry.
    #[serde(default)]
    pub tokens: BTreeMap<String, String>,
}

impl Credentials {
    pub fn token(&self, registry: &Address) -> Option<&String> {
        self.tokens
            .iter()
            .find(|(stored, _)| stored.parse().is_ok_and(|stored| registry.is_same(&stored)))
            .map(|(_, token)| token)
    }
}

/// The fingerprints of the keys that may sign each prefix's releases.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pins {
    #[serde(default)]
    pins: BTreeMap<Prefix, Vec<String>>,
}

impl Pins {
    /// The keys pinned for the longest prefix of `name` that has any.
    pub fn keys_for(&self, name: &PackageName) -> Vec<&str> {
        let covering = self.pins.iter().filter(|(prefix, _)| prefix.covers(name));
        let longest = covering.max_by_key(|(prefix, _)| prefix.len());
        longest.into_iter().flat_map(|(_, keys)| keys).map(String::as_str).collect()
    }
}

/// What a static registry's next index is held against.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SeenIndex {
    /// A fingerprint.
    pub signer: String,
    pub serial: u64,
    /// `None` if the signer was named before any index was seen.
    pub created: Option<u64>,
    pub public_url: Option<String>,
    /// An endorsement cannot be taken back, so the reader must know which keys no longer count.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub revoked: BTreeSet<String>,
}

/// By registry.
type SeenIndexes = BTreeMap<String, SeenIndex>;

impl Home {
    const INDEXES: &str = "registries.toml";
    const CREDENTIALS: &str = "credentials.toml";
    const PINS: &str = "trust.toml";

    pub fn locate() -> Result<Self> {
        let chosen =
            std::env::var_os("TOSCAPKG_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
        let path = chosen.or_else(|| Some(std::env::home_dir()?.join(".toscapkg")));
        path.map(Self)
            .ok_or_else(|| Error::environment("you have no home folder").hint("set TOSCAPKG_HOME"))
    }

    pub fn path(&self, within: &str) -> PathBuf {
        self.0.join(within)
    }

    pub fn credentials(&self) -> Result<Credentials> {
        read_toml(&self.path(Self::CREDENTIALS))
    }

    /// Stores the token, and makes its registry the default.
    pub fn log_in(&self, registry: &Address, token: &str) -> Result<PathBuf> {
        self.update(Self::CREDENTIALS, |credentials: &mut Credentials| {
            let tokens = &mut credentials.tokens;
            tokens
                .retain(|stored, _| !stored.parse().is_ok_and(|stored| registry.is_same(&stored)));
            tokens.insert(registry.to_string(), token.to_owned());
            credentials.default = Some(registry.to_string());
        })
    }

    /// Forgets the token, and that its registry is the default. Tells whether there was one.
    pub fn log_out(&self, registry: &Address) -> Result<bool> {
        if self.credentials()?.token(registry).is_none() {
            return Ok(false);
        }
        let is_own = |stored: &String| stored.parse().is_ok_and(|own| registry.is_same(&own));
        let forget = |credentials: &mut Credentials| {
            credentials.tokens.retain(|stored, _| !is_own(stored));
            credentials.default.take_if(|stored| is_own(stored));
        };
        self.update(Self::CREDENTIALS, forget).map(|_| true)
    }

    pub fn seen_index(&self, registry: &Address) -> Result<Option<SeenIndex>> {
        Ok(read_toml::<SeenIndexes>(&self.path(Self::INDEXES))?.remove(&registry.key()))
    }

    /// Another process may have seen a newer one meanwhile, which then stays.
    pub(crate) fn saw_index(&self, registry: &Address, index: SeenIndex) -> Result<PathBuf> {
        self.update(Self::INDEXES, |all: &mut SeenIndexes| {
            if all.get(&registry.key()).is_none_or(|seen| seen.serial <= index.serial) {
                all.insert(registry.key(), index);
            }
        })
    }

    /// Replaces or forgets what was seen of a static registry, and gives the file that holds it.
    pub fn trust_index(&self, registry: &Address, index: Option<SeenIndex>) -> Result<PathBuf> {
        self.update(Self::INDEXES, |all: &mut SeenIndexes| {
            all.remove(&registry.key());
            all.extend(index.map(|index| (registry.key(), index)));
        })
    }

    pub(crate) fn pins(&self) -> Result<Pins> {
        read_toml(&self.path(Self::PINS))
    }

    /// Adds or removes one pin, and gives the file that holds them.
    pub fn set_pin(&self, prefix: &Prefix, fingerprint: &str, is_pinned: bool) -> Result<PathBuf> {
        self.update(Self::PINS, |Pins { pins }| {
            let keys = pins.entry(prefix.clone()).or_default();
            keys.retain(|key| key != fingerprint);
            keys.extend(is_pinned.then(|| fingerprint.to_owned()));
            pins.retain(|_, keys| !keys.is_empty());
        })
    }

    /// Reads, changes and writes a file while no other process does.
    fn update<T: Serialize + DeserializeOwned + Default>(
        &self,
        name: &str,
        change: impl FnOnce(&mut T),
    ) -> Result<PathBuf> {
        let (path, _held) = (self.path(name), FolderLock::acquire(&self.0)?);
        let mut value = read_toml(&path)?;
        change(&mut value);
        let text = toml::to_string(&value).unwrap_or_default();
        fs::replace(&path, text.as_bytes(), Readers::Owner).map(|()| path)
    }
}

/// An absent file is the default value.
fn read_toml<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    let value = fs::read_if_present(path)?.map(|bytes| parse_toml(&bytes)).transpose();
    Ok(value.map_err(|error| error.about(path.display()))?.unwrap_or_default())
}

pub fn parse_toml<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let (text, _) = tosca::yaml::decode(bytes);
    // The error's own rendering quotes the line, which may hold a token.
    toml::from_str(&text).map_err(|error| {
        let line = error.span().map_or(1, |span| {
            1 + text.as_bytes()[..span.start.min(text.len())]
                .iter()
                .filter(|byte| **byte == b'\n')
                .count()
        });
        Error::input(format!("line {line}: {}", error.message()))
    })
}
