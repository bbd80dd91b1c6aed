//! A function that misbehaves fails its own case, and the run goes on.

use super::{assert_rows, can_build_plugins, equipped, tool};
use crate::support::User;

const CONTRACT: &str = "functions:\n  act: {signatures: [{arguments: [string], result: string}]}\n";

const PYTHON: &str = "\
import os, signal, sys
kept = []
def act(arguments):
    (how,) = arguments
    while how == 'hang':
        pass
    while how == 'eat':
        kept.append(bytearray(16 << 20))
    while how == 'flood':
        print('x' * 65536)
    if how == 'crash':
        os.kill(os.getpid(), signal.SIGSEGV)
    if how == 'refuse':
        raise ValueError('as asked')
    print('{\"result\": \"noise\"}', sys.stdin.read(), flush=True)
    return 'x' * (5 << 20) if how == 'huge' else how
";

/// Each fault is expected to be an error, which it must not pass for. A sound case follows each.
fn survives(user: &User, options: &str, faults: &[(&str, &str)]) {
    let case = |how: &str| {
        format!(
            "  - {{arguments: [{how}], fails: true}}\n  - {{arguments: [fine], result: fine}}\n"
        )
    };
    let cases = String::from_iter(faults.iter().map(|(how, _)| case(how)));
    user.contract(CONTRACT, &format!("functions:\n  act:\n{}{cases}", case("refuse")));
    let mut expected = vec![("passed", "as asked"), ("passed", "fine")];
    expected.extend(faults.iter().flat_map(|(_, words)| [("failed", *words), ("passed", "fine")]));
    assert_rows(
        &user.sh(&format!("test . --processor p --format json {options}")).exits(1),
        &expected,
    );
}

fn survives_everything(user: &User) {
    let faults =
        [("crash", "crashed"), ("eat", "out of memory"), ("flood", "4 MiB"), ("huge", "4 MiB")];
    survives(user, "--max-memory 200MiB --timeout 120", &faults);
    survives(user, "--timeout 3", &[("hang", "did not end within 3s")]);
}

#[test]
fn in_python() {
    let user = equipped(User::new());
    survives_everything(user.python("p", &["act"], PYTHON));
}

#[test]
fn in_wasm_which_sees_nothing_of_the_machine() {
    if !can_build_plugins() {
        return;
    }
    let user = equipped(User::new()).with("SECRET", "1");
    user.binding("p", &["act"], "p.wasm")
        .write("p/p.wasm", std::fs::read(tool("unruly.wasm")).unwrap());
    survives_everything(&user);
    let cases =
        "functions: {act: [{arguments: [look], result: '0 variables, 0 folders, 0 sockets'}]}";
    user.contract(CONTRACT, cases).sh("test . --processor p").ok();
}

#[test]
fn what_a_function_starts_ends_with_the_run_and_has_no_secrets() {
    let user = equipped(User::new()).with("TOSCAPKG_TOKEN", "secret");
    let code = format!(
        "import fcntl, os, subprocess\ndef act(arguments):\n    held = open({:?}, 'w')\n    \
         fcntl.flock(held, fcntl.LOCK_EX)\n    subprocess.Popen(['/bin/sleep', '100000'], stdout=held)\n    \
         return os.environ.get('TOSCAPKG_TOKEN', 'none')\n",
        user.path("held")
    );
    user.contract(CONTRACT, "functions: {act: [{arguments: [a], result: none}]}").python(
        "p",
        &["act"],
        &code,
    );
    user.sh("test f p --processor p").ok();
    let held = std::fs::File::open(user.path("held")).unwrap();
    let is_free = (0..1_200).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(50));
        held.try_lock().is_ok()
    });
    assert!(is_free, "the function's child still holds its lock");
}
