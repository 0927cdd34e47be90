//! Builds URL query strings. Values are escaped, so that one from a user's spec cannot add a parameter.

use std::fmt::Write;

use percent_encoding::utf8_percent_encode;

use crate::model::resource::ESCAPED;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Query(String);

impl Query {
    /// The term of a field selector for the object of this name.
    pub(crate) fn name_field(name: &str) -> String {
        format!("metadata.name={}", name.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\="))
    }

    pub(crate) fn labels(selector: &str) -> Self {
        Self::default().with("labelSelector", selector)
    }

    /// An empty `value` adds nothing.
    pub(crate) fn with(mut self, key: &str, value: &str) -> Self {
        if !value.is_empty() {
            let separator = if self.0.is_empty() { '?' } else { '&' };
            let _ = write!(self.0, "{separator}{key}={}", utf8_percent_encode(value, ESCAPED));
        }
        self
    }

    pub(crate) fn on(&self, path: &str) -> String {
        format!("{path}{}", self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_cannot_add_a_parameter() {
        let query = Query::labels("a=b&watch=1").with("continue", "").with("limit", "5");
        assert_eq!(query.on("/p"), "/p?labelSelector=a%3Db%26watch%3D1&limit=5");
    }
}
