//! Values that read themselves, and workflows that inline themselves.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::Checker;
use super::service::Copied;
use crate::builtin::Function;

use crate::model::{Action, Activity, Call, Expr, Members, Property, Service};
use crate::yaml::Span;
use crate::{Code, DefId, Fault, Kind};

/// The edges that close a cycle, among the nodes that `starts` reach. `edges` labels each edge.
fn closing_edges<N, K: Eq + Hash, E>(
    starts: impl IntoIterator<Item = N>,
    key: impl Fn(&N) -> K,
    mut edges: impl FnMut(&N) -> Vec<(E, N)>,
) -> Vec<E> {
    let (mut is_on_path, mut closing) = (FxHashMap::default(), Vec::new());
    for start in starts {
        let (mut path, mut next) = (Vec::new(), Some(start));
        loop {
            if let Some(node) = next.take().filter(|node| !is_on_path.contains_key(&key(node))) {
                is_on_path.insert(key(&node), true);
                path.push((key(&node), edges(&node).into_iter()));
            }
            let Some((_, rest)) = path.last_mut() else { break };
            match rest.next() {
                Some((edge, node)) if is_on_path.get(&key(&node)) == Some(&true) => {
                    closing.push(edge)
                }
                Some((_, node)) => next = Some(node),
                None => is_on_path.extend(path.pop().map(|(done, _)| (done, false))),
            }
        }
    }
    closing
}

/// A value as one template has it.
#[derive(Clone, Copy)]
struct Held<'p> {
    /// What `SELF` is. An input has none.
    holder: Option<(Kind, Copied<'p>)>,
    expr: &'p Expr,
    /// The template's name, if the value is written in its type.
    inherited_at: Option<Span>,
}

fn reads_value(call: &Call) -> bool {
    matches!(
        call.builtin,
        Some(Function::GetProperty | Function::GetAttribute | Function::GetInput)
    )
}

impl<'p> Checker<'p> {
    pub(super) fn workflow_cycles(&mut self, service: &'p Service) {
        let cycles = |is_passed: fn(&&Activity) -> bool| {
            let inlined = |workflow: &usize| {
                let steps = service.workflows[*workflow].steps.values();
                let activities =
                    steps.flat_map(|step| step.activities.iter().take_while(is_passed));
                let names =
                    activities.filter(|each| each.action == Action::Inline).map(|each| &each.name);
                names
                    .filter_map(|name| Some((name, service.workflows.get_index_of(&**name)?)))
                    .collect()
            };
            closing_edges(0..service.workflows.len(), |workflow| *workflow, inlined)
        };
        // An operation ends the loop if it fails, and the specification has an example of that.
        let endless = cycles(|each| matches!(each.action, Action::Inline | Action::SetState));
        let (code, names) = if endless.is_empty() {
            (Code::NonportableForm, cycles(|_| true))
        } else {
            (Code::CircularReference, endless)
        };
        for name in names {
            self.report(Fault::new(
                code,
                name.span,
                format!("the workflow `{name}` inlines itself"),
            ));
        }
    }

    pub(super) fn value_cycles(&mut self, service: &'p Service) {
        let mut calls = self.program.files().flat_map(|file| &self.program.document(file).calls);
        if !*self.reads_values.get_or_insert_with(|| calls.any(|call| reads_value(call))) {
            return;
        }
        let starts = self.computed_values(service);
        let key = |held: &Held<'p>| {
            (
                held.holder.map(|(_, template)| std::ptr::from_ref(template.own)),
                std::ptr::from_ref(held.expr),
            )
        };
        let reads = |held: &Held<'p>| {
            let mut reads = Vec::new();
            if self.spend(held.expr.size(), held.inherited_at.unwrap_or(held.expr.span)).is_some() {
                held.expr.walk(&mut |expr| {
                    let read = expr.call().and_then(|call| self.read_by(call, held, service));
                    reads.extend(read.map(|read| (held.inherited_at.unwrap_or(expr.span), read)));
                });
            }
            reads
        };
        for span in closing_edges(starts, key, reads) {
            let fault =
                Fault::new(Code::CircularReference, span, "a value here is computed from itself");
            self.report(fault.help("give one of the values that read each other a constant"));
        }
    }

    /// The values from which a cycle may start.
    fn computed_values(&mut self, service: &'p Service) -> Vec<Held<'p>> {
        let is_computed = |expr: &Expr| expr.children().next().is_some();
        let given = |members: &'p Members<Property>| members.values().filter_map(Property::given);
        let mut starts: Vec<Held> = given(&service.inputs)
            .map(|expr| Held { holder: None, expr, inherited_at: None })
            .collect();
        let mut computed_presets: FxHashMap<DefId, Vec<&str>> = FxHashMap::default();
        for (kind, all) in
            [(Kind::Node, &service.nodes), (Kind::Relationship, &service.relationships)]
        {
            for own in all.values() {
                let holder = (kind, Copied::new(own, all));
                let parts = std::iter::once(own).chain(own.capabilities.values());
                let assigned =
                    parts.flat_map(|part| given(&part.properties).chain(given(&part.attributes)));
                starts.extend(assigned.map(|expr| Held {
                    holder: Some(holder),
                    expr,
                    inherited_at: None,
                }));
                let Some(id) = self.template_type(kind, holder.1).id() else { continue };
                let properties = &self.types.of(id).properties;
                let presets = computed_presets.entry(id).or_insert_with(|| {
                    let names =
                        properties.names().take_while(|_| self.spend(1, own.name.span).is_some());
                    let preset = |name: &str| properties.get(name)?.preset();
                    names
                        .filter(|name| preset(name).is_some_and(|each| is_computed(&each.value)))
                        .collect()
                });
                if self.spend(presets.len(), own.name.span).is_some() {
                    starts.extend(
                        presets.iter().filter_map(|name| self.held(holder, None, name, false)),
                    );
                }
            }
        }
        starts.retain(|held| is_computed(held.expr));
        starts
    }

    /// The value that `call` reads, if the text alone says which.
    fn read_by(&self, call: &'p Call, reader: &Held<'p>, service: &'p Service) -> Option<Held<'p>> {
        let (start, steps) = call.arguments.split_first().filter(|_| reads_value(call))?;
        let start = start.literal()?;
        let (whole, steps) = if call.builtin == Some(Function::GetInput) {
            let expr = service.inputs.get(start)?.given()?;
            (Held { holder: None, expr, inherited_at: None }, steps)
        } else {
            let holder =
                if start == "SELF" { reader.holder } else { Copied::named(service, start) }?;
            let is_attribute = call.builtin == Some(Function::GetAttribute);
            let has_index = steps.first()?.as_integer().is_some();
            let (capability, name, steps) = match &steps[usize::from(has_index)..] {
                [word, capability, name, steps @ ..] if word.literal() == Some("CAPABILITY") => {
                    (Some(capability.literal()?), name, steps)
                }
                [name, steps @ ..] => (None, name, steps),
                [] => return None,
            };
            (self.held(holder, capability, name.literal()?, is_attribute)?, steps)
        };
        let part = |expr: &'p Expr, step: &Expr| {
            let by_key = expr.entries().iter().find(|(key, _)| key.literal() == step.literal());
            let by_index = || expr.items().get(usize::try_from(step.as_integer()?).ok()?);
            by_key.map(|(_, value)| value).or_else(by_index).or(expr.call().map(|_| expr))
        };
        Some(Held { expr: steps.iter().try_fold(whole.expr, part)?, ..whole })
    }

    /// The value of a property or attribute of the template, or of its `capability`.
    fn held(
        &self,
        holder: (Kind, Copied<'p>),
        capability: Option<&str>,
        name: &str,
        is_attribute: bool,
    ) -> Option<Held<'p>> {
        let (kind, template) = holder;
        let of = self.types.of_type(self.template_type(kind, template))?;
        let (properties, attributes) = match capability {
            Some(name) => {
                of.capabilities.get(name).map(|own| (&own.properties, &own.attributes))?
            }
            None => (&of.properties, &of.attributes),
        };
        // Each property is an attribute too.
        let attribute = attributes.get(name).filter(|_| is_attribute);
        let assigned = template.both().find_map(|each| {
            let part = capability.map_or(Some(each), |name| each.capabilities.get(name))?;
            if attribute.is_some() { &part.attributes } else { &part.properties }.get(name)?.given()
        });
        if let Some(expr) = assigned {
            return Some(Held { holder: Some(holder), expr, inherited_at: None });
        }
        let defined = attribute.or(properties.get(name)).filter(|_| !template.is_selected())?;
        let inherited_at = Some(template.own.name.span);
        Some(Held { holder: Some(holder), expr: &defined.preset()?.value, inherited_at })
    }
}
