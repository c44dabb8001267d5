//! What the pages that people edit have to say to a model.

use omh_core::text::head_and_tail;
use pulldown_cmark::{Event, Parser, Tag};

use crate::layout::{CORE_GOALS, MILESTONES};
use crate::setup::profile;
use crate::{Error, Project};

const LONGEST_PAGE: usize = 32 << 10;

/// The project's standing instructions, for prompts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Briefing {
    /// The mission, goals and constraints; empty if none are written down.
    pub core_goals: String,
    /// The milestones; empty if none are written down.
    pub roadmap: String,
    /// How work of this kind is verified.
    pub evidence: String,
}

impl Project {
    /// What the goals and the roadmap say, without their comments, and the profile's evidence.
    pub fn briefing(&self) -> Result<Briefing, Error> {
        let evidence = profile::evidence(self.manifest()?.profile.unwrap_or_default()).to_owned();
        let read = |file| self.page(file).map(|text| content(&text.unwrap_or_default()));
        Ok(Briefing { core_goals: read(CORE_GOALS)?, roadmap: read(MILESTONES)?, evidence })
    }
}

/// omh writes its hints as comments, so a page that is left with its title alone says nothing.
fn content(page: &str) -> String {
    let (mut kept, mut copied) = (String::new(), 0);
    for (event, place) in Parser::new(page).into_offset_iter() {
        let raw = &page[place.clone()];
        if matches!(event, Event::Start(Tag::HtmlBlock))
            && raw.trim_start().starts_with("<!--")
            && let Some((_, rest)) = raw.split_once("-->")
        {
            kept += &page[copied..place.start];
            copied = page.len() - page[place.end - rest.len()..].trim_start().len();
        }
    }
    let kept = kept + page.get(copied..).unwrap_or_default();
    match kept.trim() {
        "# Core goals" | "# Milestones" => String::new(),
        text => head_and_tail(text, LONGEST_PAGE),
    }
}
