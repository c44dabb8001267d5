use std::fs::File;
use std::time::SystemTime;

use omh_attention::Strategy;

use crate::{Project, paths};

fn project() -> Project {
    let long = "keep = 1\n".repeat(100);
    let project = Project::new(&[("a.py", "parser = 1\n"), ("b.py", &long), ("c.py", "c = 1\n")]);
    project.commit("Start");
    project.write("c.py", "c = 2\n");
    project.commit("Raise c");
    project.write("b.py", format!("{long}fresh = 1\n"));
    project.commit("Add fresh");
    project
}

#[test]
fn recent_changes_come_newest_first_with_their_lines() {
    let project = project();
    for query in ["what changed lately?", "Recent changes", "which files were modified recently"] {
        let answer = project.ask(query);
        assert_eq!(
            (answer.strategy, paths(&answer)),
            (Strategy::Recent, vec!["b.py", "c.py", "a.py"])
        );
        assert!(answer.items[0].reason.ends_with(": Add fresh"));
        assert_eq!(answer.items[0].spans.last().unwrap().end, 101);
    }
    assert_eq!(paths(&project.ask("what changed lately in the parser")), ["a.py"]);
    for task in
        ["Cache the parser's last modified date", "Show the last modified date in the parser"]
    {
        assert_eq!(project.ask(task).strategy, Strategy::Search, "{task}");
    }

    project.write("a.py", "parser = 2\n");
    let answer = project.ask("what changed lately");
    assert_eq!(paths(&answer), ["a.py", "b.py", "c.py"]);
    assert_eq!(answer.items[0].reason, "edited since the last commit");
}

#[test]
fn every_kind_of_checkout_has_its_history() {
    let project = project();
    project.git(&["gc", "--quiet"]);
    project.git(&["clone", "--quiet", "--shared", ".", "../slot"]);
    project.git(&["clone", "--quiet", "--no-local", "--depth=2", ".", "../shallow"]);
    project.git(&["worktree", "add", "--quiet", "--detach", "../linked"]);
    for name in ["slot", "shallow", "linked"] {
        let answer = project.ask_in(&project.root.path().join(name), "what changed lately");
        assert!(answer.items[0].reason.ends_with(": Add fresh"), "{name}: {answer:?}");
    }
}

#[test]
fn the_repository_configuration_is_not_read() {
    let project = project();
    project.write(".git/config", "[core]\n\tfsmonitor = touch ran\n[not even valid");
    assert!(project.ask("what changed lately").items[0].reason.ends_with(": Add fresh"));
    assert!(!project.tree().join("ran").exists());
}

#[test]
fn without_readable_history_modification_times_decide() {
    let reftable = project();
    reftable.write(".git/HEAD", "ref: refs/heads/.invalid\n");
    let plain = Project::new(&[("a.py", "a = 1\n"), ("b.py", "b = 1\n"), ("c.py", "c = 1\n")]);
    for project in [reftable, plain] {
        for old in ["a.py", "b.py"] {
            File::open(project.tree().join(old))
                .unwrap()
                .set_modified(SystemTime::UNIX_EPOCH)
                .unwrap();
        }
        let answer = project.ask("what changed lately");
        assert_eq!((answer.strategy, paths(&answer)[0]), (Strategy::Recent, "c.py"));
        assert!(answer.items[0].reason.contains("modification time"));
    }
}
