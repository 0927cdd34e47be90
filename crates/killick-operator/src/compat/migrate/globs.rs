//! Turns a regular expression into the globs that select exactly the same namespaces.

use regex_syntax::hir::{Class, Hir, HirKind, Look, Repetition};

/// As many as one list of names may have with a `*`.
const MOST_GLOBS: usize = 64;
const LONGEST_NAME: usize = 63;

const ALPHABET: &str = "-0123456789abcdefghijklmnopqrstuvwxyz";

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Char(char),
    /// Any one character.
    One,
    /// Any run of characters.
    Run,
    /// Some repetition that no glob can spell, which may be empty. Beside a `Run` it makes no difference.
    Repeats,
    Start,
    End,
}

/// Alternatives. With none, nothing matches.
type Forms = Vec<Vec<Part>>;

/// For a pattern that is anchored at the start only. Empty if it can match no namespace's name, and `None` if there is no
/// exact form.
pub(super) fn of(pattern: &str) -> Option<Vec<String>> {
    // This parser takes two repetitions in a row as nested. To the operator, `*+` is possessive.
    if pattern.as_bytes().windows(2).any(|pair| b"*+?}".contains(&pair[0]) && b"*+{".contains(&pair[1])) {
        return None;
    }
    let mut globs = Vec::new();
    for form in expand(&regex_syntax::parse(&pattern.replace(r"\Z", "$")).ok()?)? {
        if let Some(parts) = between_anchors(&form).filter(|parts| could_be_a_name(parts)) {
            globs.push(glob(&parts)?);
        }
    }
    Some(globs)
}

fn expand(hir: &Hir) -> Option<Forms> {
    let only = |part| vec![vec![part]];
    let forms = match hir.kind() {
        HirKind::Empty => vec![Vec::new()],
        HirKind::Literal(literal) => {
            let text = str::from_utf8(&literal.0).ok().filter(|text| text.chars().all(|c| ALPHABET.contains(c)));
            text.map(|text| text.chars().map(Part::Char).collect()).into_iter().collect()
        }
        HirKind::Class(class) => {
            let members: Forms = ALPHABET.chars().filter(|c| has(class, *c)).map(|c| vec![Part::Char(c)]).collect();
            if members.len() == ALPHABET.len() { only(Part::One) } else { members }
        }
        HirKind::Look(Look::Start) => only(Part::Start),
        HirKind::Look(Look::End) => only(Part::End),
        HirKind::Look(_) => return None,
        HirKind::Capture(capture) => expand(&capture.sub)?,
        HirKind::Concat(all) => all.iter().try_fold(vec![Vec::new()], |forms, next| join(&forms, &expand(next)?))?,
        HirKind::Alternation(all) => all.iter().map(expand).collect::<Option<Vec<_>>>()?.concat(),
        HirKind::Repetition(repetition) => repeat(repetition)?,
    };
    (forms.len() <= MOST_GLOBS).then_some(forms)
}

fn has(class: &Class, c: char) -> bool {
    match class {
        Class::Unicode(class) => class.iter().any(|range| (range.start()..=range.end()).contains(&c)),
        Class::Bytes(class) => class.iter().any(|range| (range.start().into()..=range.end().into()).contains(&c)),
    }
}

fn repeat(Repetition { min, max, sub, .. }: &Repetition) -> Option<Forms> {
    let once = expand(sub).filter(|_| *min as usize <= LONGEST_NAME)?;
    let least = (0..*min).try_fold(vec![Vec::new()], |forms, _| join(&forms, &once))?;
    let rest = match max.map(|max| max - min) {
        _ if once.is_empty() => vec![Vec::new()],
        Some(0) => vec![Vec::new()],
        Some(1) => [vec![Vec::new()], once].concat(),
        None if once == [[Part::One]] => vec![vec![Part::Run]],
        _ => vec![vec![Part::Repeats]],
    };
    join(&least, &rest)
}

fn join(firsts: &Forms, seconds: &Forms) -> Option<Forms> {
    let pairs = firsts.iter().flat_map(|first| seconds.iter().map(move |second| [&first[..], second].concat()));
    (firsts.len() * seconds.len() <= MOST_GLOBS).then(|| pairs.collect())
}

/// What the whole name must match. `None` if a character would have to lie outside the anchors.
fn between_anchors(form: &[Part]) -> Option<Vec<Part>> {
    let start = form.iter().rposition(|part| *part == Part::Start).map_or(0, |at| at + 1);
    let end = form.iter().position(|part| *part == Part::End);
    let inside = form.get(start..end.unwrap_or(form.len()))?;
    let mut outside = form[..start].iter().chain(&form[start + inside.len()..]);
    let parts = inside.iter().copied().chain(end.is_none().then_some(Part::Run));
    outside.all(|part| !matches!(part, Part::Char(_) | Part::One)).then(|| parts.collect())
}

/// A namespace's name is never empty, and has no `-` at either end.
fn could_be_a_name(parts: &[Part]) -> bool {
    [parts.first(), parts.last()].iter().all(|end| end.is_some_and(|end| *end != Part::Char('-')))
}

fn glob(parts: &[Part]) -> Option<String> {
    let dash = Some(&Part::Char('-'));
    let is_char = |part: &Part| matches!(part, Part::Char(_));
    let (mut glob, mut done) = (String::new(), 0);
    for stretch in parts.chunk_by(|a, b| !is_char(a) && !is_char(b)) {
        let (before, after) = (parts[..done].last(), parts.get(done + stretch.len()));
        done += stretch.len();
        // Between a `-` and an end of the name there is always a character, so there `.+` is the same as `.*`.
        let is_never_empty = [(None, None), (None, dash), (dash, None)].contains(&(before, after));
        let ones = stretch.iter().filter(|part| **part == Part::One).count();
        glob.push(match stretch {
            [Part::Char(c)] => *c,
            _ if stretch.contains(&Part::Run) && ones <= usize::from(is_never_empty) => '*',
            _ => return None,
        });
    }
    Some(glob)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::compat::cluster_secret::spec;

    #[test]
    fn ordinary_patterns_have_the_globs_that_one_would_write() {
        for (pattern, globs) in [
            ("prod", Some("prod*")),
            ("team-*", Some("team*")),
            ("team-.+", Some("team-*")),
            (r"^(shop|team\-a)\Z", Some("shop team-a")),
            ("(?i)QA-[12](-old)?$", Some("qa-1 qa-1-old qa-2 qa-2-old")),
            (".+-old$", Some("*-old")),
            ("old_team-*", Some("")),
            ("team-[0-9]+$", None),
            ("team.a", None),
            ("(?!prod)", None),
        ] {
            assert_eq!(of(pattern).map(|globs| globs.join(" ")).as_deref(), globs, "{pattern}");
        }
    }

    #[test]
    fn the_globs_select_what_their_pattern_did() {
        let rng = &mut fastrand::Rng::with_seed(7);
        let word = |rng: &mut fastrand::Rng, parts: &[&str]| -> String {
            (0..rng.usize(1..7)).map(|_| parts[rng.usize(..parts.len())]).collect()
        };
        let names = std::iter::repeat_with(|| word(rng, &["a", "b", "c", "-"]));
        let names: Vec<String> = names.filter(|name| killick_api::syntax::is_dns_label(name)).take(100).collect();
        let parts = r"a b a b - \- _ .* .* .+ * + ^ $ . ? | (a|b-) (a|$) [ab] {2} \";
        let mut converted = 0;
        for _ in 0..2500 {
            let pattern = word(rng, &parts.split(' ').collect::<Vec<_>>());
            let Ok(patterns) = spec::patterns(&json!({"matchNamespace": [pattern]})) else { continue };
            let Some(globs) = of(&pattern) else { continue };
            converted += 1;
            for name in &names {
                let is_selected = globs.iter().any(|glob| killick_api::glob_matches(glob, name));
                assert_eq!(patterns.select(name), Some(is_selected), "{pattern} as {globs:?} on {name}");
            }
        }
        assert!(converted > 500, "{converted}");
    }
}
