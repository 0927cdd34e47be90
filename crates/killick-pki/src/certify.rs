//! Certificates with any subject and use, and how they relate to their issuers.

use std::net::IpAddr;
use std::sync::Arc;

use jiff::Timestamp;
use rcgen::{
    BasicConstraints, CertificateParams, CustomExtension, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyIdMethod,
    KeyUsagePurpose, SanType,
};
use sha1::{Digest, Sha1};
use x509_parser::prelude::{GeneralName, ParsedExtension};
use yasna::models::ObjectIdentifier;

use crate::issue::{IssueError, failed, may_sign, parsed, serial_and_validity, with_names};
use crate::key::{PrivateKey, integers};
use crate::{Certificate, sha256_hex};

/// What a certificate says of its holder.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Holder {
    /// The subject's `C`.
    pub country: Option<String>,
    /// Its `O`.
    pub organizations: Vec<String>,
    /// Its `CN`.
    pub common_name: Option<String>,
    /// Alternative names.
    pub dns_names: Vec<String>,
    /// Likewise.
    pub ip_addresses: Vec<IpAddr>,
    /// Likewise.
    pub uris: Vec<String>,
    /// It may sign certificates. A CA's use is not restricted, since that would restrict all that it signs.
    pub is_ca: bool,
    /// It may be a TLS server.
    pub is_server: bool,
    /// It may be a TLS client.
    pub is_client: bool,
}

/// A certificate with its private key.
#[derive(Clone)]
pub struct Pair {
    /// The first of its file.
    pub certificate: Certificate,
    /// Those that follow it there, each the issuer of the one before.
    pub chain: Vec<Certificate>,
    /// The certificate's key.
    pub key: Arc<PrivateKey>,
}

/// Why two files are no [`Pair`]. It quotes neither.
#[derive(Debug, thiserror::Error)]
pub enum PairError {
    /// The certificates cannot be read.
    #[error("its certificate cannot be read: {0}")]
    Certificate(String),
    /// The key cannot be read.
    #[error("its private key must be RSA, ECDSA or Ed25519, in PEM and with no passphrase")]
    Key,
    /// Each can be read.
    #[error("its private key is not that of its first certificate")]
    Mismatch,
}

/// All that goes into a new certificate but its key.
#[derive(Clone)]
pub struct Application {
    /// Whose it is.
    pub holder: Holder,
    /// A CA whose subject and key identifier it keeps, so that it verifies what that CA has signed.
    pub renews: Option<Certificate>,
    /// With none, it signs itself.
    pub issuer: Option<Pair>,
}

impl Pair {
    /// Reads the content of `tls.crt` and `tls.key`.
    pub fn read(certificates: &[u8], key: &[u8]) -> Result<Self, PairError> {
        let reading = crate::read(certificates).map_err(|error| PairError::Certificate(error.to_string()))?;
        let mut all = reading.certificates.into_iter();
        let certificate = all.next().ok_or_else(|| PairError::Certificate("there is none".into()))?;
        let key = PrivateKey::read(key).ok_or(PairError::Key)?;
        if parsed(&certificate).public_key().subject_public_key.data != key.0.public_key_raw() {
            return Err(PairError::Mismatch);
        }
        Ok(Self { certificate, chain: all.collect(), key: Arc::new(key) })
    }

    /// The last certificate of its file, which a trust anchor must have issued or be.
    pub fn top(&self) -> &Certificate {
        self.chain.last().unwrap_or(&self.certificate)
    }

    /// Whether a verifier accepts it as the issuer of a leaf, or with `of_ca` of another CA.
    pub fn may_sign(&self, of_ca: bool) -> bool {
        let certificate = parsed(&self.certificate);
        let depth = certificate.basic_constraints().ok().flatten().and_then(|it| it.value.path_len_constraint);
        may_sign(&self.certificate) && !(of_ca && depth == Some(0))
    }
}

impl Application {
    /// The certificate for `key`.
    pub fn sign(&self, key: &PrivateKey, from: Timestamp, until: Timestamp) -> Result<Certificate, IssueError> {
        let (subject, own_id) = match &self.renews {
            Some(old) => (parsed(old).subject().as_raw().to_vec(), old.key_id()),
            None => (self.holder.subject(), derived_id(key.0.public_key_raw())),
        };
        let (signer, issuer_name, issuer_id) = match &self.issuer {
            Some(Pair { certificate, key, .. }) => {
                (&**key, parsed(certificate).subject().as_raw().to_vec(), certificate.key_id())
            }
            None => (key, subject.clone(), own_id.clone()),
        };
        let mut params = serial_and_validity(from, until)?;
        self.holder.describe(&mut params, key).map_err(failed)?;
        if let Some(old) = &self.renews {
            keep_constraints(&mut params, old);
        }
        params.key_identifier_method = KeyIdMethod::PreSpecified(own_id);
        params.use_authority_key_identifier_extension = true;
        let mut issuer = CertificateParams::default();
        issuer.key_identifier_method = KeyIdMethod::PreSpecified(issuer_id);
        let draft = params.signed_by(&key.0, &Issuer::new(issuer, &signer.0)).map_err(failed)?;
        let der = with_names(draft.der(), &issuer_name, Some(&subject), &signer.0)?;
        Certificate::from_der(&der).ok_or_else(|| failed("it does not parse"))
    }
}

/// A CA that someone else has made may be limited in depth, names or use. A renewal must not lift those limits.
fn keep_constraints(params: &mut CertificateParams, old: &Certificate) {
    const NAME_CONSTRAINTS: [u64; 4] = [2, 5, 29, 30];
    const EXTENDED_KEY_USAGE: [u64; 4] = [2, 5, 29, 37];
    for extension in parsed(old).iter_extensions() {
        let oid = match extension.parsed_extension() {
            ParsedExtension::NameConstraints(_) => NAME_CONSTRAINTS,
            ParsedExtension::ExtendedKeyUsage(_) => EXTENDED_KEY_USAGE,
            ParsedExtension::BasicConstraints(it) if let Some(depth) = it.path_len_constraint => {
                params.is_ca = IsCa::Ca(BasicConstraints::Constrained(depth.try_into().unwrap_or(u8::MAX)));
                continue;
            }
            _ => continue,
        };
        let mut kept = CustomExtension::from_oid_content(&oid, extension.value.to_vec());
        kept.set_criticality(extension.critical);
        params.custom_extensions.push(kept);
    }
}

impl Holder {
    /// Whether the certificate has every one of these alternative names.
    pub fn is_named_in(&self, certificate: &Certificate) -> bool {
        let certificate = parsed(certificate);
        let names = certificate.subject_alternative_name().ok().flatten().map(|it| &it.value.general_names[..]);
        let has = |name: GeneralName<'_>| names.unwrap_or_default().contains(&name);
        let has_address = |address: &IpAddr| match address {
            IpAddr::V4(it) => has(GeneralName::IPAddress(&it.octets())),
            IpAddr::V6(it) => has(GeneralName::IPAddress(&it.octets())),
        };
        self.dns_names.iter().all(|it| has(GeneralName::DNSName(it)))
            && self.uris.iter().all(|it| has(GeneralName::URI(it)))
            && self.ip_addresses.iter().all(has_address)
    }

    /// In DER. rcgen would keep only one of several organizations.
    fn subject(&self) -> Vec<u8> {
        // The last arcs of the attribute types 2.5.4.x of X.520.
        const COMMON_NAME: u64 = 3;
        const COUNTRY: u64 = 6;
        const ORGANIZATION: u64 = 10;
        let attributes = (self.country.iter().map(|it| (COUNTRY, it)))
            .chain(self.organizations.iter().map(|it| (ORGANIZATION, it)))
            .chain(self.common_name.iter().map(|it| (COMMON_NAME, it)));
        let write = |writer: yasna::DERWriter<'_>, kind: u64, text: &str| {
            writer.write_sequence(|writer| {
                writer.next().write_oid(&ObjectIdentifier::from_slice(&[2, 5, 4, kind]));
                match kind {
                    COUNTRY => writer.next().write_printable_string(text),
                    _ => writer.next().write_utf8_string(text),
                }
            });
        };
        yasna::construct_der(|writer| {
            writer.write_sequence(|writer| {
                attributes.for_each(|(kind, text)| writer.next().write_set(|set| write(set.next(), kind, text)));
            });
        })
    }

    fn describe(&self, params: &mut CertificateParams, key: &PrivateKey) -> Result<(), rcgen::Error> {
        let names = (self.dns_names.iter().map(|it| it.as_str().try_into().map(SanType::DnsName)))
            .chain(self.ip_addresses.iter().map(|it| Ok(SanType::IpAddress(*it))))
            .chain(self.uris.iter().map(|it| it.as_str().try_into().map(SanType::URI)));
        params.subject_alt_names = names.collect::<Result<_, _>>()?;
        if self.is_ca {
            params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
            params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
            return Ok(());
        }
        params.is_ca = IsCa::ExplicitNoCa;
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.key_usages.extend(key.is_rsa().then_some(KeyUsagePurpose::KeyEncipherment));
        params.extended_key_usages.extend(self.is_server.then_some(ExtendedKeyUsagePurpose::ServerAuth));
        params.extended_key_usages.extend(self.is_client.then_some(ExtendedKeyUsagePurpose::ClientAuth));
        Ok(())
    }
}

impl Certificate {
    /// Stands for its subject and its key, so a renewal keeps it and a rotation changes it.
    pub fn identity(&self) -> String {
        let parsed = parsed(self);
        format!("{:.16}", sha256_hex(&[parsed.subject().as_raw(), parsed.public_key().raw].concat()))
    }

    /// Whether it names `issuer`, by subject and by key identifier. The signature is not checked.
    pub fn names_as_issuer(&self, issuer: &Self) -> bool {
        let own = parsed(self);
        let named = own.iter_extensions().find_map(|extension| match extension.parsed_extension() {
            ParsedExtension::AuthorityKeyIdentifier(id) => id.key_identifier.as_ref(),
            _ => None,
        });
        own.issuer().as_raw() == parsed(issuer).subject().as_raw() && named.is_none_or(|id| id.0 == issuer.key_id())
    }

    fn key_id(&self) -> Vec<u8> {
        let own = parsed(self);
        let given = own.iter_extensions().find_map(|extension| match extension.parsed_extension() {
            ParsedExtension::SubjectKeyIdentifier(id) => Some(id.0.to_vec()),
            _ => None,
        });
        given.unwrap_or_else(|| derived_id(&own.public_key().subject_public_key.data))
    }
}

/// The SHA-1 of the key or, for RSA, of its modulus, as secretgen-controller has it.
fn derived_id(public_key: &[u8]) -> Vec<u8> {
    let modulus = integers(public_key).and_then(|all| all.into_iter().next());
    Sha1::digest(modulus.as_deref().unwrap_or(public_key)).to_vec()
}
