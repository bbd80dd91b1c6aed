//! Seeded property tests of the YAML writer and rewriter.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tosca::Limits;
use tosca::yaml::{self, Entry, Node, Yaml};

fn parse(text: String) -> Yaml {
    let mut faults = Vec::new();
    let parsed = yaml::parse(text, &Limits::default(), &mut faults);
    assert!(faults.is_empty(), "{faults:?} in\n{}", parsed.text);
    parsed
}

fn text() -> impl Strategy<Value = String> {
    let awkward = [
        "",
        "no",
        "1.10",
        "~",
        "<<",
        "a: b",
        "- x",
        "#",
        "---",
        "two\nlines\n",
        " \n x",
        "2024-01-31",
        "\u{85}",
    ];
    prop_oneof![
        proptest::sample::select(awkward.to_vec()).prop_map(str::to_owned),
        "[a-c:#\\-\\[\\],'\" \n\t]{0,6}",
        any::<String>()
    ]
}

fn map(values: impl Strategy<Value = Node>) -> impl Strategy<Value = Node> {
    prop::collection::btree_map(text(), values, 0..4).prop_map(|entries| {
        Node::map(entries.into_iter().map(|(key, value)| Entry::new(&key, value)))
    })
}

fn node() -> impl Strategy<Value = Node> {
    let plain = proptest::sample::select(vec!["null", "true", "0x1F", "-3", "1.10", ".inf"])
        .prop_map(Node::plain);
    let scalar = prop_oneof![text().prop_map(|text| Node::string(&text)), plain];
    scalar.prop_recursive(4, 32, 4, |inner| {
        prop_oneof![prop::collection::vec(inner.clone(), 0..4).prop_map(Node::list), map(inner)]
    })
}

/// Follows `route` down the tree, and there adds, replaces or removes something.
fn change(node: &mut Node, route: &[usize], new: Node) {
    match (route, node.entries().len(), node.items().len()) {
        ([step, rest @ ..], entries @ 1.., _) if !rest.is_empty() => {
            change(&mut node.entries_mut()[step % entries].value, rest, new)
        }
        ([step, rest @ ..], _, items @ 1..) if !rest.is_empty() => {
            change(&mut node.items_mut()[step % items], rest, new)
        }
        ([0 | 1], entries @ 1.., _) => {
            drop(node.edit_entries(|all| all.remove(route[0] % entries)))
        }
        ([2], 1.., _) => node.set("added", new),
        ([0 | 1], _, items @ 1..) => drop(node.edit_items(|all| all.remove(route[0] % items))),
        ([step], _, items @ 1..) => node.edit_items(|all| all.insert(step % (items + 1), new)),
        _ => *node = new,
    }
}

proptest! {
    #![proptest_config(Config { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn what_is_written_reads_back_the_same(root in map(node())) {
        prop_assert_eq!(&parse(yaml::emit(&root)).root, &root);
        prop_assert_eq!(&parse(yaml::emit_flow(&root)).root, &root);
    }

    #[test]
    fn a_rewrite_says_the_new_tree_and_keeps_the_comments_around_it(body in node(), route in prop::collection::vec(0..4usize, 1..5), new in node()) {
        let body = yaml::emit(&Node::map([Entry::new("body", body)]));
        let old = parse(format!("# first\nhead: 1 # second\n{body}# third\ntail: 2\n"));
        let mut changed = old.root.clone();
        change(changed.get_or_insert("body"), &route, new);
        let rewritten = yaml::rewrite(&old, &changed);
        prop_assert_eq!(&parse(rewritten.clone()).root, &changed);
        prop_assert!(["# first", "# second", "# third"].iter().all(|comment| rewritten.contains(comment)), "{}\n{}", old.text, rewritten);
    }

    #[test]
    fn a_rewrite_of_a_few_entries_in_a_long_section_says_the_new_tree(
        bodies in prop::collection::vec(node(), 8..16),
        changes in prop::collection::vec((prop::collection::vec(0..16usize, 1..4), node()), 1..3),
        line_end in proptest::sample::select(vec!["\n", "\r\n"]),
    ) {
        let entries = bodies.into_iter().enumerate().map(|(at, body)| Entry::new(&format!("t{at}"), body));
        let types = yaml::emit(&Node::map([Entry::new("types", Node::map(entries))]));
        let old = parse(format!("# first\n{types}").replace('\n', line_end));
        let mut changed = old.root.clone();
        for (route, new) in changes {
            change(changed.get_or_insert("types"), &route, new);
        }
        let rewritten = yaml::rewrite(&old, &changed);
        prop_assert_eq!(&parse(rewritten.clone()).root, &changed);
        prop_assert!(rewritten.starts_with("# first"), "{}\n{}", old.text, rewritten);
    }
}

/// Without `gone`, the blank line after it would become part of the text before it.
#[test]
fn an_edit_that_would_change_its_neighbour_is_noticed_in_a_long_section() {
    let filler = |name: &str| (0..6).map(|at| format!("  {name}{at}: 1\n")).collect::<String>();
    let (before, after) = (filler("before"), filler("after"));
    let old = parse(format!("types:\n{before}  text: |+\n    kept\n  gone: 1\n\n{after}"));
    let mut changed = old.root.clone();
    changed.get_or_insert("types").remove("gone");
    assert_eq!(parse(yaml::rewrite(&old, &changed)).root, changed);
}
