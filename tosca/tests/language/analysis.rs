//! What the checker knows beyond its diagnostics, and the effective types that it stands on.

use tosca::check::{Answer, Probe, Referent, analyze, check, validate};
use tosca::evaluate::{DeclaredFunctions, Value};
use tosca::yaml::Node;
use tosca::{DefId, Kind, Program};

use crate::support::{HEADER, cases, codes, load};

const SERVICE: &str = "data_types:
  Even: {derived_from: integer, validation: {$is_even: [$value]}}
  Word: {derived_from: string, validation: {$matches: [$value, '(?!x)']}}
  Small: {derived_from: integer, validation: {$less_than: [$value, 5]}}
functions:
  is_even: {signatures: [{arguments: [integer], result: boolean}]}
capability_types:
  Port: {properties: {number: {type: Small, default: 1}}}
  Secure: {derived_from: Port, properties: {number: {default: 2}, key: {type: string, default: k}}}
relationship_types: {Wire: {}}
node_types:
  Server:
    properties: {size: {type: Even}, name: {type: Word, required: false}}
    capabilities: {port: {type: Port, properties: {number: {description: Refined.}}}}
  SecureServer: {derived_from: Server, capabilities: {port: Secure}}
  Client:
    properties: {peer: {type: integer}}
    requirements: [{server: {capability: Secure, relationship: Wire}}]
service_template:
  inputs: {wanted: {type: integer}}
  node_templates:
    Server: {type: SecureServer, properties: {size: 3, name: abc}}
    spare: {type: Server, properties: {size: {$get_input: wanted}}}
    client:
      type: Client
      properties: {peer: {$get_property: [Server, CAPABILITY, port, number]}}
      requirements: [{server: Server}]
";

fn service() -> Program {
    load(&format!("{HEADER}{SERVICE}"))
}

fn id(program: &Program, kind: Kind, name: &str) -> DefId {
    program.resolve(program.root(), kind, name).unwrap()
}

#[test]
fn values_that_were_not_checked_are_listed() {
    let report = check(&service());
    assert!(report.diagnostics.is_empty());
    let lines: Vec<String> = report.unchecked.iter().map(|each| each.render()).collect();
    assert_eq!(
        lines,
        [
            "main.yaml:23:53: `3` was not checked: that takes running the function `is_even`",
            "main.yaml:23:62: `abc` was not checked: the pattern `(?!x)` cannot be read",
        ]
    );
}

#[test]
fn a_value_that_cannot_be_computed_in_full_is_listed() {
    let report = check(&load(include_str!("cases/indirect_values.yaml")));
    let lines: Vec<String> = report.unchecked.iter().map(|each| each.render()).collect();
    assert_eq!(lines.len(), 2, "{lines:?}");
    assert!(lines[0].contains("$sum") && lines[0].contains("cannot be computed"), "{lines:?}");
    assert!(lines[1].contains("[a, b,") && lines[1].contains("running service"), "{lines:?}");
}

#[test]
fn what_a_default_leaves_undecided_is_listed() {
    let unchecked = |case| -> Vec<String> {
        check(&load(case)).unchecked.iter().map(|each| each.render()).collect()
    };
    let whole = unchecked(include_str!("cases/whole_values.yaml"));
    assert_eq!(whole.len(), 2, "{whole:?}");
    assert!(whole[0].contains("cannot be computed") && whole[1].contains("running"), "{whole:?}");
    let inputs = unchecked(include_str!("cases/inputs_in_types.yaml"));
    assert!(matches!(&inputs[..], [only] if only.contains("`started`")), "{inputs:?}");
}

#[test]
fn a_declared_function_runs_through_the_hook() {
    struct IsEven;
    impl DeclaredFunctions for IsEven {
        fn call(&self, _: DefId, arguments: &[Value]) -> Option<Result<Value, String>> {
            Some(Ok(Value::Boolean(arguments[0].as_integer()? % 2 == 0)))
        }
    }
    let report = analyze(&service(), Some(&IsEven)).report;
    let codes: Vec<_> = report.diagnostics.iter().map(|each| each.fault.code.name()).collect();
    assert_eq!((codes, report.unchecked.len()), (vec!["failed-validation"], 1));
}

#[test]
fn each_name_has_its_referent_and_each_value_its_type() {
    let program = service();
    let (analysis, document) = (analyze(&program, None), program.document(program.root()));
    let line = |offset| document.position(offset).line;
    let described = analysis.references().filter(|(_, span, _)| line(span.start) > 23);
    let described: Vec<String> = described
        .map(|(_, span, referent)| {
            let (sort, at) = match referent {
                Referent::Definition(id) => ("type", program.definition(id).name.span),
                Referent::Member { span, .. } => ("member", span),
                Referent::Template { span, .. } => ("template", span),
                Referent::Parameter(span) => ("input", span),
                other => panic!("{other:?}"),
            };
            format!("{} {sort} {}", &document.yaml.text[span.range()], line(at.start))
        })
        .collect();
    assert_eq!(
        described.join(", "),
        "Server type 13, size member 14, wanted input 21, Client type 17, peer member 18, \
         Server template 23, port member 16, number member 15, server member 19, Server template 23"
    );
    let offset = document.yaml.text.find("abc").unwrap() as u32;
    let typing = analysis.typing_at(program.root(), offset + 1).unwrap();
    assert_eq!(program.types().name(typing.of), "Word");
}

#[test]
fn a_refinement_lies_over_the_derived_capability_type() {
    let program = service();
    let node = program.types().of(id(&program, Kind::Node, "SecureServer"));
    let properties = &node.capabilities.get("port").unwrap().properties;
    let names: Vec<&str> = properties.members().iter().map(|each| each.name.as_str()).collect();
    assert_eq!(names, ["number", "key"]);
    let owner = |source: tosca::effective::Source| &*program.definition(source.owner.unwrap()).name;
    let number = properties.get("number").unwrap();
    let owners: Vec<&str> = number.declarations().map(|each| owner(each.source)).collect();
    assert_eq!(owners, ["Server", "Secure", "Port"]);
    let default = number.default.as_ref().unwrap();
    assert_eq!((default.value.as_integer(), owner(default.source)), (Some(2), "Secure"));
}

#[test]
fn threads_share_one_effective_type() {
    let program = service();
    let node = id(&program, Kind::Node, "SecureServer");
    let [one, other] = std::thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| program.types().of(node))).map(|each| each.join().unwrap())
    });
    assert!(std::ptr::eq(one, other));
}

#[test]
fn a_probe_answers_as_check_does() {
    let program = service();
    let mut probe = Probe::new(&program);
    let node = |name| id(&program, Kind::Node, name);
    let answers = ["SecureServer", "Server"]
        .map(|target| probe.fulfils(node("Client"), "server", node(target)).answer);
    assert_eq!(answers, [Answer::Yes, Answer::No]);
    let of = |name| {
        tosca::effective::Typing::of(tosca::effective::TypeRef::Defined(id(
            &program,
            Kind::Data,
            name,
        )))
    };
    let answers = [("Small", "4"), ("Small", "5"), ("Even", "2")]
        .map(|(name, value)| probe.accepts(&Node::plain(value), &of(name)));
    assert_eq!(answers, [Answer::Yes, Answer::No, Answer::Unknown]);
}

#[test]
fn only_a_program_with_no_errors_is_valid() {
    assert!(validate(&service()).is_ok());
    assert!(validate(&load(&format!("{HEADER}oops: 1"))).is_err());
}

#[test]
fn an_analysis_reports_what_check_does() {
    for (name, case) in cases("cases") {
        let program = load(&case);
        let reports =
            [analyze(&program, None).report, check(&program)].map(|each| format!("{each:?}"));
        assert_eq!(reports[0], reports[1], "{name}");
    }
}

#[test]
fn each_fix_mends_its_fault() {
    let mut case = format!(
        "{HEADER}data_types:
  Time: {{derived_from: scalar, units: {{second: 1}}}}
capability_types: {{Port: {{valid_source_types: [Box]}}}}
node_types:
  Box:
    descripton: Holds things.
    properties:
      a: {{type: 'strng', required: False}}
      b: {{type: string, default: 1.0}}
      c: {{type: integer, default: '1'}}
      d: {{type: Time, default: 3 secnd}}
      e: {{type: string, default: {{$concatt: [a, b]}}}}
      f: {{type: timestamp, default: 2020-01-01}}"
    );
    let report = check(&load(&case));
    assert_eq!(report.diagnostics.len(), 9);
    for diagnostic in report.diagnostics.iter().rev() {
        case.replace_range(diagnostic.fault.span.range(), diagnostic.fault.fix.as_ref().unwrap());
    }
    assert_eq!(codes(&case), [] as [&str; 0], "{case}");
}

#[test]
fn a_1_x_filter_and_query_refer_to_their_types() {
    let program = load(
        "tosca_definitions_version: tosca_simple_yaml_1_3
capability_types: {Power: {}}
node_types: {Pump: {}}
topology_template:
  node_templates: {a: {type: Pump, node_filter: {capabilities: [{Power: {}}, {host: {}}]}}}
  outputs: {all: {value: {get_nodes_of_type: Pump}}}",
    );
    let (analysis, text) = (analyze(&program, None), &program.document(program.root()).yaml.text);
    let names: Vec<&str> = analysis.references().map(|(_, span, _)| &text[span.range()]).collect();
    assert_eq!(names, ["Pump", "Power", "Pump"]);
}
