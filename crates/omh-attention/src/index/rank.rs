//! Ranks every file of a tree from the index and the paths alone.

use rustc_hash::FxHashMap;

use super::corpus::Corpus;
use super::paths::{self, Kind};
use super::postings::Field;
use super::question::{Place, Question};
use super::words::{self, Form, Splitter};
use super::{Fault, tune};

/// What the index knows of each file's fit to a question.
pub(super) struct Ranking {
    /// For each file, before its [`prior`].
    pub(super) scores: Vec<f32>,
    /// How rare each term of the question is in this tree.
    pub(super) rarity: Vec<f32>,
    /// The files that the question names, with the lines that it points at.
    pub(super) named: FxHashMap<usize, Vec<usize>>,
    /// The files that seem to declare one of the question's names, with the name's position.
    pub(super) declaring: FxHashMap<usize, Vec<usize>>,
}

impl Ranking {
    pub(super) fn new(corpus: &Corpus, question: &Question) -> Result<Self, Fault> {
        let mut ranking = Self {
            scores: vec![0.0; corpus.files.len()],
            rarity: Vec::new(),
            named: FxHashMap::default(),
            declaring: FxHashMap::default(),
        };
        ranking.add_contents(corpus, question)?;
        ranking.add_declarations(corpus, question)?;
        ranking.add_paths(corpus, question);
        ranking.add_places(corpus, question);
        Ok(ranking)
    }

    /// BM25, saturating slowly: a file that keeps using a word is about it.
    fn add_contents(&mut self, corpus: &Corpus, question: &Question) -> Result<(), Fault> {
        let files = corpus.files.len();
        let mean =
            corpus.lengths.iter().map(|&length| f64::from(length)).sum::<f64>() / files as f64;
        let (k1, b) = (tune("K1", 3.0), tune("B", 0.5));
        let (wd, kd) = (tune("DEF", 0.3), tune("KD", 1.0));
        let damping =
            |file: usize| 1.0 - b + b * corpus.lengths[file] as f32 / (mean as f32).max(1.0);
        for term in &question.terms {
            if term.weight == 0.0 {
                self.rarity.push(0.0);
                continue;
            }
            let holders = corpus.holders(Field::Text, &term.text)?;
            let rarity = rarity(holders.len(), files);
            self.rarity.push(rarity);
            if holders.is_empty() {
                continue;
            }
            for (file, count) in holders {
                self.scores[file] +=
                    term.weight * rarity * saturate(count as f32, k1 * damping(file));
            }
            for (file, count) in corpus.holders(Field::Declared, &term.text)? {
                self.scores[file] += wd * term.weight * rarity * saturate(count as f32, kd);
            }
        }
        Ok(())
    }

    fn add_declarations(&mut self, corpus: &Corpus, question: &Question) -> Result<(), Fault> {
        for (number, name) in question.names.iter().enumerate() {
            let holders = corpus.holders(Field::Declared, &words::whole(&name.text))?;
            let worth = name.weight * rarity(holders.len(), corpus.files.len())
                / (holders.len() as f32).sqrt();
            let worth = worth * tune("SYM", 0.3);
            for (file, _) in holders {
                self.scores[file] += worth;
                self.declaring.entry(file).or_default().push(number);
            }
        }
        Ok(())
    }

    /// A term counts in a folder's name, more in the file's own, and most when it is all of that.
    fn add_paths(&mut self, corpus: &Corpus, question: &Question) {
        let mut splitter = Splitter::default();
        let mut hits = Vec::new();
        let mut holders = vec![0; question.terms.len()];
        let (mut folder, mut in_folder) = ("", Vec::new());
        let number = |term: &str| question.numbers.get(term).copied();
        let (wf, wn, wa) = (tune("FOLDER", 0.2), tune("NAME", 0.3), tune("ALL", 0.3));
        for (file, path) in corpus.files.iter().map(|file| paths::module(&file.path)).enumerate() {
            if paths::folder(path) != folder {
                folder = paths::folder(path);
                in_folder.clear();
                splitter.each(folder, |term, _| in_folder.extend(number(term)));
                in_folder.sort_unstable();
                in_folder.dedup();
            }
            let (first, mut words, mut matched) = (hits.len(), 0.0, 0.0);
            splitter.each(paths::name(path), |term, form| {
                let is_word = f32::from(form == Form::Word);
                words += is_word;
                if let Some(term) = number(term) {
                    matched += is_word;
                    hits.push((file, term, 0.0));
                }
            });
            let share = matched / f32::max(words, 1.0);
            hits[first..].iter_mut().for_each(|hit| hit.2 = wn + wa * share * share);
            for &term in &in_folder {
                if !hits[first..].iter().any(|hit| hit.1 == term) {
                    hits.push((file, term, wf));
                }
            }
            hits[first..].iter().for_each(|hit| holders[hit.1] += 1);
        }
        let mix = tune("MIX", 0.5);
        for (file, term, weight) in hits {
            let rarity =
                mix * rarity(holders[term], corpus.files.len()) + (1.0 - mix) * self.rarity[term];
            self.scores[file] += weight * question.terms[term].weight * rarity;
        }
    }

    fn add_places(&mut self, corpus: &Corpus, question: &Question) {
        let best = self.scores.iter().copied().fold(1.0, f32::max);
        for place in &question.places {
            let files = named_by(corpus, place);
            for &file in files.iter().filter(|_| files.len() <= 4) {
                if !self.named.contains_key(&file) {
                    let weight = if place.line.is_some() { 1.0 } else { place.weight.sqrt() };
                    self.scores[file] += tune("PLACE", 0.5) * best * weight / files.len() as f32;
                }
                self.named.entry(file).or_default().extend(place.line);
            }
        }
    }

    /// The files that scored, best first, with their priors applied.
    pub(super) fn best(
        &self,
        corpus: &Corpus,
        question: &Question,
        count: usize,
    ) -> Vec<(usize, f32)> {
        let mut order: Vec<_> =
            self.scores.iter().copied().enumerate().filter(|one| one.1 > 0.0).collect();
        order.sort_by(|one, other| other.1.total_cmp(&one.1));
        let mut best: Vec<(usize, f32)> = Vec::new();
        for (file, score) in order {
            // No prior is above 1, so nothing further down can get in.
            if best.len() == count && best.last().is_some_and(|last| last.1 >= score) {
                break;
            }
            let score = score * self.prior(corpus, question, file);
            best.insert(best.partition_point(|one| one.1 >= score), (file, score));
            best.truncate(count);
        }
        best
    }

    /// How likely the file is to be wanted, whatever the words. At most 1.
    pub(super) fn prior(&self, corpus: &Corpus, question: &Question, file: usize) -> f32 {
        let kind = match (Kind::of(corpus.path(file)), question.intent.kind) {
            (kind, Some(wanted)) if kind == wanted => 1.0,
            (Kind::Source, None) => 1.0,
            (Kind::Source, Some(_)) => tune("ASKED", 0.6),
            _ if self.named.contains_key(&file) => tune("NAMED", 0.7),
            (Kind::Data, _) => tune("DATA", 0.4),
            _ => tune("TEST", 0.3),
        };
        // More code is more places for a change to fall.
        kind * ((corpus.lengths[file] as f32 + 50.0) / 20_000.0).min(1.0).powf(tune("SIZE", 0.03))
    }
}

/// The files that a path or a dotted module name can mean.
pub(super) fn named_by(corpus: &Corpus, place: &Place) -> Vec<usize> {
    let all = || corpus.files.iter().map(|file| file.path.as_str()).enumerate();
    if let Some(file) = corpus.find(&place.path) {
        return vec![file];
    }
    // A trace gives paths from the root of the machine, and a person often only their ends.
    let mut tails = place.path.match_indices('/').map(|(at, _)| &place.path[at + 1..]);
    if let Some(file) = tails.find_map(|tail| corpus.find(tail)) {
        return vec![file];
    }
    let files: Vec<_> = all()
        .filter(|(_, path)| paths::ends_with(path, &place.path))
        .map(|(file, _)| file)
        .collect();
    if !files.is_empty() {
        return files;
    }
    let module = place.path.replace('.', "/");
    let outer = paths::folder(&module);
    for module in [&module, outer].into_iter().filter(|module| module.contains('/')) {
        let last = paths::name(module);
        let fits = |(_, path): &(usize, &str)| {
            path.contains(last) && paths::ends_with(paths::module(path), module)
        };
        let files: Vec<_> = all().filter(fits).map(|(file, _)| file).collect();
        if !files.is_empty() {
            return files;
        }
    }
    Vec::new()
}

/// Inverse document frequency.
pub(super) fn rarity(holders: usize, files: usize) -> f32 {
    (1.0 + (files.saturating_sub(holders) as f32 + 0.5) / (holders as f32 + 0.5)).ln()
}

/// Rises from 0 toward 1, and is halfway there at `half`.
pub(super) fn saturate(count: f32, half: f32) -> f32 {
    count / (count + half)
}
