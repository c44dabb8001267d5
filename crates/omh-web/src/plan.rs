//! The gated plan as blocks of text, under each of which a person can put a note.

use std::hash::{DefaultHasher, Hash, Hasher};

use omh_app::{App, Error};
use pulldown_cmark::{Event, Parser, Tag};
use serde::Serialize;

use crate::prose::{OPTIONS, Prose, children, element, prose};

#[derive(Serialize)]
pub(crate) struct PlanPage {
    /// Names this very text, so that nobody approves or annotates one that they have not seen.
    edition: String,
    blocks: Vec<Block>,
}

#[derive(Serialize)]
struct Block {
    last_line: usize,
    /// The notes that start in it: each one's place among all, and its text.
    notes: Vec<(usize, String)>,
    prose: Prose,
}

pub(crate) async fn read(app: &App) -> Result<Option<PlanPage>, Error> {
    let Some(draft) = app.plan_draft().await? else { return Ok(None) };
    let mut blocks = blocks(&draft.text);
    for (index, (line, note)) in draft.note_lines().into_iter().zip(draft.notes).enumerate() {
        blocks
            .iter_mut()
            .find(|it| it.last_line >= line)
            .into_iter()
            .for_each(|it| it.notes.push((index, note.clone())));
    }
    Ok(Some(PlanPage { edition: edition(&draft.text), blocks }))
}

pub(crate) async fn require_edition(app: &App, seen: &str) -> Result<(), Error> {
    if app.plan_page().await?.is_some_and(|text| edition(&text) == seen) {
        return Ok(());
    }
    Err(Error::usage("The plan has changed since this page showed it.", "Read it again."))
}

fn edition(text: &str) -> String {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    format!("{:x}", hasher.finish())
}

/// Each paragraph, heading and the like, and each item of a list that is in no other.
fn blocks(text: &str) -> Vec<Block> {
    let (mut events, mut blocks) = (Parser::new_ext(text, OPTIONS).into_offset_iter(), Vec::new());
    let mut number = None;
    while let Some((event, range)) = events.next() {
        let source = text[range.clone()].trim_end();
        let mut inner = events.by_ref().map(|it| it.0);
        let prose = match event {
            Event::Start(Tag::List(first)) => {
                number = first;
                continue;
            }
            Event::End(_) => continue,
            Event::Start(Tag::Item) => {
                let marker = number.map_or("•".into(), |it| format!("{it}."));
                number = number.map(|it| it + 1);
                let body = element("div", children(&mut inner, 0));
                element("div.item", vec![element("span", vec![Prose::Text(marker)]), body])
            }
            event => prose(event, &mut inner, 0),
        };
        if !is_own_comment(source) {
            let last_line = text[..range.start + source.len()].lines().count();
            blocks.push(Block { last_line, notes: Vec::new(), prose });
        }
    }
    blocks
}

/// omh's marks and its hint. Other comments are shown, since an approval covers them too.
fn is_own_comment(source: &str) -> bool {
    let is_one_comment = source.find("-->").is_some_and(|end| end + "-->".len() == source.len());
    is_one_comment && ["<!-- omh:", "<!-- Write notes "].iter().any(|it| source.starts_with(it))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_note_can_follow_each_task_whole_and_only_omhs_own_comments_are_hidden() {
        let text = "# Plan\n\n<!-- omh:goal G -->\n\n- [ ] One\n  - check: `true`\n\n- [ ] Two\n\n\
                    > **Note:** why?\n\n> a quote: no\n\n<!-- omh: --> and more -->\n";
        let found: Vec<_> = blocks(text).iter().map(|it| it.last_line).collect();
        assert_eq!(found, [1, 6, 8, 10, 12, 14]);
    }

    #[test]
    fn markup_and_addresses_become_text() {
        let shown = json!(blocks("<b onclick=x> ![a](javascript:b)")[0].prose);
        let image = json!({"tag": "span", "children": ["a", " (javascript:b)"]});
        assert_eq!(shown, json!({"tag": "p", "children": ["<b onclick=x>", " ", image]}));
    }

    #[test]
    fn endless_nesting_keeps_its_text() {
        let shown = json!(blocks(&format!("{} deep\n\nafter", ">".repeat(50_000)))).to_string();
        assert!(shown.contains("deep") && shown.contains("after") && shown.len() < 2000);
    }
}
