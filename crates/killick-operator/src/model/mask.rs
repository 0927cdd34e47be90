//! Masks Secret values in a message that killick did not write, such as an admission webhook's or a template's.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

/// Replaces each of `values` in `message` with `***`, whether plain or in base64, ignoring ASCII case. Any `run`
/// consecutive bytes of a value are masked wherever they appear. A shorter value is masked only as a whole word.
/// `run` is at least 4.
pub(crate) fn mask(message: &str, values: &[&[u8]], run: usize) -> String {
    let bytes = message.as_bytes().to_ascii_lowercase();
    let mut runs = Runs::of(&bytes, run);
    let mut words = HashSet::new();
    let mut hidden = vec![false; bytes.len()];
    let is_edge = |index: Option<usize>| index.and_then(|i| bytes.get(i)).is_none_or(|b| !b.is_ascii_alphanumeric());
    for value in values.iter().filter(|value| !value.is_empty()) {
        // Base64 encodes three bytes at a time, so a value inside a longer text, such as `user:password`, has one of
        // three encodings, depending on its offset.
        let encoded = (0..value.len().min(3)).map(|skipped| STANDARD.encode(&value[skipped..]).into_bytes());
        for mut value in encoded.chain([value.to_vec()]) {
            value.make_ascii_lowercase();
            runs.take_from(&value, &mut |start| hidden[start..start + run].fill(true));
            words.extend((value.len() < run).then_some(value));
        }
    }
    for length in words.iter().map(Vec::len).collect::<BTreeSet<_>>() {
        for (start, word) in bytes.windows(length).enumerate() {
            if is_edge(start.checked_sub(1)) && is_edge(Some(start + length)) && words.contains(word) {
                hidden[start..start + length].fill(true);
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

/// Where each run of bytes starts in a message. A value may be a thousand times as long, so two sieves of quick hashes
/// spare it nearly every look at `starts`.
struct Runs<'a> {
    length: usize,
    starts: HashMap<&'a [u8], Vec<usize>>,
    /// Whether any four bytes of the message have each hash.
    quads: Vec<bool>,
    /// How many of `starts` have it.
    counts: Vec<u16>,
    /// Random, so that no value can be made to pass `counts`.
    factor: u64,
}

impl<'a> Runs<'a> {
    fn of(message: &'a [u8], length: usize) -> Self {
        let (mut starts, factor) = (HashMap::<_, Vec<_>>::new(), RandomState::new().hash_one(length) | 1);
        let (mut quads, mut counts) = (vec![false; 1 << 16], vec![0; 1 << 16]);
        message.windows(length).enumerate().for_each(|(start, run)| starts.entry(run).or_default().push(start));
        message.windows(4).for_each(|quad| quads[quick_hash(quad, factor)] = true);
        starts.keys().for_each(|run| counts[quick_hash(run, factor)] += 1);
        Self { length, starts, quads, counts, factor }
    }

    /// Tells where each run that `value` has too starts, and forgets it. Otherwise a repetitive value, such as `aaaa...`,
    /// would take time in proportion to its length times the message's.
    fn take_from(&mut self, value: &[u8], found: &mut dyn FnMut(usize)) {
        // Each run of the value holds exactly one of the quads at this distance from each other.
        let distance = self.length - 3;
        for (at, quad) in value.windows(4).enumerate().step_by(distance) {
            if !self.quads[quick_hash(quad, self.factor)] {
                continue;
            }
            for run in value[at.saturating_sub(distance - 1)..].windows(self.length).take(distance) {
                let count = &mut self.counts[quick_hash(run, self.factor)];
                if *count > 0
                    && let Some(starts) = self.starts.remove(run)
                {
                    *count -= 1;
                    starts.into_iter().for_each(&mut *found);
                }
            }
        }
    }
}

/// Of the first and the last four bytes, in 16 bits.
fn quick_hash(bytes: &[u8], factor: u64) -> usize {
    let [first, last] = [bytes.first_chunk(), bytes.last_chunk()].map(|it| it.map_or(0, |it| u32::from_le_bytes(*it)));
    ((u64::from(first) << 32 | u64::from(last)).wrapping_mul(factor) >> 48) as usize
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
    fn the_sieve_loses_no_run() {
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (length, mut text) =
                (random.usize(4..12), |length| (0..length).map(|_| random.u8(b'a'..=b'b')).collect::<Vec<_>>());
            let (message, value, mut found) = (text(60), text(200), BTreeSet::new());
            Runs::of(&message, length).take_from(&value, &mut |start| assert!(found.insert(start)));
            let shared =
                message.windows(length).enumerate().filter(|(_, run)| value.windows(length).any(|it| it == *run));
            assert_eq!(found, shared.map(|(start, _)| start).collect(), "seed {seed}");
        }
    }

    #[test]
    fn base64_is_masked_at_every_alignment() {
        for user in ["a:", "ab:", "abc:"] {
            let masked = mask(&STANDARD.encode(format!("{user}correct horse")), &[b"correct horse"], 4);
            assert!(masked.ends_with("***") && masked.len() <= 8 + 3, "{masked}");
        }
    }
}
