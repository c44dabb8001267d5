//! Ranked search, and the definitions of the symbols that a question names.

use std::ops::Range;

use omh_core::globs::Globs;
use rustc_hash::FxHashSet;

use super::corpus::Corpus;
use super::document::Field;
use super::fault::Fault;
use super::passages::Passage;
use super::paths::Kind;
use super::question::Question;
use super::rank::Ranking;
use super::words::{self, in_name};
use super::{declarations, parallel, passages, syntax};
use crate::Query;

/// How many of the best files are read for a closer look.
const READ: usize = 16;
/// How many files of the kind that was asked for lead the answer.
const ASKED_FOR: usize = 2;
/// In search of a definition, this many files are looked at and this many parsed.
const SCANNED_FILES: usize = 100;
const PARSED_FILES: usize = 8;
/// Past this much text, parsing goes on only for a first definition that the index promised.
const PARSED_BYTES: usize = 96 << 10;

/// A file that answers the question, with the lines to show.
pub(super) struct Candidate {
    pub(super) file: usize,
    pub(super) text: String,
    pub(super) score: f32,
    pub(super) reason: String,
    /// What the question or its strategy points at. Best first, counted from 0.
    pub(super) lines: Vec<Range<usize>>,
    /// Shown after those lines, best first.
    pub(super) passages: Vec<Passage>,
}

impl Candidate {
    /// Puts these lines before those that it had.
    pub(super) fn lead_with(&mut self, lines: impl IntoIterator<Item = Range<usize>>) {
        self.lines.splice(..0, lines);
    }
}

/// One question about one tree.
pub(super) struct Search<'a> {
    pub(super) corpus: &'a Corpus,
    pub(super) query: &'a Query,
    pub(super) question: &'a Question,
    pub(super) owned: Globs,
    pub(super) ranking: Ranking,
    /// How many files the budget has room for.
    pub(super) wanted: usize,
}

impl Search<'_> {
    pub(super) fn owns(&self, file: usize) -> bool {
        self.owned.is_empty() || self.owned.covers(self.corpus.path(file))
    }

    /// The files that match best, read to see where.
    pub(super) fn ranked(&self) -> Vec<Candidate> {
        let count = self.wanted.max(READ);
        let mut best = self.ranking.best(self.corpus, self.question, count, |file| self.owns(file));
        let is_asked = |file: usize| {
            Some(self.corpus.kinds[file]) == self.question.intent.kind && self.owns(file)
        };
        best.extend(self.ranking.best(self.corpus, self.question, ASKED_FOR, is_asked));
        best.sort_unstable();
        best.dedup();
        let mut candidates = parallel::map(&best, |&file| self.read(file));
        sort(&mut candidates);
        // Where tests or docs are asked for, the best of them come before the code they are about.
        let mut asked = candidates.iter().filter(|one| is_asked(one.file));
        let Some(top) = asked.next().map(|best| best.score) else { return candidates };
        let leads = |one: &mut Candidate| is_asked(one.file) && one.score > top / 2.0;
        let leaders = candidates.extract_if(.., leads).take(ASKED_FOR).collect();
        lead(leaders, candidates)
    }

    pub(super) fn read(&self, file: usize) -> Candidate {
        let Self { corpus, question, ranking, .. } = self;
        let text = corpus.text(file);
        let reading = passages::read(&text, question, ranking);
        let score = (ranking.scores[file] + reading.score) * ranking.prior(corpus, question, file);
        let mut reason = match reading.terms.as_slice() {
            [] => "its path matches".to_owned(),
            terms => format!("matches {}", terms.join(", ")),
        };
        let (mut lines, passages) = (Vec::new(), reading.passages);
        let name = passages.first().and_then(|best| best.name.as_ref());
        if let Some(name) = name.filter(|name| question.names.iter().any(|one| one.text == **name))
        {
            reason = format!("declares `{name}`; {reason}");
        }
        if let Some(pointed) = ranking.named.get(&file) {
            reason = "named in the query".to_owned();
            lines.extend(pointed.iter().map(|&line| line..line + 1));
        }
        Candidate { file, text, score, reason, lines, passages }
    }

    /// The files that define the symbol, best first. `Type::name` and `module.name` prefer the
    /// files that know the part before.
    pub(super) fn definitions(&self, symbol: &str) -> Result<Vec<Candidate>, Fault> {
        let name = last_name(symbol);
        let mut found = self.parse(name, Field::Declared)?;
        if found.is_empty() {
            // The guess at declarations can miss one.
            found = self.parse(name, Field::Text)?;
        }
        sort(&mut found);
        Ok(found)
    }

    /// Parses the best files that have the name in this field.
    fn parse(&self, name: &str, field: Field) -> Result<Vec<Candidate>, Fault> {
        let Self { corpus, question, ranking, .. } = self;
        let holders = corpus.holders(field, &words::whole(name))?;
        let holders: FxHashSet<_> = holders.into_iter().map(|(file, _)| file).collect();
        let is_code =
            |file: usize| !matches!(Kind::of_name(corpus.path(file)), Kind::Doc | Kind::Data);
        let files = ranking
            .best(corpus, question, SCANNED_FILES, |file| holders.contains(&file) && is_code(file));
        // The index cannot tell `max_size` from `MaxSize`.
        let is_exact = |&file: &usize| match field {
            Field::Declared => {
                declarations::guess(corpus.path(file), &corpus.text(file)).any(|one| one == name)
            }
            _ => words::mentions(&corpus.text(file), name),
        };
        let (mut found, mut parsed) = (Vec::new(), 0);
        for file in files.into_iter().filter(is_exact).take(PARSED_FILES) {
            let candidate = self.read(file);
            parsed += candidate.text.len();
            let lines = syntax::definitions(corpus.path(file), &candidate.text, name);
            if !lines.is_empty() {
                let reason = format!("defines `{name}`");
                found.push(Candidate { lines, passages: Vec::new(), reason, ..candidate });
            }
            if parsed > PARSED_BYTES && (!found.is_empty() || matches!(field, Field::Text)) {
                break;
            }
        }
        Ok(found)
    }
}

/// `name` of `a::b::name` or `a.name`.
pub(super) fn last_name(symbol: &str) -> &str {
    symbol.rsplit(|c| !in_name(c) && c != '-').next().unwrap_or(symbol)
}

pub(super) fn sort(candidates: &mut [Candidate]) {
    candidates.sort_by(|one, other| other.score.total_cmp(&one.score));
}

/// The leaders and then the rest, each file once, with scores that keep that order.
pub(super) fn lead(mut leaders: Vec<Candidate>, mut rest: Vec<Candidate>) -> Vec<Candidate> {
    rest.retain(|one| !leaders.iter().any(|leader| leader.file == one.file));
    let floor = rest.first().map_or(0.0, |best| best.score);
    leaders.iter_mut().for_each(|leader| leader.score += floor);
    leaders.append(&mut rest);
    leaders
}
