//! The rules of GeneratedSecret.

use serde_json::Value;

use super::{Rule, count, items, unique};
use crate::{Duration, Password};

rules! {
    VALUES_OR_CERTIFICATE:
        "has(self.certificate) || (has(self.values) && size(self.values) > 0)",
        "set at least one of values and certificate",
        |spec| count(spec, &["certificate"]) + items(&spec["values"]).len() > 0;
    ONE_ENTRY_A_KEY:
        "self.all(a, self.exists_one(b, a.key == b.key))",
        "each key may appear once",
        |list| unique(list, "key");
    ONE_GENERATOR:
        "[has(self.literal), has(self.password), has(self.random), has(self.sshKey), has(self.privateKey)].exists_one(x, x)",
        "set exactly one of literal, password, random, sshKey and privateKey. One with no fields is written {}",
        |entry| count(entry, &["literal", "password", "random", "sshKey", "privateKey"]) == 1;
    NOT_PREVIOUS:
        "!self.endsWith('.previous')",
        "may not end in .previous, which is where a rotation keeps the old value",
        |key| key.as_str().is_none_or(|key| !key.ends_with(".previous"));
    SIZE:
        "self >= 1 && self <= 4096",
        "must be from 1 to 4096",
        |size| size.as_i64().is_some_and(|size| (1..=4096).contains(&size));
    MINIMUM:
        "self >= 0 && self <= 4096",
        "must be from 0 to 4096",
        |least| least.as_i64().is_some_and(|least| (0..=4096).contains(&least));
    MINIMUMS_FIT:
        "self.?digits.orValue(0) + self.?upper.orValue(0) + self.?lower.orValue(0) + self.?symbols.orValue(0) <= self.?length.orValue(32)",
        "digits, upper, lower and symbols together must be at most length (default 32)",
        |password| {
            let least = ["digits", "upper", "lower", "symbols"].iter().filter_map(|it| password[it].as_i64());
            least.fold(0, i64::saturating_add) <= password["length"].as_i64().unwrap_or(Password::LENGTH as i64)
        };
    UUID_HAS_NO_SIZE:
        "!has(self.bytes) || self.?encoding.orValue('') != 'uuid'",
        "a uuid takes no bytes",
        |random| random["bytes"].is_null() || random["encoding"] != "uuid";
    BITS_FIT:
        "!has(self.bits) || (self.?algorithm.orValue('ECDSA') == 'ECDSA' ? self.bits in [256, 384, 521] : self.algorithm == 'RSA' && self.bits in [2048, 3072, 4096])",
        "bits must be 256, 384 or 521 for ECDSA (the default), and 2048, 3072 or 4096 for RSA; Ed25519 takes none",
        |key| bits_fit(key, "ECDSA");
    BITS_FIT_SSH_KEY:
        "!has(self.bits) || (self.?algorithm.orValue('') == 'ECDSA' ? self.bits in [256, 384, 521] : self.?algorithm.orValue('') == 'RSA' && self.bits in [2048, 3072, 4096])",
        "bits must be 256, 384 or 521 for ECDSA, and 2048, 3072 or 4096 for RSA; Ed25519 (the default) takes none",
        |key| bits_fit(key, "Ed25519");
    CA_HAS_NO_USAGES:
        "!has(self.usages) || !self.?isCA.orValue(false)",
        "a CA takes no usages",
        |certificate| certificate["usages"].is_null() || certificate["isCA"] != true;
    PERIOD:
        "duration(self) >= duration('3s')",
        "must be at least 3s",
        |text| text.as_str().and_then(|it| it.parse::<Duration>().ok()).is_none_or(|it| it.get().as_secs() >= 3);
}

fn bits_fit(key: &Value, default: &str) -> bool {
    matches!(
        (key["algorithm"].as_str().unwrap_or(default), key["bits"].as_i64()),
        (_, None) | ("ECDSA", Some(256 | 384 | 521)) | ("RSA", Some(2048 | 3072 | 4096))
    )
}
