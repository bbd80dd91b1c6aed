//! Workflows, policy triggers, and the activities in both.

use super::Reader;
use super::older::keys;
use super::property::Role;
use crate::model::{Action, Activity, Members, Name, Step, Trigger, Workflow};
use crate::yaml::{Entry, Node};
use crate::{Code, Fault};

impl Reader {
    pub(super) fn workflow(&mut self, name: Name, node: &Node) -> Workflow {
        const KEYS: [&str; 5] = ["inputs", "precondition", "steps", "implementation", "outputs"];
        let mut workflow = Workflow { name, ..Workflow::default() };
        for entry in self.map(node) {
            match entry.name() {
                "inputs" => workflow.inputs = self.properties(&entry.value, Role::Parameter),
                "outputs" => workflow.outputs = self.properties(&entry.value, Role::Incoming),
                "preconditions" if !self.is_v2() => {
                    let items = self.list(&entry.value).iter();
                    workflow.preconditions = items.map(|item| self.precondition(item)).collect();
                }
                "precondition" if self.is_v2() => {
                    workflow.precondition = Some(self.value(&entry.value).into())
                }
                "steps" => workflow.steps = self.members(&entry.value, Self::step),
                "implementation" => {
                    self.implementation(&entry.value);
                    if node.get("steps").is_some() && self.is_v2() {
                        let message = "a workflow has either `steps` or `implementation`, not both";
                        self.report(Fault::new(Code::InvalidDefinition, entry.key.span, message));
                    }
                }
                _ => self.other_key(entry, "a workflow", self.keys(&KEYS, keys::WORKFLOW)),
            }
        }
        workflow
    }

    fn precondition(&mut self, node: &Node) -> Step {
        let mut step = Step::default();
        for entry in self.map(node) {
            match entry.name() {
                "target" => step.target = self.name(&entry.value),
                "target_relationship" => step.target_relationship = self.name(&entry.value),
                "condition" => step.tested = self.older_condition(&entry.value),
                _ => self.other_key(entry, "a precondition", keys::PRECONDITION),
            }
        }
        step
    }

    fn step(&mut self, name: Name, node: &Node) -> Step {
        const KEYS: [&str; 6] =
            ["target", "target_relationship", "filter", "activities", "on_success", "on_failure"];
        self.require(name.span, "a step", node, &["target", "activities"]);
        let mut step = Step { name, ..Step::default() };
        for entry in self.map(node) {
            let node = &entry.value;
            match entry.name() {
                "target" => step.target = self.name(node),
                "target_relationship" => step.target_relationship = self.name(node),
                "filter" if !self.is_v2() => step.tested = self.older_condition(node),
                "filter" => {
                    step.filters = self.list(node).iter().map(|item| self.value(item)).collect()
                }
                "activities" => step.activities = self.activities(node),
                // The specification gives a list in its table, and one name in its grammar.
                "on_success" | "on_failure" if node.text().is_some() => {
                    step.next.extend(self.name(node))
                }
                "on_success" | "on_failure" => step.next.extend(self.names(node)),
                _ => self.other_key(entry, "a step", self.keys(&KEYS, keys::STEP)),
            }
        }
        step
    }

    fn activities(&mut self, node: &Node) -> Vec<Activity> {
        self.named_items(node).into_iter().filter_map(|entry| self.activity(entry)).collect()
    }

    fn activity(&mut self, entry: &Entry) -> Option<Activity> {
        let (action, key) = match entry.name() {
            "delegate" => (Action::Delegate, "workflow"),
            "inline" => (Action::Inline, "workflow"),
            "call_operation" => (Action::CallOperation, "operation"),
            "set_state" => (Action::SetState, ""),
            _ => {
                self.other_key(
                    entry,
                    "an activity",
                    &["delegate", "set_state", "call_operation", "inline"],
                );
                return None;
            }
        };
        let (mut name, mut inputs) = (None, Members::default());
        if !entry.value.is_map() || action == Action::SetState {
            return Some(Activity { action, name: self.name(&entry.value)?, inputs });
        }
        self.require(entry.key.span, "this activity", &entry.value, &[key]);
        for entry in entry.value.entries() {
            match entry.name() {
                "inputs" => inputs = self.properties(&entry.value, Role::Assigned),
                written if written == key => name = self.name(&entry.value),
                _ => self.other_key(entry, "this activity", &[key, "inputs"]),
            }
        }
        Some(Activity { action, name: name?, inputs })
    }

    pub(super) fn triggers(&mut self, node: &Node) -> Members<Trigger> {
        if self.is_v2() {
            self.members(node, Self::trigger)
        } else {
            self.members(node, Self::older_trigger)
        }
    }

    /// Tools give a trigger's event, condition and action forms of their own. Those of 1.3 are read.
    fn older_trigger(&mut self, name: Name, node: &Node) -> Trigger {
        let mut trigger = Trigger { name, node: node.clone(), ..Trigger::default() };
        for entry in self.map(node) {
            let (node, is_list) = (&entry.value, entry.value.is_list());
            match entry.name() {
                "condition" if is_list => trigger.tested = self.older_condition(node),
                "condition" => {
                    let tested = node.get("constraint").map(|it| self.older_condition(it));
                    trigger.tested = tested.unwrap_or_default();
                }
                "action" if is_list && node.items().iter().all(Node::is_map) => {
                    trigger.activities = self.activities(node)
                }
                _ => self.other_key(entry, "a trigger", keys::TRIGGER),
            }
        }
        trigger
    }

    fn trigger(&mut self, name: Name, node: &Node) -> Trigger {
        self.require(name.span, "a trigger", node, &["event", "action"]);
        let mut trigger = Trigger { name, node: node.clone(), ..Trigger::default() };
        for entry in self.map(node) {
            match entry.name() {
                "event" => drop(self.name(&entry.value)),
                "condition" => trigger.condition = Some(self.value(&entry.value).into()),
                "action" => trigger.activities = self.activities(&entry.value),
                _ => self.other_key(entry, "a trigger", &["event", "condition", "action"]),
            }
        }
        trigger
    }
}
