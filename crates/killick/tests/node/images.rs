//! The images, built with no registry.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::harness::{KILLICK, repository, run};

pub(crate) const TOOLS: &str = "localhost/tools:1";
/// The archives, in the folder that they are built in.
pub(crate) const ARCHIVES: [&str; 2] = ["killick.tar", "tools.tar"];

const TOOLS_CONTAINERFILE: &str = r#"
FROM scratch
COPY rootfs/ /
USER 65532
CMD ["/bin/sleep", "86400"]
"#;

pub(crate) fn build(folder: &Path) {
    let buildah = || {
        let mut command = Command::new("buildah");
        command.args(["--storage-driver=vfs", "--root=storage", "--runroot=state"]).current_dir(folder);
        command
    };
    let build = |tag: &str, archive: &str, arguments: &[&str]| {
        println!("building {tag}");
        run(buildah().args(["build", "--pull-never", "--tag", tag]).args(arguments)).ok();
        run(buildah().args(["push", tag, &format!("docker-archive:{archive}:{tag}")])).ok();
    };

    // The binary under test takes the place of the Containerfile's first stage, which would pull a compiler.
    let context = folder.join("killick");
    add_program(Path::new(KILLICK), &context.join("rootfs"), "killick");
    let (file, stage) = (repository("Containerfile"), format!("--build-context=build={}", context.display()));
    let tag = format!("localhost/killick:{}", env!("CARGO_PKG_VERSION"));
    build(&tag, ARCHIVES[0], &[&stage, "--file", file.to_str().unwrap(), "killick"]);

    let root = folder.join("tools/rootfs");
    add_program(&std::env::current_exe().unwrap(), &root, "manager");
    let busybox = run(Command::new("sh").args(["-c", "command -v busybox"])).ok();
    for applet in ["bin/sleep", "bin/grep"] {
        add_program(Path::new(busybox.trim()), &root, applet);
    }
    fs::write(folder.join("tools/Containerfile"), TOOLS_CONTAINERFILE).unwrap();
    build(TOOLS, ARCHIVES[1], &["tools"]);
}

/// Copies a program and the shared libraries that it loads. A debug build, unlike a release, is not static.
fn add_program(program: &Path, root: &Path, name: &str) {
    let libraries = run(Command::new("ldd").arg(program)).stdout;
    let libraries = libraries.split_whitespace().filter_map(|word| Some((Path::new(word), word.strip_prefix('/')?)));
    for (from, to) in libraries.chain([(program, name)]) {
        let to = root.join(to);
        fs::create_dir_all(to.parent().unwrap()).unwrap();
        fs::copy(from, to).unwrap();
    }
}
