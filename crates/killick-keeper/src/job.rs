//! What a keeper is asked to keep, and for whom.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1::Secret;
use killick_api::reasons;
use killick_pki::rotation::Lifetimes;
use kube::api::ObjectMeta;

use crate::report::Notice;
use crate::request::Problem;
use crate::target::Target;

/// The answer to [`Owner::claim`].
pub type Claimed<'a> = futures::future::BoxFuture<'a, Result<ObjectMeta, Problem>>;

/// On whose behalf the Secrets are kept.
pub trait Owner: Writer {
    /// The metadata that the Secret `name` should have, or why it is not this owner's to write.
    fn claim<'a>(&'a self, name: &'a str, existing: Option<&'a Secret>, may_adopt: bool) -> Claimed<'a>;

    /// The value of the annotation `killick.dev/rotate`, from the owner or from `serving`, the serving Secret's
    /// metadata. A new value starts a rotation.
    fn rotate(&self, serving: &ObjectMeta) -> Option<String>;
}

/// The replica that a round runs on.
pub trait Writer: Sync {
    /// Whether it may write now. A `caBundle` that has none of the wanted CAs is restored even if it may not.
    fn may_write(&self) -> bool;

    /// Is told of each write that has landed.
    fn wrote(&self, _written: Written) {}
}

/// One write. It holds no value.
pub struct Written {
    /// The name of the Secret or the target.
    pub name: String,
    /// The keys that have changed.
    pub keys: BTreeSet<String>,
    /// Whether the Secret existed, and had another owner's mark or none.
    pub is_adopted: bool,
}

/// What to keep.
#[derive(Clone, Debug)]
pub struct Job {
    /// Where the Secrets are.
    pub namespace: String,
    /// The serving Secret.
    pub secret: String,
    /// The certificate's DNS names and IP addresses.
    pub names: Vec<String>,
    /// Whether replicas that want different names may run this job at once, as in a rolling update: see
    /// [`Policy::shared`](killick_pki::rotation::Policy::shared).
    pub shared: bool,
    /// The lifetimes of the leaf and the CA, and the waits of a rotation.
    pub lifetimes: Lifetimes,
    /// The objects that want the CA.
    pub targets: Vec<Target>,
}

impl Job {
    /// The names by which a Service is called.
    pub fn service_names(namespace: &str, service: &str) -> [String; 2] {
        [format!("{service}.{namespace}.svc"), format!("{service}.{namespace}.svc.cluster.local")]
    }

    /// The name of the authority Secret.
    pub fn authority_secret(&self) -> String {
        Self::authority_of(&self.secret)
    }

    /// The warning that the authority was lost.
    pub fn loss(&self) -> Notice {
        let secret = format!("Secret {}/{}", self.namespace, self.authority_secret());
        let note = format!(
            "{secret} was missing or damaged, so the CA's key is lost. A new CA replaces it in every target. Whatever else trusts the old CA needs the new ca.crt"
        );
        Notice::warning(reasons::AUTHORITY_LOST, note)
    }

    /// The name of the authority Secret that goes with this serving Secret.
    pub fn authority_of(serving: &str) -> String {
        format!("{serving}-ca")
    }
}
