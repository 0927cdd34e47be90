//! Makes kube's client from a configuration, where kube alone would differ from kubectl or quote a credential.

use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;

use http::header::{AUTHORIZATION, HeaderValue, USER_AGENT};
use kube::client::middleware::AuthLayer;
use kube::client::{AuthError, Body, ClientBuilder, ConfigExt, DynBody};
use kube::{Client, Config};
use secrecy::ExposeSecret;
use tower::util::BoxService;
use tower::{BoxError, Layer, ServiceExt, service_fn};

use super::old_certificates;

/// Why a configuration's credentials or certificates cannot be used. It quotes none of them.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ConnectError(String);

type Builder = ClientBuilder<BoxService<http::Request<Body>, http::Response<Box<DynBody>>, BoxError>>;

/// A client for `config`. Call it within a tokio runtime.
pub fn connect(config: Config) -> Result<Client, ConnectError> {
    connect_with(config, ClientBuilder::build)
}

pub(crate) fn connect_with(mut config: Config, build: impl FnOnce(Builder) -> Client) -> Result<Client, ConnectError> {
    config.headers.push((USER_AGENT, HeaderValue::from_static(concat!("killick/", env!("CARGO_PKG_VERSION")))));
    let user = &mut config.auth_info;
    if let Some(token) = &mut user.token {
        // kube would panic on a token that no header can hold.
        bearer(token.expose_secret())?;
        *token = token.expose_secret().trim().into();
    }
    let is_padded = |path: &mut String| std::fs::read_to_string(path).is_ok_and(|token| token != token.trim());
    let padded_file = user.token_file.take_if(|path| user.token.is_none() && is_padded(path));
    let has_plugin = padded_file.is_none() && (user.exec.is_some() || user.auth_provider.is_some());
    // kube's builder runs a plugin three times. One that gives a token is run here, once, and the builder never sees it.
    let plugin = if has_plugin { run_plugin(&config)? } else { None };
    if plugin.is_some() || padded_file.is_some() {
        let user = &mut config.auth_info;
        (user.exec, user.auth_provider, user.token, user.token_file) = (None, None, None, None);
        (user.username, user.password) = (None, None);
    }
    let client = build(old_certificates::allowed(|| Builder::try_from(config))?);
    let (namespace, inner) = (client.default_namespace().to_owned(), client.clone());
    let send = service_fn(move |request| {
        let inner = inner.clone();
        async move { inner.send(request).await.map_err(BoxError::from) }
    });
    Ok(match (plugin, padded_file) {
        (Some(plugin), _) => Client::new(plugin.layer(send).map_err(without_output), namespace),
        (None, Some(path)) => {
            let signed = service_fn(move |request| {
                let (path, send) = (PathBuf::from(&path), send.clone());
                async move { send.oneshot(signed(request, path).await?).await }
            });
            Client::new(signed, namespace)
        }
        (None, None) => client,
    })
}

/// The file is read for each request, since whoever wrote it may renew it.
async fn signed(mut request: http::Request<Body>, path: PathBuf) -> Result<http::Request<Body>, BoxError> {
    request.headers_mut().insert(AUTHORIZATION, bearer(&tokio::fs::read_to_string(path).await?)?);
    Ok(request)
}

fn bearer(token: &str) -> Result<HeaderValue, ConnectError> {
    let mut value = HeaderValue::try_from(format!("Bearer {}", token.trim())).map_err(|_| bad_token())?;
    value.set_sensitive(true);
    Ok(value)
}

fn bad_token() -> ConnectError {
    ConnectError("the token has a line break or another control character in it".into())
}

/// kube panics if the plugin's token does not fit in a header, and offers no way to see that token first.
fn run_plugin(config: &Config) -> Result<Option<AuthLayer>, ConnectError> {
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| ()));
    let layer = panic::catch_unwind(AssertUnwindSafe(|| config.auth_layer()));
    panic::set_hook(hook);
    Ok(layer.map_err(|_| bad_token())??)
}

/// For a plugin that fails when it is asked for a new token.
fn without_output(error: BoxError) -> BoxError {
    error.downcast().map_or_else(|other| other, |error| ConnectError::from(kube::Error::Auth(*error)).into())
}

impl From<kube::Error> for ConnectError {
    fn from(error: kube::Error) -> Self {
        Self(match error {
            kube::Error::Auth(AuthError::AuthExecRun { cmd, out }) => {
                format!("the credential plugin {cmd} failed with {}", out.status)
            }
            kube::Error::Auth(AuthError::AuthExecParse(_)) => "the credential plugin printed no ExecCredential".into(),
            // The URL may have a password.
            kube::Error::ProxyProtocolUnsupported { .. } => {
                "a proxy's URL must start with http, https or socks5".into()
            }
            other => other.to_string(),
        })
    }
}
