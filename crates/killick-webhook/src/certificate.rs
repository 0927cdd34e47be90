//! The current serving certificate, which is reloaded when its Secret changes.

use std::fmt;
use std::sync::Arc;

use killick_pki::rotation::Serving;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use rustls::{ConfigBuilder, ServerConfig, WantsVerifier};
use tokio::sync::watch;

/// Follows the serving Secret while its [`Webhook`](crate::Webhook) runs. Cheap to clone.
#[derive(Clone)]
pub struct Certificate(watch::Sender<Option<Loaded>>);

struct Loaded {
    serving: Serving,
    /// `None` for an adopted key that rustls cannot sign with. Another program may still serve it from files.
    key: Option<Arc<CertifiedKey>>,
}

impl Certificate {
    /// Whether a leaf is loaded. Use it for a readiness probe.
    pub fn is_ready(&self) -> bool {
        self.key().is_some()
    }

    /// Returns once a leaf is loaded.
    pub async fn ready(&self) {
        drop(self.0.subscribe().wait_for(|loaded| loaded.as_ref().is_some_and(|loaded| loaded.key.is_some())).await);
    }

    /// A TLS configuration that takes the current leaf at each handshake. Handshakes fail until one is loaded.
    ///
    /// Like kube's client, it uses the process's default [`CryptoProvider`](rustls::crypto::CryptoProvider), or with
    /// none installed the one that the program's features select.
    pub fn server_config(&self) -> ServerConfig {
        builder().with_no_client_auth().with_cert_resolver(Arc::new(Resolver(self.clone())))
    }

    /// For `killick sidecar`: waits until the serving Secret's data differs from `known`, and returns it.
    #[doc(hidden)]
    pub async fn changed(&self, known: &Serving) -> Serving {
        let mut loaded = self.0.subscribe();
        let changed = loaded.wait_for(|loaded| loaded.as_ref().is_some_and(|loaded| loaded.serving != *known)).await;
        changed.ok().and_then(|loaded| Some(loaded.as_ref()?.serving.clone())).unwrap_or_default()
    }

    pub(crate) fn new() -> Self {
        Self(watch::Sender::new(None))
    }

    pub(crate) fn load(&self, serving: &Serving) {
        if self.0.borrow().as_ref().is_some_and(|loaded| loaded.serving == *serving) {
            return;
        }
        let key = signing_key(serving).map(Arc::new);
        if key.is_none() {
            tracing::warn!("rustls cannot use the key of the adopted Secret, which stays until the CA is rotated");
        }
        self.0.send_replace(Some(Loaded { serving: serving.clone(), key }));
    }

    fn key(&self) -> Option<Arc<CertifiedKey>> {
        self.0.borrow().as_ref()?.key.clone()
    }
}

impl fmt::Debug for Certificate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Certificate").field("ready", &self.is_ready()).finish()
    }
}

#[derive(Debug)]
struct Resolver(Certificate);

impl ResolvesServerCert for Resolver {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        self.0.key()
    }
}

fn signing_key(serving: &Serving) -> Option<CertifiedKey> {
    let chain = CertificateDer::pem_slice_iter(serving.certificate()).collect::<Result<_, _>>().ok()?;
    let key = PrivateKeyDer::from_pem_slice(serving.key()).ok()?;
    CertifiedKey::from_der(chain, key, builder().crypto_provider()).ok()
}

#[allow(deprecated, reason = "nothing else in rustls finds the provider that the program's features select")]
fn builder() -> ConfigBuilder<ServerConfig, WantsVerifier> {
    ServerConfig::builder()
}
