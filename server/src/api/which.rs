use package::family::Family;
use package::which::{Candidate, FunctionReference, settle};
use package::{ReleaseInfo, Summary};

use super::State;
use crate::error::{ApiResult, Code};
use crate::http::{Parameters, Reply};
use crate::store::releases;

#[derive(serde::Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Question {
    /// `[PROCESSOR://][PROFILE[:VERSION]/]FUNCTION[(ARGUMENT TYPES)]`
    reference: String,
}

/// The signature and implementation that a function reference means.
#[utoipa::path(
    get, path = "/api/v1/which", tag = "Resolving", params(Question),
    responses((status = 200, description = "The one candidate. If there are several, the refusal's `details` list them.", body = Candidate))
)]
pub async fn which(
    registry: State,
    Parameters(question): Parameters<Question>,
) -> ApiResult<Reply> {
    const MOST_PROFILES: i64 = 1000;
    let reference: FunctionReference = question.reference.parse()?;
    let within = |contract: &ReleaseInfo, family: &Family| {
        let id = contract.id();
        reference.candidates(
            contract,
            &family
                .chosen_bundles(&id)
                .iter()
                .map(|bundle| &bundle.summary)
                .collect::<Vec<&Summary>>(),
        )
    };
    let mut candidates = Vec::from_iter(reference.builtin());
    if let Some(query) = &reference.profile {
        let contract = registry.catalog.release(query, None).await?;
        candidates.extend(within(&contract, &**registry.catalog.family(&query.name).await?));
    } else if !reference.is_builtin() {
        let names =
            releases::names_with_function(&registry.database, &reference.function, MOST_PROFILES)
                .await?;
        for family in registry.catalog.families(names).await?.values() {
            candidates.extend(
                package::latest(&family.releases)
                    .into_iter()
                    .flat_map(|contract| within(contract, family)),
            );
        }
    }
    settle(&question.reference, candidates).map(|found| Reply::json(&found)).map_err(|unsettled| {
        let code = if unsettled.candidates.is_empty() { Code::NotFound } else { Code::Ambiguous };
        code.error(unsettled.message).details(unsettled.candidates).hint(unsettled.hint)
    })
}
