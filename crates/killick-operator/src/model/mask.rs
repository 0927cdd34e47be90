//! Masks Secret values in a message that killick did not write, such as an admission webhook's or a template's.

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

/// Replaces each of `values` in `message` with `***`, whether plain or in base64, ignoring ASCII case. Any `run`
/// consecutive bytes of a value are masked wherever they appear. A shorter value is masked only as a whole word.
pub(crate) fn mask(message: &str, values: &[&[u8]], run: usize) -> String {
    let bytes = message.as_bytes().to_ascii_lowercase();
    let mut runs: HashMap<&[u8], Vec<usize>> = HashMap::new();
    for (start, part) in bytes.windows(run).enumerate() {
        runs.entry(part).or_default().push(start);
    }
    let mut hidden = vec![false; bytes.len()];
    let is_edge = |index: Option<usize>| index.and_then(|i| bytes.get(i)).is_none_or(|b| !b.is_ascii_alphanumeric());
    for value in values.iter().filter(|value| !value.is_empty()) {
        // Base64 encodes three bytes at a time, so a value inside a longer text, such as `user:password`, has one of
        // three encodings, depending on its offset.
        let encoded = (0..value.len().min(3)).map(|skipped| STANDARD.encode(&value[skipped..]).into_bytes());
        for value in encoded.chain([value.to_vec()]).map(|form| form.to_ascii_lowercase()) {
            // Remove each run from the index once it is found. Otherwise a repetitive value, such as `aaaa...`, would
            // take time in proportion to its length times the message's.
            for start in value.windows(run).filter_map(|part| runs.remove(part)).flatten() {
                hidden[start..start + run].fill(true);
            }
            for (start, _) in bytes.windows(value.len()).enumerate().filter(|(_, found)| *found == value) {
                if is_edge(start.checked_sub(1)) && is_edge(Some(start + value.len())) {
                    hidden[start..start + value.len()].fill(true);
                }
            }
        }
    }
    let mut masked = String::new();
    for (index, character) in message.char_indices() {
        match (hidden[index], index > 0 && hidden[index - 1]) {
            (false, _) => masked.push(character),
            (true, false) => masked.push_str("***"),
            (true, true) => {}
        }
    }
    masked
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_masked_whole_in_part_and_in_base64() {
        let values = ["Correct horse battery", "pin", ""].map(str::as_bytes);
        let said = "é: 'HORSE BATTERY' or Q29ycmVjdCBob3JzZSBiYXR0ZXJ5, pin=cGlu, in shipping";
        assert_eq!(mask(said, &values, 8), "é: '***' or ***, ***=***, in shipping");
    }

    #[test]
    fn base64_is_masked_at_every_alignment() {
        for user in ["a:", "ab:", "abc:"] {
            let masked = mask(&STANDARD.encode(format!("{user}correct horse")), &[b"correct horse"], 4);
            assert!(masked.ends_with("***") && masked.len() <= 8 + 3, "{masked}");
        }
    }
}
