//! Keeping omh's trailers in a message that a hook has edited.

use crate::commit;

/// `edited`, with the `Omh-` trailers of `original` and no others in its last paragraph.
pub(super) fn with_trailers(edited: &str, original: &str) -> String {
    let is_own = |line: &&str| line.starts_with("Omh-") && is_trailer(line);
    let own: Vec<_> = last_paragraph(original).lines().filter(is_own).collect();
    if own.is_empty() {
        return commit::tidy(edited);
    }
    let rest: Vec<_> = edited.lines().map(str::trim_end).filter(|line| !is_own(line)).collect();
    let rest = rest.join("\n");
    let (rest, last) = (rest.trim(), last_paragraph(&rest));
    let gap = if !last.is_empty() && last.lines().all(is_trailer) { "\n" } else { "\n\n" };
    commit::tidy(&format!("{rest}{gap}{}", own.join("\n")))
}

/// Empty if there is only a subject.
fn last_paragraph(message: &str) -> &str {
    message.trim().rsplit_once("\n\n").map_or("", |(_, last)| last)
}

fn is_trailer(line: &str) -> bool {
    let is_key = |key: &str| key.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    line.split_once(": ").is_some_and(|(key, _)| !key.is_empty() && is_key(key))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_trailers_end_up_last_whatever_a_hook_did() {
        let original = "Add x\n\nOmh-Task: T\nOmh-Round: R\n";
        for (edited, expected) in [
            ("fix: x", "fix: x\n\nOmh-Task: T\nOmh-Round: R\n"),
            ("Add x\n\nOmh-Task: other\n", original),
            ("Add x\r\n\r\nOmh-Task: T\r\n", original),
            (
                "Add x\n\nOmh-Task: T\nOmh-Round: R\nChange-Id: I1\n",
                "Add x\n\nChange-Id: I1\nOmh-Task: T\nOmh-Round: R\n",
            ),
            (
                "Add x\n\nOmh-Task: T\nOmh-Round: R\nsee ticket 7\n",
                "Add x\n\nsee ticket 7\n\nOmh-Task: T\nOmh-Round: R\n",
            ),
        ] {
            assert_eq!(with_trailers(edited, original), expected);
        }
    }
}
