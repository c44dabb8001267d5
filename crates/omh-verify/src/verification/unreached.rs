//! Tells the judge which changed lines no test ran.

use std::collections::HashSet;

use super::{Trial, Verification};
use crate::FileChange;
use crate::bar::is_test_path;

const MAX_NOTES: usize = 30;

impl Verification<'_> {
    pub(super) fn note_unreached_lines(&mut self, trials: &[Trial<'_>]) {
        let mut notes = Vec::new();
        for file in self.diff.files.iter().filter(|it| !is_test_path(&it.path)) {
            let reports: Vec<_> =
                trials.iter().filter_map(|it| it.after.unreached.get(&file.path)).collect();
            if reports.is_empty() {
                continue;
            }
            let lines = added_lines(file).filter(|it| it.1.contains(char::is_alphanumeric));
            let lines =
                lines.map(|it| it.0).filter(|line| reports.iter().all(|it| it.contains(line)));
            for stretch in lines.collect::<Vec<_>>().chunk_by(|line, next| line + 1 == *next) {
                let what = match stretch {
                    [_, .., last] => format!("the changed lines from here to line {last}"),
                    _ => "this changed line".to_owned(),
                };
                notes.push(format!(
                    "{}:{}: no test ran {what}, going by the checks' coverage.",
                    file.path, stretch[0]
                ));
            }
        }
        let more = notes.split_off(notes.len().min(MAX_NOTES)).len();
        notes.extend(
            (more > 0).then(|| format!("No test ran {more} more stretches of changed lines.")),
        );
        notes.into_iter().for_each(|it| self.note(it));
    }
}

/// The lines of `file` that it did not have, with their numbers.
pub(super) fn added_lines(file: &FileChange) -> impl Iterator<Item = (usize, &str)> {
    let old: HashSet<_> = file.before().lines().collect();
    (1..).zip(file.after().lines()).filter(move |(_, line)| !old.contains(line))
}
