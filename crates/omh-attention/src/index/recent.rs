//! Ranks the files that changed lately, by their age and by the question's topic if it has one.

use super::history::History;
use super::search::{Candidate, Search};

pub(super) fn changes(search: &Search<'_>) -> Vec<Candidate> {
    let history = History::of(search.corpus);
    let fit = |file: usize| search.ranking.scores[file];
    let best = history.changes.iter().map(|change| fit(change.file)).fold(0.0, f32::max);
    if best == 0.0 && !search.question.intent.topic.is_empty() {
        return Vec::new();
    }
    let scored = history.changes.iter().map(|change| {
        let fit = if best > 0.0 { (fit(change.file) / best).powi(2) } else { 1.0 };
        // The prior only orders the files of one commit.
        let prior = search.ranking.prior(search.corpus, search.question, change.file);
        (change, fit * 4.0 / (5.0 + change.age as f32 - prior))
    });
    let mut scored: Vec<_> = scored.filter(|(_, score)| *score > 0.0).collect();
    scored.sort_by(|one, other| other.1.total_cmp(&one.1));
    let candidates = scored.into_iter().take(search.wanted).map(|(change, score)| {
        let mut candidate =
            Candidate { score, reason: change.reason.clone(), ..search.read(change.file) };
        let lines = history.new_lines(change, &candidate.text);
        let runs = lines.chunk_by(|line, next| line + 3 > *next);
        candidate.lead_with(runs.map(|run| run[0]..run[run.len() - 1] + 1));
        candidate
    });
    candidates.collect()
}
