//! `killick certificates`, and the expiry of a copied certificate.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::native;
use crate::fixtures::{root, root_with};
use crate::harness::*;

#[test]
fn each_certificate_is_listed_once_and_the_soonest_first() {
    let s = Scenario::on(&Cluster::with_crds(|_| {}), json!({}));
    let operator = s.start();
    s.tenants("ab");
    let end = Timestamp::from_second(Timestamp::now().as_second()).unwrap() + SignedDuration::from_hours(48);
    let leaf = root_with("leaf", |it| it.not_after = std::time::SystemTime::from(end).into());
    let shared = root("shared");
    let data = json!({"tls.crt": leaf, "tls.key": "hunter2", "ca.crt": shared});
    s.put("Secret source", json!({"type": "kubernetes.io/tls", "stringData": data}));
    s.cluster_secret("copied", json!({}));
    let target = json!({"namespaces": {"names": ["$ID-*"]}, "secret": [{"key": "ca.crt"}]});
    s.apply(native("ClusterBundle", "roots", json!({"sources": [{"inline": shared}], "target": target})));
    s.put("WebhookCertificate hook", json!({"spec": {"service": {"name": "a"}}}));
    ["kcs/copied", "kcb/roots", "kwc/hook"].iter().for_each(|it| drop(s.killick(&["wait", it]).ok()));

    let listed = s.killick(&["certificates", "-o", "json"]);
    let items = listed.json()["items"].as_array().unwrap().clone();
    let fingerprint = killick_pki::read(leaf.as_bytes()).unwrap().certificates[0].fingerprint();
    let source = s.expand("Secret $ID/source, key tls.crt");
    let first = json!({"subject": "CN=leaf", "fingerprint": fingerprint, "expiry": end, "source": source, "owners": ["ClusterSecret copied"]});
    assert_eq!((listed.code, &items[0]), (0, &first));
    let hook = json!([s.expand("WebhookCertificate $ID/hook")]);
    let owners: Vec<&Value> = items[1..].iter().map(|it| &it["owners"]).collect();
    assert_eq!(owners, [&hook, &hook, &json!(["ClusterBundle roots", "ClusterSecret copied"])]);

    let expiring = s.killick(&["certificates", "--expiring", "720h"]);
    assert!(
        expiring.code == 1 && expiring.stdout.contains("CN=leaf") && !expiring.stdout.contains("CN=shared"),
        "{expiring:?}"
    );
    assert_eq!(s.killick(&["certificates", "--expiring", "24h"]).code, 0);
    assert_eq!(s.account("nobody").killick(&["certificates", "--expiring", "24h"]).code, 2);

    assert_eq!(s.object("ClusterSecret copied")["status"]["earliestExpiry"], json!(end));
    let series = format!(
        r#"killick_object_expiry_timestamp_seconds{{kind="ClusterSecret",namespace="",name="copied"}} {}"#,
        end.as_second()
    );
    assert!(operator.http("/metrics").1.contains(&series));
    assert!(s.killick(&["doctor"]).stdout.contains("CertificateExpiresSoon"));
}
