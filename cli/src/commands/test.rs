mod checking;
mod code;
mod publishing;
mod report;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use checking::Functions;
use indexmap::IndexSet;
use package::{PackageKind, Processor, Release, ReleaseId};
pub use publishing::{Notes, before_publishing};
use runner::{Caller, Explorer, Limits, Settings, Signature, Status, run_cases};
use tosca::Program;
use tosca::check::cases::Cases;
use workspace::{Target, Workspace};

use crate::failure::{Failure, IoContext, Outcome};
use crate::options::{Global, Identity, Imports, size};
use code::{Finder, Search};
use report::Tested;

#[derive(clap::Args)]
#[command(after_help = "Example:
  toscapkg test examples --processor ubicity
  toscapkg test examples --processor ubicity --generate --against puccini
  toscapkg test com.example.text:1.0 --processor puccini")]
pub struct Test {
    /// Bundles, contracts, mixed profiles or trees of them; or one published NAME:VERSION
    #[arg(value_name = "PATH|NAME:VERSION", required = true)]
    targets: Vec<String>,
    /// Whose code to run
    #[arg(long, value_name = "P")]
    processor: Processor,
    /// Run the cases in this file, in place of the contract's own
    #[arg(long, value_name = "FILE")]
    cases: Option<PathBuf>,
    /// Also call each function with generated arguments, and hold its results against its signature
    #[arg(long)]
    generate: bool,
    /// Give this processor the same arguments, the cases' and generated ones, and show where it differs
    #[arg(long, value_name = "Q")]
    against: Option<Processor>,
    /// How many lists of arguments to generate for each signature
    #[arg(long, value_name = "N", default_value_t = 300)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    count: u32,
    /// Generate other arguments
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// A shell command that speaks the runner protocol, for the functions that P has built in
    #[arg(long, value_name = "COMMAND")]
    runner: Option<String>,
    /// Run code that is neither sandboxed nor from the paths given
    #[arg(long)]
    allow_run: bool,
    /// The router that serves `fission://` functions
    #[arg(long, env = code::FISSION_ROUTER, value_name = "URL")]
    fission_router: Option<url::Url>,
    /// How long one call may take [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// How much memory a runner or plugin may take [default: 1GiB]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    max_memory: Option<u64>,
    #[command(flatten)]
    identity: Identity,
    #[command(flatten)]
    imports: Imports,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("write a number of seconds, from 0.001 to 86400")
}

impl Test {
    pub fn run(self, global: &Global) -> Outcome {
        if self.processor.is_portable() || self.against.as_ref().is_some_and(Processor::is_portable)
        {
            return Err(Failure::usage("`portable` has no implementations to test"));
        }
        if self.against.as_ref() == Some(&self.processor) {
            return Err(Failure::usage(
                "`--against` must name another processor than `--processor`",
            ));
        }
        let targets = Vec::from_iter(self.targets.iter().map(|text| Target::parse(text)));
        let named = match &targets[..] {
            [Target::Published(query)] => Some(query),
            _ => None,
        };
        let paths = self.targets.iter().filter(|_| named.is_none()).map(PathBuf::from).collect();
        let (imports, identity, processor) =
            (&self.imports, &self.identity, self.processor.clone());
        let search = Search { global, imports, identity, paths, processor };
        let mut workspace = search.open(&self.processor, Vec::new())?;
        let releases = match named {
            Some(query) => vec![release_named(&workspace, query)?],
            None => releases_given(&workspace)?,
        };
        // A published bundle that is named is the one to test, whoever it is from.
        if named.is_some_and(|query| workspace.downloaded(query).is_some())
            && releases[0].manifest.kind == PackageKind::Bundle
        {
            workspace = search.open(&self.processor, vec![releases[0].id().into()])?;
        }
        let contracts = self.contracts(&releases)?;
        let settings = self.settings(global);
        let mut own = Finder::new(
            &search,
            workspace,
            runner::Processor::new(&self.processor, settings.clone()),
        );
        own.prefer(&releases)?;
        let other = self.against.as_ref().map(|other| {
            let workspace = search.open(other, Vec::new())?;
            let given = if named.is_some() { Vec::new() } else { releases_given(&workspace)? };
            let other = runner::Processor::new(other, Settings { runner: None, ..settings });
            let mut finder = Finder::new(&search, workspace, other);
            finder.prefer(&given).map(|()| finder)
        });
        let (mut other, mut tested) = (other.transpose()?, Vec::new());
        for contract in contracts {
            let target = Target::Published(contract.clone().into());
            let program = own.add(&target, true)?;
            other.as_mut().map(|other| other.add(&target, true)).transpose()?;
            let other = other.as_ref().map(|other| &other.processor);
            tested.extend(self.test(contract, &program, &own.processor, other)?);
        }
        report::finish(&tested, &own.processor, self.against.as_ref(), global.format)
    }

    fn settings(&self, global: &Global) -> Settings {
        let default = Limits::default();
        Settings {
            limits: Limits {
                time: self.timeout.unwrap_or(default.time),
                memory: self.max_memory.unwrap_or(default.memory),
            },
            allow_run: self.allow_run,
            runner: self.runner.clone(),
            fission_router: self.fission_router.clone(),
            offline: global.offline,
        }
    }

    /// The contracts among `releases`, and those that the tested processors' bundles among them bind.
    fn contracts(&self, releases: &[Arc<Release>]) -> Outcome<IndexSet<ReleaseId>> {
        let (mut contracts, mut others) = (IndexSet::new(), Vec::new());
        for release in releases {
            if let Some(processor) = &release.manifest.processor
                && *processor != self.processor
                && Some(processor) != self.against.as_ref()
            {
                others.push(format!("{} is a bundle for {processor}", release.id()));
                continue;
            }
            contracts
                .extend((release.manifest.kind == PackageKind::Contract).then(|| release.id()));
            contracts.extend(release.manifest.contracts());
        }
        match contracts.len() {
            0 if !others.is_empty() => {
                let message = format!("there is no bundle for {} here", self.processor);
                Err(Failure::input(message).details(others).hint("correct `--processor`"))
            }
            0 => Err(Failure::input("there is no contract or bundle to test here")),
            2.. if self.cases.is_some() => {
                Err(Failure::usage("`--cases` is for one contract, and there are several")
                    .details(contracts.iter().map(ToString::to_string))
                    .hint("give the path of one, and find the others with `-I`"))
            }
            _ => Ok(contracts),
        }
    }

    fn cases(&self, program: &Program) -> Outcome<Option<Cases>> {
        let cases = match &self.cases {
            Some(path) => {
                let bytes = std::fs::read(path).cannot("read", path)?.into();
                Some(Cases::parse(program, program.root(), path.display().to_string(), bytes))
            }
            None => Cases::of(program, program.root_unit()),
        };
        match cases {
            Some(cases) if cases.report.has_errors() => Err(cases.report.into()),
            sound => Ok(sound),
        }
    }

    /// `None` if the contract has neither a function nor a case.
    fn test(
        &self,
        contract: ReleaseId,
        program: &Program,
        own: &runner::Processor,
        other: Option<&runner::Processor>,
    ) -> Outcome<Option<Tested>> {
        let (cases, name) = (self.cases(program)?, contract.to_string());
        let signatures = Vec::from_iter(Signature::all_of(program, program.root_unit()));
        if signatures.is_empty() && cases.is_none() {
            return Ok(None);
        }
        let bundles = own.implementations.bundles_of(&name);
        if let Some(other) = other
            && !bundles.is_empty()
            && other.implementations.bundles_of(&name) == bundles
        {
            let message =
                format!("{} and {} would run the same code for {name}", own.name, other.name);
            return Err(Failure::input(message).hint("give the path of a bundle for one of them"));
        }
        let (caller, other) =
            (Caller::new(program, own), other.map(|each| Caller::new(program, each)));
        let mut rows = cases.as_ref().map(|cases| run_cases(&caller, cases)).unwrap_or_default();
        let covered: IndexSet<Signature> = rows.iter().filter_map(|row| row.called).collect();
        let mut explorer = Explorer::new(&caller, cases.as_ref(), self.seed, self.count as usize);
        for &signature in signatures.iter().filter(|_| self.generate || other.is_some()) {
            let calls = explorer.arguments(signature);
            rows.extend(self.generate.then(|| explorer.probe(signature, &calls)));
            let Some(other) = &other else { continue };
            let compared = explorer.compare(signature, &calls, other);
            // Two processors may agree on a result that breaks the signature.
            if !self.generate && matches!(compared.status, Status::Passed | Status::Varies) {
                let probed = explorer.probe(signature, &calls);
                rows.extend((probed.status == Status::Failed).then_some(probed));
            }
            rows.push(compared);
        }
        let uncovered = signatures.into_iter().filter(|each| !covered.contains(each));
        Ok(Some(Tested {
            contract,
            bundles: bundles.into_iter().map(str::to_owned).collect(),
            results: rows,
            uncovered: uncovered.map(|each| each.title(program)).collect(),
        }))
    }
}

fn release_named(workspace: &Workspace, query: &package::Query) -> Outcome<Arc<Release>> {
    let unit = workspace.unit(&Target::Published(query.clone()))?;
    let mut local = workspace.local_releases().into_iter().map(|(_, release)| release);
    match local.find(|release| Arc::ptr_eq(&release.unit, &unit)) {
        Some(release) => Ok(release),
        None => Ok(workspace.download(query)?.csar.release.clone()),
    }
}

fn releases_given(workspace: &Workspace) -> Outcome<Vec<Arc<Release>>> {
    let mut releases = Vec::new();
    for source in workspace.sources.packages()?.into_iter().filter(|source| !source.is_service()) {
        releases.extend(workspace.build(source)?.releases.iter().cloned());
    }
    Ok(releases)
}
