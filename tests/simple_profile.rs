//! TOSCA 1.x: sound files pass, and mistakes in them do not.

mod mistakes;

use std::collections::BTreeMap;
use std::path::Path;

use fastrand::Rng;
use mistakes::{SORTS, Sort};
use serde_json::json;
use tosca::{Document, Limits};

use crate::support::compilers::python;
use crate::support::{Ran, User, corpus};

/// The entry of each sound library, and a file of it to put mistakes into.
const LIBRARIES: [(&str, &str); 12] = [
    ("oasis-simple-1.0/profile.yaml", "node.yaml"),
    ("oasis-simple-1.1/profile.yaml", "capability.yaml"),
    ("oasis-simple-1.2/profile.yaml", "data.yaml"),
    ("oasis-simple-1.3/profile.yaml", "node.yaml"),
    ("oasis-simple-1.3/profile.yaml", "capability.yaml"),
    ("oasis-non-normative-1.3/profile.yaml", "node.yaml"),
    ("oasis-non-normative-1.3/profile.yaml", "capability.yaml"),
    ("indigo/custom_types.yaml", "custom_types.yaml"),
    ("etsi-sol001/Definitions/Node.yaml", "Node.yaml"),
    ("etsi-sol001/Definitions/Node.yaml", "etsi_nfv_sol001_vnfd_types.yaml"),
    ("unfurl-plugins/googlecloud.yaml", "googlecloud.yaml"),
    ("unfurl-plugins/k8s.yaml", "k8s.yaml"),
];

/// The suite calls it valid. `docs/tosca-1x.md` quotes what it contradicts.
const NOT_YAML: &str = "3.9.1.1-metadata-01-valid.yml";

/// The names of the YAML files in `folder`, in order.
fn yaml_files(folder: &Path) -> Vec<String> {
    let names = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name());
    let mut names = Vec::from_iter(names.map(|name| name.into_string().unwrap()));
    names.retain(|name| tosca::path::is_yaml(name));
    names.sort();
    names
}

fn copy_folder(from: &Path, user: &User, to: &str) {
    for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
        let to = format!("{to}/{}", entry.file_name().display());
        if entry.path().is_dir() {
            copy_folder(&entry.path(), user, &to);
        } else {
            user.write(&to, std::fs::read(entry.path()).unwrap());
        }
    }
}

/// Copies the corpus's Winery export at `from`, without the faults of its template: a misspelt
/// property, and required ones that it leaves out.
pub fn mended_winery_export(from: &str, user: &User) -> String {
    const TEMPLATE: &str = "export/_definitions/steIgeneral__seperate_function.tosca";
    const UNFINISHED: &str = "      type: radon.nodes.";
    copy_folder(Path::new(from), user, "export");
    let text = user.read(TEMPLATE).replace("function_verison: 2", "");
    let selected = format!("      directives: [select]\n{UNFINISHED}");
    user.write(TEMPLATE, text.replace(UNFINISHED, &selected));
    user.path("export").display().to_string()
}

fn is_invalid(case: &str) -> bool {
    case.contains("oasis.testAssertion.tags.errors:")
}

/// A file with one mistake in it, and the entry that leads to it.
struct Case {
    sort: Sort,
    entry: String,
    file: String,
    line: usize,
    text: String,
}

/// A copy of the corpus's 1.x files, with the sound entries and a sample of mistakes.
struct Trial {
    user: User,
    entries: Vec<String>,
    cases: Vec<Case>,
}

impl Trial {
    fn new(corpus: &str) -> Self {
        let user = User::new();
        copy_folder(Path::new(corpus), &user, ".");
        let beside = |(entry, file)| (str::to_owned(entry), tosca::path::join(entry, file));
        let mut subjects = Vec::from(LIBRARIES.map(beside));
        for folder in ["puccini-examples", "conformance-1.0"] {
            for path in yaml_files(&user.path(folder)).iter().map(|it| format!("{folder}/{it}")) {
                // The types of the NFV example are Puccini's own, and some cases import by URL.
                let text = user.read(&path);
                let is_left_out = ["nfv", "remote", NOT_YAML].iter().any(|it| path.contains(it));
                if !is_invalid(&text) && !is_left_out {
                    subjects.push((path.clone(), path));
                }
            }
        }
        let setting = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
        let random = &mut Rng::with_seed(setting("MISTAKE_SEED", 14));
        let mut pools: BTreeMap<Sort, Vec<Vec<Case>>> = BTreeMap::new();
        for (entry, file) in &subjects {
            let document = Document::parse(user.read(file), &Limits::default());
            let mut possible = mistakes::possible(&document.yaml.root, random);
            random.shuffle(&mut possible);
            for sort in SORTS {
                let of_sort = possible.iter().filter(|mistake| mistake.sort == sort).take(50);
                pools.entry(sort).or_default().push(Vec::from_iter(of_sort.map(|mistake| Case {
                    sort,
                    entry: entry.clone(),
                    file: file.clone(),
                    line: document.position(mistake.span.start).line,
                    text: mistake.put_into(&document.yaml.text),
                })));
            }
        }
        // The files take turns, so that the largest do not crowd out the others.
        let mut cases = Vec::new();
        for mut pool in pools.into_values() {
            random.shuffle(&mut pool);
            let turns = pool.into_iter().flat_map(|file| file.into_iter().enumerate());
            let mut turns = Vec::from_iter(turns);
            turns.sort_by_key(|(turn, _)| *turn);
            let most = setting("MISTAKES_PER_SORT", 34) as usize;
            cases.extend(turns.into_iter().take(most).map(|(_, case)| case));
        }
        let mut entries = Vec::from_iter(subjects.into_iter().map(|(entry, _)| entry));
        entries.dedup();
        Self { user, entries, cases }
    }

    fn catches(&self, case: &Case) -> bool {
        let sound = self.user.read(&case.file);
        self.user.write(&case.file, &case.text);
        let ran = self.user.run(&["check", "--offline", &case.entry]);
        self.user.write(&case.file, sound);
        assert!(matches!(ran.status, 0 | 1), "{ran:#?}");
        ran.status == 1
    }
}

#[test]
fn sound_files_pass_and_mistakes_in_them_do_not() {
    let trial = Trial::new(&corpus!("v1"));
    for entry in &trial.entries {
        trial.user.run(&["check", "--offline", entry]).ok();
    }
    assert!(SORTS.iter().all(|sort| trial.cases.iter().any(|case| case.sort == *sort)));
    let missed = trial.cases.iter().filter(|case| !trial.catches(case)).map(|case| {
        let line = case.text.lines().nth(case.line - 1).unwrap_or_default().trim();
        format!("{:?} at {}:{}: {line}", case.sort, case.file, case.line)
    });
    let missed = Vec::from_iter(missed);
    println!("missed {} of {}: {missed:#?}", missed.len(), trial.cases.len());
    assert!(missed.len() * 20 <= trial.cases.len());
}

/// Prints whether the peer that it is given refuses each job of `jobs.json`.
const PEER: &str = "
import json, logging, os, pathlib, sys
logging.disable()
if sys.argv[1] == 'Go Puccini':
    from puccini.tosca import compile as read
else:
    from toscaparser.tosca_template import ToscaTemplate as read
def refuses(entry, file, text):
    sound = file.read_bytes()
    file.write_bytes(sound if text is None else text.encode())
    try:
        read(os.path.abspath(entry))
        return False
    except Exception:
        return True
    finally:
        file.write_bytes(sound)
jobs = json.load(open('jobs.json'))
print(json.dumps([refuses(entry, pathlib.Path(file), text) for entry, file, text in jobs]))
";

/// A count and its total, from a tool's refusals of the sound files and of the mistakes.
type Cell<'a> = &'a dyn Fn(&[bool], &[bool]) -> (usize, usize);

/// Prints the table of `docs/tosca-1x.md`. A tool is judged only on files that it accepts as they are.
#[test]
#[ignore = "the peers take minutes"]
fn beside_the_peers() {
    let trial = Trial::new(&corpus!("v1"));
    let Trial { user, entries, cases } = &trial;
    let sound = entries.iter().map(|entry| json!([entry, entry, null]));
    let mistaken = cases.iter().map(|case| json!([case.entry, case.file, case.text]));
    user.write("jobs.json", json!(Vec::from_iter(sound.chain(mistaken))).to_string());
    let refuses = |entry: &String| user.run(&["check", "--offline", entry]).status != 0;
    let ours = entries.iter().map(refuses).chain(cases.iter().map(|case| trial.catches(case)));
    let mut tools = vec![("toscapkg", Vec::from_iter(ours))];
    for peer in ["Go Puccini", "tosca-parser"] {
        let ran = Ran::of(python(user).args(["-c", PEER, peer])).ok();
        tools.push((peer, serde_json::from_value(ran.json()).unwrap()));
    }
    let row = |title: &str, cell: Cell<'_>| {
        let cells = tools.iter().map(|(_, verdicts)| {
            let (sound, mistaken) = verdicts.split_at(entries.len());
            let (count, of) = cell(sound, mistaken);
            format!("{count} of {of}")
        });
        println!("| {title} | {} |", Vec::from_iter(cells).join(" | "));
    };
    println!("| | {} |", Vec::from_iter(tools.iter().map(|(name, _)| *name)).join(" | "));
    for sort in SORTS.map(Some).into_iter().chain([None]) {
        row(&sort.map_or("All".to_owned(), |sort| format!("{sort:?}")), &|sound, mistaken| {
            let is_accepted =
                |entry| entries.iter().position(|it| it == entry).is_some_and(|at| !sound[at]);
            let judged = cases.iter().zip(mistaken).filter(|(case, _)| {
                sort.is_none_or(|sort| sort == case.sort) && is_accepted(&case.entry)
            });
            (judged.clone().filter(|(_, is_refused)| **is_refused).count(), judged.count())
        });
    }
    row("Sound files refused", &|sound, _| (sound.iter().filter(|it| **it).count(), sound.len()));
}

#[test]
fn each_case_of_the_suite_for_1_0_gets_its_verdict() {
    const SUITE: &str = "https://github.com/oasis-open/tosca-test-assertions/raw/master";
    let (folder, user) = (corpus!("v1/conformance-1.0"), User::new());
    let map = format!("{SUITE}/Parser-Validator/={folder}");
    let mut cases = yaml_files(Path::new(&folder));
    assert_eq!(cases.len(), 50);
    cases.retain(|case| {
        let path = format!("{folder}/{case}");
        let ran = user.run(&["check", "--strict", "--offline", "--map", &map, &path]);
        ran.status != i32::from(is_invalid(&std::fs::read_to_string(path).unwrap()))
    });
    assert_eq!(cases, [NOT_YAML]);
}

#[test]
fn the_types_that_a_dialect_provides_are_counted_as_not_checked() {
    let user = User::new();
    let template = "tosca_definitions_version: tosca_simple_profile_for_nfv_1_0_0
topology_template: {node_templates: {vdu: {type: tosca.nodes.nfv.VDU}}}";
    user.write("nfv.yaml", template);
    user.sh("check nfv.yaml --strict").ok().says("0 errors, 0 warnings, 1 not checked");
    user.write("plain.yaml", template.replace("profile_for_nfv_1_0_0", "yaml_1_0"));
    user.sh("check plain.yaml").exits(1).says("no node type `tosca.nodes.nfv.VDU`");
}
