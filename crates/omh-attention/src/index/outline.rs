//! Cuts a file into passages, in any language: at its declarations, and then at its blocks.

use std::ops::Range;

use super::declarations;

/// In lines.
const LONGEST: usize = 20;

/// Every line, once and in order, each passage with the name that was declared last.
pub(super) fn of<'a>(lines: &[&'a str]) -> Vec<(Range<usize>, Option<&'a str>)> {
    let (mut passages, mut start, mut name) = (Vec::new(), 0, None);
    for (at, line) in lines.iter().enumerate() {
        let Some(next) = declarations::on_line(line) else { continue };
        let is_comment = |at: &usize| is_comment(lines[*at]);
        let end = (start + usize::from(name.is_some())..at).rev().take_while(is_comment).last();
        let end = end.unwrap_or(at);
        cut(lines, start..end, &mut |part| passages.push((part, name)));
        (start, name) = (end, Some(next));
    }
    cut(lines, start..lines.len(), &mut |part| passages.push((part, name)));
    passages
}

/// Or an attribute or a decorator, which also belongs to the declaration below it.
pub(super) fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with(['/', '*', '#', '@'])
}

/// Halves what is too long, at the least indented line that follows an empty one.
fn cut(lines: &[&str], part: Range<usize>, emit: &mut impl FnMut(Range<usize>)) {
    let Range { start, end } = part;
    let is_empty = |at: usize| lines[at].trim_ascii_start().is_empty();
    let depth = |at: usize| lines[at].len() - lines[at].trim_ascii_start().len();
    let middle = (start + part.len() / 4..end - part.len() / 4).filter(|_| part.len() > LONGEST);
    match middle.min_by_key(|&at| {
        (is_empty(at), !is_empty(at - 1), depth(at), (2 * at).abs_diff(start + end))
    }) {
        Some(at) => [start..at, at..end].into_iter().for_each(|half| cut(lines, half, emit)),
        None if part.is_empty() => {}
        None => emit(part),
    }
}
