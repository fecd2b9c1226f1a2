//! Builds libpool with Meson, or finds an installed one, and tells Cargo how to link it.

use std::env;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{self, Command};

const INSTALLED: &str = "LIBPOOL_INSTALLED";

struct Library {
    lib_dir: PathBuf,
    include_dir: PathBuf,
    is_static: bool,
}

fn main() {
    let library = match setting(INSTALLED).as_deref() {
        None | Some("") => build(),
        Some("shared") => find_installed(false),
        Some("static") => find_installed(true),
        Some(other) => Err(format!("{INSTALLED} is `{other}`; set it to `shared` or `static`, or unset it")),
    };
    match library {
        Ok(library) => link(&library),
        Err(message) => {
            eprintln!("libpool-sys: {message}");
            process::exit(1);
        }
    }
}

fn link(library: &Library) {
    println!("cargo:include={}", library.include_dir.display());
    println!("cargo:rustc-link-search=native={}", library.lib_dir.display());
    if library.is_static {
        println!("cargo:rustc-link-lib=static=pool");
        println!("cargo:rustc-link-lib=dylib=stdc++");
    } else {
        println!("cargo:rustc-link-lib=dylib=pool");
    }
}

fn build() -> Result<Library, String> {
    if from_cargo("TARGET") != from_cargo("HOST") {
        return Err(format!("to cross-compile, install libpool for the target and set {INSTALLED}"));
    }
    require_build_tools()?;

    let source_dir = Path::new(&from_cargo("CARGO_MANIFEST_DIR")).join("../../..");
    for input in ["meson.build", "meson_options.txt", "capi", "include", "packaging", "src"] {
        println!("cargo:rerun-if-changed={}", source_dir.join(input).display());
    }
    let out_dir = PathBuf::from(from_cargo("OUT_DIR"));
    let (build_dir, prefix) = (out_dir.join("build"), out_dir.join("prefix"));
    let optimization = from_cargo("OPT_LEVEL").replace('z', "s");

    if !build_dir.join("build.ninja").exists() {
        run(Command::new("meson")
            .args(["setup", "--libdir=lib", &format!("--optimization={optimization}"), "--prefix"])
            .args([&prefix, &build_dir, &source_dir]))?;
    }
    run(Command::new("meson").args(["compile", "-j", &from_cargo("NUM_JOBS"), "-C"]).arg(&build_dir))?;
    // A packager's DESTDIR is meant for the final program, and would move this private copy.
    run(Command::new("meson").args(["install", "--no-rebuild", "-C"]).arg(&build_dir).env_remove("DESTDIR"))?;
    Ok(Library { lib_dir: prefix.join("lib"), include_dir: prefix.join("include"), is_static: true })
}

/// Names everything that is missing at once, where Meson would stop at the first.
fn require_build_tools() -> Result<(), String> {
    let mut missing = Vec::new();
    for (variable, program, package) in [
        (None, "meson", "meson"),
        (Some("NINJA"), "ninja", "ninja-build"),
        (Some("CXX"), "c++", "g++"),
        (Some("PKG_CONFIG"), "pkg-config", "pkg-config"),
    ] {
        let is_overridden = variable.and_then(env::var_os).is_some();
        if !is_overridden && run(Command::new(program).arg("--version")).is_err() {
            missing.push(format!("{program} (Debian package {package})"));
        }
    }
    if pkg_config(&["--exists", "absl_base"]).is_err() {
        missing.push("Abseil (Debian package libabsl-dev)".to_owned());
    }
    if missing.is_empty() {
        return Ok(());
    }
    Err(format!(
        "building libpool needs {}. To link an installed libpool instead, set {INSTALLED} to `shared` or `static`.",
        missing.join(", ")
    ))
}

fn find_installed(is_static: bool) -> Result<Library, String> {
    for variable in ["PKG_CONFIG", "PKG_CONFIG_PATH", "PKG_CONFIG_LIBDIR", "PKG_CONFIG_SYSROOT_DIR"] {
        println!("cargo:rerun-if-env-changed={variable}");
    }
    let package = format!("libpool >= {}", from_cargo("CARGO_PKG_VERSION"));
    let directory = |name: &str| {
        pkg_config(&["--print-errors", "--variable", name, &package])
            .map(PathBuf::from)
            .map_err(|error| format!("{INSTALLED} is set, but {package} was not found; check PKG_CONFIG_PATH. {error}"))
    };
    let library = Library { lib_dir: directory("libdir")?, include_dir: directory("includedir")?, is_static };
    if is_static {
        println!("cargo:rerun-if-changed={}", library.lib_dir.join("libpool.a").display());
    }
    Ok(library)
}

fn pkg_config(arguments: &[&str]) -> Result<String, String> {
    run(Command::new(env::var_os("PKG_CONFIG").unwrap_or_else(|| "pkg-config".into())).args(arguments))
}

/// Returns what the command printed.
fn run(command: &mut Command) -> Result<String, String> {
    let output = command.output().map_err(|error| match error.kind() {
        ErrorKind::NotFound => format!("{:?} is not installed", command.get_program()),
        _ => format!("{command:?} could not start: {error}"),
    })?;
    let printed = String::from_utf8_lossy(&output.stdout);
    if output.status.success() {
        Ok(printed.trim().to_owned())
    } else {
        Err(format!("{command:?} failed:\n{printed}{}", String::from_utf8_lossy(&output.stderr)))
    }
}

fn setting(name: &str) -> Option<String> {
    println!("cargo:rerun-if-env-changed={name}");
    env::var_os(name).map(|value| value.to_string_lossy().into_owned())
}

fn from_cargo(name: &str) -> String {
    env::var(name).unwrap_or_else(|error| panic!("{name}, which Cargo sets: {error}"))
}
