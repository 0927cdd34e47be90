//! A namespace's consent to copies from another: the value of [`ACCEPT_FROM`](crate::annotations::ACCEPT_FROM).

use crate::target::glob_matches;

/// The kind to which a bare sender's name consents.
const SECRET: &str = "secret";

/// The types that [`Consent::Broad`] admits.
pub const BUILT_IN_SECRET_TYPES: [&str; 6] = [
    "Opaque",
    "kubernetes.io/basic-auth",
    "kubernetes.io/dockercfg",
    "kubernetes.io/dockerconfigjson",
    "kubernetes.io/ssh-auth",
    "kubernetes.io/tls",
];

/// How far a namespace consents to one copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Consent {
    /// It gets no copy.
    None,
    /// It accepts the data, under a name of the sender's choosing.
    Broad,
    /// It names the copy, and so accepts its labels, annotations and type too.
    Exact,
}

impl Consent {
    /// `annotation` is a comma list of `SENDER` and `SENDER/KIND/NAME`. Any other entry consents to nothing.
    ///
    /// The sender's own namespace always consents, whatever its annotation says. The caller must check for that case.
    pub fn of(annotation: &str, sender: &str, kind: &str, name: &str) -> Self {
        let kind = kind.to_ascii_lowercase();
        let entries = annotation.split(',').filter_map(parts).filter(|[senders, kinds, names]| {
            glob_matches(senders, sender)
                && glob_matches(&kinds.to_ascii_lowercase(), &kind)
                && glob_matches(names, name)
        });
        entries.map(|[.., names]| if names == name { Self::Exact } else { Self::Broad }).max().unwrap_or(Self::None)
    }

    /// Whether one entry of the list can consent to anything.
    pub fn is_entry(entry: &str) -> bool {
        parts(entry).is_some_and(|[senders, kinds, names]| {
            crate::syntax::is_dns_label(&senders.replace('*', "x"))
                && [SECRET, "configmap"].iter().any(|kind| glob_matches(&kinds.to_ascii_lowercase(), kind))
                && crate::syntax::is_object_name(&names.replace('*', "x"))
        })
    }
}

fn parts(entry: &str) -> Option<[&str; 3]> {
    let mut parts = entry.split('/').map(str::trim);
    match [parts.next(), parts.next(), parts.next(), parts.next()] {
        [Some(sender), None, ..] => Some([sender, SECRET, "*"]),
        [Some(sender), Some(kind), Some(name), None] => Some([sender, kind, name]),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_exact_entry_that_matches_counts() {
        for (annotation, expected) in [
            ("infra, team-* ,", Consent::Broad),
            ("*", Consent::Broad),
            ("team-a/secret/db-*", Consent::Broad),
            ("*/*/*", Consent::Broad),
            ("team-a, team-a/Secret/db-main", Consent::Exact),
            ("team-*/*/db-main", Consent::Exact),
            ("", Consent::None),
            ("team", Consent::None),
            ("team-a/secret/db", Consent::None),
            ("team-b/secret/db-main", Consent::None),
            ("team-a/configmap/db-main", Consent::None),
            ("team-a/db-main", Consent::None),
            ("team-a/secret/db-main/", Consent::None),
            ("team-a//db-main", Consent::None),
        ] {
            assert_eq!(Consent::of(annotation, "team-a", "Secret", "db-main"), expected, "{annotation}");
        }
        assert_eq!(Consent::of("*", "team-a", "ConfigMap", "db-main"), Consent::None);
    }

    #[test]
    fn an_entry_has_one_part_or_three() {
        assert!(["a", " team-* ", "a/secret/b.c", "*/*/*"].into_iter().all(Consent::is_entry));
        assert!(!["", "A", "a/b", "a/secrets/b", "a/secret/", "a/secret/b/c"].into_iter().any(Consent::is_entry));
    }
}
