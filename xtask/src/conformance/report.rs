//! Compares results with the expected ones, and prints what differs and a table of counts.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::runner::{Record, Records};
use super::{Status, Test};

/// The tests that do not pass on a device. A line is `STATUS NAME`, and after `#` the reason.
pub struct ExpectedResults {
    file: PathBuf,
    /// By test name: the status, and the comment.
    entries: BTreeMap<String, (String, String)>,
}

impl ExpectedResults {
    /// With no such file, every test should pass.
    pub fn read(file: PathBuf) -> Result<Self> {
        let text = if file.exists() { fs::read_to_string(&file)? } else { String::new() };
        let entries = text.lines().filter_map(|line| {
            let (entry, comment) = line.split_at(line.find(" #").unwrap_or(line.len()));
            let (status, name) = entry.trim().split_once(' ')?;
            Some((name.trim().to_owned(), (status.to_owned(), comment.to_owned())))
        });
        Ok(Self { entries: entries.collect(), file })
    }

    fn get_status(&self, name: &str) -> &str {
        self.entries.get(name).map_or(Status::Pass.as_str(), |entry| &entry.0)
    }

    /// Makes `records` the expected results. Unchanged entries keep their reasons.
    pub fn bless(&mut self, records: &Records) -> Result<()> {
        for (name, record) in records {
            if record.status == Status::Pass {
                self.entries.remove(name);
            } else if self.get_status(name) != record.status.as_str() {
                self.entries
                    .insert(name.clone(), (record.status.as_str().to_owned(), String::new()));
            }
        }
        let lines = self
            .entries
            .iter()
            .map(|(name, (status, reason))| format!("{status} {name}{reason}\n"));
        Ok(fs::write(&self.file, String::from_iter(lines))?)
    }
}

/// Fails unless every test ran and gave its expected result.
pub fn print_report(
    tests: &[Test],
    records: &Records,
    expected: &ExpectedResults,
    tail: usize,
) -> Result<()> {
    let differs = |record: &&Record| record.status.as_str() != expected.get_status(&record.name);
    let unexpected: Vec<_> = records.values().filter(differs).collect();
    for status in [Status::Skip, Status::Pass] {
        let records = unexpected.iter().filter(|record| record.status == status);
        let names: Vec<_> = records.map(|record| record.name.as_str()).collect();
        if !names.is_empty() {
            println!("Unexpected {}: {}\n", status.as_str(), names.join(" "));
        }
    }
    for record in unexpected.iter().filter(|record| record.status.is_failure()) {
        println!(
            "{} {} ({:.1}s)",
            record.status.as_str().to_uppercase(),
            record.name,
            record.seconds
        );
        let lines: Vec<_> = record.output.lines().filter(|line| is_informative(line)).collect();
        for line in &lines[lines.len().saturating_sub(tail)..] {
            println!("    {:.200}", line.trim());
        }
    }
    println!("\n| Group | Pass | Skip | Fail | Crash | Timeout | Not run | Seconds |");
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    for group in tests.chunk_by(|a, b| a.group() == b.group()) {
        print_row(group[0].group(), group, records);
    }
    print_row("Total", tests, records);
    let (different, missing) = (unexpected.len(), tests.len() - records.len());
    let file = expected.file.display();
    ensure!(different + missing == 0, "{different} differ from {file}, and {missing} did not run");
    Ok(())
}

/// Excludes the lines that end every failed test.
fn is_informative(line: &str) -> bool {
    let trailers = ["Saving results to", "FAILED ", "PASSED ", "PIGLIT: {\"result\""];
    let is_result = line.ends_with(" FAILED") && line.split(' ').count() == 2;
    !(line.trim().is_empty() || is_result || trailers.iter().any(|start| line.starts_with(start)))
}

fn print_row(title: &str, tests: &[Test], records: &Records) {
    let mut counts = [0; 6];
    let mut seconds = 0.0;
    for record in tests.iter().map(|test| records.get(&test.name)) {
        counts[record.map_or(5, |record| record.status as usize)] += 1;
        seconds += record.map_or(0.0, |record| record.seconds);
    }
    println!("| {title} | {} | {seconds:.0} |", counts.map(|count| count.to_string()).join(" | "));
}
