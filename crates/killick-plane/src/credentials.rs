//! The keys and the administrator's token of one control plane.

use std::path::Path;
use std::{fs, io};

use aws_lc_rs::rand::{SystemRandom, generate};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

pub(crate) struct Credentials {
    /// The CA's certificate, as PEM.
    pub(crate) authority: String,
    pub(crate) token: String,
}

impl Credentials {
    /// Writes the files that the servers' flags name.
    pub(crate) fn create(folder: &Path) -> io::Result<Self> {
        let token: [u8; 16] = generate(&SystemRandom::new()).map_err(|_| io::Error::other("no randomness"))?.expose();
        let token = hex::encode(token);
        fs::write(folder.join("tokens.csv"), format!("{token},admin,admin,system:masters\n"))?;
        for (name, pem) in keys().map_err(io::Error::other)? {
            fs::write(folder.join(name), pem)?;
        }
        Ok(Self { authority: fs::read_to_string(folder.join("ca.crt"))?, token })
    }
}

fn keys() -> Result<[(&'static str, String); 5], rcgen::Error> {
    let mut authority = CertificateParams::default();
    authority.distinguished_name.push(DnType::CommonName, "killick throwaway control plane");
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;
    let (serving, accounts) = (KeyPair::generate()?, KeyPair::generate()?);
    let names = ["127.0.0.1", "localhost", "kubernetes.default.svc"].map(String::from);
    Ok([
        ("ca.crt", authority.pem()),
        ("serving.crt", CertificateParams::new(names)?.signed_by(&serving, &authority)?.pem()),
        ("serving.key", serving.serialize_pem()),
        ("accounts.pub", accounts.public_key_pem()),
        ("accounts.key", accounts.serialize_pem()),
    ])
}
