use rustc_hash::FxHashMap;
use tosca::Program;
use tosca::link::{self, Choice, Request};

use crate::api::BoundElsewhere;
use crate::{Processor, ReleaseId};

/// Tells the linker what was resolved: each release, with the bundles chosen for it and what they leave out.
pub fn link_request<'a>(
    program: &Program,
    processor: &Processor,
    packages: impl Iterator<Item = (ReleaseId, &'a [ReleaseId], &'a [BoundElsewhere])>,
) -> Request {
    let units: FxHashMap<_, _> = program
        .units()
        .filter_map(|unit| Some((ReleaseId::of_unit(program.unit(unit))?, unit)))
        .collect();
    let mut request = Request {
        processor: (!processor.is_portable()).then(|| processor.to_string()),
        ..Request::default()
    };
    for (id, bundles, elsewhere) in packages {
        let Some(&contract) = units.get(&id) else { continue };
        request.choices.extend(
            bundles.iter().filter_map(|id| Some(Choice { bundle: *units.get(id)?, contract })),
        );
        request.elsewhere.extend(elsewhere.iter().map(|each| link::BoundElsewhere {
            contract,
            site: each.site.clone(),
            processors: each.processors.iter().map(ToString::to_string).collect(),
            required: each.required,
        }));
    }
    request
}
