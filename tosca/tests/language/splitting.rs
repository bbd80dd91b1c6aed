//! A case in `splits/` is the mixed profile `shop:1.0`. Linked as packages, its halves are that again.

use std::collections::BTreeMap;

use tosca::link::Linker;
use tosca::split::{Names, is_mixed, split};
use tosca::{MemoryFiles, Report, path};

use crate::fuzzing::rounds;
use crate::linking::{PROCESSOR, files, layouts, listing, load, request, unit};
use crate::long_notation::data;
use crate::snapshots::assert_snapshot;
use crate::support::{HEADER, cases};

const NAMES: Names = Names { contract: "shop:1.0", bundle: "shop.acme:1.0", processor: PROCESSOR };

pub struct Trip {
    contract: MemoryFiles,
    bundle: MemoryFiles,
    flat: MemoryFiles,
    pub linked: MemoryFiles,
}

pub fn split_and_link(source: &MemoryFiles) -> Result<Trip, Report> {
    let mixed = load(&unit("", "main.yaml", source.clone()), &[], BTreeMap::new());
    if !is_mixed(&mixed) {
        return Err(Report::default());
    }
    let halves = split(tosca::check::validate(&mixed)?.0.program(), source, &NAMES)?;
    let (contract, bundle) = (halves.contract.files, halves.bundle.files);
    let root = unit(NAMES.contract, "main.yaml", contract.clone());
    let code = unit(NAMES.bundle, &halves.bundle_entry, bundle.clone());
    let releases = BTreeMap::from([(NAMES.contract.to_owned(), root.clone())]);
    tosca::check::validate(&load(&code, &[], releases.clone()))?;
    let program = load(&root, &[code], releases);
    let request = request(&program);
    let linker = Linker::new(tosca::check::validate(&program)?.0, &request);
    let [(_, mut report), (flat, of_flat)] = layouts(&linker)?;
    report.extend(of_flat);
    report.extend(linker.report());
    if report.has_errors() {
        return Err(report);
    }
    Ok(Trip { contract, bundle, flat, linked: linker.packages()?.remove(0).files })
}

#[track_caller]
fn round_trip(source: &MemoryFiles) -> Result<Trip, Report> {
    split_and_link(source).inspect(|trip| assert_same(source, &trip.linked))
}

#[track_caller]
pub fn assert_same(source: &MemoryFiles, linked: &MemoryFiles) {
    assert_eq!(Vec::from_iter(source.0.keys()), Vec::from_iter(linked.0.keys()));
    for ((path, before), after) in source.0.iter().zip(linked.0.values()) {
        let is_same =
            before == after || path::is_yaml(path) && data(&before.bytes) == data(&after.bytes);
        let [before, after] = [before, after].map(|blob| String::from_utf8_lossy(&blob.bytes));
        assert!(is_same, "{path} changed:\n{before}\n{after}");
    }
}

#[test]
fn splits_read_as_recorded_and_come_back() {
    for (name, case) in cases("splits") {
        let output = match round_trip(&files(&case)) {
            Ok(Trip { contract, bundle, flat, .. }) => {
                listing("contract", &contract)
                    + &listing("bundle", &bundle)
                    + &listing("flat", &flat)
            }
            Err(report) => format!("{report:?}"),
        };
        assert_snapshot(&format!("split_{name}"), &output);
    }
}

#[test]
fn crlf_a_byte_order_mark_and_utf_16_split_alike() {
    let contract = |respell: fn(&str) -> Vec<u8>| {
        let mut source = files(include_str!("splits/notations.yaml"));
        for (_, blob) in source.0.iter_mut().filter(|(path, _)| path::is_yaml(path)) {
            blob.bytes = respell(str::from_utf8(&blob.bytes).unwrap()).into();
        }
        String::from_utf8(round_trip(&source).unwrap().contract.0["main.yaml"].bytes.to_vec())
            .unwrap()
    };
    let clean = contract(|text| text.into());
    let windows = contract(|text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into());
    assert_eq!(windows, clean.replace('\n', "\r\n"));
    let wide = contract(|text| {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
    });
    assert_eq!(wide, clean);
}

/// The notations of an operation. `>` is the indent below it, and `N` a number that is its own.
const FORMS: [&str; 12] = [
    " scripts/N.sh",
    " \"scripts/N.sh\" # quoted",
    " tool",
    " {}",
    "",
    " {implementation: tool, description: 'it: runs'}",
    "\n>implementation: scripts/N.sh",
    "\n>description: |\n>  Text # not a comment\n>implementation:\n>  primary: tool\n>  # inside\n>  dependencies: [scripts/N.sh]\n# outside",
    "\n>implementation: &aN\n>  primary: {type: Bash, file: scripts/N.sh}\n\n>inputs: {copy: *aN}",
    "\n><<: *common\n>description: merged",
    "\n>implementation: >-\n>  scripts/N.sh\n>inputs:\n>  flag: no",
    " *common",
];

#[test]
fn generated_profiles_come_back_whole() {
    for mut random in rounds(40) {
        let step = random.usize(1..5);
        let indent = |depth: usize| " ".repeat(depth * step);
        let mut text = format!(
            "# head\n{HEADER}profile: shop:1.0
dsl_definitions:
  common: &common
    implementation: scripts/0.sh
artifact_types: {{Bash: {{}}}}
functions: {{total: {{signatures: [implementation: scripts/0.sh]}}}}
interface_types:
  Standard: {{operations: {{op0: {{}}, op1: {{}}, op2: {{}}}}}}
node_types:
"
        );
        let mut number = 0;
        for position in 0..random.usize(1..4) {
            let lines = [
                (1, &*format!("Type{position}:")),
                (2, "artifacts:"),
                (3, "tool: {type: Bash, file: scripts/0.sh}"),
                (2, "interfaces:"),
                (3, "Standard:"),
                (4, "type: Standard"),
                (4, "operations:"),
            ];
            text.extend(lines.map(|(depth, line)| format!("{}{line}\n", indent(depth))));
            for position in 0..random.usize(1..4) {
                number += 1;
                let form =
                    random.choice(FORMS).unwrap().replace("\n>", &format!("\n{}", indent(6)));
                text += &format!(
                    "{}op{position}:{}\n",
                    indent(5),
                    form.replace('N', &number.to_string())
                );
            }
        }
        let text = if random.bool() { &text } else { text.trim_end() };
        let text = text.replace('\n', if random.bool() { "\r\n" } else { "\n" });
        let scripts =
            (0..=number).map(|number| (format!("scripts/{number}.sh"), number.to_string()));
        let source = scripts.chain([("main.yaml".to_owned(), text.clone())]).collect();
        let contract = listing("", &round_trip(&source).unwrap().contract);
        assert!(contract.contains("main.yaml\n# head"), "the layout was lost:\n{text}\n{contract}");
    }
}
