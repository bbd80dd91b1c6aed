//! Releases: their names, manifests, signatures and archives, and how a registry describes them.

pub mod answers;
pub mod api;
pub mod archive;
pub mod batch;
pub mod build;
mod closure;
mod csar;
pub mod describe;
mod digest;
pub mod family;
mod info;
pub mod keys;
mod linking;
pub mod lock;
mod manifest;
pub mod meta;
pub mod mirror;
mod name;
pub mod portability;
mod release;
pub mod resolve;
pub mod rules;
mod summary;
pub mod tested;
pub mod verdict;
mod version;
pub mod which;

pub use closure::Closure;
pub use csar::Csar;
pub use digest::Digest;
pub use info::{ReleaseInfo, Standing, latest};
pub use linking::link_request;
pub use manifest::{Dependency, FileRecord, Manifest, PackageKind, Role};
pub use name::{InvalidName, PackageName, Prefix, Processor, Query, ReleaseId};
pub use release::Release;
pub use summary::{BindingInfo, SignatureInfo, Summary};
pub use version::{Version, VersionQuery};

/// Why bytes are not an acceptable package, in words for whoever made it.
#[derive(Clone, Debug, thiserror::Error)]
pub enum PackageError {
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    TooLarge(String),
}

/// Why some TOSCA cannot be a release, where no one line of it is at fault.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub message: String,
    pub hint: String,
}

impl Refusal {
    pub fn new(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { message: message.into(), hint: hint.into() }
    }
}

/// Bounds on one package.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub archive_bytes: u64,
    pub unpacked_bytes: u64,
    pub files: usize,
    pub language: tosca::Limits,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            archive_bytes: 100 << 20,
            unpacked_bytes: 512 << 20,
            files: 20_000,
            language: tosca::Limits::default(),
        }
    }
}

impl Limits {
    /// An archive that a registry accepted under higher limits must still open after they are lowered.
    pub fn for_stored() -> Self {
        Self {
            archive_bytes: u64::MAX,
            unpacked_bytes: u64::MAX,
            files: usize::MAX,
            ..Self::default()
        }
    }

    pub fn check_archive(&self, bytes: u64) -> Result<(), PackageError> {
        if bytes <= self.archive_bytes {
            return Ok(());
        }
        Err(PackageError::TooLarge(format!(
            "the archive is larger than the upload limit of {}",
            size(self.archive_bytes)
        )))
    }

    pub fn check_contents(&self, files: usize, bytes: u64) -> Result<(), PackageError> {
        Err(PackageError::TooLarge(if files > self.files {
            format!("the package has more than the limit of {} files", self.files)
        } else if bytes > self.unpacked_bytes {
            format!("the package unpacks to more than the limit of {}", size(self.unpacked_bytes))
        } else {
            return Ok(());
        }))
    }
}

fn size(bytes: u64) -> String {
    if bytes.is_multiple_of(1 << 20) {
        format!("{} MiB", bytes >> 20)
    } else {
        format!("{bytes} bytes")
    }
}

/// Refuses a stored format that a later toscapkg wrote.
pub fn check_format(what: &str, found: u64, known: u64) -> Result<(), PackageError> {
    if (1..=known).contains(&found) {
        return Ok(());
    }
    let message = format!(
        "{what} has format version {found}, and this toscapkg reads up to version {known}: upgrade toscapkg"
    );
    Err(PackageError::Invalid(message))
}

/// Parses JSON that has a `format`. That is read first, since a later format may have any shape.
pub fn parse_versioned<T: serde::de::DeserializeOwned>(
    what: &str,
    json: &[u8],
    known: u64,
) -> Result<T, PackageError> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        format: u64,
    }
    let invalid = |error| PackageError::Invalid(format!("{what} is not valid: {error}"));
    check_format(what, serde_json::from_slice::<Versioned>(json).map_err(invalid)?.format, known)?;
    serde_json::from_slice(json).map_err(invalid)
}

/// Gives a type that has `FromStr` and `Display` the form of a string in JSON, TOML and OpenAPI.
macro_rules! as_string {
    ($($name:ty),*) => {$(
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }

        impl utoipa::PartialSchema for $name {
            fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
                <String as utoipa::PartialSchema>::schema()
            }
        }

        impl utoipa::ToSchema for $name {}
    )*};
}

as_string!(PackageName, Prefix, Processor, Query, ReleaseId, Version, Digest, keys::PublicKey);
