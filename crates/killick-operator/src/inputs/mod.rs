//! Where a plan's inputs come from: the cluster, or files.

pub(crate) mod failure;
pub(crate) mod files;
pub(crate) mod live;
pub(crate) mod lookup;
pub(crate) mod triggers;

use std::sync::Arc;

use killick_api::selector::{self, LabelSelector};

use self::files::Files;
use self::triggers::Subscription;
use crate::client::error::ApiError;
use crate::client::query::Query;
use crate::client::requests::{self, JSON};
use crate::engine::term::Term;
use crate::model::object::{DataKind, Key, Object};
use crate::model::problem::Problem;

/// A plan with this reason is tried again on a timer, since no event tells when a read would succeed.
pub(crate) const UNREADABLE: &str = "SourceUnreadable";

/// Reads with the operator's own rights. On a cluster, whatever is read is followed.
#[derive(Clone, Copy)]
pub(crate) enum Inputs<'a> {
    Live(&'a Arc<Term>, &'a Subscription),
    Files(&'a Files),
}

impl Inputs<'_> {
    pub(crate) async fn get(self, key: &Key) -> Result<Option<Object>, Problem> {
        match self {
            Self::Live(term, subscription) => {
                // Subscribed only after the wait, or the first list would wake every reader for nothing.
                let resource = term.deliverer.availability(key.kind, &key.namespace).await;
                subscription.object(key.clone());
                let path = resource?.object(&key.namespace, &key.name);
                term.replica.api.get(path).await.map_err(|error| unreadable(key, &error))
            }
            Self::Files(files) => files.object(key),
        }
    }

    /// In the order of their names. `signer` narrows ClusterTrustBundles, and is otherwise empty.
    pub(crate) async fn list(
        self,
        kind: DataKind,
        namespace: &str,
        selector: &LabelSelector,
        signer: &str,
    ) -> Result<Vec<Object>, Problem> {
        let labels = selector::to_query(selector).map_err(|error| Problem::new("InvalidSpec", error.to_string()))?;
        let mut found = match self {
            Self::Live(term, subscription) => {
                let resource = term.deliverer.availability(kind, namespace).await;
                let list = async {
                    let fields = if signer.is_empty() { String::new() } else { format!("spec.signerName={signer}") };
                    let query = Query::labels(&labels).with("fieldSelector", &fields);
                    let (path, mut items) = (resource?.collection(namespace), Vec::new());
                    let mut each = |item: &[u8]| items.push(requests::parse::<Object>(item));
                    let listed = term.replica.api.list(&path, &query, JSON, 50, &mut each).await;
                    let items: Result<Vec<_>, _> = listed.and_then(|_| items.into_iter().collect());
                    let items = items.map_err(|error| unreadable(&path, &error))?;
                    let names = items.iter().map(|item| item.name.clone()).collect();
                    Ok::<_, Problem>((items, names))
                };
                subscription.selection(kind, namespace, selector, list).await?
            }
            Self::Files(files) => files.objects(kind, namespace, selector)?,
        };
        found.retain(|object| signer.is_empty() || object.body.type_or_signer == signer);
        found.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(found)
    }
}

fn unreadable(what: &dyn std::fmt::Display, error: &ApiError) -> Problem {
    Problem::new(UNREADABLE, format!("cannot read {what}: {error}. It is tried again"))
}
