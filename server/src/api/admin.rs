use package::api::{
    Account, AuditEntry, GrantChange, Identity, NewAccount, NewToken, Removal, Removed, Token,
};

use super::State;
use crate::auth::Caller;
use crate::error::ApiResult;
use crate::http::{Json, Parameters, Viewer};
use crate::store::{self, Event};

/// The caller's account and token.
#[utoipa::path(
    get, path = "/api/v1/me", tag = "Accounts", security(("token" = [])),
    responses((status = 200, description = "The token is valid.", body = Identity))
)]
pub async fn me(viewer: Viewer, caller: Caller) -> Json<Identity> {
    let mut identity = Identity::clone(&caller);
    if let Some(reach) = &viewer.reach {
        identity.account.prefixes.retain(|prefix| reach.covers(prefix));
        identity.account.processors.clear();
    }
    Json(identity)
}

/// Every account, with what it owns.
#[utoipa::path(
    get, path = "/api/v1/admin/accounts", tag = "Accounts", security(("token" = [])),
    responses((status = 200, description = "By name.", body = Vec<Account>))
)]
pub async fn accounts(registry: State) -> ApiResult<Json<Vec<Account>>> {
    store::accounts::list(&registry.database, None).await.map(Json)
}

/// Adds an account.
#[utoipa::path(
    post, path = "/api/v1/admin/accounts", tag = "Accounts", security(("token" = [])), request_body = NewAccount,
    responses((status = 200, description = "The new account.", body = Account))
)]
pub async fn add_account(
    registry: State,
    caller: Caller,
    Json(new): Json<NewAccount>,
) -> ApiResult<Json<Account>> {
    let mut change = registry.catalog.change().await?;
    store::accounts::insert(&mut change, &new).await?;
    change.commit(&caller.account.name, Event::AccountAdded(&new, None)).await?;
    let NewAccount { name, admin } = new;
    Ok(Json(Account { name, admin, prefixes: Vec::new(), processors: Vec::new() }))
}

/// Gives name prefixes and processor names to an account, or takes them away.
#[utoipa::path(
    post, path = "/api/v1/admin/grants", tag = "Accounts", security(("token" = [])), request_body = GrantChange,
    responses((status = 200, description = "The account as it is now.", body = Account))
)]
pub async fn grant(
    registry: State,
    caller: Caller,
    Json(grants): Json<GrantChange>,
) -> ApiResult<Json<Account>> {
    let mut change = registry.catalog.change().await?;
    let account = store::accounts::change_grants(&mut change, &grants).await?;
    if !store::accounts::grants(&grants).is_empty() {
        change.commit(&caller.account.name, Event::GrantsChanged(&grants)).await?;
    }
    Ok(Json(account))
}

/// Every token, without its secret.
#[utoipa::path(
    get, path = "/api/v1/admin/tokens", tag = "Accounts", security(("token" = [])),
    responses((status = 200, description = "By account.", body = Vec<Token>))
)]
pub async fn tokens(registry: State) -> ApiResult<Json<Vec<Token>>> {
    store::tokens::list(&registry.database).await.map(Json)
}

/// Creates a token.
#[utoipa::path(
    post, path = "/api/v1/admin/tokens", tag = "Accounts", security(("token" = [])), request_body = NewToken,
    responses((status = 200, description = "The only reply that has its secret.", body = Token))
)]
pub async fn create_token(
    registry: State,
    caller: Caller,
    Json(new): Json<NewToken>,
) -> ApiResult<Json<Token>> {
    let mut change = registry.catalog.change().await?;
    let token = store::tokens::create(&mut change, &new).await?;
    change.commit(&caller.account.name, Event::TokenCreated(&token)).await?;
    Ok(Json(token))
}

#[derive(serde::Deserialize, utoipa::ToSchema)]
pub struct TokenRevocation {
    /// The token's id, or the token itself.
    id: String,
}

/// Revokes a token, on every server within a second.
#[utoipa::path(
    post, path = "/api/v1/admin/tokens/revoke", tag = "Accounts", security(("token" = [])), request_body = TokenRevocation,
    responses((status = 200, description = "The token as it is now.", body = Token))
)]
pub async fn revoke_token(
    registry: State,
    caller: Caller,
    Json(revocation): Json<TokenRevocation>,
) -> ApiResult<Json<Token>> {
    let mut change = registry.catalog.change().await?;
    let token = store::tokens::revoke(&mut change, &revocation.id).await?;
    change.commit(&caller.account.name, Event::TokenRevoked(&token)).await?;
    Ok(Json(token))
}

/// Deletes a release and its archive for good. Its URLs then answer 410, and its version is never used again.
#[utoipa::path(
    post, path = "/api/v1/admin/remove", tag = "Publishing", security(("token" = [])), request_body = Removal,
    responses((status = 200, description = "It is gone. A repeat answers the same.", body = Removed))
)]
pub async fn remove(
    registry: State,
    caller: Caller,
    Json(removal): Json<Removal>,
) -> ApiResult<Json<Removed>> {
    registry.with_memory(|| registry.remove(&caller, &removal)).await.map(Json)
}

#[derive(serde::Deserialize, utoipa::IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Page {
    /// Only entries with a lower id.
    before: Option<i64>,
    /// Up to 1000; 100 if absent.
    limit: Option<i64>,
}

/// The log of every change.
#[utoipa::path(
    get, path = "/api/v1/admin/audit", tag = "Accounts", security(("token" = [])), params(Page),
    responses((status = 200, description = "Newest first.", body = Vec<AuditEntry>))
)]
pub async fn audit(
    registry: State,
    Parameters(page): Parameters<Page>,
) -> ApiResult<Json<Vec<AuditEntry>>> {
    store::audit::page(
        &registry.database,
        page.before.unwrap_or(i64::MAX),
        page.limit.unwrap_or(100).clamp(1, 1000),
    )
    .await
    .map(Json)
}
