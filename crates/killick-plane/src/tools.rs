//! Finding and installing programs.

use std::env;
use std::fs::{self, File};
use std::io::{IsTerminal, stderr};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::download::Download;
use crate::error::tail;
use crate::{Error, Process, Version};

/// The newest versions that conda-forge has. Direct downloads use the same ones, so that benchmark results do not
/// depend on how the programs were installed.
const ETCD: &str = "3.4.16";
const HELM: &str = "4.2.0";

/// A program that the control plane or a test needs.
///
/// [`Tool::path`] looks in the folders of `$KILLICK_TOOLS` (a list like `$PATH`), then in `$XDG_CACHE_HOME/killick`
/// or `~/.cache/killick`. If the program is in neither, it is installed in the cache: from conda-forge if
/// `micromamba`, `mamba` or `conda` is on `$PATH`, else from the project's own release, checked against its
/// published SHA-256.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    /// `kube-apiserver`.
    ApiServer(Version),
    /// `kube-controller-manager`.
    ControllerManager(Version),
    /// `kubelet`.
    Kubelet(Version),
    /// `kubectl`.
    Kubectl(Version),
    /// `etcd`.
    Etcd,
    /// `etcdctl`.
    Etcdctl,
    /// `helm`.
    Helm,
    /// `promtool`. One on `$PATH` will do; conda-forge has none.
    Promtool,
    /// Java's `keytool`. One on `$PATH` will do; there is no download.
    Keytool,
    /// `openssl`. One on `$PATH` will do; there is no download.
    Openssl,
}

impl Tool {
    /// Finds the program, and installs it if need be, with progress on standard error. Safe to call from several
    /// threads and processes at once.
    pub fn path(self) -> Result<PathBuf, Error> {
        let given = folders("KILLICK_TOOLS").into_iter().find(|folder| self.is_in(folder));
        let system = || {
            matches!(self, Self::Promtool | Self::Keytool | Self::Openssl).then(|| on_path(self.program())).flatten()
        };
        if let Some(path) = given.map(|folder| folder.join(self.program())).or_else(system) {
            return std::path::absolute(path).map_err(Error::io("read the working directory"));
        }
        let package = self.package();
        let prefix = install_once(&cache()?, &package.name, &|prefix| package.install(prefix))?;
        Ok(prefix.join("bin").join(self.program()))
    }

    pub(crate) fn program(self) -> &'static str {
        match self {
            Self::ApiServer(_) => "kube-apiserver",
            Self::ControllerManager(_) => "kube-controller-manager",
            Self::Kubelet(_) => "kubelet",
            Self::Kubectl(_) => "kubectl",
            Self::Etcd => "etcd",
            Self::Etcdctl => "etcdctl",
            Self::Helm => "helm",
            Self::Promtool => "promtool",
            Self::Keytool => "keytool",
            Self::Openssl => "openssl",
        }
    }

    /// Whether `folder` has this program. A Kubernetes component must also be of the wanted minor version, since its
    /// flags depend on that.
    fn is_in(self, folder: &Path) -> bool {
        let path = folder.join(self.program());
        match self {
            Self::ApiServer(version) | Self::ControllerManager(version) | Self::Kubelet(version) => {
                let wanted = format!("v1.{}.", version.minor);
                let output = Command::new(path).arg("--version").output();
                output.is_ok_and(|output| String::from_utf8_lossy(&output.stdout).contains(&wanted))
            }
            _ => path.is_file(),
        }
    }

    fn package(self) -> Package {
        let arch = match env::consts::ARCH {
            "x86_64" => "amd64",
            "aarch64" => "arm64",
            other => other,
        };
        let kubernetes = |part: &str, version: Version, programs: &'static [&'static str]| Package {
            name: format!("kubernetes-{part}-{version}"),
            conda: Some(format!("kubernetes-{part}={version}")),
            downloads: (programs.iter())
                .map(|program| {
                    let url = format!("https://dl.k8s.io/release/v{version}/bin/linux/{arch}/{program}");
                    Download { checksums: format!("{url}.sha256"), url, programs }
                })
                .collect(),
        };
        let other = |conda: &str, download: Option<Download>| Package {
            name: conda.replace('=', "-"),
            conda: Some(conda.to_owned()),
            downloads: download.into_iter().collect(),
        };
        let archive = |base: &str, file: &str, checksums: &str, programs| {
            Some(Download { url: format!("{base}/{file}"), checksums: format!("{base}/{checksums}"), programs })
        };
        match self {
            Self::ApiServer(version) | Self::ControllerManager(version) => {
                kubernetes("server", version, &["kube-apiserver", "kube-controller-manager"])
            }
            Self::Kubelet(version) => kubernetes("node", version, &["kubelet"]),
            Self::Kubectl(version) => kubernetes("client", version, &["kubectl"]),
            Self::Etcd | Self::Etcdctl => {
                let base = format!("https://github.com/etcd-io/etcd/releases/download/v{ETCD}");
                let file = format!("etcd-v{ETCD}-linux-{arch}.tar.gz");
                other(&format!("etcd={ETCD}"), archive(&base, &file, "SHA256SUMS", &["etcd", "etcdctl"]))
            }
            Self::Helm => {
                let file = format!("helm-v{HELM}-linux-{arch}.tar.gz");
                let download = archive("https://get.helm.sh", &file, &format!("{file}.sha256sum"), &["helm"]);
                other(&format!("kubernetes-helm={HELM}"), download)
            }
            Self::Promtool => {
                let base = "https://github.com/prometheus/prometheus/releases/download/v2.34.0";
                let file = format!("prometheus-2.34.0.linux-{arch}.tar.gz");
                Package { conda: None, ..other("prometheus", archive(base, &file, "sha256sums.txt", &["promtool"])) }
            }
            Self::Keytool => other("openjdk", None),
            Self::Openssl => other("openssl", None),
        }
    }
}

struct Package {
    name: String,
    conda: Option<String>,
    downloads: Vec<Download>,
}

impl Package {
    fn install(&self, prefix: &Path) -> Result<(), String> {
        let mut remedy = "put it in a folder that $KILLICK_TOOLS names".to_owned();
        if let Some(package) = &self.conda {
            if let Some(client) = ["micromamba", "mamba", "conda"].into_iter().find_map(on_path) {
                return Self::install_with(&client, package, prefix);
            }
            remedy += ", or put micromamba, mamba or conda on $PATH";
        }
        if self.downloads.is_empty() || env::consts::OS != "linux" {
            return Err(format!("there is no release to download for this system; {remedy}"));
        }
        for download in &self.downloads {
            let progress = progress(format!("Downloading {}", download.url), "{bytes}/{total_bytes}");
            let result = download.fetch(&prefix.join("bin"), &progress);
            progress.finish_and_clear();
            result.map_err(|error| format!("{error}; {remedy}"))?;
        }
        Ok(())
    }

    fn install_with(client: &Path, package: &str, prefix: &Path) -> Result<(), String> {
        let run = || -> Result<_, Box<dyn std::error::Error>> {
            let log = tempfile::NamedTempFile::new()?;
            let mut command = Command::new(client);
            command.args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"]);
            command.arg(prefix).arg(package);
            command.stdout(log.as_file().try_clone()?).stderr(log.as_file().try_clone()?);
            Ok((Process::spawn(&mut command)?.wait()?, fs::read(log.path())?))
        };
        let progress = progress(format!("Installing {package} from conda-forge in {}", prefix.display()), "");
        let result = run();
        progress.finish_and_clear();
        match result {
            Ok((status, _)) if status.success() => Ok(()),
            Ok((_, log)) => Err(format!("{} failed:\n{}", client.display(), tail(&log))),
            Err(error) => Err(error.to_string()),
        }
    }
}

/// Runs `install` unless an earlier run completed. A conda prefix cannot be moved, so it is filled in place and then
/// gets a `.complete` file. A prefix without that file is left from an interrupted run, and is removed first.
fn install_once(cache: &Path, name: &str, install: &dyn Fn(&Path) -> Result<(), String>) -> Result<PathBuf, Error> {
    let prefix = cache.join(name);
    let mark = prefix.join(".complete");
    if mark.exists() {
        return Ok(prefix);
    }
    let writing = || Error::io(format!("write to {}", cache.display()));
    fs::create_dir_all(cache).map_err(writing())?;
    // One lock for all packages, since they share the conda client's own cache.
    let lock = File::create(cache.join(".lock")).map_err(writing())?;
    lock.lock().map_err(writing())?;
    if !mark.exists() {
        if prefix.exists() {
            fs::remove_dir_all(&prefix).map_err(writing())?;
        }
        install(&prefix).map_err(|reason| Error::Install { package: name.to_owned(), reason })?;
        File::create(mark).map_err(writing())?;
    }
    Ok(prefix)
}

fn progress(message: String, figures: &str) -> ProgressBar {
    if !stderr().is_terminal() {
        eprintln!("{message}");
    }
    let style = ProgressStyle::with_template(&format!("{{spinner}} {{msg}} {figures} {{elapsed}}"));
    let bar = ProgressBar::new_spinner().with_style(style.expect("the template is valid")).with_message(message);
    bar.enable_steady_tick(Duration::from_millis(100));
    bar
}

fn cache() -> Result<PathBuf, Error> {
    let given = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let cache = given.or_else(|| Some(env::home_dir()?.join(".cache")));
    let missing = || Error::io("find a cache folder")(std::io::Error::other("set $HOME or $XDG_CACHE_HOME"));
    Ok(cache.ok_or_else(missing)?.join("killick"))
}

fn folders(variable: &str) -> Vec<PathBuf> {
    let list = env::var_os(variable).unwrap_or_default();
    env::split_paths(&list).filter(|folder| !folder.as_os_str().is_empty()).collect()
}

fn on_path(program: &str) -> Option<PathBuf> {
    folders("PATH").into_iter().map(|folder| folder.join(program)).find(|path| path.is_file())
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn racing_installs_run_once_and_start_clean_after_a_failure() {
        let cache = tempfile::tempdir().unwrap();
        let failed = install_once(cache.path(), "tool", &|prefix| {
            fs::create_dir_all(prefix.join("half")).unwrap();
            Err("the line dropped".to_owned())
        });
        assert_eq!(failed.unwrap_err().to_string(), "cannot install tool: the line dropped");

        let runs = AtomicUsize::new(0);
        let install = |prefix: &Path| {
            runs.fetch_add(1, Ordering::SeqCst);
            fs::create_dir(prefix).unwrap();
            std::thread::sleep(Duration::from_millis(50));
            fs::write(prefix.join("whole"), "").map_err(|error| error.to_string())
        };
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| assert!(install_once(cache.path(), "tool", &install).unwrap().join("whole").exists()));
            }
        });
        assert_eq!(runs.into_inner(), 1);
    }

    #[test]
    fn a_given_server_counts_only_for_its_own_version() {
        let path = Tool::ApiServer(Version::NEWEST).path().unwrap();
        let folder = path.parent().unwrap();
        assert!(Tool::ApiServer(Version::NEWEST).is_in(folder));
        assert!(!Tool::ApiServer(Version::OLDEST).is_in(folder));
    }
}
