//! A service template, by what its users give it and get from it.

use super::values::Role;
use super::{Comparison, Impact, Named, Pair};
use crate::effective::{Properties, Source, TypeRef, Types};
use crate::model::{Members, Property, Service};
use crate::yaml::Node;
use crate::{Kind, Program};

/// The entry's template. One within a profile is no part of what the profile promises.
pub(super) fn of(program: &Program) -> Option<&Service> {
    let entry = program.document(program.root());
    entry.service.as_deref().filter(|_| entry.profile.is_none())
}

fn parameters(types: Types, members: &Members<Property>) -> Properties {
    let source = Source { file: types.program.root(), owner: None };
    types.properties(source, members, Properties::default())
}

fn substituted<'s>(types: Types, service: &'s Service) -> Named<'s> {
    let written = service.substitution.as_ref().and_then(|each| each.node_type.as_deref());
    let of = types.type_ref(types.program.root(), Kind::Node, written, TypeRef::Absent);
    Named { of, written }
}

fn template(types: Types<'_>) -> Option<&Node> {
    types.program.document(types.program.root()).template.as_ref()
}

impl Comparison<'_, '_> {
    pub(super) fn service(&mut self, (old, new): Pair<Service>) {
        let inputs = (parameters(self.old, &old.inputs), parameters(self.new, &new.inputs));
        let names = inputs.0.own_names().chain(inputs.1.own_names()).collect();
        self.properties(("inputs", names), Role::Property, (&inputs.0, &inputs.1), None);

        // How an output is computed is the service's own affair.
        let outputs = (parameters(self.old, &old.outputs), parameters(self.new, &new.outputs));
        let names = outputs.0.own_names().chain(outputs.1.own_names()).collect();
        self.each(
            ("outputs", names),
            (&outputs.0, &outputs.1),
            |this, member, _| this.added(member, None),
            |this, member, old, new| {
                this.typing(member, &old.typing, &new.typing);
            },
        );
        self.shared.temporary_tables.extend([inputs.0, inputs.1, outputs.0, outputs.1]);

        let templates = [template(self.old), template(self.new)];
        if old.substitution.is_some() {
            const MAPPINGS: &str = "substitution_mappings";
            let (from, to) = (substituted(self.old, old), substituted(self.new, new));
            let [before, after] =
                templates.map(|each| each?.get(MAPPINGS)?.get("substitution_filter"));
            if self.type_name(MAPPINGS, "node type", from, to) && after.is_some() && before != after
            {
                self.note(
                    Impact::Breaking,
                    MAPPINGS,
                    "the filter changed, and may rule out a node",
                );
            }
        }
        if self.findings.is_empty() && templates[0] != templates[1] {
            self.note(Impact::Compatible, "", "it changed, and keeps its inputs and outputs");
        }
    }
}
