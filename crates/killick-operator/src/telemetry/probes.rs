//! `/healthz`, `/readyz` and `/metrics` over plain HTTP, for the operator and for `killick sidecar`.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use http::header::CONTENT_TYPE;
use http::{HeaderValue, Response, StatusCode};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpListener;

/// A process that Kubernetes probes. Each error is the text of a 503.
pub trait Probed: Send + Sync {
    /// The liveness probe, `/healthz`. An error makes the kubelet restart the container.
    fn health(&self) -> Result<(), String> {
        Ok(())
    }

    /// The readiness probe, `/readyz`: whether the process has started its work.
    fn readiness(&self) -> Result<(), String>;

    /// The body of `/metrics`, in Prometheus' text format. With `None` that path answers 404.
    fn metrics(&self) -> Option<String> {
        None
    }
}

/// Serves the three paths on `listener` until the future is dropped.
pub async fn serve(listener: TcpListener, probed: Arc<dyn Probed>) {
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // The process is most likely out of file descriptors, so an immediate retry would only spin.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let probed = probed.clone();
        let service = service_fn(move |request: http::Request<_>| {
            std::future::ready(Ok::<_, Infallible>(answer(request.uri().path(), &*probed)))
        });
        // hyper needs a timer for its header read timeout, which disconnects a client that sends no request.
        tokio::spawn(http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service));
    }
}

fn answer(path: &str, probed: &dyn Probed) -> Response<String> {
    const TEXT: &str = "text/plain; charset=utf-8";
    let verdict = |result: Result<(), String>| match result {
        Ok(()) => (StatusCode::OK, TEXT, "ok\n".to_owned()),
        Err(why) => (StatusCode::SERVICE_UNAVAILABLE, TEXT, format!("{why}\n")),
    };
    let (status, content_type, body) = match path {
        "/healthz" => verdict(probed.health()),
        "/readyz" => verdict(probed.readiness()),
        "/metrics" if let Some(text) = probed.metrics() => {
            (StatusCode::OK, "text/plain; version=0.0.4; charset=utf-8", text)
        }
        _ => (StatusCode::NOT_FOUND, TEXT, "not found\n".to_owned()),
    };
    let mut response = Response::new(body);
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}
