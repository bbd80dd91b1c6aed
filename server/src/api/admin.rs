use package::api::{
    Access, Account, AuditEntry, GrantChange, Identity, NewAccount, NewToken, Token,
};

use super::State;
use crate::auth::Caller;
use crate::error::ApiResult;
use crate::http::{Json, Parameters};
use crate::store;

/// The caller's account and token.
#[utoipa::path(
    get, path = "/api/v1/me", tag = "Accounts", security(("token" = [])),
    responses((status = 200, description = "The token is valid.", body = Identity))
)]
pub async fn me(caller: Caller) -> Json<Identity> {
    Json(Identity::clone(&caller))
}

/// Every account, with what it owns.
#[utoipa::path(
    get, path = "/api/v1/admin/accounts", tag = "Accounts", security(("token" = [])),
    responses((status = 200, description = "By name.", body = Vec<Account>))
)]
pub async fn accounts(registry: State, caller: Caller) -> ApiResult<Json<Vec<Account>>> {
    caller.require(Access::Admin)?;
    store::accounts::list(&registry.database.pool, None).await.map(Json)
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
    caller.require(Access::Admin)?;
    store::accounts::add(&registry.database, &caller.account.name, &new).await.map(Json)
}

/// Gives name prefixes and processor names to an account, or takes them away.
#[utoipa::path(
    post, path = "/api/v1/admin/grants", tag = "Accounts", security(("token" = [])), request_body = GrantChange,
    responses((status = 200, description = "The account as it is now.", body = Account))
)]
pub async fn grant(
    registry: State,
    caller: Caller,
    Json(change): Json<GrantChange>,
) -> ApiResult<Json<Account>> {
    caller.require(Access::Admin)?;
    let account =
        store::accounts::change_grants(&registry.database, &caller.account.name, &change).await?;
    registry.catalog.follow_write().await;
    Ok(Json(account))
}

/// Every token, without its secret.
#[utoipa::path(
    get, path = "/api/v1/admin/tokens", tag = "Accounts", security(("token" = [])),
    responses((status = 200, description = "By account.", body = Vec<Token>))
)]
pub async fn tokens(registry: State, caller: Caller) -> ApiResult<Json<Vec<Token>>> {
    caller.require(Access::Admin)?;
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
    caller.require(Access::Admin)?;
    store::tokens::create(&registry.database, &caller.account.name, &new).await.map(Json)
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
    caller.require(Access::Admin)?;
    let token =
        store::tokens::revoke(&registry.database, &caller.account.name, &revocation.id).await?;
    registry.catalog.follow_write().await;
    Ok(Json(token))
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
    caller: Caller,
    Parameters(page): Parameters<Page>,
) -> ApiResult<Json<Vec<AuditEntry>>> {
    caller.require(Access::Admin)?;
    store::audit::page(
        &registry.database,
        page.before.unwrap_or(i64::MAX),
        page.limit.unwrap_or(100).clamp(1, 1000),
    )
    .await
    .map(Json)
}
