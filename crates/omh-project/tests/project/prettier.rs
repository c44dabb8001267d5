use omh_core::{Fact, Profile, Verdict};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::fixture::*;
use crate::records::failure;
use crate::settings::holding;
use crate::setup::plan;

#[test]
#[ignore = "needs prettier"]
fn everything_that_omh_writes_passes_prettier() {
    let (all, mut runner) = (Fixture::empty(), TestRunner::new(seeded(1)));
    let samples =
        (prop::collection::vec(awkward_task(), 8), prop::collection::vec(awkward_text(), 30));
    for (number, profile) in Profile::ALL.iter().cycle().take(18).enumerate() {
        let (tasks, texts) = samples.new_tree(&mut runner).unwrap().current();
        let (project, mut plan) = (Fixture::empty(), plan(None, true));
        let long = "a long command ".repeat(9) + &texts[0];
        plan.manifest = holding(&texts[0]);
        (plan.manifest.profile, plan.manifest.name) = (Some(*profile), Some(texts[1].clone()));
        (plan.manifest.launcher, plan.manifest.allow_write) = (Some(long), Some(texts.clone()));
        (plan.about, plan.setup) = (Some(texts[2].clone()), Some(texts[3].clone()));
        (plan.charter.core_goals, plan.checks) = (texts.clone(), texts.clone());
        plan.preflight = vec![(texts[4].clone(), texts[5].clone())];
        project.set_up(&plan).unwrap();

        let ask = question(&texts[6], None);
        project.happen([
            goal(&texts[7]),
            Fact::Plan(tasks.clone().into()),
            Fact::Request(ask.clone()),
        ]);
        project.happen([decision(ask, true), audit(&texts[7], false)]);
        project.happen([round(tasks[0].clone(), Verdict::Pass)]);
        project.happen(tasks[1..4].iter().map(|it| Fact::Drop(Box::new(it.clone()))));
        project.store(&[failure(99, tasks[4].clone(), &texts[8])]).unwrap();
        project.write_views(&project.ledger().unwrap()).unwrap();
        project.write_page("plans/handoff.md", &texts.join("\n")).unwrap();
        // In a setting, `{{NAME}}` is a placeholder; everywhere else it was stored as text.
        let mut findings = project.findings();
        findings.retain(|it| !(it.starts_with(MANIFEST) && it.ends_with("placeholder")));
        assert_eq!(findings, [""; 0]);
        for (file, bytes) in project.files() {
            all.write(&format!("{number}/{file}"), bytes);
        }
    }
    let before = all.files();
    let output = all.command("prettier").args(["--write", "."]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert!(String::from_utf8_lossy(&output.stdout).contains(QUEUE));
    let changes = before.into_iter().filter_map(|(file, old)| {
        let (old, new) = (String::from_utf8(old).unwrap(), all.read(&file));
        let first = old.split('\n').zip(new.split('\n')).find(|(old, new)| old != new);
        (old != new).then(|| format!("{file}: {first:?}\n"))
    });
    let changes: String = changes.collect();
    assert!(changes.is_empty(), "{changes}");
}
