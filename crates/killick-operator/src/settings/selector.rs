//! A label selector as Reloader's flags take it: kubectl's syntax, in which `k:v` is also `k=v` and the value `*` is any.

use std::str::FromStr;

use killick_api::selector::{self, LabelSelector, LabelSelectorRequirement};

use super::error::SettingsError;

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub(crate) struct Selector(Vec<LabelSelectorRequirement>);

impl Selector {
    /// The one selector that several uses of a flag make. `None` if they have no term.
    pub(crate) fn all(parts: &[Self]) -> Option<LabelSelector> {
        let terms: Vec<_> = parts.iter().flat_map(|part| part.0.clone()).collect();
        (!terms.is_empty()).then_some(LabelSelector { match_expressions: Some(terms), match_labels: None })
    }
}

impl FromStr for Selector {
    type Err = SettingsError;

    fn from_str(text: &str) -> Result<Self, SettingsError> {
        let mut is_in_set = false;
        let ends_a_term = |letter| {
            is_in_set = letter == '(' || (is_in_set && letter != ')');
            letter == ',' && !is_in_set
        };
        let parsed = Self(text.split(ends_a_term).map(str::trim).filter(|it| !it.is_empty()).map(term).collect());
        let checked = Self::all(std::slice::from_ref(&parsed)).map(|it| selector::to_query(&it)).transpose();
        checked.map(|_| parsed).map_err(|error| SettingsError(error.to_string()))
    }
}

/// Text of no known form becomes a key, which the check then refuses.
fn term(text: &str) -> LabelSelectorRequirement {
    let set = || {
        let (head, values) = text.strip_suffix(')')?.split_once('(')?;
        match head.split_whitespace().collect::<Vec<_>>()[..] {
            [key, "in"] => Some((key, "In", Some(values))),
            [key, "notin"] => Some((key, "NotIn", Some(values))),
            _ => None,
        }
    };
    let pair = || {
        let signs = [("!=", "NotIn"), ("==", "In"), ("=", "In"), (":", "In")];
        let ((key, value), operator) = signs.into_iter().find_map(|(sign, it)| Some((text.split_once(sign)?, it)))?;
        Some(if (operator, value.trim()) == ("In", "*") { (key, "Exists", None) } else { (key, operator, Some(value)) })
    };
    let bare = || text.strip_prefix('!').map_or((text, "Exists", None), |key| (key, "DoesNotExist", None));
    let (key, operator, values) = set().or_else(pair).unwrap_or_else(bare);
    let values = values.map(|values| values.split(',').map(|it| it.trim().to_owned()).collect());
    LabelSelectorRequirement { key: key.trim().to_owned(), operator: operator.to_owned(), values }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn query(text: &str) -> Result<String, SettingsError> {
        Ok(Selector::all(&[text.parse()?]).map(|it| selector::to_query(&it).unwrap()).unwrap_or_default())
    }

    #[test]
    fn each_form_of_a_term_is_read() {
        let expected = "a in (1),b in (2),c,d,!e,f notin (3),g in (4,5),h notin (6),i in (7)";
        assert_eq!(query("a:1, b=2,c:*,d=*,!e,f!=3,g in (4, 5),h notin(6),i==7,").unwrap(), expected);
        assert_eq!(query(" ").unwrap(), "");
        for bad in ["a b", "a>1", "=1", "a in (1", "a=b=c", "a!=*"] {
            assert!(query(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn what_it_takes_it_takes_again_as_printed() {
        let mut random = fastrand::Rng::with_seed(3);
        let parts = ["a", "b/c", "=", "!", ":", ",", " in ", "(", ")", "*", " ", "é"];
        for _ in 0..5000 {
            let text: String = (0..random.usize(..7)).filter_map(|_| random.choice(parts)).collect();
            if let Ok(printed) = query(&text) {
                assert_eq!(query(&printed).unwrap(), printed, "{text}");
            }
        }
    }
}
