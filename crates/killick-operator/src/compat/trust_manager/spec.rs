//! A Bundle's fields, with their defaults and the checks of trust-manager's webhook.

use killick_api::selector::{self, LabelSelector};
use killick_api::syntax::{is_data_key, is_object_name};
use killick_api::{Format, Pkcs12Profile, TargetMetadata};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::compat::fields::parse;
use crate::model::object::DataKind;
use crate::settings::BundleOptions;

const RESERVED_PREFIXES: [&str; 3] = ["trust.cert-manager.io/", "trust-manager.io/", "killick.dev/"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Spec {
    pub(crate) sources: Vec<Source>,
    #[serde(default)]
    pub(crate) target: Target,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Source {
    config_map: Option<Objects>,
    secret: Option<Objects>,
    in_line: Option<String>,
    #[serde(rename = "useDefaultCAs")]
    use_default_cas: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Objects {
    name: Option<String>,
    selector: Option<LabelSelector>,
    key: Option<String>,
    #[serde(default)]
    include_all_keys: bool,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Target {
    config_map: Option<Copies>,
    secret: Option<Copies>,
    pub(crate) namespace_selector: Option<LabelSelector>,
    #[serde(default)]
    pub(crate) additional_formats: Formats,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Copies {
    pub(crate) key: String,
    #[serde(default)]
    pub(crate) metadata: TargetMetadata,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Formats {
    pub(crate) jks: Option<Jks>,
    pub(crate) pkcs12: Option<Pkcs12>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Jks {
    pub(crate) key: String,
    #[serde(default = "changeit")]
    pub(crate) password: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Pkcs12 {
    pub(crate) key: String,
    #[serde(default)]
    pub(crate) password: String,
    pub(crate) profile: Option<Pkcs12Profile>,
}

fn changeit() -> String {
    "changeit".into()
}

impl Spec {
    pub(crate) fn of(object: &Value) -> Result<Self, String> {
        Self::read(object["metadata"]["name"].as_str().unwrap_or_default(), &object["spec"])
    }

    pub(super) fn read(name: &str, spec: &Value) -> Result<Self, String> {
        let spec: Self = parse("spec", spec)?;
        for (index, source) in spec.sources.iter().enumerate() {
            source.check(name, &spec.target).map_err(|cause| format!("spec.sources[{index}]: {cause}"))?;
        }
        if spec.sources.iter().all(|source| source.use_default_cas == Some(false)) {
            return Err("spec.sources: must define at least one source".into());
        }
        if spec.sources.iter().filter(|source| source.use_default_cas.is_some()).count() > 1 {
            return Err("spec.sources: useDefaultCAs may be given only once".into());
        }
        spec.target.check().map_err(|cause| format!("spec.target.{cause}"))?;
        Ok(spec)
    }
}

impl Source {
    /// This source as an entry of a ClusterBundle's `sources`, except that `includeAllKeys` gives a Secret source with
    /// no `key`. Null if it adds nothing, as with `useDefaultCAs: false` or a blank `inLine`.
    pub(crate) fn native(&self, options: &BundleOptions) -> Value {
        let objects = |field: &str, objects: &Objects| {
            let Objects { name, selector, key, .. } = objects;
            let source = json!({"namespace": options.trust_namespace, "name": name, "selector": selector, "key": key});
            json!({field: source, "optional": selector.as_ref().map(|_| true)})
        };
        match self {
            Self { config_map: Some(source), .. } => objects("configMap", source),
            Self { secret: Some(source), .. } => objects("secret", source),
            Self { in_line: Some(pem), .. } if killick_pki::read(pem.as_bytes()).is_err_and(|it| it.is_blank()) => {
                Value::Null
            }
            Self { in_line: Some(pem), .. } => json!({"inline": pem}),
            Self { use_default_cas: Some(true), .. } => json!({"defaultCAs": {}}),
            _ => Value::Null,
        }
    }

    fn check(&self, bundle: &str, target: &Target) -> Result<(), String> {
        let Self { config_map, secret, in_line, use_default_cas } = self;
        let given = [config_map.is_some(), secret.is_some(), in_line.is_some(), use_default_cas.is_some()];
        if given.into_iter().filter(|given| *given).count() != 1 {
            return Err("must have exactly one of configMap, secret, inLine and useDefaultCAs".into());
        }
        for (objects, copies) in [(config_map, &target.config_map), (secret, &target.secret)] {
            let Some(Objects { name, selector, key, include_all_keys }) = objects else { continue };
            if name.is_some() == selector.is_some() {
                return Err("must have exactly one of name and selector".into());
            }
            if key.is_some() == *include_all_keys {
                return Err("must have exactly one of key and includeAllKeys".into());
            }
            if name.as_deref().is_some_and(|name| !is_object_name(name)) {
                return Err("name: is not the name of an object".into());
            }
            if let Some(key) = key {
                check_key(key).map_err(|cause| format!("key: {cause}"))?;
            }
            if name.as_deref() == Some(bundle) && copies.as_ref().is_some_and(|it| Some(&it.key) == key.as_ref()) {
                return Err("cannot define the same source as target".into());
            }
            selector.as_ref().map(selector::to_query).transpose().map_err(|error| format!("selector: {error}"))?;
        }
        Ok(())
    }
}

impl Target {
    pub(crate) fn copies(&self) -> impl Iterator<Item = (DataKind, &Copies)> {
        let kinds = [(DataKind::ConfigMap, &self.config_map), (DataKind::Secret, &self.secret)];
        kinds.into_iter().filter_map(|(kind, copies)| Some((kind, copies.as_ref()?)))
    }

    /// As a ClusterBundle's `target.configMap` and `target.secret`.
    pub(crate) fn native_keys(&self) -> Value {
        let keys = |copies: &Option<Copies>| copies.as_ref().map(|copies| self.keys_of(copies));
        json!({"configMap": keys(&self.config_map), "secret": keys(&self.secret)})
    }

    /// The data keys of one kind of copy. The PEM key comes first, which `copies::content` relies on.
    fn keys_of(&self, copies: &Copies) -> Value {
        let Formats { jks, pkcs12 } = &self.additional_formats;
        let jks = jks.as_ref().map(|Jks { key, password }| json!({"key": key, "format": "jks", "password": password}));
        let pkcs12 = pkcs12.as_ref().map(|Pkcs12 { key, password, profile }| match password.as_str() {
            "" => json!({"key": key, "format": "pkcs12"}),
            _ => {
                let profile = profile.unwrap_or(Pkcs12Profile::LegacyRc2);
                json!({"key": key, "format": "pkcs12", "password": password, "profile": profile})
            }
        });
        let mut pem = json!({"key": copies.key});
        if Format::implied_by(&copies.key) != Format::Pem {
            pem["format"] = "pem".into();
        }
        [pem].into_iter().chain(jks).chain(pkcs12).collect()
    }

    fn check(&self) -> Result<(), String> {
        let Formats { jks, pkcs12 } = &self.additional_formats;
        let stores = [("jks", jks.as_ref().map(|it| &it.key)), ("pkcs12", pkcs12.as_ref().map(|it| &it.key))];
        let mut taken = Vec::new();
        for (field, copies) in [("configMap", &self.config_map), ("secret", &self.secret)] {
            let Some(Copies { key, metadata }) = copies else { continue };
            check_key(key).map_err(|cause| format!("{field}.key: {cause}"))?;
            taken.push(key);
            let mut keys = metadata.labels.keys().chain(metadata.annotations.keys());
            if let Some(key) = keys.find(|key| RESERVED_PREFIXES.iter().any(|prefix| key.starts_with(prefix))) {
                return Err(format!("{field}.metadata: the key {key:?} has a reserved prefix"));
            }
        }
        for (field, key) in stores.into_iter().filter_map(|(field, key)| Some((field, key?))) {
            check_key(key).map_err(|cause| format!("additionalFormats.{field}.key: {cause}"))?;
            if taken.contains(&key) {
                return Err(format!("additionalFormats.{field}.key: must be unique in the target"));
            }
            taken.push(key);
        }
        let query = self.namespace_selector.as_ref().map(selector::to_query).transpose();
        query.map(drop).map_err(|error| format!("namespaceSelector: {error}"))
    }
}

fn check_key(key: &str) -> Result<(), &'static str> {
    is_data_key(key).then_some(()).ok_or("must be letters, digits, '-', '_' and '.'")
}
