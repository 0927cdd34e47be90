//! The command as a whole: help, exit statuses, completions, pipes and CRDs.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

const KILLICK: &str = env!("CARGO_BIN_EXE_killick");

#[derive(Debug)]
pub(crate) struct Output {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Output {
    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

pub(crate) fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Runs in the repository's root, with an empty environment and a kubeconfig that does not exist.
pub(crate) fn killick(args: &[&str], stdin: impl AsRef<[u8]>) -> Output {
    run(command(KILLICK.as_ref()).args(args), stdin.as_ref())
}

fn command(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.current_dir(repository()).env_clear().env("KUBECONFIG", "absent.kubeconfig");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn run(command: &mut Command, stdin: &[u8]) -> Output {
    let mut child = command.spawn().unwrap();
    // A command that refuses its input may end before it has read all of it.
    let _ = child.stdin.take().unwrap().write_all(stdin);
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Output { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

#[test]
fn wrong_use_and_no_cluster_exit_with_2() {
    for (args, message) in [
        (&["lint"][..], "--filename"),
        (&["lint", "-f", "absent.yaml"], "cannot read absent.yaml"),
        (&["lint", "-f", "-"], "found no objects in <stdin>"),
        (&["render", "-f", "-", "-o", "xml"], "possible values: yaml, json"),
        (&["render", "-f", "-", "--trust-namespace", ""], "expected the name of a namespace"),
        (&["run", "--trust-namespace", ""], "expected the name of a namespace"),
        (&["why", "pod/a"], "expected secret/NAME or configmap/NAME"),
        (&["why", "secret/a"], "found no cluster"),
        (&["status"], "found no cluster"),
        (&["doctor", "--kubeconfig", "absent.yaml"], "absent.yaml"),
    ] {
        let output = killick(args, "");
        assert!(
            output.code == 2 && output.stdout.is_empty() && output.stderr.contains(message),
            "{args:?}: {output:?}"
        );
    }
}

#[test]
fn an_error_cannot_steer_the_terminal() {
    let output = killick(&["lint", "-f", "\x1b[2Jgone.yaml"], "");
    assert!(output.stderr.contains(r"cannot read \u{1b}[2Jgone.yaml"), "{output:?}");
}

#[test]
fn a_reader_that_has_gone_is_no_error() {
    for args in [&["crds"][..], &["completions", "zsh"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = run(command(KILLICK.as_ref()).args(args).stdout(writer), b"");
        assert_eq!((output.code, output.stderr.as_str()), (0, ""), "{args:?}");
    }
}

#[test]
fn bash_completes_commands_and_flags() {
    let script = killick(&["completions", "bash"], "").stdout;
    let complete = |words: &str, last: &str| {
        let ask = format!("COMP_WORDS=(killick {words} {last}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))");
        let input = format!("{script}\n{ask}; _killick killick {last} ''; echo \"${{COMPREPLY[@]}}\"");
        run(&mut command("/bin/bash".as_ref()), input.as_bytes()).stdout
    };
    assert_eq!(complete("", "doc"), "doctor\n");
    assert_eq!(complete("lint", "--file"), "--filename\n");
    for shell in ["zsh", "fish", "powershell", "elvish"] {
        assert!(killick(&["completions", shell], "").stdout.contains("doctor"), "{shell}");
    }
}

#[test]
fn every_field_of_every_crd_is_described() {
    fn check(path: &str, schema: &Value) {
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            let path = format!("{path}.{name}");
            assert!(field["description"].as_str().is_some_and(|text| text.ends_with('.')), "{path}");
            assert!((field["default"].is_null() || name == "status") && field["type"] != "number", "{path}");
            check(&path, field);
            check(&path, &field["items"]);
        }
    }
    let list = killick(&["crds", "-o", "json"], "").json();
    let mut short_names = Vec::new();
    for crd in list["items"].as_array().unwrap() {
        let (names, version) = (&crd["spec"]["names"], &crd["spec"]["versions"][0]);
        check(names["kind"].as_str().unwrap(), &version["schema"]["openAPIV3Schema"]);
        assert!(names["categories"][0] == "killick" && version["subresources"]["status"].is_object(), "{names}");
        short_names.push(names["shortNames"][0].as_str().unwrap());
    }
    assert_eq!(short_names, ["kcb", "kcs", "kss", "kst", "kwc", "kccm", "kscm", "ksb", "kgs"]);
}
