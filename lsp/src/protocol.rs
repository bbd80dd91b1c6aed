//! The parts of the Language Server Protocol's messages that the server reads.

use serde::{Deserialize, Serialize};

/// Both count from 0. `character` counts UTF-16 code units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub line: usize,
    pub character: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Range {
    pub start: Position,
    pub end: Position,
}

#[derive(Clone, Deserialize)]
pub struct TextDocument {
    pub uri: String,
    pub version: Option<i64>,
    #[serde(default)]
    pub text: String,
}

#[derive(Deserialize)]
pub struct Change {
    /// Without one, `text` is the whole document.
    pub range: Option<Range>,
    pub text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DocumentParams {
    pub text_document: TextDocument,
    #[serde(default)]
    pub content_changes: Vec<Change>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PositionParams {
    pub text_document: TextDocument,
    pub position: Position,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RangeParams {
    pub text_document: TextDocument,
    pub range: Range,
}

#[derive(Deserialize)]
pub struct ReferenceParams {
    #[serde(flatten)]
    pub at: PositionParams,
    pub context: Option<ReferenceContext>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ReferenceContext {
    pub include_declaration: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RenameParams {
    #[serde(flatten)]
    pub at: PositionParams,
    pub new_name: String,
}

#[derive(Deserialize)]
pub struct SymbolParams {
    pub query: String,
}

#[derive(Deserialize)]
pub struct Folder {
    pub uri: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct InitializeParams {
    pub root_uri: Option<String>,
    pub workspace_folders: Option<Vec<Folder>>,
    #[serde(default)]
    pub capabilities: serde_json::Value,
}

#[derive(Deserialize)]
pub struct FoldersParams {
    pub event: FoldersChange,
}

#[derive(Deserialize)]
pub struct FoldersChange {
    pub added: Vec<Folder>,
    pub removed: Vec<Folder>,
}

/// The error in a reply.
#[derive(Debug, Serialize)]
pub struct Refusal {
    pub code: i32,
    pub message: String,
}

impl Refusal {
    pub const PARSE_ERROR: i32 = -32700;
    pub const INVALID_REQUEST: i32 = -32600;
    pub const METHOD_NOT_FOUND: i32 = -32601;
    pub const INVALID_PARAMS: i32 = -32602;
    pub const INTERNAL_ERROR: i32 = -32603;
    pub const NOT_INITIALIZED: i32 = -32002;
    pub const REQUEST_FAILED: i32 = -32803;

    pub fn new(code: i32, message: impl ToString) -> Self {
        Self { code, message: message.to_string() }
    }

    /// A request that was understood, and cannot be met. The editor shows the message.
    pub fn failed(message: impl ToString) -> Self {
        Self::new(Self::REQUEST_FAILED, message)
    }
}
