//! Time and memory against copies, as SVG.

pub(super) struct Point {
    pub(super) copies: f64,
    pub(super) seconds: f64,
    pub(super) memory: f64,
}

pub(super) struct Line {
    pub(super) name: String,
    pub(super) points: Vec<Point>,
}

const WIDTH: f64 = 290.0;
const HEIGHT: f64 = 170.0;
const COLOURS: [&str; 2] = ["#0b62a4", "#b3540a"];

pub(super) fn svg(lines: &[Line]) -> String {
    let time = panel(45, "Seconds to deliver", lines, |it| it.seconds);
    let memory = panel(425, "Peak memory, MiB", lines, |it| it.memory);
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='760' height='250' font-family='sans-serif' font-size='12'>\n\
         <rect width='760' height='250' fill='white'/>\n{time}{memory}</svg>\n"
    )
}

fn panel(left: u32, title: &str, lines: &[Line], value: fn(&Point) -> f64) -> String {
    let points = || lines.iter().flat_map(|line| &line.points);
    let (widest, highest) = (points().map(|it| it.copies).fold(1.0, f64::max), points().map(value).fold(1.0, f64::max));
    let step = (highest / 4.0).ceil();
    let (x, y) = (|count: f64| count / widest * WIDTH, |value: f64| HEIGHT - value / (step * 4.0) * HEIGHT);

    let mut parts =
        vec![format!("<g transform='translate({left} 35)'><text y='-16' font-weight='bold'>{title}</text>")];
    for value in (0..=4).map(|index| f64::from(index) * step) {
        parts.push(format!("<path d='M0 {:.1}h{WIDTH}' stroke='#ddd'/>", y(value)));
        parts.push(format!("<text x='-6' y='{:.1}' text-anchor='end'>{value}</text>", y(value) + 4.0));
    }
    for Point { copies, .. } in &lines[0].points {
        parts.push(format!("<text x='{:.1}' y='{}' text-anchor='middle'>{copies}</text>", x(*copies), HEIGHT + 16.0));
    }
    parts.push(format!("<text x='{}' y='{}' text-anchor='middle'>copies</text>", WIDTH / 2.0, HEIGHT + 34.0));
    for (index, (Line { name, points }, colour)) in lines.iter().zip(COLOURS).enumerate() {
        let line: Vec<_> =
            points.iter().map(|point| format!("{:.1},{:.1}", x(point.copies), y(value(point)))).collect();
        parts.push(format!("<polyline points='{}' fill='none' stroke='{colour}' stroke-width='2'/>", line.join(" ")));
        parts.push(format!(
            "<text x='{WIDTH}' y='{}' text-anchor='end' fill='{colour}'>{name}</text>",
            146 + 15 * index
        ));
    }
    parts.join("\n") + "\n</g>\n"
}
