//! Finds what a path matches.

use std::{cmp::Ordering, sync::LazyLock};

use serde_json::Value;

use crate::{
    Dialect,
    error::Cause,
    print::{self, Number},
    syntax::{Operator, Step},
};

/// Reading or writing this many bytes counts as one step.
const BYTES_PER_STEP: usize = 32;

pub(crate) struct Selector {
    /// Whether to reproduce kubectl's quirks, such as `.*` on a string giving its bytes. A template written for
    /// secretgen-controller may rely on them.
    pub quirks: bool,
    steps_left: usize,
}

type Matches<'a> = Vec<&'a Value>;

impl Selector {
    pub(crate) fn new(dialect: Dialect, steps_left: usize) -> Self {
        Self { quirks: dialect == Dialect::Secretgen, steps_left }
    }

    pub(crate) fn spend(&mut self, steps: usize) -> Result<(), Cause> {
        self.steps_left = self.steps_left.checked_sub(steps).ok_or(Cause::TooManySteps)?;
        Ok(())
    }

    pub(crate) fn spend_bytes(&mut self, bytes: usize) -> Result<(), Cause> {
        self.spend(1 + bytes / BYTES_PER_STEP)
    }

    pub(crate) fn select<'a>(&mut self, steps: &'a [Step], from: &[&'a Value]) -> Result<Matches<'a>, Cause> {
        self.spend(1 + from.len())?;
        steps.iter().try_fold(from.to_vec(), |matches, step| self.step(step, &matches))
    }

    fn step<'a>(&mut self, step: &'a Step, from: &[&'a Value]) -> Result<Matches<'a>, Cause> {
        self.spend(1 + from.len())?;
        let mut matches = Vec::new();
        match step {
            Step::Field(name) => return self.field(name, from),
            Step::FieldOrPath(name, path) => {
                return self.field(name, from).or_else(|lack| {
                    self.select(path, from).map_err(|cause| if cause.is_lack_of_value() { lack } else { cause })
                });
            }
            Step::Literal(text @ Value::String(_)) => matches.push(text),
            Step::Literal(literal) => matches.resize(from.len(), literal),
            Step::Union(members) => {
                for member in members {
                    matches.extend(self.select(member, from)?);
                }
            }
            Step::Children => {
                for value in from {
                    matches.extend(self.children(value)?);
                }
            }
            Step::Descend => {
                let mut pending: Matches<'a> = from.iter().rev().copied().collect();
                while let Some(value) = pending.pop() {
                    if let Value::String(text) = value {
                        matches.extend((self.quirks && !text.is_empty()).then_some(value));
                        continue;
                    }
                    let children = self.children(value)?;
                    matches.extend((!children.is_empty()).then_some(value));
                    pending.extend(children.into_iter().rev());
                }
            }
            Step::Index(index) => {
                for list in lists(from) {
                    let list = list?;
                    matches.push(position(*index, list).and_then(|index| list.get(index)).ok_or(Cause::OutOfRange)?);
                }
            }
            Step::Slice { start, end, stride } => {
                for list in lists(from) {
                    let slice = slice(list?, *start, *end)?;
                    // kubectl stops at the first empty list, and loses the elements of those after it.
                    if slice.is_empty() && self.quirks {
                        break;
                    }
                    self.spend(slice.len())?;
                    matches.extend(slice.iter().step_by(*stride));
                }
            }
            Step::Exists(path) => return self.filter(from, &|this, element| this.exists(path, element)),
            Step::Compare(left, operator, right) => {
                return self.filter(from, &|this, element| this.compare(left, *operator, right, element));
            }
        }
        Ok(matches)
    }

    fn field<'a>(&mut self, name: &str, from: &[&'a Value]) -> Result<Matches<'a>, Cause> {
        self.spend(name.len() / BYTES_PER_STEP * from.len())?;
        let matches: Matches<'a> = from.iter().filter_map(|value| value.get(name)).collect();
        if matches.is_empty() && !from.is_empty() { Err(Cause::NoField(name.to_owned())) } else { Ok(matches) }
    }

    fn children<'a>(&mut self, value: &'a Value) -> Result<Matches<'a>, Cause> {
        static BYTES: LazyLock<Vec<Value>> = LazyLock::new(|| (0..=u8::MAX).map(Value::from).collect());
        let children: Matches<'a> = match value {
            Value::Array(list) => list.iter().collect(),
            Value::Object(map) => print::sorted(map).into_iter().map(|(_, value)| value).collect(),
            Value::String(text) if self.quirks => text.bytes().map(|byte| &BYTES[usize::from(byte)]).collect(),
            _ => Vec::new(),
        };
        self.spend(children.len())?;
        Ok(children)
    }

    fn filter<'a>(
        &mut self,
        from: &[&'a Value],
        test: &dyn Fn(&mut Self, &'a Value) -> Result<bool, Cause>,
    ) -> Result<Matches<'a>, Cause> {
        let mut matches = Vec::new();
        for list in lists(from) {
            for element in list? {
                matches.extend(test(self, element)?.then_some(element));
            }
        }
        Ok(matches)
    }

    fn exists(&mut self, path: &[Step], element: &Value) -> Result<bool, Cause> {
        match self.select(path, &[element]) {
            Ok(matches) => Ok(!matches.is_empty()),
            Err(Cause::TooManySteps) => Err(Cause::TooManySteps),
            Err(Cause::NoField(_)) => Ok(false),
            // In kubectl, a filter such as `[?(@.list[9])]` matches even when the index fails.
            Err(_) => Ok(self.quirks),
        }
    }

    fn compare(&mut self, left: &[Step], operator: Operator, right: &[Step], element: &Value) -> Result<bool, Cause> {
        let Some(left) = self.operand(left, element)? else { return Ok(false) };
        let Some(right) = self.operand(right, element)? else { return Ok(false) };
        let ordering = match (left, right) {
            (Value::String(left), Value::String(right)) => {
                self.spend_bytes(left.len().min(right.len()))?;
                left.cmp(right)
            }
            (Value::Number(left), Value::Number(right)) => match (Number::of(left), Number::of(right)) {
                (Number::Whole(left), Number::Whole(right)) => left.cmp(&right),
                _ => left.as_f64().partial_cmp(&right.as_f64()).unwrap_or(Ordering::Equal),
            },
            (Value::Bool(left), Value::Bool(right)) if !operator.needs_order => left.cmp(right),
            _ => return Err(Cause::Incomparable(type_name(left), type_name(right))),
        };
        Ok((operator.holds)(ordering))
    }

    /// One side of a comparison, or nothing if the element lacks it.
    fn operand<'a>(&mut self, path: &'a [Step], element: &'a Value) -> Result<Option<&'a Value>, Cause> {
        match self.select(path, &[element]) {
            Ok(matches) if matches.len() > 1 => Err(Cause::SeveralOperands),
            Ok(matches) => Ok(matches.first().copied().filter(|value| !value.is_null())),
            Err(cause) if cause.is_lack_of_value() => Ok(None),
            Err(cause) => Err(cause),
        }
    }
}

fn lists<'a>(values: &[&'a Value]) -> impl Iterator<Item = Result<&'a [Value], Cause>> {
    values
        .iter()
        .filter(|value| !value.is_null())
        .map(|value| value.as_array().map(Vec::as_slice).ok_or(Cause::NotAList))
}

/// A negative index counts from the end.
fn signed_position(index: i64, list: &[Value]) -> i64 {
    if index < 0 { index + list.len() as i64 } else { index }
}

fn position(index: i64, list: &[Value]) -> Option<usize> {
    usize::try_from(signed_position(index, list)).ok()
}

/// A bound beyond the list is an error, unless both bounds are equal, which gives an empty slice.
fn slice(list: &[Value], start: Option<i64>, end: Option<i64>) -> Result<&[Value], Cause> {
    let (start, end) = (start.unwrap_or(0), end.unwrap_or(list.len() as i64));
    if signed_position(start, list) == signed_position(end, list) {
        return Ok(&[]);
    }
    let start = position(start, list).filter(|start| *start < list.len()).ok_or(Cause::OutOfRange)?;
    let end = position(end, list).filter(|end| *end <= list.len()).ok_or(Cause::OutOfRange)?;
    list.get(start..end).ok_or(Cause::BackwardSlice)
}

fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "a map",
    }
}
