//! Child processes and folders that cannot outlive this process.
//!
//! `Drop` runs neither for a static nor after a signal, and Linux's parent-death signal fires when the spawning
//! *thread* ends. So a shell waits on a pipe that only this process holds open, and cleans up when it closes.

use std::ffi::OsStr;
use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};

use crate::Error;

/// A child process that is killed, with its descendants, when this is dropped or this process ends in any way.
#[derive(Debug)]
pub struct Process {
    child: Child,
    _watchdog: Watchdog,
}

impl Process {
    /// Starts `command` in a process group of its own, with no standard input.
    pub fn spawn(command: &mut Command) -> Result<Self, Error> {
        // The watchdog leads the process group, and `kill 0` signals its own group. No process ID is named, so an
        // unrelated process that reuses one is never killed.
        let watchdog = Watchdog::spawn("kill -s KILL 0", OsStr::new(""))?;
        let child = command.stdin(Stdio::null()).process_group(watchdog.0.id().cast_signed()).spawn();
        let child = child.map_err(Error::io(format!("run {}", command.get_program().display())))?;
        Ok(Self { child, _watchdog: watchdog })
    }

    /// The process ID.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// How the process ended, or `None` while it runs.
    pub fn ended(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }

    /// Waits for the process to end.
    pub fn wait(&mut self) -> Result<ExitStatus, Error> {
        self.child.wait().map_err(Error::io("wait for a process"))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Both fail only if the child has already been waited for.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A private temporary folder that is removed when this is dropped or this process ends in any way.
#[derive(Debug)]
pub(crate) struct Folder {
    path: PathBuf,
    _watchdog: Watchdog,
}

impl Folder {
    pub(crate) fn create() -> Result<Self, Error> {
        let folder = tempfile::Builder::new().prefix("killick-").permissions(Permissions::from_mode(0o700)).tempdir();
        let folder = folder.map_err(Error::io("create a temporary folder"))?;
        // Try twice: servers that are still being killed can write new files during the first `rm`.
        let watchdog = Watchdog::spawn(r#"rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; }"#, folder.path().as_os_str())?;
        Ok(Self { path: folder.keep(), _watchdog: watchdog })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }
}

#[derive(Debug)]
struct Watchdog(Child);

impl Watchdog {
    fn spawn(action: &str, argument: &OsStr) -> Result<Self, Error> {
        // Ignore signals, so that the watchdog lives to clean up. When this process ends, the kernel sends SIGHUP to
        // the orphaned process group if one of its members is stopped.
        let script = format!("trap '' HUP INT TERM; read -r _; {action}");
        let spawn = || -> io::Result<Child> {
            Command::new("/bin/sh")
                .args(["-c", &script, "killick-watchdog"])
                .arg(argument)
                .process_group(0)
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
        };
        spawn().map(Self).map_err(Error::io("run /bin/sh"))
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        // `wait` first closes the shell's standard input, which makes it run its cleanup and exit.
        let _ = self.0.wait();
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, Read};
    use std::sync::OnceLock;
    use std::time::{Duration, Instant};

    use super::*;

    /// Runs this test again in a child process, the owner, which keeps a `Process` and a `Folder` in a static. The
    /// owner then exits, panics or gets a signal.
    #[test]
    fn nothing_outlives_its_owner() {
        if let Ok(ending) = std::env::var("OWNER_ENDS_BY") {
            return own(&ending);
        }
        for ending in ["exit", "panic", "INT", "KILL"] {
            let mut command = Command::new(std::env::current_exe().unwrap());
            command.args(["nothing_outlives_its_owner", "--nocapture"]).env("OWNER_ENDS_BY", ending);
            let mut owner = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
            let mut output = BufReader::new(owner.stdout.take().unwrap());
            let folder =
                (&mut output).lines().find_map(|line| Some(PathBuf::from(line.ok()?.split_once("folder ")?.1)));
            owner.wait().unwrap();

            // The owner's child and grandchild inherit its standard output, so this read ends only when both have.
            let start = Instant::now();
            output.read_to_end(&mut Vec::new()).unwrap();
            while folder.as_ref().unwrap().exists() && start.elapsed() < Duration::from_secs(60) {
                std::thread::sleep(Duration::from_millis(10));
            }
            assert!(start.elapsed() < Duration::from_secs(60), "something outlived {ending}");
        }
    }

    fn own(ending: &str) {
        static HELD: OnceLock<(Folder, std::sync::Mutex<Process>)> = OnceLock::new();
        let start = || {
            let process = Process::spawn(Command::new("/bin/sh").args(["-c", "sleep 90 & wait"])).unwrap();
            (Folder::create().unwrap(), process.into())
        };
        let (folder, process) = std::thread::spawn(move || HELD.get_or_init(start)).join().unwrap();
        std::thread::sleep(Duration::from_millis(100));
        assert!(process.lock().unwrap().ended().is_none() && folder.path().exists(), "they ended with their thread");
        println!("folder {}", folder.path().display());
        match ending {
            "exit" => std::process::exit(0),
            "panic" => panic!("on purpose"),
            signal => drop(Command::new("/bin/sh").args(["-c", &format!("kill -s {signal} $PPID")]).status()),
        }
    }
}
