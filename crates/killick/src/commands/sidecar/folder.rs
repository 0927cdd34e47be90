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
        let folder = Self(path.into());
        fs::create_dir_all(path)?;
        // First, since what a killed process has left may be what fills the disk.
        folder.remove_unused_versions()?;
        folder.new_version()?.close()?;
        Ok(folder)
    }

    pub(super) fn holds(&self, files: &[(&str, &[u8])]) -> bool {
        files.iter().all(|(name, content)| fs::read(self.0.join(name)).is_ok_and(|found| found == *content))
    }

    /// If it fails, nothing is left of a version that is not in use.
    pub(super) fn write(&self, files: &[(&str, &[u8])]) -> io::Result<()> {
        fs::create_dir_all(&self.0)?;
        let written = self.fill(&self.new_version()?.keep(), files);
        written.and(self.remove_unused_versions())
    }

    fn new_version(&self) -> io::Result<tempfile::TempDir> {
        tempfile::Builder::new().prefix(VERSION_PREFIX).tempdir_in(&self.0)
    }

    fn fill(&self, version: &Path, files: &[(&str, &[u8])]) -> io::Result<()> {
        // World-readable, because the webhook's container may run as another user. Only this Pod can reach its
        // emptyDir.
        fs::set_permissions(version, Permissions::from_mode(0o755))?;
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
        Ok(())
    }

    fn remove_unused_versions(&self) -> io::Result<()> {
        let current = fs::read_link(self.0.join(DATA)).unwrap_or_default();
        for entry in fs::read_dir(&self.0)? {
            let name = entry?.file_name();
            if name.to_string_lossy().starts_with(VERSION_PREFIX) && name != current {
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

    #[test]
    fn a_failed_write_and_a_killed_one_leave_only_the_version_in_use() {
        let root = tempfile::tempdir().unwrap();
        let (files, entries) = ([("tls.crt", &b"c1"[..])], || fs::read_dir(root.path()).unwrap().count());
        let folder = Folder::open(root.path()).unwrap();
        folder.write(&files).unwrap();
        folder.write(&[("tls.crt", b"c2"), ("no/such/folder", b"k2")]).unwrap_err();
        assert!(folder.holds(&files) && entries() == 3);
        fs::create_dir(root.path().join("..killick-killed")).unwrap();
        assert!(Folder::open(root.path()).unwrap().holds(&files) && entries() == 3);
    }
}
