//! A person's notes in a page: lines that start `> NOTE:`, with the quoted lines right under them.

use std::ops::Range;

use omh_core::text::one_line;

/// The text after the marker, if `line` starts a note. Outside a quote the marker is in capitals,
/// since prose has its own "Note:".
pub(super) fn opening(line: &str) -> Option<&str> {
    let marks = |it: char| it.is_whitespace() || it.is_ascii_digit() || ">-+*_.)[!<".contains(it);
    let (word, rest) = line.trim_start_matches(marks).split_at_checked(4)?;
    let text = rest
        .trim_start_matches(['*', '_', ' '])
        .strip_prefix([':', ']', '-', '\u{2013}', '\u{2014}']);
    let text = match word {
        "NOTE" if !rest.starts_with(char::is_alphanumeric) => text.unwrap_or(rest),
        _ => text.filter(|_| quoted(line).is_some() && word.eq_ignore_ascii_case("note"))?,
    };
    Some(text.strip_prefix("**").unwrap_or(text).trim_end().trim_end_matches("-->"))
}

fn quoted(line: &str) -> Option<&str> {
    line.trim_start().strip_prefix('>')
}

/// Each line, and whether it is part of a note.
fn lines(text: &str) -> impl Iterator<Item = (&str, bool)> {
    text.lines().scan((false, false), |(in_note, in_code), line| {
        *in_code ^= line.trim_start().starts_with("```");
        let opens = opening(line).is_some() && (!*in_code || quoted(line).is_some());
        *in_note = opens || *in_note && quoted(line).is_some();
        Some((line, *in_note))
    })
}

pub(super) fn read(text: &str) -> Vec<String> {
    located(text).into_iter().map(|it| it.1).collect()
}

/// Each note with its lines, which count from 0.
pub(super) fn located(text: &str) -> Vec<(Range<usize>, String)> {
    let mut notes: Vec<(Range<usize>, String)> = Vec::new();
    for (at, (line, _)) in lines(text).enumerate().filter(|it| it.1.1) {
        match (opening(line), notes.last_mut()) {
            (None, Some((place, note))) => {
                place.end = at + 1;
                *note += &format!(" {}", quoted(line).unwrap_or_default());
            }
            (start, _) => notes.push((at..at + 1, start.unwrap_or_default().to_owned())),
        }
    }
    notes.into_iter().map(|it| (it.0, one_line(&it.1))).filter(|it| !it.1.is_empty()).collect()
}

/// `text` with `note`, or with nothing, in place of the lines of another.
pub(super) fn replaced(text: &str, place: Range<usize>, note: Option<&str>) -> String {
    let mut lines: Vec<_> = text.lines().map(String::from).collect();
    lines.splice(place, note.map(|it| format!("> NOTE: {}", one_line(it))));
    lines.join("\n").trim().to_owned() + "\n"
}

/// `text` with an empty line for each line of a note.
pub(super) fn blanked(text: &str) -> String {
    lines(text).map(|(line, in_note)| format!("{}\n", if in_note { "" } else { line })).collect()
}

pub(super) fn inserted(text: &str, after: usize, note: &str) -> String {
    let (mut lines, note): (Vec<_>, _) = (text.lines().collect(), one_line(note));
    let note = format!("\n> NOTE: {note}\n");
    lines.insert(after.min(lines.len()), &note);
    lines.join("\n").trim().to_owned() + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_note_is_found_however_it_is_typed_and_a_plain_quote_is_none() {
        let text = "> NOTE: one\n> goes on\n  >note:two\n\n> a quote: no\n> **Note:** three\n";
        assert_eq!(read(text), ["one goes on", "two", "three"]);
        assert_eq!(blanked(text), "\n\n\n\n> a quote: no\n\n");
        let text = "NOTE: a\n\n> NOTE - b\n\n> [!NOTE]\n> c\n\n  - **NOTE**: d\n";
        assert_eq!(read(text), ["a", "b", "c", "d"]);
        assert_eq!(read("1. NOTE: a\n\n> NOTE b\n\n<!-- NOTE: c -->\n"), ["a", "b", "c"]);
        assert!(
            read("NOTES\nNote: prose\n> Notes: no\n> note that\n```\nNOTE: code\n```\n").is_empty()
        );
    }
}
