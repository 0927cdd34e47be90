//! The tools that take their orders from annotations on Secrets and ConfigMaps, and the names that they use.
#![allow(missing_docs, reason = "docs/reflector-and-replicator.md says what each annotation means")]

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Reflector,
    Replicator,
}

pub mod reflector {
    pub const ALLOWED: &str = "reflector.v1.k8s.emberstack.com/reflection-allowed";
    pub const ALLOWED_NAMESPACES: &str = "reflector.v1.k8s.emberstack.com/reflection-allowed-namespaces";
    pub const ALLOWED_SELECTOR: &str = "reflector.v1.k8s.emberstack.com/reflection-allowed-namespaces-selector";
    pub const AUTO_ENABLED: &str = "reflector.v1.k8s.emberstack.com/reflection-auto-enabled";
    pub const AUTO_NAMESPACES: &str = "reflector.v1.k8s.emberstack.com/reflection-auto-namespaces";
    pub const AUTO_SELECTOR: &str = "reflector.v1.k8s.emberstack.com/reflection-auto-namespaces-selector";
    pub const REFLECTS: &str = "reflector.v1.k8s.emberstack.com/reflects";
    pub const AUTO_REFLECTS: &str = "reflector.v1.k8s.emberstack.com/auto-reflects";
    pub const VERSION: &str = "reflector.v1.k8s.emberstack.com/reflected-version";
    pub const TIME: &str = "reflector.v1.k8s.emberstack.com/reflected-at";

    /// How reflector reads a switch.
    pub fn is_true(value: Option<&str>) -> bool {
        value.is_some_and(|it| it.trim().eq_ignore_ascii_case("true"))
    }
}

pub mod replicator {
    pub const TO: &str = "replicator.v1.mittwald.de/replicate-to";
    pub const TO_MATCHING: &str = "replicator.v1.mittwald.de/replicate-to-matching";
    pub const STRIP_LABELS: &str = "replicator.v1.mittwald.de/strip-labels";
    pub const KEEP_OWNERS: &str = "replicator.v1.mittwald.de/keep-owner-references";
    pub const ALLOWED: &str = "replicator.v1.mittwald.de/replication-allowed";
    pub const ALLOWED_NAMESPACES: &str = "replicator.v1.mittwald.de/replication-allowed-namespaces";
    pub const FROM: &str = "replicator.v1.mittwald.de/replicate-from";
    pub const KEYS: &str = "replicator.v1.mittwald.de/replicated-keys";
    pub const VERSION: &str = "replicator.v1.mittwald.de/replicated-from-version";
    pub const TIME: &str = "replicator.v1.mittwald.de/replicated-at";
}

impl Dialect {
    pub const ALL: [Self; 2] = [Self::Reflector, Self::Replicator];

    /// Its name in `--compat`.
    pub fn tool(self) -> &'static str {
        match self {
            Self::Reflector => "reflector",
            Self::Replicator => "replicator",
        }
    }

    /// The prefix of its annotations. In marks it stands for the API group that a source lacks.
    pub fn domain(self) -> &'static str {
        self.request().split_once('/').unwrap_or_default().0
    }

    /// The annotations that make an object a source. The first offers nothing if its value is `false`.
    pub fn of_sources(self) -> &'static [&'static str] {
        match self {
            Self::Reflector => {
                use reflector::*;
                &[ALLOWED, ALLOWED_NAMESPACES, ALLOWED_SELECTOR, AUTO_ENABLED, AUTO_NAMESPACES, AUTO_SELECTOR]
            }
            Self::Replicator => {
                use replicator::*;
                &[ALLOWED, ALLOWED_NAMESPACES, TO, TO_MATCHING, STRIP_LABELS, KEEP_OWNERS]
            }
        }
    }

    /// The annotation with which an object asks to be filled.
    pub fn request(self) -> &'static str {
        match self {
            Self::Reflector => reflector::REFLECTS,
            Self::Replicator => replicator::FROM,
        }
    }

    /// The annotation that has the resourceVersion of the source which a copy was made from.
    pub fn version(self) -> &'static str {
        match self {
            Self::Reflector => reflector::VERSION,
            Self::Replicator => replicator::VERSION,
        }
    }

    /// The annotations that the tool writes on an object which it fills.
    pub fn marks(self) -> [&'static str; 3] {
        match self {
            Self::Reflector => [reflector::AUTO_REFLECTS, reflector::VERSION, reflector::TIME],
            Self::Replicator => [replicator::KEYS, replicator::VERSION, replicator::TIME],
        }
    }
}
