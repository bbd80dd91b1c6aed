//! A meta file of any shape survives being installed.

use package::Digest;
use package::meta::{self, Contents, Meta, Packaging};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tosca::{Dialect, MemoryFiles};

const NAMES: [&str; 3] = ["top.yaml", "Files/a b.sh", "Files/größe.txt"];

fn block(position: usize, quote: &str, gap: &str) -> String {
    let (name, hash) = (NAMES[position], Digest::of(NAMES[position]).hex());
    format!(
        "Name:{gap}{quote}{name}{quote}\nAlgorithm: sha-256\nHash:{gap}{hash}\nX-Block: {position}\n"
    )
}

fn heading() -> impl Strategy<Value = String> {
    let lines = vec![
        "TOSCA-Meta-File-Version: 1.1\n",
        "CSAR-Version: '1.1'\n",
        "# A comment\n",
        "Created-by: Someone\n  with a long name\n",
        "Entry-Definition: ./top.yaml\n",
        "X-Empty:\n",
    ];
    prop::sample::subsequence(lines, 0..=6).prop_shuffle().prop_map(|lines| lines.concat())
}

fn installed(text: &[u8], renew_versions: bool) -> (MemoryFiles, MemoryFiles) {
    let mut before = MemoryFiles::from_iter(NAMES.map(|name| (name, name)));
    before.write(meta::PATH, text.to_vec());
    let mut after = MemoryFiles::from_iter(NAMES.map(|name| (format!("in/{name}"), "changed")));
    let dialect = if renew_versions { Dialect::V2_0 } else { Dialect::V1_3 };
    let contents = Contents {
        entry: "in/top.yaml",
        folder: "in/",
        dialect,
        renew_versions,
        ..Contents::default()
    };
    Packaging::of(&before, "top.yaml").install(&mut after, &contents);
    (before, after)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn moved_and_changed_files_keep_true_blocks(
        heading in heading(),
        (quote, gap) in (prop::sample::select(vec!["", "\""]), prop::sample::select(vec!["", " ", "\t "])),
        (divider, line_end) in (prop::sample::select(vec!["", "\n", "\n\n"]), prop::sample::select(vec!["\n", "\r\n", "\r"])),
        renew_versions in any::<bool>(),
    ) {
        let blocks = [0, 1, 2].map(|position| block(position, quote, gap)).join(divider);
        let text = format!("{heading}\n{blocks}").replace('\n', line_end);
        let (before, after) = installed(text.as_bytes(), renew_versions);
        prop_assert!(Packaging::of(&before, "").verify().diagnostics.is_empty());
        prop_assert!(Packaging::of(&after, "").verify().diagnostics.is_empty());
        let text = str::from_utf8(&after.0[meta::PATH].bytes).unwrap();
        prop_assert_eq!(text.matches(&Digest::of("changed").hex()).count(), 3);
        prop_assert_eq!(text.matches("X-Block").count(), 3);
        prop_assert_eq!(text.contains("TOSCA-Meta-File-Version"), !renew_versions);
        prop_assert_eq!(Meta::parse(text.as_bytes()).entry.unwrap(), "in/top.yaml");
    }

    #[test]
    fn any_text_names_the_entry_afterwards(text in "(Name|Hash|Entry-Definitions|CSAR-Version|top.yaml|é|[: \"'#\r\n]){0,30}") {
        let (before, after) = installed(text.as_bytes(), text.len() % 2 == 0);
        Packaging::of(&before, "").verify();
        prop_assert_eq!(Meta::parse(&after.0[meta::PATH].bytes).entry, Some("in/top.yaml".to_owned()));
    }
}
