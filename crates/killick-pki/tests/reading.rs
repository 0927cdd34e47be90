//! Every file is read, reported or refused; none loses a certificate in silence.

use std::{fs, path::Path};

use base64::{Engine, engine::general_purpose::STANDARD};
use killick_pki::{Bundle, Cause, Certificate, DEFAULT_ROOTS_VERSION, SkipReason, default_roots, read};

fn file(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/certificates").join(name)).expect(name)
}

fn text(name: &str) -> String {
    String::from_utf8(file(name)).expect(name)
}

fn certificates(bytes: &[u8]) -> Vec<Certificate> {
    read(bytes).expect("the file is readable").certificates
}

fn block(label: &str, bytes: &[u8]) -> String {
    format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", STANDARD.encode(bytes))
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect()
}

#[test]
fn every_sample_gives_its_expected_result() {
    let clean: Bundle = certificates(&file("clean.pem")).into_iter().collect();
    let table = text("expected.tsv");
    let mut same_as_clean = true;
    for row in table.lines().skip(1) {
        let [name, in_config_map, in_trust_bundle, note] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let Ok(reading) = read(&file(name)) else {
            assert_eq!(in_config_map, "error", "{name}");
            continue;
        };
        let bundle: Bundle = reading.certificates.into_iter().collect();
        let count = |keep: &dyn Fn(&&Certificate) -> bool| bundle.iter().filter(keep).count();
        assert_eq!(bundle.len().to_string(), in_config_map, "{name}");
        assert_eq!(count(&|it| it.trust_anchor_problem().is_none()).to_string(), in_trust_bundle, "{name}");
        assert_eq!(reading.skipped.len(), usize::from(note.contains("skipped and reported")), "{name}");
        assert!(!same_as_clean || bundle.pem() == clean.pem(), "{name}");
        same_as_clean &= name != "pkcs7.der";
        match note {
            "1 with drop.nonCA" => assert_eq!(count(&|it| it.is_ca()), 1),
            "1 with drop.expired" => assert_eq!(count(&|it| it.not_after() > jiff::Timestamp::now()), 1),
            _ => {}
        }
    }
    let distrusted = &read(&file("distrusted.pem")).unwrap().skipped[0];
    assert_eq!((distrusted.certificate.subject(), distrusted.reason), ("O=Example, CN=Root B", SkipReason::Distrusted));
    assert_eq!(read(&file("negative-serial.pem")).unwrap().skipped[0].reason, SkipReason::NegativeSerial);
    assert_eq!(certificates(&file("zero-serial-and-accents.pem"))[1].subject(), "O=Példa, Kft., CN=Főtanúsítvány 根");
}

#[test]
fn files_as_people_save_them_read_as_the_clean_one() {
    let clean = text("clean.pem");
    let expected = certificates(clean.as_bytes());
    let [a, b] = [&expected[0], &expected[1]];
    let pkcs7 = file("pkcs7.der");
    let comments = format!(
        "# paste each -----BEGIN CERTIFICATE----- block, up to -----END CERTIFICATE-----, below\n{}\n---\n{}\n\
         pin: r/mIkG3eEpVdm+u/ko/cwxzOMo1bk4TyHIlByibiA5E=\nhttps://example.com/{}\n",
        "=".repeat(70),
        a.fingerprint(),
        "Path/To".repeat(12),
    );
    let variants: [(&str, Vec<u8>); 15] = [
        ("CR", clean.replace('\n', "\r").into()),
        ("one line", clean.replace('\n', " ").into()),
        ("one line after a comment", format!("# Root A {}", clean.replace('\n', " ")).into()),
        ("no white space", clean.replace('\n', "").into()),
        ("no-break spaces", clean.replace(' ', "\u{a0}").replace('\n', "\u{a0}\t\n\n").into()),
        ("a BOM in each part", format!("\u{feff}{}\u{feff}{}", a.pem(), b.pem()).into()),
        ("UTF-16BE", utf16(&clean, u16::to_be_bytes)),
        ("a comment in UTF-16", [a.pem().into(), utf16("Root B\n", u16::to_le_bytes), b.pem().into()].concat()),
        ("comments", format!("{comments}{}{comments}{}{comments}", a.pem(), b.pem()).into()),
        ("an old label", clean.replace("CERTIFICATE", "X509 CERTIFICATE").into()),
        ("TRUSTED with no settings", clean.replace("CERTIFICATE", "TRUSTED CERTIFICATE").into()),
        ("DER twice, and a newline", [a.der(), b.der(), b"\n"].concat()),
        ("two in one block", block("CERTIFICATE", &[a.der(), b.der()].concat()).into()),
        ("PKCS#7 labelled as Windows does", block("CERTIFICATE", &pkcs7).into()),
        ("PKCS#7 of indefinite length", [&[0x30, 0x80], &pkcs7[4..], &[0, 0]].concat()),
    ];
    for (name, bytes) in variants {
        assert_eq!(read(&bytes).map(|reading| reading.certificates), Ok(expected.clone()), "{name}");
    }
}

#[test]
fn errors_name_line_and_cause() {
    let clean = text("clean.pem");
    let der = file("single.der");
    let key = rcgen::KeyPair::generate().unwrap();
    let after_clean = |more: &[u8]| [clean.as_bytes(), more].concat();
    let next = Some(clean.lines().count() + 1);
    let commented: String = clean.lines().map(|line| format!("# {line}\n")).collect();
    let jks = certificates(&der).into_iter().collect::<Bundle>().jks("changeit");
    let pkcs12 = certificates(&der).into_iter().collect::<Bundle>().pkcs12(None, Default::default());
    let cases: [(Vec<u8>, Option<usize>, Cause); 22] = [
        (file("truncated.pem"), Some(1), Cause::NoEnd),
        (clean.replacen("\nIz", "\n*z", 1).replace('\n', "\r\n").into(), Some(3), Cause::BadBase64),
        (clean.replace('\n', "\\n").into(), Some(1), Cause::EscapedNewlines),
        (clean.replacen("-----BEGIN", "----BEGIN", 1).into(), Some(11), Cause::NoBegin),
        (after_clean(clean.replace("-----", "—").as_bytes()), next.map(|line| line + 1), Cause::StrayBase64),
        (after_clean(b"-----BEG"), next, Cause::DamagedBegin),
        (after_clean(commented.as_bytes()), next, Cause::CommentedOut),
        (after_clean(key.serialize_pem().as_bytes()), next, Cause::PrivateKey),
        (after_clean(block("X509 CRL", b"list").as_bytes()), next, Cause::OtherBlock),
        (after_clean(&file("utf-16.pem")), next, Cause::MixedEncodings),
        (after_clean(block("CERTIFICATE", &der[..300]).as_bytes()), next, Cause::NotACertificate),
        (block("CERTIFICATE", &[&der[..], b"more"].concat()).into(), Some(1), Cause::NotACertificate),
        (block("TRUSTED CERTIFICATE", &der.repeat(2)).into(), Some(1), Cause::NotACertificate),
        (key.serialize_der(), None, Cause::PrivateKey),
        (der[..300].to_vec(), None, Cause::NotACertificate),
        (b" \n".into(), None, Cause::Empty),
        (b"see the wiki".into(), None, Cause::PlainText),
        (file("base64-twice.txt"), None, Cause::Base64OfPem),
        (STANDARD.encode(&der).into(), None, Cause::NoMarkers),
        (block("PUBLIC KEY", b"key").into(), None, Cause::OnlyOtherBlocks),
        (jks, None, Cause::Keystore),
        (pkcs12, None, Cause::Keystore),
    ];
    for (index, (bytes, line, cause)) in cases.into_iter().enumerate() {
        let error = read(&bytes).unwrap_err();
        assert_eq!((error.line(), error.cause()), (line, cause), "case {index}");
        assert_eq!(error.is_no_certificate(), index >= 15, "case {index}");
    }
    assert!(read(&file("truncated.pem")).unwrap_err().to_string().starts_with("line 1: "));
    assert!(read(&file("base64-twice.txt")).unwrap_err().to_string().contains("looks like base64 of PEM"));
    for joined in [after_clean(&der), [file("utf-16.pem"), file("clean.pem")].concat()] {
        assert_eq!(read(&joined).unwrap_err().cause(), Cause::MixedEncodings);
    }
}

/// Each random edit is shorter than a certificate, because removing a whole one leaves a valid file.
#[test]
fn no_damage_loses_a_certificate_in_silence() {
    let names = [
        "clean.pem",
        "glued.pem",
        "comments.pem",
        "crlf.pem",
        "trusted.pem",
        "pkcs7.pem",
        "pkcs7.der",
        "leaf-and-v1.pem",
    ];
    let mut rng = fastrand::Rng::with_seed(2);
    let (mut refused, mut survived) = (0, 0);
    for name in names {
        let original = file(name);
        let count = certificates(&original).len();
        let markers: Vec<usize> = (0..original.len()).filter(|&at| original[at..].starts_with(b"-----")).collect();
        for round in 0..1500 {
            let mut bytes = original.clone();
            for _ in 0..rng.usize(1..5) {
                let near_marker = rng.choice(&markers).filter(|_| rng.bool()).map(|at| at + rng.usize(..12));
                let at = near_marker.unwrap_or(rng.usize(..bytes.len())).min(bytes.len() - 1);
                let until = (at + rng.usize(1..70)).min(bytes.len());
                let line_start = bytes[..at].iter().rposition(|byte| *byte == b'\n').map_or(0, |newline| newline + 1);
                let line_end = bytes[at..].iter().position(|byte| *byte == b'\n').map(|newline| at + newline + 1);
                match (rng.u8(..7), line_end) {
                    (0, _) => bytes[at] ^= 1 << rng.u8(..8),
                    (1, _) => bytes.insert(at, rng.choice(*b"-# \n\0=A").unwrap()),
                    (2, _) => drop(bytes.drain(at..until)),
                    (3, _) => bytes[at..until].fill(rng.choice(*b"\0 ").unwrap()),
                    (4, Some(line_end)) if line_end - line_start < 70 => drop(bytes.drain(line_start..line_end)),
                    (5, _) => bytes.insert(line_start, b'#'),
                    _ => drop(bytes.remove(at)),
                }
            }
            match read(&bytes) {
                Ok(reading) => {
                    let found = reading.certificates.len() + reading.skipped.len();
                    assert!(found >= count, "{name}, round {round}:\n{}", String::from_utf8_lossy(&bytes));
                    survived += 1;
                }
                Err(_) => refused += 1,
            }
        }
    }
    assert!(refused > 5000 && survived > 100, "{refused} refused, {survived} survived");
}

#[test]
fn a_megabyte_of_nesting_or_of_markers_is_refused() {
    for unit in [&[0x30, 0x80][..], b"# -----BEGIN ", b"-----BEGIN A-----", b"# -----END ", b"-"] {
        assert!(read(&unit.repeat((1 << 20) / unit.len())).is_err());
    }
}

#[test]
fn a_file_cut_off_anywhere_but_between_blocks_is_refused() {
    let clean = text("clean.pem");
    for length in 0..clean.len() {
        let cut = &clean[..length];
        assert_eq!(read(cut.as_bytes()).is_ok(), cut.trim_end().ends_with("-----END CERTIFICATE-----"), "{cut}");
    }
}

#[test]
fn the_default_roots_are_whole_and_named_by_their_release() {
    let roots = default_roots();
    assert_eq!(roots.len(), webpki_root_certs::TLS_SERVER_ROOT_CERTS.len());
    assert!(roots.iter().all(|root| root.trust_anchor_problem().is_none()));
    assert_eq!(certificates(roots.pem().as_bytes()), roots.into_iter().collect::<Vec<_>>());

    let (name, version) = DEFAULT_ROOTS_VERSION.rsplit_once('-').unwrap();
    let locked = format!("name = \"{name}\"\nversion = \"{version}\"");
    assert!(
        include_str!("../../../Cargo.lock").contains(&locked),
        "DEFAULT_ROOTS_VERSION is not the one in Cargo.lock"
    );
}

#[test]
fn a_certificate_that_never_expires_is_read() {
    let mut params = rcgen::CertificateParams::default();
    params.not_after = rcgen::date_time_ymd(9999, 12, 31);
    params.distinguished_name.push(rcgen::DnType::CommonName, "two\nlines\x1b[0m");
    let issued = params.self_signed(&rcgen::KeyPair::generate().unwrap()).unwrap();
    let certificate = &certificates(issued.der())[0];
    assert_eq!(certificate.not_after(), jiff::Timestamp::MAX);
    assert_eq!(certificate.subject(), "CN=two\u{fffd}lines\u{fffd}[0m");
}

/// Each file is named for the API server's verdict, which a cluster test confirms.
#[test]
fn certificates_that_go_refuses_are_known() {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/anchors")).unwrap();
    let files: Vec<_> = files.map(|entry| entry.unwrap().path()).collect();
    assert!(files.len() > 20);
    for path in files {
        let problem = certificates(&fs::read(&path).unwrap())[0].trust_anchor_problem();
        let refused = path.file_name().unwrap().to_string_lossy().starts_with("refused-");
        assert_eq!(problem.is_some(), refused, "{}: {problem:?}", path.display());
    }
}
