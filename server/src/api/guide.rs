//! What the OpenAPI document says beyond the handlers' own words: examples, the forms of names, and the codes.

use serde_json::{Value, json};

use crate::error::Code;

const CODES: [(Code, &str); 23] = [
    (Code::BadRequest, "A parameter or the body is malformed."),
    (Code::Unauthorized, "The token is missing, wrong, expired or revoked."),
    (Code::Forbidden, "The account or the token may not do that."),
    (Code::UnknownKey, "The signing key is not one of the account's."),
    (Code::Compromised, "A release in the closure was signed by a compromised key."),
    (Code::NotFound, "There is no such release, file or definition."),
    (Code::UnknownProcessor, "No bundle is for that processor."),
    (Code::MethodNotAllowed, "The URL does not take that method."),
    (Code::Timeout, "The upload stalled."),
    (Code::Conflict, "It contradicts what is published; `details` say how."),
    (
        Code::BreakingChange,
        "It breaks users under the same major version; `details` list the changes.",
    ),
    (Code::BundleOverlap, "Another bundle that would be chosen binds the same things."),
    (Code::Ambiguous, "A function reference has several candidates, which `details` list."),
    (Code::Removed, "An admin removed the release, or one in its closure."),
    (Code::TooLarge, "It is past the limit that the message names."),
    (Code::RangeNotSatisfiable, "The `Range` starts past the end; `Content-Range` has the size."),
    (Code::InvalidPackage, "The upload fails its checks; see `diagnostics`."),
    (Code::MissingDependency, "The upload imports a release that is not here."),
    (
        Code::CannotLink,
        "The processor leaves an operation unbound, or the closure cannot be one file.",
    ),
    (Code::RateLimited, "Wait for as long as `Retry-After` says."),
    (Code::Internal, "The log has the cause, under the reply's `x-request-id`."),
    (Code::Unavailable, "The database or storage is away, or memory is short. Try again."),
    (Code::StorageFull, "The registry's disk is full."),
];

const NAME: &str = r"[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*";
const VERSION: &str = "[0-9][0-9A-Za-z.+_-]*";

/// The schemas that are strings: what each is, its pattern, and an example.
fn strings() -> [(&'static str, &'static str, String, &'static str); 5] {
    const DIGEST: &str = "sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08";
    [
        ("PackageName", "Labels joined by dots.", NAME.to_owned(), "com.example.text"),
        ("Version", "Numbers joined by dots, perhaps with a qualifier.", VERSION.to_owned(), "1.0"),
        (
            "ReleaseId",
            "A name, a colon and a version.",
            format!("{NAME}:{VERSION}"),
            "com.example.text:1.0",
        ),
        (
            "Processor",
            "`portable` has no implementations.",
            "[a-z][a-z0-9_-]*".to_owned(),
            "ubicity",
        ),
        ("Digest", "A SHA-256 hash.", "sha256:[0-9a-f]{64}".to_owned(), DIGEST),
    ]
}

/// For the parameters that an example needs. They name the profiles of `examples/`.
fn example(path: &str, parameter: &str) -> Option<&'static str> {
    Some(match parameter {
        "name" if path.contains("/accounts") => "acme",
        "name" => "com.example.text",
        "version" => "1.0",
        "processor" => "ubicity",
        "path" => "profile.yaml",
        "section" => "functions",
        "definition" | "q" => "slug",
        "profile" => "com.example.text:1.0",
        "reference" => "ubicity://com.example.text:1.0/slug",
        _ => return None,
    })
}

pub(super) fn complete(document: &mut Value) {
    let schemas = &mut document["components"]["schemas"];
    for (name, description, pattern, example) in strings() {
        let pattern = format!("^{pattern}$");
        schemas[name] = json!({"type": "string", "description": description, "pattern": pattern, "examples": [example]});
    }
    let codes = CODES.map(|(code, meaning)| {
        json!({"const": code.error("").reply.code, "x-status": code.status().as_u16(), "description": meaning})
    });
    schemas["ErrorCode"] = json!({"description": "Why a request was refused.", "oneOf": codes});
    schemas["ErrorReply"]["properties"]["code"] = json!({"$ref": "#/components/schemas/ErrorCode"});
    for (path, item) in document["paths"].as_object_mut().into_iter().flatten() {
        for (method, operation) in item.as_object_mut().into_iter().flatten() {
            let parameters = operation.get_mut("parameters").and_then(Value::as_array_mut);
            for parameter in parameters.into_iter().flatten() {
                if let Some(example) = example(path, parameter["name"].as_str().unwrap_or_default())
                {
                    parameter["example"] = example.into();
                }
                if method == "get" && parameter["name"] == "version" {
                    parameter["description"] = "A version, or `latest`.".into();
                }
            }
        }
    }
}
