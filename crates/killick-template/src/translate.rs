//! Translates a template from secretgen-controller's dialect to the native one.

use crate::{
    error::{Cause, Fault},
    print, scan,
    syntax::{Node, Path, Pipe, Step},
};

pub(crate) fn to_native(nodes: &[Node]) -> Result<String, Fault> {
    let escaped = write(nodes, Text::Escaped)?;
    let reads_the_same = |source: &str| {
        scan::native(source).and_then(|nodes| write(&nodes, Text::Escaped)).is_ok_and(|again| again == escaped)
    };
    let plain = write(nodes, Text::Plain)?;
    let has_near_miss =
        scan::native(&plain).is_ok_and(|nodes| !crate::slips::near_misses(&plain, &nodes, &|_| true).is_empty());
    if reads_the_same(&plain) && !has_near_miss {
        Ok(plain)
    } else if reads_the_same(&escaped) {
        Ok(escaped)
    } else {
        Err(Fault::at(0, Cause::NoNativeForm))
    }
}

#[derive(Clone, Copy)]
enum Text {
    Plain,
    /// Each `$` and `{` in text is written as a quoted literal, so that it cannot open an expression.
    Escaped,
}

fn write(nodes: &[Node], style: Text) -> Result<String, Fault> {
    let text = |text: &str| match style {
        Text::Plain => text.to_owned(),
        Text::Escaped => text.replace('$', r#"$("$")"#).replace('{', r#"$("{")"#),
    };
    let mut out = String::new();
    for node in nodes {
        out += &match node {
            Node::Text(literal) => text(literal),
            Node::Range(path, body) => format!("$(range {}){}$(end)", whole_path(path)?, write(body, style)?),
            Node::Print(path, pipes) => match (&path.steps[..], &pipes[..]) {
                ([Step::Literal(value)], []) => {
                    let mut literal = String::new();
                    print::text(value, &mut literal);
                    text(&literal)
                }
                // A path with no match is an empty string in secretgen's dialect, but an error in the native one.
                (steps, []) if may_match_nothing(steps) => format!(r#"$({} | default "")"#, whole_path(path)?),
                _ => format!("$({}{})", whole_path(path)?, pipes.iter().map(pipe).collect::<Result<String, _>>()?),
            },
        };
    }
    Ok(out)
}

fn may_match_nothing(steps: &[Step]) -> bool {
    steps.iter().any(|step| match step {
        Step::Field(_) | Step::FieldOrPath(..) | Step::Index(_) | Step::Literal(_) => false,
        Step::Union(members) => members.iter().any(|member| may_match_nothing(member)),
        _ => true,
    })
}

fn pipe(pipe: &Pipe) -> Result<String, Fault> {
    Ok(match pipe {
        Pipe::Default(other) => format!(" | default {}", whole_path(other)?),
        Pipe::Json => " | json".into(),
        Pipe::Base64 => " | base64".into(),
        Pipe::Url => " | url".into(),
        Pipe::Trim => " | trim".into(),
        Pipe::Required => " | required".into(),
        Pipe::Join(separator) => format!(" | join {}", whole_path(separator)?),
        Pipe::Bcrypt => " | bcrypt".into(),
        Pipe::Htpasswd(user) => format!(" | htpasswd {}", whole_path(user)?),
    })
}

fn whole_path(path: &Path) -> Result<String, Fault> {
    let written = operand(&path.steps).ok_or(Fault { span: path.span.clone(), cause: Cause::NoNativeForm })?;
    Ok(written.strip_prefix('@').filter(|rest| rest.starts_with('.')).map_or(written.clone(), str::to_owned))
}

fn operand(steps: &[Step]) -> Option<String> {
    match steps {
        [Step::Literal(value)] => Some(value.to_string()),
        _ => Some(format!("@{}", path(steps)?)),
    }
}

fn path(steps: &[Step]) -> Option<String> {
    let mut out = String::new();
    let mut dot = ".";
    for step in steps {
        out += &match step {
            Step::Field(name) => format!("{dot}{}", escaped_name(name)),
            Step::Children => format!("{dot}*"),
            Step::Descend => "..".into(),
            Step::Exists(steps) => format!("[?({})]", operand(steps)?),
            Step::Compare(left, operator, right) => {
                format!("[?({}{}{})]", operand(left)?, operator.symbol, operand(right)?)
            }
            Step::Union(members) => {
                format!("[{}]", members.iter().map(|steps| member(steps)).collect::<Option<Vec<_>>>()?.join(","))
            }
            Step::Index(_) | Step::Slice { .. } | Step::FieldOrPath(..) => {
                format!("[{}]", member(std::slice::from_ref(step))?)
            }
            Step::Literal(_) => return None,
        };
        dot = if matches!(step, Step::Descend) { "" } else { "." };
    }
    Some(out)
}

/// What stands in brackets, alone or in a union.
fn member(steps: &[Step]) -> Option<String> {
    let bound = |bound: &Option<i64>| bound.map(|bound| bound.to_string()).unwrap_or_default();
    Some(match steps {
        [Step::Index(index)] => index.to_string(),
        [Step::Slice { start: None, end: None, stride: 1 }] => "*".into(),
        [Step::Slice { start, end, stride: 1 }] => format!("{}:{}", bound(start), bound(end)),
        [Step::Slice { start, end, stride }] => format!("{}:{}:{stride}", bound(start), bound(end)),
        [Step::FieldOrPath(name, _)] => format!("'{name}'"),
        _ => format!("'{}'", path(steps)?.strip_prefix('.')?),
    })
}

fn escaped_name(name: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_/".contains(c);
    name.chars().flat_map(|c| (!is_plain(c)).then_some('\\').into_iter().chain([c])).collect()
}
