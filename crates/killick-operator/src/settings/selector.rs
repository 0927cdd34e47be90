//! A label selector in kubectl's syntax, without `<` and `>`. In Reloader's flags `k:v` is also `k=v`, and the value `*` is any.

use std::collections::BTreeSet;
use std::str::FromStr;

use killick_api::selector::{self, LabelSelector, LabelSelectorRequirement};

use super::error::SettingsError;

const MOST_TERMS: usize = 64;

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
        checked(split(text).map(|it| term(it, true)).collect())
            .map(|it| Self(it.match_expressions.unwrap_or_default()))
            .map_err(SettingsError)
    }
}

/// With `last_wins`, only the last of several `=` terms on a key counts, as in reflector.
pub(crate) fn parse(text: &str, last_wins: bool) -> Result<LabelSelector, String> {
    let (mut terms, mut seen) = (Vec::new(), BTreeSet::new());
    for text in split(text).collect::<Vec<_>>().into_iter().rev() {
        let (term, is_equality) = (term(text, false), text.contains('=') && !text.contains("!="));
        if !(last_wins && is_equality) || seen.insert(term.key.clone()) {
            terms.push(term);
        }
    }
    terms.reverse();
    checked(terms)
}

fn split(text: &str) -> impl Iterator<Item = &str> {
    let mut is_in_set = false;
    let ends_a_term = move |letter| {
        is_in_set = letter == '(' || (is_in_set && letter != ')');
        letter == ',' && !is_in_set
    };
    text.split(ends_a_term).map(str::trim).filter(|it| !it.is_empty())
}

fn checked(terms: Vec<LabelSelectorRequirement>) -> Result<LabelSelector, String> {
    if terms.len() > MOST_TERMS {
        return Err(format!("it has {} terms; the limit is {MOST_TERMS}", terms.len()));
    }
    let parsed = LabelSelector { match_expressions: Some(terms), match_labels: None };
    selector::to_query(&parsed).map(|_| parsed).map_err(|error| error.to_string())
}

/// Text of no known form becomes a key, which the check then refuses.
fn term(text: &str, is_reloaders: bool) -> LabelSelectorRequirement {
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
        let ((key, value), operator) = signs
            .into_iter()
            .filter(|(sign, _)| is_reloaders || *sign != ":")
            .find_map(|(sign, it)| Some((text.split_once(sign)?, it)))?;
        Some(if is_reloaders && (operator, value.trim()) == ("In", "*") {
            (key, "Exists", None)
        } else {
            (key, operator, Some(value))
        })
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
