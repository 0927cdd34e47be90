//! Java's keytool and OpenSSL read every certificate of every store.

use std::{fs, process::Command};

use killick_pki::{Bundle, Profile, default_roots, read, sha256_hex};
use killick_plane::Tool;

const PROFILES: [Profile; 3] = [Profile::Modern2023, Profile::LegacyDes, Profile::LegacyRc2];

fn samples() -> Bundle {
    let files: [&[u8]; 4] = [
        include_bytes!("certificates/same-subject.pem"),
        include_bytes!("certificates/zero-serial-and-accents.pem"),
        include_bytes!("certificates/leaf-and-v1.pem"),
        include_bytes!("certificates/expired.pem"),
    ];
    files.into_iter().flat_map(|file| read(file).expect("a good file").certificates).collect()
}

fn large_bundle() -> Bundle {
    let mut params = rcgen::CertificateParams::default();
    params.distinguished_name.push(rcgen::DnType::CommonName, format!("İ 🔑 {}", "long ".repeat(100)));
    let odd = params.self_signed(&rcgen::KeyPair::generate().expect("a key")).expect("a certificate");
    default_roots().into_iter().chain(samples()).chain(read(odd.der()).expect("DER").certificates).collect()
}

/// Runs the tool with the path of `store` as its last argument.
fn run(tool: Tool, arguments: &[&str], store: &[u8]) -> Result<String, String> {
    let file = tempfile::NamedTempFile::new().expect("a temporary file");
    fs::write(&file, store).expect("the store is written");
    let mut command = Command::new(tool.path().expect("the tool is installed"));
    let output = command.env("LC_ALL", "C.UTF-8").args(arguments).arg(file.path()).output().expect("the tool runs");
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    if output.status.success() { Ok(stdout.into()) } else { Err(format!("{stdout}{stderr}")) }
}

fn keytool(kind: &str, password: &str, store: &[u8]) -> Result<String, String> {
    run(Tool::Keytool, &["-list", "-rfc", "-storetype", kind, "-storepass", password, "-keystore"], store)
}

fn openssl(password: &str, profile: Profile, store: &[u8]) -> Result<String, String> {
    let password = format!("pass:{password}");
    let legacy = (profile == Profile::LegacyRc2).then_some("-legacy");
    let arguments: Vec<&str> =
        ["pkcs12"].into_iter().chain(legacy).chain(["-nokeys", "-passin", &password, "-in"]).collect();
    run(Tool::Openssl, &arguments, store)
}

fn assert_lists(listing: Result<String, String>, bundle: &Bundle) {
    let listing = listing.unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(listing.matches("-----BEGIN").count(), bundle.len());
    assert_eq!(&read(listing.as_bytes()).expect("PEM").certificates.into_iter().collect::<Bundle>(), bundle);
    for certificate in bundle {
        assert!(listing.contains(&format!("{}|", &certificate.fingerprint()[..8])), "no alias for {certificate:?}");
    }
}

#[test]
fn keytool_reads_jks() {
    let bundle = large_bundle();
    for password in ["changeit", "pässwörd🔑"] {
        assert_lists(keytool("JKS", password, &bundle.jks(password)), &bundle);
    }
    assert!(keytool("JKS", "another", &bundle.jks("changeit")).is_err());
}

#[test]
fn keytool_and_openssl_read_each_pkcs12_profile() {
    let bundle = large_bundle();
    for profile in PROFILES {
        let store = bundle.pkcs12(Some("changeit"), profile);
        assert_lists(keytool("PKCS12", "changeit", &store), &bundle);
        assert_lists(openssl("changeit", profile, &store), &bundle);
        assert!(openssl("another", profile, &store).is_err());
        let long_password = "pässwörd🔑".repeat(5);
        assert_lists(openssl(&long_password, profile, &samples().pkcs12(Some(&long_password), profile)), &samples());
    }
}

#[test]
fn pkcs12_without_a_password_opens_with_any() {
    let bundle = large_bundle();
    let store = bundle.pkcs12(None, Profile::Modern2023);
    assert_eq!(store, bundle.pkcs12(Some(""), Profile::LegacyRc2));
    assert_lists(keytool("PKCS12", "anything", &store), &bundle);
    assert_lists(openssl("", Profile::Modern2023, &store), &bundle);
}

#[test]
fn pem_is_as_openssl_writes_it() {
    let bundle = samples();
    let rewritten: String =
        bundle.iter().map(|it| run(Tool::Openssl, &["x509", "-inform", "DER", "-in"], it.der()).unwrap()).collect();
    assert_eq!(bundle.pem(), rewritten);
    assert!(bundle.iter().is_sorted_by_key(|certificate| sha256_hex(certificate.der())));
}

/// A release that changed these bytes would rewrite every copy in every cluster.
#[test]
fn every_run_gives_the_same_bytes() {
    let bundle: Bundle = samples().into_iter().rev().collect();
    let mut outputs = vec![bundle.pem().into_bytes(), bundle.jks("changeit"), bundle.pkcs12(None, Profile::Modern2023)];
    outputs.extend(PROFILES.map(|profile| bundle.pkcs12(Some("changeit"), profile)));
    let digests: Vec<String> = outputs.iter().map(|bytes| sha256_hex(bytes)[..16].to_owned()).collect();
    assert_eq!(
        digests,
        [
            "20304dcdda0b993d",
            "16cf084b3fb1e1f9",
            "126ad7edea5f9e91",
            "c90d555ff69bc4ab",
            "035fa8ccf59f7b9b",
            "c01df10a5988da5e"
        ]
    );
}
