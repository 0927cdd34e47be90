//! No template panics in either dialect, and a translation from secretgen's is a native template.
#![cfg_attr(fuzzing, no_main)]

use killick_template::{Dialect, Template};
use serde_json::json;

killick_fuzz::target!(check);

const VALUE: &str = "a value of an input";

fn check(bytes: &[u8]) {
    let Ok(source) = std::str::from_utf8(bytes) else { return };
    let list = json!([{"a": 1, "b": VALUE}, {"a": -2.5, "c": [true, null, []]}, "é"]);
    let inputs = json!({"a": {"a": list, "b.c": VALUE, "c": {}}, "b": null});
    for dialect in [Dialect::Native, Dialect::Secretgen] {
        let Ok(template) = Template::parse(source, dialect) else { continue };
        if let Err(error) = template.render(&inputs) {
            assert!(source.contains(VALUE) || !error.to_string().contains(VALUE), "an error quotes an input");
        }
        if let Ok(native) = template.to_native() {
            Template::parse(&native, Dialect::Native).expect("a translation parses");
        }
    }
}
