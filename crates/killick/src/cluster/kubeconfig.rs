//! Finds the kubeconfig as kubectl does, and has kube load it.

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail};
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use secrecy::ExposeSecret;

use super::proxy;

/// Only where no kubeconfig is named and none exists does this take the Pod's own cluster. After any slip in one, that
/// would be the wrong cluster.
pub(super) async fn load(given: Option<&Path>, context: Option<&str>) -> anyhow::Result<kube::Config> {
    let listed = std::env::var_os("KUBECONFIG").filter(|list| !list.is_empty());
    let files: Vec<PathBuf> = match (given, &listed) {
        (Some(path), _) => vec![path.to_owned()],
        (None, Some(list)) => std::env::split_paths(list).filter(|path| exists(path)).collect(),
        (None, None) => {
            std::env::home_dir().map(|home| home.join(".kube/config")).filter(|it| exists(it)).into_iter().collect()
        }
    };
    if files.is_empty() {
        if listed.is_some() {
            bail!("found no cluster: no file of KUBECONFIG exists");
        }
        let in_pod = kube::Config::incluster().ok().filter(|_| context.is_none());
        return in_pod.context("found no cluster: pass --kubeconfig or set KUBECONFIG");
    }
    let merged = files.iter().try_fold(Kubeconfig::default(), |merged, path| anyhow::Ok(merged.merge(read(path)?)?))?;
    let own_proxy = own_proxy(&merged, context);
    let options = KubeConfigOptions { context: context.map(str::to_owned), ..KubeConfigOptions::default() };
    let config = kube::Config::from_custom_kubeconfig(merged, &options).await;
    let mut config = config.map_err(|error| anyhow!("cannot use the kubeconfig: {error}"))?;
    config.proxy_url = proxy::choose(own_proxy, config.proxy_url.take(), &config.cluster_url)?;
    Ok(config)
}

/// A file that cannot be looked at counts, so that reading it gives the error.
fn exists(path: &Path) -> bool {
    path.try_exists().unwrap_or(true)
}

fn read(path: &Path) -> anyhow::Result<Kubeconfig> {
    let mut file = Kubeconfig::read_from(path).map_err(|error| match error {
        // The parser's message shows the lines around the fault, which may hold a token.
        KubeconfigError::Parse(error) => {
            let line = error.location().map(|at| format!(":{}", at.line())).unwrap_or_default();
            anyhow!("{}{line}: this is not YAML, or not a kubeconfig", path.display())
        }
        error => anyhow!("{error}"),
    })?;
    forget_empty_fields(&mut file);
    Ok(file)
}

/// To kubectl an empty string is the same as no field.
fn forget_empty_fields(file: &mut Kubeconfig) {
    let (mut texts, mut paths) = (vec![&mut file.current_context], Vec::new());
    texts.extend(file.contexts.iter_mut().filter_map(|it| Some(&mut it.context.as_mut()?.namespace)));
    for cluster in file.clusters.iter_mut().filter_map(|it| it.cluster.as_mut()) {
        texts.extend([&mut cluster.tls_server_name, &mut cluster.proxy_url, &mut cluster.certificate_authority_data]);
        paths.push(&mut cluster.certificate_authority);
    }
    for user in file.auth_infos.iter_mut().filter_map(|it| it.auth_info.as_mut()) {
        texts.extend([
            &mut user.username,
            &mut user.impersonate,
            &mut user.impersonate_uid,
            &mut user.client_certificate_data,
        ]);
        paths.extend([&mut user.token_file, &mut user.client_certificate, &mut user.client_key]);
        for secret in [&mut user.token, &mut user.client_key_data] {
            secret.take_if(|it| it.expose_secret().is_empty());
        }
    }
    for text in texts {
        text.take_if(|it| it.is_empty());
    }
    // kube has put the file's folder before each path, also before an empty one.
    for path in paths {
        path.take_if(|it| it.is_empty() || it.ends_with('/'));
    }
}

/// The `proxy-url` of the context's cluster.
fn own_proxy(file: &Kubeconfig, context: Option<&str>) -> Option<String> {
    let name = context.or(file.current_context.as_deref())?;
    let context = file.contexts.iter().find(|it| it.name == name)?.context.as_ref()?;
    file.clusters.iter().find(|it| it.name == context.cluster)?.cluster.as_ref()?.proxy_url.clone()
}
