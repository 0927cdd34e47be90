//! The specs of Password, RSAKey, SSHKey and Certificate.

use std::time::Duration;

use killick_api::kinds::OwnerKind;
use killick_api::{Password, TargetMetadata};
use killick_pki::certify::Holder;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::compat::fields::{parse, refuse_unknown_fields};
use crate::model::object::Strings;

const LONGEST_PASSWORD: usize = 4096;
const INPUTS: &str = "secretgen.k14s.io/generate-inputs";

pub(crate) struct Recipe {
    pub(crate) made: Made,
    pub(crate) secret_type: String,
    /// Each key's text, with its variables.
    pub(crate) data: Strings,
    /// Beside the object's own.
    pub(crate) metadata: TargetMetadata,
}

pub(crate) enum Made {
    Password(Password),
    RsaKey,
    SshKey,
    Certificate { holder: Holder, ca: Option<String>, lifetime: Duration },
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SecretTemplate {
    metadata: TargetMetadata,
    #[serde(rename = "type")]
    type_: String,
    string_data: Strings,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PasswordSpec {
    length: Option<usize>,
    digits: usize,
    symbols: usize,
    uppercase_letters: usize,
    lowercase_letters: usize,
    symbol_char_set: Option<String>,
}

/// It is written as the annotation [`INPUTS`], in this order.
#[derive(Default, Deserialize, Serialize)]
#[serde(default, rename_all(deserialize = "camelCase", serialize = "PascalCase"))]
struct CertificateSpec {
    common_name: String,
    organization: String,
    alternative_names: Option<Vec<String>>,
    #[serde(rename(deserialize = "isCA", serialize = "IsCA"))]
    is_ca: bool,
    #[serde(rename = "CAName")]
    ca_name: String,
    #[serde(rename(serialize = "ExtKeyUsage"))]
    extended_key_usage: Option<Vec<String>>,
    duration: u32,
}

impl Recipe {
    pub(crate) fn read(kind: OwnerKind, spec: &Value) -> Result<Self, String> {
        let spec = if spec.is_null() { &json!({}) } else { spec };
        let given = &spec["secretTemplate"];
        refuse_unknown_fields("spec.secretTemplate.", given, &["metadata", "type", "stringData"])?;
        refuse_unknown_fields("spec.secretTemplate.metadata.", &given["metadata"], &["labels", "annotations"])?;
        let template: Option<SecretTemplate> = parse("spec.secretTemplate", given)?;
        let SecretTemplate { mut metadata, type_, string_data } = template.unwrap_or_default();
        if let Some(key) =
            metadata.labels.keys().chain(metadata.annotations.keys()).find(|it| it.starts_with("killick.dev/"))
        {
            return Err(format!("spec.secretTemplate.metadata: {key} is reserved"));
        }
        let (made, usual_type, usual_keys): (_, _, &[_]) = match kind {
            OwnerKind::Password => (password(spec)?, "kubernetes.io/basic-auth", &["password"]),
            OwnerKind::RsaKey => (Made::RsaKey, "Opaque", &["key.pem", "pub.pem"]),
            OwnerKind::SshKey => (Made::SshKey, "kubernetes.io/ssh-auth", &["ssh-privatekey", "ssh-authorizedkey"]),
            _ => (certificate(spec, &mut metadata)?, "Opaque", &["key.pem", "crt.pem"]),
        };
        if matches!(made, Made::RsaKey | Made::SshKey) {
            refuse_unknown_fields("spec.", spec, &["secretTemplate"])?;
        }
        let usual = usual_keys
            .iter()
            .zip(made.variables())
            .map(|(key, variable)| ((*key).to_owned(), format!("$({variable})")));
        let data = if string_data.is_empty() { usual.collect() } else { string_data };
        Ok(Self { made, secret_type: if type_.is_empty() { usual_type.to_owned() } else { type_ }, data, metadata })
    }
}

impl Made {
    /// The secret one comes first.
    pub(crate) fn variables(&self) -> &'static [&'static str] {
        match self {
            Self::Password(_) => &["value"],
            Self::RsaKey => &["privateKey", "publicKey"],
            Self::SshKey => &["privateKey", "authorizedKey"],
            Self::Certificate { .. } => &["privateKey", "certificate"],
        }
    }
}

fn password(spec: &Value) -> Result<Made, String> {
    let fields =
        ["length", "digits", "symbols", "uppercaseLetters", "lowercaseLetters", "symbolCharSet", "secretTemplate"];
    refuse_unknown_fields("spec.", spec, &fields)?;
    let spec: PasswordSpec = parse("spec", spec)?;
    let least = [spec.digits, spec.uppercase_letters, spec.lowercase_letters, spec.symbols];
    let length = least.into_iter().fold(0, usize::saturating_add).max(spec.length.unwrap_or(40));
    let symbol_set = spec.symbol_char_set.unwrap_or_else(|| "!@#$%&*;.:".to_owned());
    if !(1..=LONGEST_PASSWORD).contains(&length) {
        return Err(format!("spec.length: the password must have from 1 to {LONGEST_PASSWORD} characters"));
    } else if spec.symbols > 0 && !(1..=LONGEST_PASSWORD).contains(&symbol_set.len()) {
        return Err(format!(
            "spec.symbolCharSet: must have from 1 to {LONGEST_PASSWORD} characters, since spec.symbols asks for some"
        ));
    }
    let [digits, upper, lower, symbols] = least.map(|it| (it > 0).then_some(it));
    Ok(Made::Password(Password {
        length: Some(length),
        digits,
        upper,
        lower,
        symbols,
        symbol_set: symbols.map(|_| symbol_set),
    }))
}

fn certificate(spec: &Value, metadata: &mut TargetMetadata) -> Result<Made, String> {
    let fields = [
        "commonName",
        "organization",
        "alternativeNames",
        "isCA",
        "caRef",
        "extendedKeyUsage",
        "duration",
        "secretTemplate",
    ];
    refuse_unknown_fields("spec.", spec, &fields)?;
    refuse_unknown_fields("spec.caRef.", &spec["caRef"], &["name"])?;
    let ca = (!spec["caRef"].is_null()).then(|| spec["caRef"]["name"].as_str().unwrap_or_default().to_owned());
    let mut spec: CertificateSpec = parse("spec", spec)?;
    match &ca {
        None if !spec.is_ca => return Err("Missing required CA name".into()),
        None => {}
        Some(name) if !killick_api::syntax::is_object_name(name) => {
            return Err("spec.caRef.name: must name a Secret".into());
        }
        Some(_) => spec.ca_name = "unused-but-not-empty".into(),
    }
    if spec.organization.is_empty() {
        spec.organization = "secretgen".into();
    }
    let of_leaf = |list: &Option<Vec<String>>| list.clone().filter(|_| !spec.is_ca).unwrap_or_default();
    let (names, usages) = (of_leaf(&spec.alternative_names), of_leaf(&spec.extended_key_usage));
    if let Some(other) = usages.iter().find(|it| *it != "server_auth" && *it != "client_auth") {
        return Err(format!("Unsupported extended key usage value: {other}"));
    } else if !names.iter().all(|name| name.is_ascii()) {
        return Err("spec.alternativeNames: each must be ASCII".into());
    }
    let holder = Holder {
        country: Some("USA".into()),
        organizations: vec![spec.organization.clone()],
        common_name: Some(spec.common_name.clone()).filter(|it| !it.is_empty()),
        dns_names: names.iter().filter(|it| it.parse::<std::net::IpAddr>().is_err()).cloned().collect(),
        ip_addresses: names.iter().filter_map(|it| it.parse().ok()).collect(),
        uris: Vec::new(),
        is_ca: spec.is_ca,
        is_server: usages.is_empty() || usages.iter().any(|it| it == "server_auth"),
        is_client: usages.iter().any(|it| it == "client_auth"),
    };
    metadata.annotations.insert(INPUTS.to_owned(), super::credentials::as_go_writes(&spec));
    let days = if spec.duration == 0 { 365 } else { u64::from(spec.duration) };
    Ok(Made::Certificate { holder, ca, lifetime: Duration::from_hours(24 * days) })
}
