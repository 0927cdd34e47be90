//! Cuts the body of a watch into its events.

use bytes::{Buf, Bytes, BytesMut};
use prost::Message;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::error::ApiError;
use super::requests::parse;
use crate::model::protobuf;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Encoding {
    /// An event a line.
    Json,
    /// Each event follows its length, in four bytes.
    Protobuf,
}

pub(super) struct Frames {
    encoding: Encoding,
    pending: BytesMut,
    /// How much of `pending` is known to have no line break.
    searched: usize,
}

pub(super) struct Frame {
    /// Such as `ADDED` or `BOOKMARK`.
    pub(super) change: String,
    pub(super) object: Bytes,
    pub(super) version: String,
}

impl Frames {
    pub(super) fn new(encoding: Encoding) -> Self {
        Self { encoding, pending: BytesMut::new(), searched: 0 }
    }

    pub(super) fn feed(&mut self, chunk: &[u8]) {
        self.pending.extend_from_slice(chunk);
    }

    /// `None` until more is fed. An `ERROR` event is an error.
    pub(super) fn take(&mut self) -> Result<Option<Frame>, ApiError> {
        let frame = match self.encoding {
            Encoding::Json => self.line().map(|line| from_json(&line)),
            Encoding::Protobuf => self.counted().map(from_protobuf),
        };
        if self.pending.is_empty() {
            // Or an idle watch would keep the room of its largest event.
            self.pending = BytesMut::new();
        }
        frame.transpose()
    }

    fn line(&mut self) -> Option<Bytes> {
        let from = std::mem::replace(&mut self.searched, self.pending.len());
        let end = from + self.pending[from..].iter().position(|byte| *byte == b'\n')?;
        self.searched = 0;
        Some(self.pending.split_to(end + 1).freeze())
    }

    fn counted(&mut self) -> Option<Bytes> {
        let (length, rest) = self.pending.split_first_chunk::<4>()?;
        let length = usize::try_from(u32::from_be_bytes(*length)).ok().filter(|length| *length <= rest.len())?;
        self.pending.advance(4);
        Some(self.pending.split_to(length).freeze())
    }
}

fn from_json(line: &Bytes) -> Result<Frame, ApiError> {
    let Line { change, object } = parse(line)?;
    let object = line.slice_ref(object.get().as_bytes());
    if change == "ERROR" {
        return Err(parse(&object)?);
    }
    Ok(Frame { change, version: parse::<Versioned>(&object)?.metadata.resource_version, object })
}

fn from_protobuf(bytes: Bytes) -> Result<Frame, ApiError> {
    let WatchEvent { change, object: Embedded { object } } = WatchEvent::decode(bytes)?;
    if change == "ERROR" {
        return Err(ApiError::from_protobuf(&object)?);
    }
    Ok(Frame { change, version: protobuf::open::<Versioned>(object.clone())?.metadata.resource_version, object })
}

#[derive(Deserialize)]
struct Line<'a> {
    #[serde(rename = "type")]
    change: String,
    #[serde(borrow)]
    object: &'a RawValue,
}

#[derive(Message)]
struct WatchEvent {
    #[prost(string, tag = 1)]
    change: String,
    #[prost(message, required, tag = 2)]
    object: Embedded,
}

#[derive(Message)]
struct Embedded {
    #[prost(bytes = "bytes", tag = 1)]
    object: Bytes,
}

#[derive(Deserialize, Message)]
struct Versioned {
    #[prost(message, required, tag = 1)]
    metadata: Version,
}

#[derive(Deserialize, Message)]
#[serde(rename_all = "camelCase")]
struct Version {
    #[prost(string, tag = 6)]
    resource_version: String,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_come_out_whole_wherever_the_chunks_end() {
        let json = br#"{"type":"ADDED","object":{"metadata":{"resourceVersion":"7"}}}
"#;
        let protobuf = b"\0\0\0\x16\x0a\x05ADDED\x12\x0d\x0a\x0bk8s\0\x12\x05\x0a\x03\x32\x017";
        let mut rng = fastrand::Rng::with_seed(21);
        for (encoding, event) in [(Encoding::Json, &json[..]), (Encoding::Protobuf, protobuf)] {
            let (body, mut frames, mut seen) = (event.repeat(500), Frames::new(encoding), 0);
            let mut rest = &body[..];
            while !rest.is_empty() {
                frames.feed(rest.split_off(..rng.usize(..150).min(rest.len())).unwrap());
                while let Some(frame) = frames.take().unwrap() {
                    assert_eq!((&*frame.change, &*frame.version), ("ADDED", "7"));
                    seen += 1;
                }
            }
            assert_eq!(seen, 500);
        }
    }
}
