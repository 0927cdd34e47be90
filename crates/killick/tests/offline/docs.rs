//! What the README, the docs and the examples show is true of this binary.

mod markdown;
mod reference;

use std::fs;
use std::process::Command;

use killick_plane::Tool;

use self::markdown::{Page, pages};
use crate::command::{killick, repository};

#[track_caller]
fn assert_all_pass(checked: usize, failures: &[String]) {
    assert!(checked > 0, "found nothing to check");
    assert!(failures.is_empty(), "{} of {checked} failed:\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn every_yaml_block_and_example_passes_lint() {
    let (mut checked, mut failures) = (0, Vec::new());
    for page in pages() {
        for block in page.blocks.iter().filter(|block| block.info == "yaml") {
            // Padded, so that lint's line numbers are the page's.
            let output = killick(&["lint", "-f", "-"], "\n".repeat(block.line) + &block.text);
            checked += 1;
            if output.code != 0 {
                failures.push((output.stdout + &output.stderr).replace("<stdin>", &page.name));
            }
        }
    }
    let examples = killick(&["lint", "-f", "examples"], "");
    failures.extend((examples.code != 0).then(|| examples.stdout + &examples.stderr));
    assert_all_pass(checked, &failures);
}

#[test]
fn every_block_of_values_passes_the_charts_schema() {
    let folder = tempfile::tempdir().unwrap();
    let values = folder.path().join("values.yaml");
    let (mut checked, mut failures) = (0, Vec::new());
    for page in pages() {
        for block in page.blocks.iter().filter(|block| block.info == "yaml values") {
            fs::write(&values, &block.text).unwrap();
            let mut helm = Command::new(Tool::Helm.path().unwrap());
            helm.env_clear().env("HOME", folder.path()).args(["template", "--kube-version=1.34.0"]);
            helm.args(["--api-versions=admissionregistration.k8s.io/v1/MutatingAdmissionPolicy", "--values"]);
            let output = helm.arg(&values).arg(repository().join("deploy/chart")).output().unwrap();
            checked += 1;
            if !output.status.success() {
                failures.push(format!("{}:{}: {}", page.name, block.line, String::from_utf8_lossy(&output.stderr)));
            }
        }
    }
    assert_all_pass(checked, &failures);
}

/// With another tool's CRDs in the cluster, kubectl could take a bare name for that tool's kind.
#[test]
fn no_kubectl_command_has_an_ambiguous_kind() {
    let is_ambiguous = |word: &&str| {
        let kinds = killick_api::kinds::OwnerKind::named(word.split('/').next().unwrap());
        kinds.iter().filter(|kind| kind.dialect().is_none()).count() > 1
    };
    let (mut checked, mut failures) = (0, Vec::new());
    for page in pages() {
        let texts = page.blocks.iter().map(|block| block.text.clone()).chain(page.code_spans()).collect::<Vec<_>>();
        for line in texts.iter().flat_map(|text| text.lines()).filter(|line| line.contains("kubectl ")) {
            checked += 1;
            failures.extend(line.split([' ', ',']).find(is_ambiguous).map(|_| format!("{}: {line}", page.name)));
        }
    }
    assert_all_pass(checked, &failures);
}

/// The parser takes its arguments in order, so it reaches a final `--help` only if it accepts all before it.
#[test]
fn the_parser_accepts_every_command_shown() {
    let (mut checked, mut failures) = (0, Vec::new());
    for page in pages() {
        let shell = page.blocks.iter().filter(|block| ["sh", "bash", "shell", "console"].contains(&&*block.info));
        let typed = shell.flat_map(|block| commands(&block.typed()));
        // Prose may stop short of a flag's value, or write a placeholder for it.
        let mentioned = page.code_spans().into_iter().flat_map(|span| commands(&span));
        for (words, is_whole) in typed.map(|words| (words, true)).chain(mentioned.map(|words| (words, false))) {
            let args: Vec<_> = words.iter().map(String::as_str).chain(["--help"]).collect();
            let output = killick(&args, "");
            let is_unknown =
                ["unexpected argument", "unrecognized subcommand"].iter().any(|is| output.stderr.contains(is));
            checked += 1;
            if is_unknown || (is_whole && output.code != 0) {
                let error = output.stderr.lines().next().unwrap_or_default();
                failures.push(format!("{}: killick {}: {error}", page.name, words.join(" ")));
            }
        }
    }
    assert_all_pass(checked, &failures);
}

/// The arguments of each call of killick in shell text.
fn commands(text: &str) -> Vec<Vec<String>> {
    let (mut all, mut words, mut word) = (Vec::new(), Vec::<String>::new(), String::new());
    let mut quote = None;
    for c in text.replace("\\\n", " ").chars().chain(['\n']) {
        match (quote, c) {
            (None, '\'' | '"') => quote = Some(c),
            (Some(open), _) if open == c => quote = None,
            (None, ' ' | '\n' | '|' | ';' | '&' | '<' | '>' | '(' | ')' | '#') => {
                words.extend((!word.is_empty()).then(|| std::mem::take(&mut word)));
                all.extend((c != ' ').then(|| std::mem::take(&mut words)));
                // A comment is a command that is not killick, and ends like a quotation with the line.
                if c == '#' {
                    (quote, word) = (Some('\n'), "#".into());
                }
            }
            _ => word.push(c),
        }
        if c == '\n' && word.starts_with('#') {
            word.clear();
        }
    }
    let arguments = |words: Vec<String>| {
        let words: Vec<_> = words.iter().map(String::as_str).skip_while(|word| word.contains('=')).collect();
        let rest = match words[..] {
            ["killick", ref rest @ ..] | ["kubectl", "killick", ref rest @ ..] => rest,
            ["cargo", "run", ref rest @ ..] if !rest.contains(&"--example") => {
                rest.split(|word| *word == "--").nth(1)?
            }
            _ => return None,
        };
        Some(rest.iter().filter(|word| **word != "...").map(ToString::to_string).collect())
    };
    all.into_iter().filter_map(arguments).collect()
}

#[test]
fn commands_are_found_wherever_a_shell_would_run_them() {
    let text =
        "A=b killick why 'a b' \\\n  -n c # it's killick x\nhelm template killick | killick lint >f\ncargo run -- demo";
    assert_eq!(commands(text), [&["why", "a b", "-n", "c"][..], &["lint"], &["demo"]]);
}

#[test]
fn every_relative_link_leads_somewhere() {
    let (mut checked, mut failures) = (0, Vec::new());
    for page in pages() {
        for link in page.links().into_iter().filter(|link| !link.contains(':')) {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let here = repository().join(&page.name);
            let target = if file.is_empty() { here } else { here.with_file_name(file) };
            checked += 1;
            if !target.exists() || !(anchor.is_empty() || Page::read(&target).anchors().contains(&anchor.into())) {
                failures.push(format!("{}: {link}", page.name));
            }
        }
    }
    assert_all_pass(checked, &failures);
}
