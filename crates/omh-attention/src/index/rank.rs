//! Ranks every file of a tree from the index and the paths alone.

use rustc_hash::FxHashMap;

use super::corpus::Corpus;
use super::document::Field;
use super::fault::Fault;
use super::paths::{self, Kind};
use super::question::{FileMention, Question};
use super::words::{self, Form, Splitter};

/// BM25's saturation, and how much it discounts a long file.
const K1: f32 = 3.0;
const B: f32 = 0.5;
/// What a file that is no source counts for in the statistics.
const OTHER_SHARE: f32 = 0.2;
/// What a term adds in each place, where filling the text with it adds 1.
const IN_DECLARATION: f32 = 0.45;
const IN_NAME: f32 = 0.3;
const IN_FOLDER: f32 = 0.5;
const AS_SYMBOL: f32 = 0.7;
/// Multiplies a match in the path when the term is the query's label.
const AS_LABEL: f32 = 2.0;
/// The share of the best score that a file gains by being named.
const FOR_NAMING: f32 = 0.5;
/// The priors of files that are no source and of no kind that was asked for.
const NAMED_PRIOR: f32 = 0.7;
const DATA_PRIOR: f32 = 0.4;
const OTHER_PRIOR: f32 = 0.3;
/// The prior grows with this power of a file's length.
const SIZE_POWER: f32 = 0.06;

/// What the index knows of each file's fit to a question.
pub(super) struct Ranking {
    /// For each file, before its [`prior`].
    pub(super) scores: Vec<f32>,
    /// How rare each term of the question is in this tree.
    pub(super) rarity: Vec<f32>,
    /// The files that the question names, with the lines that it points at.
    pub(super) named: FxHashMap<usize, Vec<usize>>,
    /// What the weightiest term of the question is worth, whether or not the tree has it.
    pub(super) unit: f32,
}

impl Ranking {
    pub(super) fn new(corpus: &Corpus, question: &Question) -> Result<Self, Fault> {
        let mut ranking = Self {
            scores: vec![0.0; corpus.files.len()],
            rarity: Vec::new(),
            named: FxHashMap::default(),
            unit: f32::MIN_POSITIVE,
        };
        ranking.add_contents(corpus, question)?;
        ranking.add_declarations(corpus, question)?;
        ranking.add_paths(corpus, question);
        ranking.add_places(corpus, question);
        Ok(ranking)
    }

    /// BM25, saturating slowly: a file that keeps using a word is about it.
    fn add_contents(&mut self, corpus: &Corpus, question: &Question) -> Result<(), Fault> {
        // Rarity and length are judged mostly among sources, however many fixtures there are.
        let shares: Vec<f32> = corpus
            .kinds
            .iter()
            .map(|&kind| if kind == Kind::Source { 1.0 } else { OTHER_SHARE })
            .collect();
        let files: f32 = shares.iter().sum();
        let words: f32 =
            shares.iter().zip(&corpus.lengths).map(|(share, &length)| share * length as f32).sum();

        let mean = (words / files).max(1.0);
        let damping = |file: usize| 1.0 - B + B * corpus.lengths[file] as f32 / mean;
        for (number, term) in question.terms.iter().enumerate() {
            if term.weight == 0.0 {
                self.rarity.push(0.0);
                continue;
            }
            let holders = corpus.holders(Field::Text, &term.text)?;
            let mut rarity = rarity(holders.iter().map(|&(file, _)| shares[file]).sum(), files);
            // An odd form of a common word says no more than the word.
            if let Some((_, word)) = question.relatives.iter().find(|(one, _)| *one == number) {
                rarity = rarity.min(self.rarity[*word]);
            }
            self.rarity.push(rarity);
            self.unit = self.unit.max(term.weight * rarity);
            if holders.is_empty() {
                continue;
            }
            for (file, count) in holders {
                self.scores[file] +=
                    term.weight * rarity * saturate(count as f32, K1 * damping(file));
            }
            for (file, count) in corpus.holders(Field::Declared, &term.text)? {
                self.scores[file] +=
                    IN_DECLARATION * term.weight * rarity * saturate(count as f32, 1.0);
            }
        }
        Ok(())
    }

    fn add_declarations(&mut self, corpus: &Corpus, question: &Question) -> Result<(), Fault> {
        for name in &question.names {
            let holders = corpus.holders(Field::Declared, &words::whole(&name.text))?;
            let worth = name.weight * rarity(holders.len() as f32, corpus.files.len() as f32)
                / (holders.len() as f32).sqrt();
            let worth = worth * AS_SYMBOL;
            for (file, _) in holders {
                self.scores[file] += worth;
            }
        }
        Ok(())
    }

    /// A term counts in a folder's name or the file's own, and most when it is all of that.
    fn add_paths(&mut self, corpus: &Corpus, question: &Question) {
        let mut splitter = Splitter::default();
        let mut hits = Vec::new();
        let (mut folder, mut in_folder) = ("", Vec::new());
        let number = |term: &str| question.numbers.get(term).copied();
        for (file, path) in corpus.files.iter().map(|file| paths::module(&file.path)).enumerate() {
            if paths::folder(path) != folder {
                folder = paths::folder(path);
                in_folder.clear();
                splitter.each(folder, |term, _| in_folder.extend(number(term)));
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
            hits[first..].iter_mut().for_each(|hit| hit.2 = IN_NAME * (1.0 + share * share));
            for &term in &in_folder {
                if !hits[first..].iter().any(|hit| hit.1 == term) {
                    hits.push((file, term, IN_FOLDER));
                }
            }
        }
        let mut holders = vec![0.0; question.terms.len()];
        hits.iter().for_each(|hit| holders[hit.1] += 1.0);
        for (file, term, weight) in hits {
            let rarity =
                rarity(holders[term], corpus.files.len() as f32).midpoint(self.rarity[term]);
            let scope = if question.scope.contains(&term) { AS_LABEL } else { 1.0 };
            self.scores[file] += weight * scope * question.terms[term].weight * rarity;
        }
    }

    fn add_places(&mut self, corpus: &Corpus, question: &Question) {
        let best = self.scores.iter().copied().fold(1.0, f32::max);
        for mention in &question.mentions {
            let files = named_by(corpus, mention);
            for &file in files.iter().filter(|_| files.len() <= 4) {
                if !self.named.contains_key(&file) {
                    let weight = if mention.line.is_some() { 1.0 } else { mention.weight.sqrt() };
                    self.scores[file] += FOR_NAMING * best * weight / files.len() as f32;
                }
                self.named.entry(file).or_default().extend(mention.line);
            }
        }
    }

    /// The files that score best once their priors are applied.
    pub(super) fn best(
        &self,
        corpus: &Corpus,
        question: &Question,
        count: usize,
        admits: impl Fn(usize) -> bool,
    ) -> Vec<usize> {
        let files = (0..self.scores.len()).filter(|&file| admits(file) && self.scores[file] > 0.0);
        let mut best: Vec<_> = files
            .map(|file| (file, self.scores[file] * self.prior(corpus, question, file)))
            .collect();
        best.sort_by(|one, other| other.1.total_cmp(&one.1));
        best.into_iter().take(count).map(|(file, _)| file).collect()
    }

    /// How likely the file is to be wanted, whatever the words. At most 1.
    pub(super) fn prior(&self, corpus: &Corpus, question: &Question, file: usize) -> f32 {
        let kind = match (corpus.kinds[file], question.intent.kind) {
            (kind, Some(wanted)) if kind == wanted => 1.0,
            (Kind::Source, _) => 1.0,
            _ if self.named.contains_key(&file) => NAMED_PRIOR,
            (Kind::Data, _) => DATA_PRIOR,
            _ => OTHER_PRIOR,
        };
        // More code is more places for a change to fall.
        kind * ((corpus.lengths[file] as f32 + 50.0) / 20_000.0).min(1.0).powf(SIZE_POWER)
    }
}

/// The files that a path or a dotted module name can mean.
pub(super) fn named_by(corpus: &Corpus, mention: &FileMention) -> Vec<usize> {
    let all = || corpus.files.iter().map(|file| file.path.as_str()).enumerate();
    if let Some(file) = corpus.find(&mention.path) {
        return vec![file];
    }
    // A trace gives paths from the root of the machine, and a person often only their ends.
    let mut tails = mention.path.match_indices('/').map(|(at, _)| &mention.path[at + 1..]);
    if let Some(file) = tails.find_map(|tail| corpus.find(tail)) {
        return vec![file];
    }
    let files: Vec<_> = all()
        .filter(|(_, path)| paths::ends_with(path, &mention.path))
        .map(|(file, _)| file)
        .collect();
    if !files.is_empty() {
        return files;
    }
    let module = mention.path.replace('.', "/");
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
fn rarity(holders: f32, files: f32) -> f32 {
    (1.0 + ((files - holders).max(0.0) + 0.5) / (holders + 0.5)).ln()
}

/// Rises from 0 toward 1, and is halfway there at `half`.
pub(super) fn saturate(count: f32, half: f32) -> f32 {
    count / (count + half)
}
