//! Passwords and random bytes.

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use killick_api::{Encoding, Password, Random};

const DIGITS: &str = "0123456789";
const UPPER: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const LOWER: &str = "abcdefghijklmnopqrstuvwxyz";
const SYMBOLS: &str = "-._~";
const BYTES: usize = 32;

/// Fills its argument with random bytes.
pub(crate) type Source<'a> = &'a mut dyn FnMut(&mut [u8]);

/// Whether `symbols` is the least number of symbols, or their number.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Symbols {
    AtLeast,
    Exactly,
}

/// Draws the least number of each class, fills up from all of them, and shuffles.
pub(crate) fn password(recipe: &Password, rule: Symbols, source: Source<'_>) -> String {
    // A set, since a symbol that is listed twice must not come up twice as often.
    let symbols = String::from_iter(BTreeSet::from_iter(recipe.symbol_set.as_deref().unwrap_or(SYMBOLS).chars()));
    let has_more_symbols = rule == Symbols::AtLeast && recipe.symbols > Some(0);
    let all = [DIGITS, UPPER, LOWER, if has_more_symbols { &symbols } else { "" }].concat();
    let least = [(recipe.digits, DIGITS), (recipe.upper, UPPER), (recipe.lower, LOWER), (recipe.symbols, &symbols)];
    let rest = recipe.length.unwrap_or(Password::LENGTH).saturating_sub(least.iter().filter_map(|it| it.0).sum());
    let mut drawn = Vec::new();
    for (count, class) in least.into_iter().chain([(Some(rest), &*all)]) {
        let class: Vec<_> = class.chars().collect();
        drawn.extend((0..count.unwrap_or_default()).map(|_| class[below(class.len(), source)]));
    }
    for last in (1..drawn.len()).rev() {
        drawn.swap(last, below(last + 1, source));
    }
    drawn.into_iter().collect()
}

/// It draws again where a remainder would favour the low numbers.
fn below(bound: usize, source: Source<'_>) -> usize {
    loop {
        let mut bytes = [0; 2];
        source(&mut bytes);
        let number = usize::from(u16::from_be_bytes(bytes));
        if number < (1 << 16) / bound * bound {
            return number % bound;
        }
    }
}

pub(super) fn random(recipe: &Random, source: Source<'_>) -> Vec<u8> {
    let mut bytes = vec![0; recipe.bytes.unwrap_or(BYTES)];
    source(&mut bytes);
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    match recipe.encoding.unwrap_or_default() {
        Encoding::Raw => bytes,
        Encoding::Hex => hex(&bytes).into(),
        Encoding::Base64 => STANDARD.encode(bytes).into(),
        Encoding::Base64Url => URL_SAFE_NO_PAD.encode(bytes).into(),
        Encoding::Uuid => {
            // The version and the variant of RFC 9562.
            (bytes[6], bytes[8]) = (bytes[6] & 0x0f | 0x40, bytes[8] & 0x3f | 0x80);
            [0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex(&bytes[part])).join("-").into()
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    fn seeded(seed: u64) -> impl FnMut(&mut [u8]) {
        let mut rng = fastrand::Rng::with_seed(seed);
        move |bytes| rng.fill(bytes)
    }

    /// Pearson's statistic over its degrees of freedom, which is near 1 for counts that are equally likely.
    fn unevenness(counts: impl IntoIterator<Item = usize>) -> f64 {
        let counts: Vec<_> = counts.into_iter().map(|it| it as f64).collect();
        let mean = counts.iter().sum::<f64>() / counts.len() as f64;
        counts.iter().map(|it| (it - mean).powi(2) / mean).sum::<f64>() / (counts.len() - 1) as f64
    }

    #[test]
    fn every_password_meets_its_minimums() {
        let (mut rng, mut source) = (fastrand::Rng::with_seed(1), seeded(2));
        for _ in 0..2000 {
            let least = [(); 4].map(|()| rng.usize(..4) * rng.usize(..4));
            let length = least.iter().sum::<usize>() + rng.usize(..3) * rng.usize(..20);
            let [digits, upper, lower, symbols] = least.map(Some);
            let recipe =
                Password { length: Some(length), digits, upper, lower, symbols, symbol_set: Some("!?".into()) };
            let rule = if rng.bool() { Symbols::AtLeast } else { Symbols::Exactly };
            let drawn = password(&recipe, rule, &mut source);
            let counts = [DIGITS, UPPER, LOWER, "!?"].map(|class| drawn.chars().filter(|c| class.contains(*c)).count());
            assert_eq!((drawn.len(), counts.iter().sum()), (length, length), "{recipe:?}: {drawn}");
            assert!(counts.iter().zip(least).all(|(count, least)| *count >= least), "{recipe:?}: {drawn}");
            assert!(counts[3] == least[3] || (rule == Symbols::AtLeast && least[3] > 0), "{recipe:?}: {drawn}");
        }
    }

    #[test]
    fn characters_and_their_places_are_uniform() {
        let (mut source, mut plain) = (seeded(3), BTreeMap::<char, usize>::new());
        for _ in 0..5000 {
            for character in password(&Password::default(), Symbols::AtLeast, &mut source).chars() {
                *plain.entry(character).or_default() += 1;
            }
        }
        assert_eq!(plain.len(), 62);
        assert!(unevenness(plain.into_values()) < 1.6);

        let recipe = Password {
            length: Some(24),
            symbols: Some(2),
            symbol_set: Some("!!!?#$%&*".into()),
            ..Password::default()
        };
        let (mut places, mut symbols) = ([0; 24], BTreeMap::<char, usize>::new());
        for _ in 0..10_000 {
            let drawn = password(&recipe, Symbols::Exactly, &mut source);
            for (place, symbol) in drawn.char_indices().filter(|(_, it)| it.is_ascii_punctuation()) {
                places[place] += 1;
                *symbols.entry(symbol).or_default() += 1;
            }
        }
        assert_eq!(symbols.len(), 7);
        assert!(unevenness(places) < 2.2 && unevenness(symbols.into_values()) < 3.8);
    }

    /// A remainder's bias is too small for the test above, so this one counts every possible draw.
    #[test]
    fn no_number_is_favoured() {
        for bound in [3, 62, 66, 4095] {
            let (mut next, mut counts) = (0_u32, vec![0; bound]);
            while next < 1 << 16 {
                let number = below(bound, &mut |bytes| {
                    bytes.copy_from_slice(&next.to_be_bytes()[2..]);
                    next += 1;
                });
                counts[number] += usize::from(next <= 1 << 16);
            }
            assert!(counts.iter().all(|count| *count == counts[0]), "{bound}");
        }
    }
}
