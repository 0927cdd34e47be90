//! Reads a template's inputs from the cluster, and watches them for changes.

use std::any::Any;
use std::sync::Arc;

use killick_api::kinds::group;
use killick_api::{InputRef, reasons, selector};
use serde_json::Value;

use super::account::Account;
use super::discovery::Discovery;
use super::handles::Handles;
use super::watcher::{ANY_KIND, Watcher};
use crate::client::error::ApiError;
use crate::client::query::Query;
use crate::client::requests::{self, ApiClient, JSON};
use crate::inputs::failure::{Failure, MissingRight, RoleScope};
use crate::inputs::lookup::{Lookup, Matches, core_kind, name_of};
use crate::inputs::triggers::Subscription;
use crate::model::location::Location;
use crate::model::locked::Locked;
use crate::model::object::{DataKind, Key};
use crate::model::resource::Resource;

/// Keeps alive the tokens, watches and discovery results that one plan used. Each is dropped once no plan holds it.
pub(super) type Holdings = Locked<Vec<Arc<dyn Any + Send + Sync>>>;

pub(super) struct Reader<'a> {
    pub(super) handles: &'a Handles,
    /// The owner's subscription to the operator's own watches.
    pub(super) subscription: &'a Subscription,
    pub(super) holdings: &'a Holdings,
}

/// Where an input is read.
struct Place<'a> {
    lookup: &'a Lookup,
    resource: Resource,
    location: Location,
}

impl Reader<'_> {
    pub(super) async fn find(&self, lookup: &Lookup) -> Result<Matches, Box<Failure>> {
        let (operator, home) = (&self.handles.api, &lookup.owner.location);
        let account = lookup.account.as_ref().map(|name| {
            let key = [home.stored().to_owned(), name.clone()];
            self.hold(self.handles.accounts.get(key, || Account::new(operator, home.stored(), name)))
        });
        let Some(place) = self.place(lookup).await? else {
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

        let mut session = account.session().await.map_err(|error| no_token(lookup, &account, &error))?;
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
            session = account.session().await.map_err(|error| no_token(lookup, &account, &error))?;
            found = place.read(&session.api, &subscriptions, kind).await;
        }
        // A failed read returns before its watches are held. They are dropped, so once RBAC allows the read, new ones
        // start at once and do not wait out a back-off.
        let matches = found.map_err(|error| place.refused(&error, &account, followed.is_some()))?;
        self.hold(Arc::new((watchers, own)));
        Ok(Matches { unwatched: !works, ..matches })
    }

    fn hold<T: Any + Send + Sync>(&self, shared: Arc<T>) -> Arc<T> {
        self.holdings.lock().push(shared.clone());
        shared
    }

    async fn place<'a>(&self, lookup: &'a Lookup) -> Result<Option<Place<'a>>, Box<Failure>> {
        let InputRef { api_version, kind, .. } = &lookup.input.ref_;
        let found = match core_kind(&lookup.input.ref_) {
            Some(kind) => Some((Resource::new("v1", kind.plural()), true)),
            None => {
                let discovery = self.hold(self.handles.discoveries.get(api_version.clone(), Discovery::default));
                discovery.find(&self.handles.api, api_version, kind).await.map_err(|error| {
                    lookup
                        .fails(reasons::INPUT_UNREADABLE, format!("cannot learn the kinds of {api_version}: {error}"))
                        .transient()
                })?
            }
        };
        let location = |namespaced| if namespaced { Location::within(&lookup.namespace) } else { Location::Cluster };
        Ok(found.map(|(resource, namespaced)| Place { lookup, resource, location: location(namespaced) }))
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
            let start = || Watcher::start(&self.handles.tasks, account.clone(), collection.clone(), query);
            let watcher = self.handles.watchers.get(key, start);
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

impl Place<'_> {
    /// Subscribes to the input and reads it. Of `subscriptions`, only the last can belong to a working watch. The
    /// others are for watches that failed, and wake the template if one of those starts to work.
    async fn read(
        &self,
        api: &ApiClient,
        subscriptions: &[&Subscription],
        kind: DataKind,
    ) -> Result<Matches, ApiError> {
        let mut matches = Matches { cluster_scoped: self.location == Location::Cluster, ..Matches::default() };
        let Some(name) = &self.lookup.name else {
            let labels = self.lookup.input.ref_.selector.clone().unwrap_or_default();
            let list = self.list(api, &mut matches);
            match subscriptions.last() {
                Some(subscription) => subscription.selection(kind, &self.location, &labels, list).await?,
                None => list.await?.0,
            }
            return Ok(matches);
        };
        subscriptions.iter().for_each(|subscription| subscription.object(Key::new(kind, &self.location, name)));
        if self.lookup.is_search() {
            self.list(api, &mut matches).await?;
        } else if let Some(object) = api.get(self.resource.object(&self.location, name)).await? {
            matches.push(self.lookup, object);
        }
        Ok(matches)
    }

    /// Lists the input into `matches`. Returns the names of all listed objects, as [`Subscription::selection`] needs
    /// them.
    async fn list(&self, api: &ApiClient, matches: &mut Matches) -> Result<((), Vec<String>), ApiError> {
        let InputRef { selector, field_selector, .. } = &self.lookup.input.ref_;
        let labels = selector.as_ref().map(selector::to_query).transpose().map_err(ApiError::unanswered)?;
        let fields: Vec<_> = self.name_selector().into_iter().chain(field_selector.clone()).collect();
        let query = Query::labels(&labels.unwrap_or_default()).with("fieldSelector", &fields.join(","));
        let (mut names, mut damaged) = (Vec::new(), None);
        let mut each = |item: &[u8]| match requests::parse::<Value>(item) {
            Ok(object) => {
                names.push(name_of(&object).to_owned());
                matches.push(self.lookup, object);
            }
            Err(error) => damaged = Some(error),
        };
        match api.list(&self.resource.collection(&self.location.extent()), &query, JSON, 50, &mut each).await {
            Err(error) if error.code == 404 => matches.unknown_kind = true,
            listed => drop(listed?),
        }
        damaged.map_or(Ok(((), names)), Err)
    }

    fn name_selector(&self) -> Option<String> {
        let escaped = self.lookup.name.as_ref()?.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\=");
        Some(format!("metadata.name={escaped}"))
    }

    /// `is_followed` says that the operator's own watch shows changes there, so the account needs no right to watch.
    fn refused(&self, error: &ApiError, account: &Account, is_followed: bool) -> Box<Failure> {
        if error.code != 403 {
            return self.unreadable(error);
        }
        let why = format!("reading {} is forbidden to ServiceAccount {}", self.describe(), account.name);
        let mut failure = self.lookup.fails(reasons::INPUT_FORBIDDEN, why).transient();
        let InputRef { api_version, namespace, name, .. } = &self.lookup.input.ref_;
        let namespace = namespace.as_ref().unwrap_or(&account.namespace).clone();
        failure.missing_right = Some(MissingRight {
            scope: if self.location == Location::Cluster {
                RoleScope::Cluster
            } else {
                RoleScope::Namespace(namespace)
            },
            group: group(api_version).to_owned(),
            resource: self.resource.plural.to_string(),
            name: name.clone().filter(|name| Some(name) == self.lookup.name.as_ref()),
            verbs: [self.verb()].into_iter().chain((!is_followed).then_some("watch")).collect(),
        });
        failure
    }

    /// The server's own words quote the name and the namespace, which may be an input's value.
    fn unreadable(&self, error: &ApiError) -> Box<Failure> {
        let may_quote = self.lookup.is_literal() || error.code == 0;
        let cause = if may_quote { error.to_string() } else { format!("the API server answered {}", error.code) };
        let why = format!("cannot {} {}: {cause}", self.verb(), self.describe());
        self.lookup.fails(reasons::INPUT_UNREADABLE, why).transient()
    }

    fn describe(&self) -> String {
        self.lookup.describe(self.location == Location::Cluster)
    }

    fn verb(&self) -> &'static str {
        if self.lookup.is_search() { "list" } else { "get" }
    }
}

fn no_token(lookup: &Lookup, account: &Account, error: &ApiError) -> Box<Failure> {
    let name = &account.name;
    let failure = match error.code {
        404 => lookup.fails(
            reasons::SERVICE_ACCOUNT_NOT_FOUND,
            format!("ServiceAccount {name} was not found. Create it, or correct serviceAccountName"),
        ),
        _ => lookup.fails(reasons::TOKEN_REFUSED, format!("cannot get a token of ServiceAccount {name}: {error}")),
    };
    failure.transient()
}
