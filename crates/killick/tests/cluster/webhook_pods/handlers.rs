//! The library's handlers, as the API server calls them.

use k8s_openapi::api::autoscaling::v1::Scale;
use killick_webhook::{Entry, Level, Request, Verdict, Webhook};
use kube::api::{ApiResource, DynamicObject, GroupVersionKind};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::listen;
use crate::harness::*;
use crate::webhook_certificates::outside::https;
use crate::webhook_certificates::rig::*;

/// The CRD allows any size, and this type does not.
#[derive(Serialize, Deserialize)]
struct Crate {
    spec: CrateSpec,
}

#[derive(Serialize, Deserialize)]
struct CrateSpec {
    size: u8,
}

/// A scenario with the kind Crate, which has both subresources.
fn with_crates() -> (Scenario, ApiResource) {
    let s = Scenario::bare(&cluster());
    s.apply(
        "
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: crates.$ID.example.com}
        spec:
          group: $ID.example.com
          scope: Cluster
          names: {kind: Crate, plural: crates}
          versions:
            - name: v1
              served: true
              storage: true
              schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
              subresources: {status: {}, scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}
        ",
    );
    let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(&s.expand("$ID.example.com"), "v1", "Crate"));
    eventually("the CRD", || s.client.get(&s.expand("/apis/$ID.example.com/v1/crates")));
    (s, resource)
}

/// Serves until the first result is dropped. The second is the port.
fn serve(s: &Scenario, describe: impl FnOnce(Webhook) -> Webhook) -> (InProcess, u16) {
    let (account, (listener, port)) = (s.account("hook"), listen());
    let webhook = describe(Webhook::new(&s.id, "hook").port(port).manage(Level::Lifecycle));
    s.apply(external_name("hook"));
    grant(s, &account, webhook.rbac("hook").unwrap());
    let main = async |client, stop: tokio_util::sync::CancellationToken| {
        webhook.serve(client, listener.try_into().unwrap(), stop.cancelled()).await
    };
    (InProcess::start(&account, main), port)
}

/// `path` follows that of the collection. Only a `POST` needs a whole object.
fn send(api: &Api, method: &str, path: &str, mut body: Value) -> Result<Value, String> {
    if method == "POST" {
        (body["apiVersion"], body["kind"]) = (api.expand("$ID.example.com/v1").into(), "Crate".into());
    }
    let path = api.expand(&format!("/apis/$ID.example.com/v1/crates{path}"));
    api.client.send(method, &path, &body).map_err(|error| error.to_string())
}

fn sized(name: &str, size: u16) -> Value {
    json!({"metadata": {"name": name}, "spec": {"size": size}})
}

#[test]
fn untyped_objects_subresources_conditions_audit_annotations_and_metrics() {
    let (s, crates) = with_crates();
    let stamp = async |Request { mut object, .. }: Request<DynamicObject>| {
        object.data["spec"]["stamped"] = true.into();
        (object, Verdict::allow().audit("stamped", "yes"))
    };
    let refuse = async |request: Request<DynamicObject>| {
        Verdict::deny(format!("{} of {} is frozen", request.subresource.unwrap(), request.name.unwrap()))
    };
    let limit = async |request: Request<Scale>| match request.object.spec.unwrap().replicas {
        Some(..5) => Verdict::allow(),
        _ => Verdict::deny("too many"),
    };
    let unless_plain = Entry::new("stamp.example.com")
        .match_condition("named", "object.metadata.name != ''")
        .match_condition("not-plain", "object.metadata.name != 'plain'");
    let (_server, port) = serve(&s, |webhook| {
        (webhook.mutating_for(&crates, unless_plain, stamp))
            .validating_for(&crates, Entry::new("status.example.com").subresource("status"), refuse)
            .validating_for(&crates, Entry::new("scale.example.com").subresource("scale"), limit)
    });
    let author = s.account("author");
    s.grant(&author, "", "[{apiGroups: [$ID.example.com], resources: [crates], verbs: [create]}]");
    eventually("the stamp", || {
        send(&author, "POST", "?dryRun=All", sized("a", 1))
            .is_ok_and(|it| it["spec"] == json!({"size": 1, "stamped": true}))
    });
    eventually("the audit log", || {
        author.writes().iter().any(|request| request.annotations["stamp.example.com/stamped"] == "yes")
    });
    assert_eq!(send(&s, "POST", "", sized("plain", 1)).unwrap()["spec"], json!({"size": 1}));

    let scale = |size: u8| send(&s, "PATCH", "/plain/scale?dryRun=All", json!({"spec": {"replicas": size}}));
    eventually("the limit", || scale(5).is_err_and(|refusal| refusal.contains("too many")));
    scale(4).unwrap();
    let refusal = send(&s, "PATCH", "/plain/status", json!({"status": {"size": 1}})).unwrap_err();
    assert!(refusal.contains("status of plain is frozen"), "{refusal}");
    send(&s, "PATCH", "/plain", json!({"spec": {"size": 9}})).unwrap();

    let ca = bytes(&s.object(SERVING), "ca.crt");
    let ask = |request: &str| https(port, &s.expand("hook.$ID.svc"), &ca, request, "").unwrap().1;
    ask("POST /validate/status.example.com");
    ask("POST /validate/unknown");
    let metrics = ask("GET /metrics");
    for line in [
        r#"killick_webhook_requests_total{path="/validate/status.example.com",result="denied"} 1"#,
        r#"killick_webhook_requests_total{path="/validate/status.example.com",result="invalid"} 1"#,
        r#"killick_webhook_requests_total{path="/validate/scale.example.com",result="allowed"} 1"#,
        r#"killick_webhook_request_duration_seconds_count{path="/validate/status.example.com"} 2"#,
    ] {
        assert!(metrics.lines().any(|it| it == line) && !metrics.contains("unknown"), "{line}\n{metrics}");
    }
}

#[test]
fn a_stored_object_that_does_not_fit_can_be_mended_or_deleted_and_no_other_gets_in() {
    let (s, crates) = with_crates();
    send(&s, "POST", "", sized("mended", 300)).unwrap();
    send(&s, "POST", "", json!({"metadata": {"name": "held", "finalizers": ["example.com/a"]}, "spec": {"size": 300}}))
        .unwrap();
    let entry = Entry::new("check.example.com");
    let _server = serve(&s, |webhook| {
        webhook
            .mutating_for(&crates, entry.clone(), async |request: Request<Crate>| (request.object, Verdict::allow()))
            .validating_for(&crates, entry, async |request: Request<Crate>| match request.object.spec.size {
                0 => Verdict::deny("it is empty"),
                _ => Verdict::allow(),
            })
    });
    let is_refused = |method: &str, path: &str, body: Value, why: &str| {
        send(&s, method, &format!("{path}?dryRun=All"), body).is_err_and(|refusal| refusal.contains(why))
    };
    let unreadable = "the webhook cannot read this object";
    eventually("both webhooks", || {
        is_refused("POST", "", sized("new", 0), "it is empty") && is_refused("POST", "", sized("new", 300), unreadable)
    });

    assert!(is_refused("PATCH", "/mended", sized("mended", 301), unreadable));
    assert!(is_refused("PATCH", "/mended", sized("mended", 0), "it is empty"));
    send(&s, "PATCH", "/mended", sized("mended", 3)).unwrap();
    assert!(is_refused("PATCH", "/mended", sized("mended", 300), unreadable));

    send(&s, "DELETE", "/held", Value::Null).unwrap();
    assert!(is_refused("PATCH", "/held", json!({"metadata": {"finalizers": null}, "spec": {"size": 301}}), unreadable));
    send(&s, "PATCH", "/held", json!({"metadata": {"finalizers": null}})).unwrap();
    eventually("it to go", || s.client.get(&s.expand("/apis/$ID.example.com/v1/crates/held")).is_err());
}
