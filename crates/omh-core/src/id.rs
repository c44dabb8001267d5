//! Ids that sort by time and do not collide between clones.

use std::fmt;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Crockford's base 32, which has no look-alike letters.
const DIGITS: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
const TIME_DIGITS: usize = 9;
const RANDOM_DIGITS: usize = 5;

/// A kind's letter, the time in milliseconds and 25 random bits, such as `T-1m5k0c9qz7h3xw`.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "String")]
pub struct Id(#[schemars(regex(pattern = "^[A-Z]-[0-9a-z]{14}$"))] String);

/// Text that is not an id.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not an id; an id looks like T-1m5k0c9qz7h3xw")]
pub struct InvalidId(String);

impl Id {
    /// An id of `kind` (an ASCII letter) made at `time`.
    pub fn new(kind: char, time: Timestamp, random: u64) -> Self {
        Self::from_parts(kind, time.as_millisecond().unsigned_abs(), random)
    }

    /// An id that depends on `digest` alone, so that every clone derives the same one.
    pub fn derived(kind: char, digest: u128) -> Self {
        Self::from_parts(kind, (digest >> 64) as u64, digest as u64)
    }

    fn from_parts(kind: char, time: u64, random: u64) -> Self {
        let digits = |value: u64, count: usize| {
            (0..count)
                .rev()
                .map(move |place| char::from(DIGITS[(value >> (5 * place)) as usize & 31]))
        };
        let mut text = format!("{}-", kind.to_ascii_uppercase());
        text.extend(digits(time, TIME_DIGITS).chain(digits(random, RANDOM_DIGITS)));
        Self(text)
    }

    /// The id as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The id without its kind, which orders ids of different kinds by time.
    pub fn order(&self) -> &str {
        self.0.split_once('-').map_or(&self.0, |(_, rest)| rest)
    }

    /// The random end of the id, which is enough to tell it from its neighbours.
    pub fn tail(&self) -> &str {
        self.order().get(TIME_DIGITS..).unwrap_or_default()
    }

    /// Whether a person who typed `text` may mean this id: all of it, its start or its end.
    pub fn answers_to(&self, text: &str) -> bool {
        let (id, text) = (self.0.to_ascii_lowercase(), text.trim().to_ascii_lowercase());
        text.len() >= 4 && (id.starts_with(&text) || id.ends_with(&text))
    }
}

impl std::str::FromStr for Id {
    type Err = InvalidId;

    fn from_str(text: &str) -> Result<Self, InvalidId> {
        match text.split_once('-') {
            Some((kind, rest))
                if kind.len() == 1
                    && kind.bytes().all(|byte| byte.is_ascii_alphabetic())
                    && rest.len() == TIME_DIGITS + RANDOM_DIGITS
                    && rest.bytes().all(|byte| DIGITS.contains(&byte.to_ascii_lowercase())) =>
            {
                Ok(Self(format!("{}-{}", kind.to_ascii_uppercase(), rest.to_ascii_lowercase())))
            }
            _ => Err(InvalidId(text.to_owned())),
        }
    }
}

impl TryFrom<String> for Id {
    type Error = InvalidId;

    fn try_from(text: String) -> Result<Self, InvalidId> {
        text.parse()
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// The full hexadecimal name of a git commit, tree or blob.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub struct Sha(String);

impl Sha {
    /// Wraps a name as git printed it.
    pub fn new(hex: impl Into<String>) -> Self {
        Self(hex.into())
    }

    /// The full name.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The name as people read it.
    pub fn short(&self) -> &str {
        self.0.get(..8).unwrap_or(&self.0)
    }
}

impl fmt::Display for Sha {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_id_sorts_later_whatever_its_kind_and_random_part() {
        let at = |ms| Timestamp::from_millisecond(ms).unwrap();
        let early = Id::new('T', at(1_800_000_000_000), u64::MAX);
        let late = Id::new('D', at(1_800_000_000_001), 0);
        assert!(early.order() < late.order());
    }

    #[test]
    fn an_id_reads_in_any_case_and_nothing_else_does() {
        let id = Id::derived('T', u128::MAX / 7);
        assert_eq!(id.as_str().to_uppercase().parse(), Ok(id.clone()));
        assert!(id.answers_to(id.tail()));
        for text in ["", "T-1", "T-../../../../x", "TT-1m5k0c9qz7h3xw", "é-1m5k0c9qz7h3xw"] {
            assert!(text.parse::<Id>().is_err(), "{text}");
        }
    }
}
