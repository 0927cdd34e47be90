//! How cert-manager's objects in the files hang together: who issues what, and who uses it.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::manifest::{Index, group, name, namespace};
use crate::model::json::text;

pub(super) const GROUP: &str = "cert-manager.io";
pub(super) const INJECT_CA_FROM: &str = "cert-manager.io/inject-ca-from";
pub(super) const INJECT_FROM_SECRET: &str = "cert-manager.io/inject-ca-from-secret";

/// A kind, a namespace and a name.
type Id<'a> = [&'a str; 3];

pub(super) struct Issuance<'a> {
    index: &'a Index<'a>,
    /// Certificates, by the namespace and name of their Secret. Under no namespace stands one of any.
    by_secret: HashMap<[&'a str; 2], &'a Value>,
    /// By Issuer, and by the Certificate of an Issuer's CA: the Certificates that it signs.
    signed: HashMap<Id<'a>, Vec<&'a Value>>,
    /// The Certificates whose CA is asked for, and whether any object names the Certificate and not its Secret.
    injected: HashMap<Id<'a>, bool>,
    /// The CAs that are injected, or sign a Certificate that is, with the same flag.
    behind_webhooks: HashMap<Id<'a>, bool>,
    /// By Certificate, the Issuers that sign with its Secret.
    based_on: HashMap<Id<'a>, Vec<&'a Value>>,
    /// The names of the Secrets that other objects refer to, and of the Issuers that annotations do.
    mounted: HashSet<&'a str>,
    annotated: HashSet<&'a str>,
    /// The names of the Certificates whose CA is asked for inside an object, for one that its controller will make.
    asked_within: HashSet<&'a str>,
}

impl<'a> Issuance<'a> {
    pub(super) fn new(objects: &'a [Value], index: &'a Index<'a>) -> Self {
        let (by_secret, signed, injected, behind_webhooks, based_on, mounted, annotated, asked_within) =
            Default::default();
        let mut this =
            Self { index, by_secret, signed, injected, behind_webhooks, based_on, mounted, annotated, asked_within };
        let certificates = objects.iter().filter(|it| group(it) == GROUP && it["kind"] == "Certificate");
        for certificate in certificates.clone() {
            let secret = text(&certificate["spec"]["secretName"]);
            this.by_secret.insert([namespace(certificate), secret], certificate);
            this.by_secret.entry(["", secret]).or_insert(certificate);
        }
        for certificate in certificates {
            for signer in this.issuer(certificate).into_iter().chain(this.root(certificate)) {
                this.signed.entry(id(signer)).or_default().push(certificate);
            }
        }
        for object in objects.iter().filter(|object| group(object) != GROUP) {
            if let Some(asked) = this.asked_by(object) {
                let is_named = object["metadata"]["annotations"][INJECT_CA_FROM].is_string();
                *this.injected.entry(id(asked)).or_default() |= is_named;
                *this.behind_webhooks.entry(id(this.root(asked).unwrap_or(asked))).or_default() |= is_named;
            }
            for (field, value) in object.as_object().into_iter().flatten() {
                this.note_references(value, field != "metadata");
            }
        }
        for issuer in objects.iter().filter(|object| group(object) == GROUP) {
            if let Some(base) = this.base(issuer) {
                this.based_on.entry(id(base)).or_default().push(issuer);
            }
        }
        this
    }

    fn note_references(&mut self, value: &'a Value, is_within: bool) {
        value.as_array().into_iter().flatten().for_each(|item| self.note_references(item, is_within));
        for (field, value) in value.as_object().into_iter().flatten() {
            match field.as_str() {
                "secretName" => self.mounted.extend(value.as_str()),
                "secret" | "secretRef" | "secretKeyRef" => self.mounted.extend(value["name"].as_str()),
                "cert-manager.io/issuer" | "cert-manager.io/cluster-issuer" => self.annotated.extend(value.as_str()),
                INJECT_CA_FROM if is_within => self.asked_within.extend(text(value).rsplit('/').next()),
                _ => {}
            }
            self.note_references(value, is_within);
        }
    }

    /// The Certificate whose CA an object asks for.
    pub(super) fn asked_by(&self, object: &'a Value) -> Option<&'a Value> {
        let reference = |key: &str| text(&object["metadata"]["annotations"][key]).split_once('/');
        // Also one with no namespace, since kustomize or `kubectl -n` may set it later.
        let named =
            |(namespace, name)| [namespace, ""].iter().find_map(|at| self.index.find([GROUP, "Certificate", at, name]));
        let writing = |(at, secret)| {
            let homeless = || self.by_secret.get(&["", secret]).filter(|it| namespace(it).is_empty());
            self.by_secret.get(&[at, secret]).or_else(homeless).copied()
        };
        reference(INJECT_CA_FROM).map_or_else(|| reference(INJECT_FROM_SECRET).and_then(writing), named)
    }

    fn issuer(&self, certificate: &'a Value) -> Option<&'a Value> {
        let reference = &certificate["spec"]["issuerRef"];
        let kind = reference["kind"].as_str().unwrap_or("Issuer");
        let scope = if kind == "ClusterIssuer" { "" } else { namespace(certificate) };
        self.index.find([reference["group"].as_str().unwrap_or(GROUP), kind, scope, text(&reference["name"])])
    }

    pub(super) fn is_self_signed(&self, certificate: &'a Value) -> bool {
        self.issuer(certificate).is_some_and(|issuer| issuer["spec"]["selfSigned"].is_object())
    }

    /// The Certificate with whose Secret an Issuer signs.
    fn base(&self, issuer: &'a Value) -> Option<&'a Value> {
        self.by_secret.get(&[namespace(issuer), issuer["spec"]["ca"]["secretName"].as_str()?]).copied()
    }

    pub(super) fn issuers_on(&self, certificate: &'a Value) -> &[&'a Value] {
        self.based_on.get(&id(certificate)).map_or(&[], Vec::as_slice)
    }

    pub(super) fn is_behind_a_webhook(&self, root: &'a Value) -> bool {
        self.behind_webhooks.contains_key(&id(root))
    }

    pub(super) fn is_behind_secrets_alone(&self, root: &'a Value) -> bool {
        self.behind_webhooks.get(&id(root)) == Some(&false)
    }

    /// The self-signed CA that signs a Certificate.
    pub(super) fn root(&self, certificate: &'a Value) -> Option<&'a Value> {
        let root = self.base(self.issuer(certificate)?)?;
        (root["spec"]["isCA"] == true && self.is_self_signed(root)).then_some(root)
    }

    /// The Certificates that an Issuer or a CA's Certificate signs.
    pub(super) fn signed_by(&self, signer: &'a Value) -> &[&'a Value] {
        self.signed.get(&id(signer)).map_or(&[], Vec::as_slice)
    }

    pub(super) fn is_injected(&self, certificate: &'a Value) -> bool {
        self.injected.contains_key(&id(certificate))
    }

    pub(super) fn is_injected_by_secret_alone(&self, certificate: &'a Value) -> bool {
        self.injected.get(&id(certificate)) == Some(&false)
    }

    pub(super) fn is_asked_within(&self, certificate: &Value) -> bool {
        self.asked_within.contains(name(certificate))
    }

    pub(super) fn is_mounted(&self, certificate: &Value) -> bool {
        self.mounted.contains(text(&certificate["spec"]["secretName"]))
    }

    /// Whether an Ingress or a Gateway has cert-manager make Certificates with it.
    pub(super) fn is_annotated(&self, issuer: &Value) -> bool {
        self.annotated.contains(name(issuer))
    }
}

fn id(object: &Value) -> Id<'_> {
    [text(&object["kind"]), namespace(object), name(object)]
}
