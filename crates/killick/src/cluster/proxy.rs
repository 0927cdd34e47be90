//! Makes kube's choice of a proxy the same as kubectl's.

use std::net::{IpAddr, SocketAddr};

use anyhow::Context;
use http::Uri;

/// `own` is the kubeconfig's `proxy-url`, which `NO_PROXY` does not affect. `found` is what kube has chosen.
pub(super) fn choose(own: Option<String>, found: Option<Uri>, server: &Uri) -> anyhow::Result<Option<Uri>> {
    let host = server.host().unwrap_or_default().trim_matches(['[', ']']);
    let is_local = host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
    let found = found.filter(|_| server.scheme_str() == Some("https") && !is_local).map(|proxy| proxy.to_string());
    let with_scheme = |proxy: String| if proxy.contains("://") { proxy } else { format!("http://{proxy}") };
    own.or(found).map(|proxy| with_scheme(proxy).parse().context("the proxy's address is no URL")).transpose()
}

/// Respells `NO_PROXY` for kube, which reads it itself. Call it before any other thread starts.
pub(crate) fn respell_exemptions() {
    let given =
        ["NO_PROXY", "no_proxy"].into_iter().find_map(|name| std::env::var(name).ok().filter(|it| !it.is_empty()));
    if let Some(respelt) = given.as_deref().map(respelt).filter(|respelt| Some(respelt) != given.as_ref()) {
        #[allow(unsafe_code, reason = "there is no other thread that could read the environment")]
        unsafe {
            std::env::set_var("NO_PROXY", respelt);
        }
    }
}

/// kube refuses a list with an empty entry, and takes a domain for itself alone. Go passes over the first, and takes the
/// second with its subdomains.
fn respelt(list: &str) -> String {
    // Never empty, and true to kubectl, which uses no proxy for this host.
    let mut entries = vec!["localhost".to_owned()];
    for entry in list.split(',').map(|entry| entry.trim().to_ascii_lowercase()) {
        let address = entry.split_once('/').map_or(&*entry, |(address, _)| address);
        match entry.parse::<SocketAddr>() {
            Ok(socket) => entries.push(socket.ip().to_string()),
            _ if entry == "*" => return entry,
            _ if address.parse::<IpAddr>().is_ok() => entries.push(entry),
            _ if entry.parse::<http::uri::Authority>().is_err() => {}
            _ if entry.starts_with(['.', '*']) => entries.push(entry),
            _ => entries.extend([format!(".{entry}"), entry]),
        }
    }
    entries.join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_means_to_kube_what_it_means_to_go() {
        for (list, meant) in [
            ("Corp.Example, ,10.0.0.0/8,", "localhost,.corp.example,corp.example,10.0.0.0/8"),
            (".svc,*.lan,::1,192.0.2.1:6443,<local>", "localhost,.svc,*.lan,::1,192.0.2.1"),
            ("a,*", "*"),
            (",", "localhost"),
        ] {
            assert_eq!(respelt(list), meant);
        }
    }
}
