//! A folder whose files change together, laid out as the kubelet lays out a Secret volume.
//!
//! Each file is a symlink through `..data` into a folder that holds one version, so one rename of `..data` switches
//! them all. Removing the old version then wakes a watcher, such as controller-runtime's, that has an inotify watch on
//! the files.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

const DATA: &str = "..data";
const VERSION_PREFIX: &str = "..killick-";

pub(super) struct Folder(PathBuf);

impl Folder {
    /// Creates it if need be, and fails now if it cannot be written.
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        fs::create_dir_all(path)?;
        tempfile::Builder::new().prefix(VERSION_PREFIX).tempdir_in(path)?.close()?;
        Ok(Self(path.into()))
    }

    pub(super) fn write(&self, files: &[(&str, &[u8])]) -> io::Result<()> {
        let version = tempfile::Builder::new().prefix(VERSION_PREFIX).tempdir_in(&self.0)?.keep();
        // World-readable, because the webhook's container may run as another user. Only this Pod can reach its
        // emptyDir.
        fs::set_permissions(&version, Permissions::from_mode(0o755))?;
        for (name, content) in files {
            fs::write(version.join(name), content)?;
            fs::set_permissions(version.join(name), Permissions::from_mode(0o644))?;
        }
        let link = |target: &Path, name: &str| {
            symlink(target, version.join("..link"))?;
            fs::rename(version.join("..link"), self.0.join(name))
        };
        link(Path::new(version.file_name().unwrap_or_default()), DATA)?;
        // The key comes before the certificate, for a server that waits for tls.crt and then reads both.
        for (name, _) in files.iter().rev() {
            let target = Path::new(DATA).join(name);
            if fs::read_link(self.0.join(name)).ok().as_ref() != Some(&target) {
                link(&target, name)?;
            }
        }
        for entry in fs::read_dir(&self.0)? {
            let name = entry?.file_name();
            if name.to_string_lossy().starts_with(VERSION_PREFIX) && Some(&*name) != version.file_name() {
                fs::remove_dir_all(self.0.join(name))?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::MetadataExt;

    use super::*;

    #[test]
    fn a_new_version_unlinks_the_old_files_and_touches_no_others() {
        let root = tempfile::tempdir().unwrap();
        let path = |name| root.path().join(name);
        fs::write(path("tls.crt"), "left by another tool").unwrap();
        fs::write(path("notes"), "kept").unwrap();
        let folder = Folder::open(root.path()).unwrap();
        folder.write(&[("tls.crt", b"c1"), ("tls.key", b"k1")]).unwrap();
        let watched = fs::File::open(path("tls.crt")).unwrap();
        folder.write(&[("tls.crt", b"c2"), ("tls.key", b"k2")]).unwrap();

        assert_eq!(
            ["tls.crt", "tls.key", "notes"].map(|name| fs::read_to_string(path(name)).unwrap()),
            ["c2", "k2", "kept"]
        );
        assert_eq!(watched.metadata().unwrap().nlink(), 0);
        assert_eq!(fs::read_dir(root.path()).unwrap().count(), 5);
    }
}
