//! The OpenAPI document, held against real replies and against the router.

use std::collections::BTreeSet;

use package::keys::SigningKey;
use package::tested::TestResults;
use regex::Regex;
use serde_json::{Value, json};

use crate::support::csars::Upload;
use crate::support::registry::{ADMIN_TOKEN, Answer};
use crate::support::{Engine, Registry, example, on_both};

on_both!(every_operation_answers_as_documented);

struct Auditor {
    registry: Registry,
    document: Value,
    succeeded: BTreeSet<(String, String)>,
}

/// Each method and path.
fn operations(document: &Value) -> BTreeSet<(String, String)> {
    let paths = document["paths"].as_object().unwrap();
    paths
        .iter()
        .flat_map(|(path, item)| {
            item.as_object().unwrap().keys().map(|method| (method.clone(), path.clone()))
        })
        .collect()
}

impl Auditor {
    fn validate(&self, schema: &Value, value: &Value) -> Result<(), String> {
        let root = json!({"allOf": [schema], "components": self.document["components"]});
        let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
        compiler.add_resource("urn:schema", root).unwrap();
        let index = compiler.compile("urn:schema", &mut schemas).unwrap();
        schemas.validate(value, index).map_err(|error| format!("{error:#}"))
    }

    #[track_caller]
    fn call(&mut self, method: &str, url: &str, body: &[u8], status: u16) -> Answer {
        let (path, query) = url.split_once('?').unwrap_or((url, ""));
        let parameter = Regex::new(r"\{\w+\}").unwrap();
        let fits = |template: &str| {
            Regex::new(&format!("^{}$", parameter.replace_all(template, "[^/]+")))
                .unwrap()
                .is_match(path)
        };
        let key = operations(&self.document)
            .into_iter()
            .find(|(own, template)| own == method && fits(template));
        let key = key.unwrap_or_else(|| panic!("{method} {path} is not documented"));
        let operation = &self.document["paths"][&key.1][method];
        for (name, _) in url::form_urlencoded::parse(query.as_bytes()) {
            let documented = operation["parameters"].as_array().unwrap();
            assert!(
                documented.iter().any(|parameter| parameter["name"] == *name),
                "{url}: {name} is not documented"
            );
        }
        if let Some(schema) = operation.pointer("/requestBody/content/application~1json/schema") {
            assert_eq!(
                self.validate(schema, &serde_json::from_slice(body).unwrap()),
                Ok(()),
                "the body for {url}"
            );
        }

        let headers = [
            ("content-type", "application/json"),
            ("authorization", &format!("Bearer {ADMIN_TOKEN}")),
        ];
        let send = |headers| self.registry.request(&method.to_uppercase(), url, headers, body);
        let (stranger, answer) = (send(&headers[..1]), send(&headers).is(status));
        assert_eq!(
            stranger.status == 401,
            operation["security"].is_array(),
            "whether {url} needs a token"
        );
        for answer in [&stranger, &answer] {
            let response =
                if answer.status < 400 { answer.status.to_string() } else { "default".to_owned() };
            let media_type = answer.header("content-type").split(';').next().unwrap();
            let content = operation["responses"][&response]["content"].get(media_type);
            let content = content
                .unwrap_or_else(|| panic!("{url}: {response} as {media_type} is not documented"));
            if media_type == "application/json" {
                assert_eq!(
                    self.validate(&content["schema"], &answer.json()),
                    Ok(()),
                    "the reply to {url}"
                );
            }
        }
        self.succeeded.extend((status < 400).then_some(key));
        answer
    }

    #[track_caller]
    fn send(&mut self, method: &str, url: &str, body: Value) -> Value {
        self.call(method, url, body.to_string().as_bytes(), 200).json()
    }
}

fn every_operation_answers_as_documented(engine: Engine) {
    let registry = Registry::start(engine);
    let admin = registry.admin();
    admin.run(&["publish", &example("")]).ok();
    let document = registry.get("/api/v1/openapi.json").is(200).json();
    let mut auditor = Auditor { registry, document, succeeded: BTreeSet::new() };
    assert!(
        auditor
            .validate(
                &json!({"$ref": "#/components/schemas/Resolution"}),
                &json!({"packages": [{}], "roots": {}})
            )
            .is_err()
    );

    let [first, compatible] = ["shop:1.0", "shop:1.1"]
        .map(|id| Upload::new(id, &format!("node_types: {{Store: {{description: '{id}'}}}}")));
    let (faulty, breaking) = (
        Upload::new("shop:1.2", "node_types: {A: {derived_from: B}}"),
        Upload::new("shop:1.3", ""),
    );
    for (upload, query, status) in [
        (&first, "?dry_run=true", 200),
        (&first, "", 201),
        (&compatible, "", 201),
        (&faulty, "", 422),
        (&breaking, "", 409),
        (&breaking, "?allow_breaking=true", 201),
    ] {
        auditor.call("put", &format!("{}{query}", upload.path), &upload.bytes, status);
    }
    auditor.send("patch", "/api/v1/profiles/shop", json!({"versions": ["1.0"], "message": "Old."}));
    let release = auditor.send("patch", "/api/v1/profiles/shop/1.0", json!({"yanked": true}));
    let record =
        package::mirror::MirrorRecord::new(serde_json::from_value(release).unwrap(), Vec::new());
    auditor.send("patch", "/api/v1/admin/mirror", json!(record));
    auditor.send(
        "post",
        "/api/v1/admin/remove",
        json!({"release": "shop:1.3", "reason": "A leak."}),
    );
    auditor.call("get", "/packages/shop/1.3.csar", &[], 410);
    let bundle = "/api/v1/profiles/com.example.text.ubicity/1.0";
    let digest = auditor.registry.get(bundle).json()["digest"].clone();
    let results = json!({"format": 1, "bundle": digest, "contracts": []});
    let key =
        SigningKey::parse(&std::fs::read_to_string(admin.home().join("keys/id_ed25519")).unwrap());
    let signed = serde_json::from_value::<TestResults>(results).unwrap().sign(&key.unwrap());
    auditor.send("put", &format!("{bundle}/tests"), json!(signed.unwrap()));
    auditor.send("post", "/api/v1/admin/accounts", json!({"name": "acme"}));
    auditor.send(
        "post",
        "/api/v1/admin/grants",
        json!({"account": "acme", "prefixes": ["com.acme"], "processors": ["engine"]}),
    );
    let token = auditor.send("post", "/api/v1/admin/tokens", json!({"account": "acme", "access": "read", "prefix": "com.acme", "expires_in_seconds": 60}));
    auditor.send("post", "/api/v1/admin/tokens/revoke", json!({"id": token["id"]}));
    let key = auditor.send(
        "post",
        "/api/v1/keys",
        json!({"key": SigningKey::generate().unwrap().public()}),
    );
    auditor.send(
        "post",
        "/api/v1/keys/revoke",
        json!({"fingerprint": key["fingerprint"], "compromised": true}),
    );
    let fingerprint =
        tosca::path::url_encode_segment(key["fingerprint"].as_str().unwrap()).replace('+', "%2B");
    for url in [
        &format!("/api/v1/keys/chain?fingerprint={fingerprint}"),
        "/api/v1/keys",
        "/api/v1/me",
        "/api/v1/admin/accounts",
        "/api/v1/admin/tokens",
        "/api/v1/admin/audit?limit=50&before=1000",
        "/api/v1/resolve?profile=com.example.blog&profile=shop:1.0&processor=puccini",
        "/api/v1/which?reference=puccini://com.example.text/slug",
        "/api/v1/which?reference=builtin://concat",
        "/api/v1/profiles?after=com.example.blog",
        "/api/v1/profiles/shop",
        "/api/v1/profiles/com.example.text/1.0/functions/slug",
        "/api/v1/profiles/com.example.text/1.0/node_types/Page",
        "/api/v1/search?q=page",
        "/api/v1/profiles/com.example.text/1.0",
        "/api/v1/profiles/com.example.text.ubicity/1.0",
        "/packages/shop/1.0.csar",
        "/import/ubicity/com.example.blog/1.0/profile.yaml",
        "/import/puccini/com.example.text.puccini/1.0/text.wasm",
        "/flat/ubicity/com.example.blog/1.0.yaml",
        "/api/v1/openapi.json",
        "/healthz",
        "/readyz",
        "/metrics",
    ] {
        auditor.call("get", url, &[], 200);
    }
    for method in ["post", "put"] {
        auditor.call(method, "/api/v1/batch", b"[]\n", 200);
    }
    auditor.call("get", "/api/v1/profiles/absent", &[], 404);
    auditor.call("get", "/api/v1/resolve", &[], 400);
    assert_eq!(auditor.succeeded, operations(&auditor.document));
}
