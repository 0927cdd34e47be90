//! JSON that is nested more deeply than serde_json reads. It stops at 128 levels, and the API server at 10,000. Each
//! object of a CRD's schema takes two.

use std::borrow::Cow;

/// A depth that serde_json reads, and that is beyond any field that killick looks at.
pub const READABLE: usize = 100;

/// `json` with null in place of each map and list that lies more than `limit` levels deep. It is borrowed if there is
/// none.
pub fn cut(json: &[u8], limit: usize) -> Cow<'_, [u8]> {
    let (mut kept, mut kept_until) = (Vec::new(), 0);
    let (mut depth, mut in_string, mut escaped) = (0_usize, false, false);
    for (at, byte) in json.iter().enumerate() {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'{' | b'[' => {
                if depth == limit {
                    kept.extend(json[kept_until..at].iter().chain(b"null"));
                    kept_until = json.len();
                }
                depth += 1;
            }
            b'}' | b']' => {
                if depth == limit + 1 {
                    kept_until = at + 1;
                }
                depth = depth.saturating_sub(1);
            }
            _ => {}
        }
    }
    if kept.is_empty() {
        return Cow::Borrowed(json);
    }
    kept.extend(&json[kept_until..]);
    Cow::Owned(kept)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_lies_too_deep_goes() {
        for (json, left) in [
            (r#"{"a": [1, "[[[\"{{"], "b": {}}"#, r#"{"a": [1, "[[[\"{{"], "b": {}}"#),
            (r#"{"a": [[1, {"b": "]"}], 2, {}], "c": "\\"}"#, r#"{"a": [null, 2, null], "c": "\\"}"#),
            ("[[[[[", "[[null"),
        ] {
            assert_eq!(cut(json.as_bytes(), 2), left.as_bytes());
        }
    }
}
