use package::answers;
use package::which::{Candidate, FunctionReference};

use super::State;
use super::packages::LATEST;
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
    responses((
        status = 200,
        description = "The one candidate. If there are several, the refusal's `details` list them.",
        body = Candidate
    ))
)]
pub async fn which(
    registry: State,
    Parameters(question): Parameters<Question>,
) -> ApiResult<Reply> {
    const MOST_PROFILES: i64 = 1000;
    let reference: FunctionReference =
        question.reference.replacen(&format!(":{LATEST}/"), "/", 1).parse()?;
    let mut contracts = Vec::new();
    if let Some(query) = &reference.profile {
        let contract = registry.catalog.release(query, None).await?;
        contracts.push((contract, registry.catalog.family(&query.name).await?));
    } else if !reference.is_builtin() {
        let names =
            releases::names_with_function(&registry.database, &reference.function, MOST_PROFILES);
        for family in registry.catalog.families(names.await?).await?.into_values() {
            contracts
                .extend(package::latest(&family.releases).map(|own| (own.clone(), family.clone())));
        }
    }
    let weight = contracts.iter().map(|(_, family)| family.weight()).sum();
    let answer = move || {
        let found =
            answers::which(&question.reference, &reference, &contracts).map_err(|unsettled| {
                let code =
                    if unsettled.candidates.is_empty() { Code::NotFound } else { Code::Ambiguous };
                code.error(unsettled.message).details(unsettled.candidates).hint(unsettled.hint)
            })?;
        Ok(Reply::json(&found))
    };
    registry.budget.run((weight, 2 * weight), answer).await
}
