//! An index of the webhook configurations, CRDs and APIServices that ask for a CA with an annotation. It watches only
//! metadata, and keeps only names.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Weak};

use killick_api::kinds::OwnerKind;
use killick_api::{annotations, labels, syntax};
use killick_keeper::{Kind, Target};
use tokio::sync::{Notify, watch};

use super::replica::Replica;
use crate::client::query::Query;
use crate::client::requests;
use crate::client::watch::{Detail, Event, Watch};
use crate::model::location::{Extent, Location};
use crate::model::locked::Locked;
use crate::model::object::{DataKind, Key, Object};
use crate::model::owner::OwnerId;
use crate::model::resource::Resource;
use crate::telemetry::health::WatchHealth;

/// Whose CA a target asks for.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Source {
    Certificate(OwnerId),
    Secret(Key),
}

#[derive(Default)]
pub(crate) struct Index {
    state: Locked<State>,
    listed: watch::Sender<BTreeSet<Kind>>,
    /// Notified when [`Index::take_changed`] has something to return.
    pub(crate) changed: Notify,
}

#[derive(Default)]
struct State {
    /// Each target's source, and its own UID.
    asks: BTreeMap<Target, (Source, String)>,
    subscribers: BTreeMap<OwnerId, Weak<Notify>>,
    changed: BTreeSet<Source>,
}

impl Index {
    /// Watches the four kinds of target. With `leading`, the watches count towards the replica's health, and a
    /// WebhookCertificate hears of changes by subscribing. All other changes are collected for [`Index::take_changed`].
    pub(crate) async fn follow(self: Arc<Self>, replica: Arc<Replica>, leading: bool) {
        futures::future::join_all(Kind::ALL.map(|kind| self.follow_kind(&replica, kind, leading))).await;
    }

    /// The objects that ask for this source's CA. Waits until all four kinds are listed, because a rotation that
    /// missed a target would leave it trusting only the old CA.
    pub(crate) async fn targets(&self, source: &Source) -> Vec<Target> {
        drop(self.listed.subscribe().wait_for(|listed| listed.len() == Kind::ALL.len()).await);
        let state = self.state.lock();
        state.asks.iter().filter(|(_, (asked, _))| asked == source).map(|(target, _)| target.clone()).collect()
    }

    pub(crate) fn uid(&self, target: &Target) -> Option<String> {
        self.state.lock().asks.get(target).map(|(_, uid)| uid.clone())
    }

    /// Notifies `wake` whenever a target of the certificate appears, changes or goes.
    pub(crate) fn subscribe(&self, certificate: &OwnerId, wake: &Arc<Notify>) {
        let subscribers = &mut self.state.lock().subscribers;
        if subscribers.insert(certificate.clone(), Arc::downgrade(wake)).is_none() {
            subscribers.retain(|_, wake| wake.strong_count() > 0);
        }
    }

    pub(crate) fn take_changed(&self) -> BTreeSet<Source> {
        std::mem::take(&mut self.state.lock().changed)
    }

    async fn follow_kind(&self, replica: &Replica, kind: Kind, leading: bool) {
        let resource = kind.resource();
        let path = Resource { api_version: resource.api_version.into(), plural: resource.plural.into() }
            .collection(&Extent::Everywhere);
        let health = if leading { replica.health.of_watch(&path) } else { WatchHealth::default() };
        let mut unlisted = BTreeSet::new();
        let mut take = |event: Event<'_>| match event {
            Event::Listing => {
                unlisted = self.state.lock().asks.keys().filter(|target| target.kind == kind).cloned().collect();
            }
            Event::Complete => {
                std::mem::take(&mut unlisted).into_iter().for_each(|target| self.set(target, None, leading));
                self.listed.send_modify(|listed| listed.extend([kind]));
            }
            Event::Listed { json, .. } | Event::Changed(json) | Event::Deleted(json) => {
                let Ok(object) = requests::parse::<Object>(json) else { return };
                let asked =
                    asked_by(&object, replica.settings.instance()).filter(|_| !matches!(event, Event::Deleted(_)));
                let target = Target { kind, name: object.name };
                unlisted.remove(&target);
                self.set(target, asked.map(|source| (source, object.uid)), leading);
            }
        };
        Watch::new(path, Query::default(), Detail::Metadata).run(&replica.api, &health, &mut take).await;
    }

    fn set(&self, target: Target, asked: Option<(Source, String)>, leading: bool) {
        let mut state = self.state.lock();
        let before = match asked.clone() {
            Some(asked) => state.asks.insert(target, asked),
            None => state.asks.remove(&target),
        };
        for (source, _) in before.into_iter().chain(asked) {
            match source {
                Source::Certificate(id) if leading => {
                    state.subscribers.get(&id).and_then(Weak::upgrade).inspect(|wake| wake.notify_one());
                }
                source => {
                    state.changed.insert(source);
                    self.changed.notify_one();
                }
            }
        }
    }
}

/// A WebhookCertificate says itself which instance serves it. A Secret is not killick's, so there the target says it.
fn asked_by(object: &Object, instance: Option<&str>) -> Option<Source> {
    if let Some(reference) = object.metadata.annotation(annotations::INJECT_CA_FROM) {
        let (namespace, name) = syntax::qualified_name(reference)?;
        return Some(Source::Certificate(OwnerId::new(
            OwnerKind::WebhookCertificate,
            &Location::within(namespace),
            name,
        )));
    }
    let (namespace, name) = syntax::qualified_name(object.metadata.annotation(annotations::INJECT_CA_FROM_SECRET)?)?;
    (object.metadata.label(labels::INSTANCE) == instance)
        .then(|| Source::Secret(Key::within(DataKind::Secret, namespace, name)))
}
