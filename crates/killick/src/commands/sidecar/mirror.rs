//! Keeps the certificate in the folder, and tells the probes whether it is there.

use std::time::Duration;

use killick_operator::telemetry::probes::Probed;
use killick_pki::rotation::Serving;
use killick_webhook::{Certificate, Metrics};
use tokio::sync::watch;
use tokio::time::timeout;

use super::folder::Folder;

/// How often the folder is checked. Another container of the Pod can empty it.
const CHECKS: Duration = Duration::from_secs(1);

pub(super) struct Mirror {
    folder: Folder,
    metrics: Metrics,
    written: watch::Sender<Option<Serving>>,
}

impl Mirror {
    pub(super) fn new(folder: Folder, metrics: Metrics) -> Self {
        Self { folder, metrics, written: watch::Sender::new(None) }
    }

    /// It returns only if a write fails, and the sidecar then exits: a restarting container is easier to notice than a
    /// certificate that is no longer renewed.
    pub(super) async fn follow(&self, certificate: &Certificate) -> std::io::Error {
        let mut serving = certificate.changed(&Serving::default()).await;
        loop {
            if !self.folder.holds(&serving.data()) {
                if let Err(error) = self.folder.write(&serving.data()) {
                    return error;
                }
                tracing::info!("wrote the certificate files");
            }
            self.written.send_replace(Some(serving.clone()));
            serving = timeout(CHECKS, certificate.changed(&serving)).await.unwrap_or(serving);
        }
    }
}

impl Probed for Mirror {
    fn readiness(&self) -> Result<(), String> {
        match &*self.written.borrow() {
            None => Err("no certificate is written yet".into()),
            Some(serving) if self.folder.holds(&serving.data()) => Ok(()),
            Some(_) => Err("the certificate files have been removed or changed".into()),
        }
    }

    fn metrics(&self) -> Option<String> {
        Some(self.metrics.text())
    }
}
