//! Work done straight on a registry's storage, whether or not a server is running on it.

mod export;
mod format;
mod fsck;
mod import;
mod prune;

use std::path::Path;

pub use format::Contents;
pub use fsck::{Fault, Findings};
pub use prune::Pruning;

use crate::blobs::Blobs;
use crate::config::Storage;
use crate::error::{ApiError, StartError};
use crate::store::{Database, feed, tokens};

/// Told how many releases are done, and of how many.
pub type Progress<'a> = &'a dyn Fn(u64, u64);

/// Why maintenance stopped, in words for the operator.
#[derive(Debug)]
pub struct Stopped {
    pub message: String,
    pub hint: String,
    /// What was given is at fault, and not the machine or the database.
    pub is_refusal: bool,
}

impl Stopped {
    fn refusal(message: impl Into<String>, hint: &str) -> Self {
        Self { message: message.into(), hint: hint.to_owned(), is_refusal: true }
    }

    fn cannot(action: &str, path: &Path) -> impl Fn(std::io::Error) -> Self {
        move |error| Self {
            message: format!("cannot {action} `{}`: {error}", path.display()),
            hint: "check the path, its permissions and the disk's free space".to_owned(),
            is_refusal: false,
        }
    }
}

const SAME_STORAGE: &str =
    "pass the `--data`, `--database-url` and `--packages-url` that `toscapkg serve` has";

impl From<StartError> for Stopped {
    fn from(error: StartError) -> Self {
        Self { message: error.to_string(), hint: SAME_STORAGE.to_owned(), is_refusal: false }
    }
}

impl From<ApiError> for Stopped {
    fn from(error: ApiError) -> Self {
        StartError::from(error).into()
    }
}

impl From<sqlx::Error> for Stopped {
    fn from(error: sqlx::Error) -> Self {
        ApiError::from(error).into()
    }
}

pub struct Maintenance {
    database: Database,
    blobs: Blobs,
}

impl Maintenance {
    /// Refuses storage that no registry has used, which is most likely a slip.
    pub async fn open(storage: &Storage) -> Result<Self, Stopped> {
        let absent = |place: &str| {
            Stopped::refusal(format!("there is no registry in {place}"), SAME_STORAGE)
        };
        if storage.database_url.is_none() && !storage.sqlite_file().exists() {
            return Err(absent(&format!("`{}`", storage.data.display())));
        }
        let opened = Self::create(storage).await?;
        if feed::generation(&opened.database).await? == 0 {
            return Err(absent("that database"));
        }
        Ok(opened)
    }

    async fn create(storage: &Storage) -> Result<Self, Stopped> {
        Ok(Self { database: Database::open(storage).await?, blobs: Blobs::open(storage)? })
    }

    /// A new token of the first admin.
    pub async fn recover(&self) -> Result<String, Stopped> {
        Ok(tokens::for_operator(&self.database, None).await?)
    }
}
