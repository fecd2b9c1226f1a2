//! Each line of `../compile_fail/*.rs` that ends in `//~ CODE` must give that error, and no other line may give any.
//! A `compile_fail` doc test would pass on any error, a misspelt name included.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

/// Type-checks a library, and returns the compiler's messages.
fn check(name: &str, source: &Path, dependency: Option<&str>) -> String {
    let directory = env!("CARGO_TARGET_TMPDIR");
    let output = Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()))
        .args(["--edition=2021", "--crate-type=lib", "--emit=metadata", "--error-format=short", "-Awarnings"])
        .args(["--crate-name", name, "--out-dir", directory, "-L", directory])
        .args(dependency.map(|name| format!("--extern={name}={directory}/lib{name}.rmeta")))
        .arg(source)
        .output()
        .unwrap();
    String::from_utf8(output.stderr).unwrap()
}

/// Reads `path:LINE:column: error[CODE]: text`. An error with no code counts as `lifetime`.
fn line_and_code(message: &str) -> Option<(usize, &str)> {
    let (place, rest) = message.split_once(": error")?;
    let code = rest.strip_prefix('[').and_then(|rest| rest.split(']').next()).unwrap_or("lifetime");
    Some((place.rsplit(':').nth(1)?.parse().ok()?, code))
}

#[test]
fn unsound_programs_do_not_compile() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    assert_eq!(check("libpool_sys", &root.join("../libpool-sys/src/lib.rs"), None), "");
    assert_eq!(check("libpool", &root.join("src/lib.rs"), Some("libpool_sys")), "");

    // Two files, since a trait error keeps the borrow checker from running.
    for name in ["lifetimes", "threads"] {
        let path = root.join(format!("tests/compile_fail/{name}.rs"));
        let (source, messages) = (fs::read_to_string(&path).unwrap(), check(name, &path, Some("libpool")));
        let expected: BTreeSet<_> =
            (1..).zip(source.lines()).filter_map(|(number, line)| Some((number, line.split_once("//~ ")?.1))).collect();
        assert!(!expected.is_empty());
        assert_eq!(messages.lines().filter_map(line_and_code).collect::<BTreeSet<_>>(), expected, "\n{messages}");
    }
}
