//! Tables in kubectl's style, with sentences under a row where a cell would be too narrow.

use std::io;

use anstyle::{AnsiColor, Style};

use super::terminal::{plain, print_styled};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tone {
    Good,
    Warning,
    Bad,
}

pub(crate) struct Row {
    pub(crate) cells: Vec<String>,
    pub(crate) tone: Tone,
    pub(crate) details: Vec<String>,
}

impl Tone {
    pub(crate) fn paint(self, text: &str) -> String {
        let style = match self {
            Self::Good => AnsiColor::Green.on_default(),
            Self::Warning => AnsiColor::Yellow.on_default(),
            Self::Bad => AnsiColor::Red.on_default().bold(),
        };
        format!("{style}{text}{style:#}")
    }
}

/// The column named `verdict` takes each row's colour.
pub(crate) fn print_table(header: &[&str], verdict: &str, rows: &[Row]) -> io::Result<()> {
    let mut widths: Vec<_> = header.iter().map(|title| title.len()).collect();
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(&row.cells) {
            *width = plain(cell).chars().count().max(*width);
        }
    }
    widths.pop();
    let pad = |column: usize, cell: &str| format!("{:1$}", plain(cell), widths.get(column).copied().unwrap_or(0));
    let titles: Vec<_> = header.iter().enumerate().map(|(column, title)| pad(column, title)).collect();
    let bold = Style::new().bold();
    let mut text = format!("{bold}{}{bold:#}\n", titles.join("   "));
    for row in rows {
        let cells = row.cells.iter().zip(header).enumerate().map(|(column, (cell, title))| {
            if *title == verdict { row.tone.paint(&pad(column, cell)) } else { pad(column, cell) }
        });
        text.extend([&cells.collect::<Vec<_>>().join("   "), "\n"]);
        for line in row.details.iter().flat_map(|detail| detail.lines()) {
            text.extend(["    ", &plain(line), "\n"]);
        }
    }
    print_styled(&text)
}
