//! Reads a query: its weighted terms, and the symbols and files that it names.

use rustc_hash::FxHashMap;

use super::intent::Intent;
use super::paths::{self, listed};
use super::words::{self, Form, Splitter, in_name};
use crate::Strategy;

/// Of a longer query, the start and the end are read.
const LONGEST: usize = 32 << 10;
const MOST_NAMES: usize = 64;
const MOST_CITED: usize = 256;

// A word of the first line weighs 1.
/// A word after the first line.
const IN_BODY: f32 = 0.4;
/// One of the [`FAINT_WORDS`].
const FAINT: f32 = 0.4;
/// A whole identifier, on top of its words.
const JOINED: f32 = 0.6;
/// Two neighbouring words, as if they were one identifier.
const GLUED: f32 = 0.3;
/// Another form of a word.
const RELATIVE: f32 = 0.3;
/// The most that repeating a word can make it weigh.
const HEAVIEST: f32 = 1.5;
/// Past this many words in the body, each weighs less.
const BODY_WORDS: f32 = 30.0;

/// Words that say nothing about where to look.
const STOP_WORDS: &str = "a an and any are as at be because been before being both but by can could \
    did do doe don each for from had has have how if in into is isn it its just more most no not now \
    of on only or our should since so some such than that the their them then there these they this \
    those to too use used using very was we were what when where which while who why will with \
    without would you also instead make made add added fix fixed feat chore refactor update updated \
    remove removed change changed allow avoid ensure improve support new please";

/// Words that describe a change more often than the code that it is in.
const FAINT_WORDS: &str = "bug issue problem typo minor better correct correctly incorrect properly \
    wrong missing unnecessary unused redundant simplify cleanup clarify replace rename move \
    implement introduce prevent resolve handle enable deprecate revert improvement feature doc \
    documentation document comment test review suggestion apply address commit code case like \
    need want work get one all other same about after even still already currently";

pub(super) struct Term {
    pub(super) text: String,
    pub(super) weight: f32,
}

/// A file that the query may name, as in a stack trace.
pub(super) struct FileMention {
    /// With `/` between its parts.
    pub(super) path: String,
    /// Counted from 0.
    pub(super) line: Option<usize>,
    pub(super) weight: f32,
}

#[derive(Default)]
pub(super) struct Question {
    pub(super) intent: Intent,
    pub(super) terms: Vec<Term>,
    /// Each term's position in `terms`.
    pub(super) numbers: FxHashMap<String, usize>,
    /// The weights of terms that stand next to each other.
    pub(super) pairs: FxHashMap<(usize, usize), f32>,
    /// What is written as code, as it was written.
    pub(super) names: Vec<Term>,
    pub(super) mentions: Vec<FileMention>,
    /// The places with a line in the refusal, in its order.
    pub(super) cited: Vec<FileMention>,
    /// The terms of a label such as `parser:`, `fix(parser):` or `[parser]`, which names a part
    /// of the project.
    pub(super) scope: Vec<usize>,
    /// Terms that are other forms of a word in the query, each with that word.
    pub(super) relatives: Vec<(usize, usize)>,
}

impl Question {
    pub(super) fn new(text: &str, refusal: &str) -> Self {
        let (text, refusal) = (ends(text), ends(refusal));
        let (subject, body) = text.split_once('\n').unwrap_or((&text, ""));
        let mut question = Self { intent: Intent::of(subject, body), ..Self::default() };
        let subject = question.intent.topic.clone();
        // However long the body is, it must not drown the subject.
        let faded = |text: &str| {
            IN_BODY * (BODY_WORDS / text.split_whitespace().count() as f32).sqrt().min(1.0)
        };
        for (text, weight, is_refusal) in [
            (subject.as_str(), 1.0, false),
            (body, faded(body), false),
            (&refusal, faded(&refusal), true),
        ] {
            question.read_terms(text, weight);
            text.lines().for_each(|line| question.read_code(line, weight, is_refusal));
        }
        // A symbol may be a word, such as `remove`, that would mean nothing in a sentence.
        if !matches!(question.intent.strategy, Strategy::Search | Strategy::Recent) {
            question.add(&words::whole(&subject), 1.0);
        }
        let scope = &mut question.scope;
        Splitter::default()
            .each(label(&subject), |term, _| scope.extend(question.numbers.get(term)));
        question.add_relatives();
        question
    }

    /// "parsing" also finds `parse` and `parser`, for less than itself.
    fn add_relatives(&mut self) {
        const ENDINGS: [&str; 9] = ["ation", "ing", "ion", "ed", "er", "or", "ly", "e", ""];
        let is_word = |term: &&Term| term.weight >= IN_BODY && term.text.is_ascii();
        let words: Vec<_> = self
            .terms
            .iter()
            .filter(is_word)
            .take(MOST_NAMES)
            .map(|term| (term.text.clone(), term.weight))
            .collect();
        for (word, weight) in words {
            let Some(root) = ENDINGS
                .iter()
                .find_map(|end| word.strip_suffix(end).filter(|root| root.len() >= 4))
            else {
                continue;
            };
            for relative in ENDINGS.map(|end| format!("{root}{end}")) {
                if !self.numbers.contains_key(&relative) && !listed(STOP_WORDS, &relative) {
                    let number = self.add(&relative, weight * RELATIVE);
                    self.relatives.push((number, self.numbers[&word]));
                }
            }
        }
    }

    fn read_terms(&mut self, text: &str, weight: f32) {
        let mut previous: Option<(String, usize)> = None;
        Splitter::default().each(text, |term, form| {
            if form == Form::Joined {
                self.add(term, weight * JOINED);
                return;
            }
            let is_stop = listed(STOP_WORDS, term);
            let meaning = if listed(FAINT_WORDS, term) { FAINT } else { f32::from(!is_stop) };
            let number = self.add(term, weight * meaning);
            if let Some((word, before)) = previous.replace((term.to_owned(), number)) {
                let stops = usize::from(is_stop) + usize::from(listed(STOP_WORDS, &word));
                let weight = weight * [1.0, 0.5, 0.0][stops];
                let pair = self.pairs.entry((before, number)).or_default();
                *pair = pair.max(weight);
                // "line length" also finds `line_length`.
                let joined = word + term;
                if !self.numbers.contains_key(&joined) {
                    self.add(&joined, weight * GLUED);
                }
            }
        });
    }

    fn add(&mut self, text: &str, weight: f32) -> usize {
        let number = *self.numbers.entry(text.to_owned()).or_insert(self.terms.len());
        match self.terms.get_mut(number) {
            // Each repeat adds less than the one before.
            Some(term) => {
                term.weight = term.weight.hypot(weight).min(HEAVIEST);
            }
            None => self.terms.push(Term { text: text.to_owned(), weight }),
        }
        number
    }

    fn read_code(&mut self, line: &str, weight: f32, is_refusal: bool) {
        let in_path = |c: char| in_name(c) || "./\\-:".contains(c);
        let mut rest = line;
        while let Some(start) = rest.find(in_path) {
            let is_quoted = rest[..start].ends_with('`');
            let length = rest[start..].find(|c| !in_path(c)).unwrap_or(rest.len() - start);
            let (token, after) = rest[start..].split_at(length);
            rest = after;
            let token = token.trim_end_matches(['.', ':']);
            let (places, most) = if is_refusal {
                (&mut self.cited, MOST_CITED)
            } else {
                (&mut self.mentions, MOST_NAMES)
            };
            if let Some(place) = place(token, after, weight)
                && (place.line.is_some() || !is_refusal)
                && places.len() < most
                && !places.iter().any(|one| one.path == place.path && one.line == place.line)
            {
                places.push(place);
            }
            let is_code = is_quoted || after.starts_with('(') || token.contains("::");
            let names = token.split(|c| !in_name(c)).filter(|_| !token.contains('/'));
            for name in names.filter(|name| is_code || looks_like_code(name)) {
                if self.names.len() < MOST_NAMES
                    && !self.names.iter().any(|one| one.text == name)
                    && !words::whole(name).is_empty()
                {
                    self.names.push(Term { text: name.to_owned(), weight });
                }
            }
        }
    }
}

/// The text, or its start and its end if it is too long.
fn ends(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}').trim();
    let head = &text[..text.floor_char_boundary(LONGEST / 2)];
    let tail =
        &text[text.ceil_char_boundary(text.len().saturating_sub(LONGEST / 2)).max(head.len())..];
    [head, if text.len() > LONGEST { "\n" } else { "" }, tail].concat()
}

/// Reads `src/a.rs:12:5`, `a.ts(12,5)`, `"a.py", line 12`, `a.cs:line 12`, `a.b.c` and `a::b`.
fn place(token: &str, after: &str, weight: f32) -> Option<FileMention> {
    let token = token.replace('\\', "/");
    let is_module = token.contains("::") && paths::extension(&token).is_empty();
    let token = if is_module { token.replace("::", ".") } else { token };
    let mut pieces = token.split(':').skip_while(|piece| !piece.contains(['.', '/']));
    let path = pieces.next()?.trim_start_matches("./").to_owned();
    let spelled = after.trim_start_matches(['"', '`', ',', ' ']).strip_prefix("line ");
    let digits = match pieces.next() {
        Some("line") => Some(after.trim_start()),
        piece => piece.or(spelled).or(after.strip_prefix('(')),
    };
    let digits = digits.and_then(|text| text.split(|c: char| !c.is_ascii_digit()).next());
    let line = digits.and_then(|digits| digits.parse::<usize>().ok()?.checked_sub(1));
    Some(FileMention { path, line, weight })
}

fn label(subject: &str) -> &str {
    let bracketed = subject.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    let label = bracketed.or(subject.split_once(": ")).map_or("", |(label, _)| label);
    if label.split_whitespace().count() <= 2 { label } else { "" }
}

/// As `max_size` and `maxSize` do, and no word of prose does.
fn looks_like_code(name: &str) -> bool {
    let has_hump = name
        .as_bytes()
        .windows(2)
        .any(|two| two[0].is_ascii_lowercase() && two[1].is_ascii_uppercase());
    has_hump || name.contains('_')
}
