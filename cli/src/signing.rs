//! Finds, unlocks or creates the key that signs releases.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use package::keys::{PublicKey, SigningKey};
use workspace::fs::{self, Readers};
use workspace::{Folder, Home};

use crate::failure::{Failure, IoContext, Outcome};
use crate::output;

const KEY_VARIABLE: &str = "TOSCAPKG_KEY";
const PASSPHRASE_VARIABLE: &str = "TOSCAPKG_KEY_PASSPHRASE";

#[derive(clap::Args, Clone, Debug, Default)]
pub struct KeyOption {
    /// An OpenSSH Ed25519 private key [default: TOSCAPKG_KEY, or else your own]
    #[arg(long, value_name = "FILE")]
    pub key: Option<PathBuf>,
}

pub fn default_path() -> Outcome<PathBuf> {
    Ok(Home::locate()?.path("keys/id_ed25519"))
}

impl KeyOption {
    /// The key, still locked if it has a passphrase. `None` if the user has none yet.
    pub fn find(&self) -> Outcome<Option<SigningKey>> {
        let variable = std::env::var(KEY_VARIABLE).ok().filter(|value| !value.trim().is_empty());
        match (&self.key, variable) {
            (Some(path), _) => read(path).map(Some),
            (None, Some(path)) if Path::new(&path).is_file() => read(Path::new(&path)).map(Some),
            (None, Some(text)) => parse(&text).map(Some).map_err(|failure| {
                failure.about(KEY_VARIABLE).hint(
                    "set it to the private key's whole text, with its line breaks, \
                     or to that file's path",
                )
            }),
            (None, None) => Some(default_path()?)
                .filter(|path| path.exists())
                .map(|path| read(&path))
                .transpose(),
        }
    }

    pub fn require(&self) -> Outcome<SigningKey> {
        let hint = format!(
            "run `toscapkg key new`, then `toscapkg key add`; in CI, put a private key in {KEY_VARIABLE}"
        );
        self.find()?.ok_or_else(|| Failure::input("you have no signing key").hint(hint))
    }

    /// The key that may sign this folder's index, unlocked. A new registry may come with a new key.
    pub fn for_folder(&self, folder: &Folder) -> Outcome<SigningKey> {
        let key = match folder.signer() {
            None => self.find_or_create()?,
            Some(signer) => self.find()?.ok_or_else(|| {
                let signer = signer.fingerprint();
                Failure::input(format!("you have no signing key, and the registry's is {signer}"))
                    .hint(format!("pass that key with `--key`, or put it in {KEY_VARIABLE}"))
            })?,
        };
        folder.require_key(&key.public())?;
        unlocked(key)
    }

    /// Makes one change to the static registry in `path`, and signs its index.
    pub fn change_folder<T>(
        &self,
        path: &Path,
        change: impl FnOnce(&mut Folder, &SigningKey) -> Outcome<T>,
    ) -> Outcome<T> {
        let mut folder = Folder::open_existing(path, package::Limits::default())?;
        let key = self.for_folder(&folder)?;
        let result = change(&mut folder, &key)?;
        commit(folder, &key)?;
        Ok(result)
    }

    pub fn find_or_create(&self) -> Outcome<SigningKey> {
        if let Some(key) = self.find()? {
            return Ok(key);
        }
        // If another process gets there first, its key is the one that both use.
        create(&default_path()?, None)
            .map(drop)
            .or_else(|failure| self.find()?.map(drop).ok_or(failure))?;
        self.require()
    }
}

/// Writes a static registry's changes, and signs its index.
pub fn commit(folder: Folder, key: &SigningKey) -> Outcome {
    const SHOWN: usize = 20;
    let withheld = folder.commit(key, &Home::locate()?)?;
    if !withheld.is_empty() {
        output::warning(format_args!(
            "left out {} that another key signed, and that could run as a web page on your site",
            output::count(withheld.len(), "file")
        ));
        for (id, path) in withheld.iter().take(SHOWN) {
            output::line(format_args!("  {id}: {path}"));
        }
        output::hint("compilers cannot fetch such files by URL: use `toscapkg link`");
    }
    Ok(())
}

fn read_text(path: &Path) -> Outcome<String> {
    Ok(tosca::yaml::decode(&std::fs::read(path).cannot("read the key", path)?).0.into_owned())
}

pub fn read(path: &Path) -> Outcome<SigningKey> {
    let text = read_text(path)?;
    parse(&text).map_err(|failure| failure.about(path.display()))
}

/// Never quotes `text`, which may be secret.
fn parse(text: &str) -> Outcome<SigningKey> {
    let fault = if text.trim_start().starts_with("ssh-") {
        "this is a public key, and signing needs the private one"
    } else if !text.contains("PRIVATE KEY") {
        "not an OpenSSH private key"
    } else if !text.trim().contains('\n') {
        "the key has lost its line breaks"
    } else {
        return Ok(SigningKey::parse(text)?);
    };
    Err(Failure::input(fault))
}

/// The public key in a `.pub` file or a private key file.
pub fn read_public(path: &Path) -> Outcome<PublicKey> {
    let text = read_text(path)?;
    if text.contains("PRIVATE KEY") {
        read(path).map(|key| key.public())
    } else {
        Ok(text.parse()?)
    }
}

pub fn unlocked(key: SigningKey) -> Outcome<SigningKey> {
    if key.is_locked() {
        Ok(key.unlock(&passphrase("Passphrase of the signing key: ")?)?)
    } else {
        Ok(key)
    }
}

pub fn passphrase(prompt: &str) -> Outcome<String> {
    let missing = || {
        Failure::input("the key needs a passphrase")
            .hint(format!("set {PASSPHRASE_VARIABLE}, or run this in a terminal"))
    };
    let typed =
        || std::io::stdin().is_terminal().then(|| rpassword::prompt_password(prompt).ok())?;
    std::env::var(PASSPHRASE_VARIABLE)
        .ok()
        .or_else(typed)
        .filter(|passphrase| !passphrase.is_empty())
        .ok_or_else(missing)
}

/// Never replaces a key.
pub fn create(path: &Path, passphrase: Option<&str>) -> Outcome<SigningKey> {
    let key = SigningKey::generate()?;
    let file = fs::stage(path, key.export(passphrase)?.as_bytes(), Readers::Owner)
        .cannot("write", path)?;
    file.as_file()
        .sync_all()
        .and_then(|()| file.persist_noclobber(path).map_err(|error| error.error))
        .cannot("create the key", path)?;
    let public = path.with_added_extension("pub");
    std::fs::write(&public, format!("{}\n", key.public())).cannot("write", &public)?;
    output::status(
        "Created",
        format_args!("the signing key {} in {}", key.public().fingerprint(), path.display()),
    );
    Ok(key)
}
