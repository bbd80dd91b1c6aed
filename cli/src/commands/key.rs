use std::path::{Path, PathBuf};

use package::Prefix;
use package::api::{self, KeyRevocation, NewKey};
use package::keys::{PublicKey, SigningKey};
use serde_json::json;
use workspace::{Client, Folder, Home, Method, SeenIndex};

use super::verify::fingerprint;
use crate::failure::{Failure, IoContext, Outcome};
use crate::options::Global;
use crate::output;
use crate::signing::{self, KeyOption};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  toscapkg key new && toscapkg key add")]
pub struct Key {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Create a signing key; an existing one is never replaced
    #[command(after_help = "Example:\n  toscapkg key new --passphrase")]
    New {
        /// Where to write it [default: your own key, in TOSCAPKG_HOME]
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
        /// Protect it with a passphrase, which is asked for or taken from TOSCAPKG_KEY_PASSPHRASE
        #[arg(long)]
        passphrase: bool,
    },
    /// Print your public key and its fingerprint
    #[command(after_help = "Example:\n  toscapkg key show")]
    Show(KeyOption),
    /// Register a key with your account; any but the first needs a present key's signature, or an admin
    #[command(after_help = "Example:\n  toscapkg key add\n  toscapkg key add ci.pub")]
    Add {
        /// The key to add, public or private; your own key then vouches for it [default: your own key]
        file: Option<PathBuf>,
        #[command(flatten)]
        key: KeyOption,
        /// For an admin: the account that gets the key
        #[arg(long)]
        account: Option<String>,
        /// Let the key take over the static registry in this folder
        #[arg(long, value_name = "DIR", requires = "file", conflicts_with = "account")]
        to: Option<PathBuf>,
    },
    /// List your account's keys
    #[command(after_help = "Example:\n  toscapkg key list")]
    List,
    /// Replace your own key by a new one that it vouches for; its releases stay valid
    #[command(after_help = "Example:\n  toscapkg key rotate")]
    Rotate {
        /// For the static registry in this folder
        #[arg(long, value_name = "DIR")]
        to: Option<PathBuf>,
    },
    /// Stop a key from signing new releases
    #[command(after_help = "Example:\n  toscapkg key revoke old.pub --compromised")]
    Revoke {
        /// A fingerprint, or a key's file
        key: String,
        /// Someone else may have it: flag its releases, so that `link` refuses them
        #[arg(long)]
        compromised: bool,
        /// For the static registry in this folder
        #[arg(long, value_name = "DIR")]
        to: Option<PathBuf>,
    },
    /// Accept releases under a prefix only from this key, or one that follows from it
    #[command(after_help = "Example:\n  toscapkg key pin com.example example.pub")]
    Pin {
        /// Such as com.example
        prefix: Prefix,
        /// A fingerprint, or a public key's file
        key: String,
        /// Remove the pin
        #[arg(long)]
        undo: bool,
    },
    /// Accept a static registry's index only from this key, or one that follows from it
    #[command(
        after_help = "Example:\n  toscapkg key trust owner.pub --registry https://example.github.io/tosca"
    )]
    Trust {
        /// A fingerprint, or a public key's file
        key: String,
    },
    /// Forget who signed a static registry's index, and how new it was
    #[command(
        after_help = "Example:\n  toscapkg key forget --registry https://example.github.io/tosca"
    )]
    Forget,
}

impl Key {
    pub fn run(self, global: &Global) -> Outcome {
        let show = |key: PublicKey| {
            global.format.print(&json!({"key": key, "fingerprint": key.fingerprint()}), |_| {
                output::data(format_args!("{key} {}", key.fingerprint()))
            });
        };
        let list = |keys: Vec<api::Key>| {
            let row = |key: &api::Key| {
                [
                    key.fingerprint.clone(),
                    key.account.clone(),
                    json!(key.state).as_str().unwrap_or_default().to_owned(),
                ]
            };
            global.format.print(&keys, |keys| match keys.is_empty() {
                true => {
                    output::line("Your account has no key yet; `toscapkg key add` registers one.")
                }
                false => output::headed_table(["key", "account", "state"], keys.iter().map(row)),
            });
        };
        match self.action {
            Action::New { out, passphrase } => {
                let file = out.as_ref().map(|out| format!(" {}.pub", out.display()));
                let path = out.map_or_else(signing::default_path, Ok)?;
                if path.exists() {
                    return Err(Failure::input(format!("`{}` exists already", path.display()))
                        .hint(
                            "`toscapkg key rotate` replaces your key; `--out FILE` makes another",
                        ));
                }
                let passphrase = passphrase
                    .then(|| signing::passphrase("Passphrase for the new key: "))
                    .transpose()?;
                show(signing::create(&path, passphrase.as_deref())?.public());
                output::hint(format_args!(
                    "to publish with it, register it: `toscapkg key add{}`",
                    file.unwrap_or_default()
                ));
            }
            Action::Show(key) => show(key.require()?.public()),
            Action::Add { file: Some(file), key, to: Some(path), .. } => {
                let new = signing::read_public(&file)?;
                list(vec![key.change_folder(&path, |folder, own| {
                    let endorsement =
                        (own.public() != new).then(|| own.endorse(&new)).transpose()?;
                    Ok(folder.add_key(new, endorsement)?)
                })?])
            }
            Action::Add { file, key, account, .. } => {
                list(vec![add(&Client::require(global)?, file, &key, account)?])
            }
            Action::List => list(Client::require(global)?.get("/api/v1/keys", &[])?),
            Action::Rotate { to: Some(path) } => list(vec![rotate_in_folder(&path)?]),
            Action::Rotate { to: None } => list(vec![rotate_on_server(&Client::require(global)?)?]),
            Action::Revoke { key, compromised, to: Some(path) } => {
                list(vec![revoke_in_folder(&path, &fingerprint(&key)?, compromised)?])
            }
            Action::Revoke { key, compromised, to: None } => {
                list(vec![revoke(&Client::require(global)?, fingerprint(&key)?, compromised)?])
            }
            Action::Trust { key } => trust(global, Some(fingerprint(&key)?))?,
            Action::Forget => trust(global, None)?,
            Action::Pin { prefix, key, undo } => pin(prefix, fingerprint(&key)?, undo)?,
        }
        Ok(())
    }
}

fn add(
    client: &Client,
    file: Option<PathBuf>,
    own: &KeyOption,
    account: Option<String>,
) -> Outcome<api::Key> {
    let key = match &file {
        Some(file) => signing::read_public(file)?,
        None => own.require()?.public(),
    };
    // `key add --key NEW` is vouched for by the default key, and `key add NEW --key OLD` by OLD.
    let present = if file.is_some() { own.find()? } else { KeyOption::default().find()? };
    let present = present
        .filter(|present| present.public() != key && account.is_none())
        .map(signing::unlocked)
        .transpose()?;
    let endorsement = present.map(|present| present.endorse(&key)).transpose()?;
    Ok(client.send(Method::POST, "/api/v1/keys", &NewKey { key, endorsement, account })?)
}

fn revoke(client: &Client, fingerprint: String, compromised: bool) -> Outcome<api::Key> {
    let revocation = KeyRevocation { fingerprint, compromised };
    Ok(client.send(Method::POST, "/api/v1/keys/revoke", &revocation)?)
}

fn revoke_in_folder(path: &Path, fingerprint: &str, compromised: bool) -> Outcome<api::Key> {
    KeyOption::default().change_folder(path, |folder, own| {
        if own.public().fingerprint() == fingerprint {
            let rotate = format!("replace it first: `toscapkg key rotate --to {}`", path.display());
            return Err(Failure::input("that key signs the registry's index").hint(rotate));
        }
        Ok(folder.revoke_key(fingerprint, compromised)?)
    })
}

fn rotate_on_server(client: &Client) -> Outcome<api::Key> {
    rotate(|old, new| {
        let (key, endorsement) = (new.public(), Some(old.endorse(&new.public())?));
        let request = NewKey { key, endorsement, account: None };
        let added = client.send(Method::POST, "/api/v1/keys", &request)?;
        revoke(client, old.public().fingerprint(), false).map(|_| added)
    })
}

fn rotate_in_folder(path: &Path) -> Outcome<api::Key> {
    let mut folder = Folder::open_existing(path, package::Limits::default())?;
    rotate(|old, new| {
        // A run that was cut off may have signed with the new key already.
        if folder.signer() != Some(&new.public()) {
            folder.require_key(&old.public())?;
        }
        let added = folder.add_key(new.public(), Some(old.endorse(&new.public())?))?;
        folder.add_key(old.public(), None)?;
        folder.revoke_key(&old.public().fingerprint(), false)?;
        signing::commit(folder, new)?;
        Ok(added)
    })
}

/// The new key is on disk before the registry hears of it, so a run that was cut off can be repeated.
fn rotate(
    announce: impl FnOnce(&SigningKey, &SigningKey) -> Outcome<api::Key>,
) -> Outcome<api::Key> {
    let path = signing::default_path()?;
    let old = signing::read(&path)?;
    let passphrase = old
        .is_locked()
        .then(|| signing::passphrase("Passphrase of the signing key: "))
        .transpose()?;
    let unlocked = |key: SigningKey| match passphrase.as_deref().filter(|_| key.is_locked()) {
        Some(passphrase) => key.unlock(passphrase),
        None => Ok(key),
    };
    let (old, next) = (unlocked(old)?, path.with_added_extension("next"));
    let new = if next.exists() {
        unlocked(signing::read(&next)?)?
    } else {
        signing::create(&next, passphrase.as_deref())?
    };
    let added = announce(&old, &new)?;
    let kept = path.with_added_extension(format!(
        "retired-{}",
        &package::Digest::of(old.public().to_string()).hex()[..8]
    ));
    std::fs::copy(&path, &kept)
        .and_then(|_| std::fs::rename(&next, &path))
        .cannot("replace", &path)?;
    std::fs::rename(next.with_added_extension("pub"), path.with_added_extension("pub"))
        .cannot("replace the public key of", &path)?;
    output::status("Rotated", format_args!("your key; the old one is kept in {}", kept.display()));
    Ok(added)
}

fn pin(prefix: Prefix, fingerprint: String, undo: bool) -> Outcome {
    let path = Home::locate()?.set_pin(&prefix, &fingerprint, !undo)?;
    output::status(
        if undo { "Unpinned" } else { "Pinned" },
        format_args!("{fingerprint} for {prefix}, in {}", path.display()),
    );
    Ok(())
}

fn trust(global: &Global, signer: Option<String>) -> Outcome {
    let unnamed = || Failure::usage("no registry was named").hint("pass `--registry URL`");
    let (registry, home) = (global.registry.as_ref().ok_or_else(unnamed)?, Home::locate()?);
    // Naming the present signer again must not let an older index in.
    let seen = home.seen_index(registry)?.filter(|seen| Some(&seen.signer) == signer.as_ref());
    let trusted = signer.clone().map(|signer| SeenIndex { signer, ..seen.unwrap_or_default() });
    let file = home.trust_index(registry, trusted)?;
    match signer {
        Some(signer) => output::status(
            "Trusted",
            format_args!("{signer} for {registry}, in {}", file.display()),
        ),
        None => output::status("Forgot", format_args!("the index of {registry}")),
    }
    Ok(())
}
