//! In `changes/`, a line that starts with `-` is only in the old version, and one with `+` only in
//! the new. Each line `#= IMPACT DEFINITION [MEMBER]: some words` is a change that must be found.

use tosca::diff::{Change, Impact, diff};

use crate::support::{cases, load};

pub fn version(case: &str, own: char) -> String {
    let lines = case.lines().filter_map(|line| match line.chars().next() {
        Some(mark @ ('-' | '+')) => (mark == own).then(|| &line[1..]),
        _ => Some(line.strip_prefix(' ').unwrap_or(line)),
    });
    lines.flat_map(|line| [line, "\n"]).collect()
}

fn place(change: &Change) -> String {
    format!(
        "{} {} {}",
        change.impact.name(),
        change.definition,
        change.member.as_deref().unwrap_or_default()
    )
    .trim()
    .to_owned()
}

#[test]
fn each_case_has_just_its_changes() {
    let mut problems = Vec::new();
    for (name, case) in cases("changes") {
        let (old, new) = (load(&version(&case, '-')), load(&version(&case, '+')));
        for program in [&old, &new] {
            let report = tosca::check::check(program);
            assert!(!report.has_errors(), "{name}: {report:?}");
            assert_eq!(diff(program, program).impact(), None, "{name}");
        }
        let mut found = diff(&old, &new).changes;
        assert!(found.is_sorted_by_key(|change| std::cmp::Reverse(change.impact)), "{name}");
        for expected in case.lines().filter_map(|line| line.strip_prefix("#= ")) {
            let (at, words) = expected.split_once(": ").unwrap();
            match found
                .iter()
                .position(|change| place(change) == at && change.reason.contains(words))
            {
                Some(position) => drop(found.remove(position)),
                None => problems.push(format!("{name}: no {expected}")),
            }
        }
        problems.extend(
            found
                .iter()
                .map(|change| format!("{name}: unexpected {}: {}", place(change), change.reason)),
        );
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

#[test]
fn a_change_survives_json() {
    let change = Change {
        impact: Impact::Breaking,
        kind: Some(tosca::Kind::Node),
        definition: "A".into(),
        member: None,
        reason: "removed".into(),
    };
    let text = serde_json::to_string(&change).unwrap();
    assert_eq!(
        text,
        r#"{"impact":"breaking","kind":"node_types","definition":"A","member":null,"reason":"removed"}"#
    );
    assert_eq!(serde_json::from_str::<Change>(&text).unwrap(), change);
}
