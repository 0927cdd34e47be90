//! The kinds whose definition is another kind's, less a few fields. The operator reads them with that kind's types.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::CustomResourceExt;
use serde_json::{Value, json};

use crate::{ClusterBundle, ClusterSecret, GROUP, SyncedSecret, rules};

/// A definition that is being edited.
struct Variant(Value);

pub(crate) fn cluster_config_map() -> CustomResourceDefinition {
    let mut it = Variant::new(ClusterSecret::crd(), "ClusterConfigMap", "kccm").of_config_maps();
    it.remove("spec.target.serviceAccounts");
    it.build()
}

pub(crate) fn synced_config_map() -> CustomResourceDefinition {
    Variant::new(SyncedSecret::crd(), "SyncedConfigMap", "kscm").of_config_maps().build()
}

pub(crate) fn synced_bundle() -> CustomResourceDefinition {
    let mut it = Variant::new(ClusterBundle::crd(), "SyncedBundle", "ksb");
    it.0["spec"]["scope"] = "Namespaced".into();
    it.field("")["description"] =
        "Gathers CA certificates and delivers them to its own namespace, or to others that consent.".into();
    for field in ["clusterTrustBundle", "adoptExisting", "adoptPredecessor"] {
        it.remove(&format!("spec.target.{field}"));
    }
    for (field, kind) in [("configMap", "Keys of ConfigMaps"), ("secret", "One key of Secrets")] {
        it.remove(&format!("spec.sources.{field}.namespace"));
        it.field(&format!("spec.sources.{field}"))["description"] = format!("{kind} of this namespace.").into();
    }
    it.field("spec.target")["x-kubernetes-validations"] = json!([rules::CONFIG_MAP_OR_SECRET]);
    let namespaces = it.field("spec.target.namespaces");
    namespaces["x-kubernetes-validations"] = json!([rules::NAMES_OR_SELECTOR, rules::TARGET_SELECTOR_HAS_TERM]);
    namespaces["description"] = "The namespaces that are offered the bundle. One gets it only if its annotation \
                                 `killick.dev/accept-from` agrees. Default: this namespace alone."
        .into();
    it.build()
}

impl Variant {
    fn new(base: CustomResourceDefinition, kind: &str, short_name: &str) -> Self {
        let (mut crd, singular) = (json!(base), kind.to_lowercase());
        crd["metadata"]["name"] = format!("{singular}s.{GROUP}").into();
        let names = &mut crd["spec"]["names"];
        (names["kind"], names["shortNames"]) = (kind.into(), json!([short_name]));
        (names["plural"], names["singular"]) = (format!("{singular}s").into(), singular.into());
        let mut variant = Self(crd);
        variant.field("")["title"] = kind.into();
        variant
    }

    fn of_config_maps(mut self) -> Self {
        self.remove("spec.target.type");
        self.remove("status.earliestExpiry");
        reword(self.field(""));
        self
    }

    /// The schema at a path with dots, which leads through lists.
    fn field(&mut self, path: &str) -> &mut Value {
        let root = &mut self.0["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
        path.split_terminator('.').fold(root, |schema, name| {
            let object = if schema["type"] == "array" { &mut schema["items"] } else { schema };
            &mut object["properties"][name]
        })
    }

    fn remove(&mut self, path: &str) {
        let (parent, name) = path.rsplit_once('.').unwrap_or_default();
        let parent = self.field(parent);
        parent["properties"].as_object_mut().and_then(|all| all.remove(name)).expect("the base kind has the field");
        if let Some(required) = parent.get_mut("required").and_then(Value::as_array_mut) {
            required.retain(|it| it != name);
        }
        // The server stores no empty list, so one here would conflict with it in every server-side apply.
        parent.as_object_mut().expect("it has properties").retain(|key, it| key != "required" || *it != json!([]));
    }

    fn build(self) -> CustomResourceDefinition {
        serde_json::from_value(self.0).expect("the edits keep it a definition")
    }
}

/// Makes every description speak of ConfigMaps.
fn reword(schema: &mut Value) {
    for (name, value) in schema.as_object_mut().into_iter().flatten() {
        match value {
            Value::String(text) if name == "description" => {
                *text = text.replace("Secret", "ConfigMap").replace("/secret/", "/configmap/");
            }
            _ => reword(value),
        }
    }
}
