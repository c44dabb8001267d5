//! Decides what is drawn from a round, and what enters memory.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use omh_core::memory::{EntryKind, LearnerReply, Proposal, Status};
use omh_core::note::{Belief, Experience, Forecast, Setting};
use omh_core::{Id, Sha, Task};
use regex::Regex;

use crate::citations::{Citation, mentioned, missing};
use crate::gate::{Disposition, Limits, STARTLING, contradict, is_scored};
use crate::overreach::overreach;
use crate::patterns::{fixed_part, tidy};
use crate::related::{is_bystander, is_prose};
use crate::state::State;
use crate::text::{LONGEST, brief, clean, content_digest, pattern};
use crate::words::{entry_id, topic};
use crate::{Episode, Files, anonymity};

const MOST_PROPOSALS: usize = 100;
const MOST_FILES: usize = 40;
const MOST_ANCHORS: usize = 10;
const MOST_FAILURES: usize = 5;
const MOST_SHOWN: usize = 300;

pub(crate) enum Admission {
    Kept(Box<Belief>),
    Documented(String),
    Not(Disposition, String),
}

/// Where a proposal comes from: a round, or else a person.
pub(crate) struct Source<'a> {
    pub(crate) episode: Option<&'a Episode>,
    pub(crate) files: &'a dyn Files,
    pub(crate) limits: &'a Limits,
}

impl<'a> Source<'a> {
    pub(crate) fn of(episode: &'a Episode, files: &'a dyn Files, limits: &'a Limits) -> Self {
        Self { episode: Some(episode), files, limits }
    }

    pub(crate) fn experience(
        &self,
        episode: &Episode,
        reply: Option<&LearnerReply>,
        state: &State,
    ) -> Experience {
        let (task, passed, attempts) = (&episode.task, episode.passed, episode.attempts);
        let said =
            |text: &Option<String>| Some(brief(text.as_ref()?, 400)).filter(|it| !it.is_empty());
        let prediction = said(&task.prediction);
        let shown: BTreeSet<_> = episode.shown.iter().map(|it| brief(it, 40)).collect();
        let mut it = Experience {
            round: episode.round.clone(),
            setting: setting(task, &episode.files),
            category: task.category,
            passed,
            attempts,
            failures: episode
                .failures
                .iter()
                .take(MOST_FAILURES)
                .map(|it| brief(it, 300))
                .collect(),
            diagnosis: reply
                .and_then(|it| said(&it.diagnosis))
                .filter(|it| overreach(it).is_none()),
            forecast: prediction.as_deref().map(|it| forecast(it, passed && attempts <= 1, passed)),
            prediction,
            shown: shown.into_iter().take(MOST_SHOWN).collect(),
            admitted: Vec::new(),
            documented: Vec::new(),
            refused: Vec::new(),
            adaptation: state
                .rounds
                .adaptation(task.category, (episode.round.clone(), passed, attempts)),
        };
        let Some(reply) = reply else { return it };
        let facts = reply.facts.iter().map(|it| (it, EntryKind::Fact));
        let mut proposals = reply.lessons.iter().map(|it| (it, EntryKind::Lesson)).chain(facts);
        for (proposal, kind) in proposals.by_ref().take(MOST_PROPOSALS) {
            match self.admit(proposal, kind, state) {
                Admission::Kept(belief) => it.admitted.push(*belief),
                Admission::Documented(text) => it.documented.push(text),
                // Unsafe words are not kept, even as a quotation.
                Admission::Not(Disposition::Refused, why) => {
                    it.refused.push(format!("a {kind}: {why}"))
                }
                Admission::Not(_, why) => {
                    it.refused.push(format!("{}: {why}", brief(&proposal.text, 80)))
                }
            }
        }
        if proposals.next().is_some() {
            it.refused.push(format!("the rest: a round may propose {MOST_PROPOSALS} entries"));
        }
        it
    }

    pub(crate) fn admit(&self, proposal: &Proposal, kind: EntryKind, state: &State) -> Admission {
        let text = match self.vet(proposal) {
            Ok(text) => text,
            Err(why) => return Admission::Not(Disposition::Refused, brief(&why, 400)),
        };
        let (active, status) = (&state.entries.active, proposal.status.unwrap_or_default());
        let named = |said: &String| {
            let is_meant = |id: &&Id| said.contains(id.as_str()) || **id == entry_id(&clean(said));
            active.keys().find(is_meant).cloned()
        };
        let entry = proposal.repeats.as_ref().and_then(named).unwrap_or_else(|| entry_id(&text));
        if self.episode.is_some() && state.entries.forgotten.contains(&entry) {
            return Admission::Not(Disposition::Dropped, "a person had it forgotten".into());
        }
        // What is remembered already is no surprise, but seeing it again still counts.
        match self.limits.sort(proposal.surprise, proposal.importance) {
            _ if active.contains_key(&entry) => {}
            Disposition::Documented if status == Status::Known => {
                return Admission::Documented(text);
            }
            Disposition::Dropped => {
                return Admission::Not(
                    Disposition::Dropped,
                    "neither surprising nor important".into(),
                );
            }
            _ => {}
        }
        let mut contradicts: BTreeSet<_> =
            proposal.contradicts.iter().take(20).filter_map(named).collect();
        if proposal.surprise >= STARTLING && status == Status::Known {
            let terms = topic(&text);
            let rivals = active.values().filter(|it| it.entry.status != Status::Refuted);
            let rivals = rivals.filter(|it| !it.terms.is_disjoint(&terms)).map(|it| &it.entry);
            contradicts
                .extend(rivals.filter(|it| contradict(&text, &it.text)).map(|it| it.id.clone()));
        }
        let mut belief = Belief {
            entry,
            contradicts: contradicts.into_iter().collect(),
            status,
            ..plain(kind, text, proposal.surprise, proposal.importance, "a person's word".into())
        };
        self.ground(&mut belief, proposal);
        let is_general = belief.paths.is_empty() && anonymity::is_general(&belief.text);
        belief.portable = kind == EntryKind::Lesson && proposal.portable.unwrap_or(is_general);
        Admission::Kept(Box::new(belief))
    }

    /// The proposal's clean text, or why it is refused.
    fn vet(&self, proposal: &Proposal) -> Result<String, String> {
        let text = safe_text(&proposal.text)?;
        if !is_scored(proposal.surprise, proposal.importance) {
            return Err("its surprise and importance must be from 1 to 5".into());
        }
        // The text may speak of a file that is yet to be made; only a line of one is a citation.
        let mut absent = missing(&text, self.files);
        absent.retain(|it| it.line.is_some());
        absent.extend(missing(proposal.evidence.as_deref().unwrap_or_default(), self.files));
        // A round that failed may have made a file that the project does not hold.
        let failed = self.episode.filter(|it| !it.passed);
        absent.retain(|it| failed.is_none_or(|round| !round.files.contains(&it.path)));
        match absent.first().map(Citation::to_string) {
            Some(citation) => Err(format!("it cites {citation}, which does not exist")),
            None => Ok(text),
        }
    }

    /// Ties a belief to its evidence, its files and its round.
    fn ground(&self, belief: &mut Belief, proposal: &Proposal) {
        let cited = brief(proposal.evidence.as_deref().unwrap_or_default(), 300);
        let named = proposal.paths.iter().take(MOST_FILES).map(|it| tidy(&brief(it, 300)));
        let mut paths: BTreeSet<_> = named.filter(|it| !it.is_empty()).collect();
        let in_words = mentioned(&belief.text).chain(mentioned(&cited)).take(MOST_FILES);
        paths.extend(in_words.filter(|it| self.files.read(it).is_some()));
        belief.paths = paths.into_iter().collect();
        let mut anchors = belief.paths.clone();
        if let Some(episode) = self.episode {
            let setting = setting(&episode.task, &episode.files);
            if anchors.is_empty() && belief.about == EntryKind::Fact {
                anchors.clone_from(&setting.files);
            }
            // A fact about code is not outdated by the pages that changed with it.
            let is_aside = |it: &String| is_prose(it) || is_bystander(it);
            if !anchors.iter().all(is_aside) {
                anchors.retain(|it| !is_aside(it) || belief.text.contains(it.as_str()));
            }
            let colon = if cited.is_empty() { "" } else { ": " };
            belief.evidence = format!("round {}{colon}{cited}", episode.round);
            belief.setting = Some(setting);
        }
        let anchor = |path: String| self.files.read(&path).map(|it| (path, content_digest(&it)));
        belief.anchors = anchors.into_iter().filter_map(anchor).take(MOST_ANCHORS).collect();
    }
}

/// `text` as it may be stored, or why it may not.
pub(crate) fn safe_text(text: &str) -> Result<String, String> {
    if text.trim().chars().nth(LONGEST).is_some() {
        return Err(format!("it is longer than {LONGEST} characters"));
    }
    let text = clean(text);
    match overreach(&text) {
        Some(why) => Err(why.into()),
        None if text.is_empty() => Err("it is empty".into()),
        None => Ok(text),
    }
}

/// A belief that is tied to no file or task.
pub(crate) fn plain(
    about: EntryKind,
    text: String,
    surprise: u8,
    importance: u8,
    evidence: String,
) -> Belief {
    let (paths, anchors, setting, contradicts, status, portable) = Default::default();
    let entry = entry_id(&text);
    Belief {
        entry,
        about,
        text,
        surprise,
        importance,
        status,
        evidence,
        paths,
        anchors,
        setting,
        contradicts,
        portable,
    }
}

pub(crate) fn revert_lesson(round: &Id, task: &Task, commit: &Sha, state: &State) -> Box<Belief> {
    let known = state.rounds.recent.iter().find(|it| it.round == *round);
    let setting = known.map_or_else(|| setting(task, &[]), |it| it.setting.clone());
    let text = format!(
        "A person reverted the work on \"{}\", although it had passed. Find out what its checks \
         missed before doing the like again.",
        setting.title
    );
    let evidence = format!("the revert of round {round}, commit {}", clean(commit.short()));
    Box::new(Belief { setting: Some(setting), ..plain(EntryKind::Lesson, text, 5, 4, evidence) })
}

fn setting(task: &Task, changed: &[String]) -> Setting {
    let owned = task.owns.iter().map(|it| fixed_part(it)).filter(|it| !topic(it).is_empty());
    let places = changed.iter().map(|it| tidy(it)).filter(|it| !it.starts_with(".omh/"));
    let files: BTreeSet<_> =
        owned.chain(places).take(MOST_FILES).map(|it| brief(&it, 300)).collect();
    Setting {
        task: task.id.clone(),
        title: brief(&task.title, 200),
        files: files.into_iter().collect(),
    }
}

/// A prediction is free text. It foresees a clean pass, unless it speaks of trouble.
fn forecast(prediction: &str, was_clean: bool, passed: bool) -> Forecast {
    static TROUBLE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)\b(no |not |without |low )?(?:(?:will|may|might|could|to|likely|probably) fail|retr[iy]|revision|risk|difficult|tricky|(?:second|third|two|three|2|3|several|multiple) (?:attempt|tr[iy]))",
        )
    });
    let foresaw_trouble = TROUBLE.captures_iter(prediction).any(|it| it.get(1).is_none());
    match (foresaw_trouble, was_clean) {
        (true, true) => Forecast::Better,
        (false, false) => Forecast::Worse,
        (true, false) if !passed && !prediction.to_lowercase().contains("fail") => Forecast::Worse,
        _ => Forecast::Held,
    }
}
