//! The gated plan as blocks of text, under each of which a person can put a note.

use std::hash::{DefaultHasher, Hash, Hasher};

use omh_app::{App, Error};
use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag};
use serde::Serialize;

/// Deeper nesting is shown flat, so that no page can exhaust the stack.
const DEEPEST: usize = 24;

#[derive(Serialize)]
pub(crate) struct PlanPage {
    /// Names this very text, so that nobody approves or annotates one that they have not seen.
    edition: String,
    blocks: Vec<Block>,
}

#[derive(Serialize)]
struct Block {
    last_line: usize,
    is_note: bool,
    prose: Prose,
}

/// Markdown with no attributes, and with tags from a fixed list.
#[derive(Serialize)]
#[serde(untagged)]
enum Prose {
    Text(String),
    Element { tag: &'static str, children: Vec<Prose> },
}

pub(crate) async fn read(app: &App) -> Result<Option<PlanPage>, Error> {
    let text = app.plan_page().await?;
    Ok(text.map(|text| PlanPage { edition: edition(&text), blocks: blocks(&text) }))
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
    let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS;
    let (mut events, mut blocks) = (Parser::new_ext(text, options).into_offset_iter(), Vec::new());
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
            blocks.push(Block { last_line, is_note: is_note(source), prose });
        }
    }
    blocks
}

/// omh's marks and its hint. Other comments are shown, since an approval covers them too.
fn is_own_comment(source: &str) -> bool {
    let is_one_comment = source.find("-->").is_some_and(|end| end + "-->".len() == source.len());
    is_one_comment && ["<!-- omh:", "<!-- Write notes "].iter().any(|it| source.starts_with(it))
}

fn is_note(source: &str) -> bool {
    let opening = source.strip_prefix('>').and_then(|it| it.split_once(':'));
    opening.is_some_and(|it| it.0.trim_matches(['*', '_', ' ']).eq_ignore_ascii_case("note"))
}

fn element(tag: &'static str, children: Vec<Prose>) -> Prose {
    Prose::Element { tag, children }
}

/// Takes events up to the end of the element that has just started.
fn children<'a>(events: &mut dyn Iterator<Item = Event<'a>>, depth: usize) -> Vec<Prose> {
    let (mut found, mut flattened) = (Vec::new(), 0);
    while let Some(event) = events.next() {
        match event {
            Event::End(_) if flattened == 0 => break,
            Event::End(_) => flattened -= 1,
            Event::Start(_) if depth >= DEEPEST => flattened += 1,
            event => found.push(prose(event, events, depth + 1)),
        }
    }
    found
}

fn prose<'a>(event: Event<'a>, rest: &mut dyn Iterator<Item = Event<'a>>, depth: usize) -> Prose {
    match event {
        Event::Start(tag) => {
            let mut children = children(rest, depth);
            if let Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } = &tag {
                children.push(Prose::Text(format!(" ({dest_url})")));
            }
            element(name(&tag), children)
        }
        Event::Code(code) => element("code", vec![Prose::Text(code.into_string())]),
        Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
            Prose::Text(text.into_string())
        }
        Event::TaskListMarker(is_done) => {
            element(if is_done { "span.tick.done" } else { "span.tick" }, Vec::new())
        }
        Event::HardBreak => element("br", Vec::new()),
        Event::Rule => element("hr", Vec::new()),
        _ => Prose::Text(" ".into()),
    }
}

/// The page has its own first heading, so the plan's are one level lower.
fn name(tag: &Tag<'_>) -> &'static str {
    match tag {
        Tag::Paragraph => "p",
        Tag::Heading { level: HeadingLevel::H1, .. } => "h2",
        Tag::Heading { level: HeadingLevel::H2, .. } => "h3",
        Tag::Heading { .. } => "h4",
        Tag::BlockQuote(_) => "blockquote",
        Tag::CodeBlock(_) | Tag::HtmlBlock => "pre",
        Tag::List(Some(_)) => "ol",
        Tag::List(None) => "ul",
        Tag::Item => "li",
        Tag::Table(_) => "table",
        Tag::TableHead | Tag::TableRow => "tr",
        Tag::TableCell => "td",
        Tag::Emphasis => "em",
        Tag::Strong => "strong",
        _ => "span",
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_note_can_follow_each_task_whole_and_only_omhs_own_comments_are_hidden() {
        let text = "# Plan\n\n<!-- omh:goal G -->\n\n- [ ] One\n  - check: `true`\n\n- [ ] Two\n\n\
                    > **Note:** why?\n\n> a quote: no\n\n<!-- omh: --> and more -->\n";
        let found: Vec<_> = blocks(text).iter().map(|it| (it.last_line, it.is_note)).collect();
        assert_eq!(
            found,
            [(1, false), (6, false), (8, false), (10, true), (12, false), (14, false)]
        );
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
