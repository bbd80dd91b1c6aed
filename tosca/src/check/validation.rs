//! Constants against their validation clauses, and the values that a refinement inherits.

use std::sync::Arc;

use super::classes::Classes;
use super::rules::Rule;
use super::{Checker, Scope};
use crate::diagnostic::Reason;
use crate::effective::{EffectiveProperty, Properties, SourcedExpr, TypeRef, Typing};
use crate::evaluate::{Undecided, Value};
use crate::model::{Expr, Members, Name, Property};
use crate::yaml::{Span, emit_flow};
use crate::{Code, Fault};

impl Checker<'_> {
    pub(super) fn validate(&mut self, expr: &Expr, typing: &Arc<Typing>) {
        let mut clauses = self.types.clauses_of(typing).peekable();
        let has_clauses = clauses.peek().is_some();
        if !has_clauses && expr.call().is_none() {
            return;
        }
        let value = match self.evaluator.value(self.file, expr, Some(typing)) {
            // Text stays a string only if it is no value of its type.
            Ok(Value::String(text)) if expr.call().is_some() && self.is_parsed_text(typing.of) => {
                let message =
                    format!("this gives `{text}`, which is not a `{}`", self.types.name(typing.of));
                return self.report(Fault::new(Code::InvalidValue, expr.span, message));
            }
            Ok(value) => value,
            Err(Undecided::Impossible(why)) => {
                let message = format!("this has no value: {why}");
                return self.report(Fault::new(Code::InvalidValue, expr.span, message));
            }
            // In 1.x, `concat` and `join` take any primitive.
            Err(Undecided::IllTyped) if !has_clauses && self.is_older() => return,
            Err(Undecided::IllTyped) => return self.undecided(expr.span, Undecided::IllTyped),
            Err(_) if !has_clauses => return,
            // Only a running service has this value, and so only a processor can validate it.
            Err(Undecided::Runtime) if expr.call().is_some() => return,
            Err(why) => return self.undecided(expr.span, why),
        };
        let mut undecided = None;
        for clause in clauses {
            match self.evaluator.passes(&value, typing, clause.source.file, &clause.value) {
                Ok(true) | Err(Undecided::Absent) => {}
                Ok(false) => return self.fails(expr.span, clause),
                Err(Undecided::Budget) => return self.undecided(expr.span, Undecided::Budget),
                Err(why) => undecided = undecided.or(Some(why)),
            }
        }
        undecided.into_iter().for_each(|why| self.undecided(expr.span, why));
    }

    fn is_parsed_text(&self, of: TypeRef) -> bool {
        [Classes::SCALAR, Classes::TIMESTAMP, Classes::VERSION, Classes::BYTES]
            .contains(&self.classes(of))
    }

    fn fails(&mut self, span: Span, clause: &SourcedExpr) {
        let file = clause.source.file;
        let line = self.program.document(file).lines().line(clause.value.span.start);
        // A constraint of 1.x is shown as it was written.
        let written = self.program.document(file).yaml.text.get(clause.value.span.range());
        let text = match written.filter(|_| self.program.document(file).shares_names) {
            Some(written) => Vec::from_iter(written.split_whitespace().take(100)).join(" "),
            None => emit_flow(&clause.value),
        };
        self.evaluator.spend(text.len() / 8).ok();
        let shown = &text[..text.floor_char_boundary(200)];
        let fault = Fault::new(Code::FailedValidation, span, "this value fails its validation");
        self.report(fault.note(format!("{}:{line} demands {shown}", self.program.file_name(file))));
    }

    fn undecided(&mut self, span: Span, why: Undecided) {
        let reason = match why {
            Undecided::Function(name) => Reason::Function(name),
            Undecided::Pattern(pattern) => Reason::Pattern(pattern),
            Undecided::Budget => Reason::Budget,
            Undecided::Runtime => Reason::Runtime,
            Undecided::IllTyped | Undecided::Absent => Reason::Clause,
            Undecided::Impossible(why) => {
                let message = format!("this value cannot be validated: {why}");
                return self.report(Fault::new(Code::FailedValidation, span, message));
            }
        };
        self.not_checked(span, reason);
    }

    /// Whether `expr` gives the value that `fixed` does.
    pub(super) fn is_same_value(
        &mut self,
        expr: &Expr,
        fixed: &SourcedExpr,
        typing: &Arc<Typing>,
    ) -> bool {
        let mut whole = |file, expr| {
            let value = self.evaluator.value(file, expr, Some(typing))?;
            // A default that cannot be computed is the same in two values that leave it out.
            Ok::<_, Undecided>(self.evaluator.completed(&value, typing).unwrap_or(value))
        };
        match (whole(self.file, expr), whole(fixed.source.file, &fixed.value)) {
            (Ok(own), Ok(fixed)) => own == fixed,
            _ => expr.node == fixed.value.node,
        }
    }

    /// A refinement at `at` may rule out the default or fixed value that it inherits (9.3).
    pub(super) fn inherited_value(
        &mut self,
        at: Span,
        name: &str,
        now: &EffectiveProperty,
        before: &EffectiveProperty,
    ) {
        let Some(preset) = now.preset() else { return };
        if self.spend(1, at).and_then(|()| self.spend(preset.value.size(), at)).is_none() {
            return;
        }
        let here = std::mem::replace(&mut self.file, preset.source.file);
        let mut trial_as = |property| {
            self.trial(|checker| checker.property_value(&preset.value, property, &Scope::TRIAL))
        };
        let trial = trial_as(now);
        // A value that was wrong before is reported where it is written.
        let was_wrong = trial.has_errors()
            && before.preset().is_some_and(|old| Arc::ptr_eq(old, preset))
            && trial_as(before).has_errors();
        self.file = here;
        if let Some((_, _, reason)) = trial.unchecked.first() {
            self.not_checked(at, reason.clone());
        }
        let Some(cause) = trial.first_error().filter(|_| !was_wrong) else { return };
        let (file, text) = (preset.source.file, emit_flow(&preset.value));
        let line = self.program.document(file).lines().line(preset.value.span.start);
        let noun = if now.value.is_some() { "fixed value" } else { "default" };
        let shown = &text[..text.floor_char_boundary(100)];
        let message = format!("`{name}` inherits the {noun} {shown}, which is not valid here");
        let mut fault = Fault::new(cause.code, at, message)
            .label(cause.message)
            .note(format!("it is given at {}:{line}", self.program.file_name(file)));
        fault.notes.extend(cause.notes);
        self.report(if now.value.is_some() {
            fault
        } else {
            fault.help("give the refinement a `default` of its own")
        });
    }

    /// The refinements in place that a member inherits, when `type_name` gives it a derived type.
    /// Those that it refines again, in `items`, are checked there.
    pub(super) fn retyped_values(
        &mut self,
        type_name: Option<&Name>,
        items: &Members<Property>,
        now: &Properties,
        before: &Properties,
    ) {
        let Some(at) = type_name.map(|name| name.span) else { return };
        for name in before.own_names().filter(|name| !items.contains_key(*name)) {
            if self.spend(4, at).is_none() {
                return;
            }
            if let Some((now, before)) = now.get(name).zip(before.get(name)) {
                self.under(Rule::Narrowing, |it| it.inherited_value(at, name, now, before));
            }
        }
    }
}
