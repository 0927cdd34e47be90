//! OpenSSL finds every certificate in a folder that killick names.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use killick_pki::{Bundle, Certificate, default_roots, is_capath_name};
use killick_plane::Tool;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DistinguishedName, DnType, DnValue, IsCa, KeyPair};

fn openssl(folder: &Path, arguments: &[&str]) -> Result<String, String> {
    let mut command = Command::new(Tool::Openssl.path().expect("the tool is installed"));
    let output = command.current_dir(folder).args(arguments).output().expect("the tool runs");
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}

/// Writes the bundle as the folder `roots`, and checks the names against those of `openssl rehash`.
fn write(folder: &Path, bundle: &Bundle) {
    for name in ["roots", "theirs"] {
        fs::create_dir(folder.join(name)).expect("a folder");
    }
    for (name, pem) in bundle.capath() {
        assert!(is_capath_name(&name), "{name}");
        fs::write(folder.join("roots").join(&name), &pem).expect("a file");
        fs::write(folder.join("theirs").join(name + ".pem"), pem).expect("a file");
    }
    openssl(folder, &["rehash", "theirs"]).expect("rehash");
    let names = |name: &str| -> BTreeSet<_> {
        let entries = fs::read_dir(folder.join(name)).expect("a folder").map(|entry| entry.expect("an entry"));
        entries.filter_map(|entry| entry.file_name().into_string().ok()).filter(|it| !it.ends_with(".pem")).collect()
    };
    assert_eq!(names("roots"), names("theirs"));
    assert_eq!(names("roots").len(), bundle.len());
}

fn verify(folder: &Path, files: &[&str]) -> Result<String, String> {
    let flags = ["verify", "-no_check_time", "-no-CAfile", "-no-CAstore", "-CApath", "roots"];
    openssl(folder, &[&flags, files].concat())
}

/// A root of this name, and the PEM of a leaf that it has signed.
fn authority(name: DnValue) -> (Certificate, String) {
    let mut params = CertificateParams::default();
    (params.distinguished_name, params.is_ca) = (DistinguishedName::new(), IsCa::Ca(BasicConstraints::Unconstrained));
    params.distinguished_name.push(DnType::OrganizationName, "Example");
    params.distinguished_name.push(DnType::CommonName, name);
    let root = CertifiedIssuer::self_signed(params, KeyPair::generate().expect("a key")).expect("a root");
    let mut params = CertificateParams::default();
    params.use_authority_key_identifier_extension = true;
    let leaf = params.signed_by(&KeyPair::generate().expect("a key"), &root).expect("a leaf");
    (Certificate::from_der(root.der()).expect("a certificate"), leaf.pem())
}

#[test]
fn openssl_finds_each_public_root() {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), &default_roots());
    let files: Vec<_> = default_roots().capath().map(|(name, _)| format!("roots/{name}")).collect();
    let report = verify(folder.path(), &files.iter().map(String::as_str).collect::<Vec<_>>()).unwrap();
    assert_eq!(report.matches(": OK").count(), default_roots().len());
}

#[test]
fn openssl_finds_roots_with_accents_odd_spacing_and_one_hash() {
    let mut names: Vec<DnValue> = vec![
        "Autorité ÉLAN 🔑".into(),
        " \t Two  Words\u{b}and\u{a0}more\r\n".into(),
        "  ".into(),
        DnValue::BmpString("Zürich  ÖST".try_into().unwrap()),
        DnValue::UniversalString("İ  Root 🔑".try_into().unwrap()),
        DnValue::TeletexString("Old  STYLE".try_into().unwrap()),
        DnValue::Ia5String("CA@Example.com".try_into().unwrap()),
        // These three have one hash.
        "Same Name".into(),
        "Same Name".into(),
        DnValue::PrintableString(" SAME   name".try_into().unwrap()),
    ];
    let mut random = fastrand::Rng::with_seed(17);
    let letters = ['a', 'Z', ' ', ' ', '\t', 'é', 'É', 'ß', '\u{2003}', '東'];
    names.extend((0..30).map(|_| (0..12).filter_map(|_| random.choice(letters)).collect::<String>().into()));
    let (roots, leaves): (Bundle, Vec<_>) = names.into_iter().map(authority).unzip();
    assert_eq!(roots.capath().filter(|(name, _)| name.ends_with(".2")).count(), 1);

    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), &roots);
    for leaf in leaves {
        fs::write(folder.path().join("leaf.pem"), leaf).unwrap();
        verify(folder.path(), &["leaf.pem"]).unwrap();
    }
    fs::write(folder.path().join("leaf.pem"), authority("Same Name".into()).1).unwrap();
    assert!(verify(folder.path(), &["leaf.pem"]).is_err());
}

#[test]
fn a_latin_1_subject_and_a_part_with_two_attributes_are_hashed_as_openssl_does() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("config"), "[req]\nstring_mask = nombstr\ndistinguished_name = dn\n[dn]\n").unwrap();
    let request = "req -x509 -config config -newkey ed25519 -nodes -keyout key -utf8 -multivalue-rdn -subj";
    let arguments: Vec<_> = request.split(' ').chain(["/O=Société  X+CN=B+OU=a longer value/C=FR"]).collect();
    let pem = openssl(folder.path(), &arguments).unwrap();
    write(folder.path(), &killick_pki::read(pem.as_bytes()).unwrap().certificates.into_iter().collect());
}
