//! The commands that work straight on a registry's storage.

use std::path::PathBuf;

use server::maintenance::{Findings, Maintenance, Pruning, Stopped};
use workspace::{Address, Home};

use crate::commands::serve::{self, StorageOptions};
use crate::failure::{Failure, Outcome};
use crate::options::{Global, LimitOptions};
use crate::output;

#[derive(clap::Subcommand)]
pub enum StorageAction {
    /// Write everything in a registry to a folder, as a backup; the server may be running
    #[command(after_help = "Example:\n  toscapkg admin export backup --data /var/lib/toscapkg")]
    Export {
        /// A new or empty folder
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        #[command(flatten)]
        storage: StorageOptions,
    },
    /// Fill an empty registry from an export, before its server first starts
    #[command(
        after_help = "Example:\n  toscapkg admin import backup --data /srv/toscapkg --database-url postgres://db/toscapkg"
    )]
    Import {
        /// What `admin export` wrote
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        #[command(flatten)]
        storage: StorageOptions,
        #[command(flatten)]
        limits: LimitOptions,
    },
    /// Delete the archives that no release names; the server may be running
    #[command(after_help = "Example:\n  toscapkg admin prune --data /var/lib/toscapkg --dry-run")]
    Prune {
        /// Only list them
        #[arg(long)]
        dry_run: bool,
        /// Go on even if they are most of the archives, as they would be with the wrong database
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        storage: StorageOptions,
    },
    /// Verify every stored release and its signature against the database
    #[command(after_help = "Example:\n  toscapkg admin fsck --data /var/lib/toscapkg")]
    Fsck(StorageOptions),
    /// Make a new admin token and log in with it; this needs the database, and no token
    #[command(
        after_help = "Example:\n  toscapkg admin recover --data /var/lib/toscapkg --registry https://tosca.example.com

Without --registry, the login is for the registry on this machine. `--format json` also prints the token."
    )]
    Recover(StorageOptions),
}

impl From<Stopped> for Failure {
    fn from(Stopped { message, hint, is_refusal }: Stopped) -> Self {
        if is_refusal { Self::input(message) } else { Self::environment(message) }.hint(hint)
    }
}

fn progress(verb: &'static str) -> impl Fn(u64, u64) {
    let bar = output::progress(verb, 0);
    move |done, total| {
        bar.set_length(total);
        bar.set_position(done);
    }
}

async fn open(storage: &StorageOptions) -> Outcome<Maintenance> {
    Ok(Maintenance::open(&storage.storage()?).await?)
}

impl StorageAction {
    pub fn run(self, global: &Global) -> Outcome {
        serve::runtime()?.block_on(async {
            let (verb, way, folder, contents) = match &self {
                Self::Fsck(storage) => {
                    let findings = open(storage).await?.fsck(&progress("Verifying")).await?;
                    return report(&findings, global);
                }
                &Self::Prune { dry_run, force, ref storage } => {
                    return prune(&open(storage).await?, Pruning { dry_run, force }, global).await;
                }
                Self::Recover(storage) => return recover(&open(storage).await?, global).await,
                Self::Export { folder, storage } => {
                    let contents =
                        open(storage).await?.export(folder, &progress("Exporting")).await?;
                    ("Exported", "to", folder, contents)
                }
                Self::Import { folder, storage, limits } => {
                    let contents = Maintenance::import(
                        &storage.storage()?,
                        (folder, limits.limits()),
                        &progress("Importing"),
                    )
                    .await?;
                    ("Imported", "from", folder, contents)
                }
            };
            let releases = output::count(contents.releases as usize, "release");
            output::status(
                verb,
                format_args!(
                    "{releases}, with the accounts and the audit log, {way} {}",
                    folder.display()
                ),
            );
            global.format.print(&contents, |_| {});
            Ok(())
        })
    }
}

fn report(findings: &Findings, global: &Global) -> Outcome {
    global.format.print(findings, |findings| {
        findings
            .faults
            .iter()
            .for_each(|fault| output::data(format_args!("{}: {}", fault.release, fault.problem)));
    });
    let checked = output::count(findings.checked as usize, "release");
    if findings.orphans > 0 {
        let orphans = output::count(findings.orphans, "archive");
        output::hint(format_args!("no release names {orphans}: see `toscapkg admin prune`"));
    }
    if findings.faults.is_empty() {
        output::status("Verified", checked);
        return Ok(());
    }
    Err(Failure::input(format!("{} of {checked} failed", findings.faults.len()))
        .hint("copy each archive back from the `packages` folder of an export, or import the export into a new registry")
        .after_output())
}

async fn prune(registry: &Maintenance, pruning: Pruning, global: &Global) -> Outcome {
    let paths = registry.prune(pruning).await?;
    global.format.print(&paths, |paths| paths.iter().for_each(output::data));
    let verb = if pruning.dry_run { "Would delete" } else { "Deleted" };
    output::status(verb, output::count(paths.len(), "archive"));
    Ok(())
}

async fn recover(registry: &Maintenance, global: &Global) -> Outcome {
    let home = Home::locate()?;
    // The last login may be for some other registry, which must never be sent this token.
    let local =
        home.credentials()?.default.and_then(|url| url.parse().ok()).filter(Address::is_loopback);
    let usual = || format!("http://{}", serve::USUAL_ADDRESS).parse().map_err(Failure::usage);
    let address = global.registry.clone().or(local).map_or_else(usual, Ok)?;
    let token = registry.recover().await?;
    let path = home.log_in(&address, &token)?;
    output::status(
        "Logged in",
        format_args!("to {address} as admin, with a new token in {}", path.display()),
    );
    output::hint("earlier tokens still work: see `toscapkg admin token list`");
    global
        .format
        .print(&serde_json::json!({"registry": address.to_string(), "token": token}), |_| {});
    Ok(())
}
