//! Every name that a file uses must mean exactly one thing.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Checker, Referent};
use crate::builtin::{self, BuiltinType};
use crate::diagnostic::{Reason, UPGRADE};
use crate::model::{Call, Extension, IfUndefined, Name, Reference};
use crate::program::{Imported, Lookup};
use crate::yaml::Span;
use crate::{Code, DefId, Fault, FileId, Kind};

impl<'p> Checker<'p> {
    pub(super) fn references(&mut self, references: impl Iterator<Item = &'p Reference>) {
        let mut unknown_namespaces = FxHashSet::default();
        let (is_older, mut reached) = (self.is_older(), None);
        let is_analysis = self.findings.is_some();
        for reference in references.filter(|reference| is_analysis || !reference.is_optional) {
            match self.program.lookup_reference(self.file, reference) {
                // If it is a template's or a member's name too, that is found out later and replaces this.
                Lookup::Found(id) => {
                    self.refers(reference.name.span, Referent::Definition(id));
                    if is_older && !reference.is_optional {
                        self.borrowed_name(&reference.name, id, &mut reached);
                    }
                }
                _ if reference.is_optional => {}
                Lookup::Provided if is_older && reference.kind.is_type() => {
                    self.provided(reference)
                }
                Lookup::UnknownNamespace(prefix) if !unknown_namespaces.insert(prefix.clone()) => {}
                Lookup::Missing => self.undefined(reference),
                lookup => self.unresolved(reference.kind, &reference.name, lookup),
            }
        }
    }

    /// Reports `name` if its `lookup` found nothing to stand for.
    pub(super) fn unresolved(&mut self, kind: Kind, name: &Name, lookup: Lookup) {
        let fault = match lookup {
            Lookup::Missing => self.missing(kind, name),
            Lookup::UnknownNamespace(prefix) => self.unknown_namespace(name, &prefix),
            Lookup::Ambiguous(candidates) => self.clash(Code::NameClash, name.span, &candidates),
            Lookup::Builtin(builtin) if builtin.is_legacy() && !self.is_older() => {
                // The OASIS test suite accepts them in a service template.
                let document = self.program.document(self.file);
                let is_service =
                    builtin.has_unit() && document.service.is_some() && document.profile.is_none();
                let code = if is_service { Code::NonportableForm } else { Code::LegacyForm };
                let help = if builtin.has_unit() {
                    "define a type that derives from `scalar`"
                } else {
                    "use a list of two integers"
                };
                Fault::new(code, name.span, format!("the type `{name}` is TOSCA 1.x")).help(help)
            }
            _ => return,
        };
        self.report(fault);
    }

    pub(super) fn undeclared_functions(&mut self, calls: impl Iterator<Item = &'p Arc<Call>>) {
        let service = self.program.document(self.file).service.as_deref();
        let is_known = |call: &Call| {
            call.builtin.is_some()
                || service.is_some_and(|own| own.functions.contains_key(&*call.name))
        };
        // One declaration would settle every call, so only the first is reported.
        let mut seen = FxHashSet::default();
        for Call { name, .. } in
            calls.map(Arc::as_ref).filter(|call| !is_known(call) && seen.insert(&*call.name))
        {
            match self.program.lookup(self.file, Kind::Function, name) {
                Lookup::Missing if crate::builtin::OLDER_OPERATORS.contains(&&**name) => {
                    let message =
                        format!("`{name}` is an operator of TOSCA 1.x, and is not declared");
                    let fault = Fault::new(Code::LegacyForm, name.span, message);
                    let fault = fault.help(
                        "declare it, or use `$and`, `$less_or_equal`, `$length` and `$matches`",
                    );
                    let fault = self.explain(fault, Kind::Function, name);
                    self.report(fault);
                }
                Lookup::Missing => {
                    let fault = Fault::new(
                        Code::UndeclaredFunction,
                        name.span,
                        format!("no function `{name}` is declared"),
                    );
                    let fault =
                        fault.help("declare it under `functions`, or write `$$` for a plain `$`");
                    let fault = self.explain(fault, Kind::Function, name);
                    self.report(fault);
                }
                // Text such as `$HOME:/bin` reads as a call too, and any call is legal.
                Lookup::UnknownNamespace(prefix) => {
                    let fault = self.unknown_namespace(name, &prefix);
                    self.report(Fault { code: Code::UndeclaredFunction, fix: None, ..fault });
                }
                lookup => self.unresolved(Kind::Function, name, lookup),
            }
        }
    }

    /// A type that the processor of a dialect may have, unless it is the slip of a defined one.
    fn provided(&mut self, reference: &Reference) {
        // The names of the NFV profile, such as `VL` and `CP`, are too near each other to tell.
        let is_unfurl = self.program.extension() == Some(Extension::Unfurl);
        let fault = is_unfurl.then(|| self.missing(reference.kind, &reference.name));
        match fault.filter(|fault| self.is_misspelt(fault)) {
            Some(fault) => self.report(fault),
            None => self.not_checked(reference.name.span, Reason::Provided),
        }
    }

    fn undefined(&mut self, reference: &Reference) {
        let fault = self.missing(reference.kind, &reference.name);
        let (program, root) = (self.program, self.program.root());
        if reference.if_undefined != IfUndefined::Error {
            program.file(self.file).note_leaning();
        }
        let is_tolerated = match reference.if_undefined {
            // Tacker gives its capabilities data types, whose properties tosca-parser reads alike.
            IfUndefined::Error => {
                self.is_older()
                    && reference.kind == Kind::Capability
                    && program.resolve(self.file, Kind::Data, &reference.name).is_some()
            }
            IfUndefined::ToleratedIfUnneeded => {
                let is_under_topology =
                    self.file != root && program.document(root).service.is_some();
                (self.is_winery || is_under_topology) && !self.is_misspelt(&fault)
            }
            IfUndefined::ToleratedInWinery => self.is_winery && !self.is_misspelt(&fault),
            IfUndefined::ToleratedAboveTopology => {
                let mut imported = self.program.scope(self.file).skip(1);
                !self.is_misspelt(&fault)
                    && imported.any(|file| self.program.document(file).service.is_some())
            }
            IfUndefined::ToleratedUnlessMisspelt => !self.is_misspelt(&fault),
        };
        self.report(if is_tolerated {
            Fault { code: Code::UndefinedType, ..fault }
        } else {
            fault
        });
    }

    fn missing(&mut self, kind: Kind, name: &Name) -> Fault {
        let code =
            if kind == Kind::Repository { Code::UnknownRepository } else { Code::UnknownType };
        let fault = Fault::new(code, name.span, format!("no {} `{name}`", kind.noun()));
        if name.starts_with("tosca.") && !self.program.document(self.file).shares_names {
            return fault.label("TOSCA 2.0 has no implicit Simple Profile types").help(format!(
                "import a profile that defines it, such as `org.oasis-open.simple:2.0`; {UPGRADE}"
            ));
        }
        let fault = fault
            .help(format!("define it under `{}`, or import the file that does", kind.section()));
        self.explain(fault, kind, name)
    }

    /// Adds to the fault of a name that is missing what its prefix is, and what may have been meant.
    fn explain(&mut self, mut fault: Fault, kind: Kind, name: &str) -> Fault {
        let (program, is_older) = (self.program, self.is_older());
        let scalar =
            |name: &str| format!("{}{name}", if kind == Kind::Function { "$" } else { "" });
        let (prefix, local) = name.rsplit_once(':').unwrap_or(("", name));
        let mut files = vec![self.file];
        if let Ok(imports) = program.namespace(self.file, prefix) {
            files = imports
                .iter()
                .filter_map(|each| if let Imported::File(file) = each { Some(*file) } else { None })
                .collect();
            let origins: Vec<String> =
                files.iter().take(3).map(|file| self.origin(*file)).collect();
            fault = fault.label(format!("`{prefix}` is {}", origins.join(" and ")));
        }
        if self.suggestion_steps_left == 0 {
            return fault;
        }
        let mut other_kinds = Kind::ALL.into_iter().filter(|other| *other != kind);
        if let Some(other) =
            other_kinds.find(|other| program.resolve(self.file, *other, name).is_some())
        {
            fault = fault.note(format!("`{name}` is defined, but under `{}`", other.section()));
        }
        if let Some(&id) = program.named(kind, local).first() {
            let prefixes = program.prefixes(self.file);
            self.suggestion_steps_left =
                self.suggestion_steps_left.saturating_sub(10 * prefixes.len());
            let spelled = program
                .named(kind, local)
                .iter()
                .take(20)
                .filter_map(|id| program.spell(self.file, &prefixes, *id));
            let help = format!(
                "it is defined at {}, which this file does not import",
                program.place_of(id)
            );
            return fault.help(help).suggest_within(spelled.min_by_key(String::len), scalar);
        }
        // Tools for 1.x have the names of all files in one table.
        let shared = program.files().take_while(|_| prefix.is_empty() && is_older);
        let visible = files
            .into_iter()
            .flat_map(|file| program.scope(file))
            .chain(shared)
            .flat_map(|file| &program.document(file).definitions);
        // Other kinds stay in as empty names, so that passing over them is paid for too.
        let defined = visible.map(|each| if each.kind == kind { &*each.name } else { "" });
        let builtins: Vec<&str> = match kind {
            Kind::Data if prefix.is_empty() => {
                BuiltinType::ALL.iter().map(|(name, _)| *name).collect()
            }
            Kind::Function if prefix.is_empty() => builtin::FUNCTIONS.to_vec(),
            _ => Vec::new(),
        };
        let suggestion = self
            .suggestion(local, builtins.into_iter().chain(defined))
            .filter(|near| !near.is_empty());
        let prefix = &name[..name.len() - local.len()];
        fault.suggest_within(suggestion.map(|near| format!("{prefix}{near}")), scalar)
    }

    fn unknown_namespace(&mut self, name: &Name, prefix: &str) -> Fault {
        let imports = &self.program.document(self.file).imports;
        let suggestion = self
            .suggestion(prefix, imports.iter().filter_map(|import| import.namespace.as_deref()));
        Fault::new(Code::UnknownNamespace, name.span, format!("no namespace `{prefix}`"))
            .label("no import declares this prefix")
            .help(format!(
                "give an import `namespace: {}`",
                prefix.rsplit(':').next().unwrap_or(prefix)
            ))
            .suggest(suggestion.map(|near| format!("{near}{}", &name[prefix.len()..])))
    }

    /// The fault of a name that each of `candidates` has.
    pub(super) fn clash(&self, code: Code, span: Span, candidates: &[DefId]) -> Fault {
        let definition = self.program.definition(candidates[0]);
        let message = format!(
            "more than one import defines the {} `{}`",
            definition.kind.noun(),
            definition.name
        );
        let fault = Fault::new(code, span, message).help("give one of the imports a `namespace`");
        candidates
            .iter()
            .take(5)
            .fold(fault, |fault, id| fault.note(format!("it is defined {}", self.place(*id))))
    }

    /// The profile that `file` is the entry of, or else the file's name.
    pub(super) fn origin(&self, file: FileId) -> String {
        let unit = self.program.file(file).unit;
        match &self.program.document(file).profile {
            _ if self.program.entry(unit) == Some(file) => self.program.unit_name(unit),
            Some(profile) => profile.to_string(),
            None => self.program.file_name(file),
        }
    }

    /// Such as "at types.yaml:3", or "by org.example:1.0 at types.yaml:3".
    pub(super) fn place(&self, id: DefId) -> String {
        let (home, place) = (self.program.home(id), self.program.place_of(id));
        if home == self.program.root_unit() {
            format!("at {place}")
        } else {
            format!("by {} at {place}", self.program.unit_name(home))
        }
    }
}
