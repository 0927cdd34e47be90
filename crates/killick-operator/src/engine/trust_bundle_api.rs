//! Finds the version in which the cluster serves ClusterTrustBundle, if any, and follows it as that changes.

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::APIResourceList;
use killick_api::reasons;

use super::feeds::Feed;
use super::term::Term;
use crate::client::error::ApiError;
use crate::client::requests::ApiClient;
use crate::client::watch::{Event, Watch};
use crate::deliver::{Availability, List};
use crate::model::location::Extent;
use crate::model::object::DataKind;
use crate::model::problem::Problem;
use crate::model::resource::{Resource, TRUST_BUNDLE_VERSIONS};

const KIND: DataKind = DataKind::ClusterTrustBundle;
const LOOK_AGAIN: Duration = Duration::from_secs(10);

pub(crate) fn follow(term: Arc<Term>) -> impl Future<Output = ()> {
    let health = term.replica.health.of_watch(KIND.plural());
    let mut awaited = Some(term.deliverer.await_list(List::Copies(KIND)));
    async move {
        let api = &term.replica.api;
        let mut current: Option<(Availability, Feed, Option<Watch>)> = None;
        loop {
            // The served versions change only when an API server restarts. That breaks the watch too, so it is enough
            // to run discovery again after each failure.
            let found = match discover(api).await {
                Ok(found) => found,
                Err(error) => {
                    tracing::warn!(%error, "cannot find out whether ClusterTrustBundle is served");
                    health.behind();
                    tokio::time::sleep(Duration::from_secs(1)).await;
                    continue;
                }
            };
            current.take_if(|(known, ..)| *known != found);
            let (_, feed, watch) = current.get_or_insert_with(|| {
                let mut feed = Feed::new(&term, KIND, &Extent::Everywhere, found.clone());
                let watch = found.as_ref().ok().map(|resource| feed.watch(resource));
                if watch.is_none() {
                    feed.take(Event::Complete);
                }
                (found, feed, watch)
            });
            // From here on the feed holds one of its own.
            drop(awaited.take());
            if let Some(watch) = watch {
                let error = watch.follow(api, &health, &mut |event| feed.take(event)).await;
                watch.recover(&error, &health).await;
            } else {
                health.current();
                tokio::time::sleep(LOOK_AGAIN).await;
            }
        }
    }
}

pub(crate) async fn discover(api: &ApiClient) -> Result<Availability, ApiError> {
    let mut lists = Vec::new();
    for api_version in TRUST_BUNDLE_VERSIONS {
        lists.extend(api.get::<APIResourceList>(format!("/apis/{api_version}")).await?);
    }
    Ok(newest(&lists))
}

/// The newest version that lists the resource `clustertrustbundles`. That a version exists is not enough: every cluster
/// serves `certificates.k8s.io/v1`, for CertificateSigningRequest.
fn newest(lists: &[APIResourceList]) -> Availability {
    let serves = |api_version: &&str| {
        let mut resources =
            lists.iter().filter(|list| list.group_version == *api_version).flat_map(|list| &list.resources);
        resources.any(|resource| resource.name == KIND.plural())
    };
    TRUST_BUNDLE_VERSIONS
        .into_iter()
        .find(serves)
        .map(|api_version| Resource::new(api_version, KIND.plural()))
        .ok_or_else(|| {
            Problem::new(
                reasons::CLUSTER_TRUST_BUNDLE_UNAVAILABLE,
                "the cluster does not serve ClusterTrustBundle. Start the API server with \
             --feature-gates=ClusterTrustBundle=true and --runtime-config=certificates.k8s.io/v1beta1=true \
             (v1alpha1 before Kubernetes 1.33)",
            )
        })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn chosen(served: &[(&str, &str)]) -> Option<String> {
        let list = |(version, name): &(&str, &str)| {
            let list = json!({"groupVersion": format!("certificates.k8s.io/{version}"), "resources": [{"name": name}]});
            serde_json::from_value(list).unwrap()
        };
        newest(&served.iter().map(list).collect::<Vec<_>>())
            .ok()
            .map(|resource| resource.collection(&Extent::Everywhere))
    }

    #[test]
    fn the_newest_version_that_has_the_resource_is_chosen() {
        let (requests, bundles) = ("certificatesigningrequests", "clustertrustbundles");
        let path = |version| Some(format!("/apis/certificates.k8s.io/{version}/clustertrustbundles"));
        assert_eq!(chosen(&[("v1", requests)]), None);
        assert_eq!(chosen(&[("v1", requests), ("v1alpha1", bundles)]), path("v1alpha1"));
        assert_eq!(chosen(&[("v1alpha1", bundles), ("v1beta1", bundles), ("v1", requests)]), path("v1beta1"));
        assert_eq!(chosen(&[("v1beta1", bundles), ("v1", bundles)]), path("v1"));
    }
}
