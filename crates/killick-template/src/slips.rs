//! Text that parses, and is most likely not what its author meant.

use std::ops::Range;

use crate::error::{Cause, Fault};
use crate::scan;
use crate::syntax::{Node, Path, Pipe, Step};

/// Enough to tell an author, and few enough that looking each one up takes no time.
const MOST_NEAR_MISSES: usize = 32;
const LONGEST_PATH: usize = 600;

/// How other template languages open and close an expression.
const FORMS: [(&str, &str); 3] = [("$(", ")"), ("${", "}"), ("{{", "}}")];

/// An expression in a form that is not killick's, such as `{{ .login.user }}`.
pub(crate) struct NearMiss {
    span: Range<usize>,
    /// With its leading dot.
    text: String,
    pub(crate) steps: Vec<Step>,
}

impl NearMiss {
    pub(crate) fn fault(self) -> Fault {
        Fault { span: self.span, cause: Cause::NearMiss(self.text) }
    }
}

/// The near misses whose path starts with a name for which `is_input` holds.
pub(crate) fn near_misses(source: &str, nodes: &[Node], is_input: &dyn Fn(&str) -> bool) -> Vec<NearMiss> {
    let (mut lists, mut found) = (vec![nodes], Vec::new());
    while let Some(nodes) = lists.pop() {
        for (index, node) in nodes.iter().enumerate() {
            let text = match node {
                Node::Text(text) => text,
                Node::Range(_, body) => {
                    lists.push(body);
                    continue;
                }
                Node::Print(..) => continue,
            };
            let mut places: Vec<&str> =
                FORMS.iter().flat_map(|(opener, _)| text.match_indices(opener).map(|(at, _)| &text[at..])).collect();
            // In `${.a.b}` the braces are an expression, and the `$` is left over as text.
            if let Some(Node::Print(path, _)) = nodes.get(index + 1).filter(|_| text.ends_with('$'))
                && let Some(before) = source[..path.span.start].trim_end().strip_suffix("${")
            {
                places.push(&source[before.len()..]);
            }
            let room = MOST_NEAR_MISSES - found.len();
            found.extend(places.into_iter().filter_map(|place| read(source, place, is_input)).take(room));
        }
    }
    found.sort_by_key(|miss| miss.span.start);
    found
}

/// `place` starts with one of the [`FORMS`].
fn read(source: &str, place: &str, is_input: &dyn Fn(&str) -> bool) -> Option<NearMiss> {
    let place = &place[..place.floor_char_boundary(LONGEST_PATH)];
    let (opener, closer) = FORMS.iter().find(|(opener, _)| place.starts_with(opener))?;
    let inside = place[opener.len()..].trim_start_matches(['-', ' ']);
    let length = inside.find(|c: char| !c.is_alphanumeric() && !r".-_/\[]'".contains(c))?;
    let (path, rest) = inside.split_at(length);
    let path = path.strip_prefix('.').unwrap_or(path);
    path.split_once('.').filter(|(name, _)| is_input(name) && !path.contains(".."))?;
    let end = rest.find(closer).filter(|_| rest.trim_start_matches(['-', ' ']).starts_with([')', '}', '|']))?;
    let written = &place[..place.len() - rest.len() + end + closer.len()];
    let text = format!(".{path}");
    let Node::Print(Path { steps, .. }, _) = scan::native(&format!("$({text})")).ok()?.pop()? else { return None };
    let start = source.find(written)?;
    Some(NearMiss { span: start..start + written.len(), text, steps })
}

/// The first expression that puts a Secret's base64 where the text around them calls for the value itself.
pub(crate) fn stray_base64(nodes: &[Node], is_secret: &dyn Fn(&str) -> bool) -> Option<Fault> {
    // Such a template builds a Secret's manifest or a kubeconfig, where base64 is right.
    let has_data_field =
        nodes.iter().any(|node| matches!(node, Node::Text(text) if text.replace("metadata:", "").contains("data:")));
    let (mut in_url, mut is_labelled) = (false, false);
    for node in nodes {
        match node {
            Node::Text(text) => {
                let word = text.rsplit(char::is_whitespace).next().unwrap_or_default();
                in_url = word.contains("://") || (in_url && word.len() == text.len());
                is_labelled = !has_data_field && ends_in_a_plain_setting(text);
            }
            Node::Print(path, pipes) => {
                let is_encoded_again = pipes
                    .iter()
                    .any(|pipe| matches!(pipe, Pipe::Url | Pipe::Base64 | Pipe::Bcrypt | Pipe::Htpasswd(_)));
                if let [Step::Field(input), Step::Field(field), _] = &path.steps[..]
                    && field == "data"
                    && is_secret(input)
                    && (in_url || is_labelled || is_encoded_again)
                {
                    return Some(Fault { span: path.span.clone(), cause: Cause::StrayBase64 });
                }
                is_labelled = false;
            }
            Node::Range(..) => (in_url, is_labelled) = (false, false),
        }
    }
    None
}

/// As in `password=`, `DB_USER: ` and `"token": "`.
fn ends_in_a_plain_setting(text: &str) -> bool {
    let is_padding = |c: char| " \"'".contains(c);
    text.trim_end_matches(is_padding).strip_suffix(['=', ':']).is_some_and(|before| {
        let name = before.trim_end_matches(is_padding).to_ascii_lowercase();
        ["password", "passwd", "pwd", "user", "username", "token", "host"].iter().any(|it| name.ends_with(it))
    })
}
