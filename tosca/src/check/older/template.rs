//! Mistakes in a 1.x template that a vendor's keys, a processor's types or an input would hide.

use std::sync::Arc;

use crate::builtin::Function;
use crate::check::assignment::assigned;
use crate::check::{Checker, Scope};
use crate::effective::{Properties, Typing};
use crate::model::{Call, Interface, RequirementAssignment, Service, Template};
use crate::program::Lookup;
use crate::{Code, Fault, Kind};

impl<'p> Checker<'p> {
    /// A key that names one of the template's own properties is no vendor's.
    pub(in crate::check) fn misplaced_properties(
        &mut self,
        template: &Template,
        table: &Properties,
    ) {
        for key in &template.other_keys {
            if table.get(key).is_some() && !template.properties.contains_key(&**key) {
                let message = format!("`{key}` is a property, and stands among the keynames");
                let fault = Fault::new(Code::UnknownKey, key.span, message);
                self.report(fault.help("put it under `properties`"));
            }
        }
    }

    /// The target of a requirement whose definition is not known must still exist.
    pub(in crate::check) fn any_target(
        &mut self,
        item: &RequirementAssignment,
        service: &'p Service,
    ) {
        if let Some(name) = item.node.as_ref().filter(|_| self.is_older())
            && self.program.lookup(self.file, Kind::Node, name) == Lookup::Missing
        {
            self.node_template(service, name);
        }
    }

    /// The calls in the inputs of an interface whose definition is not known.
    pub(in crate::check) fn any_interface(&mut self, item: &Interface, scope: &Scope<'p>) {
        if self.is_older() {
            let operations = item.operations.values().chain(item.notifications.values());
            for inputs in operations.map(|each| &each.inputs).chain([&item.inputs]) {
                assigned(inputs).for_each(|(_, value)| drop(self.expression(value, scope)));
            }
        }
    }

    /// Holds the default of the input that `call` reads to the constraints of what it is assigned to.
    pub(in crate::check) fn input_default(
        &mut self,
        call: &Call,
        typing: &Arc<Typing>,
        scope: &Scope<'p>,
    ) -> Option<()> {
        let [name] = &call.arguments[..] else { return None };
        let is_input = call.builtin == Some(Function::GetInput) && scope.workflow_inputs.is_none();
        let service = scope.service.filter(|_| is_input && self.is_older())?;
        let default = service.inputs.get(name.literal()?)?.default.as_deref()?;
        // A blank default stands for a value that is still to be given.
        default.text().filter(|text| !text.is_empty())?;
        let cause = self.trial(|checker| checker.validate(default, typing)).first_error()?;
        let message = format!("the default of `{}` is not valid here", name.literal()?);
        let mut fault = Fault::new(cause.code, name.span, message).also(cause.span, cause.message);
        fault.notes.extend(cause.notes);
        self.report(fault);
        Some(())
    }
}
