//! The surprise gate, as pure functions.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::LazyLock;

use omh_core::memory::Tuning;
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::text::pattern;
use crate::words::content;

/// A surprise or an importance from here up counts as high.
pub(crate) const HIGH: u8 = 3;
/// An entry of this importance is archived when it leaves.
pub(crate) const IMPORTANT: u8 = 4;
/// A surprise from here up has the entries on its topic checked for contradiction.
pub(crate) const STARTLING: u8 = 4;

/// Where something goes that is offered to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Disposition {
    /// Surprising and important: kept for as long as it is of use.
    LongTerm,
    /// Surprising, but cheap to forget: kept until newer things push it out.
    ShortTerm,
    /// Important, but expected: written to the project's documents.
    Documented,
    /// Neither surprising nor important, or too light for a full memory.
    Dropped,
    /// Unsafe, or without the evidence that it cites.
    Refused,
}

impl std::fmt::Display for Disposition {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::LongTerm => "long-term",
            Self::ShortTerm => "short-term",
            Self::Documented => "documented",
            Self::Dropped => "dropped",
            Self::Refused => "refused",
        })
    }
}

/// A [`Tuning`] with every value filled in and in range.
#[derive(Clone, Debug)]
pub(crate) struct Limits {
    pub(crate) decay: i32,
    pub(crate) prune: i32,
    pub(crate) promote: i32,
    pub(crate) short_term: usize,
    pub(crate) facts: usize,
    pub(crate) lessons: usize,
    pub(crate) trust_events: usize,
    pub(crate) interval: u32,
    pub(crate) cooldown: u32,
    pub(crate) share: Option<PathBuf>,
}

impl Limits {
    pub(crate) fn new(it: Tuning) -> Result<Self, Error> {
        let share = it.share.map(PathBuf::from);
        if let Some(path) = share.as_ref().filter(|it| !it.is_absolute()) {
            let problem = format!("`memory.share` is `{}`, which is not absolute", path.display());
            return Err(Error::refused(problem, "Give the file's whole path, starting with `/`."));
        }
        Ok(Self {
            decay: within("decay", it.decay, -2, -5..=-1)?,
            prune: within("prune", it.prune, 4, 0..=8)?,
            promote: within("promote", it.promote, 9, 9..=25)?,
            short_term: within("max_short_term", it.max_short_term, 10, 1..=100)? as usize,
            facts: within("max_facts", it.max_facts, 60, 10..=500)? as usize,
            lessons: within("max_lessons", it.max_lessons, 40, 10..=500)? as usize,
            trust_events: within("max_trust_events", it.max_trust_events, 100, 10..=2000)? as usize,
            interval: within("consolidate_every", it.consolidate_every, 20, 1..=1000)?,
            cooldown: within("trust_cooldown", it.trust_cooldown, 5, 1..=100)?,
            share,
        })
    }

    /// The quadrant that the two scores fall in.
    pub(crate) fn sort(&self, surprise: u8, importance: u8) -> Disposition {
        match (surprise >= HIGH, importance >= HIGH) {
            (true, true) if weight(surprise, importance) >= self.promote => Disposition::LongTerm,
            (true, _) => Disposition::ShortTerm,
            (false, true) => Disposition::Documented,
            (false, false) => Disposition::Dropped,
        }
    }
}

fn within<T>(key: &str, given: Option<T>, default: T, range: RangeInclusive<T>) -> Result<T, Error>
where
    T: PartialOrd + std::fmt::Display,
{
    let value = given.unwrap_or(default);
    if range.contains(&value) {
        return Ok(value);
    }
    let cure = format!("Set it to a value from {} to {}.", range.start(), range.end());
    Err(Error::refused(format!("`memory.{key}` is {value}, which is out of range"), &cure))
}

pub(crate) fn weight(surprise: u8, importance: u8) -> i32 {
    i32::from(surprise.min(5)) * i32::from(importance.min(5))
}

pub(crate) fn is_scored(surprise: u8, importance: u8) -> bool {
    [surprise, importance].iter().all(|it| (1..=5).contains(it))
}

/// Whether one text denies what the other says. A mere difference is no contradiction.
pub(crate) fn contradict(one: &str, other: &str) -> bool {
    static DENIAL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?i)(?:\b(?:not|never|no longer|cannot|instead of|rather than)|n't) ([^,;]+)")
    });
    let (denied, negative, positive) = match (DENIAL.captures(one), DENIAL.captures(other)) {
        (Some(denied), None) => (denied, one, other),
        (None, Some(denied)) => (denied, other, one),
        _ => return false,
    };
    let denied = content(denied[1].split(". ").next().unwrap_or_default());
    let (negative, positive) = (content(&negative.replace("no longer", "")), content(positive));
    !denied.is_empty()
        && denied.is_subset(&positive)
        && negative.len().min(positive.len()) > 1
        && (negative.is_subset(&positive) || positive.is_subset(&negative))
}
