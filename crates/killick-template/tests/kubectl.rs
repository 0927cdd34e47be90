//! Generated expressions and objects, with the real kubectl as the oracle. It needs no cluster for this.

use std::path::Path;
use std::process::Command;

use fastrand::Rng;
use killick_plane::{Tool, Version};
use killick_template::{Dialect, Template};
use serde_json::{Map, Value, json};

const SEPARATOR: &str = "\n~~~\n";
const OBJECTS: u64 = 12;
const EXPRESSIONS: usize = 400;
/// How many failing expressions to check for each object. kubectl stops at the first error, so each needs a process of
/// its own.
const FAILURES: usize = 4;

#[test]
fn both_dialects_agree_with_kubectl() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("object.json");
    let (mut agreed, mut agreed_natively) = (0, 0);
    for seed in 0..OBJECTS {
        let rng = &mut Rng::with_seed(seed);
        let object =
            json!({"apiVersion": "example.com/v1", "kind": "Sample", "metadata": {"name": "x"}, "in": node(rng, 3)});
        std::fs::write(&file, object.to_string()).unwrap();
        let render = |text: &str, dialect| Template::parse(text, dialect).unwrap().render(&object);
        let (good, bad): (Vec<_>, Vec<_>) = (0..EXPRESSIONS)
            .map(|_| Case::generate(rng))
            .partition(|case| render(&case.text, Dialect::Secretgen).is_ok());

        let batch = good.iter().map(|case| case.text.as_str()).collect::<Vec<_>>().join(SEPARATOR);
        // Missing keys are allowed here because killick's filters pass over elements that lack the field.
        let answers = kubectl(&file, &batch, true).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        assert_eq!(answers.split(SEPARATOR).count(), good.len());
        for (case, answer) in good.iter().zip(answers.split(SEPARATOR)) {
            let context = format!("seed {seed}: {}", case.text);
            let answer = case.comparable(answer);
            assert_eq!(case.comparable(&render(&case.text, Dialect::Secretgen).unwrap()), answer, "{context}");
            agreed += usize::from(!answer.is_empty());
            if case.meets_a_quirk {
                continue;
            }
            if !["null", "[]", "{}"].iter().any(|empty| answer.contains(empty)) && !case.unordered {
                let translated = Template::parse(&case.text, Dialect::Secretgen).unwrap().to_native().unwrap();
                assert_eq!(render(&translated, Dialect::Native).as_ref(), Ok(&answer), "{context} as {translated}");
            }
            match render(&case.text, Dialect::Native) {
                Ok(text) => {
                    assert_eq!(case.comparable(&text), answer, "{context}");
                    agreed_natively += 1;
                }
                Err(error) => {
                    let error = error.to_string();
                    let no_match = error.ends_with("no match") && (answer.is_empty() || case.text.contains("range"));
                    assert!(no_match || error.contains("is null"), "{context}: {error}");
                }
            }
        }
        for case in bad.iter().take(FAILURES) {
            assert!(kubectl(&file, &case.text, false).is_err(), "seed {seed}: only kubectl renders {}", case.text);
        }
    }
    assert!(agreed > 1500 && agreed_natively > 1000, "too few cases had a result: {agreed}, {agreed_natively}");
}

fn kubectl(file: &Path, template: &str, allow_missing: bool) -> Result<String, String> {
    let output = Command::new(Tool::Kubectl(Version::NEWEST).path().expect("kubectl is installed"))
        .env("KUBECONFIG", file.with_file_name("no-kubeconfig"))
        .env("KUBERC", "off")
        .args(["patch", "--local", "--type=merge", "--patch={}", "--filename"])
        .arg(file)
        .arg(format!("--allow-missing-template-keys={allow_missing}"))
        .arg(format!("--output=jsonpath={template}"))
        .output()
        .expect("kubectl runs");
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    if output.status.success() {
        return Ok(stdout.into());
    }
    let (_, cause) =
        stderr.split_once("Error executing template").unwrap_or_else(|| panic!("{:?}", stderr.lines().last()));
    Err(cause.chars().take(200).collect())
}

const WORDS: [&str; 8] = ["a", "b", "", "two words", "<&>", "é\u{2028}😀", "q\"\\", "\t)"];
const RATIOS: [f64; 8] = [0.5, -2.25, 1e-5, 1.5e-7, 123456.5, 1234567.5, 1e20, 3e21];

/// Each name always has one type, since kubectl refuses to compare across types. Any may be missing.
fn node(rng: &mut Rng, depth: usize) -> Value {
    let word = |rng: &mut Rng| json!(pick(rng, &WORDS));
    let mut fields = vec![
        ("name", word(rng)),
        ("tls.crt", word(rng)),
        ("my-key", word(rng)),
        ("port", json!(pick(rng, &[0, 80, 443, -1, 9_007_199_254_740_993_i64]))),
        ("ratio", json!(pick(rng, &RATIOS))),
        ("on", json!(rng.bool())),
        ("none", Value::Null),
        ("tags", (0..rng.usize(..5)).map(|_| word(rng)).collect()),
    ];
    let length = if depth == 3 { 4 } else { rng.usize(..4) };
    if depth > 0 {
        fields
            .extend([("child", node(rng, depth - 1)), ("items", (0..length).map(|_| node(rng, depth - 1)).collect())]);
    }
    let kept = fields.into_iter().filter(|_| depth == 3 || rng.u8(..8) > 0);
    Value::Object(kept.map(|(name, value)| (name.to_owned(), value)).collect::<Map<_, _>>())
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

#[derive(Default)]
struct Case {
    text: String,
    /// Whether the order of the matches may vary, because Go walks a map in random order.
    unordered: bool,
    /// Whether the result may depend on a kubectl quirk that the native dialect does not reproduce.
    meets_a_quirk: bool,
    several: bool,
}

impl Case {
    fn generate(rng: &mut Rng) -> Self {
        let mut case = Self::default();
        if rng.u8(..6) == 0 {
            case.text += "{range .in.items";
            case.subscript(rng, true);
            case.text += pick(rng, &["}<{", "}{\"\\t\"}{@", "}{$"]);
            case.several = false;
            case.leaf(rng);
            case.text += "},{end}";
            return case;
        }
        case.text += pick(rng, &["{.in", "{.in", "{$.in", "{ .in"]);
        for _ in 0..rng.usize(..3) {
            if rng.u8(..3) == 0 {
                case.text += pick(rng, &[".child", "['child']"]);
            } else {
                case.text += ".items";
                case.subscript(rng, true);
            }
        }
        case.leaf(rng);
        case.text += "}";
        case
    }

    fn leaf(&mut self, rng: &mut Rng) {
        match rng.u8(..12) {
            0 | 1 => {
                self.text += ".tags";
                self.subscript(rng, false);
            }
            2 => {
                let step = pick(rng, &[".*", "..name", "..port", "...*", ".name.*", "..child.on"]);
                self.text += step;
                self.unordered = true;
                self.meets_a_quirk |= matches!(step, "...*" | ".name.*");
            }
            3 => {
                self.text +=
                    pick(rng, &["['name','port']", "['on', 'child.name']", "['tls\\.crt']", ".child", ".missing"]);
            }
            _ => {
                self.text += pick(rng, &[".name", ".tls\\.crt", ".my-key", ".port", ".ratio", ".on", ".none", ".tags"]);
            }
        }
    }

    fn subscript(&mut self, rng: &mut Rng, of_nodes: bool) {
        let index = |rng: &mut Rng| rng.i8(-2..3).to_string();
        let bound = |rng: &mut Rng| if rng.bool() { index(rng) } else { String::new() };
        let operator = pick(rng, &["==", "!=", "<", "<=", ">", ">=", " == "]);
        let word = pick(rng, &["'a'", "\"b\"", "'two words'", "'<&>'", "\"\\t)\""]);
        let kind = rng.u8(..10);
        let inside = match kind {
            0 | 1 => index(rng),
            2 | 3 => "*".to_owned(),
            4 => format!("{}:{}", bound(rng), bound(rng)),
            5 => format!("{}::{}", bound(rng), rng.u8(1..3)),
            6 => format!("{}, {}:", index(rng), index(rng)),
            _ if !of_nodes => format!("?(@{operator}{word})"),
            7 => format!("?(@.name{operator}{word})"),
            8 => format!("?(@.{})", pick(rng, &["name", "none", "child.on", "on==true", "on!=false"])),
            _ => format!("?(@.port{operator}{})", pick(rng, &["80", "-1", "9007199254740992", "@.child.port"])),
        };
        self.text += &format!("[{inside}]");
        self.meets_a_quirk |= self.several && (2..=6).contains(&kind);
        self.several |= kind > 1;
    }

    fn comparable(&self, output: &str) -> String {
        let mut chars: Vec<char> = output.chars().collect();
        if self.unordered {
            chars.sort_unstable();
        }
        chars.into_iter().collect()
    }
}
