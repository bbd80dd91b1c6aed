//! The text of each kind of stub. Each fails with [`STUB_MARK`], by which `publish` knows it.

use runner::inspect::STUB_MARK;
use tosca::builtin::BuiltinType;
use tosca::{DefId, Program};

pub const PLUGIN_FILES: [(&str, &str); 2] = [
    ("plugin/Cargo.toml", include_str!("../../../../templates/init/plugin.toml")),
    ("plugin/.gitignore", "/target\n"),
];

const PYTHON_KEYWORDS: &str = "False None True and as assert async await break class continue def del \
    elif else except finally for from global if import in is lambda nonlocal not or pass raise return \
    try while with yield";

/// A name is the contract's text, so all that could end a comment or a string is taken out.
fn plain(text: &str) -> String {
    text.replace(|letter: char| !letter.is_alphanumeric() && !"-_.:".contains(letter), "_")
}

fn identifier(name: &str) -> String {
    name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_")
}

/// The function's description and signatures, with `prefix` before each line.
fn comment(program: &Program, id: DefId, prefix: &str) -> String {
    let function = program.definition(id);
    let described = function.description().unwrap_or_default().trim().lines().map(str::to_owned);
    let signatures = function.signatures.iter().map(|signature| {
        let result = signature.result.as_ref().map_or("any".to_owned(), |result| result.notation());
        format!("{}{} -> {result}", function.name, signature.argument_types())
    });
    let line = |text: String| {
        format!("{prefix}{}", text.replace(char::is_control, " ")).trim_end().to_owned() + "\n"
    };
    described.chain(signatures).map(line).collect()
}

fn python_result(program: &Program, id: DefId) -> &'static str {
    let types = program.types();
    let mut results = types.of(id).signatures.iter().map(|signature| {
        let Some(result) = &signature.result else { return "Any" };
        match types.base(result.of) {
            Some(BuiltinType::Integer) => "int",
            Some(BuiltinType::Float) => "float",
            Some(BuiltinType::Boolean) => "bool",
            Some(BuiltinType::Nil) => "None",
            Some(BuiltinType::List | BuiltinType::Range) => "list[Any]",
            Some(BuiltinType::Map) => "dict[str, Any]",
            Some(_) => "str",
            None if result.of.id().is_some() => "dict[str, Any]",
            None => "Any",
        }
    });
    results.next().filter(|first| results.all(|other| other == *first)).unwrap_or("Any")
}

pub fn python_function(program: &Program, id: DefId) -> String {
    let name = &*program.definition(id).name;
    // The last four would hide a name that the stub itself uses.
    let mut reserved = PYTHON_KEYWORDS.split(' ').chain(["Any", "list", "dict", "globals"]);
    let is_identifier = name == identifier(name)
        && !name.starts_with(|first: char| first.is_ascii_digit())
        && !reserved.any(|word| word == name);
    let own_name =
        if is_identifier { name.to_owned() } else { format!("tosca_{}", identifier(name)) };
    let mut text = format!(
        "\"\"\"The function `{0}`. It takes its arguments as one list, and returns the result or raises.\"\"\"\n\n\
         from typing import Any\n\n\n{1}def {own_name}(arguments: list[Any]) -> {2}:\n    \
         raise NotImplementedError(\"{0} {STUB_MARK}\")\n",
        plain(name),
        comment(program, id, "# "),
        python_result(program, id),
    );
    if !is_identifier {
        let key = serde_json::json!(name);
        text += &format!(
            "\n\n# The processor looks for the function's own name.\nglobals()[{key}] = {own_name}\n"
        );
    }
    text
}

fn operation(template: &str, title: &str) -> String {
    template.replace("STUB_MARK", STUB_MARK).replace("OPERATION", &plain(title))
}

pub fn bash_operation(title: &str) -> String {
    operation(include_str!("../../../../templates/init/operation.sh"), title)
}

pub fn python_operation(title: &str) -> String {
    operation(include_str!("../../../../templates/init/operation.py"), title)
}

/// A plugin's source, with no function yet.
pub fn plugin(contract: &str, prefix: &str) -> String {
    let template = include_str!("../../../../templates/init/plugin.rs");
    template.replace("CONTRACT", contract).replace("PREFIX", prefix)
}

/// `source` with a stub for the function, unless it dispatches that already. `None` if it has no dispatcher.
pub fn with_plugin_function(source: &str, program: &Program, id: DefId) -> Option<String> {
    let name = &*program.definition(id).name;
    let start = source.find("impl_dispatcher!(")?;
    let (before, after) = source.split_at(start + source[start..].find("\n})")? + 1);
    if before[start..].contains(&format!("{name:?} =>")) {
        return Some(source.to_owned());
    }
    // The prefix keeps it from being one of Rust's keywords.
    let mut own_name = format!("tosca_{}", identifier(name).to_lowercase());
    while source.contains(&format!("fn {own_name}(")) {
        own_name += "_2";
    }
    Some(format!(
        "{before}    {name:?} => {own_name}(&arguments),\n{after}\n{}\
         fn {own_name}(_arguments: &[Expression]) -> DispatchResult {{\n    Err(\"{} {STUB_MARK}\".into())\n}}\n",
        comment(program, id, "// "),
        plain(name),
    ))
}
