//! Two clones do anything at all, and their notes then arrive in any order.

use std::collections::BTreeSet;

use omh_core::memory::{EntryKind, Proposal};
use omh_core::{Category, Id, Sha};
use omh_memory::{Disposition, Entry, Memory, MemoryStore};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::fixture::*;

type Offer = (u8, bool, u8, u8);

#[derive(Clone, Debug)]
enum Step {
    Round(bool, Vec<Offer>, Vec<Offer>),
    Add(Offer),
    Forget,
    Consolidate,
    Rule(u8),
    Retract,
    Revert(u8),
    Approve(u8),
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let offer = || (0..40u8, any::<bool>(), 2..=5u8, 2..=5u8);
    let offers = || prop::collection::vec(offer(), 0..8);
    let step = prop_oneof![
        5 => (any::<bool>(), offers(), offers()).prop_map(|(a, b, c)| Step::Round(a, b, c)),
        2 => offer().prop_map(Step::Add),
        1 => Just(Step::Forget),
        2 => Just(Step::Consolidate),
        1 => (0..3u8).prop_map(Step::Rule),
        1 => Just(Step::Retract),
        2 => (0..12u8).prop_map(Step::Revert),
        3 => (6..30u8).prop_map(Step::Approve),
    ];
    prop::collection::vec(step, 20..32)
}

fn small() -> Value {
    json!({"max_short_term": 3, "max_facts": 10, "max_lessons": 10, "max_trust_events": 10, "consolidate_every": 4, "decay": -4})
}

fn proposal((number, is_denied, surprise, importance): Offer) -> Proposal {
    let not = if is_denied { "not " } else { "" };
    Proposal::new(format!("Shard {number} is {not}sorted"), surprise, importance)
}

fn take(project: &Project, step: &Step) {
    let (memory, now) = (&project.memory, project.now());
    let round = |number: &u8| Id::derived('R', (*number).into());
    match step {
        Step::Round(passed, facts, lessons) => {
            let mut episode = project.episode(task("Sort the shards", &[]), *passed, &[]);
            // The two clocks agree, but different rounds must not share an id.
            episode.round = task(&format!("{now} {step:?}"), &[]).id;
            episode.shown = project.recall(&episode.task).into_iter().map(|it| it.id).collect();
            let [facts, lessons] =
                [facts, lessons].map(|it| it.iter().copied().map(proposal).collect::<Vec<_>>());
            project.learn(&episode, &reply(json!({"facts": facts, "lessons": lessons})));
        }
        Step::Add(offer) => drop(project.add(&proposal(*offer).text, offer.2, offer.3)),
        Step::Forget => drop(
            memory.list().unwrap().first().map(|it| memory.forget(it.id.as_str(), now).unwrap()),
        ),
        Step::Consolidate => drop(project.consolidate()),
        Step::Rule(it) => {
            drop(memory.add_rule(&rule(json!({"trigger": it.to_string()})), now).unwrap())
        }
        Step::Retract => drop(
            memory.rules().unwrap().first().map(|it| memory.retract_rule(&it.id, now).unwrap()),
        ),
        Step::Revert(it) => {
            _ = memory.note_revert(&round(it), &task("Sort", &[]), &Sha::new("abc"), now).unwrap()
        }
        Step::Approve(it) => memory.note_approval(&round(it), Category::Other, now).unwrap(),
    }
}

/// Checks the caps, and that nothing important has left since `before` without being archived.
fn check(memory: &Memory, before: &mut Vec<Entry>) {
    let now = memory.list().unwrap();
    let count = |tier, kind: Option<EntryKind>| {
        now.iter().filter(|it| it.tier == tier && kind.is_none_or(|kind| it.kind == kind)).count()
    };
    assert!(count(Disposition::ShortTerm, None) <= 3);
    assert!(EntryKind::ALL.iter().all(|it| count(Disposition::LongTerm, Some(*it)) <= 10));
    assert!(memory.trust().unwrap().iter().map(|it| it.events.len()).sum::<usize>() <= 10);
    let active: BTreeSet<_> = now.iter().map(|it| &it.id).collect();
    before.retain(|it| it.importance >= 4 && !active.contains(&it.id));
    if !before.is_empty() {
        let archive = memory.archive().unwrap();
        assert!(before.iter().all(|gone| archive.iter().any(|it| it.id == gone.id)), "{before:#?}");
    }
    *before = now;
}

fn beliefs(memory: &Memory) -> Value {
    let tier = memory.starting_tier(Category::Other).unwrap();
    json!([
        memory.list().unwrap(),
        memory.archive().unwrap(),
        memory.rules().unwrap(),
        memory.trust().unwrap(),
        tier
    ])
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 6,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 20,
        ..ProptestConfig::default()
    })]

    #[test]
    fn caps_hold_and_nothing_important_leaves_unarchived(left in steps(), right in steps()) {
        let (merged, mut everything) = (Project::tuned(small()), Vec::new());
        for steps in [left, right] {
            let (project, mut before) = (Project::tuned(small()), Vec::new());
            for step in &steps {
                take(&project, step);
                check(&project.memory, &mut before);
            }
            everything.extend(before);
            project.notes().iter().for_each(|(file, text)| merged.write(file, text));
        }
        check(&merged.memory, &mut everything);
    }

    #[test]
    fn the_order_in_which_notes_arrive_does_not_matter(
        left in steps(),
        right in steps(),
        order in Just((0..100).collect::<Vec<usize>>()).prop_shuffle(),
    ) {
        let [left, right] = [left, right].map(|steps| {
            let project = Project::tuned(small());
            steps.iter().for_each(|it| take(&project, it));
            project
        });
        let notes: Vec<_> = left.notes().into_iter().chain(right.notes()).collect();
        right.notes().iter().for_each(|(file, text)| left.write(file, text));
        let shuffled = Project::tuned(small());
        for (count, (file, text)) in order.iter().filter_map(|it| notes.get(*it)).enumerate() {
            shuffled.write(file, text);
            if count % 7 == 0 {
                check(&shuffled.memory, &mut Vec::new());
            }
        }
        let fresh = Memory::at(&left.dir, tuning(small())).unwrap();
        prop_assert_eq!(beliefs(&left.memory), beliefs(&fresh));
        prop_assert_eq!(beliefs(&shuffled.memory), beliefs(&fresh));
    }
}
