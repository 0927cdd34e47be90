//! Time and memory against namespaces, as SVG.

pub(super) struct Point {
    pub(super) namespaces: f64,
    pub(super) seconds: f64,
    pub(super) floor: f64,
    pub(super) memory: f64,
}

/// A line's name, its colour, and what it shows of a point.
type Series = (&'static str, &'static str, fn(&Point) -> f64);

const WIDTH: f64 = 290.0;
const HEIGHT: f64 = 170.0;

pub(super) fn svg(points: &[Point]) -> String {
    let time: [Series; 2] = [("killick", "#0b62a4", |it| it.seconds), ("bare client", "#888", |it| it.floor)];
    let time = panel(45, "Seconds to deliver one Secret", points, &time);
    let memory = panel(425, "Peak memory, MiB", points, &[("killick", "#0b62a4", |it| it.memory)]);
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='760' height='250' font-family='sans-serif' font-size='12'>\n\
         <rect width='760' height='250' fill='white'/>\n{time}{memory}</svg>\n"
    )
}

fn panel(left: u32, title: &str, points: &[Point], series: &[Series]) -> String {
    let widest = points.iter().map(|point| point.namespaces).fold(1.0, f64::max);
    let highest = series.iter().flat_map(|(_, _, value)| points.iter().map(value)).fold(1.0, f64::max);
    let step = (highest / 4.0).ceil();
    let (x, y) = (|count: f64| count / widest * WIDTH, |value: f64| HEIGHT - value / (step * 4.0) * HEIGHT);

    let mut parts =
        vec![format!("<g transform='translate({left} 35)'><text y='-16' font-weight='bold'>{title}</text>")];
    for value in (0..=4).map(|index| f64::from(index) * step) {
        parts.push(format!("<path d='M0 {:.1}h{WIDTH}' stroke='#ddd'/>", y(value)));
        parts.push(format!("<text x='-6' y='{:.1}' text-anchor='end'>{value}</text>", y(value) + 4.0));
    }
    for Point { namespaces, .. } in points {
        parts.push(format!(
            "<text x='{:.1}' y='{}' text-anchor='middle'>{namespaces}</text>",
            x(*namespaces),
            HEIGHT + 16.0
        ));
    }
    parts.push(format!("<text x='{}' y='{}' text-anchor='middle'>namespaces</text>", WIDTH / 2.0, HEIGHT + 34.0));
    for (index, (name, colour, value)) in series.iter().enumerate() {
        let line: Vec<_> =
            points.iter().map(|point| format!("{:.1},{:.1}", x(point.namespaces), y(value(point)))).collect();
        parts.push(format!("<polyline points='{}' fill='none' stroke='{colour}' stroke-width='2'/>", line.join(" ")));
        parts.push(format!("<text x='8' y='{}' fill='{colour}'>{name}</text>", 15 + 15 * index));
    }
    parts.join("\n") + "\n</g>\n"
}
