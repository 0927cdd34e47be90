//! The CEL rules of the schemas, each beside the Rust function that gives the same verdict with no cluster.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::Value;

use crate::patterns::{self, label_key, removal_limit};
use crate::selector::lacks_term;
use crate::{Duration, DurationError, FORBIDDEN_SECRET_TYPES, Format, Lifetimes, RemovalLimit};

/// An entry of `x-kubernetes-validations`.
#[derive(Serialize)]
pub(crate) struct Rule {
    pub(crate) rule: &'static str,
    pub(crate) message: &'static str,
    /// The rule also sees the value before an update, if there was one, as `oldSelf`.
    #[serde(rename = "optionalOldSelf", skip_serializing_if = "std::ops::Not::not")]
    optional_old_self: bool,
    #[serde(skip)]
    pub(crate) holds: fn(&Value) -> bool,
}

macro_rules! rules {
    ($($name:ident: $rule:expr, $message:expr, $holds:expr;)*) => {
        $(pub(crate) const $name: Rule = Rule::new($rule, $message, $holds);)*
        pub(super) const LISTED: &[Rule] = &[$($name),*];
    };
}

pub(crate) mod generated;

pub(crate) fn all() -> impl Iterator<Item = &'static Rule> {
    [LISTED, generated::LISTED, &[TARGET_SELECTOR_HAS_TERM, SOURCE_SELECTORS_HAVE_TERMS]].into_iter().flatten()
}

impl Rule {
    const fn new(rule: &'static str, message: &'static str, holds: fn(&Value) -> bool) -> Self {
        Self { rule, message, optional_old_self: false, holds }
    }
}

// Clusters may already store objects with an empty selector, so these two rules accept a value that an update leaves
// unchanged. Otherwise Kubernetes 1.30 would refuse every update of such an object, even the status write that reports
// the problem.

pub(crate) const TARGET_SELECTOR_HAS_TERM: Rule = Rule {
    rule: "!has(self.selector) || size(self.selector.?matchLabels.orValue({})) + size(self.selector.?matchExpressions.orValue([])) > 0 || (oldSelf.hasValue() && oldSelf.value() == self)",
    message: "the selector has no term, so it would match every namespace. Add one, or remove the selector; every namespace is names: [\"*\"]",
    optional_old_self: true,
    holds: |namespaces| !lacks_term(&namespaces["selector"]),
};

pub(crate) const SOURCE_SELECTORS_HAVE_TERMS: Rule = Rule {
    rule: "self.all(s, (!s.?configMap.selector.hasValue() || size(s.configMap.selector.?matchLabels.orValue({})) + size(s.configMap.selector.?matchExpressions.orValue([])) > 0) && (!s.?secret.selector.hasValue() || size(s.secret.selector.?matchLabels.orValue({})) + size(s.secret.selector.?matchExpressions.orValue([])) > 0)) || (oldSelf.hasValue() && oldSelf.value() == self)",
    message: "the selector of a configMap or secret source has no term, so it would trust everything in its namespace. Add one, or use name",
    optional_old_self: true,
    holds: |all| {
        !items(all).iter().any(|it| lacks_term(&it["configMap"]["selector"]) || lacks_term(&it["secret"]["selector"]))
    },
};

rules! {
    DURATION_IN_RANGE:
        "duration(self) <= duration('876000h')",
        "must be at most 876000h",
        |text| text.as_str().is_none_or(|text| text.parse::<Duration>() != Err(DurationError::TooLong));
    COUNT_OR_SHARE:
        concat!("type(self) == int ? self >= 0 && self <= 999999999 : self.matches('", removal_limit!(), "')"),
        "must be a count such as 10, or a share such as \"10%\" of at most 100%",
        |limit| RemovalLimit::try_from(limit.clone()).is_ok();
    LABEL_KEYS:
        concat!("self.all(k, k.matches('", label_key!(), "'))"),
        "every key must be a name such as team or example.com/team",
        |map| keys(map).all(|key| patterns::matches(patterns::LABEL_KEY, key));
    NO_RESERVED_KEYS:
        "self.all(k, !k.startsWith('killick.dev/'))",
        "keys under killick.dev/ are reserved",
        |map| keys(map).all(|key| !key.starts_with("killick.dev/"));
    // Each pattern is matched against every namespace, so without a limit one tenant's object could keep the operator
    // busy.
    FEW_PATTERNS:
        "self.filter(name, name.contains('*')).size() <= 64",
        "at most 64 of the names may use *",
        |names| items(names).iter().filter_map(Value::as_str).filter(|name| name.contains('*')).count() <= 64;
    OPERATOR_FITS_VALUES:
        "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)",
        "In and NotIn need values; Exists and DoesNotExist take none",
        |term| (term["operator"] == "In" || term["operator"] == "NotIn") != items(&term["values"]).is_empty();
    ONE_KIND_OF_SOURCE:
        "[has(self.defaultCAs), has(self.configMap), has(self.secret), has(self.clusterTrustBundle), has(self.inline)].exists_one(x, x)",
        "set exactly one of defaultCAs, configMap, secret, clusterTrustBundle and inline",
        |source| count(source, &["defaultCAs", "configMap", "secret", "clusterTrustBundle", "inline"]) == 1;
    NAME_OR_SELECTOR:
        "has(self.name) != has(self.selector)",
        "set exactly one of name and selector",
        |source| count(source, &["name", "selector"]) == 1;
    NAME_OR_SIGNER:
        "has(self.name) ? !has(self.signerName) && !has(self.selector) : has(self.signerName)",
        "set either name, or signerName with an optional selector",
        |source| count(source, &["name", "signerName"]) == 1 && count(source, &["name", "selector"]) < 2;
    SOME_BUNDLE_TARGET:
        "has(self.configMap) || has(self.secret) || has(self.clusterTrustBundle)",
        "set at least one of configMap, secret and clusterTrustBundle",
        |target| count(target, &["configMap", "secret", "clusterTrustBundle"]) > 0;
    CONFIG_MAP_OR_SECRET:
        "has(self.configMap) || has(self.secret)",
        "set at least one of configMap and secret",
        |target| count(target, &["configMap", "secret"]) > 0;
    UNIQUE_NEW_NAMES:
        "self.all(a, self.exists_one(b, self[a] == self[b]))",
        "two keys may not get the same name",
        |map| {
            let mut seen = BTreeSet::new();
            keys(map).filter_map(|key| map[key].as_str()).all(|name| seen.insert(name))
        };
    UNIQUE_KEYS: "self.all(a, self.exists_one(b, has(a.key) ? has(b.key) && a.key == b.key : !has(b.key)))",
        "each key may appear once, and so may capath",
        |list| unique(list, "key") && items(list).iter().filter(|it| it["key"].is_null()).count() < 2;
    KEY_UNLESS_CAPATH: "has(self.key) != (has(self.format) && self.format == 'capath')",
        "set key, unless the format is capath, which names its keys itself",
        |key| key["key"].is_null() == (format(key) == Format::Capath);
    PASSWORD_NEEDS_STORE:
        "!has(self.password) || (has(self.format) ? self.format in ['jks', 'pkcs12'] : has(self.key) && self.key.matches('(?i)[.](jks|p12|pfx)$'))",
        "password needs format jks or pkcs12",
        |key| key["password"].is_null() || format(key).is_store();
    PROFILE_NEEDS_PKCS12:
        "!has(self.profile) || (has(self.format) ? self.format == 'pkcs12' : has(self.key) && self.key.matches('(?i)[.](p12|pfx)$'))",
        "profile needs format pkcs12",
        |key| key["profile"].is_null() || format(key) == Format::Pkcs12;
    NAMES_OR_SELECTOR:
        "has(self.names) || has(self.selector)",
        "set names or selector; every namespace is names: [\"*\"]",
        |namespaces| count(namespaces, &["names", "selector"]) > 0;
    NO_TOKEN_TYPE:
        "!(self in ['kubernetes.io/service-account-token', 'bootstrap.kubernetes.io/token'])",
        "killick does not write Secrets of the types kubernetes.io/service-account-token and bootstrap.kubernetes.io/token",
        |name| !FORBIDDEN_SECRET_TYPES.iter().any(|forbidden| name == forbidden);
    TEMPLATE_OR_YTT:
        "has(self.template) != has(self.ytt)",
        "set exactly one of template and ytt",
        |spec| count(spec, &["template", "ytt"]) == 1;
    INPUTS_NEED_ACCOUNT:
        "has(self.serviceAccountName) || !has(self.inputResources) || self.inputResources.all(i, i.ref.apiVersion == 'v1' && i.ref.kind == 'Secret' && !has(i.ref.__namespace__))",
        "without serviceAccountName, every input must be a v1 Secret with no ref.namespace",
        |spec| {
            let own_secret = |to: &Value| to["apiVersion"] == "v1" && to["kind"] == "Secret" && to["namespace"].is_null();
            !spec["serviceAccountName"].is_null() || items(&spec["inputResources"]).iter().all(|i| own_secret(&i["ref"]))
        };
    UNIQUE_NAMES:
        "self.all(a, self.exists_one(b, a.name == b.name))",
        "each name may appear once",
        |list| unique(list, "name");
    INPUT_IS_NAMED:
        "has(self.name) || has(self.selector) || has(self.fieldSelector)",
        "set at least one of name, selector and fieldSelector",
        |to| count(to, &["name", "selector", "fieldSelector"]) > 0;
    MANY_NEEDS_SELECTOR:
        "!self.?many.orValue(false) || has(self.ref.selector) || has(self.ref.fieldSelector)",
        "many needs ref.selector or ref.fieldSelector",
        |input| input["many"] != true || count(&input["ref"], &["selector", "fieldSelector"]) > 0;
    SOME_HOST:
        "has(self.service) || (has(self.dnsNames) && size(self.dnsNames) > 0) || (has(self.ipAddresses) && size(self.ipAddresses) > 0)",
        "set at least one of service, dnsNames and ipAddresses",
        |spec| !spec["service"].is_null() || items(&spec["dnsNames"]).len() + items(&spec["ipAddresses"]).len() > 0;
    CERTIFICATE_OUTLASTS_DRAIN:
        "duration(self.?certificate.orValue('2160h')).getMilliseconds() > 3 * duration(self.?drain.orValue('15m')).getMilliseconds()",
        "a third of certificate (default 2160h) must be longer than drain (default 15m)",
        |value| lifetimes(value, |l| l.certificate().as_millis() > 3 * l.drain().as_millis());
    AUTHORITY_OUTLASTS_ROTATION:
        "duration(self.?authority.orValue('26280h')).getMilliseconds() > 3 * (duration(self.?settle.orValue('15m')).getMilliseconds() + duration(self.?drain.orValue('15m')).getMilliseconds())",
        "a third of authority (default 26280h) must be longer than settle and drain (default 15m each) together",
        |value| lifetimes(value, |l| l.authority().as_millis() > 3 * (l.settle().as_millis() + l.drain().as_millis()));
}

/// How many of the fields are set. The API server drops a null before it evaluates a rule.
fn count(object: &Value, fields: &[&str]) -> usize {
    fields.iter().filter(|field| !object[**field].is_null()).count()
}

fn format(key: &Value) -> Format {
    let given = serde_json::from_value(key["format"].clone());
    given.unwrap_or_else(|_| Format::implied_by(key["key"].as_str().unwrap_or_default()))
}

fn keys(map: &Value) -> impl Iterator<Item = &String> {
    map.as_object().into_iter().flat_map(|map| map.keys())
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn unique(list: &Value, field: &str) -> bool {
    let mut seen = BTreeSet::new();
    items(list).iter().filter_map(|item| item[field].as_str()).all(|value| seen.insert(value))
}

/// Passes if a duration does not parse, since that error is reported at the duration's own field.
fn lifetimes(value: &Value, holds: fn(&Lifetimes) -> bool) -> bool {
    serde_json::from_value(value.clone()).ok().is_none_or(|lifetimes| holds(&lifetimes))
}
