//! Reads PEM blocks. Text between them is ignored as a comment, unless it looks like part of a damaged certificate.

use std::ops::Range;

// Accept base64 without its `=` padding. DER has its own lengths, so a certificate that was cut short still fails.
use base64::{Engine, engine::general_purpose::STANDARD_PAD_INDIFFERENT as BASE64};

use super::{Cause, Entry, ReadError, der};

const DASHES: &str = "-----";
const BEGIN: &str = "-----BEGIN";
const END: &str = "-----END";
const MAX_LABEL: usize = 64;

/// A cause and the offset in the text at which it was found.
type Fault = (usize, Cause);

pub(super) fn entries(text: &str) -> Result<Vec<Entry>, ReadError> {
    scan(text).map_err(|(offset, cause)| {
        let error = ReadError::whole(cause);
        if error.is_no_certificate() { error } else { ReadError { line: Some(line_of(text, offset)), ..error } }
    })
}

fn scan(text: &str) -> Result<Vec<Entry>, Fault> {
    let mut entries = Vec::new();
    let mut other_block = None;
    let mut position = 0;
    while let Some(begin) = next_begin(text, position) {
        check_comment(text, position..begin)?;
        let block = Block::at(text, begin)?;
        let decode = |read: fn(&[u8]) -> Result<Vec<Entry>, Cause>| {
            read(&block.bytes(text)?).map_err(|cause| match cause {
                Cause::Keystore => (begin, Cause::NotACertificate),
                cause => (begin, cause),
            })
        };
        match block.label.as_str() {
            "CERTIFICATE" | "X509 CERTIFICATE" | "X.509 CERTIFICATE" | "PKCS7" | "PKCS #7 SIGNED DATA" | "CMS" => {
                entries.extend(decode(der::entries)?);
            }
            "TRUSTED CERTIFICATE" => entries.extend(decode(|bytes| Ok(vec![der::trusted_entry(bytes)?]))?),
            _ => other_block = other_block.or(Some(begin)),
        }
        position = block.end;
    }
    let tail = check_comment(text, position..text.len()).and_then(|()| check_cut_off(text, position));
    match (entries.is_empty(), other_block, tail) {
        (true, None, Ok(()) | Err((_, Cause::StrayBase64))) => Err((0, likely_content(text))),
        (_, _, Err(fault)) => Err(fault),
        (true, Some(begin), _) => Err((begin, Cause::OnlyOtherBlocks)),
        (false, Some(begin), _) => Err((begin, Cause::OtherBlock)),
        (false, None, _) => Ok(entries),
    }
}

/// The offset of the next BEGIN marker, skipping those that a `#` comment only mentions. If a skipped one did start a
/// certificate, [`check_comment`] reports its base64.
fn next_begin(text: &str, from: usize) -> Option<usize> {
    text[from..].match_indices(BEGIN).map(|(offset, _)| from + offset).find(|&begin| {
        let is_padding = |c: char| c.is_whitespace() || c == '#';
        let has_content = |(_, after): (String, usize)| text[after..].trim_start_matches(is_padding).starts_with("MI");
        !line_before(text, from, begin).starts_with('#') || label_at(text, begin + BEGIN.len()).is_some_and(has_content)
    })
}

/// The text before `offset` on its line, without the indentation. Looks back at most 256 bytes, so that one long line
/// full of markers does not take quadratic time.
fn line_before(text: &str, from: usize, offset: usize) -> &str {
    let window = &text[text.ceil_char_boundary(offset.saturating_sub(256)).max(from)..offset];
    window.rsplit(['\n', '\r']).next().unwrap_or_default().trim_start()
}

/// The label that follows BEGIN or END at `offset`, and the offset past its dashes.
fn label_at(text: &str, offset: usize) -> Option<(String, usize)> {
    let (label, _) = text[offset..text.floor_char_boundary(offset + MAX_LABEL)].split_once(DASHES)?;
    Some((label.split_whitespace().collect::<Vec<_>>().join(" "), offset + label.len() + DASHES.len()))
}

struct Block {
    begin: usize,
    label: String,
    body: Range<usize>,
    end: usize,
}

impl Block {
    fn at(text: &str, begin: usize) -> Result<Self, Fault> {
        let (label, body_start) = label_at(text, begin + BEGIN.len()).ok_or((begin, Cause::DamagedBegin))?;
        if label.contains("PRIVATE KEY") {
            return Err((begin, Cause::PrivateKey));
        }
        let before = line_before(text, 0, begin).trim_end();
        if !before.is_empty() && before.chars().all(|c| c == '#') {
            return Err((begin, Cause::CommentedOut));
        }
        let no_end = (begin, Cause::NoEnd);
        let body_end = body_start + text[body_start..].find(END).ok_or(no_end)?;
        let (end_label, end) = label_at(text, body_end + END.len()).ok_or(no_end)?;
        if end_label != label || text[body_start..body_end].contains(BEGIN) {
            return Err(no_end);
        }
        Ok(Self { begin, label, body: body_start..body_end, end })
    }

    fn bytes(&self, text: &str) -> Result<Vec<u8>, Fault> {
        let mut base64 = Vec::with_capacity(self.body.len());
        for (offset, c) in text[self.body.clone()].char_indices().filter(|(_, c)| !c.is_whitespace()) {
            let offset = self.body.start + offset;
            if !is_base64(c) {
                let escaped = ["\\n", "\\r"].iter().any(|escape| text[offset..].starts_with(escape));
                return Err((offset, if escaped { Cause::EscapedNewlines } else { Cause::BadBase64 }));
            }
            base64.push(c as u8);
        }
        BASE64.decode(base64).map_err(|_| (self.begin, Cause::BadBase64))
    }
}

/// Fails if the text outside blocks holds part of a certificate: a stray END line, base64, or another encoding.
fn check_comment(text: &str, range: Range<usize>) -> Result<(), Fault> {
    // Signs of a certificate in another encoding: UTF-16 `-BEGIN` read as UTF-8, UTF-8 dashes read as UTF-16, and the
    // DER bytes that begin each attribute of a subject or issuer.
    const OTHER_ENCODINGS: [&str; 3] = ["-\0B\0E\0G\0I\0N", "\u{2d2d}\u{2d2d}", "\x06\x03\x55\x04"];

    let (start, comment) = (range.start, &text[range]);
    if let Some(offset) = OTHER_ENCODINGS.iter().find_map(|sign| comment.find(sign)) {
        // If the file has no PEM block at all, it is more likely an archive or keystore than a damaged bundle.
        return Err((
            start + offset,
            if comment.len() == text.len() { Cause::PlainText } else { Cause::MixedEncodings },
        ));
    }
    let stray_end = comment.match_indices(END).find(|(offset, _)| !line_before(comment, 0, *offset).starts_with('#'));
    if let Some((offset, _)) = stray_end {
        return Err((start + offset, Cause::NoBegin));
    }
    let mut offset = start;
    for word in comment.split_inclusive(char::is_whitespace) {
        if is_stray_base64(word.trim_end()) {
            return Err((offset, Cause::StrayBase64));
        }
        offset += word.len();
    }
    Ok(())
}

/// A full line of base64, or the start of a certificate. Fingerprints, key pins and URLs are neither.
fn is_stray_base64(word: &str) -> bool {
    let mixed = || word.contains(|c| matches!(c, 'g'..='z')) && word.contains(|c| matches!(c, 'G'..='Z'));
    (word.len() >= 60 && word.chars().all(is_base64) && mixed())
        || word.split(|c| !is_base64(c)).any(|run| run.len() >= 16 && run.starts_with("MII"))
}

/// Fails if the file stops in the middle of a BEGIN. A whole line of dashes is an ordinary separator.
fn check_cut_off(text: &str, from: usize) -> Result<(), Fault> {
    let tail = text[from..].trim_end();
    let last_line = tail.rsplit(['\n', '\r']).next().unwrap_or_default().trim_start();
    let unfinished = last_line.len() > DASHES.len() || (!last_line.is_empty() && text.ends_with('-'));
    if unfinished && BEGIN.starts_with(last_line) {
        return Err((from + tail.len() - last_line.len(), Cause::DamagedBegin));
    }
    Ok(())
}

/// Guesses what a file without any PEM block is, for the error message.
fn likely_content(text: &str) -> Cause {
    let compact: String = text.split_whitespace().collect();
    let mut lines = text.split(['\n', '\r']).map(str::trim);
    match BASE64.decode(&compact).as_deref() {
        Ok([]) => Cause::Empty,
        Ok(bytes) if encoding_rs::UTF_8.decode(bytes).0.contains(BEGIN) => Cause::Base64OfPem,
        Ok([0x30, 0x80..=0x84, ..]) => Cause::NoMarkers,
        _ if lines.all(|line| line.is_empty() || line.starts_with('#')) => Cause::OnlyComments,
        _ => Cause::PlainText,
    }
}

fn is_base64(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '=')
}

fn line_of(text: &str, offset: usize) -> usize {
    let before = &text[..offset];
    1 + before.matches(['\n', '\r']).count() - before.matches("\r\n").count()
}
