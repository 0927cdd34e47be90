//! The Kubernetes kinds of killick, with their conditions, labels and annotations.
//!
//! The crate has no client. Besides the types it holds the pure decisions that the operator and the command line must
//! make alike: which namespaces a target selects, who consents, who owns a copy, and what the API server would refuse.

#![allow(clippy::duplicated_attributes, reason = "two printer columns of one type are no duplicates")]

mod bundle;
mod consent;
mod copied_secret;
pub mod dialect;
mod duration;
pub mod event;
mod generated_secret;
pub mod kinds;
mod marks;
pub mod metrics;
pub mod nesting;
mod nulls;
mod owner;
mod patterns;
pub mod reasons;
mod removals;
mod rules;
mod schema;
mod secret_template;
pub mod selector;
mod status;
pub mod syntax;
mod target;
mod validate;
mod variants;
mod webhook_certificate;
mod webhook_status;

pub use bundle::{
    BundleKey, BundleSource, BundleTarget, ClusterBundle, ClusterBundleSpec, ClusterBundleStatus, ConfigMapSource,
    DefaultCas, DropFilter, Format, Pkcs12Profile, RetainedCertificate, SecretSource, SkippedCertificate,
    TrustBundleSource, TrustBundleTarget,
};
pub use consent::{BUILT_IN_SECRET_TYPES, Consent};
pub use copied_secret::{
    AccountSelection, ClusterSecret, ClusterSecretSource, ClusterSecretSpec, ClusterSecretTarget, CopiedSecretStatus,
    SourceParts, SyncedSecret, SyncedSecretSource, SyncedSecretSpec, SyncedSecretTarget,
};
pub use duration::{Duration, DurationError};
pub use generated_secret::{
    CertificateIssuer, CertificateKeys, Encoding, GeneratedCertificate, GeneratedSecret, GeneratedSecretSpec,
    GeneratedSecretStatus, GeneratedTarget, GeneratedValue, KeyAlgorithm, KeyRecipe, Password, Random, Usage,
};
pub use marks::{FORBIDDEN_SECRET_TYPES, annotations, conditions, labels};
pub use nulls::without_nulls;
pub use owner::{Owner, OwnerError};
pub use removals::{Approvable, Hold, RecentRemovals, RemovalLimit, RemovalLimitError, Removals};
pub use schema::crds;
pub use secret_template::{
    CreatedSecret, InputRef, InputResource, SecretTemplate, SecretTemplateSpec, SecretTemplateStatus, Template,
    TemplateMetadata,
};
pub use status::{Binding, NEVER_SERVED, TargetFailure, Targets};
pub use target::{DeletionPolicy, Mismatch, NamespaceSelection, OnConflict, TargetMetadata, glob_matches};
pub use validate::{
    Problem, Step, UNQUOTED_BRACE, validate_annotations, validate_metadata, validate_object, validate_spec,
};
pub use webhook_certificate::{
    Lifetimes, Phase, ServiceName, WebhookCertificate, WebhookCertificateSpec, WebhookCertificateStatus,
};
pub use webhook_status::WebhookStatus;

/// The API group of every kind.
pub const GROUP: &str = "killick.dev";
/// The API version of every kind, without the group.
pub const VERSION: &str = "v1alpha1";
/// The `apiVersion` of every kind.
pub const API_VERSION: &str = "killick.dev/v1alpha1";
