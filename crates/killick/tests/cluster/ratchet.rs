//! `killick_pki::ca_bundle` against the real API server's verdict on the conversion webhooks of CRDs.

use std::fs;

use base64::prelude::*;
use killick_pki::ca_bundle::{is_valid, ratchet_allows};
use serde_json::{Value, json};

use crate::harness::{Cluster, Scenario, condition, repository};

const FIXTURES: &str = "crates/killick-pki/tests/certificates";

/// With one version, nothing ever calls the webhook.
fn create(s: &Scenario, plural: &str, kind: &str, bundle: &[u8]) -> String {
    let name = format!("{plural}.$ID.example.com");
    let client = json!({"service": {"namespace": "$ID", "name": "none"}, "caBundle": BASE64_STANDARD.encode(bundle)});
    s.apply(json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": name},
        "spec": {
            "group": "$ID.example.com",
            "scope": "Cluster",
            "names": {"plural": plural, "singular": format!("one{plural}"), "kind": kind},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}}],
            "conversion": {"strategy": "Webhook", "webhook": {"conversionReviewVersions": ["v1"], "clientConfig": client}},
        },
    }));
    format!("CustomResourceDefinition {name}")
}

fn set_bundle(bundle: &[u8]) -> Value {
    json!({"spec": {"conversion": {"webhook": {"clientConfig": {"caBundle": BASE64_STANDARD.encode(bundle)}}}}})
}

fn server_allows(s: &Scenario, crd: &str, bundle: &[u8]) -> bool {
    let refusal = s.send("PATCH", &format!("{crd}?dryRun=All"), &set_bundle(bundle)).err();
    refusal
        .inspect(|error| assert!(error.code() == Some(422) && error.to_string().contains("caBundle"), "{error}"))
        .is_none()
}

fn wait_established(s: &Scenario, crd: &str, reason: &str) {
    s.wait_until(crd, |crd| condition(crd, "Established")["reason"] == reason);
}

#[test]
fn the_ratchet_gives_the_servers_verdict_on_every_pair() {
    let s = Scenario::bare(&Cluster::shared());
    let valid = fs::read(repository(FIXTURES).join("clean.pem")).unwrap();
    let other_valid = fs::read(repository(FIXTURES).join("same-subject.pem")).unwrap();
    let (olds, news): ([&[u8]; 3], [&[u8]; 5]) = ([b"", &valid, b"\n"], [b"", &valid, &other_valid, b"\n", b"other"]);
    let mut refused = 0;
    for (index, old) in olds.into_iter().enumerate() {
        assert!(ratchet_allows(None, old, false));
        let kind = format!("Kind{index}");
        let first = create(&s, &format!("firsts{index}"), &kind, old);
        if old == b"\n" {
            // The server never establishes this one, but one from before 1.31 can be in that state.
            wait_established(&s, &first, "InvalidCABundle");
            let conditions = json!([{"type": "Established", "status": "True", "reason": "InitialNamesAccepted"}]);
            s.patch(&format!("{first}/status"), json!({"status": {"conditions": conditions}}));
        }
        wait_established(&s, &first, "InitialNamesAccepted");
        // A second claim to the same kind is never established, whatever its bundle.
        let second = create(&s, &format!("seconds{index}"), &kind, old);
        wait_established(&s, &second, "NotAccepted");
        for (crd, established) in [(first, true), (second, false)] {
            for new in news {
                let allowed = server_allows(&s, &crd, new);
                assert_eq!(ratchet_allows(Some(old), new, established), allowed, "{crd} to {}", new.escape_ascii());
                refused += usize::from(!allowed);
            }
        }
    }
    assert_eq!(refused, 4, "two invalid bundles, over an established empty one and an established valid one");
}

#[test]
fn valid_means_what_the_server_loads() {
    let s = Scenario::bare(&Cluster::shared());
    let crd = create(&s, "samples", "Sample", b"");
    wait_established(&s, &crd, "InitialNamesAccepted");
    let mut bundles = Vec::new();
    for file in fs::read_dir(repository(FIXTURES)).unwrap() {
        let (name, bytes) = file.map(|file| (file.file_name(), fs::read(file.path()).unwrap())).unwrap();
        // One good certificate makes a bundle valid, so each is also tried alone.
        for certificate in killick_pki::read(&bytes).into_iter().flat_map(|reading| {
            reading.certificates.into_iter().chain(reading.skipped.into_iter().map(|skipped| skipped.certificate))
        }) {
            bundles.push((certificate.subject().to_owned(), certificate.pem().into_bytes()));
        }
        bundles.push((name.into_string().unwrap(), bytes));
    }
    let pem = killick_pki::default_roots().iter().next().unwrap().pem();
    for (from, to) in [
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", " \t\n"),
        ("\n", "\n\n"),
        ("\n", "\n  "),
        ("\n", " "),
        ("\nM", "\n  M"),
        ("-----BEGIN", "\u{feff}-----BEGIN"),
        ("-----BEGIN", "text\n-----BEGIN"),
        ("-----BEGIN", "-----BEGIN CERTIFICATE-----\ncut off\n-----BEGIN"),
        ("BEGIN CERTIFICATE-----\n", "BEGIN CERTIFICATE-----\nHeader: value\n\n"),
        ("END CERTIFICATE-----\n", "END CERTIFICATE-----"),
        ("END CERTIFICATE-----\n", "END CERTIFICATE----- text\n"),
        ("END CERTIFICATE", "END OTHER"),
        ("\n-----END", "-----END"),
        (" CERTIFICATE", " X509 CERTIFICATE"),
    ] {
        bundles.push((format!("{from:?} as {to:?}"), pem.replace(from, to).into_bytes()));
    }
    bundles.sort();
    bundles.dedup();
    bundles.retain(|(_, bundle)| is_valid(bundle) != server_allows(&s, &crd, bundle));
    assert_eq!(bundles.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>(), [""; 0]);
}
