//! Runs the same checks on an upload that the command line runs on its sources.

use std::sync::Arc;

use package::verdict::Verdict;
use package::{Csar, ReleaseId, Summary, describe};
use tosca::Program;

use crate::error::{ApiResult, Code};
use crate::resolve::Wish;
use crate::{Registry, library, search};

pub struct Inspection {
    pub summary: Summary,
    pub index: search::Index,
    program: Arc<Program>,
    pub yaml_bytes: u64,
}

pub async fn inspect(registry: &Arc<Registry>, csar: &Csar) -> ApiResult<Inspection> {
    let wish = Wish {
        profiles: csar
            .release
            .manifest
            .dependencies
            .iter()
            .map(|dependency| dependency.id().into())
            .collect(),
        ..Wish::default()
    };
    let plan = registry.resolve(&wish).await.map_err(|error| match error.code {
        Code::NotFound => Code::MissingDependency
            .error(format!("a dependency is missing: {}", error.reply.message))
            .hint("publish it first"),
        _ => error,
    })?;
    let closure = registry.library.archives(&plan).await?;
    let yaml_bytes = csar.yaml_bytes + closure.iter().map(|each| each.yaml_bytes).sum::<u64>();
    let (release, limits) = (csar.release.clone(), registry.config.limits);
    let work = move || {
        let program = library::program(&release, &closure, &limits);
        let report = describe::check(&program);
        if report.has_errors() {
            return Err(Code::InvalidPackage.with_report(
                format!("{} does not pass the registry's check", release.id()),
                &report,
            ));
        }
        describe::check_manifest(&release, &program)?;
        let (summary, index) =
            (Summary::new(&release, &program), search::Index::of(&release, &program));
        Ok(Inspection { summary, index, program: Arc::new(program), yaml_bytes })
    };
    registry.compute(yaml_bytes, work).await
}

pub async fn verdict(
    registry: &Arc<Registry>,
    baseline: Option<&ReleaseId>,
    inspection: &Inspection,
) -> ApiResult<Option<Verdict>> {
    let Some(baseline) = baseline else { return Ok(None) };
    let (old, new, previous) =
        (registry.load(baseline).await?, inspection.program.clone(), baseline.version.clone());
    registry
        .compute(inspection.yaml_bytes, move || {
            Ok(Some(Verdict::new(&previous, &old.program, &new)))
        })
        .await
}
