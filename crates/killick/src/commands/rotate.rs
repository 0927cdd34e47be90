//! `killick rotate`: asks the operator for a rotation, and follows it.

mod args;
mod generated;
mod webhook;

use killick_api::kinds::OwnerKind;

pub(crate) use self::args::Args;
use crate::cluster::connection::Connection;
use crate::outcome::Outcome;

pub(crate) fn run(args: Args, connection: &Connection) -> anyhow::Result<Outcome> {
    match args.object.kind {
        OwnerKind::GeneratedSecret => generated::run(&args, connection),
        _ => webhook::run(&args, connection),
    }
}
