//! Converts secretgen's Password, RSAKey, SSHKey and Certificate to a GeneratedSecret that takes their Secret over.

use killick_api::kinds::OwnerKind;
use serde_json::{Value, json};

use super::manifest::{Migrated, native, unless_empty};
use crate::compat::secretgen::expansion::expand;
use crate::compat::secretgen::inheritance::inherited;
use crate::compat::secretgen::recipe::{Made, Recipe};
use crate::model::object::Object;

pub(super) fn migrate(kind: OwnerKind, object: &Value) -> Result<Migrated, String> {
    let recipe = Recipe::read(kind, &object["spec"])?;
    let (mut values, [secret_key, public_key]) = sort_keys(&recipe)?;
    let secret_key = secret_key
        .ok_or_else(|| format!("spec.secretTemplate.stringData: no key gets $({})", recipe.made.variables()[0]))?;
    let rsa = json!({"algorithm": "RSA", "bits": 2048, "publicKey": public_key});
    let mut notes = vec!["its Secret now stays when the object is deleted".to_owned()];
    let mut spec = json!({});
    match &recipe.made {
        Made::Password(password) => values.push(json!({"key": secret_key, "password": password})),
        Made::RsaKey => values.push(json!({"key": secret_key, "privateKey": rsa})),
        Made::SshKey => values.push(json!({"key": secret_key, "sshKey": rsa})),
        Made::Certificate { holder, ca, lifetime } => {
            let certificate_key = public_key.ok_or("spec.secretTemplate.stringData: no key gets $(certificate)")?;
            let usages = [("server", holder.is_server), ("client", holder.is_client)]
                .into_iter()
                .filter(|it| it.1)
                .map(|it| it.0);
            let keys = json!({"certificate": certificate_key, "privateKey": secret_key});
            spec["certificate"] = json!({
                "commonName": holder.common_name,
                "organizations": holder.organizations,
                "dnsNames": unless_empty(Vec::from_iter(holder.dns_names.iter().map(|it| it.to_ascii_lowercase()))),
                "ipAddresses": unless_empty(&holder.ip_addresses),
                "usages": (!holder.is_ca).then(|| Vec::from_iter(usages)),
                "isCA": holder.is_ca.then_some(true),
                "lifetime": format!("{}h", lifetime.as_secs() / 3600),
                "algorithm": "RSA",
                "issuer": ca.as_ref().map(|name| json!({"secret": name})),
                "keys": ([certificate_key, secret_key] != ["tls.crt", "tls.key"]).then_some(keys),
            });
            notes.push(
                "the certificate is now renewed after two thirds of its life, and the Secret gains ca.crt".into(),
            );
        }
    }
    notes.extend(match recipe.made {
        Made::Password(_) => None,
        Made::SshKey => Some("a key that is made from now on is in OpenSSH's format, and not in PKCS#1".into()),
        Made::RsaKey | Made::Certificate { .. } => {
            Some("a key that is made from now on is in PKCS#8, and not in PKCS#1".into())
        }
    });
    let own = Object::from_metadata(&object["metadata"].to_string()).map_err(|error| format!("metadata: {error}"))?;
    let mut metadata = inherited(&own.metadata);
    metadata.labels.extend(recipe.metadata.labels.clone());
    metadata.annotations.extend(recipe.metadata.annotations.clone());
    metadata.annotations.retain(|key, _| !key.starts_with("secretgen.k14s.io/"));
    spec["values"] = json!(unless_empty(values));
    spec["target"] = json!({"type": recipe.secret_type, "metadata": unless_empty(metadata), "adoptPredecessor": true});
    Ok(Migrated { objects: vec![native("GeneratedSecret", object, spec)], notes })
}

/// The literal entries, and for each of [`Made::variables`] the key that gets it.
fn sort_keys(recipe: &Recipe) -> Result<(Vec<Value>, [Option<&String>; 2]), String> {
    let (variables, mut literals, mut keys) = (recipe.made.variables(), Vec::new(), [None; 2]);
    let blanks: Vec<_> = variables.iter().map(|name| (*name, "")).collect();
    for (key, text) in &recipe.data {
        match variables.iter().position(|name| *text == format!("$({name})")) {
            Some(index) if keys[index].is_none() => keys[index] = Some(key),
            None if expand(text, &blanks) == expand(text, &[]) => {
                literals.push(json!({"key": key, "literal": expand(text, &[])}));
            }
            _ => {
                return Err(format!(
                    "spec.secretTemplate.stringData.{key}: a generated value must be the whole of one key. Build this key \
                     with a SecretTemplate, and take it out here"
                ));
            }
        }
    }
    Ok((literals, keys))
}
