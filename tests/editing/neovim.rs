//! A real editor, set up with the repository's own file.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::json;

use super::{service, shopkeeper};
use crate::support::{Ran, repository, say_skipped};

/// A file that `scripts/install-editor-tools` installs. Without it, a test fails in CI and is
/// skipped elsewhere.
pub fn installed(path: &str) -> Option<PathBuf> {
    let tools = std::env::var_os("TOSCAPKG_TOOLS")
        .map_or_else(|| repository().join("target/tools"), PathBuf::from);
    let found = Some(tools.join(path)).filter(|path| path.exists());
    if found.is_none() {
        assert!(std::env::var("CI").unwrap_or_default().is_empty(), "CI needs {path}");
        say_skipped("run scripts/install-editor-tools");
    }
    found
}

#[test]
fn neovim_shows_fixes_completes_renames_and_jumps() {
    let (Some(neovim), user) = (installed("neovim/bin/nvim"), shopkeeper()) else { return };
    let with_crlf = |rest| service(rest).replace('\n', "\r\n");
    user.write(".git/HEAD", "")
        .write("service.yaml", with_crlf("      properties: {name: 🛒, pubilc: true}\n"));
    let mut command = Command::new(neovim);
    command
        .args(["--headless", "-n", "-i", "NONE", "-u"])
        .arg(repository().join("editors/neovim/toscapkg.lua"))
        .args(["--cmd", "filetype on", "-l"])
        .arg(repository().join("tests/editing/neovim.lua"))
        .current_dir(user.path(""))
        .env_clear()
        .env("HOME", user.home())
        .env("PATH", Path::new(env!("CARGO_BIN_EXE_toscapkg")).parent().unwrap())
        .stdin(Stdio::null());
    assert_eq!(
        Ran::of(&mut command).ok().json(),
        json!({
            "marked": "pubilc",
            "targets": ["db", "shop:Database", "shop:Cluster"],
            "hover": "node type **Web** (com.example.shop:1.0, profile.yaml:34)",
            "definition": "  Site:",
        })
    );
    let rest =
        "      properties: {name: 🛒, public: true}\n      requirements:\n      - store: db\n";
    assert_eq!(user.read("service.yaml"), with_crlf(rest).replace("shop:Web", "shop:Site"));
    user.sh("check . --strict").ok();
}
