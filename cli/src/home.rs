//! `TOSCAPKG_HOME`: keys, logins, pinned keys and the download cache.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use package::Prefix;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::failure::{Failure, IoContext, Outcome};
use crate::registry::Address;

#[derive(Clone, Debug)]
pub struct Home(PathBuf);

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
    pub pins: BTreeMap<Prefix, Vec<String>>,
}

impl Home {
    const CREDENTIALS: &str = "credentials.toml";
    const PINS: &str = "trust.toml";

    pub fn locate() -> Outcome<Self> {
        let chosen =
            std::env::var_os("TOSCAPKG_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
        let path = chosen.or_else(|| Some(std::env::home_dir()?.join(".toscapkg")));
        path.map(Self).ok_or_else(|| {
            Failure::environment("you have no home folder").hint("set TOSCAPKG_HOME")
        })
    }

    pub fn path(&self, within: &str) -> PathBuf {
        self.0.join(within)
    }

    pub fn credentials(&self) -> Outcome<Credentials> {
        read_toml(&self.path(Self::CREDENTIALS))
    }

    /// Stores the token, and makes its registry the default.
    pub fn log_in(&self, registry: &Address, token: &str) -> Outcome<PathBuf> {
        let mut credentials = self.credentials()?;
        credentials
            .tokens
            .retain(|stored, _| !stored.parse().is_ok_and(|stored| registry.is_same(&stored)));
        credentials.tokens.insert(registry.to_string(), token.to_owned());
        credentials.default = Some(registry.to_string());
        self.write_toml(Self::CREDENTIALS, &credentials)
    }

    pub fn pins(&self) -> Outcome<Pins> {
        read_toml(&self.path(Self::PINS))
    }

    pub fn save_pins(&self, pins: &Pins) -> Outcome<PathBuf> {
        self.write_toml(Self::PINS, pins)
    }

    fn write_toml(&self, name: &str, value: &impl Serialize) -> Outcome<PathBuf> {
        let path = self.path(name);
        staged(&path, toml::to_string(value).unwrap_or_default().as_bytes())?
            .persist(&path)
            .map_err(|error| error.error)
            .cannot("write", &path)?;
        Ok(path)
    }
}

/// An absent file is the default value.
pub fn read_toml<T: DeserializeOwned + Default>(path: &Path) -> Outcome<T> {
    match std::fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(T::default()),
        read => {
            parse_toml(&read.cannot("read", path)?).map_err(|failure| failure.about(path.display()))
        }
    }
}

pub fn parse_toml<T: DeserializeOwned>(bytes: &[u8]) -> Outcome<T> {
    let (text, _) = tosca::yaml::decode(bytes);
    // The error's own rendering quotes the line, which may hold a token.
    toml::from_str(&text).map_err(|error| {
        let line = error.span().map_or(1, |span| {
            1 + text.as_bytes()[..span.start.min(text.len())]
                .iter()
                .filter(|byte| **byte == b'\n')
                .count()
        });
        Failure::input(format!("line {line}: {}", error.message()))
    })
}

/// A complete file beside `path` that only its owner can read, ready to be renamed into place.
pub fn staged(path: &Path, bytes: &[u8]) -> Outcome<tempfile::NamedTempFile> {
    let folder =
        path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder).cannot("create", folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder).cannot("write in", folder)?;
    file.write_all(bytes).cannot("write", path)?;
    Ok(file)
}
