//! Takes Secrets' values out of a message that someone else wrote.

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

/// Hides each value, plain or in base64 and in either case, and any part of one that is `run` bytes long.
pub(crate) fn mask(message: &str, values: &[&[u8]], run: usize) -> String {
    let bytes = message.as_bytes().to_ascii_lowercase();
    let mut runs: HashMap<&[u8], Vec<usize>> = HashMap::new();
    for (start, part) in bytes.windows(run).enumerate() {
        runs.entry(part).or_default().push(start);
    }
    let mut hidden = vec![false; bytes.len()];
    let is_edge = |index: Option<usize>| index.and_then(|i| bytes.get(i)).is_none_or(|b| !b.is_ascii_alphanumeric());
    for value in values.iter().filter(|value| !value.is_empty()) {
        for value in [value.to_ascii_lowercase(), STANDARD.encode(value).to_ascii_lowercase().into_bytes()] {
            for start in value.windows(run).filter_map(|part| runs.get(part)).flatten() {
                hidden[*start..start + run].fill(true);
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
}
