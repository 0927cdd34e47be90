//! Lets a client certificate be X.509 version 1, as those of MicroK8s are.
//!
//! rustls parses a client's own certificate only to compare it with the key, and knows only version 3. It leaves that out
//! for a key that does not tell its public half. kube takes keys only through the process's provider, so that is wrapped.

use std::cell::Cell;
use std::sync::Arc;

use rustls::crypto::{CryptoProvider, KeyProvider, aws_lc_rs};
use rustls::pki_types::PrivateKeyDer;
use rustls::sign::{Signer, SigningKey};
use rustls::{SignatureAlgorithm, SignatureScheme};

thread_local! {
    /// False for any other key, such as a webhook's, which must still be compared with its certificate.
    static IS_LOADING_CLIENT_KEY: Cell<bool> = const { Cell::new(false) };
}

/// Runs `build`, which loads a client's key.
pub(super) fn allowed<T>(build: impl FnOnce() -> T) -> T {
    // This fails if there is a provider already, which is then this one.
    let _ = CryptoProvider { key_provider: &Keys, ..aws_lc_rs::default_provider() }.install_default();
    IS_LOADING_CLIENT_KEY.set(true);
    let built = build();
    IS_LOADING_CLIENT_KEY.set(false);
    built
}

#[derive(Debug)]
struct Keys;

impl KeyProvider for Keys {
    fn load_private_key(&self, der: PrivateKeyDer<'static>) -> Result<Arc<dyn SigningKey>, rustls::Error> {
        let key = aws_lc_rs::sign::any_supported_type(&der)?;
        Ok(if IS_LOADING_CLIENT_KEY.get() { Arc::new(KeyWithoutPublicHalf(key)) } else { key })
    }
}

#[derive(Debug)]
struct KeyWithoutPublicHalf(Arc<dyn SigningKey>);

impl SigningKey for KeyWithoutPublicHalf {
    fn choose_scheme(&self, offered: &[SignatureScheme]) -> Option<Box<dyn Signer>> {
        self.0.choose_scheme(offered)
    }

    fn algorithm(&self) -> SignatureAlgorithm {
        self.0.algorithm()
    }
}
