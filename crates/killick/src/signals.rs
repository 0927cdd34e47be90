//! The signals that end a long-running command.

use tokio::signal::unix::{SignalKind, signal};

/// Completes on SIGTERM or SIGINT. They are caught from this call on, not from the first poll.
pub(crate) fn stop() -> std::io::Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
    })
}
