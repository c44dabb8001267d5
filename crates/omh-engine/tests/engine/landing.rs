//! Verified work meets a branch that a person uses too.

use omh_core::Outcome::{Blocked, QueueEmpty};
use omh_core::Role::{Executor, Judge};

use crate::world::World;

/// A world in which a person commits `file` while the judge reads.
fn overtaken_by(file: &'static str, text: &'static str) -> World {
    let world = World::with_task(|_| {});
    world.play(Judge, move |it| {
        it.repo.state().commit_by_hand(file, text);
        it.verdict("pass", "pass")
    });
    world
}

#[tokio::test(start_paused = true)]
async fn work_is_gated_again_on_a_branch_that_has_moved_and_not_judged_again() {
    let world = overtaken_by("mine", "text");
    world.run(QueueEmpty).await;
    let state = world.repo.state();
    assert_eq!((state.tip().len(), state.examined.last()), (2, Some(&state.tip())));
    assert_eq!(world.calls(Judge).len(), 1);
}

#[tokio::test(start_paused = true)]
async fn work_that_conflicts_waits_aside_and_work_that_is_there_already_is_done() {
    for (text, outcome) in [("mine", Blocked), ("done", QueueEmpty)] {
        let world = overtaken_by("work", text);
        world.run(outcome).await;
        assert!(world.landed().is_empty());
        assert_eq!(world.repo.state().kept.is_empty(), outcome == QueueEmpty);
    }
}

#[tokio::test(start_paused = true)]
async fn work_behind_an_edit_holds_nothing_up_and_later_lands_without_a_model() {
    let world = World::with_task(|_| {});
    world.add("other", |_| {});
    world.repo.state().edited.push("work".into());
    world.run(Blocked).await;
    assert_eq!(world.landed(), ["other"]);

    world.repo.state().edited.clear();
    world.run(QueueEmpty).await;
    assert_eq!(world.landed(), ["other", "work"]);
    assert_eq!((world.calls(Executor).len(), world.calls(Judge).len()), (2, 2));
}
