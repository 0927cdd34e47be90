//! Each rule of the CRDs, and the policy on fields, refuses what it should, on the oldest and the newest server, and offline.

use killick_api::kinds::OwnerKind;
use killick_api::{ClusterBundle, ClusterSecret, SecretTemplate, SyncedSecret, WebhookCertificate, validate_spec};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::harness::{Cluster, Manifests, Scenario};

/// Every field of every kind, with `false` and a spelling of durations that a careless type would lose.
const WHOLE: &str = "
    kind: ClusterBundle
    spec:
      sources:
        - defaultCAs: {}
        - {configMap: {namespace: pki, name: roots, key: '*.crt'}, optional: false}
        - secret: {namespace: pki, key: ca.crt, selector: {matchLabels: {a/b: c}, matchExpressions: [{key: d, operator: Exists}]}}
        - clusterTrustBundle: {signerName: example.com/pki, selector: {}}
        - inline: text
      drop: {expired: false, nonCA: true, fingerprints: [aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA:00]}
      suspend: false
      keepRemovedFor: 1h30m
      target:
        name: other
        metadata: {labels: {a: b}, annotations: {example.com/c: any text}}
        namespaces: {names: ['team-*'], exclude: [kube-system], selector: {}}
        adoptExisting: false
        deletionPolicy: Retain
        removalLimit: 10%
        onConflict: Skip
        configMap: [{key: a.pem, format: pem}, {key: a.p12, format: pkcs12, password: '', profile: LegacyRC2}]
        secret: [{key: a.jks, format: jks, password: changeit}]
        clusterTrustBundle: {signerName: example.com/pki}
    ---
    kind: ClusterSecret
    spec:
      source: {namespace: infra, name: registry, keys: [.dockerconfigjson]}
      target: {namespaces: {names: ['*']}, type: Opaque, adoptExisting: true, adoptPredecessor: false, removalLimit: 0}
    ---
    kind: SyncedSecret
    spec:
      source: {name: registry}
      target: {namespaces: {selector: {matchLabels: {a: b}}}, deletionPolicy: Delete}
    ---
    kind: SyncedBundle
    spec:
      sources: [{configMap: {name: roots}}]
      target: {namespaces: {names: [a]}, configMap: [{key: a.pem}]}
    ---
    kind: SecretTemplate
    spec:
      serviceAccountName: reader
      inputResources:
        - {name: a, optional: false, ref: {apiVersion: v1, kind: Secret, namespace: b, name: $(.c), fieldSelector: type=d}}
      template: {metadata: {name: a, labels: {a: $(.a.b)}}, type: Opaque, immutable: false, stringData: {a: b}, data: {c: d}}
    ---
    kind: GeneratedSecret
    spec:
      values: [{key: a, password: {length: 8, digits: 8}}, {key: b, sshKey: {algorithm: RSA, bits: 2048, publicKey: c}}]
      certificate: {dnsNames: ['*.example.com'], usages: [client], lifetime: 1h, issuer: {secret: ca, settle: 1m}}
      rotateEvery: 3s
      target: {name: other, type: Opaque, deletionPolicy: Delete}
    ---
    kind: WebhookCertificate
    spec:
      service: {name: hook}
      dnsNames: ['*.example.com']
      ipAddresses: [10.0.0.1, '::1']
      secretName: tls
      lifetimes: {certificate: 2160h, authority: 26280h, settle: 90s, drain: 0.25h}
";

/// The kind, a merge patch to its spec, and what the server's refusal holds. No refusal is written `ok`.
const CASES: &str = "
    ClusterBundle | {sources: []} | spec.sources
    ClusterBundle | {sources: [{}]} | set exactly one of defaultCAs
    ClusterBundle | {sources: [{defaultCAs: {}, inline: a}]} | set exactly one of defaultCAs
    ClusterBundle | {sources: [{defaultCAs: null}]} | set exactly one of defaultCAs
    ClusterBundle | {sources: [{defaultCAs: {}, inline: null}]} | ok
    ClusterBundle | {sources: [{defaultCAs: true}]} | spec.sources[0].defaultCAs
    ClusterBundle | {sources: [{defaultCAs: {}, inLine: a}]} | inLine
    ClusterBundle | {sources: [{configMap: {name: a}}]} | spec.sources[0].configMap.namespace
    ClusterBundle | {sources: [{configMap: {namespace: a}}]} | set exactly one of name and selector
    ClusterBundle | {sources: [{secret: {namespace: a, name: b, selector: {}, key: c}}]} | set exactly one of name and selector
    ClusterBundle | {sources: [{secret: {namespace: a, name: b}}]} | spec.sources[0].secret.key
    ClusterBundle | {sources: [{secret: {namespace: a, name: b, key: '*'}}]} | spec.sources[0].secret.key
    ClusterBundle | {sources: [{configMap: {namespace: a, name: ../b}}]} | spec.sources[0].configMap.name
    ClusterBundle | {sources: [{clusterTrustBundle: {name: 'example.com:pki:a'}}]} | ok
    ClusterBundle | {sources: [{clusterTrustBundle: {name: a, selector: {}}}]} | set either name, or signerName
    ClusterBundle | {sources: [{clusterTrustBundle: {selector: {}}}]} | set either name, or signerName
    ClusterBundle | {sources: [{configMap: {namespace: a, selector: {}}}]} | would trust everything in its namespace
    ClusterBundle | {sources: [{secret: {namespace: a, key: b, selector: {matchLabels: null}}}]} | would trust everything
    ClusterBundle | {sources: [{configMap: {namespace: a, name: b, key: null}}]} | configMap.key: has no value
    ClusterBundle | {sources: [{configMap: {namespace: a, name: b, keys: [c]}}]} | configMap.keys: unknown field
    ClusterBundle | {sources: [{defaultCAs: {optional: true}}]} | defaultCAs.optional: unknown field
    ClusterBundle | {namespaces: {names: [a]}} | spec.namespaces: unknown field
    ClusterBundle | {target: {namespaces: {selector: {env: prod}}}} | selector.env: unknown field
    ClusterBundle | {target: {secret: [{key: a.JKS, password: b}, {key: a.pfx, password: b, profile: LegacyDES}]}} | ok
    ClusterBundle | {target: {secret: [{key: a.jks, format: pem, password: b}]}} | password needs format jks or pkcs12
    ClusterBundle | {target: {secret: [{key: a.jks, profile: LegacyDES}]}} | profile needs format pkcs12
    ClusterBundle | {keepRemovedFor: 876000h} | ok
    ClusterBundle | {keepRemovedFor: '0'} | ok
    ClusterBundle | {keepRemovedFor: 876000h1s} | must be at most 876000h
    ClusterBundle | {keepRemovedFor: 99999999999h} | spec.keepRemovedFor
    ClusterBundle | {keepRemovedFor: 7d} | spec.keepRemovedFor
    ClusterBundle | {keepRemovedFor: 60} | spec.keepRemovedFor
    ClusterBundle | {target: {configMap: null, secret: null, clusterTrustBundle: null}} | set at least one of configMap
    ClusterBundle | {target: {configMap: null, secret: null, namespaces: null}} | ok
    ClusterBundle | {target: {secret: [{key: a}, {key: a, format: jks}]}} | each key may appear once
    ClusterBundle | {target: {secret: [{key: a}, {format: capath}]}} | ok
    ClusterBundle | {target: {secret: [{format: capath}, {format: capath}]}} | and so may capath
    ClusterBundle | {target: {secret: [{key: a, format: capath}]}} | set key, unless the format is capath
    ClusterBundle | {target: {secret: [{format: pem}]}} | set key, unless the format is capath
    ClusterBundle | {target: {secret: [{format: capath, password: b}]}} | password needs format jks or pkcs12
    ClusterBundle | {target: {secret: [{key: ..a}]}} | spec.target.secret[0].key
    ClusterBundle | {target: {secret: [{key: a, format: der}]}} | spec.target.secret[0].format
    ClusterBundle | {target: {secret: [{key: a, password: b}]}} | password needs format jks or pkcs12
    ClusterBundle | {target: {secret: [{key: a, format: jks, profile: LegacyDES}]}} | profile needs format pkcs12
    ClusterBundle | {target: {clusterTrustBundle: {signerName: pki}}} | spec.target.clusterTrustBundle.signerName
    ClusterBundle | {target: {metadata: {labels: {killick.dev/instance: a}}}} | keys under killick.dev/ are reserved
    ClusterBundle | {target: {metadata: {annotations: {killick.dev/owner: a}}}} | keys under killick.dev/ are reserved
    ClusterBundle | {target: {metadata: {labels: {a b: c}}}} | every key must be a name
    ClusterBundle | {target: {metadata: {labels: {a: b c}}}} | spec.target.metadata.labels.a
    ClusterBundle | {target: {metadata: {labels: {a: true}}}} | spec.target.metadata.labels.a
    ClusterBundle | {target: {namespaces: {names: []}}} | spec.target.namespaces.names
    ClusterBundle | {target: {namespaces: {selector: {matchLabels: {'a,b': c}}}}} | every key must be a name
    ClusterBundle | {target: {namespaces: {selector: {matchExpressions: [{key: a, operator: In}]}}}} | In and NotIn need values
    ClusterBundle | {target: {namespaces: {selector: {matchExpressions: [{key: a, operator: Exists, values: [b]}]}}}} | In and NotIn need values
    ClusterSecret | {target: {namespaces: null}} | spec.target.namespaces
    ClusterSecret | {target: {namespaces: {names: null, exclude: [a]}}} | set names or selector
    ClusterSecret | {target: {namespaces: {names: ['team-.*']}}} | spec.target.namespaces.names[0]
    ClusterSecret | {target: {type: kubernetes.io/service-account-token}} | killick does not write Secrets of the types
    ClusterSecret | {target: {removalLimit: 101%}} | must be a count such as 10
    ClusterSecret | {target: {removalLimit: -1}} | must be a count such as 10
    ClusterSecret | {target: {removalLimit: null}} | ok
    ClusterSecret | {target: {onConflict: skip}} | spec.target.onConflict
    ClusterBundle | {drop: {fingerprints: [ab]}} | spec.drop.fingerprints[0]
    WebhookCertificate | {suspend: true} | spec.suspend: unknown field
    ClusterSecret | {target: {rename: {a: x, b: z}}} | ok
    ClusterSecret | {target: {rename: {a: x, b: x}}} | two keys may not get the same name
    SyncedBundle | {target: {configMap: null}} | set at least one of configMap and secret
    SyncedBundle | {sources: [{configMap: {namespace: a, name: b}}]} | configMap.namespace
    ClusterSecret | {source: {keys: []}} | spec.source.keys
    ClusterSecret | {source: {keys: null}} | spec.source.keys: has no value
    ClusterSecret | {source: {key: [a]}} | spec.source.key: unknown field
    ClusterSecret | {target: {namespaces: {selector: {}}}} | every namespace is names: [\"*\"]
    ClusterSecret | {target: {namespaces: {selector: {matchLabels: null}}}} | the selector has no term
    ClusterSecret | {target: {namespaces: {selector: {matchLabels: {}, matchExpressions: []}}}} | the selector has no term
    ClusterSecret | {target: {namespaces: {selector: {matchLabels: {a: b, c: null}}}}} | matchLabels.c: has no value
    ClusterSecret | {target: {namespaces: {selector: null}}} | spec.target.namespaces.selector: has no value
    ClusterSecret | {target: {namespaces: {excludes: [a]}}} | spec.target.namespaces.excludes: unknown field
    SyncedSecret | {target: {namespaces: {names: null}}} | spec.target.namespaces.names: has no value
    SyncedSecret | {target: {namespaces: {selector: {env: prod}}}} | selector.env: unknown field
    SecretTemplate | {inputResources: [{name: a, ref: {apiVersion: v1, kind: Pod, name: a, namespaces: b}}]} | ref.namespaces: unknown field
    WebhookCertificate | {service: {namespace: a}} | spec.service.namespace: unknown field
    SyncedSecret | {target: {type: bootstrap.kubernetes.io/token}} | killick does not write Secrets of the types
    SyncedSecret | {target: {namespaces: {selector: null}}} | set names or selector
    SyncedSecret | {target: {adoptExisting: true}} | adoptExisting
    SyncedSecret | {source: {namespace: other}} | spec.source.namespace
    SecretTemplate | {ytt: a} | set exactly one of template and ytt
    SecretTemplate | {template: null} | set exactly one of template and ytt
    SecretTemplate | {template: null, ytt: a, inputResources: null, serviceAccountName: null} | ok
    SecretTemplate | {serviceAccountName: null} | without serviceAccountName
    SecretTemplate | {serviceAccountName: null, inputResources: [{name: a, ref: {apiVersion: v1, kind: Pod, name: a}}]} | without serviceAccountName
    SecretTemplate | {serviceAccountName: null, inputResources: [{name: a, ref: {apiVersion: a.b/v1, kind: Secret, name: a}}]} | without serviceAccountName
    SecretTemplate | {serviceAccountName: null, inputResources: [{name: a, ref: {apiVersion: v1, kind: Secret, name: a}}]} | ok
    SecretTemplate | {inputResources: [{name: a, ref: {apiVersion: v1, kind: Pod}}]} | set at least one of name, selector
    SecretTemplate | {inputResources: [&a {name: a, ref: {apiVersion: v1, kind: Pod, name: a}}, *a]} | each name may appear once
    SecretTemplate | {template: {metadata: {annotations: {killick.dev/a: b}}}} | keys under killick.dev/ are reserved
    SecretTemplate | {template: {type: kubernetes.io/service-account-token}} | killick does not write Secrets of the types
    SecretTemplate | {inputResources: [{name: a, many: true, ref: {apiVersion: v1, kind: Pod, name: a}}]} | many needs ref.selector
    GeneratedSecret | {values: null} | ok
    GeneratedSecret | {values: [], certificate: null} | set at least one of values and certificate
    GeneratedSecret | {values: [{key: a, literal: b}, {key: a, random: {}}]} | each key may appear once
    GeneratedSecret | {values: [{key: a}]} | set exactly one of literal
    GeneratedSecret | {values: [{key: a, literal: b, password: {}}]} | set exactly one of literal
    GeneratedSecret | {values: [{key: a.previous, literal: b}]} | may not end in .previous
    GeneratedSecret | {values: [{key: a, password: {length: 0}}]} | must be from 1 to 4096
    GeneratedSecret | {values: [{key: a, password: {length: 4096, digits: 4097}}]} | must be from 0 to 4096
    GeneratedSecret | {values: [{key: a, password: {digits: 30, upper: 3}}]} | together must be at most length
    GeneratedSecret | {values: [{key: a, password: {symbolSet: ''}}]} | symbolSet
    GeneratedSecret | {values: [{key: a, random: {encoding: uuid, bytes: 16}}]} | a uuid takes no bytes
    GeneratedSecret | {values: [{key: a, privateKey: {bits: 2048}}]} | for ECDSA (the default)
    GeneratedSecret | {values: [{key: a, sshKey: {bits: 256}}]} | Ed25519 (the default) takes none
    GeneratedSecret | {certificate: {isCA: true}} | a CA takes no usages
    GeneratedSecret | {certificate: {issuer: null}} | issuer: has no value
    GeneratedSecret | {rotateEvery: 2s} | must be at least 3s
    WebhookCertificate | {service: null, dnsNames: [], ipAddresses: null} | set at least one of service
    WebhookCertificate | {service: null, dnsNames: null, lifetimes: null} | ok
    WebhookCertificate | {ipAddresses: [10.0.0.256]} | spec.ipAddresses[0]
    WebhookCertificate | {dnsNames: ['https://a']} | spec.dnsNames[0]
    WebhookCertificate | {lifetimes: {certificate: 45m, drain: null}} | a third of certificate
    WebhookCertificate | {lifetimes: {certificate: 45m1s, drain: null}} | ok
    WebhookCertificate | {lifetimes: {certificate: null, drain: 720h}} | a third of certificate
    WebhookCertificate | {lifetimes: {authority: 90m, settle: null, drain: null}} | a third of authority
    WebhookCertificate | {lifetimes: {authority: null, settle: 8760h}} | a third of authority
    WebhookCertificate | {lifetimes: {certificate: 4s, authority: 7s, settle: 1s, drain: 1s}} | ok
";

fn whole(kind: &str) -> Value {
    let mut object = WHOLE.objects().into_iter().find(|object| object["kind"] == kind).unwrap();
    object["apiVersion"] = killick_api::API_VERSION.into();
    object["metadata"] = json!({"name": "sample"});
    object
}

fn merge(into: &mut Value, patch: &Value) {
    match (into.as_object_mut(), patch.as_object()) {
        (Some(fields), Some(patch)) => {
            patch.iter().for_each(|(key, value)| merge(fields.entry(key).or_insert(Value::Null), value));
        }
        _ => *into = patch.clone(),
    }
}

/// Limits, as patches at the limit and one past it.
fn limits() -> Vec<(&'static str, Value, &'static str)> {
    let term = json!({"key": "a", "operator": "In", "values": ["b"]});
    let labels: Value = (0..64).map(|index| (format!("label-{index}"), "a")).collect();
    let selector = json!({"matchLabels": labels, "matchExpressions": vec![term; 64]});
    let sources =
        |count| json!({"sources": vec![json!({"configMap": {"namespace": "a", "selector": selector}}); count]});
    let input =
        |index| json!({"name": format!("i{index}"), "ref": {"apiVersion": "v1", "kind": "Secret", "name": "a"}});
    let inputs = |count| json!({"inputResources": (0..count).map(input).collect::<Value>()});
    let ytt = |size| json!({"template": null, "ytt": "#".repeat(size)});
    let names = |name: &str, count| json!({"target": {"namespaces": {"names": vec![name; count]}}});
    vec![
        ("SyncedSecret", names("a", 1000), "ok"),
        ("SyncedSecret", names("a*", 64), "ok"),
        ("SyncedSecret", names("a*", 65), "at most 64 of the names may use *"),
        ("ClusterBundle", sources(100), "ok"),
        ("ClusterBundle", sources(101), "spec.sources"),
        ("SecretTemplate", inputs(64), "ok"),
        ("SecretTemplate", inputs(65), "spec.inputResources"),
        ("SecretTemplate", ytt(256 << 10), "ok"),
        ("SecretTemplate", ytt((256 << 10) + 1), "spec.ytt"),
        ("ClusterSecret", json!({"target": {"name": "a".repeat(253)}}), "ok"),
        ("ClusterSecret", json!({"target": {"name": "a".repeat(254)}}), "spec.target.name"),
    ]
}

/// As Helm does: without asking the server to look for unknown fields.
fn create(s: &Scenario, object: &Value) -> Result<Value, String> {
    let reference = format!("{} sample?dryRun=All&fieldValidation=Ignore", object["kind"].as_str().unwrap());
    s.send("POST", &reference, object).map_err(|error| error.to_string())
}

fn agrees(cluster: &Cluster) {
    let s = Scenario::bare(cluster);
    let cases = CASES.trim().lines().map(|line| {
        let [kind, patch, expected] = line.trim().split(" | ").collect::<Vec<_>>()[..] else { panic!("{line}") };
        (kind, patch.objects().remove(0), expected)
    });
    let mut refusals = String::new();
    for (kind, patch, expected) in cases.chain(limits()) {
        let mut object = whole(kind);
        merge(&mut object["spec"], &patch);
        let server = create(&s, &object).err().unwrap_or("ok".into());
        let offline =
            killick_api::validate_object(&object).iter().map(ToString::to_string).collect::<Vec<_>>().join("\n");
        let agreed = match expected {
            "ok" => server == "ok" && offline.is_empty(),
            _ => server.contains(expected) && offline.contains(expected),
        };
        assert!(agreed, "{kind} {:.300}\nserver: {server:.600}\noffline: {offline}", patch.to_string());
        refusals += &server;
    }
    for message in rule_messages(&serde_json::to_value(killick_api::crds()).unwrap()) {
        assert!(refusals.contains(message), "no case breaks the rule: {message}");
    }
}

fn rule_messages(value: &Value) -> Vec<&str> {
    match value {
        Value::Object(fields) if fields.contains_key("rule") => vec![value["message"].as_str().unwrap()],
        Value::Object(fields) => fields.values().flat_map(rule_messages).collect(),
        Value::Array(items) => items.iter().flat_map(rule_messages).collect(),
        _ => Vec::new(),
    }
}

#[test]
fn the_newest_server_and_lint_refuse_the_same() {
    agrees(&Cluster::shared());
}

#[test]
fn the_oldest_server_and_lint_refuse_the_same() {
    agrees(&Cluster::oldest());
}

#[test]
fn a_spec_stays_as_written_in_the_server_and_in_the_types() {
    fn check<K: Serialize + DeserializeOwned>(s: &Scenario, kind: &str, validate: fn(&K) -> Vec<killick_api::Problem>) {
        let stored = create(s, &whole(kind)).unwrap();
        let typed: K = serde_json::from_value(stored.clone()).unwrap();
        assert_eq!(validate(&typed), []);
        assert_eq!(stored["spec"], whole(kind)["spec"]);
        assert_eq!(json!(typed)["spec"], stored["spec"]);
    }
    let s = Scenario::bare(&Cluster::shared());
    check(&s, "ClusterBundle", |object: &ClusterBundle| validate_spec(OwnerKind::ClusterBundle, &object.spec));
    check(&s, "ClusterSecret", |object: &ClusterSecret| validate_spec(OwnerKind::ClusterSecret, &object.spec));
    check(&s, "SyncedSecret", |object: &SyncedSecret| validate_spec(OwnerKind::SyncedSecret, &object.spec));
    check(&s, "SecretTemplate", |object: &SecretTemplate| validate_spec(OwnerKind::SecretTemplate, &object.spec));
    check(&s, "WebhookCertificate", |object: &WebhookCertificate| {
        validate_spec(OwnerKind::WebhookCertificate, &object.spec)
    });
    assert_eq!(
        validate_spec(OwnerKind::ClusterBundle, &ClusterBundle::default().spec)[0].to_string(),
        "spec.sources: must not be empty"
    );
}
