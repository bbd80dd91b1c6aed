//! The page for the HTTP API, from its OpenAPI document.

use askama::Template;
use serde_json::Value;

use crate::Links;
use crate::address::anchor;
use crate::frame::{Frame, copyable};
use crate::html::Html;
use crate::text::prose::prose;

struct Field {
    name: String,
    type_name: Html,
    /// Such as "in query, required".
    note: String,
    description: Html,
}

/// An operation or a schema.
struct Topic {
    anchor: String,
    method: String,
    needs_token: bool,
    name: String,
    description: Html,
    example: Html,
    tables: Vec<(&'static str, Vec<Field>)>,
}

#[derive(Template)]
#[template(path = "api.html")]
struct ApiPage<'a> {
    links: &'a Links,
    description: Html,
    sections: [(&'static str, Vec<Topic>); 3],
}

pub fn api_page(links: &Links, document: &Value) -> String {
    let operations = members(&document["paths"]).flat_map(|(path, item)| {
        let methods = members(item).filter(|(_, body)| body.get("responses").is_some());
        methods.map(move |(method, body)| operation((links, document), method, path, body))
    });
    let schemas = members(&document["components"]["schemas"]).map(|(name, body)| Topic {
        anchor: anchor("schema", name),
        method: String::new(),
        needs_token: false,
        name: name.clone(),
        description: description(body),
        example: Html::default(),
        tables: vec![("Fields", fields(document, body))],
    });
    let (guarded, open) = operations.partition(|operation| operation.needs_token);
    let sections =
        [("Reading", open), ("With a bearer token", guarded), ("Schemas", schemas.collect())];
    let content = ApiPage { links, description: description(&document["info"]), sections };
    Frame::new(links, "HTTP API", &content).finish()
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

fn description(body: &Value) -> Html {
    let texts = ["summary", "description"].map(|key| body[key].as_str().unwrap_or_default());
    let paragraphs = texts.iter().flat_map(|text| text.split("\n\n"));
    Html::joined(paragraphs.map(|paragraph| prose(&paragraph.replace('\n', " "))), "")
}

fn operation((links, document): (&Links, &Value), method: &str, path: &str, body: &Value) -> Topic {
    let parameters = items(&body["parameters"]).map(|parameter| Field {
        name: parameter["name"].as_str().unwrap_or_default().to_owned(),
        type_name: type_name(document, &parameter["schema"]),
        note: format!(
            "in {}{}",
            parameter["in"].as_str().unwrap_or_default(),
            if parameter["required"] == true { "" } else { ", optional" }
        ),
        description: description(parameter),
    });
    let message = |name: &str, message: &Value| {
        let (media_type, content) = members(&message["content"]).next().unzip();
        Field {
            name: name.to_owned(),
            type_name: content
                .map(|content| type_name(document, &content["schema"]))
                .unwrap_or_default(),
            note: media_type.cloned().unwrap_or_default(),
            description: description(message),
        }
    };
    let request = body.get("requestBody").map(|request| message("body", request));
    let replies = members(&body["responses"]).map(|(status, reply)| message(status, reply));
    Topic {
        anchor: anchor(
            method,
            &path.trim_start_matches('/').replace('/', "-").replace(['{', '}'], ""),
        ),
        method: method.to_uppercase(),
        needs_token: body.get("security").is_some(),
        name: path.to_owned(),
        description: description(body),
        example: copyable(
            "example",
            Html::escaped(&example((links, document), method, path, body)),
        ),
        tables: vec![
            ("Request", parameters.chain(request).collect()),
            ("Replies", replies.collect()),
        ],
    }
}

/// A command that calls an operation. A parameter that has no example stands in capitals.
fn example((links, document): (&Links, &Value), method: &str, path: &str, body: &Value) -> String {
    let (mut url, mut separator) =
        (format!("{}{path}", links.public_url().unwrap_or_default()), '?');
    for parameter in items(&body["parameters"]) {
        let name = parameter["name"].as_str().unwrap_or_default();
        let value =
            parameter["example"].as_str().map_or_else(|| name.to_uppercase(), str::to_owned);
        if parameter["in"] == "path" {
            url = url.replace(&format!("{{{name}}}"), &value);
        } else if parameter["required"] == true || parameter.get("example").is_some() {
            url += &format!("{separator}{name}={value}");
            separator = '&';
        }
    }
    let mut options =
        Vec::from_iter((method != "get").then(|| format!("-X {}", method.to_uppercase())));
    if body.get("security").is_some() || links.is_private() {
        options.push("-H \"Authorization: Bearer $TOKEN\"".to_owned());
    }
    options.extend(members(&body["requestBody"]["content"]).take(1).map(
        |(media_type, content)| match media_type.as_str() {
            "application/json" => format!("--json '{}'", sample(document, &content["schema"], 0)),
            _ => "-T com.example.text-1.0.csar".to_owned(),
        },
    ));
    options.extend((method == "get" && path.ends_with(".csar")).then(|| "-O".to_owned()));
    format!("curl {}'{url}'", String::from_iter(options.iter().map(|option| format!("{option} "))))
}

/// A small value of `schema`.
fn sample(document: &Value, schema: &Value, depth: usize) -> Value {
    let inner = |schema| if depth < 6 { sample(document, schema, depth + 1) } else { Value::Null };
    let named = schema["$ref"].as_str().and_then(|path| document.pointer(path.strip_prefix('#')?));
    if let Some(other) = named.or(items(&schema["oneOf"]).last()) {
        return inner(other);
    }
    if let Some(given) = items(&schema["examples"]).chain(items(&schema["enum"])).next() {
        return given.clone();
    }
    match schema["type"].as_str().or(schema["type"][0].as_str()) {
        Some("boolean") => true.into(),
        Some("integer" | "number") => 1.into(),
        Some("array") => vec![inner(&schema["items"])].into(),
        Some("object") => {
            members(&schema["properties"]).map(|(name, own)| (name.clone(), inner(own))).collect()
        }
        _ => "...".into(),
    }
}

fn fields(document: &Value, schema: &Value) -> Vec<Field> {
    let field = |name: &str, note: &str, body: &Value| Field {
        name: name.to_owned(),
        type_name: type_name(document, body),
        note: note.to_owned(),
        description: description(body),
    };
    if schema.get("allOf").is_some() {
        return items(&schema["allOf"]).flat_map(|part| fields(document, part)).collect();
    }
    if schema["oneOf"][0].get("const").is_some() {
        let choice = |choice: &Value| Field {
            type_name: Html::escaped(&choice["x-status"].to_string()),
            ..field(choice["const"].as_str().unwrap_or_default(), "", choice)
        };
        return items(&schema["oneOf"]).map(choice).collect();
    }
    if schema.get("properties").is_none() {
        let name = if schema.get("$ref").is_some() { "all of" } else { "value" };
        let example =
            schema["examples"].get(0).map(|example| prose(&format!("Such as `{example}`.")));
        let pattern = schema["pattern"].as_str().unwrap_or_default();
        return vec![Field {
            description: example.unwrap_or_default(),
            ..field(name, pattern, schema)
        }];
    }
    let note = |name: &str| {
        if items(&schema["required"]).any(|each| each == name) { "" } else { "optional" }
    };
    members(&schema["properties"]).map(|(name, body)| field(name, note(name), body)).collect()
}

fn type_name(document: &Value, schema: &Value) -> Html {
    let word = |value: &Value| Html::linked(None, "builtin", value.as_str().unwrap_or_default());
    if let Some(name) = schema["$ref"].as_str().and_then(|path| path.rsplit('/').next()) {
        let href = document["components"]["schemas"]
            .get(name)
            .map(|_| format!("#{}", anchor("schema", name)));
        return Html::linked(href.as_deref(), "name", name);
    }
    for (key, container) in [("items", "list<"), ("additionalProperties", "map<")] {
        if schema[key].is_object() {
            return Html::joined(
                [Html::escaped(container), type_name(document, &schema[key]), Html::escaped(">")],
                "",
            );
        }
    }
    let choices = items(&schema["oneOf"]).map(|choice| type_name(document, choice));
    let values =
        items(&schema["enum"]).map(|value| Html::linked(None, "literal", &value.to_string()));
    let listed: Vec<Html> = choices.chain(values).chain(items(&schema["type"]).map(word)).collect();
    if listed.is_empty() { word(&schema["type"]) } else { Html::joined(listed, " | ") }
}
