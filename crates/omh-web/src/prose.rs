//! Markdown as a tree that the page can show without parsing any markup.

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag};
use serde::Serialize;

pub(crate) const OPTIONS: Options = Options::ENABLE_TABLES.union(Options::ENABLE_TASKLISTS);
/// Deeper nesting is shown flat, so that no page can exhaust the stack.
const DEEPEST: usize = 24;

pub(crate) fn document(markdown: &str) -> Prose {
    element("div.prose", children(&mut Parser::new_ext(markdown, OPTIONS), 0))
}

/// Markdown with no attributes, and with tags from a fixed list.
#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Prose {
    Text(String),
    Element { tag: &'static str, children: Vec<Prose> },
}

pub(crate) fn element(tag: &'static str, children: Vec<Prose>) -> Prose {
    Prose::Element { tag, children }
}

/// Takes events up to the end of the element that has just started.
pub(crate) fn children<'a>(
    events: &mut dyn Iterator<Item = Event<'a>>,
    depth: usize,
) -> Vec<Prose> {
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

pub(crate) fn prose<'a>(
    event: Event<'a>,
    rest: &mut dyn Iterator<Item = Event<'a>>,
    depth: usize,
) -> Prose {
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

/// The page has its own first heading, so these are one level lower.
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
