//! The library and the sidecar, with no operator, under exactly the RBAC that they print.

mod commands;
mod handlers;
mod library;
mod sidecar;

use std::collections::BTreeSet;
use std::net::TcpListener;

use serde_json::Value;

use crate::harness::*;

/// No request was forbidden, and each right in `manifests` was used but for `unused`, given as `VERB RESOURCE`.
#[track_caller]
fn assert_rights_fit(manifests: &[Value], account: &Api, unused: &[&str]) {
    let requests = account.requests();
    assert_eq!(requests.iter().find(|request| request.code == 403), None);
    let mut left = BTreeSet::new();
    for rule in manifests.iter().filter_map(|object| object["rules"].as_array()).flatten() {
        let verbs = rule["verbs"].as_array().unwrap().iter().map(|verb| verb.as_str().unwrap());
        left.extend(verbs.map(|verb| format!("{verb} {}", rule["resources"][0].as_str().unwrap())));
    }
    for request in requests {
        left.remove(&format!("{} {}", request.verb, request.resource));
    }
    assert_eq!(Vec::from_iter(left), unused);
}

fn listen() -> (TcpListener, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}
