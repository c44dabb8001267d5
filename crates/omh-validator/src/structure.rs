//! Rules about a document's structure. None of them is on by default.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, LinkType, Tag};

use crate::markdown::{self, Code};
use crate::{Document, Finding, Rule, redact};

/// Reports, as `broken-link`, Markdown links and images whose file does not exist.
#[derive(Debug, Clone)]
pub struct BrokenLinks {
    root: PathBuf,
}

impl BrokenLinks {
    /// Relative document paths, and links that begin with `/`, start from `root`.
    pub fn new(root: PathBuf) -> Self {
        Self { root }
    }

    fn is_broken(&self, document: &Document<'_>, link: &str) -> bool {
        let file = link.split(['#', '?']).next().unwrap_or_default();
        let has_scheme = file.split('/').next().is_some_and(|first| first.contains(':'));
        if file.is_empty() || has_scheme || file.starts_with("//") {
            return false;
        }
        let file = percent_decode_str(file).decode_utf8_lossy();
        let folder = Path::new(document.path).parent().filter(|_| !file.starts_with('/'));
        !self.root.join(folder.unwrap_or(Path::new(""))).join(file.trim_start_matches('/')).exists()
    }
}

impl Rule for BrokenLinks {
    fn check(&self, document: &Document<'_>, findings: &mut Vec<Finding>) {
        if !document.is_markdown() {
            return;
        }
        let mut locator = document.locator();
        for (event, place) in markdown::parser(document.text).into_offset_iter() {
            if let Event::Start(
                Tag::Link { link_type, dest_url, .. } | Tag::Image { link_type, dest_url, .. },
            ) = event
                && link_type != LinkType::Email
                && self.is_broken(document, &dest_url)
            {
                let message = format!(
                    "the link to {:?} leads to no file; correct or remove it",
                    redact(&dest_url)
                );
                findings.push(locator.finding(place.start, "broken-link", message));
            }
        }
    }
}

/// Reports, as `placeholder`, an unfilled `{{NAME}}` outside Markdown code.
///
/// The name is in capitals, so the expressions of template languages and CI workflows pass.
#[derive(Debug, Clone, Copy, Default)]
#[expect(clippy::exhaustive_structs, reason = "it has no state")]
pub struct Placeholders;

impl Rule for Placeholders {
    fn check(&self, document: &Document<'_>, findings: &mut Vec<Finding>) {
        let (text, code, mut locator) = (document.text, code_of(document), document.locator());
        for (start, _) in text.match_indices("{{") {
            let inside = text[start + 2..].trim_start_matches(' ');
            let rest =
                inside.trim_start_matches(|c| matches!(c, 'A'..='Z' | '0'..='9' | '_' | '-'));
            let name = &inside[..inside.len() - rest.len()];
            if name.starts_with(char::is_uppercase)
                && rest.trim_start_matches(' ').starts_with("}}")
                && !text[..start].ends_with(['$', '\\'])
                && !code.contains(start)
            {
                let message = format!(
                    "{{{{{}}}}} was never filled in; replace it with its value",
                    redact(name)
                );
                findings.push(locator.finding(start, "placeholder", message));
            }
        }
    }
}

/// Reports, as `conflict-marker`, each unresolved merge conflict, at its first marker.
///
/// Code blocks are no exception, since a merge can leave a conflict in one. A line of `=` alone
/// passes, since it also underlines a heading.
#[derive(Debug, Clone, Copy, Default)]
#[expect(clippy::exhaustive_structs, reason = "it has no state")]
pub struct ConflictMarkers;

impl Rule for ConflictMarkers {
    fn check(&self, document: &Document<'_>, findings: &mut Vec<Finding>) {
        let mut is_open = false;
        for (index, line) in document.text.lines().enumerate() {
            let marker = line.split(' ').next();
            let opens = marker == Some("<<<<<<<");
            let is_stray_end = marker == Some(">>>>>>>") && !std::mem::take(&mut is_open);
            is_open |= opens;
            if opens || is_stray_end {
                let message =
                    "a merge conflict is unresolved; keep the right side and delete the markers";
                findings.push(Finding::new(
                    document.path,
                    index + 1,
                    1,
                    "conflict-marker",
                    message,
                ));
            }
        }
    }
}

fn code_of(document: &Document<'_>) -> LazyCell<Code, impl FnOnce() -> Code> {
    LazyCell::new(|| if document.is_markdown() { Code::of(document.text) } else { Code::default() })
}
