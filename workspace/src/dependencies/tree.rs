//! A package's closure as a tree, with the reason for each part of it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use indexmap::IndexMap;
use package::api::ReleaseDetail;
use package::lock::LockedClosure;
use package::{PackageKind, Processor, Query, ReleaseId, Standing};
use tosca::program::Imported;
use tosca::{FileId, Origin, Program};

use crate::{Closure, Result, Source, Workspace};

#[derive(Debug, serde::Serialize)]
pub struct Branch {
    /// `NAME:VERSION`, a path or a URL.
    pub id: String,
    /// `None` for a template, a file by URL, or a profile that the processor has built in.
    pub kind: Option<PackageKind>,
    /// Which of `compromised`, `yanked` and `deprecated` it is.
    pub marks: Vec<&'static str>,
    /// Empty for the root.
    pub why: String,
    /// What it depends on is shown where it came first.
    pub repeated: bool,
    pub dependencies: Vec<Branch>,
}

/// What each package leads to, and why.
pub struct Graph {
    root: String,
    edges: BTreeMap<String, IndexMap<String, String>>,
    kinds: BTreeMap<String, PackageKind>,
    marks: BTreeMap<String, Vec<&'static str>>,
}

impl Graph {
    pub fn new(workspace: &Workspace, source: &Source, program: &Program) -> Self {
        let root = match (source.name(), source.version()) {
            (Some(name), Some(version)) => format!("{name}:{version}"),
            (name, _) => name.map_or(source.label(), str::to_owned),
        };
        let (edges, kinds, marks) = Default::default();
        let mut graph = Self { root, edges, kinds, marks };
        graph.add_imports(workspace, program, |_| true);
        graph
    }

    fn id(&self, program: &Program, file: FileId) -> String {
        let unit = program.file(file).unit;
        match program.unit(unit).origin {
            _ if unit == program.root_unit() => self.root.clone(),
            Origin::Remote(_) => program.file_name(file),
            _ => program.unit_name(unit),
        }
    }

    fn add_imports(
        &mut self,
        workspace: &Workspace,
        program: &Program,
        is_wanted: impl Fn(&str) -> bool,
    ) {
        for download in program.units().filter_map(|id| workspace.download_of(program.unit(id))) {
            self.marks.insert(download.record.id().to_string(), download.notices.marks());
        }
        for file in program.files() {
            let (from, own) = (self.id(program, file), program.file(file));
            if !is_wanted(&from) {
                continue;
            }
            if program.entry(own.unit) == Some(file)
                && from.parse::<Query>().is_ok()
                && own.document.template.is_none()
            {
                let kind = match (own.document.dialect.is_v2(), &own.document.bindings) {
                    (false, _) => PackageKind::Library,
                    (true, Some(_)) => PackageKind::Bundle,
                    (true, None) => PackageKind::Contract,
                };
                self.kinds.insert(from.clone(), kind);
            }
            for (import, imported) in own.document.imports.iter().zip(&own.imports) {
                let place =
                    format!("{}:{}", own.path, own.document.lines().line(import.node.span.start));
                let (to, why) = match imported {
                    Imported::File(target) => {
                        (self.id(program, *target), format!("imported at {place}"))
                    }
                    _ => (
                        import.location().to_string(),
                        format!("built into the processor, imported at {place}"),
                    ),
                };
                if to != from {
                    self.edges.entry(from.clone()).or_default().entry(to).or_insert(why);
                }
            }
        }
    }

    /// Adds the bundles that a link for `processor` takes. `workspace` has made `closure`.
    pub fn add_bundles(&mut self, workspace: &Workspace, processor: &Processor, closure: &Closure) {
        let known: BTreeSet<String> = self.edges.keys().chain([&self.root]).cloned().collect();
        self.add_imports(workspace, &closure.program, |id| !known.contains(id));
        let details = workspace.bundle_details(&closure.locked);
        for contract in &closure.locked.packages {
            for bundle in &contract.bundles {
                let reason =
                    reason_for(bundle, &contract.id(), &closure.locked, details.get(bundle));
                let (contract, bundle) = (contract.id().to_string(), bundle.to_string());
                // That a bundle imports its contract goes without saying.
                self.edges.get_mut(&bundle).map(|edges| edges.shift_remove(&contract));
                let why = format!("bundle for {processor}, {reason}");
                self.edges.entry(contract).or_default().insert(bundle, why);
            }
        }
    }

    pub fn tree(&self) -> Branch {
        self.branch(&self.root, "", &mut BTreeSet::new())
    }

    fn branch<'g>(&'g self, id: &'g str, why: &str, seen: &mut BTreeSet<&'g str>) -> Branch {
        let edges = self.edges.get(id).filter(|edges| !edges.is_empty());
        let repeated = !seen.insert(id) && edges.is_some();
        let edges = edges.into_iter().flatten().filter(|_| !repeated);
        let dependencies = edges.map(|(to, why)| self.branch(to, why, seen)).collect();
        Branch {
            id: id.to_owned(),
            kind: self.kinds.get(id).copied(),
            marks: self.marks.get(id).cloned().unwrap_or_default(),
            why: why.to_owned(),
            repeated,
            dependencies,
        }
    }
}

impl Workspace {
    /// What a link of `source` uses. The workspace is in [`Mode::Link`](crate::Mode::Link).
    pub fn closure_of_source(&self, source: &Source) -> Result<Closure> {
        if source.csar.is_none() && (source.name().is_none() || source.is_service()) {
            return self.closure(&Arc::new(source.unit.with_others(source.others())));
        }
        self.closure(&self.build(source)?.releases[0].unit)
    }

    /// The processors that have a bundle, local or published, for something in `program`.
    pub fn processors_for(&self, program: &Program) -> Result<BTreeSet<Processor>> {
        let mut processors: BTreeSet<Processor> =
            self.sources.bundles()?.into_iter().filter_map(|it| it.1).collect();
        let entries = program.units().filter_map(|unit| program.entry(unit));
        processors.extend(
            entries.filter_map(|it| {
                package::describe::declared_processor(program.document(it)).ok()?
            }),
        );
        let ids = program.units().filter_map(|unit| ReleaseId::of_unit(program.unit(unit)));
        processors.extend(self.published_processors(&Vec::from_iter(ids))?);
        Ok(processors)
    }

    pub(super) fn reachable_registry(&self) -> Option<&crate::Client> {
        self.options.registry.as_ref().filter(|client| client.is_reachable(self.options.offline))
    }

    /// The processors for which the registry has a bundle of one of `ids` that is chosen unasked.
    pub(crate) fn published_processors(&self, ids: &[ReleaseId]) -> Result<BTreeSet<Processor>> {
        let mut bundles = Vec::new();
        for detail in self.reachable_registry().into_iter().flat_map(|client| client.releases(ids))
        {
            match detail {
                Err(error) if error.is_missing() => {}
                detail => bundles.extend(detail?.bundles),
            }
        }
        let eligible =
            bundles.into_iter().filter(|it| !it.yanked && it.standing != Standing::ThirdParty);
        Ok(eligible.filter_map(|bundle| bundle.processor).collect())
    }

    /// The bundles that the registry chooses for `id`, for every processor.
    pub fn chosen_bundles(&self, id: &ReleaseId) -> Result<Vec<ReleaseId>> {
        let mut chosen = Vec::new();
        for processor in self.published_processors(std::slice::from_ref(id))? {
            let bundles = self.downloads.bundles(std::slice::from_ref(id), &processor)?;
            chosen.extend(bundles.iter().map(|(_, bundle)| bundle.record.id()));
        }
        Ok(chosen)
    }

    /// What the registry says of the signed bundles in `locked`.
    fn bundle_details(&self, locked: &LockedClosure) -> BTreeMap<ReleaseId, ReleaseDetail> {
        let signed = locked.packages.iter().filter(|it| it.signer.is_some());
        let ids =
            Vec::from_iter(signed.filter(|it| it.kind == PackageKind::Bundle).map(|it| it.id()));
        let client = self.options.registry.as_ref().filter(|_| !self.options.offline);
        let details = client.map(|client| client.releases(&ids)).unwrap_or_default();
        ids.into_iter().zip(details).filter_map(|(id, detail)| Some((id, detail.ok()?))).collect()
    }
}

fn reason_for(
    bundle: &ReleaseId,
    contract: &ReleaseId,
    locked: &LockedClosure,
    detail: Option<&ReleaseDetail>,
) -> &'static str {
    let signer = |id| locked.package(id).map(|package| &package.signer);
    if signer(bundle) == Some(&None) {
        return "from local sources";
    }
    let has_other_signer =
        signer(contract).is_some_and(|own| own.is_some() && Some(own) != signer(bundle));
    match detail.and_then(|detail| detail.release.standing.get(contract)) {
        Some(Standing::ContractOwner) if has_other_signer => {
            "added by the contract's owner, and signed by another key"
        }
        Some(Standing::ContractOwner) => "from the contract's owner",
        Some(Standing::ProcessorOwner) => "from the processor's owner",
        Some(Standing::ThirdParty) => "from a third party, named in the lock file",
        None => "signed by its publisher",
    }
}
