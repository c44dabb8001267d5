//! Reads a query: its weighted terms, and the symbols and files that it names.

use rustc_hash::FxHashMap;

use super::intent::Intent;
use super::paths::{self, listed};
use super::tune;
use super::words::{self, Form, Splitter, in_name};

/// Of a longer query, the start and the end are read.
const LONGEST: usize = 32 << 10;
const MOST_NAMES: usize = 64;

/// Words that say nothing about where to look.
const STOP_WORDS: &str = "a an and any are as at be because been before being both but by can could \
    did do doe don each for from had has have how if in into is isn it its just more most no not now \
    of on only or our should since so some such than that the their them then there these they this \
    those to too use used using very was we were what when where which while who why will with \
    without would you also instead make made add added fix fixed feat chore refactor update updated \
    remove removed change changed allow avoid ensure improve support new please";

pub(super) struct Term {
    pub(super) text: String,
    pub(super) weight: f32,
}

/// A file that the query may name, as in a stack trace.
pub(super) struct Place {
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
    pub(super) places: Vec<Place>,
}

impl Question {
    pub(super) fn new(text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}').trim();
        let head = &text[..text.floor_char_boundary(LONGEST / 2)];
        let tail = &text
            [text.ceil_char_boundary(text.len().saturating_sub(LONGEST / 2)).max(head.len())..];
        let text = [head, if text.len() > LONGEST { "\n" } else { "" }, tail].concat();
        let (subject, body) = text.split_once('\n').unwrap_or((&text, ""));
        let mut question = Self { intent: Intent::of(subject, body), ..Self::default() };
        let subject = question.intent.topic.clone();
        // However long the body is, it must not drown the subject.
        let words = body.split_whitespace().count() as f32;
        let body_weight = tune("BODY", 0.4) * (tune("BODYLEN", 30.0) / words).sqrt().min(1.0);
        for (text, weight) in [(subject.as_str(), 1.0), (body, body_weight)] {
            question.read_terms(text, weight);
            text.lines().for_each(|line| question.read_code(line, weight));
        }
        question
    }

    fn read_terms(&mut self, text: &str, weight: f32) {
        let mut previous: Option<(String, usize)> = None;
        Splitter::default().each(text, |term, form| {
            if form == Form::Joined {
                self.add(term, weight * tune("JOINED", 1.0));
                return;
            }
            let is_stop = listed(STOP_WORDS, term);
            let number = self.add(term, if is_stop { weight * tune("STOP", 0.0) } else { weight });
            if let Some((word, before)) = previous.replace((term.to_owned(), number)) {
                let stops = usize::from(is_stop) + usize::from(listed(STOP_WORDS, &word));
                let weight = weight * [1.0, tune("STOPPAIR", 0.5), 0.0][stops];
                let pair = self.pairs.entry((before, number)).or_default();
                *pair = pair.max(weight);
                // "line length" also finds `line_length`.
                let joined = word + term;
                if !self.numbers.contains_key(&joined) {
                    self.add(&joined, weight * tune("GLUE", 0.3));
                }
            }
        });
    }

    fn add(&mut self, text: &str, weight: f32) -> usize {
        let number = *self.numbers.entry(text.to_owned()).or_insert(self.terms.len());
        match self.terms.get_mut(number) {
            // Each repeat adds less than the one before.
            Some(term) => {
                let p = tune("REP", 2.0);
                term.weight =
                    (term.weight.powf(p) + weight.powf(p)).powf(1.0 / p).min(tune("CAP", 1.5));
            }
            None => self.terms.push(Term { text: text.to_owned(), weight }),
        }
        number
    }

    fn read_code(&mut self, line: &str, weight: f32) {
        let in_path = |c: char| in_name(c) || "./\\-:".contains(c);
        let mut rest = line;
        while let Some(start) = rest.find(in_path) {
            let is_quoted = rest[..start].ends_with('`');
            let length = rest[start..].find(|c| !in_path(c)).unwrap_or(rest.len() - start);
            let (token, after) = rest[start..].split_at(length);
            rest = after;
            let token = token.trim_end_matches(['.', ':']);
            self.read_place(token, after, weight);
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

    /// Reads `src/a.rs:12:5`, `"a.py", line 12`, `a.b.c` and `a::b`.
    fn read_place(&mut self, token: &str, after: &str, weight: f32) {
        let token = token.replace('\\', "/");
        let is_module = token.contains("::") && paths::extension(&token).is_empty();
        let token = if is_module { token.replace("::", ".") } else { token };
        let mut pieces = token.split(':').skip_while(|piece| !piece.contains(['.', '/']));
        let Some(path) = pieces.next().map(|path| path.trim_start_matches("./")) else { return };
        let after = after.strip_prefix("\", line ").or(after.strip_prefix('('));
        let digits = pieces
            .next()
            .or(after)
            .and_then(|text| text.split(|c: char| !c.is_ascii_digit()).next());
        let line = digits.and_then(|digits| digits.parse::<usize>().ok()?.checked_sub(1));
        if self.places.len() < MOST_NAMES
            && !self.places.iter().any(|one| one.path == path && one.line == line)
        {
            self.places.push(Place { path: path.to_owned(), line, weight });
        }
    }
}

/// As `max_size` and `maxSize` do, and no word of prose does.
fn looks_like_code(name: &str) -> bool {
    let has_hump = name
        .as_bytes()
        .windows(2)
        .any(|two| two[0].is_ascii_lowercase() && two[1].is_ascii_uppercase());
    has_hump || name.contains('_')
}
