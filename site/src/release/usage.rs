//! The imports and commands that an overview offers. Each is one that works.

use package::{PackageKind, ReleaseId, Role};
use tosca::yaml::{Node, emit};

use super::Pages;
use super::matrix::{Matrix, Verdict};
use super::snippet::pair;
use crate::frame::copyable;
use crate::html::Html;
use crate::{neighbours, text};

/// One way to use the release.
pub struct Usage {
    pub title: String,
    pub hint: &'static str,
    pub code: Html,
}

impl Pages<'_> {
    /// A release that is yanked or compromised is recommended in no way.
    fn is_withdrawn(&self) -> bool {
        self.around.info.yanked || self.around.info.compromised
    }

    pub(super) fn usages(&self, verdicts: &[Verdict]) -> Vec<Usage> {
        if self.is_withdrawn()
            || self.is_normative()
            || !self.matrix().portable.obstacles.is_empty()
        {
            return Vec::new();
        }
        let yaml = |import| {
            copyable("import", text::source::yaml(&emit(&pair("imports", Node::list([import])))))
        };
        let has_name = !self.is_imported_by_url();
        let working = verdicts.iter().filter(|each| each.links() && each.linking.named.is_none());
        let processors: Vec<&str> =
            working.map(|each| &*each.linking.processor).chain(["portable"]).collect();
        let linked = Usage {
            title: "By link".to_owned(),
            hint: "Writes a verified folder that needs no registry.",
            code: self
                .command(&format!("link {} --processor {} --out linked", self.id, processors[0])),
        };
        if self.around.info.kind == PackageKind::Service {
            let pulled = Usage {
                title: "By pull".to_owned(),
                hint: "Verifies it and unpacks it, for you to edit.",
                code: self.command(&format!("pull {} --out {}", self.id, self.id.name)),
            };
            return vec![linked, pulled];
        }
        let by_name = has_name.then(|| Usage {
            title: "By name".to_owned(),
            hint: "For toscapkg, and for processors that keep a catalogue of profiles.",
            code: yaml(self.import()),
        });
        let by_url = processors.iter().filter_map(|processor| {
            let url = Node::string(&self.import_url(processor)?);
            Some(Usage {
                title: format!("By URL: {processor}"),
                hint: match *processor {
                    "portable" => "For any compiler. It links in no bundle.",
                    _ => "For an unmodified compiler, with this processor's implementations linked in.",
                },
                code: yaml(if has_name { self.namespaced("url", url) } else { url }),
            })
        });
        by_name.into_iter().chain(by_url).chain([linked]).collect()
    }

    fn command(&self, arguments: &str) -> Html {
        let registry = self.links.public_url().map(|url| format!(" --registry {url}"));
        let command = format!("toscapkg {arguments}{}", registry.unwrap_or_default());
        copyable("command", Html::escaped(&command))
    }

    pub(super) fn bundle_usages(&self) -> Vec<Usage> {
        const MOST_CONTRACTS: usize = 8;
        let contracts = self.dependencies(&Role::Implements).into_iter().take(MOST_CONTRACTS);
        contracts.filter(|_| !self.is_withdrawn()).filter_map(|id| self.bundle_usage(&id)).collect()
    }

    fn bundle_usage(&self, contract: &ReleaseId) -> Option<Usage> {
        let (info, families) = (&self.around.info, &self.around.families);
        let program = neighbours::rooted_at(self.program, contract)?;
        let named = Vec::from_iter((!info.is_eligible(contract)).then(|| info.clone()));
        let matrix = Matrix::new(families.release(contract)?, &program, &named, families);
        let verdicts = matrix.verdicts(&program);
        let verdict = verdicts
            .iter()
            .rfind(|each| Some(&each.linking.processor) == info.processor.as_ref())?;
        let (hint, option) = match named.is_empty() {
            true => {
                ("Linking for this processor picks the bundle's newest version.", String::new())
            }
            false => (
                "A third-party bundle is used only when you name it.",
                format!(" --bundle {}", self.id),
            ),
        };
        let title = format!("With {}", contract.name);
        if verdict.links() {
            let processor = &verdict.linking.processor;
            let code = self
                .command(&format!("link {contract} --processor {processor}{option} --out linked"));
            return Some(Usage { title, hint, code });
        }
        let mut code = Html::default();
        code.markup("<p class=\"notice warning\"><strong>")
            .text(&format!("{contract} {}.", verdict.look().1));
        code.markup("</strong> ").append(&self.refusals(&program, verdict)).markup("</p>");
        Some(Usage { title, hint, code })
    }
}
