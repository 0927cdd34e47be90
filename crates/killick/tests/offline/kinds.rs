//! Every row of the table of kinds has its role, its policy on authors, an example and a page.

use std::fs;
use std::path::Path;
use std::process::Command;

use killick_api::kinds::{OwnerKind, group};
use killick_plane::Tool;
use serde_json::Value;

use crate::command::repository;

/// The chart, with `kind` as the only kind that is on, or the only one that is off.
fn chart(kind: OwnerKind, is_on: bool) -> Vec<Value> {
    let home = tempfile::tempdir().unwrap();
    let mut helm = Command::new(Tool::Helm.path().unwrap());
    helm.env_clear().env("HOME", home.path()).args(["template", "--kube-version=1.34.0", "--set=compat.pushFrom={a}"]);
    helm.args(
        OwnerKind::all().map(|other| {
            format!("--set={}={}", other.row().switch, (other.row().switch == kind.row().switch) == is_on)
        }),
    );
    let output = helm.arg(repository().join("deploy/chart")).output().unwrap();
    assert!(output.status.success(), "{kind:?}: {}", String::from_utf8_lossy(&output.stderr));
    documents(str::from_utf8(&output.stdout).unwrap())
}

fn documents(yaml: &str) -> Vec<Value> {
    serde_saphyr::from_multiple(yaml).unwrap()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Whether one of the rules, of a role or of a policy, has `action` in its list `field` for the kind.
fn covers(rules: &Value, kind: OwnerKind, field: &str, action: &str) -> bool {
    let wanted = [("apiGroups", group(kind.row().api_version)), ("resources", kind.row().plural), (field, action)];
    items(rules).any(|rule| wanted.iter().all(|(list, item)| items(&rule[list]).any(|listed| listed == item)))
}

fn operator_may_watch(chart: &[Value], kind: OwnerKind) -> bool {
    let bindings = chart.iter().filter(|object| object["kind"] == "ClusterRoleBinding");
    let bound: Vec<_> = bindings.map(|binding| &binding["roleRef"]["name"]).collect();
    let mut roles =
        chart.iter().filter(|role| role["kind"] == "ClusterRole" && bound.contains(&&role["metadata"]["name"]));
    roles.any(|role| covers(&role["rules"], kind, "verbs", "watch"))
}

#[test]
fn each_kinds_switch_starts_its_controller_and_grants_its_role() {
    for kind in OwnerKind::all() {
        let (on, off) = (chart(kind, true), chart(kind, false));
        // Other kinds watch Secrets and ConfigMaps too.
        let goes = kind.dialect().is_some() || !operator_may_watch(&off, kind);
        assert!(operator_may_watch(&on, kind) && goes, "{kind:?} has no role of its own");
        let deployment = on.iter().find(|object| object["kind"] == "Deployment").unwrap();
        let flag = format!("--{}={}", if kind.is_native() { "controllers" } else { "compat" }, kind.flag_value());
        let args = &deployment["spec"]["template"]["spec"]["containers"][0]["args"];
        assert!(items(args).any(|arg| *arg == flag), "{flag} is not among {args}");
    }
}

/// Without one, whoever may create the kind could use the operator's rights.
#[test]
fn each_kind_has_a_policy_on_its_authors() {
    for kind in OwnerKind::all() {
        let (chart, row) = (chart(kind, true), kind.row());
        let resource = format!("{}.{}", row.plural, group(row.api_version));
        let name = format!("authors-of-{}", kind.dialect().map_or(&*resource, |it| it.tool()));
        let spec = |wanted: &str| {
            let is_it = |object: &&Value| {
                object["kind"] == wanted && object["metadata"]["name"].as_str().unwrap().ends_with(&name)
            };
            &chart.iter().find(is_it).unwrap_or_else(|| panic!("there is no {wanted} {name}"))["spec"]
        };
        let (policy, binding) = (spec("ValidatingAdmissionPolicy"), spec("ValidatingAdmissionPolicyBinding"));
        for operation in ["CREATE", "UPDATE"] {
            assert!(covers(&policy["matchConstraints"]["resourceRules"], kind, "operations", operation), "{name}");
        }
        assert!(policy["validations"].to_string().contains("authorizer"), "{name} asks for no right");
        assert!(items(&binding["validationActions"]).any(|action| action == "Deny"), "{name} denies nothing");
    }
}

fn texts(folder: &Path, extension: &str) -> Vec<String> {
    let of_entry = |path: &Path| match path.is_dir() {
        true => texts(path, extension),
        false => {
            Vec::from_iter(path.extension().filter(|it| *it == extension).map(|_| fs::read_to_string(path).unwrap()))
        }
    };
    fs::read_dir(folder).unwrap().flat_map(|entry| of_entry(&entry.unwrap().path())).collect()
}

#[test]
fn each_kind_has_an_example_and_a_page_that_shows_one() {
    let examples: Vec<_> =
        texts(&repository().join("examples"), "yaml").iter().flat_map(|text| documents(text)).collect();
    let pages = texts(&repository().join("docs"), "md");
    for kind in OwnerKind::all() {
        assert!(examples.iter().any(|example| OwnerKind::of(example) == Some(kind)), "{kind:?} has no example");
        let start = format!("apiVersion: {}\nkind: {}\n", kind.row().api_version, kind.row().name);
        assert!(pages.iter().any(|page| page.contains(&start)), "no page shows a manifest of {kind:?}");
    }
}
