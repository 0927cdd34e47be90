//! Builds API server paths. Names are escaped, so that one from a user's spec cannot address another object.

use std::borrow::Cow;

use killick_api::kinds::OwnerKind;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::location::{Extent, Location};

/// The API versions in which Kubernetes has served ClusterTrustBundle, newest first. Their payloads are the same.
pub(crate) const TRUST_BUNDLE_VERSIONS: [&str; 3] =
    ["certificates.k8s.io/v1", "certificates.k8s.io/v1beta1", "certificates.k8s.io/v1alpha1"];
pub(crate) const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

/// A collection that the API server serves.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Resource {
    pub(crate) api_version: Cow<'static, str>,
    pub(crate) plural: Cow<'static, str>,
}

impl Resource {
    pub(crate) const NAMESPACES: Self = Self::new("v1", "namespaces");

    pub(crate) const SERVICE_ACCOUNTS: Self = Self::new("v1", "serviceaccounts");

    pub(crate) const fn new(api_version: &'static str, plural: &'static str) -> Self {
        Self { api_version: Cow::Borrowed(api_version), plural: Cow::Borrowed(plural) }
    }

    pub(crate) fn of(kind: OwnerKind) -> Self {
        Self::new(kind.row().api_version, kind.row().plural)
    }

    pub(crate) fn collection(&self, extent: &Extent) -> String {
        let root = match self.api_version.split_once('/') {
            Some((group, version)) => format!("/apis/{}/{}", segment(group), segment(version)),
            None => format!("/api/{}", segment(&self.api_version)),
        };
        match extent {
            Extent::Everywhere => format!("{root}/{}", segment(&self.plural)),
            Extent::Namespace(namespace) => {
                format!("{root}/namespaces/{}/{}", segment(namespace), segment(&self.plural))
            }
        }
    }

    pub(crate) fn object(&self, location: &Location, name: &str) -> String {
        format!("{}/{}", self.collection(&location.extent()), segment(name))
    }
}

/// Escapes one path segment. The API server decodes a path before it splits it, so with ordinary escaping `a/b`, `..`
/// or an empty name would still address something else. These are given a `%` that survives the decoding, and no
/// object's name can contain one.
fn segment(text: &str) -> String {
    match text {
        "" | "." | ".." => format!("%25{text}"),
        _ => utf8_percent_encode(&text.replace('/', "%2F"), ESCAPED).to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_addresses_one_object_whatever_it_holds() {
        let secrets = Resource::new("v1", "secrets");
        assert_eq!(secrets.object(&Location::within("a"), "b.c"), "/api/v1/namespaces/a/secrets/b.c");
        assert_eq!(
            secrets.object(&Location::within(".."), "../b?watch=1"),
            "/api/v1/namespaces/%25../secrets/..%252Fb%3Fwatch%3D1"
        );
        assert_eq!(secrets.object(&Location::within("a"), ""), "/api/v1/namespaces/a/secrets/%25");
        assert_eq!(secrets.collection(&Location::within("").extent()), "/api/v1/namespaces/%25/secrets");
    }
}
