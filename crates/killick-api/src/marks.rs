//! The names that killick writes on objects and reads from them. They are stored in clusters, so they never change.

/// Secret types that grant an identity. killick neither writes nor copies them.
pub const FORBIDDEN_SECRET_TYPES: [&str; 2] = ["kubernetes.io/service-account-token", "bootstrap.kubernetes.io/token"];

/// Label keys and values.
pub mod labels {
    /// On every copy. killick finds its copies by it. The value says how much of the object killick owns.
    pub const MANAGED: &str = "killick.dev/managed";
    /// The value of [`MANAGED`] on an object that killick owns whole, and may delete.
    pub const MANAGED_OBJECT: &str = "object";
    /// The value of [`MANAGED`] on a placeholder, of which killick owns only some keys.
    pub const MANAGED_KEYS: &str = "keys";
    /// On a new copy, with the value [`MANAGED_BY_VALUE`], unless another tool has set it. Version 1 of the marks has
    /// this label and no [`MANAGED`].
    pub const MANAGED_BY: &str = "app.kubernetes.io/managed-by";
    /// The value of [`MANAGED_BY`].
    pub const MANAGED_BY_VALUE: &str = "killick";
    /// Names the operator instance that serves an object. That instance's copies carry it too.
    pub const INSTANCE: &str = "killick.dev/instance";
    /// On the ConfigMap in which killick remembers a bundle's certificates, with the value `true`.
    pub const RECORD: &str = "killick.dev/record";
    /// On the ConfigMap that holds the [`Removals`](crate::Removals) of another tool's object, with the value `true`.
    pub const REMOVALS: &str = "killick.dev/removals";
    /// On the ConfigMap that holds the status of an annotated source, with the value `true`.
    pub const STATUS: &str = "killick.dev/status";
    /// On the chart's policies that outlast a release.
    pub const POLICY: &str = "killick.dev/policy";
    /// On a Pod, with the value `false`: the chart's policies inject nothing into it.
    pub const INJECT: &str = "killick.dev/inject";
    /// On a serving Secret that the sidecar or the library keeps, with the value `true`.
    pub const WEBHOOK: &str = "killick.dev/webhook";
    /// Every label under `killick.dev/`.
    pub const ALL: [&str; 8] = [MANAGED, INSTANCE, RECORD, REMOVALS, STATUS, POLICY, INJECT, WEBHOOK];
}

/// Annotation keys.
pub mod annotations {
    /// On every copy. The value is an [`Owner`](crate::Owner).
    pub const OWNER: &str = "killick.dev/owner";
    /// On every copy: the UID of the owner that last wrote it, which tells that owner from a later one of the same name.
    pub const OWNER_UID: &str = "killick.dev/owner-uid";
    /// On every namespaced copy: the namespace that killick wrote it in, which tells it from a clone in another.
    pub const WRITTEN_IN: &str = "killick.dev/written-in";
    /// On the operator's Lease: what its holder serves, and with which settings, as JSON.
    pub const SERVES: &str = "killick.dev/serves";
    /// On a bundle's record: the time at which its last retained certificate runs out.
    pub const RETAINED_UNTIL: &str = "killick.dev/retained-until";
    /// On a Namespace: whose copies it accepts. See [`Consent`](crate::Consent).
    pub const ACCEPT_FROM: &str = "killick.dev/accept-from";
    /// On a webhook configuration, CRD or APIService: `NAMESPACE/NAME` of the WebhookCertificate whose CA it wants.
    pub const INJECT_CA_FROM: &str = "killick.dev/inject-ca-from";
    /// On the same kinds: `NAMESPACE/NAME` of the Secret whose `ca.crt` it wants.
    pub const INJECT_CA_FROM_SECRET: &str = "killick.dev/inject-ca-from-secret";
    /// On such a Secret, with the value `true`: its `ca.crt` may be injected.
    pub const ALLOW_INJECTION: &str = "killick.dev/allow-injection";
    /// On the same: for how long a CA that has left its `ca.crt` stays trusted.
    pub const DRAIN: &str = "killick.dev/drain";
    /// On an owner: the token of the [`Hold`](crate::Hold) whose removals may go ahead.
    pub const APPROVE_REMOVAL: &str = "killick.dev/approve-removal";
    /// On a WebhookCertificate, a GeneratedSecret, or the serving Secret of a sidecar or the library: a new value starts a rotation.
    pub const ROTATE: &str = "killick.dev/rotate";
    /// On a copy: the label keys that came from the spec. With them killick can remove a key that has left the spec, and
    /// keep the keys that others added.
    pub const SPEC_LABELS: &str = "killick.dev/labels";
    /// The same for annotations.
    pub const SPEC_ANNOTATIONS: &str = "killick.dev/annotations";
    /// On a copy that should be deleted with its owner but cannot have an ownerReference, being in another namespace. When
    /// an owner is gone, killick deletes only the copies that have this, and a bundle's record.
    pub const COLLECT: &str = "killick.dev/collect";
    /// On a webhook configuration that the library keeps: the selectors that it last wrote.
    pub const SELECTORS: &str = "killick.dev/selectors";
    /// On a workload: the objects whose change restarts it.
    pub const RESTART_ON: &str = "killick.dev/restart-on";
    /// On such a workload: keyed digests of the data that its Pods were started with, as JSON.
    pub const RESTART_RECORD: &str = "killick.dev/restart-record";
    /// On its Pod template: when killick last restarted it.
    pub const RESTARTED_AT: &str = "killick.dev/restarted-at";
    /// On a ServiceAccount: the names that killick has added to its `imagePullSecrets`, with commas between.
    pub const PULL_SECRETS: &str = "killick.dev/pull-secrets";
    /// On a placeholder: the owner that is to fill it, as `KIND/NAME` or `KIND/NAMESPACE/NAME`.
    pub const FILL_FROM: &str = "killick.dev/fill-from";
    /// On a placeholder that is filled: the keys that killick has written, with commas between.
    pub const KEYS: &str = "killick.dev/keys";
    /// On a copy that is pushed with replicator's annotations: a hash of those that chose its namespace.
    pub const PUSHED_BY: &str = "killick.dev/pushed-by";
    /// On the ConfigMap that holds the status of an annotated source: that source, as `KIND/NAMESPACE/NAME`.
    pub const STATUS_OF: &str = "killick.dev/status-of";
    /// On the same: the status. On a serving Secret: a [`WebhookStatus`](crate::WebhookStatus).
    pub const STATUS_JSON: &str = "killick.dev/status-json";
    /// On a GeneratedSecret and on its Secret: what has been generated, as JSON.
    pub const GENERATED: &str = "killick.dev/generated";
    /// Every annotation under `killick.dev/`.
    pub const ALL: [&str; 26] = [
        INJECT_CA_FROM_SECRET,
        ALLOW_INJECTION,
        DRAIN,
        GENERATED,
        PUSHED_BY,
        FILL_FROM,
        KEYS,
        STATUS_OF,
        STATUS_JSON,
        OWNER,
        OWNER_UID,
        WRITTEN_IN,
        SERVES,
        RETAINED_UNTIL,
        ACCEPT_FROM,
        INJECT_CA_FROM,
        APPROVE_REMOVAL,
        ROTATE,
        SPEC_LABELS,
        SPEC_ANNOTATIONS,
        COLLECT,
        SELECTORS,
        RESTART_ON,
        RESTART_RECORD,
        RESTARTED_AT,
        PULL_SECRETS,
    ];
}

/// Condition types.
pub mod conditions {
    /// Every target holds the content that the same status describes.
    pub const READY: &str = "Ready";
    /// The sources of a bundle or a copied Secret could be read.
    pub const SOURCES_READY: &str = "SourcesReady";
    /// The inputs of a SecretTemplate could be read.
    pub const INPUT_RESOURCES_FOUND: &str = "InputResourcesFound";
    /// The template of a SecretTemplate could be evaluated.
    pub const TEMPLATE_SUCCEEDED: &str = "TemplateSucceeded";
    /// The Secret of a SecretTemplate was written.
    pub const SECRET_CREATED: &str = "SecretCreated";
}
