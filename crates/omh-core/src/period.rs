//! Lengths of time as people type them.

use std::fmt;
use std::time::Duration;

use jiff::{SignedDuration, Span, SpanRelativeTo};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const LONGEST: Duration = Duration::from_secs(10 * 365 * 24 * 3600);

/// A length of time, such as `90s`, `10m`, `2h 30m` or `3d`.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String")]
pub struct Period(Duration);

/// Text that is not a length of time.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a length of time above zero and under ten years, such as 90s, 10m or 2h")]
pub struct InvalidPeriod(String);

impl From<Duration> for Period {
    fn from(duration: Duration) -> Self {
        Self(duration.min(LONGEST))
    }
}

impl From<Period> for Duration {
    fn from(period: Period) -> Self {
        period.0
    }
}

impl std::str::FromStr for Period {
    type Err = InvalidPeriod;

    fn from_str(text: &str) -> Result<Self, InvalidPeriod> {
        let span = text.trim().to_ascii_lowercase().parse::<Span>();
        span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()))
            .and_then(Duration::try_from)
            .ok()
            .filter(|duration| !duration.is_zero() && *duration <= LONGEST)
            .map(Self)
            .ok_or_else(|| InvalidPeriod(text.to_owned()))
    }
}

impl TryFrom<String> for Period {
    type Error = InvalidPeriod;

    fn try_from(text: String) -> Result<Self, InvalidPeriod> {
        text.parse()
    }
}

impl From<Period> for String {
    fn from(period: Period) -> Self {
        period.to_string()
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}", SignedDuration::try_from(self.0).unwrap_or(SignedDuration::MAX))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn periods_read_as_typed_and_as_printed() {
        for (text, seconds) in [("90s", 90), ("10M", 600), ("2h 30m", 9000), ("2d", 172_800)] {
            let period: Period = text.parse().unwrap();
            assert_eq!(Duration::from(period).as_secs(), seconds);
            assert_eq!(period.to_string().parse(), Ok(period));
        }
        for text in ["", "10", "-5m", "0s", "soon", "999999h"] {
            assert!(text.parse::<Period>().is_err(), "{text}");
        }
    }
}
