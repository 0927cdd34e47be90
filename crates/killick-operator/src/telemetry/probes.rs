//! `/healthz`, `/readyz` and `/metrics`.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant};

use http::header::CONTENT_TYPE;
use http::{HeaderValue, Response, StatusCode};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpListener;

use crate::engine::replica::Replica;

pub(crate) async fn serve(listener: TcpListener, replica: Arc<Replica>) {
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // Out of file descriptors, most likely, which trying at once does not cure.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let replica = replica.clone();
        let service = service_fn(move |request: http::Request<_>| {
            std::future::ready(Ok::<_, Infallible>(answer(request.uri().path(), &replica)))
        });
        // With a timer, a client that sends no request is cut off.
        tokio::spawn(http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service));
    }
}

fn answer(path: &str, replica: &Replica) -> Response<String> {
    const TEXT: &str = "text/plain; charset=utf-8";
    let verdict = |what: &str, watches: Vec<String>| match watches.is_empty() {
        true => (StatusCode::OK, TEXT, "ok\n".to_owned()),
        false => (StatusCode::SERVICE_UNAVAILABLE, TEXT, format!("{what}: {}\n", watches.join(", "))),
    };
    let (status, content_type, body) = match path {
        "/healthz" => verdict("these watches keep failing", replica.health.dead(Instant::now())),
        "/readyz" if !replica.leadership.has_reached_lease() => {
            (StatusCode::SERVICE_UNAVAILABLE, TEXT, "the Lease has not been reached yet\n".to_owned())
        }
        "/readyz" => verdict("these watches have not caught up yet", replica.health.cold()),
        "/metrics" => {
            let text = replica.metrics.text(replica.leadership.is_leader());
            (StatusCode::OK, "text/plain; version=0.0.4; charset=utf-8", text)
        }
        _ => (StatusCode::NOT_FOUND, TEXT, "not found\n".to_owned()),
    };
    let mut response = Response::new(body);
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}
