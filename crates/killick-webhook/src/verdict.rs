//! A handler's answer.

use std::collections::BTreeMap;

use serde_json::{Value, json};

/// Whether a request may pass, and what to say about it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Verdict {
    denial: Option<String>,
    warnings: Vec<String>,
    audit: BTreeMap<String, String>,
}

impl Verdict {
    /// Lets the request pass.
    pub fn allow() -> Self {
        Self { denial: None, warnings: Vec::new(), audit: BTreeMap::new() }
    }

    /// Refuses the request, and tells its author why.
    pub fn deny(message: impl Into<String>) -> Self {
        Self { denial: Some(message.into()), ..Self::allow() }
    }

    /// Adds a warning, which kubectl prints.
    pub fn warn(mut self, message: impl Into<String>) -> Self {
        self.warnings.push(message.into());
        self
    }

    /// Adds the annotation `ENTRY/KEY` to the request's record in the API server's audit log. The API server drops a key
    /// that is not like a label's name.
    pub fn audit(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.audit.insert(key.into(), value.into());
        self
    }

    /// Why the request is refused. `None` if it passes.
    pub fn denial(&self) -> Option<&str> {
        self.denial.as_deref()
    }

    /// What [`warn`](Self::warn) has added.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// What [`audit`](Self::audit) has added.
    pub fn audit_annotations(&self) -> &BTreeMap<String, String> {
        &self.audit
    }

    pub(crate) fn into_json(self) -> Value {
        let status = self.denial.map(|message| json!({"code": 403, "message": message}));
        json!({"allowed": status.is_none(), "status": status, "warnings": self.warnings, "auditAnnotations": self.audit})
    }
}
