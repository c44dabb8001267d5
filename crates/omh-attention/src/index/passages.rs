//! Reads a candidate, to see whether the question's words stand together in it, and where.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::outline;
use super::question::Question;
use super::rank::{Ranking, saturate};
use super::words::{Form, Splitter};
use crate::tokens;

/// What neighbouring words and the best window add, where filling the text with a term adds 1.
const FOR_PAIRS: f32 = 0.3;
const FOR_WINDOW: f32 = 0.4;
/// In lines.
const WINDOW: usize = 12;
const MOST_SHOWN_TERMS: usize = 4;

// The odds of a passage were fitted to the lines that real commits changed.
/// The fit of a passage with none of the words, where the weightiest term at its best adds 1.
const BARE_FIT: f32 = 0.2;
const FIT_POWER: f32 = 2.4;
/// The odds grow with this power of the passage's share of its file.
const SHARE_POWER: f32 = 0.6;
/// Multiplies the odds of a definition whose name the question writes as code.
const FOR_NAME: f32 = 1.5;
/// In tokens: what a span's path and reason cost in a prompt.
const HEADING: usize = 20;

/// What a closer look at one file found.
pub(super) struct Reading {
    /// Adds to the file's score from the index.
    pub(super) score: f32,
    /// The whole file, with the best odds for their cost first.
    pub(super) passages: Vec<Passage>,
    /// The weightiest terms found.
    pub(super) terms: Vec<String>,
}

/// Lines that are shown together, counted from 0.
#[derive(Clone)]
pub(super) struct Passage {
    pub(super) lines: Range<usize>,
    /// The line to show if there is room for no more.
    pub(super) center: usize,
    /// The definition that it is part of.
    pub(super) name: Option<String>,
    /// Whether it has anything of the question, in its lines or in that name.
    pub(super) matches: bool,
    /// How likely it is to be wanted, against other passages of files that score the same.
    pub(super) odds: f32,
    /// In tokens.
    pub(super) cost: usize,
}

impl Passage {
    pub(super) fn value(&self) -> f32 {
        self.odds / self.cost as f32
    }
}

/// In tokens.
pub(super) fn cost(lines: &[&str]) -> usize {
    HEADING + lines.iter().map(|line| tokens(line)).sum::<usize>()
}

/// A line, and a term on it: alone, or with the term that stands before it as in the question.
type Hit = (usize, (Option<usize>, usize));

pub(super) fn read(text: &str, question: &Question, ranking: &Ranking) -> Reading {
    let rarity = &ranking.rarity;
    let worth = |(before, term): (Option<usize>, usize)| match before {
        Some(before) => question.pairs[&(before, term)] * rarity[before].midpoint(rarity[term]),
        None => question.terms[term].weight * rarity[term],
    };
    let lines: Vec<_> = text.lines().collect();
    let (mut splitter, mut hits, mut previous) = (Splitter::default(), Vec::<Hit>::new(), None);
    for (line, text) in lines.iter().enumerate() {
        splitter.each(text, |term, form| {
            let term = question.numbers.get(term).copied();
            if form == Form::Word {
                let pair = std::mem::replace(&mut previous, term).zip(term);
                let pair = pair.filter(|pair| question.pairs.contains_key(pair));
                hits.extend(pair.map(|(before, term)| (line, (Some(before), term))));
            }
            hits.extend(term.map(|term| (line, (None, term))));
        });
    }
    hits.retain(|hit| worth(hit.1) > 0.0);

    let (mut terms, pairs): (Vec<_>, Vec<_>) = count(&hits).partition(|(key, _)| key.0.is_none());
    let paired: f32 = pairs.iter().map(|&(pair, count)| worth(pair) * saturate(count, 1.0)).sum();
    terms.sort_by(|one, other| worth(other.0).total_cmp(&worth(one.0)));
    let terms = terms.iter().take(MOST_SHOWN_TERMS).map(|(key, _)| &question.terms[key.1].text);

    let outline = outline::of(&lines);
    let inside = |lines: &Range<usize>| {
        let from = |line: usize| hits.partition_point(|hit| hit.0 < line);
        &hits[from(lines.start)..from(lines.end)]
    };
    // A word that is all over the file says which file, but not where in it.
    let mut holders = FxHashMap::<_, f32>::default();
    for (key, _) in outline.iter().flat_map(|(lines, _)| count(inside(lines))) {
        *holders.entry(key).or_default() += 1.0;
    }
    let all = outline.len() as f32 + 1.0;
    let here = |key| {
        let rarity = (all / holders.get(&key).unwrap_or(&1.0)).ln_1p() / all.ln_1p();
        worth(key) * rarity * if key.0.is_some() { 0.5 } else { 1.0 }
    };
    let fit = |hits: &[Hit]| count(hits).map(|(key, n)| here(key) * saturate(n, 1.0)).sum::<f32>();
    let passages = outline.iter().map(|(part, name)| {
        let (mut words, mut matched, mut named) = (0.0, 0.0, 0.0);
        splitter.each(name.unwrap_or_default(), |term, _| {
            let term = question.numbers.get(term).map_or(0.0, |&term| here((None, term)));
            (words, matched, named) = (words + 1.0, matched + f32::from(term > 0.0), named + term);
        });
        let total = (fit(inside(part)) + named * matched / f32::max(words, 1.0)) / ranking.unit;
        let share = part.len() as f32 / (lines.len() + HEADING) as f32;
        let is_named = question.names.iter().any(|one| Some(one.text.as_str()) == *name);
        let each = inside(part).chunk_by(|one, next| one.0 == next.0).rev();
        let center = each.map(|hits| (hits[0].0, fit(hits))).max_by(|a, b| a.1.total_cmp(&b.1));
        let first = part.clone().find(|&line| !lines[line].trim().is_empty());
        Some(Passage {
            lines: part.clone(),
            center: center.map(|(line, _)| line).or(first)?,
            name: name.map(str::to_owned),
            matches: total > 0.0,
            odds: (BARE_FIT + total).powf(FIT_POWER)
                * share.powf(SHARE_POWER)
                * if is_named { FOR_NAME } else { 1.0 },
            cost: cost(&lines[part.clone()]),
        })
    });
    let mut passages: Vec<_> = passages.flatten().collect();
    passages.sort_by(|one, other| other.value().total_cmp(&one.value()));

    let window = best_window(&hits, rarity.len(), |term| worth((None, term)));
    let score = FOR_PAIRS * paired + FOR_WINDOW * window;
    Reading { score, passages, terms: terms.cloned().collect() }
}

/// Each term or pair once, with how often it occurs.
fn count(hits: &[Hit]) -> impl Iterator<Item = ((Option<usize>, usize), f32)> {
    let mut counts = std::collections::BTreeMap::new();
    hits.iter().for_each(|hit| *counts.entry(hit.1).or_default() += 1.0);
    counts.into_iter()
}

/// The most that the terms within [`WINDOW`] lines of one another are worth.
fn best_window(hits: &[Hit], terms: usize, worth: impl Fn(usize) -> f32) -> f32 {
    let mut counts = vec![0.0; terms];
    let mut count = |&(_, (before, term)): &Hit, step: f32| {
        let step = if before.is_none() { step } else { 0.0 };
        counts[term] += step;
        worth(term) * (saturate(counts[term], 0.5) - saturate(counts[term] - step, 0.5))
    };
    let (mut best, mut score, mut first) = (0.0, 0.0, 0);
    for hit in hits {
        score += count(hit, 1.0);
        while hits[first].0 + WINDOW <= hit.0 {
            score += count(&hits[first], -1.0);
            first += 1;
        }
        best = score.max(best);
    }
    best
}
