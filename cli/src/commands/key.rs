use std::path::PathBuf;

use package::Prefix;
use package::api::{self, KeyRevocation, NewKey};
use package::keys::PublicKey;
use serde_json::json;
use workspace::{Client, Home, Method};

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
    },
    /// List your account's keys
    #[command(after_help = "Example:\n  toscapkg key list")]
    List,
    /// Replace your own key by a new one that it vouches for; its releases stay valid
    #[command(after_help = "Example:\n  toscapkg key rotate")]
    Rotate,
    /// Stop a key from signing new releases
    #[command(after_help = "Example:\n  toscapkg key revoke old.pub --compromised")]
    Revoke {
        /// A fingerprint, or a key's file
        key: String,
        /// Someone else may have it: flag its releases, so that `link` refuses them
        #[arg(long)]
        compromised: bool,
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
            Action::Add { file, key, account } => {
                list(vec![add(&Client::require(global)?, file, &key, account)?])
            }
            Action::List => list(Client::require(global)?.get("/api/v1/keys", &[])?),
            Action::Rotate => list(vec![rotate(&Client::require(global)?)?]),
            Action::Revoke { key, compromised } => {
                list(vec![revoke(&Client::require(global)?, fingerprint(&key)?, compromised)?])
            }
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

/// The new key is on disk before the registry hears of it, so a run that was cut off can be repeated.
fn rotate(client: &Client) -> Outcome<api::Key> {
    let path = signing::default_path()?;
    let old = signing::read(&path)?;
    let passphrase = old
        .is_locked()
        .then(|| signing::passphrase("Passphrase of the signing key: "))
        .transpose()?;
    let old =
        passphrase.as_deref().map(|passphrase| old.unlock(passphrase)).transpose()?.unwrap_or(old);
    let next = path.with_added_extension("next");
    let new = if next.exists() {
        signing::read(&next)?
    } else {
        signing::create(&next, passphrase.as_deref())?
    }
    .public();
    let added = client.send(
        Method::POST,
        "/api/v1/keys",
        &NewKey { endorsement: Some(old.endorse(&new)?), key: new, account: None },
    )?;
    revoke(client, old.public().fingerprint(), false)?;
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
