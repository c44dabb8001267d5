//! The report as a picture.

use omh_core::text::count;

use crate::interval::Estimate;
use crate::report::{MEASURES, Report};

const COLOURS: [&str; 2] = ["#999", "#2b7bba"];
const LEFT: f64 = 60.0;
const WIDTH: f64 = 400.0;

impl Report {
    /// An SVG with a bar for each arm and measure, and a line for its interval.
    pub fn plot(&self) -> String {
        let mut svg = format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 540 380" font-family="sans-serif" font-size="13">
<rect width="540" height="380" fill="#fff"/>
<text x="12" y="24">{}, with 95% confidence intervals</text>
"##,
            count(self.tasks, "task")
        );
        for (row, (title, estimate, word)) in MEASURES.into_iter().enumerate() {
            let (top, estimates) = (56 + 80 * row, self.arms.each_ref().map(estimate));
            // Shares are drawn out of the whole, and the others out of the largest.
            let least = if row < 2 { 1.0 } else { f64::MIN_POSITIVE };
            let unit = estimates.iter().fold(least, |most, it| most.max(it.high));
            svg += &format!("<text x=\"12\" y=\"{top}\" font-weight=\"bold\">{title}</text>\n");
            for (at, Estimate { value, low, high }) in estimates.into_iter().enumerate() {
                let [length, from, to] = [value, low, high].map(|it| WIDTH * (it / unit));
                let (name, colour, shown) = (self.arms[at].name.name(), COLOURS[at], word(value));
                svg += &format!(
                    r##"<g transform="translate({LEFT} {})"><text x="-48" y="14">{name}</text><rect width="{length:.1}" height="18" fill="{colour}"/><path d="M{from:.1} 4v10m0-5H{to:.1}m0-5v10" stroke="#000" fill="none"/><text x="{}" y="14">{shown}</text></g>
"##,
                    top + 10 + 24 * at,
                    WIDTH + 12.0
                );
            }
        }
        svg + "</svg>\n"
    }
}
