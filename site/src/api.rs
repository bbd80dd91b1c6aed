//! The page for the HTTP API, from its OpenAPI document.

use askama::Template;
use serde_json::Value;

use crate::Links;
use crate::address::anchor;
use crate::frame::Frame;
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
        methods.map(move |(method, body)| operation(document, method, path, body))
    });
    let schemas = members(&document["components"]["schemas"]).map(|(name, body)| Topic {
        anchor: anchor("schema", name),
        method: String::new(),
        needs_token: false,
        name: name.clone(),
        description: description(body),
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

fn operation(document: &Value, method: &str, path: &str, body: &Value) -> Topic {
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
        tables: vec![
            ("Request", parameters.chain(request).collect()),
            ("Replies", replies.collect()),
        ],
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
    if schema.get("properties").is_none() {
        let name = if schema.get("$ref").is_some() { "all of" } else { "value" };
        return vec![Field { description: Html::default(), ..field(name, "", schema) }];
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
