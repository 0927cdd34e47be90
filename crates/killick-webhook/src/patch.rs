//! Turning a change to a typed object into a patch of the object that was sent.
//!
//! The handler's Rust type may lack fields that the API server sent, and may add defaults for fields that it did not
//! send. Diffing the result against the request would delete the unknown fields. Diffing the typed object before and
//! after could name paths that the request does not have.

use serde_json::Value;

/// A patch of `sent` that makes only the changes between `before` and `after`, which are the typed object before and
/// after the handler ran.
pub(crate) fn between(sent: &Value, before: &Value, after: &Value) -> json_patch::Patch {
    json_patch::diff(sent, &carry(sent, before, after))
}

fn carry(sent: &Value, before: &Value, after: &Value) -> Value {
    match (sent, before, after) {
        _ if before == after => sent.clone(),
        (Value::Object(sent), Value::Object(before), Value::Object(after)) => {
            let mut result = sent.clone();
            result.retain(|key, _| after.contains_key(key) || !before.contains_key(key));
            for (key, new) in after.iter().filter(|(key, new)| before.get(*key) != Some(new)) {
                let carried = sent.get(key).zip(before.get(key)).map(|(sent, before)| carry(sent, before, new));
                result.insert(key.clone(), carried.unwrap_or_else(|| new.clone()));
            }
            result.into()
        }
        (Value::Array(sent), Value::Array(before), Value::Array(after)) if sent.len() == before.len() => {
            let origins = origins(before, after).into_iter().zip(after);
            origins
                .map(|(origin, new)| origin.map_or_else(|| new.clone(), |at| carry(&sent[at], &before[at], new)))
                .collect()
        }
        _ => after.clone(),
    }
}

/// For each item of `after`, the index of the item of `before` that it came from: an equal item, or else one with the
/// same `name`, or else an unnamed item at the same index.
fn origins(before: &[Value], after: &[Value]) -> Vec<Option<usize>> {
    let mut origins = vec![None; after.len()];
    let mut free = vec![true; before.len()];
    for by_name in [false, true] {
        let key = |item: &Value| if by_name { item.get("name").map(Value::to_string) } else { Some(item.to_string()) };
        let mut candidates = std::collections::HashMap::<String, Vec<usize>>::new();
        for at in (0..before.len()).rev().filter(|at| free[*at]) {
            key(&before[at]).into_iter().for_each(|key| candidates.entry(key).or_default().push(at));
        }
        for (origin, item) in origins.iter_mut().zip(after).filter(|(origin, _)| origin.is_none()) {
            *origin = key(item).and_then(|key| candidates.get_mut(&key)?.pop());
            origin.iter().for_each(|at| free[*at] = false);
        }
    }
    for (at, origin) in origins.iter_mut().enumerate() {
        if origin.is_none() && free.get(at) == Some(&true) && before[at].get("name").is_none() {
            *origin = Some(at);
        }
    }
    origins
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn patched(mut sent: Value, before: &Value, after: &Value) -> Value {
        let patch = between(&sent, before, after);
        json_patch::patch(&mut sent, &patch).unwrap();
        sent
    }

    #[test]
    fn unknown_fields_stay_and_filled_in_ones_appear_only_when_changed() {
        let sent = json!({"unknown": 1, "gone": 2});
        let before = json!({"gone": 2, "spec": {"size": 0}, "status": {}});
        let after = json!({"spec": {"size": 3}, "status": {}});
        assert_eq!(patched(sent, &before, &after), json!({"unknown": 1, "spec": {"size": 3}}));
    }

    #[test]
    fn unknown_fields_follow_their_item_when_a_list_changes() {
        let sent = json!([{"name": "a", "unknown": 1}, {"name": "b", "unknown": 2}, {"name": "c", "unknown": 3}]);
        let before = json!([{"name": "a"}, {"name": "b"}, {"name": "c"}]);
        let after = json!([{"name": "new"}, {"name": "c"}, {"name": "b", "size": 1}]);
        let expected = json!([{"name": "new"}, {"name": "c", "unknown": 3}, {"name": "b", "size": 1, "unknown": 2}]);
        assert_eq!(patched(sent, &before, &after), expected);
    }

    fn random(rng: &mut fastrand::Rng, depth: u32) -> Value {
        match rng.u32(..if depth == 0 { 1 } else { 3 }) {
            0 => rng.u8(..3).into(),
            1 => (0..rng.u8(..4)).map(|_| random(rng, depth - 1)).collect(),
            _ => (0..rng.u8(..4)).map(|_| (["name", "a", "b/~"][rng.usize(..3)], random(rng, depth - 1))).collect(),
        }
    }

    #[test]
    fn with_a_faithful_type_the_result_is_what_the_handler_returned() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let (before, after) = (random(&mut rng, 3), random(&mut rng, 3));
            assert_eq!(patched(before.clone(), &before, &after), after);
        }
    }
}
