//! Cuts the candidates down to spans that fit the budget together.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use omh_validator::{Redactor, redact};

use super::corpus::Corpus;
use super::outline;
use super::search::Candidate;
use crate::{Item, Span, tokens};

/// In characters.
const LONGEST_LINE: usize = 200;
/// The lines shown around a match, where there is room.
const BEFORE: usize = 6;
const AFTER: usize = 24;
/// In tokens: a file's share has room for one more place that is pointed at with each of these.
const PLACE: usize = 150;

/// How many files share a budget: a small one still goes to several.
pub(super) fn room_for(budget: usize) -> usize {
    (budget / 50).clamp(1, 10).max(budget / 800).min(40)
}

/// The tokens that the candidate at this rank asks for. Pointed lines get more in a better file.
pub(super) fn claim(candidate: &Candidate, rank: usize, budget: usize) -> f64 {
    let is_pointed = !candidate.lines.is_empty() || candidate.passages.is_empty();
    let pointed = if is_pointed { 0.6 * budget as f64 / (rank as f64 + 3.0) } else { 0.0 };
    pointed + candidate.passages.iter().map(|passage| passage.cost as f64).sum::<f64>()
}

pub(super) fn pack(corpus: &Corpus, candidates: &[Candidate], budget: usize) -> Vec<Item> {
    // Each gets in proportion to its claim, and passes on what it does not use.
    let share = |rank: usize| claim(&candidates[rank], rank, budget);
    let mut left = budget;
    let mut items = Vec::new();
    for (rank, candidate) in candidates.iter().enumerate() {
        let shares: f64 = (rank..candidates.len()).map(share).sum();
        let allowance = ((left as f64 * share(rank) / shares) as usize).min(left);
        let path = corpus.path(candidate.file).to_owned();
        let mut item = Item {
            path,
            spans: Vec::new(),
            reason: candidate.reason.clone(),
            score: candidate.score,
        };
        let Some(most) = left.checked_sub(item.tokens()) else { continue };
        item.spans = spans(candidate, allowance.saturating_sub(item.tokens()), most);
        if !item.spans.is_empty() {
            left -= item.tokens();
            items.push(item);
        }
    }
    items
}

/// Takes the first line out of `most`, and the others out of `allowance`.
fn spans(candidate: &Candidate, allowance: usize, most: usize) -> Vec<Span> {
    let mut page = Page::new(&candidate.text, allowance.saturating_mul(3).clamp(60, LONGEST_LINE));
    let pointed = candidate.lines.iter().filter(|lines| lines.start < page.lines.len());
    let pointed = pointed.take(1 + allowance / PLACE).map(|lines| {
        // A whole definition needs only the comment above it.
        let reach =
            if lines.len() > 1 { page.with_comment(lines) } else { page.block(lines.start) };
        (lines.clone(), reach)
    });
    let passages = candidate.passages.iter().map(|it| (it.center..it.center + 1, it.lines.clone()));
    let mut wanted: Vec<_> = pointed.chain(passages).collect();
    if wanted.is_empty() {
        let first = page.lines.iter().position(|line| !line.trim().is_empty());
        wanted.extend(first.map(|at| (at..at + 1, page.block(at))));
    }
    if !wanted.first().is_some_and(|(first, _)| page.take(first.start, most)) {
        return Vec::new();
    }
    let mut growing = Vec::new();
    for (lines, reach) in wanted {
        let end = lines.clone().find(|&line| !page.take(line, allowance)).unwrap_or(lines.end);
        if end > lines.start {
            growing.push((lines.start..end, reach));
        }
    }
    for step in 0..AFTER + BEFORE {
        for (lines, reach) in &mut growing {
            let is_up = step % 3 == 1 || lines.end >= reach.end;
            if is_up && lines.start > reach.start && page.take(lines.start - 1, allowance) {
                lines.start -= 1;
            } else if lines.end < reach.end && page.take(lines.end, allowance) {
                lines.end += 1;
            }
        }
    }
    page.into_spans()
}

/// A file's lines, and those of them that were taken.
struct Page<'a> {
    lines: Vec<Cow<'a, str>>,
    taken: BTreeMap<usize, String>,
    cost: usize,
    /// Where a line is cut, in characters.
    width: usize,
}

impl<'a> Page<'a> {
    fn new(text: &'a str, width: usize) -> Self {
        // A line from the middle of a key looks like nothing by itself.
        let mut redactor = text.contains("PRIVATE KEY").then(Redactor::new);
        let lines =
            text.lines().map(|line| redactor.as_mut().map_or(line.into(), |all| all.line(line)));
        Self { lines: lines.collect(), taken: BTreeMap::new(), cost: 0, width }
    }

    /// Whether the line is taken, without the cost going past the limit.
    fn take(&mut self, at: usize, limit: usize) -> bool {
        if self.taken.contains_key(&at) {
            return true;
        }
        let Some(line) = self.lines.get(at) else { return false };
        let line = redact(line.trim_end());
        let line = match line.char_indices().nth(self.width) {
            Some((cut, _)) => format!("{}…\n", &line[..cut]),
            None => format!("{line}\n"),
        };
        let cost = self.cost + tokens(&line);
        if cost <= limit {
            self.cost = cost;
            self.taken.insert(at, line);
        }
        cost <= limit
    }

    fn with_comment(&self, lines: &Range<usize>) -> Range<usize> {
        let is_comment = |at: &usize| outline::is_comment(&self.lines[*at]);
        (0..lines.start).rev().take_while(is_comment).last().unwrap_or(lines.start)..lines.end
    }

    /// The lines around this one, up to where the next outermost block starts after an empty line.
    fn block(&self, at: usize) -> Range<usize> {
        let starts_block = |line: &usize| {
            self.lines[*line].starts_with(|c: char| !c.is_whitespace())
                && (*line == 0 || self.lines[line - 1].trim().is_empty())
        };
        let (first, last) = (at.saturating_sub(BEFORE), (at + AFTER).min(self.lines.len()));
        (first..=at).rev().find(starts_block).unwrap_or(first)
            ..(at + BEFORE..last).find(starts_block).unwrap_or(last)
    }

    fn into_spans(self) -> Vec<Span> {
        let taken: Vec<_> = self.taken.into_iter().collect();
        let runs = taken.chunk_by(|line, next| line.0 + 1 == next.0).filter_map(|run| {
            let has_text = |line: &(usize, String)| line.1 != "\n";
            let run = &run[run.iter().position(has_text)?..=run.iter().rposition(has_text)?];
            let mut text: String = run.iter().map(|line| line.1.as_str()).collect();
            text.pop();
            Some(Span { start: run[0].0 + 1, end: run[0].0 + run.len(), text })
        });
        runs.collect()
    }
}
