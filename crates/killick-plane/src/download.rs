//! Programs from their projects' own releases.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Seek, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use aws_lc_rs::digest::{Context, SHA256};
use indicatif::ProgressBar;
use ureq::tls::RootCerts;

use crate::client::tls;

/// One program, or a `.tar.gz` that holds `programs`.
pub(crate) struct Download {
    pub(crate) url: String,
    /// Where the SHA-256 is published: alone, or in the format of `sha256sum`.
    pub(crate) checksums: String,
    pub(crate) programs: &'static [&'static str],
}

impl Download {
    /// Nothing reaches `folder` unless the checksum is right.
    pub(crate) fn fetch(&self, folder: &Path, progress: &ProgressBar) -> io::Result<()> {
        let name = self.url.rsplit('/').next().unwrap_or_default();
        let checksums = get(&self.checksums)?.read_to_string().map_err(io::Error::other)?;
        let expected = checksum_of(name, &checksums)
            .ok_or_else(|| io::Error::other(format!("{} has no checksum for {name}", self.checksums)))?;

        let body = get(&self.url)?;
        progress.set_length(body.content_length().unwrap_or_default());
        let mut file = Hashed { file: tempfile::tempfile()?, digest: Context::new(&SHA256) };
        io::copy(&mut progress.wrap_read(body.into_reader()), &mut file)?;
        let Hashed { mut file, digest } = file;
        let found = hex::encode(digest.finish());
        if !found.eq_ignore_ascii_case(expected) {
            return Err(io::Error::other(format!(
                "{} has the SHA-256 {found}, not the published {expected}",
                self.url
            )));
        }

        file.rewind()?;
        fs::create_dir_all(folder)?;
        if name.ends_with(".tar.gz") { self.unpack(file, folder) } else { write_program(&mut file, &folder.join(name)) }
    }

    fn unpack(&self, archive: File, folder: &Path) -> io::Result<()> {
        for entry in tar::Archive::new(flate2::read::GzDecoder::new(archive)).entries()? {
            let mut entry = entry?;
            let path = entry.path()?.into_owned();
            let program = self.programs.iter().find(|program| path.ends_with(program));
            if let Some(program) = program.filter(|_| entry.header().entry_type().is_file()) {
                write_program(&mut entry, &folder.join(program))?;
            }
        }
        match self.programs.iter().find(|program| !folder.join(program).exists()) {
            Some(missing) => Err(io::Error::other(format!("{} holds no {missing}", self.url))),
            None => Ok(()),
        }
    }
}

fn get(url: &str) -> io::Result<ureq::Body> {
    let patience = Some(Duration::from_secs(60));
    let request = ureq::get(url).config().tls_config(tls(RootCerts::WebPki));
    let request = request.timeout_connect(patience).timeout_per_read(patience).build();
    let response = request.call().map_err(|error| io::Error::other(format!("{url}: {error}")))?;
    Ok(response.into_body())
}

fn checksum_of<'a>(name: &str, checksums: &'a str) -> Option<&'a str> {
    checksums.lines().find_map(|line| {
        let mut words = line.split_whitespace();
        let checksum = words.next()?;
        words.next().is_none_or(|file| file.trim_start_matches('*') == name).then_some(checksum)
    })
}

fn write_program(content: &mut dyn Read, path: &Path) -> io::Result<()> {
    io::copy(content, &mut File::create(path)?)?;
    fs::set_permissions(path, Permissions::from_mode(0o755))
}

struct Hashed {
    file: File,
    digest: Context,
}

impl Write for Hashed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.file.write(bytes)?;
        self.digest.update(&bytes[..written]);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};
    use std::net::TcpListener;

    use super::*;

    /// Serves `content` as `name` and `checksums` beside it, on loopback, and fetches them.
    fn fetch(name: &str, content: Vec<u8>, checksums: String) -> (io::Result<()>, tempfile::TempDir) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let base = format!("http://{}", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            for body in [checksums.into_bytes(), content] {
                let (mut stream, _) = listener.accept().unwrap();
                BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
                write!(stream, "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n", body.len())
                    .unwrap();
                stream.write_all(&body).unwrap();
            }
        });
        let download =
            Download { url: format!("{base}/{name}"), checksums: format!("{base}/sums"), programs: &["etcd"] };
        let folder = tempfile::tempdir().unwrap();
        (download.fetch(folder.path(), &ProgressBar::hidden()), folder)
    }

    fn sha256(content: &[u8]) -> String {
        hex::encode(aws_lc_rs::digest::digest(&SHA256, content))
    }

    fn archive(paths: &[&str]) -> Vec<u8> {
        let mut builder = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()));
        for path in paths {
            let mut header = tar::Header::new_gnu();
            header.set_size(path.len() as u64);
            builder.append_data(&mut header, path, path.as_bytes()).unwrap();
        }
        builder.into_inner().unwrap().finish().unwrap()
    }

    #[test]
    fn a_single_program_becomes_executable() {
        let (result, folder) = fetch("kubectl", b"program".to_vec(), sha256(b"program"));
        result.unwrap();
        let path = folder.path().join("kubectl");
        assert_eq!(fs::read(&path).unwrap(), b"program");
        assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o777, 0o755);
    }

    #[test]
    fn only_the_wanted_programs_leave_an_archive() {
        let content = archive(&["etcd-v3/README", "etcd-v3/etcd"]);
        let checksums = format!("{}  other.tar.gz\n{}  etcd.tar.gz\n", sha256(b"other"), sha256(&content));
        let (result, folder) = fetch("etcd.tar.gz", content, checksums);
        result.unwrap();
        assert_eq!(fs::read(folder.path().join("etcd")).unwrap(), b"etcd-v3/etcd");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn a_bad_download_installs_nothing() {
        let empty = archive(&["etcd-v3/README"]);
        for (name, content, checksums, expected) in [
            ("kubectl", b"progr".to_vec(), sha256(b"program"), "not the published"),
            ("kubectl", b"program".to_vec(), format!("{}  other", sha256(b"program")), "no checksum for kubectl"),
            ("etcd.tar.gz", empty.clone(), sha256(&empty), "holds no etcd"),
        ] {
            let (result, folder) = fetch(name, content, checksums);
            let message = result.unwrap_err().to_string();
            assert!(message.contains(expected), "{message}");
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
        }
    }
}
