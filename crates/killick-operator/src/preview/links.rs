//! For `killick diff`: the ServiceAccounts that an edit would give a pull secret, or take one from.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::forecast::access::PreviewError;
use super::forecast::planner::Planner;
use super::forecast::scene::Forecast;
use crate::client::query::Query;
use crate::client::requests::{self, JSON};
use crate::deliver::compact::Compact;
use crate::deliver::links::{Account, Linking, Verdict};
use crate::deliver::marks;
use crate::kinds::copy::accounts::{linking, unserved};
use crate::model::json::text;
use crate::model::location::Extent;
use crate::model::object::{DataKind, Key};
use crate::model::owner::OwnerId;
use crate::model::problem::Problem;
use crate::model::resource::Resource;

/// A change to one ServiceAccount's `imagePullSecrets`.
#[derive(Clone, PartialEq)]
pub struct Link {
    /// False if it loses the Secret.
    pub is_added: bool,
    /// The namespace of both.
    pub namespace: String,
    /// The ServiceAccount's name.
    pub account: String,
    /// The Secret's name.
    pub secret: String,
}

/// Each ServiceAccount, with its namespace and name.
pub(super) type Accounts = Vec<([String; 2], Account)>;

/// Empty unless an operator serves them.
pub(super) async fn accounts(planner: &Planner<'_>) -> Result<Accounts, PreviewError> {
    let (snapshot, mut all) = (planner.snapshot, Vec::new());
    let mut each = |item: &[u8]| {
        let names = |it: &Value| ["namespace", "name"].map(|field| text(&it["metadata"][field]).to_owned());
        all.extend(requests::parse(item).map(|manifest| (names(&manifest), Account::new(&manifest))));
    };
    if planner.operators.any_serves_accounts() {
        let path = Resource::SERVICE_ACCOUNTS.collection(&Extent::Everywhere);
        snapshot.allowed(
            snapshot.access.api.list(&path, &Query::default(), JSON, 500, &mut each).await,
            "serviceaccounts",
        )?;
    }
    Ok(all)
}

/// What the owner's links would lack in order to work.
pub(super) fn problem(planner: &Planner<'_>, forecast: &Forecast, owner: &OwnerId) -> Option<Problem> {
    let planned = forecast.plans.get(owner)?;
    let (linking, problem) = linking(&planned.object, &planned.plan)?;
    if planner.operators.get(planned.operator).serves_accounts() { problem } else { unserved(&linking) }
}

/// By the owner of the copy.
pub(super) fn links(planner: &Planner<'_>, forecast: &Forecast, accounts: &Accounts) -> BTreeMap<OwnerId, Vec<Link>> {
    let served = forecast.plans.iter().filter(|(_, it)| planner.operators.get(it.operator).serves_accounts());
    let rules: BTreeMap<_, Linking> =
        served.filter_map(|(id, it)| Some((id, linking(&it.object, &it.plan)?.0))).collect();
    let (rehearsed, mut links) = (&forecast.rehearsed, BTreeMap::<_, Vec<_>>::new());
    for ([namespace, name], account) in accounts {
        let wanted =
            rules.values().filter(|rule| rule.verdict(name, &rule.name) == Verdict::Add).map(|rule| &rule.name);
        for secret in wanted.chain(&account.added).collect::<BTreeSet<_>>() {
            let key = Key::within(DataKind::Secret, namespace, secret);
            let holder = |copy: &Compact| marks::owner_of(&key, copy.metadata());
            let (owner, is_removed) = match rehearsed.written.get(&key) {
                Some((writer, None)) => (Some(writer.clone()), true),
                Some((_, Some(copy))) => (holder(copy), false),
                None => (planner.snapshot.known(&key).as_ref().and_then(holder), false),
            };
            let Some(owner) = owner else { continue };
            let by_rule = rules.get(&owner).map_or(Verdict::Leave, |rule| rule.verdict(name, secret));
            let verdict = if is_removed { Verdict::Remove } else { by_rule };
            if account.needs(secret, verdict) {
                let [namespace, account, secret] = [namespace, name, secret].map(String::clone);
                links.entry(owner).or_default().push(Link {
                    is_added: verdict == Verdict::Add,
                    namespace,
                    account,
                    secret,
                });
            }
        }
    }
    links
}
