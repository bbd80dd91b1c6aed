//! What `publish` demands of a bundle: no stub, real plugins, and no failed case.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};
use package::tested::{ContractResults, Passed, TestResults};
use package::{Digest, Release, ReleaseId};
use runner::{Caller, Processor, Row, Signature, Status, run_cases};
use tosca::Program;
use tosca::bind::{Bindings, SiteNames};
use tosca::check::cases::{self, Cases};
use workspace::Workspace;

use super::code::{default_settings, provenance};
use super::report;
use crate::failure::{Failure, Outcome};
use crate::options::Global;
use crate::output::{self, count};

/// Each prints a line, when its release has its turn in the output.
pub type Notes = Vec<Box<dyn FnOnce()>>;

/// The signatures whose cases `release` passed, if it is a bundle and passed any.
pub fn before_publishing(
    workspace: &Workspace,
    release: &Release,
    global: &Global,
    notes: &mut Notes,
) -> Outcome<Option<TestResults>> {
    let Some(name) = &release.manifest.processor else { return Ok(None) };
    let (id, program) = (release.id(), workspace.load(&release.unit)?);
    let defects = runner::inspect::defects(&program, name);
    if !defects.is_empty() {
        return Err(Failure::input(format!("{id} has code that cannot work"))
            .details(defects)
            .hint("write or build it, or remove its binding"));
    }
    let all_cases = cases_for(release, &program);
    if all_cases.is_empty() {
        return Ok(None);
    }
    let mut processor = Processor::new(name, default_settings(global, false));
    add_code(&mut processor, workspace, release, &program)?;
    let caller = Caller::new(&program, &processor);
    let (mut contracts, mut rows) = (Vec::new(), Vec::new());
    for (contract, digest, cases) in all_cases {
        let own = run_cases(&caller, &cases);
        let passed = passed_signatures(&program, &own);
        contracts.extend((!passed.is_empty()).then_some(ContractResults {
            contract,
            cases: digest,
            passed,
        }));
        rows.extend(own);
    }
    let with = |status| Vec::from_iter(rows.iter().filter(|row| row.status == status));
    if let failed @ [_, ..] = &with(Status::Failed)[..] {
        let detail = |row: &&Row| {
            let [_, case, expected, got] = report::cells(row);
            format!("{case}: expected {expected}, got {got}")
        };
        return Err(Failure::input(format!("{id} fails {}", count(failed.len(), "case")))
            .details(failed.iter().take(20).map(detail))
            .hint(format!("`toscapkg test PATH --processor {name}` runs them")));
    }
    let obstacles = || report::obstacles(&rows);
    let extent = if contracts.is_empty() { "is not tested" } else { "is not wholly tested" };
    for reason in obstacles().map(|each| &each.reason).collect::<IndexSet<_>>() {
        let text = format!("note: {id} {extent}: {reason}");
        notes.push(Box::new(|| output::line(text)));
    }
    // The other hints name options that only `test` has.
    let missing = obstacles().filter(|each| each.remedy == runner::Remedy::Environment);
    for hint in missing.filter_map(|each| each.hint.clone()).collect::<IndexSet<_>>() {
        notes.push(Box::new(|| output::hint(hint)));
    }
    if contracts.is_empty() {
        return Ok(None);
    }
    let text = format!("{id}: {} passed", count(with(Status::Passed).len(), "case"));
    notes.push(Box::new(|| output::status("Tested", text)));
    Ok(Some(TestResults { format: TestResults::FORMAT, bundle: release.digest, contracts }))
}

/// Each contract's cases, less the calls of signatures that the bundle leaves to others.
fn cases_for(bundle: &Release, program: &Program) -> Vec<(ReleaseId, Digest, Cases)> {
    let mut names = SiteNames::new(program);
    let own = Bindings::of(program).all.into_iter().filter(|each| each.file == program.root());
    let bound: BTreeSet<_> = own
        .filter_map(|each| Some((each.definition, names.site(each.definition, each.member)?)))
        .collect();
    let of_unit = |id| {
        let unit = program.unit(id);
        let contract = ReleaseId::of_unit(unit)
            .filter(|id| bundle.manifest.contracts().any(|each| each == *id))?;
        let mut cases = Cases::of(program, id)?;
        let mut known = IndexMap::new();
        cases.calls.retain(|case| {
            let signature = Signature { function: case.function, position: case.signature };
            *known.entry(signature).or_insert_with(|| {
                let site = signature
                    .site(&mut names, program)
                    .filter(|_| program.home(case.function) == id);
                site.is_some_and(|site| bound.contains(&(case.function, site)))
            })
        });
        let digest = Digest::of(unit.files.read(&cases::path_beside(&unit.entry)).ok()?);
        Some((contract, digest, cases))
    };
    program.units().filter_map(of_unit).collect()
}

/// The bundle's code, and that of the other local bundles, which validation clauses may call.
fn add_code(
    processor: &mut Processor,
    workspace: &Workspace,
    bundle: &Release,
    program: &Program,
) -> Outcome {
    let source_of = |unit: &_| provenance(workspace, unit);
    processor.implementations.add_bundles(program, &source_of);
    let imported =
        Vec::from_iter(program.units().filter_map(|id| ReleaseId::of_unit(program.unit(id))));
    for (_, other) in workspace.local_releases() {
        let manifest = &other.manifest;
        if manifest.processor == bundle.manifest.processor
            && manifest.name != bundle.manifest.name
            && manifest.contracts().any(|id| imported.contains(&id))
        {
            processor.implementations.add_bundles(&workspace.load(&other.unit)?, &source_of);
        }
    }
    Ok(())
}

fn passed_signatures(program: &Program, rows: &[Row]) -> Vec<Passed> {
    let mut counts: IndexMap<Signature, Option<u32>> = IndexMap::new();
    for (signature, row) in rows.iter().filter_map(|row| Some((row.called?, row))) {
        let count = counts.entry(signature).or_insert(Some(0));
        *count = count.filter(|_| row.status == Status::Passed).map(|count| count + 1);
    }
    let mut names = SiteNames::new(program);
    let passed = |(signature, cases): (Signature, Option<u32>)| {
        Some(Passed { site: signature.site(&mut names, program)?, cases: cases? })
    };
    counts.into_iter().filter_map(passed).collect()
}
