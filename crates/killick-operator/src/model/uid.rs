//! An object's UID, in little memory.

use std::fmt;

const GROUPS: [usize; 5] = [8, 4, 4, 4, 12];

/// The API server makes only UUIDs, which need no allocation. A file may have any text.
#[derive(Clone)]
pub(crate) enum Uid {
    Uuid([u8; 16]),
    Other(Box<str>),
}

impl Uid {
    pub(crate) fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Uuid(bytes) => bytes,
            Self::Other(text) => text.as_bytes(),
        }
    }
}

impl From<&str> for Uid {
    fn from(text: &str) -> Self {
        let is_hex = text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f' | b'-'));
        let is_uuid = is_hex && text.split('-').map(str::len).eq(GROUPS);
        let number = u128::from_str_radix(&text.replace('-', ""), 16).ok().filter(|_| is_uuid);
        number.map_or_else(|| Self::Other(text.into()), |number| Self::Uuid(number.to_be_bytes()))
    }
}

impl fmt::Display for Uid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Other(text) => f.write_str(text),
            Self::Uuid(bytes) => {
                let hex = format!("{:032x}", u128::from_be_bytes(*bytes));
                write!(f, "{}-{}-{}-{}-{}", &hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..])
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_comes_back_as_it_was() {
        let uuid = "00f1e2d3-0c4b-4a59-8687-00a5b4c3d2e1";
        assert!(matches!(Uid::from(uuid), Uid::Uuid(_)));
        for text in [uuid, &uuid.to_uppercase(), &uuid.replace('-', ""), &uuid.replacen('0', "+", 1), &uuid[1..], ""] {
            assert_eq!(Uid::from(text).to_string(), text);
        }
    }
}
