//! Who refused a request, as the API server's message tells.

/// The admission control that refused a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Admission<'a> {
    /// The webhook of this name fails closed, and cannot be called.
    Unreachable(&'a str),
    /// The webhook of this name denied it.
    Denied(&'a str),
    /// A ValidatingAdmissionPolicy denied it.
    Policy,
}

impl<'a> Admission<'a> {
    /// `None` if the refusal is the API server's own.
    pub fn of(message: &'a str) -> Option<Self> {
        // Check for a denial first. The webhook writes the rest of that message, which could imitate the other two
        // forms.
        let name = |rest: &'a str| Some(rest.split_once('"')?.0);
        if let Some(rest) = message.strip_prefix("admission webhook \"") {
            name(rest).map(Self::Denied)
        } else if message.contains("ValidatingAdmissionPolicy") {
            Some(Self::Policy)
        } else {
            name(message.split_once("failed calling webhook \"")?.1).map(Self::Unreachable)
        }
    }
}

/// Whether another writer changed or created the object first, so that the write should be decided again.
///
/// A webhook can deny a request with 409 too. Taking that for a race would retry for ever and report nothing.
pub fn is_race(code: u16, message: &str) -> bool {
    code == 409 && Admission::of(message).is_none()
}

/// Whether the object is too large to store. The API server passes etcd's refusal on as a 500, which no retry cures.
pub fn is_too_large(code: u16, message: &str) -> bool {
    code == 413
        || (code == 500 && ["request is too large", "message larger than max"].iter().any(|it| message.contains(it)))
}

/// The cause in the 403 for a create in a namespace that is being deleted.
pub const NAMESPACE_TERMINATING: &str = "NamespaceTerminating";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_servers_own_409_is_a_race() {
        assert!(is_race(409, r#"secrets "a" already exists"#));
        assert!(!is_race(403, r#"secrets "a" is forbidden"#));
        assert!(!is_race(409, r#"admission webhook "a.b.c" denied the request: it is frozen"#));
    }

    #[test]
    fn a_webhook_is_named_by_the_server_and_not_by_its_own_words() {
        let denied = r#"admission webhook "a.b.c" denied the request: failed calling webhook "the password""#;
        assert_eq!(Admission::of(denied), Some(Admission::Denied("a.b.c")));
        let down = r#"Internal error occurred: failed calling webhook "a.b.c": connection refused"#;
        assert_eq!(Admission::of(down), Some(Admission::Unreachable("a.b.c")));
    }
}
