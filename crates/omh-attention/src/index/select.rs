//! Chooses what is shown: the lines that a refusal cites, the likeliest passages, and their test.

use super::document::Field;
use super::fault::Fault;
use super::passages::{self, Passage};
use super::paths::{self, Kind};
use super::search::{self, Candidate, Search};
use super::{pack, rank, words};
use crate::Query;

/// The least score of a file, where the question's weightiest term at its best adds 1.
const LEAST_SCORE: f32 = 0.4;
/// The odds of a file's passages grow with this power of its score.
const SCORE_POWER: i32 = 3;
/// The least chance of being wanted for which 100 tokens are spent.
const LEAST_CHANCE: f32 = 0.02;
/// The most lines shown on each side of a cited one.
const AROUND: usize = 8;
/// In tokens.
const LINE: usize = 12;
/// A name that more files declare does not tell which of them a test covers.
const MOST_NAMESAKES: usize = 3;
/// Where other people's code is installed, whose paths can end as the tree's do.
const INSTALLED: &str = "site-packages dist-packages node_modules vendor gems .cargo .rustup rustc";

/// Puts the cited lines before what was found, narrows that to the budget, and adds a test.
pub(super) fn shape(
    search: &Search<'_>,
    mut found: Vec<Candidate>,
) -> Result<Vec<Candidate>, Fault> {
    let query = search.query;
    let mut cited = cited(search);
    let spent = cited.iter().flat_map(|one| &one.passages).map(|one| one.cost).sum();
    // The last eighth is for the test, and for what the estimates miss.
    select(search, &mut found, (query.budget - query.budget / 8).saturating_sub(spent));
    for one in &mut cited {
        let same = found.iter_mut().filter(|other| other.file == one.file);
        one.passages.extend(same.flat_map(|other| other.passages.drain(..)));
    }
    let mut found = search::lead(cited, found);
    let is_task = query.selective || !query.owns.is_empty();
    let test = if is_task { covering(search, &found)? } else { None };
    found.extend(test);
    Ok(found)
}

/// The files that the refusal cites, in its order, each with the lines around those places.
fn cited(search: &Search<'_>) -> Vec<Candidate> {
    let Search { corpus, question, ranking, .. } = search;
    let places = question.cited.iter().filter_map(|place| {
        let is_meant = |&file: &usize| {
            let above = place.path.strip_suffix(corpus.path(file)).unwrap_or_default();
            let above = above.strip_prefix(corpus.tree.to_str().unwrap_or("")).unwrap_or(above);
            paths::name(corpus.path(file)) == paths::name(&place.path)
                && !above.split('/').any(|folder| paths::listed(INSTALLED, folder))
        };
        // A bare name can mean several files.
        let likelihood = |&file: &usize| (search.owns(file), ranking.scores[file].to_bits());
        let file =
            rank::named_by(corpus, place).into_iter().filter(is_meant).max_by_key(likelihood);
        file.zip(place.line)
    });
    let places: Vec<_> = places.collect();
    let around = (search.query.budget / LINE / 3 / places.len().max(1)).min(AROUND);
    let mut cited = Vec::<Candidate>::new();
    for &(file, _) in &places {
        if cited.iter().any(|one| one.file == file) {
            continue;
        }
        let read = search.read(file);
        let text: Vec<_> = read.text.lines().collect();
        let passages = places.iter().filter(|place| place.0 == file && place.1 < text.len());
        let passages = passages.map(|&(_, center)| {
            let lines = center.saturating_sub(around)..text.len().min(center + around + 1);
            let within = read.passages.iter().find(|one| one.lines.contains(&center));
            let (name, cost) =
                (within.and_then(|one| one.name.clone()), passages::cost(&text[lines.clone()]));
            Passage { lines, center, name, matches: true, odds: f32::INFINITY, cost }
        });
        let (passages, reason) = (passages.collect(), "cited in the refusal".to_owned());
        cited.push(Candidate { passages, reason, lines: Vec::new(), score: 0.0, ..read });
    }
    cited.retain(|one| !one.passages.is_empty());
    cited
}

/// Keeps the passages of all files that are likeliest for their cost. A selective answer keeps only
/// those that are likely enough, and any other keeps the best of each file.
fn select(search: &Search<'_>, found: &mut Vec<Candidate>, mut room: usize) {
    let Query { selective, budget, .. } = *search.query;
    if selective {
        found.retain(|one| one.score >= LEAST_SCORE * search.ranking.unit || !one.lines.is_empty());
    } else {
        found.truncate(search.wanted);
    }
    let mut passages = Vec::new();
    for (rank, candidate) in found.iter_mut().enumerate() {
        let weight = candidate.score.powi(SCORE_POWER);
        candidate.passages.retain(|one| selective || one.matches);
        let kept = usize::from(!selective).min(candidate.passages.len());
        let rest = candidate.passages.drain(kept..);
        passages.extend(rest.map(|one| (rank, Passage { odds: one.odds * weight, ..one })));
        if !selective || !candidate.lines.is_empty() {
            room = room.saturating_sub(pack::claim(candidate, rank, budget) as usize);
        }
    }
    let total: f32 = passages.iter().map(|(_, one)| one.odds).sum();
    passages.retain(|(_, one)| !selective || 100.0 * one.value() / total >= LEAST_CHANCE);
    passages.sort_by(|one, other| other.1.value().total_cmp(&one.1.value()));
    for (rank, passage) in passages {
        if let Some(left) = room.checked_sub(passage.cost) {
            room = left;
            found[rank].passages.push(passage);
        }
    }
    found.retain(|one| !(selective && one.passages.is_empty() && one.lines.is_empty()));
}

/// The best passage of a test that names one of the first definitions in the answer.
fn covering(search: &Search<'_>, found: &[Candidate]) -> Result<Option<Candidate>, Fault> {
    let Search { corpus, ranking, .. } = search;
    let sources = found.iter().filter(|one| corpus.kinds[one.file] == Kind::Source);
    let names = sources.flat_map(|one| &one.passages).filter_map(|one| one.name.as_deref());
    for name in names.take(2) {
        let term = words::whole(name);
        let declaring = corpus.holders(Field::Declared, &term)?.into_iter();
        if declaring.filter(|one| corpus.kinds[one.0] == Kind::Source).count() > MOST_NAMESAKES {
            continue;
        }
        let tests = corpus.holders(Field::Text, &term)?.into_iter().map(|(file, _)| file);
        let tests = tests.filter(|&file| corpus.kinds[file] == Kind::Test);
        let best = tests.max_by(|&a, &b| ranking.scores[a].total_cmp(&ranking.scores[b]));
        let Some(file) = best else { continue };
        if found.iter().any(|one| one.file == file) {
            break;
        }
        let test = search.read(file);
        let text: Vec<_> = test.text.lines().collect();
        let calls = test.passages.iter().filter_map(|one| {
            let center = one.lines.clone().find(|&line| words::mentions(text[line], name))?;
            Some(Passage { center, matches: true, ..one.clone() })
        });
        // What comes before the first declaration only imports the name.
        if let Some(passage) = calls.min_by_key(|one| one.lines.start == 0) {
            let (passages, reason) = (vec![passage], format!("tests `{name}`"));
            return Ok(Some(Candidate { passages, reason, score: 0.0, ..test }));
        }
    }
    Ok(None)
}
