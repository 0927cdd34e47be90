//! An admission request with typed objects, and what becomes of an object that does not fit the type.

use k8s_openapi::api::authentication::v1::UserInfo;
use kube::core::admission::Operation;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::Verdict;

/// What the API server asks about.
///
/// To test a handler, build one and set the fields that matter:
///
/// ```
/// use killick_webhook::{Request, Verdict};
///
/// async fn grows(request: Request<u32>) -> Verdict {
///     let shrinks = request.old.is_some_and(|old| request.object < old);
///     let is_admin = request.user.username.as_deref() == Some("admin");
///     if shrinks && !is_admin { Verdict::deny("it may only grow") } else { Verdict::allow() }
/// }
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() {
/// let mut request = Request::update(3, 2);
/// assert_eq!(grows(request.clone()).await.denial(), Some("it may only grow"));
/// request.user.username = Some("admin".into());
/// assert_eq!(grows(request).await, Verdict::allow());
/// # }
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request<K> {
    /// The object as it would be stored, or for a delete as it is stored.
    pub object: K,
    /// For an update, the object as it is stored.
    pub old: Option<K>,
    /// The stored object, if an update replaces one that does not fit `K`. There is nothing to compare such an update
    /// with, so `operation` is `Create`.
    pub unfit_old: Option<Value>,
    /// What is being done.
    pub operation: Operation,
    /// Who does it.
    pub user: UserInfo,
    /// Whether nothing will be stored.
    pub dry_run: bool,
    /// The name in the request's URL, which for a subresource is its parent's. It may be absent in a create.
    pub name: Option<String>,
    /// The namespace in the request's URL.
    pub namespace: Option<String>,
    /// Such as `status` or `exec`.
    pub subresource: Option<String>,
}

impl<K> Request<K> {
    /// A create, by a user with no name.
    pub fn create(object: K) -> Self {
        Self {
            object,
            old: None,
            unfit_old: None,
            operation: Operation::Create,
            user: UserInfo::default(),
            dry_run: false,
            name: None,
            namespace: None,
            subresource: None,
        }
    }

    /// An update of `old` to `object`.
    pub fn update(old: K, object: K) -> Self {
        Self { old: Some(old), operation: Operation::Update, ..Self::create(object) }
    }

    /// A delete.
    pub fn delete(object: K) -> Self {
        Self { operation: Operation::Delete, ..Self::create(object) }
    }
}

impl<K: DeserializeOwned> Request<K> {
    /// Fails with the verdict on an object that does not fit `K`, which no handler can check.
    pub(crate) fn read(request: &Value) -> Result<Self, Verdict> {
        let (new, old) = (&request["object"], &request["oldObject"]);
        let text = |field: &str| request[field].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        let read = || -> serde_json::Result<Self> {
            let typed = match Operation::deserialize(&request["operation"])? {
                Operation::Delete => Self::delete(K::deserialize(old)?),
                Operation::Update => match K::deserialize(old) {
                    Ok(old) => Self::update(old, K::deserialize(new)?),
                    Err(_) => Self { unfit_old: Some(old.clone()), ..Self::create(K::deserialize(new)?) },
                },
                operation => Self { operation, ..Self::create(K::deserialize(new)?) },
            };
            Ok(Self {
                user: UserInfo::deserialize(&request["userInfo"])?,
                dry_run: request["dryRun"] == true,
                name: text("name"),
                namespace: text("namespace"),
                subresource: text("subResource"),
                ..typed
            })
        };
        let frees_a_bad_one =
            || request["operation"] == "UPDATE" && K::deserialize(old).is_err() && only_lets_go(old, new);
        read().map_err(|error| match frees_a_bad_one() {
            true => Verdict::allow(),
            false => Verdict::deny(format!("the webhook cannot read this object: {error}")),
        })
    }
}

/// Whether an update does nothing but remove finalizers and ownerReferences, as a deletion needs.
fn only_lets_go(old: &Value, new: &Value) -> bool {
    const TIES: [&str; 2] = ["finalizers", "ownerReferences"];
    const SERVERS: [&str; 3] = ["managedFields", "resourceVersion", "generation"];
    let rest = |object: &Value| {
        let mut rest = object.clone();
        let metadata = rest.get_mut("metadata")?.as_object_mut()?;
        metadata.retain(|field, _| !TIES.contains(&field.as_str()) && !SERVERS.contains(&field.as_str()));
        Some(rest)
    };
    let adds_none = |field: &str| {
        let [before, after] = [old, new].map(|object| object["metadata"][field].as_array().into_iter().flatten());
        let before: std::collections::HashSet<_> = before.collect();
        after.into_iter().all(|tie| before.contains(tie))
    };
    rest(old).is_some_and(|old| Some(old) == rest(new)) && TIES.into_iter().all(adds_none)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[derive(Debug, Deserialize)]
    struct Sized {
        size: u8,
    }

    fn read(operation: &str, old: &Value, new: &Value) -> Result<Request<Sized>, Verdict> {
        Request::read(&json!({"operation": operation, "userInfo": {}, "oldObject": old, "object": new}))
    }

    fn object(size: u16, metadata: &Value) -> Value {
        json!({"metadata": metadata, "size": size})
    }

    #[test]
    fn an_object_that_does_not_fit_can_be_mended_or_let_go_and_nothing_else() {
        let held = json!({"finalizers": ["a", "b"], "ownerReferences": [{"uid": "1"}], "resourceVersion": "1"});
        let (bad, good) = (object(300, &held), object(3, &held));
        let mended = read("UPDATE", &bad, &good).unwrap();
        assert!(
            mended.operation == Operation::Create && mended.object.size == 3 && mended.unfit_old == Some(bad.clone())
        );

        let passes = |operation, old: &Value, new: &Value| read(operation, old, new).unwrap_err() == Verdict::allow();
        assert!(passes("UPDATE", &bad, &object(300, &json!({"finalizers": ["b"], "managedFields": []}))));
        for metadata in
            [json!({"finalizers": ["c"]}), json!({"ownerReferences": [{"uid": "2"}]}), json!({"labels": {"a": "b"}})]
        {
            assert!(!passes("UPDATE", &bad, &object(300, &metadata)), "{metadata}");
        }
        assert!(!passes("UPDATE", &bad, &object(301, &json!({}))) && !passes("UPDATE", &good, &bad));
        assert!(!passes("CREATE", &Value::Null, &bad) && !passes("DELETE", &bad, &Value::Null));
    }

    #[test]
    fn managed_fields_cannot_make_a_good_object_bad() {
        let (good, bad) = (json!({"metadata": {}}), json!({"metadata": {"managedFields": [{"time": "never"}]}}));
        let update = json!({"operation": "UPDATE", "userInfo": {}, "oldObject": good, "object": bad});
        assert!(Request::<k8s_openapi::api::core::v1::ConfigMap>::read(&update).unwrap_err().denial().is_some());
    }
}
