//! Which files may be packed, whether they come from a folder or an archive.

use tosca::path;

/// The files whose rules exclude others, the stronger first.
pub const IGNORE_FILES: [&str; 2] = [".toscapkgignore", ".gitignore"];

/// A file or folder that belongs to a tool, and is never looked into.
pub fn is_tooling(name: &str) -> bool {
    [".git", ".hg", ".svn", "__pycache__"].contains(&name)
        || name.starts_with(".toscapkg-")
        || crate::archive::is_litter(name)
}

/// A secret is never packed. A likely secret such as `prod.env`, a backup and our own output are packed
/// only if the TOSCA names them.
pub fn has_packable_name(path: &str, is_named: bool) -> bool {
    let lower = path.to_ascii_lowercase();
    let (name, ending) = (path::file_name(&lower), path::extension(path));
    let is_environment =
        |segment: &str| segment == ".env" || segment == ".envrc" || segment.starts_with(".env.");
    let is_secret = lower.split('/').any(is_environment)
        || ["p12", "pfx", "jks"].contains(&&*ending)
        || name == "credentials.toml";
    let is_doubtful = ["env", "csar"].contains(&&*ending)
        || [crate::lock::Lock::FILE_NAME, "toscapkg-baseline.json"].contains(&name)
        || is_editor_backup(name);
    !is_secret && (is_named || !is_doubtful)
}

/// An editor's backup, swap or lock file. It may hold text that its author has since deleted.
fn is_editor_backup(name: &str) -> bool {
    let (stem, ending) = name.rsplit_once('.').unwrap_or_default();
    let is_swap = matches!(ending.as_bytes(), [b's', b'w', b'a'..=b'p']) || ending == "kate-swp";
    name.ends_with('~')
        || (is_swap && name.starts_with('.'))
        || (name.starts_with('#') && name.ends_with('#'))
        || [".#", "~$", ".~lock."].iter().any(|start| name.starts_with(start))
        // `profile.yaml.bak` is a copy of another file, and `shop.bak` may be a database.
        || (ending == "bak" && stem.contains('.'))
}

/// Whether a file of this size is worth searching for a key.
pub fn may_be_key(size: u64) -> bool {
    size <= 64 << 10
}

pub fn is_private_key(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PuTTY-User-Key-File")
        || (memchr::memmem::find(bytes, b"PRIVATE KEY").is_some() && has_armoured_key(bytes))
}

/// A key's armour starts a line. Documentation and scripts that only mention it are packed.
fn has_armoured_key(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let is_armour = |line: &str| {
        line.trim_start_matches('\u{feff}').starts_with("-----BEGIN ")
            && line.contains("PRIVATE KEY")
    };
    let is_body = |line: &str| {
        line.len() >= 40
            && line.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte))
    };
    text.lines().next().is_some_and(is_armour)
        || text.contains("\"private_key\": \"-----BEGIN")
        || text.lines().skip_while(|line| !is_armour(line)).take(6).any(is_body)
}
