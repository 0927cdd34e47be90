//! `killick render` and `killick lint` on large files.

use std::process::Command;

use serde_json::{Value, json};

use super::operator::timed;
use super::rig::object;
use super::{heading, median, row};

/// Just under the limit on a file.
const LARGE: usize = 63 << 20;

pub(super) fn measure() -> anyhow::Result<()> {
    heading("killick render and lint on large files");
    let (killick, folder) = (std::env::current_exe()?.with_file_name("killick"), tempfile::tempdir()?);
    let run = |command: &str, text: &str| {
        std::fs::write(folder.path().join("all.yaml"), text)?;
        timed(Command::new(&killick).args([command, "-f", "all.yaml"]).env_clear().current_dir(&folder), 0)
    };
    let each = |count: usize| {
        let text: String = (0..count).flat_map(template_and_input).map(|object| format!("{object}\n---\n")).collect();
        let times = (0..5).map(|_| Ok(run("render", &text)?.0)).collect::<anyhow::Result<_>>()?;
        anyhow::Ok(median(times) / count as f64)
    };
    row("render: time for each of 4,000 templates, by each of 250", &format!("{:.2}", each(4000)? / each(250)?), "1.5");

    let objects = || (0..).flat_map(template_and_input);
    let yaml = |object: Value| serde_saphyr::to_string(&object).unwrap_or_default();
    let item = |object: Value| format!("- {}\n", yaml(object).trim_end().replace('\n', "\n  "));
    for (what, text) in [
        ("YAML documents", up_to_the_limit("", &mut objects().map(|it| yaml(it) + "---\n"))),
        ("one List in YAML", up_to_the_limit("apiVersion: v1\nkind: List\nitems:\n", &mut objects().map(item))),
        (
            "one List in JSON",
            up_to_the_limit(r#"{"kind": "List", "items": ["#, &mut objects().map(|it| format!("{it:#},")))
                + r#"{"apiVersion": "v1", "kind": "A"}]}"#,
        ),
    ] {
        row(
            &format!("lint: peak memory for 63 MiB of {what}"),
            &format!("{:.0} MiB", run("lint", &text)?.1),
            "1024 MiB",
        );
    }
    Ok(())
}

fn up_to_the_limit(start: &str, parts: &mut dyn Iterator<Item = String>) -> String {
    let mut text = start.to_owned();
    while text.len() < LARGE {
        text.extend(parts.next());
    }
    text
}

fn template_and_input(number: usize) -> [Value; 2] {
    let name = format!("input-{number}");
    let input = json!({"name": "db", "ref": {"apiVersion": "v1", "kind": "Secret", "name": name}});
    let spec = json!({"inputResources": [input], "template": {"stringData": {"url": "db://app:$(.db.stringData.password)@db"}}});
    let secret =
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": {"password": "word"}});
    [object("SecretTemplate", &format!("output-{number}"), &spec), secret]
}
