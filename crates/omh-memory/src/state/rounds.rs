//! Episodes: what went wrong, how predictions fared, and the tier that each category starts on.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use omh_core::note::{Adaptation, Experience, Forecast, Setting};
use omh_core::{Category, Id, Tier};
use serde::{Deserialize, Serialize};

use super::recent::push_recent;
use crate::words::{Terms, topic};

const KEPT_ROUNDS: usize = 30;
const KEPT_SETBACKS: usize = 100;
const KEPT_ADAPTATIONS: usize = 20;
/// A category moves up when this many of its last `WINDOW` rounds went badly.
const TOO_MANY: usize = 3;
const WINDOW: usize = 5;
/// It moves back after this many passes in a row at the first attempt.
const STREAK: usize = 10;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Rounds {
    pub(crate) all: BTreeSet<Id>,
    pub(crate) recent: VecDeque<Recent>,
    pub(crate) setbacks: VecDeque<Setback>,
    pub(crate) since_consolidation: u32,
    pub(crate) consolidated_at: Option<jiff::Timestamp>,
    pub(crate) forecasts: BTreeMap<Forecast, u32>,
    pub(crate) adaptations: VecDeque<(Category, Adaptation)>,
    categories: BTreeMap<Category, Form>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Recent {
    pub(crate) round: Id,
    pub(crate) setting: Setting,
    pub(crate) terms: Terms,
    pub(crate) admitted: Vec<String>,
    pub(crate) refused: Vec<String>,
    pub(crate) consolidated: bool,
}

/// A round that failed, or passed only after failing.
#[derive(Serialize, Deserialize)]
pub(crate) struct Setback {
    pub(crate) round: Id,
    pub(crate) setting: Setting,
    pub(crate) cause: String,
    /// The prediction, if the round fell short of it.
    pub(crate) hope: Option<String>,
    pub(crate) is_overcome: bool,
}

/// A category's tier, and its rounds on that tier: id, whether it passed, and attempts.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Form {
    tier: Option<Tier>,
    rounds: VecDeque<(Id, bool, usize)>,
}

impl Rounds {
    /// Says whether the round is new.
    pub(super) fn apply(&mut self, it: &Experience) -> bool {
        if !self.all.insert(it.round.clone()) {
            return false;
        }
        self.since_consolidation += 1;
        let admitted = it.admitted.iter().map(|it| &it.text).chain(&it.documented);
        let recent = Recent {
            round: it.round.clone(),
            setting: it.setting.clone(),
            terms: topic(&it.setting.title),
            admitted: admitted.cloned().collect(),
            refused: it.refused.clone(),
            consolidated: false,
        };
        push_recent(&mut self.recent, recent, KEPT_ROUNDS);
        if let Some(forecast) = it.forecast {
            *self.forecasts.entry(forecast).or_default() += 1;
        }
        self.note_setback(it);
        let form = self.categories.entry(it.category).or_default();
        push_recent(&mut form.rounds, (it.round.clone(), it.passed, it.attempts), STREAK);
        if let Some(change) = &it.adaptation {
            *form = Form { tier: change.to, rounds: VecDeque::new() };
            push_recent(&mut self.adaptations, (it.category, change.clone()), KEPT_ADAPTATIONS);
        }
        true
    }

    fn note_setback(&mut self, it: &Experience) {
        let earlier = self.setbacks.iter_mut().filter(|old| old.setting.task == it.setting.task);
        earlier.for_each(|old| old.is_overcome = it.passed);
        if it.passed && it.failures.is_empty() {
            return;
        }
        let causes = it.diagnosis.iter().chain(it.failures.iter().take(2));
        let setback = Setback {
            round: it.round.clone(),
            setting: it.setting.clone(),
            cause: causes.map(String::as_str).collect::<Vec<_>>().join("; "),
            hope: it.prediction.clone().filter(|_| it.forecast == Some(Forecast::Worse)),
            is_overcome: it.passed,
        };
        self.setbacks.retain(|old| old.setting != setback.setting || old.cause != setback.cause);
        push_recent(&mut self.setbacks, setback, KEPT_SETBACKS);
    }

    pub(super) fn consolidated(&mut self, after: Option<&Id>) {
        self.since_consolidation = 0;
        if let Some(recent) = self.recent.iter_mut().find(|it| Some(&it.round) == after) {
            recent.consolidated = true;
        }
    }

    pub(crate) fn tier(&self, category: Category) -> Option<Tier> {
        self.categories.get(&category)?.tier
    }

    /// The change of tier that one more round would call for.
    pub(crate) fn adaptation(&self, of: Category, round: (Id, bool, usize)) -> Option<Adaptation> {
        let mut form = self.categories.get(&of).cloned().unwrap_or_default();
        form.rounds.push_back(round);
        let latest = form.rounds.into_iter().rev();
        let (to, needed, rounds): (_, _, Vec<_>) = if form.tier.is_none() {
            let bad = latest.take(WINDOW).filter(|(_, passed, attempts)| !passed || *attempts > 2);
            (Some(Tier::Frontier), TOO_MANY, bad.collect())
        } else {
            let clean = latest.take_while(|(_, passed, attempts)| *passed && *attempts <= 1);
            (None, STREAK, clean.collect())
        };
        let evidence: Vec<_> = rounds.into_iter().rev().map(|(id, ..)| id).collect();
        (evidence.len() >= needed).then_some(Adaptation { from: form.tier, to, evidence })
    }
}
