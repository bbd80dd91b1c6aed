use super::Reader;
use crate::model::{Definition, Name};
use crate::yaml::{Node, Span};
use crate::{Code, Dialect, Fault, Kind};

const VERSION_KEY: &str = "tosca_definitions_version";

const VENDOR_DIALECTS: [(&str, &str); 4] = [
    ("cloudify_dsl", "Cloudify's DSL"),
    ("alien_dsl", "Alien4Cloud's DSL"),
    ("tosca_simple_profile_for_nfv", "the NFV profile's own dialect"),
    ("tosca_simple_unfurl", "Unfurl's dialect"),
];

impl Reader {
    pub(super) fn file(&mut self, root: &Node) {
        let Some(dialect) = self.dialect(root) else { return };
        self.document.dialect = dialect;
        self.document.is_readable = true;
        for entry in root.entries() {
            let node = &entry.value;
            match (entry.name(), Kind::of_section(entry.name())) {
                (_, Some(kind)) => self.section(kind, node),
                (VERSION_KEY | "dsl_definitions", _) => {}
                ("profile", _) => self.document.profile = self.name(node),
                ("imports", _) => self.imports(node),
                ("implementations", _) if self.is_v2() => self.bindings(node),
                ("service_template", _) if self.is_v2() => self.template(node),
                ("topology_template", _) if !self.is_v2() => self.template(node),
                _ => {
                    let others = ["profile", "imports", "service_template", "dsl_definitions"];
                    let known: Vec<&str> =
                        Kind::ALL.iter().map(|kind| kind.section()).chain(others).collect();
                    self.other_key(entry, "a TOSCA file", &known);
                }
            }
        }
    }

    fn dialect(&mut self, root: &Node) -> Option<Dialect> {
        let Some(node) = root.get(VERSION_KEY) else {
            let start = Span { start: root.span.start, end: root.span.start };
            let fault = Fault::new(
                Code::MissingKey,
                start,
                format!("this is not a TOSCA file: it has no `{VERSION_KEY}`"),
            );
            self.report(fault.help(format!("start the file with `{VERSION_KEY}: tosca_2_0`")));
            return None;
        };
        let written = node.as_str().unwrap_or_default();
        let dialect = Dialect::named(written);
        if dialect.is_none() {
            let message =
                match VENDOR_DIALECTS.iter().find(|(prefix, _)| written.starts_with(prefix)) {
                    Some((_, vendor)) => format!("`{written}` is {vendor}, not standard TOSCA"),
                    None => format!("`{}` is not a TOSCA version", node.text().unwrap_or_default()),
                };
            let help = "toscapkg reads `tosca_2_0`, and `tosca_simple_yaml_1_0` to `tosca_simple_yaml_1_3`";
            self.report(Fault::new(Code::UnknownDialect, node.span, message).help(help));
        }
        dialect
    }

    fn section(&mut self, kind: Kind, node: &Node) {
        for entry in self.map(node) {
            let Some(name) = self.name(&entry.key) else { continue };
            let definition = match kind {
                Kind::Function => self.function(name, &entry.value),
                Kind::Repository => repository(name, &entry.value),
                _ => self.type_definition(kind, name, &entry.value),
            };
            self.document.definitions.push(definition);
        }
    }
}

fn repository(name: Name, node: &Node) -> Definition {
    Definition { kind: Kind::Repository, name, node: node.clone(), ..Definition::default() }
}
