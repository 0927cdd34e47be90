//! The mark by which a copy names its owner.

use std::fmt;
use std::str::FromStr;

/// The value of the annotation [`OWNER`](crate::annotations::OWNER): `KIND/NAMESPACE/NAME/TARGETNAME`.
///
/// It holds no UID, so that it survives a restore from backup. It holds the copy's name, so that killick does not take
/// a user's clone of a copy, under another name, for its own.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Owner {
    /// The bare kind for killick's own kinds, and `Kind.group` for other tools'.
    pub kind: String,
    /// The owner's namespace; empty for a cluster-scoped owner.
    pub namespace: String,
    /// The owner's name.
    pub name: String,
    /// The name of the copy itself.
    pub target: String,
}

/// Text that cannot be parsed as an [`Owner`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected KIND/NAMESPACE/NAME/TARGETNAME")]
pub struct OwnerError;

impl Owner {
    /// `namespace` is empty for a cluster-scoped owner.
    pub fn new(kind: &str, namespace: &str, name: &str, target: &str) -> Self {
        Self { kind: kind.into(), namespace: namespace.into(), name: name.into(), target: target.into() }
    }
}

impl fmt::Display for Owner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}/{}/{}", self.kind, self.namespace, self.name, self.target)
    }
}

impl FromStr for Owner {
    type Err = OwnerError;

    fn from_str(text: &str) -> Result<Self, OwnerError> {
        match text.split('/').collect::<Vec<_>>()[..] {
            [kind, namespace, name, target] if ![kind, name, target].contains(&"") => {
                Ok(Self::new(kind, namespace, name, target))
            }
            _ => Err(OwnerError),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_marks_keep_their_meaning() {
        for (text, owner) in [
            ("ClusterBundle//roots/example.com:pki:ca", Owner::new("ClusterBundle", "", "roots", "example.com:pki:ca")),
            ("SyncedSecret/infra/registry/pull", Owner::new("SyncedSecret", "infra", "registry", "pull")),
            ("Bundle.trust.cert-manager.io//a/a", Owner::new("Bundle.trust.cert-manager.io", "", "a", "a")),
        ] {
            assert_eq!(owner.to_string(), text);
            assert_eq!(text.parse(), Ok(owner));
        }
    }

    #[test]
    fn other_text_is_no_mark() {
        for text in ["", "a/b/c", "a/b/c/d/e", "/b/c/d", "a/b//d", "a/b/c/"] {
            assert_eq!(text.parse::<Owner>(), Err(OwnerError), "{text}");
        }
    }
}
