//! Where one of a template's inputs is in the cluster, and the requests that read it.

use std::collections::BTreeSet;

use killick_api::kinds::group;
use killick_api::{InputRef, reasons, selector};
use serde_json::value::RawValue;

use super::discovery::Discovery;
use crate::client::error::ApiError;
use crate::client::query::Query;
use crate::client::requests::{self, ApiClient, JSON};
use crate::inputs::failure::{Failure, MissingRight, RoleScope};
use crate::inputs::lookup::{Header, Lookup, Matches, core_kind};
use crate::inputs::triggers::Subscription;
use crate::model::location::Location;
use crate::model::object::{DataKind, Key};
use crate::model::resource::Resource;

pub(crate) struct Place<'a> {
    pub(super) lookup: &'a Lookup,
    pub(super) resource: Resource,
    pub(crate) location: Location,
    /// The names of objects that count as absent.
    pub(crate) hidden: BTreeSet<String>,
}

impl<'a> Place<'a> {
    /// `None` if the cluster does not have the kind. `discovery` is that of the input's `apiVersion`.
    pub(crate) async fn of(
        lookup: &'a Lookup,
        api: &ApiClient,
        discovery: &Discovery,
    ) -> Result<Option<Self>, Box<Failure>> {
        let InputRef { api_version, kind, .. } = &lookup.input.ref_;
        let found = match core_kind(&lookup.input.ref_) {
            Some(kind) => Some((Resource::new("v1", kind.plural()), true)),
            None => discovery.find(api, api_version, kind).await.map_err(|error| {
                let why = format!("cannot learn the kinds of {api_version}: {error}");
                lookup.fails(reasons::INPUT_UNREADABLE, why).transient()
            })?,
        };
        let location = |namespaced| if namespaced { Location::within(&lookup.namespace) } else { Location::Cluster };
        Ok(found.map(|(resource, namespaced)| Self {
            lookup,
            resource,
            location: location(namespaced),
            hidden: BTreeSet::new(),
        }))
    }

    /// Subscribes to the input and reads it. Of `subscriptions`, only the last can belong to a working watch. The
    /// others are for watches that failed, and wake the template if one of those starts to work.
    pub(crate) async fn read(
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
        } else if let Some(json) = api.get::<Box<RawValue>>(self.resource.object(&self.location, name)).await? {
            self.take(&mut matches, json.get().as_bytes())?;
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
        let mut each = |item: &[u8]| match self.take(matches, item) {
            Ok(name) => names.push(name),
            Err(error) => damaged = Some(error),
        };
        match api.list(&self.resource.collection(&self.location.extent()), &query, JSON, 50, &mut each).await {
            Err(error) if error.code == 404 => matches.unknown_kind = true,
            listed => drop(listed?),
        }
        damaged.map_or(Ok(((), names)), Err)
    }

    /// Returns the object's name.
    fn take(&self, matches: &mut Matches, json: &[u8]) -> Result<String, ApiError> {
        let header: Header = requests::parse(json)?;
        if !self.hidden.contains(header.name()) {
            matches.push(self.lookup, &header, || requests::parse(json).ok());
        }
        Ok(header.name().to_owned())
    }

    pub(super) fn name_selector(&self) -> Option<String> {
        self.lookup.name.as_deref().map(Query::name_field)
    }

    /// `is_followed` says that the operator's own watch shows changes there, so the account needs no right to watch.
    pub(crate) fn refused(&self, error: &ApiError, is_followed: bool) -> Box<Failure> {
        if error.code != 403 {
            return self.unreadable(error);
        }
        let account = self.lookup.account.as_deref().unwrap_or_default();
        let why = format!("reading {} is forbidden to ServiceAccount {account}", self.describe());
        let mut failure = self.lookup.fails(reasons::INPUT_FORBIDDEN, why).transient();
        let InputRef { api_version, namespace, name, .. } = &self.lookup.input.ref_;
        let namespace = namespace.as_deref().unwrap_or(self.lookup.owner.location.stored()).to_owned();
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
    pub(crate) fn unreadable(&self, error: &ApiError) -> Box<Failure> {
        let may_quote = self.lookup.is_literal() || error.code == 0;
        let cause = if may_quote { error.to_string() } else { format!("the API server answered {}", error.code) };
        let why = format!("cannot {} {}: {cause}", self.verb(), self.describe());
        self.lookup.fails(reasons::INPUT_UNREADABLE, why).transient()
    }

    pub(crate) fn describe(&self) -> String {
        self.lookup.describe(self.location == Location::Cluster)
    }

    fn verb(&self) -> &'static str {
        if self.lookup.is_search() { "list" } else { "get" }
    }
}

pub(crate) fn no_token(lookup: &Lookup, error: &ApiError) -> Box<Failure> {
    let name = lookup.account.as_deref().unwrap_or_default();
    let failure = match error.code {
        404 => lookup.fails(
            reasons::SERVICE_ACCOUNT_NOT_FOUND,
            format!("ServiceAccount {name} was not found. Create it, or correct serviceAccountName"),
        ),
        _ => lookup.fails(reasons::TOKEN_REFUSED, format!("cannot get a token of ServiceAccount {name}: {error}")),
    };
    failure.transient()
}
