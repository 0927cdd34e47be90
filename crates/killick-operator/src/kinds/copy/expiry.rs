//! `status.earliestExpiry` of a copied Secret.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use killick_pki::Certificate;

use crate::engine::controller::Plan;

/// When the first certificate in the copies' `tls.crt` expires.
#[derive(Default)]
pub(crate) enum Expiry {
    /// No plan has had content yet, so the copies hold what they held.
    #[default]
    AsStored,
    Known(Option<Time>),
}

impl Expiry {
    pub(crate) fn learn(&mut self, plan: &Plan) {
        let outputs = plan.order.iter().flat_map(|order| &order.outputs);
        for content in outputs.filter_map(|output| output.content.as_ref()) {
            let certificates = content.body.binary.get("tls.crt").map(|bytes| killick_pki::salvage(bytes));
            *self =
                Self::Known(certificates.iter().flat_map(|all| all.iter()).map(Certificate::not_after).min().map(Time));
        }
    }

    pub(crate) fn or(&self, stored: Option<Time>) -> Option<Time> {
        match self {
            Self::AsStored => stored,
            Self::Known(time) => time.clone(),
        }
    }
}
