//! Draws the ratios to the first peer as SVG: a bar for each section's mean, a dot for each row.

use std::fmt::Write;

use anyhow::{Context, Result};

use crate::report::{Table, format_number, geometric_mean};

const WIDTH: f64 = 760.0;
const LEFT: f64 = 170.0;
const RIGHT: f64 = WIDTH - 24.0;
const TOP: f64 = 56.0;
const LINE_HEIGHT: f64 = 28.0;

pub fn draw_chart(table: &Table) -> Result<String> {
    let peer = table.columns.get(1).context("a chart needs a peer")?;
    let sections = table.list_sections().into_iter().map(Some).chain([None]);
    let mut lines: Vec<_> = sections
        .map(|section| (section.unwrap_or("all rows"), table.compute_ratios(peer, section)))
        .collect();
    lines.retain(|line| !line.1.is_empty());
    let powers = || table.compute_ratios(peer, None).into_iter().map(f64::log2);
    let low = powers().fold(-1.0, f64::min).floor();
    let high = powers().fold(1.0, f64::max).ceil();
    let x = |ratio: f64| (LEFT + (ratio.log2() - low) / (high - low) * (RIGHT - LEFT)).round();
    let bottom = TOP + LINE_HEIGHT * lines.len() as f64;
    let (height, labels) = (bottom + 32.0, bottom + 18.0);
    let title =
        format!("vulcl's speed over {} on {}", peer.identity.platform, peer.identity.device);
    let title = title.replace('&', "&amp;").replace('<', "&lt;");

    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" font-family="sans-serif" font-size="13">
<rect width="100%" height="100%" fill="#fff"/>
<text x="16" y="24" font-weight="bold">{title}</text>
<text x="16" y="43" fill="#555">Bars are geometric means and dots are rows. Right of 1×, vulcl is faster.</text>
"##
    );
    for power in low as i32..=high as i32 {
        let (at, color) = (x(2f64.powi(power)), if power == 0 { "#333" } else { "#ddd" });
        let label = format!("{}{}×", if power < 0 { "1/" } else { "" }, 1 << power.abs());
        writeln!(svg, r#"<path d="M{at} {TOP}V{bottom}" stroke="{color}"/>"#)?;
        writeln!(svg, r#"<text x="{at}" y="{labels}" text-anchor="middle">{label}</text>"#)?;
    }
    for (index, (name, ratios)) in lines.iter().enumerate() {
        let (middle, mean) = (TOP + LINE_HEIGHT * (index as f64 + 0.5), geometric_mean(ratios));
        let (from, to, base, end) = (x(1.0), x(mean), middle + 4.0, LEFT - 14.0);
        let color = if mean >= 1.0 { "#7fb3e0" } else { "#f0a875" };
        writeln!(svg, r#"<text x="16" y="{base}">{name}</text>"#)?;
        writeln!(
            svg,
            r#"<text x="{end}" y="{base}" text-anchor="end">{}×</text>"#,
            format_number(mean)
        )?;
        writeln!(svg, r#"<path d="M{from} {middle}H{to}" stroke="{color}" stroke-width="18"/>"#)?;
        for at in ratios.iter().map(|&ratio| x(ratio)) {
            writeln!(svg, r#"<circle cx="{at}" cy="{middle}" r="2.5" opacity=".55"/>"#)?;
        }
    }
    Ok(svg + "</svg>\n")
}
