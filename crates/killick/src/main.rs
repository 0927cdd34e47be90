//! The `killick` command.

fn main() {}
