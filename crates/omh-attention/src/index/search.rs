//! Ranked search, and the definitions of the symbols that a question names.

use std::ops::Range;

use super::corpus::Corpus;
use super::paths::Kind;
use super::question::Question;
use super::rank::Ranking;
use super::words::{self, in_name};
use super::{declarations, parallel, passages, syntax, tune};

/// How much text is parsed for one query, after the first file that defines the symbol.
const PARSED_BYTES: usize = 128 << 10;
/// How many files are parsed in search of a definition.
const PARSED_FILES: usize = 8;

/// A file that answers the question, with the lines to show.
pub(super) struct Candidate {
    pub(super) file: usize,
    pub(super) text: String,
    pub(super) score: f32,
    pub(super) reason: String,
    /// Best first, counted from 0.
    pub(super) lines: Vec<Range<usize>>,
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
    pub(super) question: &'a Question,
    pub(super) ranking: Ranking,
    /// How many files the budget has room for.
    pub(super) wanted: usize,
}

impl Search<'_> {
    /// The files that match best, read to see where.
    pub(super) fn ranked(&self) -> Vec<Candidate> {
        let count = self.wanted.max(tune("READ", 20.0) as usize);
        let best = self.ranking.best(self.corpus, self.question, count);
        let mut candidates = parallel::map(&best, |&(file, _)| self.read(file));
        sort(&mut candidates);
        candidates
    }

    pub(super) fn read(&self, file: usize) -> Candidate {
        let Self { corpus, question, ranking, .. } = self;
        let text = corpus.text(file);
        let reading = passages::read(&text, question, &ranking.rarity);
        let score = (ranking.scores[file] + reading.score) * ranking.prior(corpus, question, file);
        let mut reason = match reading.terms.as_slice() {
            [] => "its path matches".to_owned(),
            terms => format!("matches {}", terms.join(", ")),
        };
        let mut lines = reading.lines;
        let names = ranking.declaring.get(&file).into_iter().flatten();
        let names: Vec<_> = names.map(|&name| question.names[name].text.as_str()).collect();
        let declared = text.lines().enumerate().take(if names.is_empty() { 0 } else { usize::MAX });
        let declared = declared
            .filter(|(_, line)| names.iter().any(|name| line.contains(name)))
            .filter_map(|(at, line)| {
                Some((at, declarations::on_line(line).filter(|name| names.contains(name))?))
            });
        if let Some((at, name)) =
            declared.min_by_key(|(_, name)| names.iter().position(|one| one == name))
        {
            reason = format!("declares `{name}`; {reason}");
            lines.insert(0, at..at + 1);
        }
        if let Some(pointed) = ranking.named.get(&file) {
            reason = "named in the query".to_owned();
            lines.splice(..0, pointed.iter().map(|&line| line..line + 1));
        }
        Candidate { file, text, score, reason, lines }
    }

    /// The files that define the symbol, best first. `Type::name` and `module.name` prefer the
    /// files that know the part before.
    pub(super) fn definitions(&self, symbol: &str) -> Result<Vec<Candidate>, super::Fault> {
        let name = last_name(symbol);
        let holders = |field| self.corpus.holders(field, &words::whole(name));
        let mut files = Vec::new();
        // Those that seem to declare it, and then, in case the guess missed it, those that have it.
        for field in [super::postings::Field::Declared, super::postings::Field::Text] {
            let score = |file| {
                self.ranking.scores[file] * self.ranking.prior(self.corpus, self.question, file)
            };
            let mut more: Vec<_> =
                holders(field)?.into_iter().map(|(file, _)| (file, score(file))).collect();
            more.sort_by(|one, other| other.1.total_cmp(&one.1));
            files.push(more);
        }
        let guessed = |&(file, _): &(usize, f32)| {
            let text = self.corpus.text(file);
            (words::mentions(&text, name)
                && declarations::guess(self.corpus.path(file), &text).any(|one| one == name))
            .then_some(file)
        };
        let likely: Vec<_> =
            files[0].iter().take(200).filter_map(guessed).take(PARSED_FILES).collect();
        let others = files[1].iter().map(|one| one.0).filter(|file| !likely.contains(file));
        let others = others.filter(|&file| Kind::of(self.corpus.path(file)) != Kind::Doc);
        let (mut found, mut parsed) = (Vec::new(), 0);
        for (at, file) in likely.iter().copied().chain(others).take(PARSED_FILES).enumerate() {
            if (parsed > PARSED_BYTES && (!found.is_empty() || at >= likely.len()))
                || (at >= likely.len() && !found.is_empty())
            {
                break;
            }
            let mut candidate = self.read(file);
            parsed += candidate.text.len();
            let lines = syntax::definitions(self.corpus.path(file), &candidate.text, name);
            if !lines.is_empty() {
                candidate.lines = lines;
                candidate.reason = format!("defines `{name}`");
                found.push(candidate);
            }
        }
        sort(&mut found);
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
