//! What JSON will take in memory, told before it is parsed. Many small maps take a hundred times their text.

/// A map has room for eleven entries from its first one on.
const PER_MAP: usize = 640;
const PER_LIST: usize = 160;
/// For each key and each value, beside its text.
const PER_ITEM: usize = 80;

pub(super) fn parsed_size(json: &str) -> usize {
    let (mut size, mut in_string, mut bytes) = (json.len(), false, json.bytes());
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' => drop(bytes.next()),
            _ if in_string => {}
            b'{' => size += PER_MAP,
            b'[' => size += PER_LIST,
            b',' | b':' => size += PER_ITEM,
            _ => {}
        }
    }
    size
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn structure_counts_and_text_that_looks_like_it_does_not() {
        let extra = |json: &str| parsed_size(json) - json.len();
        assert_eq!(extra(r#"{"a":[1,{}]}"#), 2 * PER_MAP + PER_LIST + 2 * PER_ITEM);
        assert_eq!(extra(r#"["{\",:[\\",1]"#), PER_LIST + PER_ITEM);
    }
}
