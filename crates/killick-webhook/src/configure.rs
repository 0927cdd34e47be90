//! Writing webhook configurations, at the levels `Rules` and `Lifecycle`.

use std::collections::BTreeMap;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use k8s_openapi::api::core::v1::{Namespace, Service};
use k8s_openapi::api::discovery::v1::EndpointSlice;
use killick_api::reasons;
use killick_keeper::{Damper, Failure, MANAGER, Problem, Report, Target, call, post_params};
use kube::api::{Api, DynamicObject, ListParams, Patch, PatchParams};
use kube::{Resource, ResourceExt};
use serde_json::{Value, json};

use crate::Level;
use crate::configuration::Wanted;
use crate::ownership::mark;
use crate::plan::Plan;

/// How soon to look again for a ready endpoint, or after a failure.
const RETRY: Duration = Duration::from_secs(2);

pub(crate) struct Configurer<'a> {
    client: kube::Client,
    plan: &'a Plan,
    is_leader: &'a (dyn Fn() -> bool + Sync),
    fights: BTreeMap<Target, Damper>,
}

impl<'a> Configurer<'a> {
    pub(crate) fn new(client: kube::Client, plan: &'a Plan, is_leader: &'a (dyn Fn() -> bool + Sync)) -> Self {
        Self { client, plan, is_leader, fights: BTreeMap::new() }
    }

    /// Brings each configuration up to date, and adds to `report` what stood in the way.
    pub(crate) async fn round(&mut self, report: &mut Report) {
        for wanted in &self.plan.configurations {
            match self.keep(wanted, report).await {
                Ok(()) => {}
                Err(Failure::Raced) => report.again = report.again.min(RETRY),
                Err(Failure::Refused(problem)) => {
                    if problem.retry {
                        report.again = report.again.min(RETRY);
                    }
                    report.targets.insert(wanted.target.clone(), Some(problem));
                }
            }
        }
    }

    async fn keep(&mut self, wanted: &Wanted, report: &mut Report) -> Result<(), Failure> {
        let target = &wanted.target;
        let api = target.kind.api(&self.client);
        let found = call("get", &target.to_string(), api.get_opt(&target.name)).await?;
        let live = json!(found);
        let desired = match (self.plan.settings.level, &found, &report.authority) {
            (Level::Rules, Some(_), _) => wanted.with_rules(&live),
            (Level::Lifecycle, _, Some(authority)) if report.serving.is_some() => {
                if found.is_none() && wanted.entries.is_empty() {
                    return Ok(());
                }
                let owned = self.owned(wanted, found.clone()).await?;
                wanted.whole(&json!(owned), &STANDARD.encode(authority.bundle().pem()))
            }
            _ => return Ok(()),
        };
        if desired != live && (self.is_leader)() {
            let (fight, goal) =
                (self.fights.entry(target.clone()).or_default(), wanted.manifest().to_string().into_bytes());
            let contested = Problem::contested(&target.to_string(), "its entries");
            fight.attempt(goal, contested, &mut report.again, write(&api, target, &live, &desired)).await?;
            tracing::info!(object = %target, "wrote the configuration");
        }
        match wanted.missing_from(&desired).join(", ") {
            names if names.is_empty() => Ok(()),
            names => {
                let message =
                    format!("{target} has no entry {names} that calls the Service: add it to what you install");
                Err(Failure::Refused(Problem::lasting(reasons::NO_MATCHING_ENTRY, message)))
            }
        }
    }

    /// The configuration with killick's mark and an ownerReference to the Namespace. If it does not exist, this is a
    /// new empty one, or an error while the Service has no ready endpoint.
    async fn owned(&self, wanted: &Wanted, found: Option<DynamicObject>) -> Result<DynamicObject, Failure> {
        let (settings, target) = (&self.plan.settings, &wanted.target);
        let mut object = match found {
            Some(object) => object,
            None if self.has_backend().await? => DynamicObject::new(&target.name, &target.kind.resource()),
            None => {
                let message =
                    format!("{target} is not created until the Service {} has a ready endpoint", settings.service);
                return Err(Failure::Refused(Problem::transient(reasons::NO_ENDPOINT, message)));
            }
        };
        let may_take = settings.adopt || object.metadata.uid.is_none();
        mark(&mut object.metadata, &target.to_string(), &settings.namespace, may_take).map_err(Failure::Refused)?;
        // Changing the ownerReferences of an existing object needs the `delete` verb, which is granted only with
        // `adopt_existing`.
        let is_namespace = |kind: &str, name: &str| kind == "Namespace" && name == settings.namespace;
        if may_take && !object.owner_references().iter().any(|owner| is_namespace(&owner.kind, &owner.name)) {
            let api = Api::<Namespace>::all(self.client.clone());
            let namespace =
                call("get", &format!("Namespace {}", settings.namespace), api.get(&settings.namespace)).await?;
            object.owner_references_mut().extend(namespace.owner_ref(&()));
        }
        Ok(object)
    }

    /// Whether the Service has a ready endpoint, or is an ExternalName. A fail-closed webhook that is registered before
    /// it can answer blocks every request that it matches.
    async fn has_backend(&self) -> Result<bool, Failure> {
        let (namespace, name) = (&self.plan.settings.namespace, &self.plan.settings.service);
        let services = Api::<Service>::namespaced(self.client.clone(), namespace);
        let Some(service) = call("get", &format!("Service {namespace}/{name}"), services.get_opt(name)).await? else {
            return Ok(false);
        };
        if service.spec.and_then(|spec| spec.type_).as_deref() == Some("ExternalName") {
            return Ok(true);
        }
        let slices = Api::<EndpointSlice>::namespaced(self.client.clone(), namespace);
        let of_service = ListParams::default().labels(&format!("kubernetes.io/service-name={name}"));
        let slices =
            json!(call("list", &format!("EndpointSlices in {namespace}"), slices.list(&of_service)).await?.items);
        let endpoints = slices.as_array().into_iter().flatten().filter_map(|slice| slice["endpoints"].as_array());
        Ok(endpoints.flatten().any(|endpoint| endpoint["conditions"]["ready"] != false))
    }
}

async fn write(api: &Api<DynamicObject>, target: &Target, live: &Value, desired: &Value) -> Result<(), Failure> {
    if live.is_null() {
        let object = serde_json::from_value(desired.clone()).expect("it was made from an object");
        return call("create", &target.to_string(), api.create(&post_params(), &object)).await.map(drop);
    }
    // A merge patch replaces the list whole, and with a resourceVersion it is a compare-and-swap.
    let mut metadata = desired["metadata"].clone();
    metadata.as_object_mut().map(|metadata| metadata.remove("managedFields"));
    let patch = Patch::Merge(json!({"metadata": metadata, "webhooks": desired["webhooks"]}));
    let params = PatchParams { field_manager: Some(MANAGER.into()), ..PatchParams::default() };
    call("patch", &target.to_string(), api.patch_metadata(&target.name, &params, &patch)).await.map(drop)
}
