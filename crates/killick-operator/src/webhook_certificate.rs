//! WebhookCertificate.

pub(crate) fn entry(_: &crate::Settings) -> Option<crate::controller::Entry> {
    None
}

/// Runs while this replica does not lead.
pub(crate) async fn stand_by(_: std::sync::Arc<crate::replica::Replica>) {}
