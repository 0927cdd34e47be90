//! `@ytt:base64`, `@ytt:md5`, `@ytt:sha256` and `@ytt:yaml`.

use base64::Engine;
use base64::alphabet::{STANDARD, URL_SAFE};
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD, PAD};
use sha2::Digest;

use super::{Functions, utf8};
use crate::runtime::convert::{Maps, to_piece, to_value};
use crate::runtime::native::{Call, Outcome};
use crate::{Error, Node, yaml};

pub(super) const FUNCTIONS: Functions = &[
    ("base64.encode", base64_encode),
    ("base64.decode", base64_decode),
    ("md5.sum", |call| call.give(hex::encode(md5::Md5::digest(call.text()?)))),
    ("sha256.sum", |call| call.give(hex::encode(sha2::Sha256::digest(call.text()?)))),
    ("yaml.encode", |call| call.give(yaml::encode(&to_piece(call.arguments::<1>()?[0])?.documents()?))),
    ("yaml.decode", yaml_decode),
];

fn engine(call: &mut Call<'_, '_>) -> Result<GeneralPurpose, Error> {
    let alphabet = if call.flag("url")? == Some(true) { URL_SAFE } else { STANDARD };
    let padding = if call.flag("raw")? == Some(true) { NO_PAD } else { PAD };
    Ok(GeneralPurpose::new(&alphabet, padding.with_decode_allow_trailing_bits(call.flag("strict")? != Some(true))))
}

fn base64_encode<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    let engine = engine(call)?;
    call.give(engine.encode(call.text()?))
}

fn base64_decode<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    let decoded = engine(call)?.decode(call.text()?.replace(['\r', '\n'], ""));
    call.give(utf8(decoded.map_err(|error| Error::new("illegal base64 data").quoting(error))?)?)
}

fn yaml_decode<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    // Put the parser's error in the detail only: it can quote the decoded text, which may be secret, and its line
    // number is in that text and not in the template.
    let documents = yaml::decode(call.text()?).map_err(|error| Error::new("cannot read the YAML").quoting(error))?;
    to_value(documents.first().unwrap_or(&Node::Null), call.heap, Maps::Dicts)
}
