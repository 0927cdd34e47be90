//! The hashes of the pipes `bcrypt` and `htpasswd`. They are the same each time, or every restart would rewrite the Secret.

use std::collections::HashMap;

use crate::model::fingerprint::{Digest, digest};

/// About 60 ms a hash. It is the default of Go's and of most other libraries.
const COST: u32 = 10;
const LONGEST_PASSWORD: usize = 72;
/// Failed runs add to the earlier hashes only up to this many.
const MOST_KEPT: usize = 4096;

/// One template's hashes, by a digest of salt and password. Each run keeps only those that it has used.
#[derive(Default)]
pub(super) struct Hashes {
    earlier: HashMap<Digest, String>,
    used: HashMap<Digest, String>,
}

impl Hashes {
    /// A failed run adds to the earlier hashes, so that a slip in one input does not cost them all, and a run that was out of
    /// time gets further the next time. Returns whether it has added any.
    pub(super) fn end_run(&mut self, has_succeeded: bool) -> bool {
        let (used, known) = (std::mem::take(&mut self.used), self.earlier.len());
        if has_succeeded || known > MOST_KEPT {
            self.earlier = used;
            return false;
        }
        self.earlier.extend(used);
        self.earlier.len() > known
    }

    pub(super) fn is_empty(&self) -> bool {
        self.earlier.is_empty()
    }

    /// `place` is what the salt comes from. It must not depend on the password, or the salt would be a quick way to guess it.
    pub(super) fn get(&mut self, place: &[&str], password: &str) -> Result<String, &'static str> {
        if password.is_empty() {
            return Err("the password is empty");
        } else if password.len() > LONGEST_PASSWORD || password.contains('\0') {
            return Err("bcrypt would ignore a part of a password that has over 72 bytes, or a NUL");
        }
        let mut salt = [0; 16];
        salt.copy_from_slice(&digest(&[place.join("\0").as_bytes()])[..16]);
        let id = digest(&[&salt, password.as_bytes()]);
        let hash = match self.earlier.get(&id).or(self.used.get(&id)) {
            Some(hash) => hash.clone(),
            None => bcrypt::hash_with_salt(password, COST, salt)
                .map_err(|_| "bcrypt has refused it")?
                .format_for_version(bcrypt::Version::TwoY),
        };
        self.used.insert(id, hash.clone());
        Ok(hash)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_run_is_worth_another_only_if_it_has_added_hashes() {
        let mut hashes = Hashes::default();
        let mut run = |users: &[&str], has_succeeded| {
            users.iter().for_each(|user| drop(hashes.get(&[user], "word")));
            (hashes.end_run(has_succeeded), hashes.earlier.len())
        };
        assert_eq!(
            [run(&["a"], false), run(&["a", "b"], false), run(&["a"], false)],
            [(true, 1), (true, 2), (false, 2)]
        );
        assert_eq!(run(&["b"], true), (false, 1));
    }
}
