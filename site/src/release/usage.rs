//! The imports and commands that an overview offers. Each is one that works.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use package::{PackageKind, Processor, ReleaseId, Role};
use tosca::yaml::{Node, emit};

use super::Pages;
use super::matrix::{Matrix, Verdict};
use super::snippet::pair;
use crate::frame::copyable;
use crate::html::Html;
use crate::{neighbours, text};

type Outcomes = Arc<HashMap<Processor, Option<Html>>>;

/// How the links of some contracts end. The pages of a contract's bundles share this, so that it is worked out once.
#[derive(Clone, Default)]
pub struct Contracts(Arc<Mutex<HashMap<ReleaseId, Outcomes>>>);

/// One way to use the release.
pub struct Usage {
    pub title: String,
    pub hint: &'static str,
    pub code: Html,
}

impl Pages<'_> {
    /// A release that is yanked or compromised is recommended in no way.
    pub(super) fn is_withdrawn(&self) -> bool {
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

    /// For each processor, why a link of `contract` fails, if it does.
    fn outcomes(&self, contract: &ReleaseId) -> Option<Outcomes> {
        let (info, families) = (&self.around.info, &self.around.families);
        let program = neighbours::rooted_at(self.program, contract)?;
        let named = Vec::from_iter((!info.is_eligible(contract)).then(|| info.clone()));
        let matrix = Matrix::new(families.release(contract)?, &program, &named, families);
        let outcome = |verdict: &Verdict| {
            let mut html = Html::default();
            html.markup("<p class=\"notice warning\"><strong>");
            html.text(&format!("{contract} {}.", verdict.look().1)).markup("</strong> ");
            html.append(&self.refusals(&program, verdict)).markup("</p>");
            (verdict.linking.processor.clone(), (!verdict.links()).then_some(html))
        };
        // A named bundle's column is the last, and takes the place of its processor's.
        Some(Arc::new(matrix.verdicts(&program).iter().map(outcome).collect()))
    }

    fn bundle_usage(&self, contract: &ReleaseId) -> Option<Usage> {
        let (info, known) = (&self.around.info, &self.around.contracts.0);
        let is_eligible = info.is_eligible(contract);
        let lock = || known.lock().unwrap_or_else(PoisonError::into_inner);
        let shared = lock().get(contract).filter(|_| is_eligible).cloned();
        let outcomes = shared.or_else(|| self.outcomes(contract))?;
        lock().extend(is_eligible.then(|| (contract.clone(), outcomes.clone())));
        let (hint, option) = match is_eligible {
            true => {
                ("Linking for this processor picks the bundle's newest version.", String::new())
            }
            false => (
                "A third-party bundle is used only when you name it.",
                format!(" --bundle {}", self.id),
            ),
        };
        let (processor, refusal) = outcomes.get_key_value(info.processor.as_ref()?)?;
        let command = || {
            self.command(&format!("link {contract} --processor {processor}{option} --out linked"))
        };
        let code = refusal.clone().unwrap_or_else(command);
        Some(Usage { title: format!("With {}", contract.name), hint, code })
    }
}
