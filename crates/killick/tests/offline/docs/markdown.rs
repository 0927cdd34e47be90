//! As much of Markdown as the docs use.

use std::fs;
use std::path::Path;

use crate::command::repository;

pub(super) struct Page {
    /// The path from the repository's root.
    pub(super) name: String,
    pub(super) blocks: Vec<Block>,
    prose: String,
}

/// A fenced block.
pub(super) struct Block {
    /// What follows the opening fence.
    pub(super) info: String,
    /// The line of the opening fence.
    pub(super) line: usize,
    pub(super) text: String,
}

pub(super) fn pages() -> Vec<Page> {
    let files = ["", "docs"].iter().flat_map(|folder| fs::read_dir(repository().join(folder)).unwrap());
    let paths = files.map(|file| file.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|is| is == "md")).map(|path| Page::read(&path)).collect()
}

impl Page {
    pub(super) fn read(path: &Path) -> Self {
        let text = fs::read_to_string(path).unwrap();
        let (mut blocks, mut prose) = (Vec::new(), String::new());
        let mut lines = text.lines().zip(1..);
        while let Some((line, number)) = lines.next() {
            let Some((indent, info)) = line.split_once("```").filter(|(before, _)| before.trim().is_empty()) else {
                prose.extend([line, "\n"]);
                continue;
            };
            let body = lines.by_ref().map(|(line, _)| line).take_while(|line| line.trim() != "```");
            let text = body.flat_map(|line| [line.strip_prefix(indent).unwrap_or(line), "\n"]).collect();
            blocks.push(Block { info: info.trim().into(), line: number, text });
        }
        Self { name: path.strip_prefix(repository()).unwrap().display().to_string(), blocks, prose }
    }

    pub(super) fn code_spans(&self) -> Vec<String> {
        let spans = self.prose.split("\n\n").flat_map(|paragraph| paragraph.split('`').skip(1).step_by(2));
        spans.map(|span| span.replace('\n', " ").replace(['[', ']'], "").replace("\\|", "|")).collect()
    }

    pub(super) fn links(&self) -> Vec<String> {
        let text: String = self.prose.split("\n\n").flat_map(|paragraph| paragraph.split('`').step_by(2)).collect();
        text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0.into())).collect()
    }

    /// As GitHub derives them from the headings.
    pub(super) fn anchors(&self) -> Vec<String> {
        let headings = self.prose.lines().filter(|line| line.starts_with('#'));
        let anchor = |heading: &str| {
            let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
            words.chars().filter(|c| c.is_alphanumeric() || "-_".contains(*c)).collect()
        };
        headings.map(anchor).collect()
    }
}

impl Block {
    /// What the user types: in a `console` block, only what follows a prompt.
    pub(super) fn typed(&self) -> String {
        if self.info != "console" {
            return self.text.clone();
        }
        let text = self.text.replace("\\\n", " ");
        text.lines().filter_map(|line| line.strip_prefix("$ ")).flat_map(|line| [line, "\n"]).collect()
    }
}
