//! Installing, upgrading and uninstalling, by the commands of docs/install.md.

use serde_json::json;

use crate::harness::*;

const OBJECTS: &str = "
    {apiVersion: v1, kind: Secret, metadata: {name: source}, stringData: {a: b}}
    ---
    apiVersion: killick.dev/v1alpha1
    kind: ClusterSecret
    metadata: {name: secret, labels: {killick.dev/instance: null}}
    spec: {source: {namespace: $ID, name: source}, target: {namespaces: {names: [$ID]}}}
    ---
    apiVersion: killick.dev/v1alpha1
    kind: ClusterBundle
    metadata: {name: bundle, labels: {killick.dev/instance: null}}
    spec: {sources: [{defaultCAs: {}}], target: {namespaces: {names: [$ID]}, configMap: [{key: ca.crt}]}}
";

#[test]
fn upgrading_and_uninstalling_leave_every_copy_in_place() {
    let s = Scenario::bare(&Cluster::empty(|_| {}));
    let (chart, deploy) = (repository("deploy/chart"), repository("deploy"));
    let (chart, deploy) = (chart.to_str().unwrap(), deploy.to_str().unwrap());
    let helm = |args: &[&str]| s.tool(Tool::Helm, args).ok();
    let installed = |kind| s.list(&format!("{kind}?labelSelector=app.kubernetes.io/name=killick")).len();
    let tenant = s.account("tenant");
    s.grant(&tenant, "$ID", "{apiGroups: [killick.dev], resources: [secrettemplates], verbs: [create]}");
    let is_guarded = || {
        let template = json!({
            "apiVersion": "killick.dev/v1alpha1", "kind": "SecretTemplate", "metadata": {"name": "a"}, "spec": {"ytt": "a"},
        });
        let refusal = tenant.send("POST", "SecretTemplate a?dryRun=All", &template).err();
        refusal.inspect(|refusal| assert!(refusal.to_string().contains("lends nobody"), "{refusal}")).is_some()
    };
    let assert_uninstalled = || {
        for kind in ["Deployment", "ServiceAccount", "ClusterRole", "ClusterRoleBinding", "ValidatingAdmissionPolicy"] {
            assert_eq!(installed(kind), 0, "{kind}");
        }
        s.cluster.wait_for_policies();
        assert!(is_guarded(), "the policies on authors stay with the CRDs");
    };
    helm(&["lint", "--strict", chart]);
    helm(&[
        "install",
        "killick",
        chart,
        "--namespace=killick",
        "--create-namespace",
        "--set=image.registry=registry.example",
    ]);
    eventually("the CRDs to be served", || s.try_apply(OBJECTS));
    let mut operator = s.start_installed(KILLICK, "killick");
    s.wait_ready("ClusterSecret secret");
    s.kubectl(&["wait", "--for=condition=Ready", "clusterbundles.killick.dev/bundle", "--timeout=2m"]).ok();
    let state = || {
        ["ClusterSecret secret", "ClusterBundle bundle", "Secret secret", "ConfigMap bundle"].map(|name| s.object(name))
    };
    let before = state();

    // A CRD as an older release had it.
    let crd = "CustomResourceDefinition clustersecrets.killick.dev";
    s.patch(crd, json!({"spec": {"names": {"shortNames": null}}}));
    helm(&["upgrade", "killick", chart, "--namespace=killick", "--reset-then-reuse-values", "--set=logFormat=json"]);
    assert_eq!(s.object(crd)["spec"]["names"]["shortNames"], json!(["kcs"]));
    operator.stop();
    let mut operator = s.start_installed(KILLICK, "killick");
    assert!(operator.log().starts_with('{'));

    for is_on in [false, false, true] {
        let value = format!("--set=policies.authors={is_on}");
        helm(&["upgrade", "killick", chart, "--namespace=killick", "--reset-then-reuse-values", &value]);
        s.cluster.wait_for_policies();
        assert_eq!(is_guarded(), is_on);
    }

    helm(&[
        "install",
        "killick",
        chart,
        "--namespace=$ID",
        "--set=instance=second,crds.install=false,policies.authors=false",
    ]);
    helm(&["uninstall", "killick", "--namespace=$ID"]);
    assert_eq!(installed("Deployment"), 1);
    operator.stop();
    helm(&["uninstall", "killick", "--namespace=killick"]);
    assert_uninstalled();
    helm(&["install", "killick", chart, "--namespace=killick", "--set=compat.trustManager=true"]);
    let of_drop_in = "ValidatingAdmissionPolicy killick-authors-of-bundles.trust.cert-manager.io";
    s.object(of_drop_in);
    helm(&["uninstall", "killick", "--namespace=killick"]);
    s.wait_gone(of_drop_in);
    assert!(before == state());

    s.kubectl(&["apply", "--server-side", "--kustomize", deploy]).ok();
    s.start_installed(KILLICK, "killick").stop();
    s.kubectl(&["delete", "--kustomize", deploy, "--selector=app.kubernetes.io/name=killick"]).ok();
    assert_uninstalled();
    assert!(s.object(crd)["metadata"]["deletionTimestamp"].is_null());
    assert!(before == state());

    // The garbage collector learns of new kinds up to 30 s late, so an object goes first, and only then a whole kind.
    s.delete("ClusterSecret secret");
    s.wait_gone("Secret secret");
    s.kubectl(&["delete", "crd", "clusterbundles.killick.dev"]).ok();
    s.wait_gone("ConfigMap bundle");
    run(&mut s.shell(&docs_block("install.md", "killick.dev/policy"))).ok();
    assert_eq!(s.list("ValidatingAdmissionPolicy").len() + s.list("ValidatingAdmissionPolicyBinding").len(), 0);
}
