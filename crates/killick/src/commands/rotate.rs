//! `killick rotate`: asks for a rotation, and follows it.

mod args;
mod generated;
mod webhook;

pub(crate) use self::args::Args;
use self::args::Kind;
use crate::cluster::connection::Connection;
use crate::outcome::Outcome;

pub(crate) fn run(args: Args, connection: &Connection) -> anyhow::Result<Outcome> {
    match args.object.kind {
        Some(Kind::Generated) => generated::run(&args, connection),
        _ => webhook::run(&args, connection),
    }
}
