use tosca::Code;
use tosca::diagnostic::Class;

#[test]
fn the_manual_lists_each_code_under_its_class() {
    let manual = include_str!("../../../docs/diagnostics.md");
    for (heading, class) in [
        ("Errors", Class::Error),
        ("Tolerated forms", Class::Tolerated),
        ("Warnings", Class::Warning),
    ] {
        let section = manual.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
        let mut listed: Vec<&str> = section
            .lines()
            .filter_map(|line| line.strip_prefix("| `")?.split('`').next())
            .collect();
        let mut codes: Vec<&str> =
            Code::ALL.iter().filter(|code| code.class() == class).map(|code| code.name()).collect();
        listed.sort_unstable();
        codes.sort_unstable();
        assert_eq!(listed, codes, "{heading}");
    }
}
