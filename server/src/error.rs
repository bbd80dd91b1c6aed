//! Every way in which a request is refused, with its stable code and its status.

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use package::api::ErrorReply;
use package::rules::{Rule, Violation};
use package::{InvalidName, PackageError, Refusal};
use tosca::{Report, Severity};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    BadRequest,
    Unauthorized,
    Forbidden,
    UnknownKey,
    Compromised,
    NotFound,
    UnknownProcessor,
    Removed,
    MethodNotAllowed,
    Timeout,
    Conflict,
    BreakingChange,
    BundleOverlap,
    PreconditionFailed,
    TooLarge,
    RangeNotSatisfiable,
    InvalidPackage,
    MissingDependency,
    CannotLink,
    Ambiguous,
    RateLimited,
    Internal,
    Unavailable,
    StorageFull,
}

impl Code {
    fn parts(self) -> (&'static str, StatusCode) {
        match self {
            Self::BadRequest => ("bad-request", StatusCode::BAD_REQUEST),
            Self::Unauthorized => ("unauthorized", StatusCode::UNAUTHORIZED),
            Self::Forbidden => ("forbidden", StatusCode::FORBIDDEN),
            Self::UnknownKey => ("unknown-key", StatusCode::FORBIDDEN),
            Self::Compromised => ("compromised", StatusCode::FORBIDDEN),
            Self::NotFound => ("not-found", StatusCode::NOT_FOUND),
            Self::UnknownProcessor => ("unknown-processor", StatusCode::NOT_FOUND),
            Self::Removed => ("removed", StatusCode::GONE),
            Self::MethodNotAllowed => ("method-not-allowed", StatusCode::METHOD_NOT_ALLOWED),
            Self::Timeout => ("timeout", StatusCode::REQUEST_TIMEOUT),
            Self::Conflict => ("conflict", StatusCode::CONFLICT),
            Self::BreakingChange => ("breaking-change", StatusCode::CONFLICT),
            Self::BundleOverlap => ("bundle-overlap", StatusCode::CONFLICT),
            Self::Ambiguous => ("ambiguous", StatusCode::CONFLICT),
            Self::PreconditionFailed => ("precondition-failed", StatusCode::PRECONDITION_FAILED),
            Self::TooLarge => ("too-large", StatusCode::PAYLOAD_TOO_LARGE),
            Self::RangeNotSatisfiable => {
                ("range-not-satisfiable", StatusCode::RANGE_NOT_SATISFIABLE)
            }
            Self::InvalidPackage => ("invalid-package", StatusCode::UNPROCESSABLE_ENTITY),
            Self::MissingDependency => ("missing-dependency", StatusCode::UNPROCESSABLE_ENTITY),
            Self::CannotLink => ("cannot-link", StatusCode::UNPROCESSABLE_ENTITY),
            Self::RateLimited => ("rate-limited", StatusCode::TOO_MANY_REQUESTS),
            Self::Internal => ("internal", StatusCode::INTERNAL_SERVER_ERROR),
            Self::Unavailable => ("unavailable", StatusCode::SERVICE_UNAVAILABLE),
            Self::StorageFull => ("storage-full", StatusCode::INSUFFICIENT_STORAGE),
        }
    }

    pub fn status(self) -> StatusCode {
        self.parts().1
    }
}

#[derive(Clone, Debug)]
pub struct ApiError {
    pub code: Code,
    pub reply: Box<ErrorReply>,
    /// Never shown to the caller.
    pub cause: Option<Cause>,
    retry_after_seconds: Option<u64>,
}

pub type ApiResult<T> = Result<T, ApiError>;

/// What lies behind a refusal. It travels with the response, to the log.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Cause {
    #[error("{0}")]
    Other(String),
    #[error("the database refused to write")]
    ReadOnly,
    /// The request can succeed once so many bytes of the budget are free.
    #[error("{0} bytes of memory were not free")]
    Shortage(u64),
}

impl Code {
    pub fn error(self, message: impl Into<String>) -> ApiError {
        let reply = ErrorReply {
            code: self.parts().0.to_owned(),
            message: message.into(),
            ..ErrorReply::default()
        };
        ApiError { code: self, reply: Box::new(reply), cause: None, retry_after_seconds: None }
    }

    pub fn refusal(self, refusal: Refusal) -> ApiError {
        self.error(refusal.message).hint(refusal.hint)
    }

    /// With the errors of `report`.
    pub fn with_report(self, message: impl Into<String>, report: &Report) -> ApiError {
        const MOST: usize = 200;
        let mut error = self.error(message);
        let errors =
            report.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
        error.reply.diagnostics = errors.take(MOST).map(tosca::Diagnostic::record).collect();
        error
    }
}

impl ApiError {
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.reply.hint = Some(hint.into());
        self
    }

    pub fn details(mut self, details: impl IntoIterator<Item = String>) -> Self {
        const MOST: usize = 200;
        let mut details = details.into_iter();
        self.reply.details.extend(details.by_ref().take(MOST));
        self.reply.details.extend(
            Some(details.count()).filter(|more| *more > 0).map(|more| format!("and {more} more")),
        );
        self
    }

    pub fn retry_after(self, wait: std::time::Duration) -> Self {
        Self { retry_after_seconds: Some(wait.as_secs() + 1), ..self }
    }

    pub fn internal(cause: impl std::fmt::Display) -> Self {
        Code::Internal
            .error("the registry failed")
            .hint("its log has the cause, under this reply's `x-request-id`")
            .because(cause)
    }

    pub fn because(self, cause: impl std::fmt::Display) -> Self {
        Self { cause: Some(Cause::Other(cause.to_string())), ..self }
    }

    pub fn read_only() -> Self {
        let error = Code::Unavailable.error("the registry's database is read-only for now");
        Self { cause: Some(Cause::ReadOnly), ..error.hint("try again shortly") }
    }

    pub fn shortage(bytes: u64) -> Self {
        let error = Code::Unavailable.error("the registry is at its limit of memory for now");
        let error = error.hint("try again shortly").retry_after(std::time::Duration::from_secs(1));
        Self { cause: Some(Cause::Shortage(bytes)), ..error }
    }

    pub fn storage_full(cause: impl std::fmt::Display) -> Self {
        Code::StorageFull
            .error("the registry's disk is full, so nothing was stored")
            .hint("tell its operator")
            .because(cause)
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let mut response =
            (self.code.status(), [(header::CACHE_CONTROL, "no-store")], Json(&self.reply))
                .into_response();
        if let Some(seconds) = self.retry_after_seconds {
            response.headers_mut().insert(header::RETRY_AFTER, seconds.into());
        }
        if self.code == Code::Unauthorized {
            // A browser then asks for a user name, which is ignored, and a password, which is the token.
            let challenge =
                HeaderValue::from_static("Basic realm=\"toscapkg: your token is the password\"");
            response.headers_mut().insert(header::WWW_AUTHENTICATE, challenge);
        }
        if let Some(cause) = self.cause {
            response.extensions_mut().insert(cause);
        }
        response
    }
}

impl From<sqlx::Error> for ApiError {
    fn from(error: sqlx::Error) -> Self {
        let code = error.as_database_error().and_then(|error| error.code()).unwrap_or_default();
        // Postgres has five-letter SQLSTATEs. SQLite has numbers, whose low byte is the primary code.
        let sqlite_code =
            code.parse::<u32>().ok().filter(|_| code.len() < 5).map(|code| code & 0xff);
        let is_passing = match &error {
            sqlx::Error::Database(_) => {
                matches!(sqlite_code, Some(5 | 6 | 10 | 14))
                    || (code.len() == 5 && ["08", "40", "53", "57"].contains(&&code[..2]))
            }
            sqlx::Error::Io(_)
            | sqlx::Error::Tls(_)
            | sqlx::Error::Protocol(_)
            | sqlx::Error::PoolTimedOut
            | sqlx::Error::PoolClosed => true,
            _ => false,
        };
        if code == "53100" || sqlite_code == Some(13) {
            Self::storage_full(error)
        } else if code == "25006" {
            Self::read_only()
        } else if is_passing {
            Code::Unavailable
                .error("the registry cannot reach its database")
                .hint("try again shortly")
                .because(error)
        } else {
            Self::internal(error)
        }
    }
}

impl From<PackageError> for ApiError {
    fn from(error: PackageError) -> Self {
        match error {
            PackageError::Invalid(message) => Code::InvalidPackage.error(message),
            PackageError::TooLarge(message) => Code::TooLarge.error(message),
        }
    }
}

impl From<Refusal> for ApiError {
    fn from(refusal: Refusal) -> Self {
        Code::InvalidPackage.refusal(refusal)
    }
}

impl From<Violation> for ApiError {
    fn from(Violation { rule, message, details, hint }: Violation) -> Self {
        let code = match rule {
            Rule::PortablePaths => Code::InvalidPackage,
            Rule::Immutable | Rule::OneSource => Code::Conflict,
            Rule::WellFormed => Code::BadRequest,
            Rule::Removed => Code::Removed,
            Rule::NoOverlap => Code::BundleOverlap,
            Rule::Compatible => Code::BreakingChange,
        };
        code.error(message).details(details).hint(hint)
    }
}

impl From<InvalidName> for ApiError {
    fn from(error: InvalidName) -> Self {
        Code::BadRequest.error(error.to_string())
    }
}

/// Why a registry cannot start, in words for its operator.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct StartError(pub(crate) String);

impl From<ApiError> for StartError {
    fn from(error: ApiError) -> Self {
        Self(error.cause.map_or_else(
            || error.reply.message.clone(),
            |cause| format!("{}: {cause}", error.reply.message),
        ))
    }
}
