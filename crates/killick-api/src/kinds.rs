//! The one table of the kinds that killick serves. CONTRIBUTING.md has the steps to add one.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::CustomResourceExt;
use serde_json::Value;

use crate::conditions::READY;
use crate::dialect::Dialect;
use crate::{API_VERSION, GROUP, variants};

/// What is known of one kind.
#[derive(Debug)]
pub struct Row {
    /// Its `apiVersion`.
    pub api_version: &'static str,
    /// Its `kind`.
    pub name: &'static str,
    /// Its resource, in URLs and RBAC.
    pub plural: &'static str,
    /// The abbreviation that kubectl takes.
    pub short_name: Option<&'static str>,
    /// Whether its objects are in namespaces.
    pub namespaced: bool,
    /// Whether it selects namespaces for its copies. The removal limit applies to such kinds.
    pub fans_out: bool,
    /// The chart value that makes killick serve it.
    pub switch: &'static str,
    /// Whether it can be served under `--namespaces`, where the operator has Roles and no ClusterRole.
    pub needs_only_roles: bool,
    /// Whether its CRD has a status subresource. Without one, status is written with a patch of the object itself.
    pub status_subresource: bool,
    /// The type of the condition that is True when all is well.
    pub ready_condition: &'static str,
    /// For a kind that never sets `ready_condition` to False: the type of the condition that replaces it on a failure.
    pub failed_condition: Option<&'static str>,
    /// Whose kind it is.
    pub origin: Origin,
}

/// Whose kind it is.
#[derive(Debug)]
pub enum Origin {
    /// killick's own.
    Killick {
        /// Its name in `--controllers`.
        controller: &'static str,
        /// Generates its CustomResourceDefinition.
        crd: fn() -> CustomResourceDefinition,
        /// The other tool's kinds that it replaces. `adoptPredecessor` takes their copies over.
        predecessors: &'static [OwnerKind],
    },
    /// Another tool's, which killick serves in its place.
    Other {
        /// The tool's name in `--compat`. A tool may have several kinds.
        tool: &'static str,
        /// How the tool marks its copies.
        copy_mark: CopyMark,
        /// The tool's field manager, if it writes only its own keys of a copy.
        field_manager: Option<&'static str>,
    },
    /// A Secret or ConfigMap that has a tool's annotations. It has no status, and its copies may outlast it.
    Annotated(Dialect),
}

/// How another tool marks a copy, which always has its owner's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CopyMark {
    /// The copy has an ownerReference to the owner, with `controller: true`.
    ControllerReference,
    /// This label holds the owner's name.
    NameLabel(&'static str),
    /// This annotation has this value.
    Annotation(&'static str, &'static str),
    /// It has the annotations that this tool writes on a copy which it pushes.
    Pushed(Dialect),
}

const fn annotated(dialect: Dialect, name: &'static str, plural: &'static str) -> Row {
    Row {
        api_version: "v1",
        name,
        plural,
        short_name: None,
        namespaced: true,
        fans_out: true,
        switch: if matches!(dialect, Dialect::Reflector) { "compat.reflector" } else { "compat.replicator" },
        needs_only_roles: false,
        status_subresource: true,
        ready_condition: READY,
        failed_condition: None,
        origin: Origin::Annotated(dialect),
    }
}

const fn secretgen(api_version: &'static str, name: &'static str, plural: &'static str) -> Row {
    Row {
        api_version,
        name,
        plural,
        short_name: None,
        namespaced: true,
        fans_out: false,
        switch: "compat.secretgen",
        needs_only_roles: true,
        status_subresource: true,
        ready_condition: "ReconcileSucceeded",
        failed_condition: Some("ReconcileFailed"),
        origin: Origin::Other { tool: "secretgen", copy_mark: CopyMark::ControllerReference, field_manager: None },
    }
}

/// Makes the enum and its list from the rows, so that no kind can be missing from either.
macro_rules! table {
    ($($(#[$doc:meta])* $kind:ident => $row:expr,)*) => {
        /// A kind of object that killick serves: one of its own, or another tool's.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum OwnerKind {
            $($(#[$doc])* $kind,)*
        }

        impl OwnerKind {
            /// Every kind, killick's own first.
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            /// What the table says of it.
            pub fn row(self) -> &'static Row {
                match self {
                    $(Self::$kind => const { &$row },)*
                }
            }
        }
    };
}

table! {
    /// [`crate::ClusterBundle`].
    ClusterBundle => Row {
        api_version: API_VERSION,
        name: "ClusterBundle",
        plural: "clusterbundles",
        short_name: Some("kcb"),
        namespaced: false,
        fans_out: true,
        switch: "controllers.clusterBundle",
        needs_only_roles: false,
        status_subresource: true,
        ready_condition: READY,
        failed_condition: None,
        origin: Origin::Killick {
            controller: "cluster-bundle",
            crd: crate::ClusterBundle::crd,
            predecessors: &[OwnerKind::TrustManagerBundle],
        },
    },
    /// [`crate::ClusterSecret`].
    ClusterSecret => Row {
        api_version: API_VERSION,
        name: "ClusterSecret",
        plural: "clustersecrets",
        short_name: Some("kcs"),
        namespaced: false,
        fans_out: true,
        switch: "controllers.clusterSecret",
        needs_only_roles: false,
        status_subresource: true,
        ready_condition: READY,
        failed_condition: None,
        origin: Origin::Killick {
            controller: "cluster-secret",
            crd: crate::ClusterSecret::crd,
            predecessors: &[OwnerKind::ClusterSecretIo],
        },
    },
    /// [`crate::SyncedSecret`].
    SyncedSecret => Row {
        api_version: API_VERSION,
        name: "SyncedSecret",
        plural: "syncedsecrets",
        short_name: Some("kss"),
        namespaced: true,
        fans_out: true,
        switch: "controllers.syncedSecret",
        needs_only_roles: true,
        status_subresource: true,
        ready_condition: READY,
        failed_condition: None,
        origin: Origin::Killick { controller: "synced-secret", crd: crate::SyncedSecret::crd, predecessors: &[] },
    },
    /// [`crate::SecretTemplate`].
    SecretTemplate => Row {
        api_version: API_VERSION,
        name: "SecretTemplate",
        plural: "secrettemplates",
        short_name: Some("kst"),
        namespaced: true,
        fans_out: false,
        switch: "controllers.secretTemplate",
        needs_only_roles: true,
        status_subresource: true,
        ready_condition: READY,
        failed_condition: None,
        origin: Origin::Killick {
            controller: "secret-template",
            crd: crate::SecretTemplate::crd,
            predecessors: &[OwnerKind::SecretgenTemplate],
        },
    },
    /// [`crate::WebhookCertificate`].
    WebhookCertificate => Row {
        api_version: API_VERSION,
        name: "WebhookCertificate",
        plural: "webhookcertificates",
        short_name: Some("kwc"),
        namespaced: true,
        fans_out: false,
        switch: "controllers.webhookCertificate",
        needs_only_roles: false,
        status_subresource: true,
        ready_condition: READY,
        failed_condition: None,
        origin: Origin::Killick {
            controller: "webhook-certificate",
            crd: crate::WebhookCertificate::crd,
            predecessors: &[],
        },
    },
    /// A ClusterSecret for a ConfigMap.
    ClusterConfigMap => Row {
        api_version: API_VERSION,
        name: "ClusterConfigMap",
        plural: "clusterconfigmaps",
        short_name: Some("kccm"),
        namespaced: false,
        fans_out: true,
        switch: "controllers.clusterConfigMap",
        needs_only_roles: false,
        status_subresource: true,
        ready_condition: READY,
        failed_condition: None,
        origin: Origin::Killick { controller: "cluster-config-map", crd: variants::cluster_config_map, predecessors: &[] },
    },
    /// A SyncedSecret for a ConfigMap.
    SyncedConfigMap => Row {
        api_version: API_VERSION,
        name: "SyncedConfigMap",
        plural: "syncedconfigmaps",
        short_name: Some("kscm"),
        namespaced: true,
        fans_out: true,
        switch: "controllers.syncedConfigMap",
        needs_only_roles: true,
        status_subresource: true,
        ready_condition: READY,
        failed_condition: None,
        origin: Origin::Killick { controller: "synced-config-map", crd: variants::synced_config_map, predecessors: &[] },
    },
    /// A tenant's ClusterBundle.
    SyncedBundle => Row {
        api_version: API_VERSION,
        name: "SyncedBundle",
        plural: "syncedbundles",
        short_name: Some("ksb"),
        namespaced: true,
        fans_out: true,
        switch: "controllers.syncedBundle",
        needs_only_roles: false,
        status_subresource: true,
        ready_condition: READY,
        failed_condition: None,
        origin: Origin::Killick { controller: "synced-bundle", crd: variants::synced_bundle, predecessors: &[] },
    },
    /// [`crate::GeneratedSecret`].
    GeneratedSecret => Row {
        api_version: API_VERSION,
        name: "GeneratedSecret",
        plural: "generatedsecrets",
        short_name: Some("kgs"),
        namespaced: true,
        fans_out: false,
        switch: "controllers.generatedSecret",
        needs_only_roles: true,
        status_subresource: true,
        ready_condition: READY,
        failed_condition: None,
        origin: Origin::Killick {
            controller: "generated-secret",
            crd: crate::GeneratedSecret::crd,
            predecessors: &[OwnerKind::Password, OwnerKind::RsaKey, OwnerKind::SshKey, OwnerKind::SecretgenCertificate],
        },
    },
    /// trust-manager's Bundle.
    TrustManagerBundle => Row {
        api_version: "trust.cert-manager.io/v1alpha1",
        name: "Bundle",
        plural: "bundles",
        short_name: None,
        namespaced: false,
        fans_out: true,
        switch: "compat.trustManager",
        needs_only_roles: false,
        status_subresource: true,
        ready_condition: "Synced",
        failed_condition: None,
        origin: Origin::Other {
            tool: "trust-manager",
            copy_mark: CopyMark::NameLabel("trust.cert-manager.io/bundle"),
            field_manager: Some("trust-manager"),
        },
    },
    /// secretgen-controller's SecretTemplate.
    SecretgenTemplate => secretgen("secretgen.carvel.dev/v1alpha1", "SecretTemplate", "secrettemplates"),
    /// Its SecretExport.
    SecretExport => secretgen("secretgen.carvel.dev/v1alpha1", "SecretExport", "secretexports"),
    /// Its SecretImport.
    SecretImport => secretgen("secretgen.carvel.dev/v1alpha1", "SecretImport", "secretimports"),
    /// Its Password.
    Password => secretgen("secretgen.k14s.io/v1alpha1", "Password", "passwords"),
    /// Its RSAKey.
    RsaKey => secretgen("secretgen.k14s.io/v1alpha1", "RSAKey", "rsakeys"),
    /// Its SSHKey.
    SshKey => secretgen("secretgen.k14s.io/v1alpha1", "SSHKey", "sshkeys"),
    /// Its Certificate.
    SecretgenCertificate => secretgen("secretgen.k14s.io/v1alpha1", "Certificate", "certificates"),
    /// The ClusterSecret of clustersecret.io.
    ClusterSecretIo => Row {
        api_version: "clustersecret.io/v1",
        name: "ClusterSecret",
        plural: "clustersecrets",
        short_name: Some("csec"),
        namespaced: false,
        fans_out: true,
        switch: "compat.clusterSecret",
        needs_only_roles: false,
        status_subresource: false,
        ready_condition: READY,
        failed_condition: None,
        origin: Origin::Other {
            tool: "cluster-secret",
            copy_mark: CopyMark::Annotation("clustersecret.io/created-by", "ClusterSecrets"),
            field_manager: None,
        },
    },
    /// A Secret with reflector's annotations.
    ReflectedSecret => annotated(Dialect::Reflector, "Secret", "secrets"),
    /// A ConfigMap with reflector's annotations.
    ReflectedConfigMap => annotated(Dialect::Reflector, "ConfigMap", "configmaps"),
    /// A Secret with replicator's annotations.
    ReplicatedSecret => annotated(Dialect::Replicator, "Secret", "secrets"),
    /// A ConfigMap with replicator's annotations.
    ReplicatedConfigMap => annotated(Dialect::Replicator, "ConfigMap", "configmaps"),
}

impl OwnerKind {
    /// The kind of a manifest, if killick serves it.
    pub fn of(object: &Value) -> Option<Self> {
        let is_source =
            |it: Dialect| it.of_sources().iter().any(|key| !object["metadata"]["annotations"][key].is_null());
        let mut named =
            Self::all().filter(|it| object["apiVersion"] == it.row().api_version && object["kind"] == it.row().name);
        named.find(|kind| kind.dialect().is_none_or(is_source))
    }

    /// The kind that an owner mark spells so, if killick serves it.
    pub fn of_marked(marked: &str) -> Option<Self> {
        Self::all().find(|kind| kind.marked() == marked)
    }

    /// The kinds that kubectl could take `text` for: a singular, plural or short name in any letter case, which may be
    /// followed by the group or by version and group. killick's own come first.
    pub fn named(text: &str) -> Vec<Self> {
        let text = text.to_ascii_lowercase();
        let (name, qualifier) = text.split_once('.').map_or((&*text, None), |(name, rest)| (name, Some(rest)));
        let is_meant = |kind: &Self| {
            let Row { api_version, name: singular, plural, short_name, .. } = kind.row();
            let (group, version) = api_version.split_once('/').unwrap_or_default();
            let group = kind.dialect().map_or(group, Dialect::domain);
            (singular.eq_ignore_ascii_case(name) || *plural == name || *short_name == Some(name))
                && qualifier.is_none_or(|it| it == group || it == format!("{version}.{group}"))
        };
        Self::all().filter(is_meant).collect()
    }

    /// A text for which [`Self::named`] gives this kind first.
    pub fn argument(self) -> String {
        self.marked().to_ascii_lowercase()
    }

    /// [`Self::ALL`], one by one.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied()
    }

    /// killick's own kinds.
    pub fn native() -> impl Iterator<Item = Self> {
        Self::all().filter(|kind| kind.is_native())
    }

    /// Whether it is one of killick's own.
    pub fn is_native(self) -> bool {
        matches!(self.row().origin, Origin::Killick { .. })
    }

    /// Whether it is in one namespace and sends copies to others, which must consent.
    pub fn sends(self) -> bool {
        self.row().namespaced && self.row().fans_out && self.is_native()
    }

    /// Set for a Secret or ConfigMap that has a tool's annotations.
    pub fn dialect(self) -> Option<Dialect> {
        if let Origin::Annotated(dialect) = self.row().origin { Some(dialect) } else { None }
    }

    /// The kind of a Secret or ConfigMap that has this tool's annotations. `name` is its own `kind`.
    pub fn annotated(dialect: Dialect, name: &str) -> Option<Self> {
        Self::all().find(|kind| kind.dialect() == Some(dialect) && kind.row().name == name)
    }

    /// Whether it delivers CA certificates, which are public.
    pub fn is_bundle(self) -> bool {
        matches!(self, Self::ClusterBundle | Self::SyncedBundle | Self::TrustManagerBundle)
    }

    /// Its name in `--controllers`, or for another tool's kind in `--compat`.
    pub fn flag_value(self) -> &'static str {
        match self.row().origin {
            Origin::Killick { controller, .. } => controller,
            Origin::Other { tool, .. } => tool,
            Origin::Annotated(dialect) => dialect.tool(),
        }
    }

    /// The other tool's kinds that it replaces.
    pub fn predecessors(self) -> &'static [Self] {
        match self.row().origin {
            Origin::Killick { predecessors, .. } => predecessors,
            Origin::Other { .. } | Origin::Annotated(_) => &[],
        }
    }

    /// killick's own kind that replaces it.
    pub fn successor(self) -> Option<Self> {
        Self::all().find(|kind| kind.predecessors().contains(&self))
    }

    /// The kind as it is written in the annotation `killick.dev/owner`.
    pub fn marked(self) -> String {
        let Row { api_version, name, .. } = self.row();
        self.dialect().map_or_else(|| marked_kind(api_version, name), |dialect| format!("{name}.{}", dialect.domain()))
    }
}

/// Any kind as it is written in the annotation `killick.dev/owner`: bare for killick's own, and `Kind.group` for
/// others.
pub fn marked_kind(api_version: &str, kind: &str) -> String {
    match group(api_version) {
        GROUP => kind.to_owned(),
        group => format!("{kind}.{group}"),
    }
}

/// The group of an `apiVersion`, which is empty for the core group.
pub fn group(api_version: &str) -> &str {
    api_version.rsplit_once('/').map_or("", |(group, _)| group)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_agrees_with_its_definition() {
        for row in OwnerKind::all().map(OwnerKind::row) {
            let Origin::Killick { crd, .. } = row.origin else { continue };
            let spec = crd().spec;
            let api_version = format!("{}/{}", spec.group, spec.versions[0].name);
            assert_eq!(
                (&*api_version, &*spec.names.kind, &*spec.names.plural, spec.scope == "Namespaced"),
                (row.api_version, row.name, row.plural, row.namespaced)
            );
            assert_eq!(spec.names.short_names, row.short_name.map(|name| vec![name.to_owned()]));
        }
    }

    /// These spellings are stored in the annotations of copies, so they can never change.
    #[test]
    fn the_marked_kinds_keep_their_spelling() {
        assert_eq!(
            OwnerKind::all().map(OwnerKind::marked).collect::<Vec<_>>(),
            [
                "ClusterBundle",
                "ClusterSecret",
                "SyncedSecret",
                "SecretTemplate",
                "WebhookCertificate",
                "ClusterConfigMap",
                "SyncedConfigMap",
                "SyncedBundle",
                "GeneratedSecret",
                "Bundle.trust.cert-manager.io",
                "SecretTemplate.secretgen.carvel.dev",
                "SecretExport.secretgen.carvel.dev",
                "SecretImport.secretgen.carvel.dev",
                "Password.secretgen.k14s.io",
                "RSAKey.secretgen.k14s.io",
                "SSHKey.secretgen.k14s.io",
                "Certificate.secretgen.k14s.io",
                "ClusterSecret.clustersecret.io",
                "Secret.reflector.v1.k8s.emberstack.com",
                "ConfigMap.reflector.v1.k8s.emberstack.com",
                "Secret.replicator.v1.mittwald.de",
                "ConfigMap.replicator.v1.mittwald.de",
            ]
        );
    }
}
