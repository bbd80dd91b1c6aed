//! Each runtime, and the protocol between them and toscapkg.

use serde_json::{Value, json};

use super::{assert_rows, can_build_plugins, equipped, tool};
use crate::support::mock::Mock;
use crate::support::{User, example};

const DOUBLE: &str =
    "functions:\n  double: {signatures: [{arguments: [integer], result: integer}]}\n";
const DOUBLE_CASE: &str = "functions: {double: [{arguments: [2], result: 4}]}";

/// A type, a value of it, and that value in the protocol.
fn values() -> Vec<(&'static str, &'static str, Value)> {
    vec![
        ("string", r#""$é\n😀""#, json!("$é\n😀")),
        ("integer", "-9223372036854775808", json!(i64::MIN)),
        ("float", "2", json!(2.0)),
        ("float", "0.1", json!(0.1)),
        ("float", "-.inf", json!({"$float": "-inf"})),
        ("float", ".nan", json!({"$float": "nan"})),
        ("boolean", "true", json!(true)),
        ("nil", "null", json!(null)),
        ("bytes", "aGk=", json!("aGk=")),
        ("timestamp", "'2024-05-01T12:30:00+02:00'", json!("2024-05-01T12:30:00+02:00")),
        ("version", "'1.10'", json!("1.10")),
        ("Size", "2 kB", json!("2 kB")),
        ("{type: list, entry_schema: float}", "[1, 2.5]", json!([1.0, 2.5])),
        ("{type: map, entry_schema: integer}", "{a: 1}", json!({"a": 1})),
        ("Point", "{x: 1}", json!({"x": 1, "y": 5})),
    ]
}

/// `echo` has a signature and a case for each of the values.
fn echo_contract(user: &User) {
    let (mut signatures, mut cases) = (String::new(), String::new());
    for (at, (of, value, _)) in values().iter().enumerate() {
        signatures += &format!("    - {{name: s{at}, arguments: [{of}], result: {of}}}\n");
        cases += &format!("  - {{signature: s{at}, arguments: [{value}], result: {value}}}\n");
    }
    let types = "data_types:\n  Size: {derived_from: scalar, units: {B: 1, kB: 1000}}\n  \
        Point: {properties: {x: {type: integer}, y: {type: integer, default: 5}}}\n";
    let body = format!("{types}functions:\n  echo:\n    signatures:\n{signatures}");
    user.contract(&body, &format!("functions:\n  echo:\n{cases}"));
}

#[test]
fn a_runner_gets_each_type_as_the_manual_says() {
    let user = User::new();
    echo_contract(&user);
    user.binding("p", &["echo"], "builtin://echo");
    user.sh("test f p --processor p").exits(1).says("p has it built in").says("`--runner COMMAND`");
    let runner = r#"echo started >>starts; while read -r line; do printf '%s\n' "$line" >>requests;
        printf '%s\n' "$line" | sed 's/"arguments":\[\(.*\)\]}$/"result":\1}/'; done"#;
    user.run(&["test", "f", "p", "--processor", "p", "--runner", runner]).ok().says("15 passed");
    assert_eq!(user.read("starts"), "started\n");
    let requests =
        Vec::from_iter(user.read("requests").lines().map(|line| line.parse::<Value>().unwrap()));
    assert_eq!(
        requests[1],
        json!({"id": 2, "contract": "acme.f:1.0", "function": "echo", "signature": "(integer)",
               "location": "builtin://echo", "arguments": [i64::MIN]})
    );
    let sent = Vec::from_iter(requests.iter().map(|request| request["arguments"][0].clone()));
    assert_eq!(sent, Vec::from_iter(values().into_iter().map(|(_, _, json)| json)));
}

#[test]
fn every_value_survives_python_and_wasm() {
    if !can_build_plugins() {
        return;
    }
    let user = equipped(User::new());
    echo_contract(&user);
    user.python("p", &["echo"], "def echo(arguments):\n    return arguments[0]\n");
    user.binding("w", &["echo"], "w.wasm")
        .write("w/w.wasm", std::fs::read(tool("unruly.wasm")).unwrap());
    user.sh("test . --processor w --generate --against p --count 40").ok().says("45 passed");
    user.sh("test . --processor p").ok().says("15 passed");
}

#[test]
fn a_runner_that_breaks_the_protocol_is_told_how() {
    let user = User::new();
    user.contract(DOUBLE, DOUBLE_CASE);
    for (runner, status, words) in [
        ("echo hello; cat", 1, "the reply `hello` is not a JSON object"),
        (r#"echo '{"id": 7, "result": 4}'; cat"#, 1, "does not have the request's id"),
        ("echo oops >&2; exit 4", 1, "crashed (exit status: 4): oops"),
        ("./no-such-runner", 3, "the runner does not start"),
        (r#"echo '{"result": 4}'; cat"#, 0, "1 passed"),
    ] {
        user.run(&["test", "f", "--processor", "p", "--runner", runner]).exits(status).says(words);
    }
}

#[test]
fn python_that_cannot_be_called_is_explained() {
    let user = equipped(User::new());
    user.contract(DOUBLE, "functions: {double: [{arguments: [2], fails: true}]}");
    for (code, words) in [
        ("def double(one, other): pass", "must take one parameter"),
        ("def twice(arguments): pass", "defines no function `double`"),
        ("def double(arguments) pass", "SyntaxError"),
        ("import not_a_module", "the Python module `not_a_module` is not installed"),
        ("def double(arguments): return {2}", "has a `set`, which is no TOSCA value"),
        ("def double(arguments): return 2 ** 64", "not a 64-bit integer"),
        ("def double(arguments): return True", "expected `integer`, found a boolean"),
    ] {
        user.python("p", &["double"], code).sh("test . --processor p").exits(1).says(words);
    }
}

#[test]
fn a_function_that_a_plugin_lacks_gives_no_expected_error() {
    let user = equipped(User::new());
    user.contract(DOUBLE, "functions: {double: [{arguments: [1], fails: true}]}");
    let plugin = std::fs::read(example("text-puccini/text.wasm")).unwrap();
    user.binding("p", &["double"], "text.wasm").write("p/text.wasm", plugin);
    user.sh("test . --processor p").exits(1).says("no answer: unsupported function");
}

#[test]
fn python_in_two_folders_gets_the_neighbours_of_each() {
    let user = equipped(User::new());
    let signature = "{signatures: [{arguments: [], result: string}]}";
    user.contract(
        &format!("functions: {{a: {signature}, b: {signature}}}\n"),
        "functions: {a: [{arguments: [], result: a}], b: [{arguments: [], result: b}]}",
    );
    user.binding("p", &["a"], "a/code.py");
    user.write(
        "p/profile.yaml",
        user.read("p/profile.yaml") + "    b: {implementation: b/code.py}\n",
    );
    for name in ["a", "b"] {
        user.write(&format!("p/{name}/helper.py"), format!("NAME = '{name}'\n"));
        user.write(
            &format!("p/{name}/code.py"),
            format!("import helper\n{name} = lambda _: helper.NAME\n"),
        );
    }
    user.sh("test . --processor p").ok().says("2 passed");
}

#[test]
fn python_gets_its_neighbours_and_names_a_missing_package() {
    let user = equipped(User::new());
    user.contract(DOUBLE, DOUBLE_CASE).write("p/helper.py", "FACTOR = 2\n");
    user.python("p", &["double"], "import helper, yaml\ndouble = lambda a: a[0] * helper.FACTOR\n");
    let needs =
        "\u{feff}# Needed\r\npyyaml>=5 # any\r\n--no-index\r\npywin32; sys_platform == 'win32'\r\n";
    user.write("p/requirements.txt", needs).sh("test . --processor p").ok();
    user.write("p/requirements.txt", format!("{needs}acme-absent[extra]==1.0\r\n"));
    user.sh("test . --processor p").exits(3).says("pip install acme-absent`");
}

#[test]
fn a_missing_runtime_is_named() {
    let user = User::new().with("PATH", "/nowhere");
    let test = |processor| user.run(&["test", &example(""), "--processor", processor]).exits(3);
    test("puccini")
        .says("`toscapkg-wasm` is not installed")
        .says("cargo install --locked --path runner/wasm");
    test("ubicity").says("`python3` is not installed");
}

#[test]
fn a_module_is_no_plugin() {
    let user = equipped(User::new());
    user.contract(DOUBLE, DOUBLE_CASE).binding("p", &["double"], "p.wasm");
    for (text, words) in [("(module)", "core module"), ("(component)", "does not export")] {
        user.write("p/p.wasm", wat::parse_str(text).unwrap())
            .sh("test . --processor p")
            .exits(1)
            .says(words);
    }
}

/// Answers one POST, and gives its head and body.
fn serve_once(listener: &std::net::TcpListener, status: &str, reply: &str) -> (String, Value) {
    use std::io::{BufRead, Read, Write};
    let mut stream = std::io::BufReader::new(listener.accept().unwrap().0);
    let head = Vec::from_iter(
        (&mut stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()),
    );
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
    let mut body = vec![0; length.parse().unwrap()];
    stream.read_exact(&mut body).unwrap();
    let length = reply.len();
    write!(
        stream.get_mut(),
        "HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n{reply}"
    )
    .unwrap();
    (head.join("\n"), serde_json::from_slice(&body).unwrap())
}

#[test]
fn web_services_and_fission_get_the_same_message_by_post() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let user = User::new();
    user.contract(DOUBLE, DOUBLE_CASE);
    for (location, path, status, reply, expected) in [
        (&*format!("{url}/f"), "/f", "200 OK", r#"{"result": 4}"#, ("passed", "4")),
        (&*format!("{url}/f"), "/f", "400 Bad", r#"{"error": "no"}"#, ("failed", "an error: no")),
        (&*format!("{url}/f"), "/f", "500 Oops", r#"{"result": 4}"#, ("failed", "status 500")),
        (
            "fission://shop/f",
            "/fission-function/shop/f",
            "200 OK",
            r#"{"result": 4}"#,
            ("passed", "4"),
        ),
        (
            "fission://default/f",
            "/fission-function/f",
            "200 OK",
            "4",
            ("failed", "not a JSON object"),
        ),
    ] {
        user.binding("p", &["double"], location);
        let server = listener.try_clone().unwrap();
        let server = std::thread::spawn(move || serve_once(&server, status, reply));
        assert_rows(
            &user.sh(&format!("test . --processor p --format json --fission-router {url}")),
            &[expected],
        );
        let (head, body) = server.join().unwrap();
        assert!(
            head.starts_with(&format!("POST {path} ")) && head.contains("application/json"),
            "{head}"
        );
        assert_eq!((&body["function"], &body["arguments"]), (&json!("double"), &json!([2])));
    }
    user.sh("test . --processor p").exits(3).says("TOSCAPKG_FISSION_ROUTER");
    user.binding("p", &["double"], &url)
        .sh("test . --processor p --timeout 0.2")
        .exits(1)
        .says("did not end");

    let mock = Mock::files(Vec::new());
    user.binding("p", &["double"], &mock.url);
    user.sh("test f -I p --processor p").exits(1).says("`--allow-run`");
    user.sh("test . --processor p --offline").exits(3).says("`--offline`");
    assert!(mock.requests.lock().unwrap().is_empty());
}
