//! The git-ignored pages that say what omh believes, and why.

use omh_core::memory::{EntryKind, Status};
use omh_core::note::{Forecast, VIEWS};
use omh_core::text::{count, one_line};

use crate::state::State;
use crate::text::prose;
use crate::{Disposition, Entry, Error, Memory, Trust, disk};

type Section = (&'static str, Vec<String>);

impl Memory {
    /// Rewrites the [`VIEWS`].
    pub fn write_views(&self) -> Result<(), Error> {
        let (entries, trust) = (self.list()?, self.trust()?);
        let listed = |tier, keep: &dyn Fn(&Entry) -> bool| -> Vec<_> {
            entries.iter().filter(|it| it.tier == tier && keep(it)).map(entry).collect()
        };
        let facts = |status| {
            listed(Disposition::LongTerm, &|it| it.kind == EntryKind::Fact && it.status == status)
        };
        let lessons = listed(Disposition::LongTerm, &|it| it.kind == EntryKind::Lesson);
        let pages = self.read(|state| {
            let mut refuted = facts(Status::Refuted);
            refuted.extend(state.entries.superseded.iter().rev().map(entry));
            let recent = vec![
                ("Entries", listed(Disposition::ShortTerm, &|_| true)),
                ("Setbacks", setbacks(state)),
            ];
            let world = vec![
                ("Known", facts(Status::Known)),
                ("Assumed", facts(Status::Assumed)),
                ("Refuted", refuted),
                ("Open", facts(Status::Open)),
            ];
            let craft = vec![
                ("Operating rules", rules(state)),
                ("Lessons", lessons),
                ("Predictions", predictions(state)),
                ("Starting tiers", adaptations(state)),
            ];
            [
                page("Short-term memory", recent),
                page("Long-term memory: the world model", world),
                page("Rules, lessons and adaptation", craft),
                page("Trust ledger", ledger(&trust)),
            ]
        })?;
        for (file, text) in VIEWS.iter().zip(pages) {
            let path = self.root.path(&format!(".omh/{file}"))?;
            if std::fs::read_to_string(&path).ok().as_ref() != Some(&text) {
                disk::write(&path, &text)?;
            }
        }
        Ok(())
    }
}

fn page(title: &str, sections: Vec<Section>) -> String {
    let mut page = format!("# {title}\n\nomh rewrites this page from its notes; edits are lost.\n");
    for (heading, items) in sections {
        let list: String = items.iter().map(|it| format!("- {it}\n")).collect();
        page += &format!("\n## {heading}\n\n{}", if list.is_empty() { "None.\n" } else { &list });
    }
    page
}

fn entry(it: &Entry) -> String {
    let standing =
        format!("{}, {} {} of weight {}: {}", it.id, it.status, it.kind, it.weight, it.why);
    let evidence = prose(&it.evidence.join("; "));
    format!("{}\n  - {}\n  - Evidence: {evidence}", prose(&it.text), prose(&standing))
}

fn setbacks(state: &State) -> Vec<String> {
    let latest = state.rounds.setbacks.iter().rev().take(10);
    let lines = latest.map(|it| {
        let outcome = if it.is_overcome { "overcome" } else { "not overcome" };
        format!("{} ({outcome}), {}: {}", it.round, prose(&it.setting.title), prose(&it.cause))
    });
    lines.map(|it| one_line(&it)).collect()
}

fn rules(state: &State) -> Vec<String> {
    let lines = state.rules.active.iter().map(|it| {
        let (scope, value) = (it.scope.map_or("", |it| it.as_str()), it.scope_value.as_deref());
        let scope = prose(&format!("{}, {scope} {}", it.id, value.unwrap_or_default()));
        format!(
            "{}\n  - {scope}\n  - Avoids: {}",
            prose(&it.harness_rule),
            prose(&it.failure_avoided)
        )
    });
    lines.collect()
}

fn predictions(state: &State) -> Vec<String> {
    let lines = state.rounds.forecasts.iter().map(|(forecast, rounds)| {
        let how =
            if *forecast == Forecast::Held { "as".into() } else { format!("{forecast} than") };
        format!("{} went {how} the planner predicted", count(*rounds as usize, "round"))
    });
    lines.collect()
}

fn adaptations(state: &State) -> Vec<String> {
    let lines = state.rounds.adaptations.iter().rev().map(|(category, it)| {
        let [from, to] = [it.from, it.to].map(|it| it.map_or("usual", |it| it.as_str()));
        let rounds: Vec<_> = it.evidence.iter().map(|it| it.as_str()).collect();
        format!("{category}: from the {from} to the {to} tier, after {}", rounds.join(", "))
    });
    lines.collect()
}

fn ledger(trust: &[Trust]) -> Vec<Section> {
    let levels = trust.iter().map(|it| format!("{} is {}: {}", it.category, it.level, it.why));
    let mut events: Vec<_> =
        trust.iter().flat_map(|of| of.events.iter().map(|it| (it, of.category))).collect();
    events.sort_by_key(|(it, _)| std::cmp::Reverse(it.at));
    let events = events.iter().map(|(it, category)| {
        format!(
            "{}: {} of {} ({category})",
            it.at.strftime("%Y-%m-%d %H:%M UTC"),
            it.event,
            it.round
        )
    });
    vec![("Categories", levels.collect()), ("Events", events.collect())]
}
