//! Reading the objects that hold a `caBundle`, and patching that field alone.

use std::collections::BTreeSet;
use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use killick_api::nesting;
use killick_api::reasons;
use killick_pki::rotation::{self, Injection, Trust};
use kube::api::{Api, ApiResource, DynamicObject, GetParams, GroupVersionKind, Patch, PatchParams};
use serde_json::{Value, json};

use crate::request::{Failure, MANAGER, Problem, call};

/// Whether an entry that calls this host gets the CA. The second argument says that its object calls no other host.
pub(crate) type Matcher<'a> = &'a (dyn Fn(&str, bool) -> bool + Sync);

/// A kind of object that calls a webhook.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// A MutatingWebhookConfiguration.
    Mutating,
    /// A ValidatingWebhookConfiguration.
    Validating,
    /// A CustomResourceDefinition with a conversion webhook.
    Crd,
    /// An APIService.
    ApiService,
}

impl Kind {
    /// All four.
    pub const ALL: [Self; 4] = [Self::Mutating, Self::Validating, Self::Crd, Self::ApiService];

    /// Its group, version, kind and plural.
    pub fn resource(self) -> ApiResource {
        let (group, kind, plural) = match self {
            Self::Mutating => {
                ("admissionregistration.k8s.io", "MutatingWebhookConfiguration", "mutatingwebhookconfigurations")
            }
            Self::Validating => {
                ("admissionregistration.k8s.io", "ValidatingWebhookConfiguration", "validatingwebhookconfigurations")
            }
            Self::Crd => ("apiextensions.k8s.io", "CustomResourceDefinition", "customresourcedefinitions"),
            Self::ApiService => ("apiregistration.k8s.io", "APIService", "apiservices"),
        };
        ApiResource::from_gvk_with_plural(&GroupVersionKind::gvk(group, "v1", kind), plural)
    }

    /// Untyped, so that fields of later Kubernetes versions survive a write.
    pub fn api(self, client: &kube::Client) -> Api<DynamicObject> {
        Api::all_with(client.clone(), &self.resource())
    }
}

/// An object that wants a CA.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Target {
    /// Its kind.
    pub kind: Kind,
    /// Its name.
    pub name: String,
}

impl Target {
    pub(crate) async fn read(&self, client: &kube::Client, matcher: Matcher<'_>) -> Result<Option<Live>, Problem> {
        let object = call("get", &self.to_string(), self.get(client)).await?;
        Ok(object.map(|object| Live::new(self, &object, matcher)))
    }

    /// Not through kube's `Api`, which cannot read a CRD with a deep schema.
    async fn get(&self, client: &kube::Client) -> kube::Result<Option<DynamicObject>> {
        let request = kube::core::Request::new(self.kind.api(client).resource_url());
        let request = request.get(&self.name, &GetParams::default()).map_err(kube::Error::BuildRequest)?;
        match client.request_text(request).await {
            Err(kube::Error::Api(status)) if status.is_not_found() => Ok(None),
            text => serde_json::from_slice(&nesting::cut(text?.as_bytes(), nesting::READABLE))
                .map_err(kube::Error::SerdeError),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind.resource().kind, self.name)
    }
}

/// The parts of a target that the keeper needs. The rest is dropped after the read, since a CRD's schema can take
/// megabytes.
pub(crate) struct Live {
    pub(crate) target: Target,
    /// Set if there is nothing to inject into.
    pub(crate) unusable: Option<Problem>,
    resource_version: Option<String>,
    slots: Vec<Slot>,
    /// For a CRD whose `managedFields` list killick: the entries of all the other field managers.
    other_managers: Option<Value>,
}

/// The `caBundle` of one client config that calls a host which the certificate covers.
struct Slot {
    id: String,
    host: String,
    /// The JSON pointer to the object that holds it.
    parent: String,
    bundle: Vec<u8>,
    /// Whether killick was the last to write it.
    is_killicks: bool,
}

pub(crate) enum Repair {
    /// Operations that set `caBundle`s.
    Bundles(Vec<Value>),
    /// Removes killick from a CRD's `managedFields`, and holds the entries to keep. While killick owns `caBundle`
    /// there, a server-side apply of `conversion.strategy: None` by the CRD's author fails.
    Disown(Value),
}

impl Live {
    fn new(target: &Target, object: &DynamicObject, matcher: Matcher<'_>) -> Self {
        let parents: Vec<(String, &str)> = match target.kind {
            Kind::Mutating | Kind::Validating => {
                let entries = object.data["webhooks"].as_array().into_iter().flatten().enumerate();
                entries
                    .map(|(index, entry)| {
                        (format!("/webhooks/{index}/clientConfig"), entry["name"].as_str().unwrap_or_default())
                    })
                    .collect()
            }
            Kind::Crd => vec![("/spec/conversion/webhook/clientConfig".into(), "")],
            Kind::ApiService => vec![("/spec".into(), "")],
        };
        let insecure = target.kind == Kind::ApiService && object.data["spec"]["insecureSkipTLSVerify"] == true;
        let uid = object.metadata.uid.as_deref().unwrap_or_default();
        let host_at = |parent: &str| host(object.data.pointer(parent)?);
        let hosts: BTreeSet<String> = parents.iter().filter_map(|(parent, _)| host_at(parent)).collect();
        let slot = |(parent, entry): (String, &str)| {
            let host = host_at(&parent).filter(|host| matcher(host, hosts.len() == 1) && !insecure)?;
            let encoded = object.data.pointer(&parent)?["caBundle"].as_str().unwrap_or_default();
            let (bundle, is_killicks) =
                (STANDARD.decode(encoded).unwrap_or_default(), is_killicks(target.kind, object, entry));
            Some(Slot { id: format!("{uid}/{entry}"), host, parent, bundle, is_killicks })
        };
        let slots: Vec<Slot> = parents.into_iter().filter_map(slot).collect();
        let unusable = slots.is_empty().then(|| match insecure {
            true => Problem::lasting(
                reasons::INSECURE_SKIP_TLS_VERIFY,
                format!("{target} takes no caBundle: remove its insecureSkipTLSVerify"),
            ),
            false => Problem::lasting(
                reasons::NO_MATCHING_ENTRY,
                format!(
                    "{target} calls no Service or URL that the certificate is for: correct the name on either side"
                ),
            ),
        });
        let managers = object.metadata.managed_fields.as_deref().unwrap_or_default();
        let others: Vec<_> = managers.iter().filter(|entry| entry.manager.as_deref() != Some(MANAGER)).collect();
        // Disown only if killick and at least one other manager are listed. The API server ignores a write of an empty
        // `managedFields`, and with no other manager there is no apply to block.
        let is_in_the_way = target.kind == Kind::Crd && (1..managers.len()).contains(&others.len());
        Self {
            target: target.clone(),
            unusable,
            resource_version: object.metadata.resource_version.clone(),
            slots,
            other_managers: is_in_the_way.then(|| json!(others)),
        }
    }

    pub(crate) fn observed(&self) -> impl Iterator<Item = rotation::Target> {
        self.slots.iter().map(|slot| rotation::Target::new(slot.id.clone(), slot.host.clone(), slot.bundle.clone()))
    }

    /// Whether some `caBundle` has none of the wanted CAs, as after it was wiped.
    pub(crate) fn is_broken(&self, trust: &Trust) -> bool {
        let wanted = trust.wanted();
        self.slots.iter().any(|slot| !wanted.iter().any(|ca| String::from_utf8_lossy(&slot.bundle).contains(&ca.pem())))
    }

    /// One for each `caBundle`.
    pub(crate) fn injections(&self, trust: &Trust, now: Timestamp) -> Vec<Injection> {
        self.slots.iter().map(|slot| trust.injection(&slot.bundle, slot.is_killicks, now)).collect()
    }

    pub(crate) fn repair(&self, injections: &[Injection]) -> Option<Repair> {
        let operation = |(slot, wanted): (&Slot, &Injection)| {
            let path = format!("{}/caBundle", slot.parent);
            (wanted.bundle != slot.bundle)
                .then(|| json!({"op": "add", "path": path, "value": STANDARD.encode(&wanted.bundle)}))
        };
        let operations: Vec<Value> = self.slots.iter().zip(injections).filter_map(operation).collect();
        if operations.is_empty() {
            self.other_managers.clone().map(Repair::Disown)
        } else {
            Some(Repair::Bundles(operations))
        }
    }

    /// Writes the repair as a JSON patch. Server-side apply would make killick a co-owner of each webhook entry, and
    /// the object's author could then no longer remove or rename one.
    pub(crate) async fn write(&self, client: &kube::Client, repair: Repair) -> Result<(), Failure> {
        // Setting `resourceVersion` makes a lost race a 409. A `test` operation would give a 422, like any invalid
        // patch.
        let mut operations =
            vec![json!({"op": "replace", "path": "/metadata/resourceVersion", "value": self.resource_version})];
        match repair {
            Repair::Bundles(bundles) => operations.extend(bundles),
            // Write the whole list. Removing one entry that another replica has just removed would give a 422, not a
            // 409.
            Repair::Disown(kept) => {
                operations.push(json!({"op": "add", "path": "/metadata/managedFields", "value": kept}));
            }
        }
        let patch =
            Patch::<()>::Json(serde_json::from_value(operations.into()).expect("the operations are well formed"));
        let params = PatchParams { field_manager: Some(MANAGER.into()), ..PatchParams::default() };
        let api = self.target.kind.api(client);
        call("patch", &self.target.to_string(), api.patch_metadata(&self.target.name, &params, &patch)).await.map(drop)
    }
}

/// Whether `managedFields` show that killick wrote the entry's `caBundle`. Whoever changes a field takes it over there. The
/// bundle's content could not tell, since anyone can give a CA the name of killick's. This guards against slips
/// only: whoever may write the target may also write its `managedFields`.
fn is_killicks(kind: Kind, object: &DynamicObject, entry: &str) -> bool {
    let item = format!("k:{}", json!({"name": entry}));
    let path: &[&str] = match kind {
        Kind::Mutating | Kind::Validating => &["f:webhooks", &item, "f:clientConfig", "f:caBundle"],
        Kind::Crd => &["f:spec", "f:conversion", "f:webhook", "f:clientConfig", "f:caBundle"],
        Kind::ApiService => &["f:spec", "f:caBundle"],
    };
    let has_field = |fields: &Value| path.iter().fold(fields, |fields, step| &fields[step]).is_object();
    let managers = object.metadata.managed_fields.iter().flatten();
    let owners: Vec<_> =
        managers.filter(|it| it.fields_v1.as_ref().is_some_and(|fields| has_field(&fields.0))).collect();
    // In a CRD, killick leaves the field with no owner: see `Repair::Disown`.
    owners.iter().any(|it| it.manager.as_deref() == Some(MANAGER)) || (kind == Kind::Crd && owners.is_empty())
}

/// The name that the API server verifies when it calls through `config`.
fn host(config: &Value) -> Option<String> {
    if let Some(url) = config["url"].as_str() {
        return Some(url.parse::<http::Uri>().ok()?.host()?.trim_matches(['[', ']']).into());
    }
    Some(format!("{}.{}.svc", config["service"]["name"].as_str()?, config["service"]["namespace"].as_str()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_entries_that_call_a_name_of_the_certificate_are_slots() {
        let configs = [
            json!({"service": {"name": "hook", "namespace": "other"}}),
            json!({"service": {"name": "hook", "namespace": "team"}}),
            json!({"url": "https://HOOK.example.com:8443/a"}),
            json!({"url": "https://hook.example.com.evil.example/a"}),
            json!({"url": "https://[0:0::1]:8443"}),
        ];
        let object = json!({"metadata": {}, "webhooks": configs.map(|config| json!({"clientConfig": config}))});
        let policy =
            rotation::Policy::new(&["hook.team.svc", "hook.example.com", "::1"].map(String::from), Default::default());
        let live = Live::new(
            &Target { kind: Kind::Mutating, name: "a".into() },
            &serde_json::from_value(object).unwrap(),
            &|host, _| policy.covers(host),
        );
        let parents: Vec<_> = live.slots.iter().map(|slot| slot.parent.as_str()).collect();
        assert_eq!(parents, [1, 2, 4].map(|index| format!("/webhooks/{index}/clientConfig")));
    }
}
