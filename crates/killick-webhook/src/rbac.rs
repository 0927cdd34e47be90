//! The least rights that a webhook needs at its level.

use killick_keeper::Kind;
use serde_json::{Value, json};

use crate::plan::{LONGEST_NAME, Plan, check_name};
use crate::{Error, Level, policy};

const RBAC: &str = "rbac.authorization.k8s.io";

pub(crate) fn manifests(plan: &Plan, account: &str) -> Result<Vec<Value>, Error> {
    check_name("ServiceAccount", account, LONGEST_NAME)?;
    let Plan { settings, job, .. } = plan;
    let lifecycle = settings.level == Level::Lifecycle && !plan.configurations.is_empty();

    // `resourceNames` cannot restrict `create`, or a `list` by label, so those rules name no object.
    let mut local = vec![
        rule("", "secrets", &[&job.secret, &job.authority_secret()], &["get", "watch", "update"]),
        rule("", "secrets", &[], &["create"]),
        rule("events.k8s.io", "events", &[], &["create"]),
    ];
    if let Some(lease) = plan.lease() {
        local.push(rule("coordination.k8s.io", "leases", &[lease], &["get", "update"]));
        local.push(rule("coordination.k8s.io", "leases", &[], &["create"]));
    }
    if lifecycle {
        local.push(rule("", "namespaces", &[&job.namespace], &["get"]));
        local.push(rule("", "services", &[&settings.service], &["get"]));
        local.push(rule("discovery.k8s.io", "endpointslices", &[], &["list"]));
    }

    let mut global = Vec::new();
    for kind in Kind::ALL {
        let names: Vec<&str> =
            job.targets.iter().filter(|target| target.kind == kind).map(|target| target.name.as_str()).collect();
        let (resource, mut verbs) = (kind.resource(), vec!["get", "watch", "patch"]);
        if lifecycle
            && plan.configurations.iter().any(|wanted| wanted.target.kind == kind && !wanted.entries.is_empty())
        {
            global.push(rule(&resource.group, &resource.plural, &[], &["create"]));
        }
        // killick never deletes a configuration. The API server requires `delete` of whoever changes the
        // ownerReferences of an existing object.
        if lifecycle && settings.adopt && matches!(kind, Kind::Mutating | Kind::Validating) {
            verbs.push("delete");
        }
        if !names.is_empty() {
            global.push(rule(&resource.group, &resource.plural, &names, &verbs));
        }
    }

    let name = format!("{}.{}.killick.dev", settings.service, job.namespace);
    let subject = json!({"kind": "ServiceAccount", "namespace": job.namespace, "name": account});
    let mut manifests =
        Vec::from(granted("Role", &json!({"name": name, "namespace": job.namespace}), &local, &subject));
    if !global.is_empty() {
        // The policy comes first, so that applying in order never grants the right without its limit.
        if settings.level == Level::CaBundle {
            manifests.extend(policy::only_ca_bundle(&name, &job.namespace, account, &job.targets));
        }
        manifests.extend(granted("ClusterRole", &json!({"name": name}), &global, &subject));
    }
    Ok(manifests)
}

fn rule(group: &str, resource: &str, names: &[&str], verbs: &[&str]) -> Value {
    let mut rule = json!({"apiGroups": [group], "resources": [resource], "verbs": verbs});
    if !names.is_empty() {
        rule["resourceNames"] = names.into();
    }
    rule
}

fn granted(kind: &str, metadata: &Value, rules: &[Value], subject: &Value) -> [Value; 2] {
    let api_version = format!("{RBAC}/v1");
    [
        json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "rules": rules}),
        json!({
            "apiVersion": api_version,
            "kind": format!("{kind}Binding"),
            "metadata": metadata,
            "roleRef": {"apiGroup": RBAC, "kind": kind, "name": metadata["name"]},
            "subjects": [subject],
        }),
    ]
}
