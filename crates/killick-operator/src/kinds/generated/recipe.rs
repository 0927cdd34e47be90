//! A GeneratedSecret's spec, with its defaults filled in.

use std::collections::BTreeSet;
use std::time::Duration;

use killick_api::{
    GeneratedCertificate, GeneratedSecretSpec, GeneratedValue, KeyAlgorithm, KeyRecipe, Problem, Step, Usage,
};
use killick_pki::certify::Holder;
use killick_pki::key::Algorithm;
use serde_json::json;

use crate::model::secret_rules::required_keys;

pub(super) const CA_KEY: &str = "ca.crt";
const LONGEST_COMMON_NAME: usize = 64;

pub(super) struct Recipe {
    pub(super) entries: Vec<Entry>,
    pub(super) certificate: Option<CertificateRecipe>,
    pub(super) rotate_every: Option<Duration>,
    /// `None` is until the next rotation.
    pub(super) keep_previous_for: Option<Duration>,
    /// The type of a new Secret.
    pub(super) secret_type: String,
}

pub(super) struct Entry {
    pub(super) key: String,
    pub(super) source: Source,
}

pub(super) enum Source {
    Literal(String),
    Drawn(Generator),
}

#[derive(Clone)]
pub(super) enum Generator {
    Password(killick_api::Password),
    Random(killick_api::Random),
    Key { algorithm: Algorithm, is_ssh: bool, public_key: Option<String> },
}

pub(super) struct CertificateRecipe {
    pub(super) holder: Holder,
    pub(super) lifetime: Duration,
    pub(super) algorithm: Algorithm,
    /// The issuer's Secret, and how long a new CA in it is only trusted.
    pub(super) issuer: Option<(String, Duration)>,
    /// The keys of the Secret that hold the certificate and the private key.
    pub(super) keys: [String; 2],
    /// Changes with whatever calls for a new certificate. It is stored, so its inputs are a format too.
    pub(super) hash: String,
}

impl Recipe {
    /// `spec` must have passed its schema. `name` is the GeneratedSecret's.
    pub(super) fn new(spec: &GeneratedSecretSpec, name: &str) -> Self {
        let certificate = spec.certificate.as_ref().map(|it| CertificateRecipe::new(it, name));
        let for_a_ca = certificate.iter().any(|it| it.holder.is_ca).then_some(Duration::from_hours(24));
        let is_tls = spec.certificate.as_ref().is_some_and(|it| it.keys.is_none());
        Self {
            entries: spec.values.iter().map(Entry::new).collect(),
            certificate,
            rotate_every: spec.rotate_every.as_ref().map(killick_api::Duration::get),
            keep_previous_for: spec.keep_previous_for.as_ref().map(killick_api::Duration::get).or(for_a_ca),
            secret_type: given_type(spec).unwrap_or(if is_tls { "kubernetes.io/tls" } else { "Opaque" }).to_owned(),
        }
    }
}

pub(super) fn given_type(spec: &GeneratedSecretSpec) -> Option<&str> {
    spec.target.as_ref()?.type_.as_deref().filter(|it| !it.is_empty())
}

pub(super) fn secret_name<'a>(spec: &'a GeneratedSecretSpec, name: &'a str) -> &'a str {
    spec.target.as_ref().and_then(|it| it.name.as_deref()).unwrap_or(name)
}

impl Entry {
    fn new(value: &GeneratedValue) -> Self {
        let key = |recipe: &KeyRecipe, is_ssh: bool| {
            let default = if is_ssh { KeyAlgorithm::Ed25519 } else { KeyAlgorithm::Ecdsa };
            let algorithm = algorithm(recipe.algorithm.unwrap_or(default), recipe.bits);
            Generator::Key { algorithm, is_ssh, public_key: recipe.public_key.clone() }
        };
        let generator = (value.password.clone().map(Generator::Password))
            .or(value.random.clone().map(Generator::Random))
            .or(value.ssh_key.as_ref().map(|it| key(it, true)))
            .or(value.private_key.as_ref().map(|it| key(it, false)));
        let literal = || Source::Literal(value.literal.clone().unwrap_or_default());
        Self { key: value.key.clone(), source: generator.map_or_else(literal, Source::Drawn) }
    }
}

impl Generator {
    pub(super) fn public_key(&self) -> Option<&String> {
        if let Self::Key { public_key, .. } = self { public_key.as_ref() } else { None }
    }
}

impl CertificateRecipe {
    fn new(spec: &GeneratedCertificate, name: &str) -> Self {
        let (is_ca, usages) = (spec.is_ca == Some(true), spec.usages.as_deref().unwrap_or(&[Usage::Server]));
        let own_name = || name[..name.floor_char_boundary(LONGEST_COMMON_NAME)].to_owned();
        let holder = Holder {
            country: None,
            organizations: spec.organizations.clone(),
            common_name: Some(spec.common_name.clone().unwrap_or_else(own_name)),
            dns_names: spec.dns_names.clone(),
            ip_addresses: spec.ip_addresses.iter().filter_map(|it| it.parse().ok()).collect(),
            uris: spec.uris.clone(),
            is_ca,
            is_server: usages.contains(&Usage::Server),
            is_client: usages.contains(&Usage::Client),
        };
        let usual = Duration::from_hours(if is_ca { 87_600 } else { 2160 });
        let lifetime = spec.lifetime.as_ref().map_or(usual, killick_api::Duration::get);
        let family = spec.algorithm.unwrap_or(KeyAlgorithm::Ecdsa);
        let asked = json!([
            [&holder.organizations, &holder.dns_names, &spec.ip_addresses, &holder.uris],
            [is_ca, holder.is_server, holder.is_client, spec.issuer.is_some()],
            holder.common_name,
            lifetime.as_secs(),
            family,
            spec.bits,
        ]);
        let settle =
            |given: Option<&killick_api::Duration>| given.map_or(Duration::from_mins(15), killick_api::Duration::get);
        Self {
            holder,
            lifetime,
            algorithm: algorithm(family, spec.bits),
            issuer: spec.issuer.as_ref().map(|it| (it.secret.clone(), settle(it.settle.as_ref()))),
            keys: match &spec.keys {
                Some(keys) => [keys.certificate.clone(), keys.private_key.clone()],
                None => ["tls.crt", "tls.key"].map(str::to_owned),
            },
            hash: format!("{:.12}", killick_pki::sha256_hex(asked.to_string().as_bytes())),
        }
    }
}

fn algorithm(family: KeyAlgorithm, bits: Option<usize>) -> Algorithm {
    match (family, bits) {
        (KeyAlgorithm::Ed25519, _) => Algorithm::Ed25519,
        (KeyAlgorithm::Ecdsa, Some(384)) => Algorithm::P384,
        (KeyAlgorithm::Ecdsa, Some(521)) => Algorithm::P521,
        (KeyAlgorithm::Ecdsa, _) => Algorithm::P256,
        (KeyAlgorithm::Rsa, Some(2048)) => Algorithm::Rsa2048,
        (KeyAlgorithm::Rsa, Some(4096)) => Algorithm::Rsa4096,
        (KeyAlgorithm::Rsa, _) => Algorithm::Rsa3072,
    }
}

/// What cannot work, and the CRD's schema cannot tell. `name` is the GeneratedSecret's.
pub fn check(spec: &GeneratedSecretSpec, name: &str) -> Vec<Problem> {
    let at = |fields: &[&str]| ["spec"].iter().chain(fields).copied().map(Step::from).collect::<Vec<_>>();
    let Recipe { entries, certificate, secret_type, .. } = Recipe::new(spec, name);
    let of_certificate = certificate.iter().flat_map(|it| it.keys.iter().map(String::as_str).chain([CA_KEY]));
    let mut written: Vec<_> = of_certificate.map(|key| (key, at(&["certificate", "keys"]))).collect();
    for (index, Entry { key, source }) in entries.iter().enumerate() {
        let public_key = if let Source::Drawn(generator) = source { generator.public_key() } else { None };
        let path = [at(&["values"]), vec![index.into()]].concat();
        written.extend([key].into_iter().chain(public_key).map(|key| (key.as_str(), path.clone())));
    }
    let (mut problems, mut keys) = (Vec::new(), BTreeSet::new());
    for (key, path) in written {
        problems.extend((!keys.insert(key)).then(|| Problem::new(path, format!("two generators write the key {key}"))));
    }
    // An adopted Secret may bring the other keys.
    let adopts = spec.target.iter().any(|it| it.adopt_existing == Some(true));
    for group in required_keys(&secret_type).iter().filter(|group| !adopts && !group.iter().any(|it| keys.contains(it)))
    {
        let message = format!("the type {secret_type} needs the key {}", group.join(" or "));
        problems.push(Problem::new(at(&["target", "type"]), message));
    }
    if certificate.iter().flat_map(|it| &it.issuer).any(|(issuer, _)| issuer == secret_name(spec, name)) {
        let message = "names this object's own Secret. For a self-signed certificate, leave issuer out";
        problems.push(Problem::new(at(&["certificate", "issuer", "secret"]), message));
    }
    problems
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Another hash would have every stored certificate issued again.
    #[test]
    fn the_stored_hash_keeps_its_inputs() {
        let spec = json!({"dnsNames": ["a.example"], "organizations": ["o"], "issuer": {"secret": "ca"}});
        let recipe = CertificateRecipe::new(&serde_json::from_value(spec).expect("it is valid"), "api");
        let inputs = r#"[[["o"],["a.example"],[],[]],[false,true,false,true],"api",7776000,"ECDSA",null]"#;
        assert_eq!(recipe.hash, killick_pki::sha256_hex(inputs.as_bytes())[..12]);
    }
}
