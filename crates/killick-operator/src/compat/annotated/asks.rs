//! What a source's annotations ask of reflector or replicator.

use killick_api::dialect::{Dialect, reflector, replicator};

use crate::model::object::Metadata;
use crate::model::reach::{NameList, Pattern, Reach};
use crate::settings::selector;

/// Each is `None` if it is off. Otherwise a namespace must be within every reach.
#[derive(Default)]
pub(crate) struct Asks {
    pub(crate) push: Option<Vec<Reach>>,
    pub(crate) pull: Option<Vec<Reach>>,
}

impl Asks {
    /// The error names the annotation at fault.
    pub(crate) fn read(dialect: Dialect, metadata: &Metadata) -> Result<Self, String> {
        match dialect {
            Dialect::Reflector => of_reflector(metadata),
            Dialect::Replicator => of_replicator(metadata),
        }
    }
}

/// Whether the annotations switch a push on. An object that is itself filled from a source never pushes.
pub(crate) fn pushes(dialect: Dialect, metadata: &Metadata) -> bool {
    let is_on = match dialect {
        Dialect::Reflector => {
            [reflector::ALLOWED, reflector::AUTO_ENABLED].iter().all(|it| reflector::is_true(metadata.annotation(it)))
        }
        Dialect::Replicator => {
            [replicator::TO, replicator::TO_MATCHING].iter().any(|it| metadata.annotation(it).is_some())
        }
    };
    is_on && metadata.annotation(dialect.request()).is_none_or(|it| it.trim().is_empty())
}

fn of_reflector(metadata: &Metadata) -> Result<Asks, String> {
    if !reflector::is_true(metadata.annotation(reflector::ALLOWED)) {
        return Ok(Asks::default());
    }
    // With neither a list nor a selector there is no limit.
    let limit = |list, labels| {
        let mut reach = reach(Dialect::Reflector, metadata, list, Some(labels))?;
        reach.selector.take_if(|it| it.match_expressions.as_ref().is_none_or(Vec::is_empty));
        Ok::<_, String>(Vec::from_iter((!reach.list.is_empty() || reach.selector.is_some()).then_some(reach)))
    };
    let allowed = || limit(reflector::ALLOWED_NAMESPACES, reflector::ALLOWED_SELECTOR);
    let push = || {
        Ok::<_, String>(
            allowed()?.into_iter().chain(limit(reflector::AUTO_NAMESPACES, reflector::AUTO_SELECTOR)?).collect(),
        )
    };
    Ok(Asks { pull: Some(allowed()?), push: pushes(Dialect::Reflector, metadata).then(push).transpose()? })
}

fn of_replicator(metadata: &Metadata) -> Result<Asks, String> {
    let only = |list, labels| reach(Dialect::Replicator, metadata, list, labels).map(|it| vec![it]);
    let allows = matches!(metadata.annotation(replicator::ALLOWED), Some("1" | "t" | "T" | "true" | "True" | "TRUE"));
    Ok(Asks {
        push: pushes(Dialect::Replicator, metadata)
            .then(|| only(replicator::TO, Some(replicator::TO_MATCHING)))
            .transpose()?,
        pull: allows.then(|| only(replicator::ALLOWED_NAMESPACES, None)).transpose()?,
    })
}

fn reach(
    dialect: Dialect,
    metadata: &Metadata,
    annotation: &'static str,
    labels: Option<&str>,
) -> Result<Reach, String> {
    let is_reflector = dialect == Dialect::Reflector;
    let entries =
        metadata.annotation(annotation).unwrap_or_default().split(',').map(str::trim).filter(|it| !it.is_empty());
    let list = NameList::new(entries, if is_reflector { Pattern::spanning } else { Pattern::anchored });
    let selector = labels.and_then(|key| Some((key, metadata.annotation(key)?)));
    let selector =
        selector.map(|(key, text)| selector::parse(text, is_reflector).map_err(|why| format!("{key}: {why}")));
    Ok(Reach { annotation, list: list.map_err(|why| format!("{annotation}: {why}"))?, selector: selector.transpose()? })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::namespaces::Namespace;
    use crate::model::object::Object;
    use crate::model::reach::Reaches;

    /// The namespaces of `a`, `b` and `c` that get a push, and those that may pull. Only `c` has the label `k=v`.
    fn reached(dialect: Dialect, annotations: &[(&str, &str)]) -> Result<String, String> {
        let annotations = annotations.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect();
        let Asks { push, pull } = Asks::read(dialect, &Metadata { annotations, ..Metadata::default() })?;
        let names = |parts: Option<Vec<Reach>>| -> String {
            let reaches = parts.map(|parts| Reaches { parts, spared: Default::default() });
            let is_in = |name: &&str| {
                let mut object = Object { name: name.to_string(), ..Object::default() };
                object.metadata.labels.extend((*name == "c").then(|| ("k".into(), "v".into())));
                reaches.as_ref().is_some_and(|it| it.select(&Namespace::from(&object)).unwrap())
            };
            ["a", "b", "c"].into_iter().filter(is_in).collect()
        };
        Ok(format!("{}|{}", names(push), names(pull)))
    }

    #[test]
    fn reflectors_annotations() {
        use reflector::*;
        let on = [(ALLOWED, " True "), (AUTO_ENABLED, "TRUE")];
        for (more, expected) in [
            (&[][..], "abc|abc"),
            (&[(ALLOWED, "yes")], "|"),
            (&[(AUTO_ENABLED, "1")], "|abc"),
            (&[(REFLECTS, "x/y")], "|abc"),
            (&[(ALLOWED_NAMESPACES, " , "), (AUTO_SELECTOR, " ")], "abc|abc"),
            (&[(ALLOWED_NAMESPACES, " a ,,[b]")], "ab|ab"),
            (&[(ALLOWED_NAMESPACES, "a"), (ALLOWED_SELECTOR, "k in (v, w)")], "ac|ac"),
            (&[(ALLOWED_NAMESPACES, "a,b"), (AUTO_NAMESPACES, "b,c")], "b|ab"),
            (&[(AUTO_SELECTOR, "k=w,k=v")], "c|abc"),
            (&[(AUTO_SELECTOR, "!k")], "ab|abc"),
        ] {
            assert_eq!(reached(Dialect::Reflector, &[&on, more].concat()).unwrap(), expected, "{more:?}");
        }
        for bad in [(AUTO_NAMESPACES, "a,*"), (AUTO_SELECTOR, "k>1"), (ALLOWED_SELECTOR, "k:v")] {
            assert!(reached(Dialect::Reflector, &[&on[..], &[bad]].concat()).unwrap_err().starts_with(bad.0));
        }
    }

    #[test]
    fn replicators_annotations() {
        use replicator::*;
        for (annotations, expected) in [
            (&[(TO, "")][..], "|"),
            (&[(TO, " a , b")], "ab|"),
            (&[(TO, "*")], "abc|"),
            (&[(TO, "*"), (FROM, "x/y")], "|"),
            (&[(TO_MATCHING, "")], "abc|"),
            (&[(TO, "a"), (TO_MATCHING, "k")], "ac|"),
            (&[(TO_MATCHING, "k=w,k=v")], "|"),
            (&[(ALLOWED, "true")], "|"),
            (&[(ALLOWED, "t"), (ALLOWED_NAMESPACES, "a,c")], "|ac"),
            (&[(ALLOWED, "tRUE"), (ALLOWED_NAMESPACES, "a,c")], "|"),
            (&[(ALLOWED_NAMESPACES, ".*")], "|"),
        ] {
            assert_eq!(reached(Dialect::Replicator, annotations).unwrap(), expected, "{annotations:?}");
        }
        assert!(reached(Dialect::Replicator, &[(TO, "a,(")]).unwrap_err().starts_with(TO));
    }
}
