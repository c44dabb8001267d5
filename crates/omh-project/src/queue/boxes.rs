//! The box at the start of a task, as people and other tools draw it.

/// Whether the box that starts `text` is ticked, and what follows it.
pub(crate) fn split_box(text: &str) -> Result<Option<(bool, &str)>, String> {
    if let Some(rest) = text.strip_prefix(['☐', '⬜', '□']) {
        return Ok(Some((false, rest.trim_start_matches('\u{fe0f}').trim_start())));
    }
    if let Some(rest) = text.strip_prefix(['☑', '☒', '✅']) {
        return Ok(Some((true, rest.trim_start_matches('\u{fe0f}').trim_start())));
    }
    // Editors that export Markdown escape the brackets.
    let inside = text.strip_prefix('\\').unwrap_or(text).strip_prefix('[');
    let Some((inside, rest)) = inside.and_then(|it| it.split_once(']')) else { return Ok(None) };
    let is_link = rest.starts_with(['(', '[', ':']);
    match inside.strip_suffix('\\').unwrap_or(inside).trim() {
        "" => Ok(Some((false, rest.trim_start()))),
        _ if is_link => Ok(None),
        "x" | "X" | "✓" | "✔" => Ok(Some((true, rest.trim_start()))),
        // Begun, or important. `[-]` means begun to some tools, and cancelled to others.
        "~" | "/" | ">" | "!" => Ok(Some((false, rest.trim_start()))),
        other if other.chars().count() == 1 && !other.starts_with(char::is_alphanumeric) => {
            Err(format!("`[{other}]` is neither an open box, `[ ]`, nor a ticked one, `[x]`"))
        }
        _ => Ok(None),
    }
}

pub(super) fn has_box(text: &str) -> bool {
    split_box(text).is_ok_and(|it| it.is_some())
}
