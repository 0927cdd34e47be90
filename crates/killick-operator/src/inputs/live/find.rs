//! Reads a template's inputs from the cluster, and watches them for changes.

use std::any::Any;
use std::sync::Arc;

use killick_api::reasons;

use super::account::Account;
use super::discovery::Discovery;
use super::handles::Handles;
use super::place::{Place, no_token};
use super::watcher::{ANY_KIND, Watcher};
use crate::client::query::Query;
use crate::client::requests::ApiClient;
use crate::inputs::failure::Failure;
use crate::inputs::lookup::{Lookup, Matches, core_kind};
use crate::inputs::triggers::Subscription;
use crate::model::locked::Locked;
use crate::model::object::DataKind;

/// Keeps alive the tokens, watches and discovery results that one plan used. Each is dropped once no plan holds it.
pub(super) type Holdings = Locked<Vec<Arc<dyn Any + Send + Sync>>>;

pub(super) struct Reader<'a> {
    pub(super) handles: &'a Handles,
    /// With the operator's own rights.
    pub(super) api: &'a ApiClient,
    /// The owner's subscription to the operator's own watches.
    pub(super) subscription: &'a Subscription,
    pub(super) holdings: &'a Holdings,
}

impl Reader<'_> {
    pub(super) async fn find(&self, lookup: &Lookup) -> Result<Matches, Box<Failure>> {
        let (operator, home) = (self.api, &lookup.owner.location);
        let account = lookup.account.as_ref().map(|name| {
            let key = [home.stored().to_owned(), name.clone()];
            self.hold(self.handles.accounts.get(key, || Account::new(operator, home.stored(), name)))
        });
        let key = [home.stored().to_owned(), lookup.input.ref_.api_version.clone()];
        let discovery = self.hold(self.handles.discoveries.get(key, Discovery::default));
        let Some(place) = Place::of(lookup, operator, &discovery).await? else {
            return Ok(Matches { unknown_kind: true, ..Matches::default() });
        };
        let followed = self.followed_kind(&place);
        let Some(account) = account else {
            // With no ServiceAccount, a template may read only Secrets in its own namespace. Validation enforces that
            // already. It is checked again because this read uses the operator's rights, which cover every Secret.
            if !lookup.is_secret() || place.location != *home {
                return Err(lookup.fails(reasons::INVALID_SPEC, "this input needs serviceAccountName".into()));
            }
            let _ = self.handles.deliverer.availability(DataKind::Secret, home).await;
            let found = place.read(operator, &[self.subscription], DataKind::Secret).await;
            return found.map_err(|error| place.unreadable(&error));
        };

        let mut session = account.session().await.map_err(|error| no_token(lookup, &error))?;
        let (watchers, works) = match followed {
            Some(kind) => (Vec::new(), self.handles.deliverer.availability(kind, &place.location).await.is_ok()),
            None => self.watchers(&account, &place).await,
        };
        let own: Vec<_> = watchers.iter().map(|watcher| self.subscribe(watcher)).collect();
        let subscriptions: Vec<_> = followed.map_or_else(|| own.iter().collect(), |_| vec![self.subscription]);
        let kind = followed.unwrap_or(ANY_KIND);
        let mut found = place.read(&session.api, &subscriptions, kind).await;
        if found.as_ref().is_err_and(|error| error.code == 401) {
            account.forget(&session).await;
            session = account.session().await.map_err(|error| no_token(lookup, &error))?;
            found = place.read(&session.api, &subscriptions, kind).await;
        }
        // A failed read returns before its watches are held. They are dropped, so once RBAC allows the read, new ones
        // start at once and do not wait out a back-off.
        let matches = found.map_err(|error| place.refused(&error, followed.is_some()))?;
        self.hold(Arc::new((watchers, own)));
        Ok(Matches { unwatched: !works, ..matches })
    }

    fn hold<T: Any + Send + Sync>(&self, shared: Arc<T>) -> Arc<T> {
        self.holdings.lock().push(shared.clone());
        shared
    }

    /// The input's kind, if it is a Secret or ConfigMap that the operator's own watches cover. It then needs no other
    /// watch.
    fn followed_kind(&self, place: &Place<'_>) -> Option<DataKind> {
        core_kind(&place.lookup.input.ref_)
            .filter(|_| self.handles.watched.iter().any(|extent| extent.covers(&place.location)))
    }

    /// Starts or reuses watches with the ServiceAccount's rights, and says whether one works. It tries the whole
    /// collection first, since all of the account's templates can share that watch. Then it tries the input's name
    /// alone, which is all that a Role with `resourceNames` allows.
    async fn watchers(&self, account: &Arc<Account>, place: &Place<'_>) -> (Vec<Arc<Watcher>>, bool) {
        let collection = place.resource.collection(&place.location.extent());
        let by_name = place.name_selector().map(|name| Query::default().with("fieldSelector", &name));
        let mut watchers = Vec::new();
        for query in [Query::default()].into_iter().chain(by_name) {
            let key = [account.namespace.clone(), account.name.clone(), query.on(&collection)];
            let start = || {
                let permit = self.handles.watch_budget.take(&account.namespace)?;
                Some(Watcher::start(&self.handles.tasks, account.clone(), collection.clone(), query, permit))
            };
            let Some(watcher) = self.handles.watchers.try_get(key, start) else { continue };
            let works = watcher.works().await;
            watchers.push(watcher);
            if works {
                return (watchers, true);
            }
        }
        (watchers, false)
    }

    fn subscribe(&self, watcher: &Watcher) -> Subscription {
        let mut subscription = watcher.triggers.subscribe();
        subscription.wake = self.subscription.wake.clone();
        subscription
    }
}
