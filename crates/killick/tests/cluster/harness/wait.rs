//! Waiting for conditions.

use std::fmt::Display;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::Api;

/// Only a failing test waits this long, so it can be generous to a loaded machine.
const PATIENCE: Duration = Duration::from_secs(120);

/// What a check returns: `bool`, `Option<T>`, or a `Result` whose last error is shown on failure.
pub(crate) trait Check {
    type Found;
    fn into_result(self) -> Result<Self::Found, String>;
}

impl Check for bool {
    type Found = ();
    fn into_result(self) -> Result<(), String> {
        self.then_some(()).ok_or_else(String::new)
    }
}

impl<T> Check for Option<T> {
    type Found = T;
    fn into_result(self) -> Result<T, String> {
        self.ok_or_else(String::new)
    }
}

impl<T, E: Display> Check for Result<T, E> {
    type Found = T;
    fn into_result(self) -> Result<T, String> {
        self.map_err(|error| error.to_string())
    }
}

/// Polls until `check` passes.
#[track_caller]
pub(crate) fn eventually<C: Check>(what: &str, mut check: impl FnMut() -> C) -> C::Found {
    let start = Instant::now();
    loop {
        match check().into_result() {
            Ok(found) => return found,
            Err(last) => assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}\n{last}"),
        }
        std::thread::sleep((start.elapsed() / 4).clamp(Duration::from_millis(20), Duration::from_millis(250)));
    }
}

/// Fails if `check` stops passing within `period`.
#[track_caller]
pub(crate) fn consistently<C: Check>(what: &str, period: Duration, mut check: impl FnMut() -> C) {
    let start = Instant::now();
    loop {
        let last = start.elapsed() >= period;
        if let Err(seen) = check().into_result() {
            panic!("after {:?} it is no longer so that {what}\n{seen}", start.elapsed());
        }
        if last {
            return;
        }
        std::thread::sleep(Duration::from_millis(200));
    }
}

/// An object's condition of one type, or null.
pub(crate) fn condition<'a>(object: &'a Value, kind: &str) -> &'a Value {
    let mut conditions = object["status"]["conditions"].as_array().into_iter().flatten();
    conditions.find(|condition| condition["type"] == kind).unwrap_or(&Value::Null)
}

impl Api {
    /// Waits until an object exists and passes `check`, and returns it.
    #[track_caller]
    pub(crate) fn wait_until(&self, reference: &str, mut check: impl FnMut(&Value) -> bool) -> Value {
        eventually(&self.expand(reference), || {
            let object = self.send("GET", reference, &Value::Null).map_err(|error| error.to_string())?;
            if check(&object) {
                return Ok(object);
            }
            let mut seen = object;
            seen["metadata"]["managedFields"].take();
            Err(format!("last seen: {:.6000}", format!("{seen:#}")))
        })
    }

    #[track_caller]
    pub(crate) fn wait_exists(&self, reference: &str) -> Value {
        self.wait_until(reference, |_| true)
    }

    #[track_caller]
    pub(crate) fn wait_gone(&self, reference: &str) {
        eventually(&format!("{} to go", self.expand(reference)), || self.get(reference).is_none());
    }

    /// Waits for `Ready` True at the current generation, and returns the object.
    #[track_caller]
    pub(crate) fn wait_ready(&self, reference: &str) -> Value {
        self.wait_condition(reference, "Ready", "True")
    }

    /// Waits until a condition has the status *or* reason `wanted` at the current generation, and returns the object.
    #[track_caller]
    pub(crate) fn wait_condition(&self, reference: &str, kind: &str, wanted: &str) -> Value {
        self.wait_until(reference, |object| {
            let condition = condition(object, kind);
            let observed = condition.get("observedGeneration").unwrap_or(&object["status"]["observedGeneration"]);
            *observed == object["metadata"]["generation"]
                && (condition["status"] == wanted || condition["reason"] == wanted)
        })
    }
}
