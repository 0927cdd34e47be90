//! What a placeholder asks for, in killick's annotation or in another tool's.

use killick_api::annotations::{FILL_FROM, SPEC_ANNOTATIONS};
use killick_api::dialect::{Dialect, reflector};
use killick_api::kinds::OwnerKind;
use killick_api::syntax::{is_dns_label, is_object_name};

use super::location::Location;
use super::object::{DataKind, Key, Metadata, listed};
use super::owner::OwnerId;

#[derive(Clone, PartialEq)]
pub(crate) struct Request {
    /// `None` for killick's own annotation.
    pub(crate) dialect: Option<Dialect>,
    /// `None` if the annotation's value has the wrong form.
    pub(crate) owner: Option<OwnerId>,
}

impl Request {
    /// `None` if the object at `key` asks for nothing. killick's own annotation goes first.
    pub(crate) fn of(key: &Key, metadata: &Metadata) -> Option<Self> {
        let given = |annotation: &str| {
            let text = metadata.annotation(annotation).filter(|it| !it.trim().is_empty())?;
            // An annotation that an owner has put on its copy is not the receiver's wish.
            let is_the_owners = listed(metadata.annotation(SPEC_ANNOTATIONS)).any(|it| it == annotation);
            (!is_the_owners && key.kind != DataKind::ClusterTrustBundle).then_some(text)
        };
        if let Some(text) = given(FILL_FROM) {
            return Some(Self { dialect: None, owner: native(text, &key.location) });
        }
        let (dialect, text) = Dialect::ALL.into_iter().find_map(|it| Some((it, given(it.request())?)))?;
        let is_pushed =
            dialect == Dialect::Reflector && reflector::is_true(metadata.annotation(reflector::AUTO_REFLECTS));
        (!is_pushed).then(|| Self { dialect: Some(dialect), owner: source(dialect, key.kind, text) })
    }

    pub(crate) fn names(&self, owner: &OwnerId) -> bool {
        self.owner.as_ref() == Some(owner)
    }

    pub(crate) fn annotation(&self) -> &'static str {
        self.dialect.map_or(FILL_FROM, Dialect::request)
    }

    /// What the annotation's value must be.
    pub(crate) fn form(&self) -> &'static str {
        match self.dialect {
            Some(_) => "must be NAMESPACE/NAME of a source",
            None => "must be such as ClusterBundle/NAME or SyncedSecret/NAMESPACE/NAME",
        }
    }

    /// Why it is not served, in words that do not tell whether the owner exists.
    pub(crate) fn refusal(&self, owner: &OwnerId) -> String {
        let offer = if self.dialect.is_some() { "allow it for" } else { "set target.onRequest for" };
        format!("{owner} does not fill it. That must exist, have data of this kind, and {offer} this namespace")
    }
}

/// The source whose push has made the object at `key`, going by reflector's marks. replicator's name none.
pub(crate) fn pushed_from(key: &Key, metadata: &Metadata) -> Option<OwnerId> {
    let text = metadata.annotation(reflector::REFLECTS)?;
    let source = source(Dialect::Reflector, key.kind, text)?;
    let is_pushed = reflector::is_true(metadata.annotation(reflector::AUTO_REFLECTS));
    (is_pushed && source.name == *key.name && source.location != key.location).then_some(source)
}

/// A namespaced owner whose namespace is left out is in the placeholder's own.
fn native(text: &str, here: &Location) -> Option<OwnerId> {
    let parts: Vec<_> = text.split('/').map(str::trim).collect();
    let kind = OwnerKind::named(parts[0]).into_iter().find(|kind| kind.is_native() && kind.row().fans_out)?;
    let (location, name) = match (kind.row().namespaced, &parts[1..]) {
        (false, [name]) => (Location::Cluster, name),
        (true, [name]) => (here.clone(), name),
        (true, [namespace, name]) if is_dns_label(namespace) => (Location::within(namespace), name),
        _ => return None,
    };
    is_object_name(name).then(|| OwnerId::new(kind, &location, name))
}

fn source(dialect: Dialect, kind: DataKind, text: &str) -> Option<OwnerId> {
    let (namespace, name) = if dialect == Dialect::Reflector { text.trim() } else { text }.split_once('/')?;
    let kind =
        OwnerKind::annotated(dialect, kind.name()).filter(|_| is_dns_label(namespace) && is_object_name(name))?;
    Some(OwnerId::new(kind, &Location::within(namespace), name))
}

#[cfg(test)]
mod tests {
    use killick_api::dialect::replicator;

    use super::*;

    #[test]
    fn a_request_names_its_owner_as_people_type_it() {
        let reflected = "Secret.reflector.v1.k8s.emberstack.com a/b";
        for (annotation, text, owner) in [
            (FILL_FROM, "SyncedSecret/a/b", Some("SyncedSecret a/b")),
            (FILL_FROM, " syncedsecret / a / b\r\n", Some("SyncedSecret a/b")),
            (FILL_FROM, "kss/b", Some("SyncedSecret here/b")),
            (FILL_FROM, "clustersecret/b", Some("ClusterSecret b")),
            (FILL_FROM, "ClusterSecret/a/b", None),
            (FILL_FROM, "SecretTemplate/a/b", None),
            (FILL_FROM, "Secret/a/b", None),
            (FILL_FROM, "SyncedSecret/../b", None),
            (FILL_FROM, "b", None),
            (reflector::REFLECTS, " a/b ", Some(reflected)),
            (reflector::REFLECTS, "b", None),
            (replicator::FROM, "a/b", Some("Secret.replicator.v1.mittwald.de a/b")),
            (replicator::FROM, " a/b", None),
        ] {
            let metadata = Metadata { annotations: [(annotation.into(), text.into())].into(), ..Metadata::default() };
            let request = Request::of(&Key::within(DataKind::Secret, "here", "x"), &metadata).unwrap();
            assert_eq!(request.owner.map(|it| it.to_string()).as_deref(), owner, "{text:?}");
        }
    }
}
