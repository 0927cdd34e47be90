//! What a sender may put on a copy in a namespace whose consent does not name it.
//!
//! Other programs act on a Secret's labels, annotations and type: Argo CD takes one for a cluster's credentials, and Helm
//! for a release. Whoever only agreed to receive Secrets has not agreed to that.

use killick_api::{BUILT_IN_SECRET_TYPES, Consent, annotations, reasons};

use super::content::Content;
use crate::model::object::{DataKind, Key};
use crate::model::problem::Problem;

/// Which of the namespaces that consent an output is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Audience {
    All,
    /// Those whose consent names the copy.
    Exact,
    /// The others, which get it without its labels and annotations.
    WithoutMetadata,
    /// The others, where its type needs such consent. They get no copy, but one that has the type already follows its
    /// source, without labels and annotations.
    WithoutType,
}

impl Audience {
    /// That of the namespaces with broad consent. `None` if they may have the content as it is.
    pub(super) fn with_broad_consent(kind: DataKind, content: &Content) -> Option<Self> {
        if kind == DataKind::Secret && !BUILT_IN_SECRET_TYPES.contains(&content.body.type_or_signer.as_str()) {
            return Some(Self::WithoutType);
        }
        (!content.labels.is_empty() || !content.annotations.is_empty()).then_some(Self::WithoutMetadata)
    }

    pub(super) fn includes(self, consent: Consent) -> bool {
        self == Self::All || (self == Self::Exact) == (consent == Consent::Exact)
    }

    pub(crate) fn lacks_something(self) -> bool {
        matches!(self, Self::WithoutMetadata | Self::WithoutType)
    }

    /// What status says of the copy at `key`, if it is not all that the sender asks for.
    pub(crate) fn shortfall(self, key: &Key, sender: &str) -> Option<Problem> {
        let what = match self {
            Self::All | Self::Exact => return None,
            Self::WithoutMetadata => "gets its data, but no labels or annotations",
            Self::WithoutType => {
                "is to have a type that is not built in, so it is neither made nor given that type, labels or annotations"
            }
        };
        let entry = format!("{sender}/{}/{}", key.kind.name().to_lowercase(), key.name);
        let message = format!(
            "{key} {what}. That takes consent which names it: {entry} in the namespace's annotation {}, or in --accept-from",
            annotations::ACCEPT_FROM
        );
        Some(Problem::new(reasons::CONSENT_TOO_BROAD, message))
    }
}
