//! Lists that keep only their newest items.

use std::collections::VecDeque;

/// Adds to a list that keeps only its `limit` newest items.
pub(super) fn push_recent<T>(list: &mut VecDeque<T>, item: T, limit: usize) {
    list.push_back(item);
    list.drain(..list.len().saturating_sub(limit));
}
