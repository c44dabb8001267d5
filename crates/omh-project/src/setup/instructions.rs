//! The managed block in the files that agents read first.

use omh_store::Root;

use crate::Error;
use crate::text::line_ending;

const FILES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];
const BEGIN: &str = "<!-- omh:begin -->";
const END: &str = "<!-- omh:end -->";
const BLOCK: &str = include_str!("../../templates/block.md");

type Change = (&'static str, Option<Vec<u8>>);

/// Each file that is no link, with its new bytes if it lacks the block.
pub(super) fn with_block(root: &Root) -> Result<Vec<Change>, Error> {
    let mut changes = Vec::new();
    for file in FILES.into_iter().filter(|it| root.path(it).is_ok()) {
        let mut bytes = root.bytes(file)?.unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes).into_owned();
        if block_of(&text).is_some() {
            changes.push((file, None));
        } else if !text.contains('\0') {
            // With NULs it is UTF-16, which the block's bytes would garble.
            let ending = line_ending(&text);
            let present = text[text.trim_end().len()..].matches(ending).count();
            let gap = if text.is_empty() { 0 } else { 2_usize.saturating_sub(present) };
            bytes.extend(("\n".repeat(gap) + BLOCK).replace('\n', ending).bytes());
            changes.push((file, Some(bytes)));
        }
    }
    Ok(changes)
}

/// Each file's block, at its own lines, with the user's lines left empty.
pub(crate) fn blocks(root: &Root) -> Vec<(&'static str, String)> {
    let block = |file| Some((file, block_of(&String::from_utf8_lossy(&root.bytes(file).ok()??))?));
    FILES.into_iter().filter_map(block).collect()
}

fn block_of(text: &str) -> Option<String> {
    let lines: Vec<_> = text.trim_start_matches('\u{feff}').lines().collect();
    let end = lines.iter().rposition(|it| it.trim() == END)?;
    let begin = lines[..end].iter().rposition(|it| it.trim() == BEGIN)?;
    Some("\n".repeat(begin) + &lines[begin..=end].join("\n"))
}
