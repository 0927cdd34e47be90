//! Noticing the changes of one object.

use std::time::Duration;

use futures::StreamExt;
use killick_retry::backoff;
use kube::api::{Api, DynamicObject, WatchEvent, WatchParams};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout};

const WATCH_SECONDS: u32 = 290;
/// A watch that has lasted this long has worked, however it ends.
const SOUND: Duration = Duration::from_secs(10);

/// Signals each change. It never lists, so `watch` on that name is the only right that it needs.
///
/// A watch that ends or fails is opened again at once, so that no change waits. Only when that one does not last either
/// does it back off.
pub(crate) async fn watch(api: Api<DynamicObject>, name: String, changed: &Notify) {
    let params =
        WatchParams::default().fields(&format!("metadata.name={name}")).timeout(WATCH_SECONDS).disable_bookmarks();
    let mut reopened: u32 = 0;
    loop {
        let session = async {
            let mut events = api.watch_metadata(&params, "0").await?.boxed();
            while let Some(event) = events.next().await {
                if let WatchEvent::Error(status) = event? {
                    return Err(kube::Error::Api(status));
                }
                changed.notify_one();
            }
            Ok::<_, kube::Error>(())
        };
        let began = Instant::now();
        let end = timeout(Duration::from_secs(u64::from(WATCH_SECONDS) + 10), session).await;
        if began.elapsed() >= SOUND {
            reopened = 0;
        }
        if let (1, Ok(Err(error))) = (reopened, end) {
            tracing::warn!(name, %error, "cannot watch, and polls until it can");
        }
        if let Some(failures) = reopened.checked_sub(1) {
            sleep(backoff::delay(failures, Duration::from_millis(500), Duration::from_secs(30))).await;
        }
        reopened = reopened.saturating_add(1);
        // An object that was deleted between two watches causes no event, so run a round anyway.
        changed.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;
    use std::sync::mpsc;

    use killick_keeper::Kind;

    use super::*;

    /// The pauses between the watches of ten minutes, each of which lasts so long and then ends with `last`.
    async fn pauses(lasts: Duration, last: &'static str) -> Vec<Duration> {
        let (sender, openings) = mpsc::channel();
        let server = tower::service_fn(move |_| {
            sender.send(Instant::now()).unwrap();
            let part = async move {
                sleep(lasts).await;
                Ok::<_, Infallible>(hyper::body::Frame::data(bytes::Bytes::from(last)))
            };
            let body = http_body_util::StreamBody::new(futures::stream::once(part));
            std::future::ready(Ok::<_, Infallible>(http::Response::new(body)))
        });
        let api = Kind::Crd.api(&kube::Client::new(server, "team"));
        timeout(Duration::from_mins(10), watch(api, "a".into(), &Notify::new())).await.unwrap_err();
        Vec::from_iter(openings.try_iter()).windows(2).map(|pair| (pair[1] - pair[0]).saturating_sub(lasts)).collect()
    }

    #[tokio::test(start_paused = true)]
    async fn a_watch_is_opened_again_at_once_unless_none_lasts() {
        for last in ["", "{\"type\": \"ERROR\", \"object\": {\"code\": 410}}\n", "{\"type\": \"MODIF\n"] {
            assert_eq!(pauses(Duration::from_secs(70), last).await, [Duration::ZERO; 8], "{last}");
            let hasty = pauses(Duration::from_millis(5), last).await;
            assert!(hasty[0].is_zero() && (15..50).contains(&hasty.len()), "{last}: {hasty:?}");
        }
    }
}
