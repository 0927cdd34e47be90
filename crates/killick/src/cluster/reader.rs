//! Requests to a cluster, one after another.

use anyhow::{Context, anyhow, bail};
use killick_api::nesting;
use killick_api::syntax::is_object_name;
use killick_operator::preview::Access;
use kube::api::{GetParams, ListParams, Patch, PatchParams};
use kube::core::Request;
use serde_json::Value;
use tokio::runtime::Runtime;

use super::connection::Connection;

/// The page size of a list. It is small, since one CRD can take megabytes.
const PAGE: u32 = 100;

type List = fn(&Request, &ListParams) -> Result<http::Request<Vec<u8>>, kube::core::request::Error>;

pub(crate) struct Cluster {
    client: kube::Client,
    config: kube::Config,
    connection: Connection,
    runtime: Runtime,
}

/// The result of a read. A 403 is not an error, so that a tenant gets all that they may see and is told what is
/// missing.
pub(crate) enum Answer<T> {
    Found(T),
    Absent,
    Forbidden,
}

/// Where objects of one kind are served.
pub(crate) struct Collection<'a> {
    pub(crate) api_version: &'a str,
    pub(crate) plural: &'a str,
    pub(crate) namespace: Option<&'a str>,
}

impl Cluster {
    pub(crate) fn connect(connection: &Connection) -> anyhow::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let config = runtime.block_on(connection.config())?;
        if !is_object_name(&config.default_namespace) {
            bail!("{:?} is no namespace name", config.default_namespace);
        }
        let client = runtime.block_on(async { killick_operator::connect(config.clone()) })?;
        Ok(Self { client, config, connection: connection.clone(), runtime })
    }

    /// For the operator's own code to read with.
    pub(crate) fn access(&self) -> anyhow::Result<Access> {
        let access =
            self.block_on(async { Access::new(self.client.clone(), &self.config, self.connection.patience()) })?;
        Ok(access.with_operator_in(self.connection.operator_namespace.clone()))
    }

    pub(crate) fn client(&self) -> &kube::Client {
        &self.client
    }

    /// The one from `-n`, or the context's.
    pub(crate) fn namespace(&self) -> &str {
        self.client.default_namespace()
    }

    pub(crate) fn block_on<T>(&self, work: impl Future<Output = T>) -> T {
        self.runtime.block_on(work)
    }

    /// The whole object, with a Secret's data.
    pub(crate) fn get(&self, of: &Collection<'_>, name: &str) -> anyhow::Result<Answer<Value>> {
        self.send(of.request().get(of.checked(name)?, &GetParams::default())?)
    }

    /// Sends a merge patch. Unlike a read, this fails if it is forbidden, and the error has the server's words.
    pub(crate) fn patch(&self, of: &Collection<'_>, name: &str, patch: &Value) -> anyhow::Result<()> {
        let params = PatchParams { field_manager: Some("killick-cli".into()), ..PatchParams::default() };
        let request = of.request().patch(of.checked(name)?, &params, &Patch::Merge(patch))?;
        match self.exchange(request)? {
            Ok(_) => Ok(()),
            Err(kube::Error::Api(status)) => bail!("{}", status.message),
            Err(error) => Err(self.unreachable(error)),
        }
    }

    pub(crate) fn metadata(&self, of: &Collection<'_>, name: &str) -> anyhow::Result<Answer<Value>> {
        Ok(match self.send(of.request().get_metadata(of.checked(name)?, &GetParams::default())?)? {
            Answer::Found(mut object) => Answer::Found(object["metadata"].take()),
            other => other,
        })
    }

    /// Whether the cluster has this resource. Unlike a list, discovery is open to every user.
    pub(crate) fn serves(&self, of: &Collection<'_>) -> anyhow::Result<bool> {
        let listed = self.send(http::Request::get(format!("/apis/{}", of.api_version)).body(Vec::new())?)?;
        Ok(listed
            .found()
            .and_then(|it| it["resources"].as_array())
            .is_some_and(|all| all.iter().any(|it| it["name"] == of.plural)))
    }

    /// All objects, or all of one name. `keep` can shrink each before the next page is read.
    pub(crate) fn list(
        &self,
        of: &Collection<'_>,
        name: Option<&str>,
        keep: &dyn Fn(&mut Value),
    ) -> anyhow::Result<Answer<Vec<Value>>> {
        let mut params = ListParams::default().limit(PAGE);
        params.field_selector = name.map(|name| format!("metadata.name={name}"));
        self.pages(of, params, Request::list, keep)
    }

    /// The objects with these labels, each with nothing but its `metadata`.
    pub(crate) fn list_metadata(
        &self,
        of: &Collection<'_>,
        labels: &str,
        keep: &dyn Fn(&mut Value),
    ) -> anyhow::Result<Answer<Vec<Value>>> {
        self.pages(of, ListParams::default().limit(PAGE * 5).labels(labels), Request::list_metadata, keep)
    }

    fn pages(
        &self,
        of: &Collection<'_>,
        mut params: ListParams,
        list: List,
        keep: &dyn Fn(&mut Value),
    ) -> anyhow::Result<Answer<Vec<Value>>> {
        let mut objects = Vec::new();
        loop {
            let request = list(&of.request(), &params)?;
            let (path, reply) = (request.uri().path().to_owned(), self.exchange(request)?);
            // The token has expired, and the refusal has one that goes on from the same place.
            if let Err(kube::Error::Api(status)) = &reply
                && let Some(token) = status.metadata.as_ref().and_then(|it| it.continue_.as_ref())
                && status.code == 410
                && params.continue_token.replace(token.clone()).as_ref() != Some(token)
            {
                continue;
            }
            let mut page = match self.answer(&path, reply)? {
                Answer::Found(page) => page,
                Answer::Absent => return Ok(Answer::Absent),
                Answer::Forbidden => return Ok(Answer::Forbidden),
            };
            // The items in a list of a built-in kind have no `apiVersion` or `kind`.
            let kind = Value::from(page["kind"].as_str().and_then(|kind| kind.strip_suffix("List")));
            for mut object in page["items"].as_array_mut().map(std::mem::take).unwrap_or_default() {
                object["apiVersion"] = of.api_version.into();
                object["kind"] = kind.clone();
                keep(&mut object);
                objects.push(object);
            }
            match page["metadata"]["continue"].as_str() {
                None | Some("") => return Ok(Answer::Found(objects)),
                Some(token) => params.continue_token = Some(token.into()),
            }
        }
    }

    fn send(&self, request: http::Request<Vec<u8>>) -> anyhow::Result<Answer<Value>> {
        let path = request.uri().path().to_owned();
        self.answer(&path, self.exchange(request)?)
    }

    fn exchange(&self, request: http::Request<Vec<u8>>) -> anyhow::Result<kube::Result<String>> {
        self.block_on(self.connection.in_time(self.client.request_text(request)))
    }

    fn answer(&self, path: &str, reply: kube::Result<String>) -> anyhow::Result<Answer<Value>> {
        let parse = |text: String| serde_json::from_slice(&nesting::cut(text.as_bytes(), nesting::READABLE));
        match reply {
            Ok(text) => Ok(Answer::Found(parse(text).with_context(|| format!("cannot read {path}"))?)),
            Err(kube::Error::Api(status)) if status.code == 404 => Ok(Answer::Absent),
            Err(kube::Error::Api(status)) if status.code == 403 => Ok(Answer::Forbidden),
            Err(kube::Error::Api(status)) => {
                bail!("{} answered {} to {path}: {}", self.config.cluster_url, status.code, status.message)
            }
            Err(error) => Err(self.unreachable(error)),
        }
    }

    /// Each of kube's errors repeats the text of its source, so this has only the root cause.
    fn unreachable(&self, error: kube::Error) -> anyhow::Error {
        anyhow!("cannot reach {}: {}", self.config.cluster_url, anyhow::Error::from(error).root_cause())
    }
}

impl<T> Answer<T> {
    pub(crate) fn try_map<U>(self, change: impl FnOnce(T) -> anyhow::Result<U>) -> anyhow::Result<Answer<U>> {
        Ok(match self {
            Self::Found(found) => Answer::Found(change(found)?),
            Self::Absent => Answer::Absent,
            Self::Forbidden => Answer::Forbidden,
        })
    }

    pub(crate) fn found(&self) -> Option<&T> {
        match self {
            Self::Found(found) => Some(found),
            Self::Absent | Self::Forbidden => None,
        }
    }
}

impl<'a> Collection<'a> {
    pub(crate) fn new(api_version: &'a str, plural: &'a str, namespace: Option<&'a str>) -> Self {
        Self { api_version, plural, namespace }
    }

    /// As RBAC and kubectl name it.
    pub(crate) fn describe(&self) -> String {
        let group = self.api_version.split_once('/').map(|(group, _)| format!(".{group}")).unwrap_or_default();
        let place = self.namespace.map_or("across the cluster".into(), |namespace| format!("in {namespace}"));
        format!("{}{group} {place}", self.plural)
    }

    /// Refuses a name, or a namespace, that would not stay one part of a URL.
    fn checked<'n>(&self, name: &'n str) -> anyhow::Result<&'n str> {
        match self.namespace.filter(|namespace| !is_object_name(namespace)) {
            Some(namespace) => bail!("{namespace:?} is no namespace name"),
            None if !is_object_name(name) => bail!("{name:?} is no name that one of the {} can have", self.plural),
            None => Ok(name),
        }
    }

    fn request(&self) -> Request {
        let root = if self.api_version.contains('/') { "apis" } else { "api" };
        let namespace = self.namespace.map(|namespace| format!("/namespaces/{namespace}")).unwrap_or_default();
        Request::new(format!("/{root}/{}{namespace}/{}", self.api_version, self.plural))
    }
}
