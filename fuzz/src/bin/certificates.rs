//! Whatever is read can be written in every format, and its PEM reads back as the same certificates.
#![cfg_attr(fuzzing, no_main)]

use killick_pki::{Bundle, Profile, read};

killick_fuzz::target!(check);

fn check(bytes: &[u8]) {
    let _ = killick_pki::ca_bundle::is_valid(bytes);
    let Ok(reading) = read(bytes) else { return };
    assert!(!reading.certificates.is_empty() || !reading.skipped.is_empty(), "nothing was read, and nothing was said");
    let bundle: Bundle = reading.certificates.into_iter().collect();
    for certificate in bundle.iter() {
        let _ = certificate.trust_anchor_problem();
    }
    let _ = (bundle.jks("changeit"), bundle.pkcs12(None, Profile::Modern2023));
    if !bundle.is_empty() {
        let again = read(bundle.pem().as_bytes()).expect("killick's own PEM can be read");
        assert!(again.certificates.iter().eq(bundle.iter()));
    }
}
