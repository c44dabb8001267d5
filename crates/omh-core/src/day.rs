//! The days by which a daily budget counts, in UTC.

use jiff::Timestamp;

const SECONDS: i64 = 24 * 3600;

/// The number of the day that `at` is in.
pub fn day(at: Timestamp) -> i64 {
    at.as_second().div_euclid(SECONDS)
}

/// When the day with that number ends.
pub fn end_of(day: i64) -> Option<Timestamp> {
    Timestamp::from_second(day.checked_add(1)?.checked_mul(SECONDS)?).ok()
}
