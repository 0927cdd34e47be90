//! What `doctor` has checked and found so far.

use killick_api::reasons;

use crate::output::{Finding, Severity};

#[derive(Default)]
pub(super) struct Report {
    pub(super) objects: usize,
    pub(super) ca_bundles: usize,
    pub(super) findings: Vec<Finding>,
}

impl Report {
    pub(super) fn add(&mut self, object: &str, findings: impl IntoIterator<Item = Finding>) {
        self.findings.extend(findings.into_iter().map(|finding| Finding { object: Some(object.into()), ..finding }));
    }

    pub(super) fn not_checked(&mut self, what: &str) {
        let finding = Finding::new(Severity::Warning, reasons::NOT_CHECKED, format!("you may not list {what}"));
        self.findings.push(finding.with_remedy("run doctor as a user who may"));
    }
}
