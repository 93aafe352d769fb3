//! The results as a Markdown table. A ratio is a peer's time over vulcl's: above 1, vulcl is faster.

use std::fmt;

use crate::worker::{Identity, Outcome};

pub struct Column {
    pub identity: Identity,
    /// By row name, in the order of the table.
    pub outcomes: Vec<(String, Outcome)>,
}

impl Column {
    fn get_outcome(&self, name: &str) -> &Outcome {
        let entry = self.outcomes.iter().find(|(other, _)| other == name);
        entry.map_or(&Outcome::Unsupported, |(_, outcome)| outcome)
    }
}

/// The first column is vulcl's, and determines the rows.
#[derive(Default)]
pub struct Table {
    pub columns: Vec<Column>,
}

pub fn get_section(name: &str) -> &str {
    name.split('/').next().unwrap_or(name)
}

pub fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

impl Table {
    fn list_names(&self) -> impl Iterator<Item = &str> {
        self.columns[0].outcomes.iter().map(|(name, _)| name.as_str())
    }

    pub fn add_column(&mut self, column: Column) {
        self.columns.push(column);
    }

    pub fn has_vulcl_failure(&self) -> bool {
        self.columns[0].outcomes.iter().any(|(_, outcome)| matches!(outcome, Outcome::Failed(_)))
    }

    pub fn list_sections(&self) -> Vec<&str> {
        let mut sections: Vec<_> = self.list_names().map(get_section).collect();
        sections.dedup();
        sections
    }

    fn compute_ratio(&self, peer: &Column, name: &str) -> Option<f64> {
        match (self.columns[0].get_outcome(name), peer.get_outcome(name)) {
            (Outcome::Measured(vulcl), Outcome::Measured(peer)) => {
                Some(peer.seconds / vulcl.seconds)
            }
            _ => None,
        }
    }

    /// The ratios of the benchmarks that both ran, in one section or in all.
    pub fn compute_ratios(&self, peer: &Column, section: Option<&str>) -> Vec<f64> {
        let is_selected = |name: &&str| section.is_none_or(|section| section == get_section(name));
        self.list_names()
            .filter(is_selected)
            .filter_map(|name| self.compute_ratio(peer, name))
            .collect()
    }

    fn write_rows(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (vulcl, peers) = (&self.columns[0], &self.columns[1..]);
        write!(f, "\n| Row | {} |", vulcl.identity.platform)?;
        for peer in peers {
            write!(f, " {} | Ratio |", peer.identity.platform)?;
        }
        writeln!(f, "\n|---|--:|{}", "--:|--:|".repeat(peers.len()))?;
        for (name, outcome) in &vulcl.outcomes {
            write!(f, "| {name} | {outcome} |")?;
            for peer in peers {
                let ratio = self.compute_ratio(peer, name).map(format_number).unwrap_or_default();
                write!(f, " {} | {ratio} |", peer.get_outcome(name))?;
            }
            writeln!(f)?;
        }
        Ok(())
    }

    fn write_means(&self, f: &mut fmt::Formatter, peer: &Column) -> fmt::Result {
        let name = &peer.identity.platform;
        writeln!(f, "\n| Beside {name} | Rows | Geometric mean | Lowest |\n|---|--:|--:|--:|")?;
        for section in self.list_sections().into_iter().map(Some).chain([None]) {
            let ratios = self.compute_ratios(peer, section);
            if let Some(lowest) = ratios.iter().copied().reduce(f64::min) {
                let (mean, lowest) =
                    (format_number(geometric_mean(&ratios)), format_number(lowest));
                let title = section.unwrap_or("All rows");
                writeln!(f, "| {title} | {} | {mean} | {lowest} |", ratios.len())?;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for Column { identity: Identity { platform, device, driver, .. }, .. } in &self.columns {
            writeln!(f, "- {platform}: {device}, driver {driver}")?;
        }
        self.write_rows(f)?;
        self.columns[1..].iter().try_for_each(|peer| self.write_means(f, peer))
    }
}

/// Three significant digits, or two decimals below 1.
pub fn format_number(value: f64) -> String {
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$}")
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let measurement = match self {
            Self::Measured(measurement) => measurement,
            Self::Unsupported => return write!(f, "n/a"),
            Self::Failed(_) => return write!(f, "failed"),
        };
        let (scale, unit) = match measurement.seconds {
            1.0.. => (1.0, "s"),
            1e-3.. => (1e3, "ms"),
            _ => (1e6, "µs"),
        };
        write!(f, "{} {unit}", format_number(measurement.seconds * scale))?;
        if measurement.note.is_empty() { Ok(()) } else { write!(f, " ({})", measurement.note) }
    }
}
