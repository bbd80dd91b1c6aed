//! What `wide` times, in order.
//!
//! `#` is the run's number, so that each writes to a new place. A step that starts with `!` may end
//! with faults. One that starts with `lsp` is a request of an editor, with the folder that is open.

use crate::shapes::Subject::{self, Library, Profile, Service};

const ANY: &[Subject] = &[Profile, Library, Service];
const PROFILE: &[Subject] = &[Profile];

const SOURCES: &str = "\
check tree --offline
!check faulty -I tree
!check faulty -I tree --format short
!check faulty -I tree --format json
!check faulty -I tree --format sarif
!check faulty -I tree --format github
!check faulty -I tree --baseline baseline#.json --update-baseline
!check faulty -I tree --baseline baseline0.json
build tree/subject -I tree --processor demo --out dist#
verify dist0/subject-1.0.csar
diff tree/subject next -I tree
diff tree tree
diff tree --git HEAD
doc tree/subject -I tree --processor demo --out site#
link tree/subject -I tree --processor demo --out own#
!upgrade tree/subject -I tree --out upgraded#";

const PROFILE_SOURCES: &str = "\
split tree/subject -I tree --processor demo --out split#
test tree/subject -I tree --processor demo
test tree/subject -I tree --processor demo --generate --count 10
test tree/subject tree/rival -I tree --processor demo --against rival --count 10
check tree/subject -I tree --processor demo --allow-run";

const EDITOR: &str = "\
lsp tree textDocument/didChange
lsp tree textDocument/completion
lsp tree textDocument/hover
lsp tree textDocument/definition
lsp tree textDocument/references
lsp tree textDocument/rename
lsp tree textDocument/documentSymbol
lsp tree workspace/symbol
lsp faulty textDocument/didChange
lsp faulty textDocument/codeAction";

const SERVED: &str = "\
login REGISTRY
whoami
publish tree --processor demo --services
diff tree
bump tree --processor demo --dry-run
publish next --processor demo --dry-run
publish next --processor demo
link subject:1.0 --processor demo --layout tree --out tree#
link subject:1.0 --processor demo --layout csars --out csars#
link subject:1.0 --processor demo --layout flat --out flat#
diff subject:1.0 subject:1.1
info subject
search top
search top --offline
pull subject:1.0 --out pulled#
show subject:1.0/Top
doc subject:1.0 --out published#
tree tree
outdated tree
update tree --dry-run
mirror subject --to mirror#
mirror --from mirror0 --to OTHER_REGISTRY";

const PROFILE_SERVED: &str = "\
init bundle# --implements subject:1.0 --processor other
which demo://subject:1.0/total
test subject:1.0 --processor demo --allow-run
add tree/subject extra --namespace extra --dry-run
check app
link app --processor demo --out app#
tree app
outdated app
update app --dry-run";

const STATIC: &str = "\
publish tree --processor demo --services --to public# --public-url https://tosca.example.com
publish next --processor demo --to public#
link subject:1.0 --processor demo --out static# --registry public0
pull subject:1.0 --out static-pulled# --registry public0
info subject --registry public0
search top --registry public0
show subject:1.0/Top --registry public0
outdated tree --registry public0
diff tree --registry public0
mirror --from public0 --to copy# --public-url https://copy.example.com
deprecate subject superseded --to public#
yank subject:1.0 --to public#
key trust --registry public0 OWN_KEY
key forget --registry public0";

const ROUTES: &str = "\
/api/v1/resolve?profile=subject:1.0
/api/v1/resolve?profile=subject
/packages/subject/1.0.csar
/import/portable/subject/1.0/main.yaml
/flat/portable/subject/1.0.yaml
/api/v1/profiles
/api/v1/profiles/subject
/api/v1/profiles/subject/1.0
/api/v1/profiles/subject/1.0/node_types/Top
/api/v1/search?q=top
/
/search?q=top
/profiles
/profiles/subject
/profiles/subject/1.0
/profiles/subject/1.0/node_types
/profiles/subject/1.0/node_types/Top
/profiles/subject/1.0/relationships
/profiles/subject/1.0/portability
/profiles/subject/1.0/files
/profiles/subject/1.0/source/main.yaml
/profiles/subject/1.0/versions
/profiles/subject/1.0/dependents
/profiles/subject/1.1/changes/1.0
/profiles/tosca_simple_yaml/1.3/node_types/tosca.nodes.Compute";

const PROFILE_ROUTES: &str = "\
/api/v1/resolve?profile=subject:1.0&processor=demo
/import/demo/subject/1.0/main.yaml
/import/demo/subject.demo/1.0/run.sh
/flat/demo/subject/1.0.yaml
/api/v1/which?reference=add0
/api/v1/profiles/subject/1.0/functions/add0
/api/v1/profiles/subject.demo/1.0
/api/v1/me
/api/v1/keys
/api/v1/keys/chain?fingerprint=OWN_KEY_IN_URL
/api/v1/admin/accounts
/api/v1/admin/tokens
/api/v1/admin/audit
/api/v1/openapi.json
/healthz
/readyz
/metrics
/api
/profiles/subject/1.0/functions
/profiles/subject/1.0/functions/add0
/profiles/subject.demo/1.0";

const PROFILE_CHANGES: &str = "\
deprecate subject superseded#
deprecate subject --undo
yank subject:1.1
yank subject:1.1 --undo
update app
bump tree/subject --processor demo --within tree --version 2.#
key new --out key#
key show
key add key#.pub
key list
key pin elsewhere key#.pub
key revoke key#.pub --compromised
key rotate
admin account add account#
admin account list
admin grant account0 --prefix granted#
admin token create account0
admin token list
admin token revoke NEW_TOKEN
admin remove extra.demo:1.#
admin audit
admin fsck
admin prune
admin export export#
admin import export0 --data import# --database-url NEW_DATABASE
admin recover
logout
completions bash
serve";

pub fn steps(subject: Subject) -> impl Iterator<Item = &'static str> {
    let groups = [
        (ANY, SOURCES),
        (PROFILE, PROFILE_SOURCES),
        (ANY, EDITOR),
        (ANY, SERVED),
        (PROFILE, PROFILE_SERVED),
        (ANY, STATIC),
        (ANY, ROUTES),
        (PROFILE, PROFILE_ROUTES),
        (PROFILE, PROFILE_CHANGES),
    ];
    let own = groups.into_iter().filter(move |(subjects, _)| subjects.contains(&subject));
    own.flat_map(|(_, steps)| steps.lines())
}
