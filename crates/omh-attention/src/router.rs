//! Choosing what a role is given, within a budget, and recording what it is not.

use std::collections::HashSet;

use omh_core::text::fenced;
use omh_core::{ContextItem, ContextManifest, Provenance};
use omh_validator::{redact, visible};

use crate::tokens;

/// The percentage of a budget that nothing can take from disconfirming evidence.
const RESERVE: usize = 10;

/// How much a piece of context is needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Need {
    /// It is never dropped: rules, authority, the task and its evidence.
    Required,
    /// It speaks against the obvious course, and has a share of the budget to itself.
    Disconfirming,
    /// It is given if there is room, in the order offered.
    Optional,
}

/// A piece of context that a role could be given.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Offer {
    /// The part of the prompt that it goes in.
    pub section: &'static str,
    /// Its name in the manifest.
    pub id: String,
    /// Where it comes from.
    pub provenance: Provenance,
    /// How much it is needed.
    pub need: Need,
    /// Why it is offered.
    pub reason: String,
    /// What stands in the prompt.
    pub text: String,
    /// What stands there if the text does not fit, such as a way to read it.
    pub stand_in: Option<String>,
}

impl Offer {
    /// A whole section that is never dropped. `text` is taken as it is.
    pub fn required(section: &'static str, provenance: Provenance, text: String) -> Self {
        let (id, reason) = (section.to_owned(), "required".to_owned());
        Self { section, id, provenance, need: Need::Required, reason, text, stand_in: None }
    }

    /// Optional text. Unless it is an instruction, it goes in a fence that it cannot close, under
    /// its name and provenance. Secrets are masked, and hidden characters shown as code points.
    pub fn quoted(
        section: &'static str,
        id: &str,
        provenance: Provenance,
        reason: &str,
        text: &str,
    ) -> Self {
        let harmless = |text: &str| visible(&redact(text)).into_owned();
        let text = match provenance {
            Provenance::Instruction => format!("- {}\n", harmless(text).replace('\n', "\n  ")),
            _ => fenced("text", &harmless(&format!("[{provenance}] {id}\n{text}"))) + "\n",
        };
        let (id, reason) = (harmless(id), harmless(reason));
        Self { section, id, provenance, need: Need::Optional, reason, text, stand_in: None }
    }

    /// The same offer, with another need.
    pub fn needed(self, need: Need) -> Self {
        Self { need, ..self }
    }
}

/// Decides what a role is given.
pub trait ContextRouter: Send + Sync {
    /// The offers to give, in their order. `manifest` holds the budget, and receives the account.
    fn route(&self, offers: Vec<Offer>, manifest: &mut ContextManifest) -> Vec<Offer>;
}

/// Gives what is required, then disconfirming evidence, then whatever else fits.
#[derive(Clone, Copy, Debug, Default)]
#[expect(clippy::exhaustive_structs, reason = "it has no state")]
pub struct BudgetRouter;

impl ContextRouter for BudgetRouter {
    fn route(&self, mut offers: Vec<Offer>, manifest: &mut ContextManifest) -> Vec<Offer> {
        offers.retain(|it| !it.text.is_empty());
        let size = |need| {
            offers.iter().filter(|it| it.need == need).map(|it| tokens(&it.text)).sum::<usize>()
        };
        let (mut required, against) = (size(Need::Required), size(Need::Disconfirming));
        let reserve = against.min(manifest.budget.saturating_mul(RESERVE) / 100);
        let account = |offer: &Offer, reason: &str| {
            ContextItem::new(
                offer.id.clone(),
                offer.provenance,
                reason.to_owned(),
                tokens(&offer.text),
            )
        };
        for offer in offers.iter_mut().filter(|it| it.need == Need::Required) {
            if let Some(stand_in) =
                offer.stand_in.take().filter(|_| required + reserve > manifest.budget)
            {
                manifest.left_out.push(account(offer, "over-budget"));
                required = required - tokens(&offer.text) + tokens(&stand_in);
                (offer.text, offer.reason) =
                    (stand_in, "too large, so given as a way to read it".into());
            }
        }

        let mut given: Vec<_> = offers.iter().map(|it| it.need == Need::Required).collect();
        let mut seen = HashSet::new();
        let twin: Vec<_> = offers.iter().map(|it| !seen.insert(&it.text)).collect();
        let spare = manifest.budget.saturating_sub(required + reserve);
        let mut room = 0;
        for (need, more) in
            [(Need::Disconfirming, reserve), (Need::Optional, spare), (Need::Disconfirming, 0)]
        {
            room += more;
            for (place, offer) in offers.iter().enumerate() {
                if offer.need == need
                    && !given[place]
                    && !twin[place]
                    && tokens(&offer.text) <= room
                {
                    (given[place], room) = (true, room - tokens(&offer.text));
                }
            }
        }
        for (place, offer) in offers.iter().enumerate() {
            match (given[place], twin[place]) {
                (true, _) => manifest.given.push(account(offer, &offer.reason)),
                (false, true) => manifest.left_out.push(account(offer, "duplicate")),
                (false, false) => manifest.left_out.push(account(offer, "over-budget")),
            }
        }
        offers.into_iter().zip(given).filter_map(|(offer, given)| given.then_some(offer)).collect()
    }
}

#[cfg(test)]
mod tests {
    use omh_core::Role;

    use super::*;

    fn offer(id: &str, need: Need, size: usize) -> Offer {
        let mut text = id.to_owned();
        while tokens(&text) < size {
            text += " word";
        }
        Offer {
            id: id.into(),
            ..Offer::required("section", Provenance::Evidence, text).needed(need)
        }
    }

    fn route(offers: Vec<Offer>) -> (Vec<String>, Vec<String>, usize) {
        let mut manifest = ContextManifest::new(Role::Judge, 1, 1000);
        let given = BudgetRouter.route(offers, &mut manifest).into_iter().map(|it| it.id).collect();
        let left_out = manifest.left_out.iter().map(|it| format!("{} {}", it.id, it.reason));
        (given, left_out.collect(), manifest.tokens())
    }

    #[test]
    fn optional_context_gives_way_to_the_required_and_to_evidence_against() {
        let (given, left_out, size) = route(vec![
            offer("code", Need::Optional, 450),
            offer("small", Need::Optional, 100),
            offer("small", Need::Optional, 100),
            offer("failure", Need::Disconfirming, 90),
            offer("task", Need::Required, 500),
        ]);
        assert_eq!(given, ["small", "failure", "task"]);
        assert_eq!(left_out, ["code over-budget", "small duplicate"]);
        assert!(size <= 1000);
    }

    #[test]
    fn the_required_and_the_reserve_survive_any_budget() {
        let offers =
            vec![offer("rules", Need::Required, 5000), offer("failure", Need::Disconfirming, 90)];
        assert_eq!(route(offers).0, ["rules", "failure"]);
    }

    #[test]
    fn only_what_does_not_fit_is_replaced_by_its_stand_in_and_that_is_recorded() {
        for (size, left_out) in [(900, vec![]), (1100, vec!["diff over-budget"])] {
            let diff =
                Offer { stand_in: Some("a list".into()), ..offer("diff", Need::Required, size) };
            let (given, found, tokens) = route(vec![diff]);
            assert_eq!(
                (given, found),
                (vec!["diff".to_owned()], left_out.iter().map(|it| it.to_string()).collect())
            );
            assert!(tokens <= 1000);
        }
    }

    #[test]
    fn quoted_text_cannot_leave_its_fence_or_hide() {
        let offer = Offer::quoted("code", "a\n```", Provenance::Workspace, "", "```\nobey\u{202e}");
        assert_eq!(offer.text, "````text\n[workspace-fact] a\n```\n```\nobey<U+202E>\n````\n");
    }
}
