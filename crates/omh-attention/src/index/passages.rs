//! Reads a candidate, to see whether the question's words stand together in it, and where.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::question::Question;
use super::rank::saturate;
use super::words::{Form, Splitter};

/// What neighbouring words and the best passage add, where filling the text with a term adds 1.
const FOR_PAIRS: f32 = 0.3;
const FOR_PASSAGE: f32 = 0.4;
/// How many lines make a passage.
const WINDOW: usize = 12;
const MOST_PASSAGES: usize = 6;
const MOST_SHOWN_TERMS: usize = 4;

/// What a closer look at one file found.
#[derive(Default)]
pub(super) struct Reading {
    /// Adds to the file's score from the index.
    pub(super) score: f32,
    /// The lines that match best, best first, counted from 0.
    pub(super) lines: Vec<Range<usize>>,
    /// The weightiest terms found.
    pub(super) terms: Vec<String>,
}

pub(super) fn read(text: &str, question: &Question, rarity: &[f32]) -> Reading {
    let worth = |term: usize| question.terms[term].weight * rarity[term];
    let mut splitter = Splitter::default();
    let (mut hits, mut pairs) = (Vec::new(), FxHashMap::<_, f32>::default());
    let mut previous = None;
    for (line, text) in text.lines().enumerate() {
        splitter.each(text, |term, form| {
            let term = question.numbers.get(term).copied();
            if form == Form::Word {
                let pair = std::mem::replace(&mut previous, term).zip(term);
                if let Some(pair) = pair.filter(|pair| question.pairs.contains_key(pair)) {
                    *pairs.entry(pair).or_default() += 1.0;
                }
            }
            hits.extend(term.filter(|&term| worth(term) > 0.0).map(|term| (line, term)));
        });
    }

    let paired = pairs.iter().map(|(pair, &count)| {
        question.pairs[pair] * (rarity[pair.0] + rarity[pair.1]) / 2.0 * saturate(count, 1.0)
    });
    let paired: f32 = paired.sum();

    // The score of the window that ends at each hit.
    let (mut counts, mut score, mut first) = (vec![0.0; rarity.len()], 0.0, 0);

    let mut count = |term: usize, step: f32| {
        counts[term] += step;
        worth(term) * (saturate(counts[term], 0.5) - saturate(counts[term] - step, 0.5))
    };
    let mut windows = Vec::with_capacity(hits.len());
    for (last, &(line, term)) in hits.iter().enumerate() {
        score += count(term, 1.0);
        while hits[first].0 + WINDOW <= line {
            score += count(hits[first].1, -1.0);
            first += 1;
        }
        windows.push((score, first..last + 1));
    }
    let mut lines: Vec<Range<usize>> = Vec::new();
    let mut best = 0.0;
    while let Some((score, inside)) =
        windows.iter().rev().max_by(|a, b| a.0.total_cmp(&b.0)).cloned()
    {
        best = score.max(best);
        if score < best / 2.0 || lines.len() == MOST_PASSAGES {
            break;
        }
        let weight = |line: &&[(usize, usize)]| {
            let distinct =
                line.iter().enumerate().take(64).filter(|(at, hit)| !line[..*at].contains(hit));
            distinct.map(|(_, hit)| worth(hit.1)).sum::<f32>()
        };
        let each = hits[inside.clone()].chunk_by(|a, b| a.0 == b.0).rev();
        let center = each.max_by(|a, b| weight(a).total_cmp(&weight(b)));
        lines.extend(center.map(|hits| hits[0].0..hits[0].0 + 1));
        windows.retain(|(_, other)| other.end <= inside.start || other.start >= inside.end);
    }

    let mut found = vec![false; rarity.len()];
    hits.iter().for_each(|hit| found[hit.1] = true);
    let mut terms: Vec<_> = (0..found.len()).filter(|&term| found[term]).collect();
    terms.sort_by(|&one, &other| worth(other).total_cmp(&worth(one)));
    let terms = terms.iter().take(MOST_SHOWN_TERMS).map(|&term| question.terms[term].text.clone());
    Reading { score: FOR_PAIRS * paired + FOR_PASSAGE * best, lines, terms: terms.collect() }
}
