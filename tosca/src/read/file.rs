use super::Reader;
use super::document::{VERSION_KEY, no_version};
use super::older::keys;
use crate::builtin::BuiltinType;
use crate::diagnostic::UPGRADE;
use crate::model::{Definition, Extension, Name};
use crate::yaml::{Entry, Node, Span};
use crate::{Code, Dialect, Fault, Kind};

const VENDOR_DIALECTS: [(&str, &str); 2] =
    [("cloudify_dsl", "Cloudify's DSL"), ("alien_dsl", "Alien4Cloud's DSL")];

impl Reader {
    pub(super) fn file(&mut self, root: &Node, inherited: Option<Dialect>) {
        let Some(dialect) = self.dialect(root, inherited) else { return };
        self.document.dialect = dialect;
        self.document.shares_names = !dialect.is_v2();
        self.document.is_readable = self.document.yaml.skipped.is_empty();
        for entry in root.entries() {
            if self.implementing_key(root, entry) {
                continue;
            }
            let node = &entry.value;
            match (entry.name(), Kind::of_section(entry.name())) {
                (_, Some(kind)) if kind != Kind::Function || self.is_v2() => {
                    self.definitions(kind, node)
                }
                (VERSION_KEY, _) => self.version_comes_first(root, entry),
                ("dsl_definitions", _) if self.is_v2() => self.dsl_definitions(node),
                ("metadata", _) if self.is_v2() => self.metadata(node),
                ("metadata", _) => self.older_metadata(node),
                ("profile", _) => self.document.profile = self.name(node),
                ("imports", _) => self.imports(node),
                ("implementations", _) if self.is_v2() => self.bindings(node),
                ("service_template", _) if self.is_v2() => self.service(entry),
                ("topology_template", _) if !self.is_v2() => self.service(entry),
                ("topology_template", _) => {
                    let fault = Fault::new(
                        Code::UnknownKey,
                        entry.key.span,
                        "`topology_template` is TOSCA 1.x",
                    );
                    self.report(fault.help(format!("write `service_template`; {UPGRADE}")));
                }
                ("service_template", _) => {
                    let message = "`service_template` is TOSCA 2.0";
                    let fault = Fault::new(Code::UnknownKey, entry.key.span, message);
                    self.report(fault.suggest(Some("topology_template")));
                }
                _ if !self.is_v2() => self.other_key(entry, "a TOSCA file", keys::FILE),
                _ => {
                    let others = ["profile", "imports", "service_template", "dsl_definitions"];
                    let known: Vec<&str> =
                        Kind::ALL.iter().map(|kind| kind.section()).chain(others).collect();
                    self.other_key(entry, "a TOSCA file", &known);
                }
            }
        }
        self.profile_without_template(root);
    }

    fn version_comes_first(&mut self, root: &Node, entry: &Entry) {
        if root.entries().first().is_some_and(|first| first.name() != VERSION_KEY) {
            let message = format!("`{VERSION_KEY}` must be the first key of the file");
            self.report(
                Fault::new(Code::MisplacedKey, entry.key.span, message).help("move it to the top"),
            );
        }
    }

    fn profile_without_template(&mut self, root: &Node) {
        let template = root.entry("service_template").filter(|_| self.is_v2());
        let Some((profile, template)) = self.document.profile.as_ref().zip(template) else {
            return;
        };
        // A profile may ship with templates that substitute its types (6.7), though in other files.
        let is_substituting = template.value.get("substitution_mappings").is_some();
        let code = if is_substituting { Code::NonportableForm } else { Code::InvalidDefinition };
        let fault = Fault::new(code, template.key.span, "a profile cannot have a service template")
            .also(profile.span, "this makes the file a profile")
            .help("move the template to a file that imports the profile");
        self.report(fault);
    }

    fn metadata(&mut self, node: &Node) {
        for entry in self.section(node) {
            // Any YAML may stand here. Tools read these two as text, though, if they are scalars.
            if matches!(entry.name(), "template_name" | "template_author")
                && entry.value.scalar_kind().is_some()
            {
                self.string(&entry.value);
            }
        }
    }

    fn dsl_definitions(&mut self, node: &Node) {
        let mut anchors = self.document.yaml.anchors.clone();
        anchors.sort_unstable();
        for entry in self.section(node) {
            let next = anchors.partition_point(|anchor| anchor.start < entry.key.span.start);
            if !anchors.get(next).is_some_and(|anchor| entry.span().contains(*anchor)) {
                let message = format!("`{}` has no anchor, so nothing can use it", entry.name());
                self.report(
                    Fault::new(Code::MissingAnchor, entry.key.span, message)
                        .help("write `&name` after the colon"),
                );
            }
        }
    }

    fn dialect(&mut self, root: &Node, inherited: Option<Dialect>) -> Option<Dialect> {
        let Some(node) = root.get(VERSION_KEY) else {
            let start = Span { start: root.span.start, end: root.span.start };
            let yaml = &self.document.yaml;
            match inherited {
                _ if !yaml.skipped.is_empty() && yaml.text.contains(VERSION_KEY) => {}
                Some(dialect) => {
                    let message =
                        format!("this file has no `{VERSION_KEY}`, and takes its importer's");
                    let help = format!("start the file with `{VERSION_KEY}: {}`", dialect.name());
                    self.report(Fault::new(Code::InheritedDialect, start, message).help(help));
                }
                None => self.report(no_version(start)),
            }
            return inherited;
        };
        let written = node.as_str().unwrap_or_default();
        let (extension, extended) = Extension::named(written).unzip();
        self.document.extension = extension;
        let dialect = extended.or(Dialect::named(written));
        if dialect.is_none() {
            let message =
                match VENDOR_DIALECTS.iter().find(|(prefix, _)| written.starts_with(prefix)) {
                    Some((_, vendor)) => format!("`{written}` is {vendor}, not standard TOSCA"),
                    None => format!("`{}` is not a TOSCA version", node.text().unwrap_or_default()),
                };
            let help = "toscapkg reads `tosca_2_0`, `tosca_simple_yaml_1_0` to \
                        `tosca_simple_yaml_1_3`, and the dialects of Unfurl and the NFV profile";
            self.report(Fault::new(Code::UnknownDialect, node.span, message).help(help));
        }
        dialect
    }

    fn definitions(&mut self, kind: Kind, node: &Node) {
        let entries = self.section(node);
        self.document.definitions.reserve(entries.len());
        for entry in entries {
            let Some(name) = self.name(&entry.key) else { continue };
            let is_builtin = BuiltinType::named(&name, Dialect::V2_0)
                .is_some_and(|builtin| !builtin.is_legacy());
            if kind == Kind::Data && is_builtin && self.is_v2() {
                let fault = Fault::new(
                    Code::InvalidDefinition,
                    name.span,
                    format!("`{name}` is a built-in type"),
                );
                self.report(fault.help("give this type another name"));
            }
            let definition = match kind {
                Kind::Function => self.function(name, &entry.value),
                Kind::Repository => self.repository(name, &entry.value),
                _ => self.type_definition(kind, name, &entry.value),
            };
            self.document.definitions.push(definition);
        }
    }

    fn repository(&mut self, name: Name, node: &Node) -> Definition {
        self.require_always(name.span, "a repository", node, &["url"]);
        if !node.is_map() && !node.is_null() {
            self.name(node);
        }
        for entry in node.entries() {
            match entry.name() {
                "url" => drop(self.name(&entry.value)),
                "credential" if self.is_v2() => {
                    let fault = Fault::new(
                        Code::NonportableForm,
                        entry.key.span,
                        "`credential` is TOSCA 1.x",
                    );
                    self.report(
                        fault.help(
                            "give the credential to the processor, and keep it out of the file",
                        ),
                    );
                }
                _ => self.other_key(entry, "a repository", self.keys(&["url"], keys::REPOSITORY)),
            }
        }
        Definition { kind: Kind::Repository, name, node: node.clone(), ..Definition::default() }
    }
}
