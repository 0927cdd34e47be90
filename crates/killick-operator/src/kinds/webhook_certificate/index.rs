//! An index of the webhook configurations, CRDs and APIServices that name a WebhookCertificate in the annotation
//! `killick.dev/inject-ca-from`. It watches only metadata, and keeps only names.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Weak};

use killick_api::{annotations, syntax};
use killick_keeper::{Kind, Target};
use tokio::sync::{Notify, watch};

use super::spec::KIND;
use crate::client::query::Query;
use crate::client::requests;
use crate::client::watch::{Detail, Event, Watch};
use crate::engine::replica::Replica;
use crate::model::location::{Extent, Location};
use crate::model::locked::Locked;
use crate::model::object::Object;
use crate::model::owner::OwnerId;
use crate::model::resource::Resource;
use crate::telemetry::health::WatchHealth;

#[derive(Default)]
pub(super) struct Index {
    state: Locked<State>,
    listed: watch::Sender<BTreeSet<Kind>>,
    /// Notified when [`Index::take_changed`] has something to return.
    pub(super) changed: Notify,
}

#[derive(Default)]
struct State {
    asks: BTreeMap<Target, OwnerId>,
    subscribers: BTreeMap<OwnerId, Weak<Notify>>,
    changed: BTreeSet<OwnerId>,
}

impl Index {
    /// Watches the four kinds of target. With `leading`, the watches count towards the replica's health. Without it,
    /// changes are collected for [`Index::take_changed`].
    pub(super) async fn follow(self: Arc<Self>, replica: Arc<Replica>, leading: bool) {
        futures::future::join_all(Kind::ALL.map(|kind| self.follow_kind(&replica, kind, leading))).await;
    }

    /// The objects that ask for this certificate's CA. Waits until all four kinds are listed, because a rotation that
    /// missed a target would leave it trusting only the old CA.
    pub(super) async fn targets(&self, certificate: &OwnerId) -> Vec<Target> {
        drop(self.listed.subscribe().wait_for(|listed| listed.len() == Kind::ALL.len()).await);
        let state = self.state.lock();
        state.asks.iter().filter(|(_, asked)| *asked == certificate).map(|(target, _)| target.clone()).collect()
    }

    /// Notifies `wake` whenever a target of the certificate appears, changes or goes.
    pub(super) fn subscribe(&self, certificate: &OwnerId, wake: &Arc<Notify>) {
        let subscribers = &mut self.state.lock().subscribers;
        if subscribers.insert(certificate.clone(), Arc::downgrade(wake)).is_none() {
            subscribers.retain(|_, wake| wake.strong_count() > 0);
        }
    }

    pub(super) fn take_changed(&self) -> BTreeSet<OwnerId> {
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
            Event::Listed(json) | Event::Changed(json) | Event::Deleted(json) => {
                let Ok(object) = requests::parse::<Object>(json) else { return };
                let asked = asked_by(&object).filter(|_| !matches!(event, Event::Deleted(_)));
                let target = Target { kind, name: object.name };
                unlisted.remove(&target);
                self.set(target, asked, leading);
            }
        };
        Watch::new(path, Query::default(), Detail::Metadata).run(&replica.api, &health, &mut take).await;
    }

    fn set(&self, target: Target, asked: Option<OwnerId>, leading: bool) {
        let mut state = self.state.lock();
        let before = match asked.clone() {
            Some(asked) => state.asks.insert(target, asked),
            None => state.asks.remove(&target),
        };
        for certificate in before.into_iter().chain(asked) {
            if let Some(wake) = state.subscribers.get(&certificate).and_then(Weak::upgrade) {
                wake.notify_one();
            } else if !leading {
                state.changed.insert(certificate);
                self.changed.notify_one();
            }
        }
    }
}

fn asked_by(object: &Object) -> Option<OwnerId> {
    let (namespace, name) = object.metadata.annotation(annotations::INJECT_CA_FROM)?.split_once('/')?;
    [namespace, name]
        .into_iter()
        .all(syntax::is_object_name)
        .then(|| OwnerId::new(KIND, &Location::within(namespace), name))
}
