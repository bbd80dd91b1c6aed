use package::{PackageKind, Query, ReleaseId, ReleaseInfo, Standing};
use serde_json::json;
use workspace::Client;

use crate::failure::{Failure, Outcome};
use crate::options::Global;
use crate::output;

#[derive(clap::Args)]
#[command(after_help = "Example:
  toscapkg info com.example.text
  toscapkg info com.example.text:1.0 --format json")]
pub struct Info {
    /// Without a version, the latest
    #[arg(value_name = "NAME[:VERSION]")]
    query: Query,
}

impl Info {
    pub fn run(self, global: &Global) -> Outcome {
        let client = Client::require(global)?;
        let list = client.versions(&self.query.name)?;
        let pick =
            |hides_yanked: bool| {
                self.query.version.pick(list.versions.iter().map(|entry| {
                    (&entry.version, hides_yanked && entry.yanked, entry.version.clone())
                }))
            };
        let all = list
            .versions
            .iter()
            .map(|entry| {
                format!("{}{}", entry.version, if entry.yanked { " (yanked)" } else { "" })
            })
            .collect::<Vec<_>>()
            .join(", ");
        let version = pick(true).or_else(|| pick(false)).ok_or_else(|| {
            Failure::input(format!("no release matches `{}`", self.query))
                .hint(format!("its versions are: {all}"))
        })?;
        let id = ReleaseId { name: list.name.clone(), version };
        let detail = client.release(&id)?;
        let mut result = json!(detail);
        result["versions"] = json!(list.versions);
        global.format.print(&result, |_| {
            let release = &detail.release;
            let processor = release
                .processor
                .as_ref()
                .map_or_else(String::new, |processor| format!(" for {processor}"));
            output::data(
                format!("{id} ({}{processor})\n{}", release.kind, release.description).trim_end(),
            );
            let notice =
                |is_set: bool, text: &str| if is_set { text.to_owned() } else { String::new() };
            let bundles = detail.bundles.iter().filter(|bundle| !bundle.yanked);
            let bundles = bundles.map(|bundle| {
                format!(
                    "{}{}",
                    bundle.id,
                    notice(bundle.standing == Standing::ThirdParty, " (third party)")
                )
            });
            let rows = [
                (
                    "compromised",
                    notice(
                        release.compromised,
                        "the key that signed it was revoked as compromised",
                    ),
                ),
                (
                    "yanked",
                    notice(release.yanked, "only exact imports and lock files still get it"),
                ),
                ("deprecated", release.deprecated.clone().unwrap_or_default()),
                ("breaking", notice(release.allowed_breaking, "published with --allow-breaking")),
                ("versions", all),
                ("digest", release.digest.to_string()),
                (
                    "publisher",
                    format!("{}{}", release.publisher, notice(release.mirrored, " (mirrored)")),
                ),
                ("signer", release.signer.clone()),
                ("published", release.published_at.clone()),
                (
                    "dependencies",
                    release
                        .dependencies
                        .iter()
                        .map(|dependency| dependency.id().to_string())
                        .collect::<Vec<_>>()
                        .join(", "),
                ),
                ("bundles", bundles.collect::<Vec<_>>().join(", ")),
                ("tested", tested(release)),
                ("documentation", client.page_url(&id)),
            ];
            output::table(
                rows.into_iter()
                    .filter(|(_, value)| !value.is_empty())
                    .map(|(label, value)| [format!("  {label}"), value]),
            );
        });
        Ok(())
    }
}

/// Empty unless it is a bundle.
fn tested(release: &ReleaseInfo) -> String {
    let results = release.tested.as_ref().and_then(|signed| signed.parse().ok());
    let passed =
        results.iter().flat_map(|results| &results.contracts).flat_map(|each| &each.passed);
    match passed.map(|signature| signature.cases as usize).sum() {
        _ if release.kind != PackageKind::Bundle => String::new(),
        0 => "not tested".to_owned(),
        cases => {
            format!("{} passed, by its publisher's word", output::count(cases, "function case"))
        }
    }
}
