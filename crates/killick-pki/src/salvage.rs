//! Picks certificates out of any file that holds them in the clear, such as a JKS or a PKCS#12 store with no password.

use x509_parser::asn1_rs::{Any, FromDer};

use crate::{Bundle, Certificate};

/// Every certificate that can be found in `bytes`. Unlike [`read`](crate::read), this passes over whatever it does not
/// understand, so check the result against a fingerprint.
pub fn salvage(bytes: &[u8]) -> Bundle {
    if let Ok(reading) = crate::read(bytes) {
        return reading.certificates.into_iter().collect();
    }
    // A certificate is a SEQUENCE, tag 0x30, that is too long for a length of one byte.
    let starts = (0..bytes.len()).filter(|at| matches!(bytes[*at..], [0x30, 0x81..=0x83, ..]));
    let certificate = |at: usize| {
        let (rest, _) = Any::from_der(&bytes[at..]).ok()?;
        Certificate::from_der(&bytes[at..bytes.len() - rest.len()])
    };
    starts.filter_map(certificate).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Profile;

    #[test]
    fn each_open_format_gives_its_certificates_and_an_encrypted_one_none() {
        let roots: Bundle = crate::default_roots().iter().take(5).cloned().collect();
        for bytes in [roots.pem().into_bytes(), roots.jks("any"), roots.pkcs12(None, Profile::Modern2023)] {
            assert_eq!(salvage(&bytes), roots);
        }
        assert!(salvage(&roots.pkcs12(Some("any"), Profile::Modern2023)).is_empty());
    }
}
