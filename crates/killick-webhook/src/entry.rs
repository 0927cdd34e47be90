//! The entry of a webhook configuration that says when the API server calls one handler.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::core::admission::Operation;
use serde_json::{Value, json};

/// One entry of a webhook configuration. Its rule and path follow from the handler's type.
///
/// At [`Level::Rules`](crate::Level::Rules), killick keeps the operations and the subresource up to date in the cluster. It keeps the other
/// settings up to date only at [`Level::Lifecycle`](crate::Level::Lifecycle). They are also part of
/// [`Webhook::configurations`](crate::Webhook::configurations).
#[derive(Clone, Debug)]
pub struct Entry {
    pub(crate) name: String,
    operations: Vec<Operation>,
    subresource: Option<String>,
    fields: Value,
}

impl Entry {
    /// An entry for creates and updates that fails closed. Kubernetes wants a name such as `widgets.example.com`.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            operations: vec![Operation::Create, Operation::Update],
            subresource: None,
            fields: json!({"name": name, "admissionReviewVersions": ["v1"], "sideEffects": "None"}),
        }
    }

    /// The operations for which the handler is called.
    #[must_use]
    pub fn operations(self, operations: impl IntoIterator<Item = Operation>) -> Self {
        Self { operations: operations.into_iter().collect(), ..self }
    }

    /// Calls the handler for this subresource, such as `status`, and not for the resource itself.
    ///
    /// Where the subresource has another type, as `scale` and `exec` have, register the handler with
    /// [`Webhook::validating_for`](crate::Webhook::validating_for) or [`mutating_for`](crate::Webhook::mutating_for).
    #[must_use]
    pub fn subresource(self, name: &str) -> Self {
        Self { subresource: Some(name.into()), ..self }
    }

    /// Adds one of the `matchConditions`: the handler is called only if each CEL `expression` is true.
    #[must_use]
    pub fn match_condition(self, name: &str, expression: &str) -> Self {
        let earlier = self.fields["matchConditions"].as_array().into_iter().flatten().cloned();
        let conditions = earlier.chain([json!({"name": name, "expression": expression})]).collect();
        self.with("matchConditions", conditions)
    }

    /// Calls the handler only in matching namespaces. The default is all but the webhook's own.
    #[must_use]
    pub fn namespace_selector(self, selector: LabelSelector) -> Self {
        self.with("namespaceSelector", json!(selector))
    }

    /// Calls the handler only for objects with matching labels.
    #[must_use]
    pub fn object_selector(self, selector: LabelSelector) -> Self {
        self.with("objectSelector", json!(selector))
    }

    /// Lets a request pass when the webhook cannot be called.
    #[must_use]
    pub fn fail_open(self) -> Self {
        self.with("failurePolicy", "Ignore".into())
    }

    /// How long the API server waits for the handler: 1 to 30 seconds, by default 10.
    #[must_use]
    pub fn timeout_seconds(self, seconds: u8) -> Self {
        self.with("timeoutSeconds", seconds.into())
    }

    /// Sets `sideEffects: NoneOnDryRun`: the handler has side effects, and skips them when
    /// [`Request::dry_run`](crate::Request::dry_run) is set.
    #[must_use]
    pub fn side_effects(self) -> Self {
        self.with("sideEffects", "NoneOnDryRun".into())
    }

    pub(crate) fn to_json(&self, resource: &kube::api::ApiResource, path: &str) -> Value {
        let mut entry = self.fields.clone();
        let subresource = self.subresource.as_ref().map(|name| format!("/{name}")).unwrap_or_default();
        entry["clientConfig"] = json!({"service": {"path": path}});
        entry["rules"] = json!([{
            "apiGroups": [resource.group],
            "apiVersions": [resource.version],
            "resources": [format!("{}{subresource}", resource.plural)],
            "operations": self.operations,
        }]);
        entry
    }

    fn with(mut self, field: &str, value: Value) -> Self {
        self.fields[field] = value;
        self
    }
}
