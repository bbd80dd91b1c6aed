//! A contract's test cases, as examples on the pages of its functions and data types.

use rustc_hash::FxHashMap;
use tosca::check::cases::{Cases, Expected, path_beside};
use tosca::yaml::{Node, emit_flow};
use tosca::{DefId, Program};

use super::Pages;
use crate::html::Html;
use crate::room::{cut, short};

/// Of one definition. The file has them all.
const MOST_SHOWN: usize = 40;

#[derive(Default)]
pub struct Examples {
    /// The package path of the file of cases.
    pub file: String,
    /// For each definition: what is given, and what comes of it.
    by_definition: FxHashMap<DefId, Vec<(String, String)>>,
}

fn flow(node: &Node) -> String {
    cut(&emit_flow(node), 1000).into_owned()
}

impl Examples {
    pub fn of(program: &Program) -> Self {
        let Some(cases) = Cases::of(program, program.root_unit()) else { return Self::default() };
        let calls = cases.calls.iter().map(|case| {
            let name = short(&program.definition(case.function).name);
            let call = format!("${name}: {}", flow(&Node::list(case.arguments.iter().cloned())));
            let outcome = match &case.expected {
                Expected::Result(result) => format!("→ {}", flow(result)),
                Expected::Fails => "fails".to_owned(),
                Expected::Validation(clause) => format!("→ a value for which {}", flow(clause)),
            };
            (case.function, (call, outcome))
        });
        let values = cases.values.iter().map(|case| {
            let outcome = if case.is_valid { "is valid" } else { "is invalid" };
            (case.data_type, (flow(&case.value), outcome.to_owned()))
        });
        let mut by_definition: FxHashMap<DefId, Vec<_>> = FxHashMap::default();
        for (id, example) in calls.chain(values) {
            let own = by_definition.entry(id).or_default();
            own.extend((own.len() < MOST_SHOWN).then_some(example));
        }
        Self { file: path_beside(&program.file(program.root()).path), by_definition }
    }
}

impl Pages<'_> {
    /// Empty if `id` has no cases.
    pub(super) fn examples(&self, id: DefId) -> Html {
        let mut html = Html::default();
        if !matches!(self.program.kind(id), tosca::Kind::Function | tosca::Kind::Data) {
            return html;
        }
        let all = self.examples.get_or_init(|| Examples::of(self.program));
        let Some(own) = all.by_definition.get(&id) else { return html };
        html.markup("<table class=\"list index\">");
        for (given, outcome) in own {
            html.markup("<tr><th scope=\"row\"><code>").text(given);
            html.markup("</code></th><td><code>").text(outcome).markup("</code></td></tr>");
        }
        let href = self.href(crate::View::Source(all.file.clone()));
        html.markup("</table><p class=\"muted\">From the contract's cases, in ");
        html.link(Some(&href), "path", &all.file).markup(".</p>");
        html
    }
}
