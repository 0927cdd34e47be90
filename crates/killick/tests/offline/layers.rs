//! The operator and the binary keep their layers, and none of their files is in an import cycle.

mod imports;

use std::collections::BTreeSet;
use std::fs;

use self::imports::Imports;
use crate::command::repository;

/// Each entry may import only those before it. CONTRIBUTING.md says what each is for.
const OPERATOR: &[&str] = &[
    "model",
    "settings",
    "telemetry",
    "client",
    "deliver",
    "inputs",
    "engine",
    "kinds",
    "compat",
    "registry",
    "preview",
    "run",
];
const BINARY: &[&str] = &[
    "outcome",
    "signals",
    "memory",
    "logging",
    "output",
    "manifests",
    "cluster",
    "flags",
    "checks",
    "commands",
    "cli",
];

fn imports(folder: &str, root: &str) -> Imports {
    imports::read(root, &|file| fs::read_to_string(repository().join(folder).join(file)).ok())
}

/// The imports that lead to a later layer, or from one command to another.
fn wrong_imports(imports: &Imports, layers: &[&str]) -> Vec<String> {
    let layer = |module: &[String]| {
        // The crate's root comes last, so nothing may import it.
        let Some(name) = module.first() else { return layers.len() };
        layers.iter().position(|layer| layer == name).unwrap_or_else(|| panic!("give {name} a place among the layers"))
    };
    let command = |module: &[String]| module.get(1).filter(|_| module[0] == "commands").cloned();
    let is_wrong = |from: &[String], to: &[String]| {
        layer(to) > layer(from) || command(from).zip(command(to)).is_some_and(|(from, to)| from != to)
    };
    let edges = imports.iter().flat_map(|(from, all)| all.iter().map(move |to| (from, to)));
    edges
        .filter(|(from, to)| is_wrong(from, to))
        .map(|(from, to)| format!("{} -> {}", from.join("::"), to.join("::")))
        .collect()
}

/// The modules from which imports lead back to themselves.
fn in_cycles(imports: &Imports) -> Vec<String> {
    let returns = |start: &&Vec<String>| {
        let (mut seen, mut next) = (BTreeSet::new(), Vec::from_iter(&imports[*start]));
        while let Some(module) = next.pop() {
            if seen.insert(module) {
                next.extend(&imports[module]);
            }
        }
        seen.contains(start)
    };
    imports.keys().filter(returns).map(|module| module.join("::")).collect()
}

#[test]
fn the_operator_and_the_binary_import_only_downwards() {
    let operator = (imports("crates/killick-operator/src", "lib.rs"), OPERATOR);
    for (imports, layers) in [operator, (imports("crates/killick/src", "main.rs"), BINARY)] {
        assert!(layers.iter().all(|layer| imports.contains_key(&vec![layer.to_string()])), "a layer has gone");
        assert_eq!(wrong_imports(&imports, layers), [""; 0]);
        assert_eq!(in_cycles(&imports), [""; 0]);
    }
}

#[test]
fn an_import_is_found_behind_a_re_export_and_inside_a_macro() {
    let files = [
        ("lib.rs", "mod low; mod commands;"),
        ("low.rs", "mod a; mod b; pub use self::a::A; #[cfg(test)] mod tests { use crate::commands::one; }"),
        ("low/a.rs", r#"pub struct A; fn f() { println!("{}", super::b::g()); }"#),
        ("low/b.rs", "use crate::low::{A as Other}; fn g() { crate::commands::two::run() }"),
        ("commands/mod.rs", "mod one; mod two;"),
        ("commands/one.rs", "use super::two;"),
        ("commands/two.rs", "pub fn run() {}"),
    ];
    let imports = imports::read("lib.rs", &|wanted| Some(files.iter().find(|(name, _)| *name == wanted)?.1.to_owned()));
    assert_eq!(in_cycles(&imports), ["low::a", "low::b"]);
    assert_eq!(
        wrong_imports(&imports, &["low", "commands"]),
        ["commands::one -> commands::two", "low::b -> commands::two"]
    );
}
