//! A person's notes in a page: lines that start `> NOTE:`, with the quoted lines right under them.

use omh_core::text::one_line;

/// The text after the marker, if `line` starts a note.
pub(super) fn opening(line: &str) -> Option<&str> {
    let (word, rest) = quoted(line)?.split_once(':')?;
    let is_note = word.trim_matches(['*', '_', ' ']).eq_ignore_ascii_case("note");
    let is_open_bold = word.matches("**").count() == 1;
    is_note.then(|| if is_open_bold { rest.trim_start_matches('*') } else { rest })
}

fn quoted(line: &str) -> Option<&str> {
    line.trim_start().strip_prefix('>')
}

/// Each line, and whether it is part of a note.
fn lines(text: &str) -> impl Iterator<Item = (&str, bool)> {
    text.lines().scan(false, |in_note, line| {
        *in_note = opening(line).is_some() || *in_note && quoted(line).is_some();
        Some((line, *in_note))
    })
}

pub(super) fn read(text: &str) -> Vec<String> {
    let mut notes: Vec<String> = Vec::new();
    for (line, _) in lines(text).filter(|it| it.1) {
        match (opening(line), notes.last_mut()) {
            (None, Some(note)) => *note += &format!(" {}", quoted(line).unwrap_or_default()),
            (start, _) => notes.push(start.unwrap_or_default().to_owned()),
        }
    }
    notes.iter().map(|it| one_line(it)).filter(|it| !it.is_empty()).collect()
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
    }
}
