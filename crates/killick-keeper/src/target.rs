//! Reading the objects that hold a `caBundle`, and patching that field alone.

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use killick_api::nesting;
use killick_api::reasons;
use killick_pki::rotation::{self, Authority, Policy};
use kube::api::{Api, ApiResource, DynamicObject, GetParams, GroupVersionKind, Patch, PatchParams};
use serde_json::{Value, json};

use crate::request::{Failure, MANAGER, Problem, call};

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
    pub(crate) async fn read(&self, client: &kube::Client, policy: &Policy) -> Result<Option<Live>, Problem> {
        let object = call("get", &self.to_string(), self.get(client)).await?;
        Ok(object.map(|object| Live::new(self, &object, policy)))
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
}

pub(crate) enum Repair {
    /// Operations that set `caBundle`s.
    Bundles(Vec<Value>),
    /// Removes killick from a CRD's `managedFields`, and holds the entries to keep. While killick owns `caBundle`
    /// there, a server-side apply of `conversion.strategy: None` by the CRD's author fails.
    Disown(Value),
}

impl Live {
    fn new(target: &Target, object: &DynamicObject, policy: &Policy) -> Self {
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
        let slot = |(parent, entry): (String, &str)| {
            let config = object.data.pointer(&parent)?;
            let host = host(config).filter(|host| policy.covers(host) && !insecure)?;
            let bundle = STANDARD.decode(config["caBundle"].as_str().unwrap_or_default()).unwrap_or_default();
            Some(Slot { id: format!("{uid}/{entry}"), host, parent, bundle })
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

    /// Whether some `caBundle` has none of the authority's certificates, as after it was wiped.
    pub(crate) fn is_broken(&self, authority: &Authority) -> bool {
        let bundle = authority.bundle();
        self.slots.iter().any(|slot| !bundle.iter().any(|ca| String::from_utf8_lossy(&slot.bundle).contains(&ca.pem())))
    }

    /// A warning, if the repair removes every unexpired CA from some `caBundle`. That breaks calls to Pods that still
    /// serve another certificate. But such a bundle looks the same as one that was tampered with, so its CAs get no
    /// grace period.
    pub(crate) fn replacement_warning(&self, authority: &Authority) -> Option<String> {
        let working = |bundle: &[u8]| {
            let mut certificates = killick_pki::read(bundle).unwrap_or_default().certificates;
            certificates.retain(|ca| ca.not_after() > jiff::Timestamp::now());
            certificates
        };
        let replaced = |slot: &Slot| {
            let (old, new) = (working(&slot.bundle), working(&authority.bundle_for(&slot.bundle)));
            !old.is_empty() && !old.iter().any(|ca| new.contains(ca))
        };
        let warning = "trusted only other CAs, which were replaced. Calls fail until every pod serves this certificate";
        self.slots.iter().any(replaced).then(|| format!("{} {warning}", self.target))
    }

    pub(crate) fn repair(&self, authority: &Authority) -> Option<Repair> {
        let operation = |slot: &Slot| {
            let bundle = Some(authority.bundle_for(&slot.bundle)).filter(|bundle| *bundle != slot.bundle)?;
            Some(json!({"op": "add", "path": format!("{}/caBundle", slot.parent), "value": STANDARD.encode(bundle)}))
        };
        let operations: Vec<Value> = self.slots.iter().filter_map(operation).collect();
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
        let policy = Policy::new(&["hook.team.svc", "hook.example.com", "::1"].map(String::from), Default::default());
        let live = Live::new(
            &Target { kind: Kind::Mutating, name: "a".into() },
            &serde_json::from_value(object).unwrap(),
            &policy,
        );
        let parents: Vec<_> = live.slots.iter().map(|slot| slot.parent.as_str()).collect();
        assert_eq!(parents, [1, 2, 4].map(|index| format!("/webhooks/{index}/clientConfig")));
    }
}
