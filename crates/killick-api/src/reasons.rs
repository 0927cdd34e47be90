//! The reasons of conditions, Events, verdicts and findings. Users' scripts and alerts match them, so none is renamed.

#![allow(missing_docs, reason = "docs/troubleshooting.md says what each means")]

// A condition that is True.
pub const SYNCED: &str = "Synced";
pub const SOURCES_READ: &str = "SourcesRead";
pub const INPUTS_READ: &str = "InputsRead";
pub const EVALUATED: &str = "Evaluated";
pub const ISSUED: &str = "Issued";

// The object.
pub const DELIVERING: &str = "Delivering";
pub const SUSPENDED: &str = "Suspended";
pub const REMOVAL_HELD: &str = "RemovalHeld";
pub const INVALID_SPEC: &str = "InvalidSpec";
pub const SELECTOR_UNSUPPORTED: &str = "SelectorUnsupported";
pub const FORBIDDEN_SECRET_TYPE: &str = "ForbiddenSecretType";
pub const OUTPUT_TOO_LARGE: &str = "OutputTooLarge";
pub const OBJECT_TOO_LARGE: &str = "ObjectTooLarge";
pub const BUDGET_EXCEEDED: &str = "BudgetExceeded";
pub const CONTROLLER_OFF: &str = "ControllerOff";
pub const PUSH_NOT_ALLOWED: &str = "PushNotAllowed";
pub const NOT_A_PULL_SECRET: &str = "NotAPullSecret";
pub const INTERNAL_ERROR: &str = "InternalError";

// Its sources.
pub const SOURCE_NOT_FOUND: &str = "SourceNotFound";
pub const SOURCE_KEY_NOT_FOUND: &str = "SourceKeyNotFound";
pub const SOURCE_EMPTY: &str = "SourceEmpty";
pub const SOURCE_UNREADABLE: &str = "SourceUnreadable";
pub const SOURCE_IS_COPY: &str = "SourceIsCopy";
pub const SOURCE_CYCLE: &str = "SourceCycle";
pub const INVALID_SOURCE: &str = "InvalidSource";
pub const EMPTY_BUNDLE: &str = "EmptyBundle";
pub const RETAINED_UNREADABLE: &str = "RetainedUnreadable";

// Its targets.
pub const TARGET_CONFLICT: &str = "TargetConflict";
pub const CONSENT_TOO_BROAD: &str = "ConsentTooBroad";
pub const NOT_FILLED: &str = "NotFilled";
pub const QUOTA_EXCEEDED: &str = "QuotaExceeded";
pub const TARGET_REFUSED: &str = "TargetRefused";
pub const TARGET_ALTERED: &str = "TargetAltered";
pub const TARGET_CONTESTED: &str = "TargetContested";
pub const TARGET_FORBIDDEN: &str = "TargetForbidden";
pub const TARGET_INVALID: &str = "TargetInvalid";
pub const TARGET_TERMINATING: &str = "TargetTerminating";
pub const TARGET_UNREACHABLE: &str = "TargetUnreachable";
pub const CLUSTER_TRUST_BUNDLE_UNAVAILABLE: &str = "ClusterTrustBundleUnavailable";
pub const SIGNER_NOT_GRANTED: &str = "SignerNotGranted";

// A template.
pub const INPUTS_TOO_LARGE: &str = "InputsTooLarge";
pub const INPUT_NOT_FOUND: &str = "InputNotFound";
pub const INPUT_AMBIGUOUS: &str = "InputAmbiguous";
pub const INPUT_KIND_UNKNOWN: &str = "InputKindUnknown";
pub const INPUT_FORBIDDEN: &str = "InputForbidden";
pub const INPUT_UNREADABLE: &str = "InputUnreadable";
pub const INVALID_REFERENCE: &str = "InvalidReference";
pub const SERVICE_ACCOUNT_NOT_FOUND: &str = "ServiceAccountNotFound";
pub const TOKEN_REFUSED: &str = "TokenRefused";
pub const TEMPLATE_FAILED: &str = "TemplateFailed";
pub const INVALID_OUTPUT: &str = "InvalidOutput";
pub const TARGET_IS_INPUT: &str = "TargetIsInput";
pub const WORKER_FAILED: &str = "WorkerFailed";
pub const NOT_REACHED: &str = "NotReached";

// A generated Secret.
pub const SECRET_LOST: &str = "SecretLost";
pub const INVALID_ISSUER: &str = "InvalidIssuer";
pub const ROTATED: &str = "Rotated";

// A webhook's certificate.
pub const BLOCKED_BY_WEBHOOK: &str = "BlockedByWebhook";
pub const DENIED: &str = "Denied";
pub const FORBIDDEN: &str = "Forbidden";
pub const REQUEST_FAILED: &str = "RequestFailed";
pub const CONTESTED: &str = "Contested";
pub const INSECURE_SKIP_TLS_VERIFY: &str = "InsecureSkipTLSVerify";
pub const NO_MATCHING_ENTRY: &str = "NoMatchingEntry";
pub const NO_ENDPOINT: &str = "NoEndpoint";
pub const NOT_FOUND: &str = "NotFound";
pub const NEWER_FORMAT: &str = "NewerFormat";
pub const INVALID_AUTHORITY: &str = "InvalidAuthority";
pub const ISSUE_FAILED: &str = "IssueFailed";

// Events about a webhook's certificate.
pub const RENEWED: &str = "Renewed";
pub const STAGED: &str = "Staged";
pub const SETTLING: &str = "Settling";
pub const DRAINING: &str = "Draining";
pub const STEADY: &str = "Steady";
pub const INJECTED: &str = "Injected";
pub const OVERLAPPING: &str = "Overlapping";
pub const FORCED: &str = "Forced";
pub const EXPIRED: &str = "Expired";
pub const UNUSABLE: &str = "Unusable";
pub const REPLACED: &str = "Replaced";
pub const AUTHORITY_LOST: &str = "AuthorityLost";

// Events that record changes.
pub const DELIVERED: &str = "Delivered";
pub const REMOVED: &str = "Removed";
pub const ADOPTED: &str = "Adopted";
pub const REPAIRED: &str = "Repaired";
pub const RELEASED: &str = "Released";
pub const LINKED: &str = "Linked";
pub const UNLINKED: &str = "Unlinked";
pub const CERTIFICATES_ADDED: &str = "CertificatesAdded";
pub const CERTIFICATES_REMOVED: &str = "CertificatesRemoved";
pub const RETAINED_LOST: &str = "RetainedLost";

// Events about a workload, and the verdicts on one.
pub const RESTARTED: &str = "Restarted";
pub const RESTART_WAITING: &str = "RestartWaiting";
pub const RESTARTING: &str = "Restarting";
pub const RESTART_PAUSED: &str = "RestartPaused";
pub const RESTART_FAILED: &str = "RestartFailed";
pub const RESTART_REFUSED: &str = "RestartRefused";
pub const RESTARTS_HALTED: &str = "RestartsHalted";
pub const UNAVAILABLE: &str = "Unavailable";

// Events about a workload, in Reloader's words.
pub const RELOADED: &str = "Reloaded";
pub const RELOAD_FAIL: &str = "ReloadFail";

// trust-manager's Bundle, in that tool's words.
pub const SOURCE_BUILD_ERROR: &str = "SourceBuildError";
pub const SYNC_CONFIG_MAP_TARGET_FAILED: &str = "SyncConfigMapTargetFailed";
pub const SYNC_SECRET_TARGET_FAILED: &str = "SyncSecretTargetFailed";

// The states of `killick status`, and the verdicts of `killick why`.
pub const READY: &str = "Ready";
pub const PENDING: &str = "Pending";
pub const NOT_SERVED: &str = "NotServed";
pub const CURRENT: &str = "Current";
pub const SOURCE: &str = "Source";
pub const RECORD: &str = "Record";
pub const NOT_MANAGED: &str = "NotManaged";
pub const NO_OWNER: &str = "NoOwner";
pub const NOT_SELECTED: &str = "NotSelected";
pub const NO_CONSENT: &str = "NoConsent";
pub const SKIPPED: &str = "Skipped";
pub const NO_NAMESPACE: &str = "NoNamespace";
pub const NAMESPACE_TERMINATING: &str = "NamespaceTerminating";
pub const ORPHANED: &str = "Orphaned";
pub const SUPERSEDED: &str = "Superseded";
pub const HANDED_OVER: &str = "HandedOver";
pub const OWNER_NOT_VISIBLE: &str = "OwnerNotVisible";
pub const STALE: &str = "Stale";
pub const UPSTREAM_STALE: &str = "UpstreamStale";
pub const UNCONFIRMED: &str = "Unconfirmed";
pub const TERMINATING: &str = "Terminating";

// The findings of `killick lint` and `killick doctor`. The reasons for a `caBundle`'s content are in
// `killick_pki::ca_bundle`.
pub const INVALID_FILE: &str = "InvalidFile";
pub const INVALID_OBJECT: &str = "InvalidObject";
pub const INVALID_TEMPLATE: &str = "InvalidTemplate";
pub const INVALID_ANNOTATION: &str = "InvalidAnnotation";
pub const DANGLING_ANNOTATION: &str = "DanglingAnnotation";
pub const MISSING_CA_BUNDLE: &str = "MissingCABundle";
pub const WEBHOOK_BLOCKS_OWN_SECRET: &str = "WebhookBlocksOwnSecret";
pub const CERTIFICATE_EXPIRED: &str = "CertificateExpired";
pub const CERTIFICATE_EXPIRES_SOON: &str = "CertificateExpiresSoon";
pub const UNSUPPORTED_KIND: &str = "UnsupportedKind";
pub const EMPTY_SELECTOR: &str = "EmptySelector";
pub const ADOPT_EXISTING: &str = "AdoptExisting";
pub const AUTHORITY_NOT_RETAINED: &str = "AuthorityNotRetained";
pub const FORMAT_CHANGES: &str = "FormatChanges";
pub const NOT_CHECKED: &str = "NotChecked";
pub const SERVICE_NOT_FOUND: &str = "ServiceNotFound";
pub const ORPHANED_COPIES: &str = "OrphanedCopies";
pub const NO_TARGETS: &str = "NoTargets";
pub const ALL_DECLINED: &str = "AllDeclined";
