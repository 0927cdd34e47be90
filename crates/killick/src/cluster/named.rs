//! One owner that the user names as `KIND/NAME`.

use std::str::FromStr;

use anyhow::bail;
use killick_api::kinds::OwnerKind;
use killick_api::syntax::is_object_name;
use killick_operator::preview::sources::{Source, sources};
use serde_json::Value;

use super::inventory::{Owner, title};
use super::reader::{Answer, Cluster, Collection};

#[derive(Clone)]
pub(crate) struct Named {
    /// `clustersecret` and `secrettemplate` each name two kinds. killick's own comes first.
    kinds: Vec<OwnerKind>,
    name: String,
}

impl FromStr for Named {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Some((kind, name)) = text.split_once('/').filter(|(_, name)| is_object_name(name)) else {
            return Err("expected KIND/NAME, such as clustersecret/registry".into());
        };
        let kinds = OwnerKind::named(kind);
        if kinds.is_empty() {
            let known: Vec<_> = OwnerKind::all().map(OwnerKind::argument).collect();
            return Err(format!("the kind must be one of {}, or its plural or short name", known.join(", ")));
        }
        Ok(Self { kinds, name: name.to_owned() })
    }
}

impl Named {
    pub(crate) fn new(kind: OwnerKind, name: &str) -> Self {
        Self { kinds: vec![kind], name: name.to_owned() }
    }

    /// The object of the first kind that has one of this name.
    pub(crate) fn read(&self, cluster: &Cluster) -> anyhow::Result<Owner> {
        let describe = |kind: OwnerKind| {
            title(&kind.marked(), collection(cluster, kind).namespace.unwrap_or_default(), &self.name)
        };
        if self.kinds[0].dialect().is_some() {
            let Some(Source { kind, object, .. }) = source(cluster, &self.kinds, &self.name)? else {
                let source = title(self.kinds[0].row().name, cluster.namespace(), &self.name);
                bail!("{source} is no annotated source that killick serves, or you may not list those")
            };
            return Ok(Owner { kind, object });
        }
        for kind in self.kinds.iter().copied() {
            match cluster.get(&collection(cluster, kind), &self.name)? {
                Answer::Found(object) => return Ok(Owner { kind, object }),
                Answer::Forbidden if kind == self.kinds[0] => bail!("you may not read {}", describe(kind)),
                Answer::Forbidden | Answer::Absent => {}
            }
        }
        bail!("there is no {}", describe(self.kinds[0]))
    }
}

fn source(cluster: &Cluster, kinds: &[OwnerKind], name: &str) -> anyhow::Result<Option<Source>> {
    let is_it = |Source { kind, object, .. }: &Source| {
        kinds.contains(kind)
            && object["metadata"]["name"] == name
            && object["metadata"]["namespace"] == cluster.namespace()
    };
    Ok(cluster.block_on(sources(&cluster.access()?, &[]))?.all.into_iter().find(is_it))
}

/// Sends a merge patch. That of an annotated source goes to its stored status, since the source may be gone.
pub(crate) fn patch(cluster: &Cluster, owner: &Owner, patch: &Value) -> anyhow::Result<()> {
    if owner.kind.dialect().is_some() {
        let stored_in = source(cluster, &[owner.kind], owner.name())?.and_then(|source| source.stored_in);
        let Some((namespace, name)) = stored_in else { bail!("{} has no status stored any more", owner.title()) };
        return cluster.patch(&Collection::new("v1", "configmaps", Some(&namespace)), &name, patch);
    }
    cluster.patch(&collection(cluster, owner.kind), owner.name(), patch)
}

fn collection(cluster: &Cluster, kind: OwnerKind) -> Collection<'_> {
    let row = kind.row();
    Collection::new(row.api_version, row.plural, row.namespaced.then(|| cluster.namespace()))
}
