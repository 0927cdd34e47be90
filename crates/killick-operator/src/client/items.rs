//! Splits a JSON list into its items while it arrives.

/// Takes any top-level array for `items`, which is safe because a Kubernetes list has no other.
#[derive(Default)]
pub(super) struct Items {
    /// The list's JSON without its items. It holds the resourceVersion and the continue token.
    envelope: Vec<u8>,
    item: Vec<u8>,
    depth: usize,
    in_items: bool,
    in_string: bool,
    escaped: bool,
}

impl Items {
    pub(super) fn feed(&mut self, mut chunk: &[u8], each: &mut dyn FnMut(&[u8])) {
        while let Some(&byte) = chunk.first() {
            let depth_before = self.depth;
            let mut length = 1;
            match byte {
                _ if self.escaped => self.escaped = false,
                b'"' => self.in_string = !self.in_string,
                b'\\' => self.escaped = true,
                _ if self.in_string => {
                    length = chunk.iter().position(|&byte| byte == b'"' || byte == b'\\').unwrap_or(chunk.len());
                }
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
            let (taken, rest) = chunk.split_at(length);
            chunk = rest;
            match (depth_before, self.depth) {
                (2, 2) if self.in_items => {}
                (2.., 2..) if self.in_items => {
                    self.item.extend_from_slice(taken);
                    if self.depth == 2 {
                        each(&self.item);
                        self.item.clear();
                    }
                }
                (_, depth) => {
                    self.in_items = depth_before == 1 && depth == 2 && byte == b'[';
                    self.envelope.extend_from_slice(taken);
                }
            }
        }
    }

    pub(super) fn into_envelope(self) -> Vec<u8> {
        self.envelope
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn items_come_out_whole_wherever_the_chunks_are_cut() {
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut text = || {
                (0..random.usize(..9))
                    .filter_map(|_| random.choice("{}[]\",\\é\n".chars().collect::<Vec<_>>()))
                    .collect()
            };
            let (next, texts): (String, Vec<String>) = (text(), (0..seed % 5).map(|_| text()).collect());
            let items: Vec<Value> = texts.iter().map(|text| json!({"a": [{"b": text}, []], text: {}})).collect();
            let list = json!({"kind": "List", "items": items, "metadata": {"continue": next}});
            let list = if seed % 2 == 0 { list.to_string() } else { format!("{list:#}") };

            let (mut splitter, mut found) = (Items::default(), Vec::<Value>::new());
            for chunk in list.as_bytes().chunks(random.usize(1..20)) {
                splitter.feed(chunk, &mut |item| found.push(serde_json::from_slice(item).unwrap()));
            }
            assert_eq!(found, items, "seed {seed}");
            let envelope: Value = serde_json::from_slice(&splitter.into_envelope()).unwrap();
            assert_eq!(envelope, json!({"kind": "List", "items": [], "metadata": {"continue": next}}), "seed {seed}");
        }
    }
}
