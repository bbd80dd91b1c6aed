mod copying;
mod selection;
mod target;

use std::collections::{BTreeMap, BTreeSet};

use package::mirror::{MirrorRecord, MirrorStatus};
use package::{Limits, Processor, Query, ReleaseId};
use serde_json::json;
use workspace::{Address, Client, Home};

use crate::failure::{Failure, Outcome, Status};
use crate::options::{Global, LimitOptions};
use crate::output::{self, Format};
use crate::signing::KeyOption;
use target::Target;

#[derive(clap::Args)]
#[command(after_help = "Example:
  toscapkg mirror com.example.blog --from https://tosca.example.com --to https://tosca.internal
  toscapkg mirror com.example.blog:1.0 --processor ubicity --to usb/tosca
  toscapkg mirror --from usb/tosca

A folder becomes a static registry, whose index your key signs.
A server as the target needs an admin's token. Each registry gets only its own: TOSCAPKG_FROM_TOKEN or
TOSCAPKG_TO_TOKEN, or else the one from `login`. TOSCAPKG_TOKEN goes only to --registry.")]
#[command(group(clap::ArgGroup::new("ends").args(["from", "to"]).required(true).multiple(true)))]
pub struct Mirror {
    /// A name alone stands for every version, and a range for every match [default: everything]
    #[arg(value_name = "NAME[:VERSION]")]
    profiles: Vec<Query>,
    /// The source [default: --registry]
    #[arg(long, value_name = "URL|DIR")]
    from: Option<String>,
    /// The target [default: --registry]
    #[arg(long, value_name = "URL|DIR")]
    to: Option<String>,
    /// For a folder: the URL that it will be hosted at, which the files that compilers import need
    #[arg(long, value_name = "URL", value_parser = Address::of_url, requires = "to")]
    public_url: Option<Address>,
    #[command(flatten)]
    key: KeyOption,
    /// Copy only this processor's bundles; it may repeat, and `portable` copies none [default: all]
    #[arg(long = "processor", value_name = "P")]
    processors: Vec<Processor>,
    #[command(flatten)]
    limits: LimitOptions,
}

struct Run {
    source: Client,
    target: Target,
    limits: Limits,
    format: Format,
    done: Vec<serde_json::Value>,
    failures: Vec<serde_json::Value>,
    failed: BTreeSet<ReleaseId>,
    /// Those that one side has removed, and those that need them.
    skipped: BTreeSet<ReleaseId>,
    /// What the target made of the yanked releases, which are offered first.
    yanks: BTreeMap<ReleaseId, MirrorStatus>,
}

/// `text` is a URL or a folder. The registry gets only its own token.
fn client(text: Option<&str>, token_variable: &str, global: &Global) -> Outcome<Client> {
    let address = match text {
        Some(path) if !path.contains("://") => Address::of_folder(path.as_ref()),
        Some(url) if !global.offline => url.parse(),
        _ => Ok(Client::require(global)?.address),
    };
    let address = address.map_err(Failure::usage)?;
    let own = std::env::var(token_variable).ok().filter(|token| !token.trim().is_empty());
    let usual = Client::configured(global)?.filter(|usual| usual.address.is_same(&address));
    Ok(match (own, usual) {
        (None, Some(usual)) => usual,
        (own, _) => {
            let stored = Home::locate()?.credentials()?.token(&address).cloned();
            Client::new(address, own.or(stored))
        }
    })
}

impl Mirror {
    pub fn run(self, global: &Global) -> Outcome {
        let source = client(self.from.as_deref(), "TOSCAPKG_FROM_TOKEN", global)?;
        let target = client(self.to.as_deref(), "TOSCAPKG_TO_TOKEN", global)?;
        let address = target.address.clone();
        Target::require_access(&target, self.public_url.as_ref())?;
        let records = selection::select(&source, &self.profiles, &self.processors)?;
        let target =
            Target::open(target, self.public_url.as_ref(), &self.key, self.limits.limits())?;
        let (done, failures, failed, skipped, yanks) = Default::default();
        let mut run = Run {
            source,
            target,
            limits: self.limits.limits(),
            format: global.format,
            done,
            failures,
            failed,
            skipped,
            yanks,
        };
        let copied = run.copy_all(&records);
        run.target.finish().and(copied)?;
        global.format.print(&json!({"packages": run.done, "failed": run.failures}), |_| {});
        let total = output::count(records.len(), "release");
        if !run.failed.is_empty() {
            return Err(Failure::input(format!(
                "{} of {total} could not be mirrored",
                run.failed.len()
            ))
            .hint(
                "mend those, and run the same command again: what is there already is passed over",
            )
            .after_output());
        }
        output::status("Mirrored", format_args!("{total} to {address}"));
        Ok(())
    }
}

impl Run {
    /// `records` has dependencies first.
    fn copy_all(&mut self, mut records: &[MirrorRecord]) -> Outcome {
        self.offer_yanks(records);
        let progress = output::progress("Mirroring", records.len());
        while !records.is_empty() {
            let group;
            (group, records) = records.split_at(copying::group_size(records));
            for (record, copied) in self.start(group) {
                progress.set_message(record.id.to_string());
                let result = self.finish(record, copied);
                progress.suspend(|| self.tell(record, result))?;
                progress.inc(1);
            }
        }
        Ok(())
    }

    fn tell(&mut self, record: &MirrorRecord, result: Outcome<&str>) -> Outcome {
        let id = record.id.clone();
        let lacking = record.dependencies.iter().find(|each| self.skipped.contains(each));
        match result {
            Ok(status) => {
                if self.format == Format::Text {
                    output::data(format_args!("{status} {id}"));
                }
                self.done.push(json!({
                    "name": id.name, "version": id.version, "digest": record.digest,
                    "status": status,
                }));
            }
            Err(failure) if failure.status != Status::Faults => return Err(failure.about(id)),
            Err(failure) if failure.is_removed() || lacking.is_some() => {
                let needs = lacking.map(|lacking| format!("it needs {lacking}"));
                let reason = needs.as_ref().unwrap_or(&failure.message);
                output::warning(format_args!("{id} is skipped: {reason}"));
                self.skipped.insert(id);
            }
            Err(failure) => {
                self.failures.push(json!({"package": id, "error": failure.json()}));
                failure.about(&id).print();
                self.failed.insert(id);
            }
        }
        Ok(())
    }
}
