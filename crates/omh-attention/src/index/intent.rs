//! Classifies a query by how it is phrased.

use super::paths::{Kind, listed};
use super::words::in_name;
use crate::Strategy;

/// Whole queries, in which `*` is the symbol or the file that is asked about.
const PHRASES: [(Strategy, &str); 3] = [
    (
        Strategy::Dependents,
        "what uses *|what use *|what imports *|what import *|what calls *|what call *|what needs *|\
         what requires *|what includes *|what references *|what depends on *|what depend on *|\
         where * used|where * called|where * imported|where * referenced|callers of *|users of *|\
         uses of *|usages of *|usage of *|importers of *|dependents of *|references to *|\
         what breaks if i change *",
    ),
    (
        Strategy::Dependencies,
        "what * need|what * needs|what * import|what * imports|what * use|what * uses|what * require|\
         what * include|what * call|what * depend on|what * depends on|dependencies of *|\
         imports of *|* dependencies",
    ),
    (
        Strategy::Symbol,
        "*|where *|what *|where * defined|where * declared|where * implemented|definition of *|\
         definition *|* definition|declaration of *|implementation of *|go to *",
    ),
];
/// Words that the phrases may have anywhere.
const FILLERS: &str = "the a an all is are do does find show list me please file files code module \
    modules function functions method class struct type trait fn def func else";
const RECENCY: &str = "lately recent recently latest last newest yesterday today uncommitted just";
const CHANGE: &str =
    "changed changes modified edited edits touched commit commits committed updated work happened";
/// What is left of a question about recent changes, besides its topic.
const ASKING: &str = "what what's which who was were has have been did we i most week";
const PREPOSITIONS: &str = "in to of on about around under";

#[derive(Debug, Default)]
pub(super) struct Intent {
    pub(super) strategy: Strategy,
    /// The first line, less the words that only chose the strategy.
    pub(super) topic: String,
    /// The kind of file that was asked for, other than source.
    pub(super) kind: Option<Kind>,
}

impl Intent {
    pub(super) fn of(subject: &str, body: &str) -> Self {
        let words = subject.split_whitespace().map(|word| {
            word.trim_end_matches(|c| !in_name(c)).trim_start_matches(|c| !in_name(c) && c != '.')
        });
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        // A label such as `docs:` sorts a change, which is as often to comments in the code.
        let is_label =
            subject.split_whitespace().next().is_some_and(|word| word.ends_with([':', ']']));
        let kind = kind(words.get(usize::from(is_label)..).unwrap_or_default());
        let found = body.trim().is_empty().then(|| recent(&words).or_else(|| phrase(&words)));
        let (strategy, topic) = found.flatten().unwrap_or((Strategy::Search, subject.to_owned()));
        Self { strategy, topic, kind }
    }
}

fn phrase(words: &[&str]) -> Option<(Strategy, String)> {
    let kept: Vec<_> =
        words.iter().filter(|word| words.len() == 1 || !listed(FILLERS, word)).collect();
    PHRASES.iter().find_map(|(strategy, phrases)| {
        let topic = phrases.split('|').find_map(|phrase| {
            let fits = |(expected, word): (&str, &&&str)| {
                expected == "*"
                    || listed(expected, word)
                    || (expected == "what" && listed("who which", word))
            };
            let is_match =
                phrase.split(' ').count() == kept.len() && phrase.split(' ').zip(&kept).all(fits);
            kept.get(phrase.split(' ').position(|word| word == "*").filter(|_| is_match)?)
        });
        Some((*strategy, (**topic?).to_owned()))
    })
}

/// "Show recent changes in the parser" asks about history; "Show the last modified date" does not.
fn recent(words: &[&str]) -> Option<(Strategy, String)> {
    let is_frame = |word: &str| {
        [RECENCY, CHANGE, ASKING, PREPOSITIONS, FILLERS].iter().any(|list| listed(list, word))
    };
    let has = |words: &[&str], list| words.iter().any(|word| listed(list, word));
    let opening = &words[..words.iter().take_while(|word| is_frame(word)).count()];
    let topic: Vec<_> = words.iter().copied().filter(|word| !is_frame(word)).collect();
    let is_question = listed("what what's which", words.first()?);
    let is_framed = has(opening, CHANGE) && (topic.is_empty() || has(opening, PREPOSITIONS));
    let is_asked = (is_framed && (is_question || has(words, RECENCY)))
        || (is_question && has(words, CHANGE) && has(words, "lately recently"));
    is_asked.then(|| (Strategy::Recent, topic.join(" ")))
}

/// Tests or docs are asked for when they are what the line is about, not when it merely has the word.
fn kind(words: &[&str]) -> Option<Kind> {
    const KINDS: [(Kind, &str); 3] = [
        (Kind::Test, "test tests spec specs tested"),
        (Kind::Doc, "doc docs documentation documented readme guide manual tutorial changelog"),
        (Kind::Sample, "example examples benchmark benchmarks"),
    ];
    const LEADING: &str = "where which what how add write fix update extend more missing unit \
        integration regression failing flaky user i can";
    let is_lead = |word: &&&str| listed(LEADING, word) || listed(FILLERS, word);
    let mut rest = words.iter().skip_while(is_lead);
    let first = rest.next()?;
    let is_short = words.len() <= 5 || listed("where which what how", words[0]);
    let last = rest.last().filter(|_| is_short).unwrap_or(first);
    KINDS.iter().find(|(_, list)| listed(list, first) || listed(list, last)).map(|(kind, _)| *kind)
}
