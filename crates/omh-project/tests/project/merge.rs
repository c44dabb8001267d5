//! Two clones work apart. Their queues are merged by omh, or line by line as format 1 had git do.

use omh_core::{Fact, Task, TaskState, Verdict};
use proptest::prelude::*;

use crate::fixture::*;

fn alike(title: &str) -> Task {
    let mut task = planned("g", title);
    task.criteria = vec!["It works".into(), format!("It is {title}"), "It is fast".into()];
    task.checks = vec!["make test".into()];
    task
}

fn commit(clone: &Fixture) {
    clone.git(&["add", "-f", ".omh"]);
    clone.commit();
}

fn two_clones(tasks: &[Task]) -> [Fixture; 2] {
    let (first, second) = (Fixture::new(), Fixture::empty());
    first.git(&["init", "-q", "-b", "main"]);
    first.happen([Fact::Plan(tasks.to_vec().into())]);
    first.write(".gitattributes", "todo.md merge=union\nhandoff.md merge=union\n");
    commit(&first);
    second.git(&["clone", "-q", "-c", "core.autocrlf=true", first.dir().to_str().unwrap(), "."]);
    [first, second]
}

fn merge(clones: &[Fixture; 2]) {
    clones.iter().for_each(commit);
    for [into, from] in [[0, 1], [1, 0]] {
        let from = clones[from].dir().to_str().unwrap();
        clones[into].git(&["pull", "-q", "--no-rebase", "--no-edit", from, "main"]);
    }
}

#[test]
fn a_fresh_clone_validates_and_stands_where_the_first_does() {
    let [first, second] = two_clones(&[alike("a")]);
    assert!(second.read(QUEUE).contains("\r\n"));
    assert_eq!(second.findings(), [""; 0]);
    assert_eq!(second.ledger().unwrap(), first.ledger().unwrap());
    assert_eq!(second.upgrade().unwrap(), [""; 0]);
}

#[test]
fn a_sub_bullet_edited_in_one_clone_stays_with_its_task() {
    let clones = two_clones(&[alike("a")]);
    clones[0].add_task(&alike("b")).unwrap();
    let own = format!("  - check: `make lint` <!-- {} -->\r\n", id('T', "a").tail());
    clones[1].append(QUEUE, &own);
    merge(&clones);
    let checks: Vec<_> = clones[0].tasks().into_iter().map(|it| it.checks).collect();
    assert_eq!(checks, [vec!["make test", "make lint"], vec!["make test"]]);
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn no_task_is_lost_doubled_or_mixed_up(
        count in prop::sample::select(&[0_usize, 3, 26][..]),
        steps in prop::collection::vec((0..2_usize, 0..3, 0..26_usize), 4..16),
    ) {
        let mut tasks: Vec<_> = (0..count).map(|n| alike(&format!("old{n}"))).collect();
        let clones = two_clones(&tasks);
        let base = clones[0].read(QUEUE);
        // With this many finished, further rounds prune the queue.
        let mut done: Vec<_> = tasks.iter().take(count.saturating_sub(6)).cloned().collect();
        for (clone, offset) in clones.iter().zip([0, 1]) {
            let passed = done.iter().zip(1..).map(|(it, n)| record(hour(200 + 2 * n + offset), round(it.clone(), Verdict::Pass)));
            clone.store(&passed.collect::<Vec<_>>()).unwrap();
            clone.write_page("plans/handoff.md", &format!("Clone {offset}")).unwrap();
        }
        for (number, (clone, action, choice)) in (300..).zip(steps) {
            if action == 0 || count == 0 {
                tasks.push(alike(&format!("new{number}")));
                clones[clone].add_task(tasks.last().unwrap()).unwrap();
            } else {
                let task = tasks[count - 1 - choice % count.min(6)].clone();
                clones[clone].store(&[record(hour(number), round(task.clone(), Verdict::Pass))]).unwrap();
                done.push(task);
            }
        }
        let sides = clones.each_ref().map(|it| it.read(QUEUE));
        merge(&clones);
        clones[0].write(QUEUE, omh_project::merge_lists(&base, [&sides[0], &sides[1]]));
        for clone in &clones {
            let ledger = clone.ledger().unwrap();
            prop_assert_eq!(ledger.tasks.len(), tasks.len());
            for task in &tasks {
                let standing = ledger.task(&task.id).unwrap();
                prop_assert_eq!(standing.state == TaskState::Done, done.contains(task));
                prop_assert_eq!(&standing.task, task);
            }
            prop_assert_eq!(clone.findings(), [""; 0]);
        }
    }
}
