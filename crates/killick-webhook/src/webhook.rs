//! Describing a webhook, and running it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use k8s_openapi::api::admissionregistration::v1::{MutatingWebhookConfiguration, ValidatingWebhookConfiguration};
use killick_keeper::{Kind, Target};
use kube::Resource;
use kube::api::ApiResource;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::conversion::Conversions;
use crate::plan::{Plan, Settings};
use crate::review::Handler;
use crate::{Certificate, Entry, Error, Lifetimes, Metrics, Request, Verdict, admission, rbac, replica, server};

/// How much of a webhook's registration killick manages. Each level includes the ones before it.
///
/// Every level needs the right to patch webhook configurations, which is as strong as cluster-admin. Only at
/// [`CaBundle`](Self::CaBundle) can a policy narrow it, and [`Webhook::rbac`] includes one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Level {
    /// The Secret, and each `caBundle`.
    #[default]
    CaBundle,
    /// Also each entry's rules and path, in configurations that you install.
    Rules,
    /// The whole configurations, which killick creates with an ownerReference to the webhook's Namespace.
    Lifecycle,
}

/// A webhook behind one Service. Mistakes in its description are reported by the methods that return [`Error`].
#[must_use]
pub struct Webhook {
    settings: Settings,
    routes: HashMap<String, Handler>,
    conversions: Conversions,
    certificate: Certificate,
    metrics: Metrics,
    shutdown_delay: Duration,
}

impl Webhook {
    /// A webhook that the API server reaches through this Service, on port 443.
    pub fn new(namespace: &str, service: &str) -> Self {
        Self {
            settings: Settings::new(namespace, service),
            routes: HashMap::new(),
            conversions: Conversions::default(),
            certificate: Certificate::new(),
            metrics: Metrics::new(),
            shutdown_delay: Duration::from_secs(5),
        }
    }

    /// Sets the level.
    pub fn manage(mut self, level: Level) -> Self {
        self.settings.level = level;
        self
    }

    /// Sets the Service's port, for the entries of registered handlers.
    pub fn port(mut self, port: u16) -> Self {
        self.settings.port = port;
        self
    }

    /// Names the serving Secret, by default `SERVICE-tls`. The authority is kept in `NAME-ca`.
    pub fn secret(mut self, name: &str) -> Self {
        self.settings.secret = name.into();
        self
    }

    /// Sets how long certificates last and how long a rotation waits.
    pub fn lifetimes(mut self, lifetimes: Lifetimes) -> Self {
        self.settings.lifetimes = lifetimes;
        self
    }

    /// Takes over an existing serving Secret that no controller owns. At [`Level::Lifecycle`] it does the same for
    /// webhook configurations.
    pub fn adopt_existing(mut self) -> Self {
        self.settings.adopt = true;
        self
    }

    /// Lets the application's own leader election stand in for the Lease. It is asked before each write of rules.
    pub fn leader(mut self, is_leader: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        self.settings.leader = Some(Arc::new(is_leader));
        self
    }

    /// Sets how long [`serve`](Self::serve) still takes new connections once it is told to stop. The default is 5 s.
    pub fn shutdown_delay(mut self, delay: Duration) -> Self {
        self.shutdown_delay = delay;
        self
    }

    /// Names the two configurations that hold the registered handlers' entries, by default `SERVICE.NAMESPACE`.
    pub fn configuration_name(mut self, name: &str) -> Self {
        self.settings.configuration_name = name.into();
        self
    }

    /// Serves `/mutate/ENTRY`. The handler returns the object as it should be stored, or why it is refused.
    ///
    /// Only what the handler changed is patched, so fields that `K` lacks are kept.
    pub fn defaulting<K, F>(self, entry: Entry, handler: impl Fn(Request<K>) -> F + Send + Sync + 'static) -> Self
    where
        K: Resource<DynamicType = ()> + DeserializeOwned + Serialize + 'static,
        F: Future<Output = Result<K, String>> + Send + 'static,
    {
        let answer = |result: Result<K, String>| result.map(|object| (object, Verdict::allow())).map_err(Verdict::deny);
        let handler = admission::mutating(move |request| handler(request).map(answer));
        self.route(Kind::Mutating, "mutate", &entry, &ApiResource::erase::<K>(&()), handler)
    }

    /// As [`defaulting`](Self::defaulting), for any `resource` and any type, such as `DynamicObject`. The handler also
    /// gives a verdict, so it can warn and add audit annotations.
    pub fn mutating_for<T, F>(
        self,
        resource: &ApiResource,
        entry: Entry,
        handler: impl Fn(Request<T>) -> F + Send + Sync + 'static,
    ) -> Self
    where
        T: DeserializeOwned + Serialize + 'static,
        F: Future<Output = (T, Verdict)> + Send + 'static,
    {
        self.route(
            Kind::Mutating,
            "mutate",
            &entry,
            resource,
            admission::mutating(move |request| handler(request).map(Ok)),
        )
    }

    /// Serves `/validate/ENTRY`.
    pub fn validating<K, F>(self, entry: Entry, handler: impl Fn(Request<K>) -> F + Send + Sync + 'static) -> Self
    where
        K: Resource<DynamicType = ()> + DeserializeOwned + 'static,
        F: Future<Output = Verdict> + Send + 'static,
    {
        self.validating_for(&ApiResource::erase::<K>(&()), entry, handler)
    }

    /// As [`validating`](Self::validating), for any `resource` and any type, such as `DynamicObject`, or the `Scale` of an
    /// [`Entry::subresource`].
    pub fn validating_for<T, F>(
        self,
        resource: &ApiResource,
        entry: Entry,
        handler: impl Fn(Request<T>) -> F + Send + Sync + 'static,
    ) -> Self
    where
        T: DeserializeOwned + 'static,
        F: Future<Output = Verdict> + Send + 'static,
    {
        self.route(Kind::Validating, "validate", &entry, resource, admission::validating(handler))
    }

    /// Serves `/convert` for one version of a custom resource, and injects the CA into its CRD.
    ///
    /// Register each version but the hub; two such versions convert through the hub. A result with no name and no UID
    /// gets the metadata of its input.
    pub fn conversion<Spoke, Hub>(
        mut self,
        to_hub: impl Fn(Spoke) -> Result<Hub, String> + Send + Sync + 'static,
        from_hub: impl Fn(Hub) -> Result<Spoke, String> + Send + Sync + 'static,
    ) -> Self
    where
        Spoke: Resource<DynamicType = ()> + DeserializeOwned + Serialize,
        Hub: Resource<DynamicType = ()> + DeserializeOwned + Serialize,
    {
        self.conversions.add(to_hub, from_hub);
        self.crd(&format!("{}.{}", Hub::plural(&()), Hub::group(&())))
    }

    /// Adds a configuration whose entries a server of your own answers. At [`Level::CaBundle`] its name is enough.
    pub fn mutating_configuration(mut self, configuration: &MutatingWebhookConfiguration) -> Self {
        self.settings.given.push((Kind::Mutating, json!(configuration)));
        self
    }

    /// As [`mutating_configuration`](Self::mutating_configuration), for the other kind.
    pub fn validating_configuration(mut self, configuration: &ValidatingWebhookConfiguration) -> Self {
        self.settings.given.push((Kind::Validating, json!(configuration)));
        self
    }

    /// Injects the CA into this CRD's conversion webhook.
    pub fn crd(mut self, name: &str) -> Self {
        self.settings.others.insert(Target { kind: Kind::Crd, name: name.into() });
        self
    }

    /// Injects the CA into this APIService.
    pub fn api_service(mut self, name: &str) -> Self {
        self.settings.others.insert(Target { kind: Kind::ApiService, name: name.into() });
        self
    }

    /// The certificate, which is loaded once the webhook runs.
    pub fn certificate(&self) -> Certificate {
        self.certificate.clone()
    }

    /// The metrics, for a server of your own to show.
    pub fn metrics(&self) -> Metrics {
        self.metrics.clone()
    }

    /// The webhook configurations to install below [`Level::Lifecycle`], with no `caBundle`.
    pub fn configurations(&self) -> Result<Vec<Value>, Error> {
        let wanted = Plan::new(&self.settings)?.configurations.into_iter();
        Ok(wanted.filter(|wanted| !wanted.entries.is_empty()).map(|wanted| wanted.manifest()).collect())
    }

    /// The least rights for this level, bound to a ServiceAccount of the webhook's namespace.
    ///
    /// At [`Level::CaBundle`] they come with an admission policy that lets the account change nothing but `caBundle`.
    pub fn rbac(&self, service_account: &str) -> Result<Vec<Value>, Error> {
        rbac::manifests(&Plan::new(&self.settings)?, service_account)
    }

    /// Manages the certificate, and all that the [`Level`] includes, until `stop` completes. It starts no server.
    ///
    /// Trouble with the cluster is logged through `tracing` and tried again, and is never an error.
    pub async fn run(self, client: kube::Client, stop: impl Future<Output = ()>) -> Result<(), Error> {
        let (plan, stopped) = (Plan::new(&self.settings)?, CancellationToken::new());
        tokio::join!(
            cancel_after(stop, &stopped),
            replica::run(client, &plan, &self.certificate, &self.metrics, &stopped)
        );
        Ok(())
    }

    /// As [`run`](Self::run), and serves the handlers, `/healthz`, `/readyz` and `/metrics` over TLS.
    ///
    /// After `stop`, `/readyz` fails, connections are taken for the shutdown delay, and open requests are answered.
    pub async fn serve(
        mut self,
        client: kube::Client,
        listener: TcpListener,
        stop: impl Future<Output = ()>,
    ) -> Result<(), Error> {
        let (plan, stopped) = (Plan::new(&self.settings)?, CancellationToken::new());
        self.routes.insert("/convert".into(), self.conversions.into_handler());
        tokio::join!(
            cancel_after(stop, &stopped),
            replica::run(client, &plan, &self.certificate, &self.metrics, &stopped),
            server::serve(
                listener,
                self.certificate.server_config(),
                self.routes,
                self.metrics.clone(),
                &stopped,
                self.shutdown_delay
            ),
        );
        Ok(())
    }

    fn route(mut self, kind: Kind, prefix: &str, entry: &Entry, resource: &ApiResource, handler: Handler) -> Self {
        let path = format!("/{prefix}/{}", entry.name);
        self.settings.handled.push((kind, entry.to_json(resource, &path)));
        self.routes.insert(path, handler);
        self
    }
}

async fn cancel_after(stop: impl Future<Output = ()>, token: &CancellationToken) {
    stop.await;
    token.cancel();
}
