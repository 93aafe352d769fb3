//! Checks the structure of this crate: imports point only to lower layers, and platform
//! dependencies stay in their modules.

use std::path::{Path, PathBuf};

/// From the lowest. A module may use only the modules before it.
const LAYERS: &[&str] = &[
    "error",
    "identity",
    "layout",
    "host",
    "os",
    "logger",
    "settings",
    "worker",
    "callback",
    "trace",
    "cache",
    "printf",
    "vulkan",
    "device",
    "scheduler",
    "dispatch",
    "transfer",
    "memory",
    "kernel",
    "program",
    "queue",
    "interop",
];

/// Paths that only one module may name.
const CONFINED_PATHS: [(&str, &str); 3] =
    [("ash::", "vulkan"), ("libc::", "os"), ("std::os::unix", "os")];

fn list_source_files(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => {
            entries.flat_map(|entry| list_source_files(&entry.unwrap().path())).collect()
        }
        Err(_) => vec![path.to_owned()],
    }
}

fn read_code(path: &Path) -> String {
    let text = std::fs::read_to_string(path).unwrap();
    text.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")
}

fn split_identifiers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The first segment of each `crate::` path in `code`, including those in a `crate::{..}` list.
fn list_crate_imports(code: &str) -> Vec<&str> {
    let paths = code.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => list[..list.find('}').unwrap()].split(',').collect(),
        None => vec![rest],
    });
    paths.filter_map(|path| split_identifiers(path).next()).collect()
}

/// The module that `name` is, or that `lib.rs` re-exports it from.
fn resolve_module<'a>(library_code: &'a str, name: &'a str) -> &'a str {
    let mut exports = library_code.split("pub use ").skip(1);
    let export = exports.find(|export| split_identifiers(export).skip(1).any(|item| item == name));
    export.and_then(|export| split_identifiers(export).next()).unwrap_or(name)
}

#[test]
fn modules_import_only_from_lower_layers() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let library_code = read_code(&root.join("lib.rs"));
    let get_layer = |module: &str| LAYERS.iter().position(|layer| *layer == module);
    let mut violations = Vec::new();
    for path in list_source_files(&root) {
        let relative_path = path.strip_prefix(&root).unwrap().to_str().unwrap();
        let (module, code) = (split_identifiers(relative_path).next().unwrap(), read_code(&path));
        if code.lines().any(|line| line.starts_with("pub") && line.ends_with("::*;")) {
            violations.push(format!("{relative_path} has a glob re-export"));
        }
        if ["bin", "lib", "layering"].contains(&module) {
            continue;
        }
        let layer = get_layer(module).unwrap_or_else(|| panic!("LAYERS lacks module {module}"));
        for name in list_crate_imports(&code) {
            if get_layer(resolve_module(&library_code, name)).is_some_and(|used| used > layer) {
                violations.push(format!("{relative_path} uses crate::{name} from a higher layer"));
            }
        }
        for (confined_path, owner) in CONFINED_PATHS {
            if module != owner && code.contains(&format!(" {confined_path}")) {
                violations
                    .push(format!("{relative_path} uses {confined_path} outside module {owner}"));
            }
        }
    }
    assert!(violations.is_empty(), "{violations:#?}");
}

#[test]
fn imports_resolve_through_lists_and_reexports() {
    let imports = list_crate_imports("use crate::{Queue, os}; crate::cache::load()");
    let modules =
        imports.iter().map(|name| resolve_module("pub use queue::{Command, Queue};", name));
    assert_eq!(modules.collect::<Vec<_>>(), ["queue", "os", "cache"]);
}
