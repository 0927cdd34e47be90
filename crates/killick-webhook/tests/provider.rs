//! The program that links the library chooses rustls's provider. With a second one, rustls would pick neither.

use std::process::Command;

#[test]
fn the_library_selects_no_provider() {
    let args =
        ["tree", "--offline", "--package=killick-webhook", "--edges=normal", "--prefix=none", "--format={p} {f}"];
    let output = Command::new(env!("CARGO")).args(args).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let tree = String::from_utf8(output.stdout).unwrap();
    let rustls = tree.lines().find(|line| line.starts_with("rustls v")).unwrap();
    assert!(rustls.contains("std") && !rustls.contains("ring") && !rustls.contains("aws"), "{rustls}");
}
