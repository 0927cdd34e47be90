//! The ValidatingAdmissionPolicy that lets a webhook's ServiceAccount change only `caBundle` in its targets.

use killick_keeper::{Kind, Target};
use serde_json::{Value, json};

/// A ValidatingAdmissionPolicy and its binding. The names must have been checked, since they go into CEL.
pub(crate) fn only_ca_bundle(name: &str, namespace: &str, account: &str, targets: &[Target]) -> [Value; 2] {
    let rule = |target: &Target| {
        let resource = target.kind.resource();
        json!({
            "apiGroups": [resource.group],
            "apiVersions": ["*"],
            "resources": [resource.plural],
            "resourceNames": [target.name],
            "operations": ["UPDATE"],
        })
    };
    let metadata = same_but(
        "variables.after.metadata",
        "variables.before.metadata",
        &["managedFields", "resourceVersion", "generation"],
    );
    let bodies = Kind::ALL.into_iter().filter(|kind| targets.iter().any(|target| target.kind == *kind));
    let bodies = bodies.map(|kind| format!("request.kind.kind != '{}' || ({})", kind.resource().kind, body(kind)));
    let validation = |expression| json!({"expression": expression, "message": "this account may change only caBundle"});
    let api_version = "admissionregistration.k8s.io/v1";
    [
        json!({
            "apiVersion": api_version,
            "kind": "ValidatingAdmissionPolicy",
            "metadata": {"name": name},
            "spec": {
                "failurePolicy": "Fail",
                "matchConstraints": {"resourceRules": targets.iter().map(rule).collect::<Value>()},
                "matchConditions": [{
                    "name": "account",
                    "expression": format!("request.userInfo.username == 'system:serviceaccount:{namespace}:{account}'"),
                }],
                "variables": [{"name": "after", "expression": "dyn(object)"}, {"name": "before", "expression": "dyn(oldObject)"}],
                "validations": std::iter::once(metadata).chain(bodies).map(validation).collect::<Value>(),
            },
        }),
        json!({
            "apiVersion": api_version,
            "kind": "ValidatingAdmissionPolicyBinding",
            "metadata": {"name": name},
            "spec": {"policyName": name, "validationActions": ["Deny"]},
        }),
    ]
}

fn body(kind: Kind) -> String {
    let (after, before) = ("variables.after", "variables.before");
    match kind {
        Kind::Mutating | Kind::Validating => format!(
            "has({after}.webhooks) == has({before}.webhooks) && \
             {after}.webhooks.map(a, a.name) == {before}.webhooks.map(b, b.name) && \
             {after}.webhooks.all(a, {before}.webhooks.exists(b, a.name == b.name && {}))",
            same_down_to("a", "b", &["clientConfig", "caBundle"]),
        ),
        Kind::Crd => same_down_to(
            &format!("{after}.spec"),
            &format!("{before}.spec"),
            &["conversion", "webhook", "clientConfig", "caBundle"],
        ),
        Kind::ApiService => same_but(&format!("{after}.spec"), &format!("{before}.spec"), &["caBundle"]),
    }
}

/// A CEL expression: the two objects are equal except for the field at the end of `path`.
fn same_down_to(after: &str, before: &str, path: &[&str]) -> String {
    let level = |depth: usize| {
        let prefix: String = path[..depth].iter().flat_map(|field| [".", field]).collect();
        same_but(&format!("{after}{prefix}"), &format!("{before}{prefix}"), &[path[depth]])
    };
    (0..path.len()).map(level).collect::<Vec<_>>().join(" && ")
}

/// A CEL expression: the two objects are equal except for `fields`. It loops over their keys, so it also covers fields
/// that later Kubernetes versions add.
fn same_but(after: &str, before: &str, fields: &[&str]) -> String {
    let free = format!("k in ['{}']", fields.join("', '"));
    format!(
        "{after}.all(k, {free} || (k in {before} && {after}[k] == {before}[k])) && {before}.all(k, {free} || k in {after})"
    )
}
