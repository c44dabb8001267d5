//! The queue, as a person may have left it.

use std::fs;
use std::sync::LazyLock;

use jiff::Timestamp;
use omh_core::{Fact, Id, Record, Round, Sha, Task, Verdict};
use omh_project::{Error, Project, SetUp};

const QUEUE: &str = ".omh/goals/todo.md";

static PROJECT: LazyLock<Project> = LazyLock::new(|| {
    let project = Project::at(tempfile::tempdir().unwrap().keep());
    project.set_up(&SetUp::default()).unwrap();
    project
});

pub(crate) fn seeds() -> Vec<Vec<u8>> {
    let seeds = [
        "# Queue\n\n- [ ] Add a parser\n  - criterion: It reads `a`\n  - check: `make test`\n",
        "- [x] ~~Docs~~ (T-1m5k0c9qz7h3xw)\n  - goal: G-1m5k0c9qz7h3xw <!-- z7h3xw -->\n- [ ] Ship\n  - after: Docs\n",
        "\u{feff}1. [ ] api <!-- mine -->\r\n\t* **Owns:** src/*.{rs,md}, `a,b`\r\n\t+ [ ] tests\r\n",
        "- [ ] a long\n  title\n  - check:\n    ```sh\n    make\n    ```\n  - criteria:\n    - json `\"a\\nb\"`\n",
        "- [ ] b\n  - authority: release: `npm publish`\n  - priority: high\n  - milestone: One\n\nA note.\n",
        "<!--\n- [ ] hidden\n-->\n~~~\n- [ ] code\n~~~\n> - [ ] quoted\n\n<details>\n\n    - [ ] indented\n",
    ];
    seeds.map(Into::into).into()
}

pub(crate) fn check(input: &[u8]) {
    let Ok(text) = str::from_utf8(input) else { return };
    let Ok(tasks) = read(text) else { return };
    an_added_task_changes_no_other(text, &tasks);
    finishing_a_task_loses_nothing(text, &tasks);
    if let Some(task) = tasks.last() {
        a_task_reads_as_it_was_written(task.clone());
    }
    if !text.contains('\r') {
        let windows =
            format!("\u{feff}{}", text.trim_start_matches('\u{feff}').replace('\n', "\r\n"));
        assert!(text.contains('\u{feff}') || read(&windows).unwrap() == tasks, "saved on Windows");
    }
}

/// Makes `text` the queue, and gives its tasks.
fn read(text: &str) -> Result<Vec<Task>, Error> {
    fs::write(PROJECT.dir().join(QUEUE), text).unwrap();
    Ok(PROJECT.ledger()?.tasks.into_iter().map(|it| it.task).collect())
}

/// The queue's text once `task` is added, unless that is refused.
fn add(task: &Task) -> Option<String> {
    PROJECT.add_task(task).ok().map(|()| fs::read_to_string(PROJECT.dir().join(QUEUE)).unwrap())
}

fn an_added_task_changes_no_other(text: &str, tasks: &[Task]) {
    let mut task = Task::new(Id::derived('T', u128::MAX), "The newest task");
    task.checks.push("make test".into());
    let Some(longer) = add(&task) else { return };
    assert!(longer.starts_with(text));
    assert_eq!(read(&longer).unwrap(), [tasks, &[task]].concat());
}

fn finishing_a_task_loses_nothing(text: &str, tasks: &[Task]) {
    let Some(task) = tasks.get(text.len() % tasks.len().max(1)).cloned() else { return };
    let now = Timestamp::UNIX_EPOCH;
    let fact = if text.len().is_multiple_of(3) {
        Fact::Drop(Box::new(task))
    } else {
        let mut round = Round::new(task, Sha::new("0".repeat(40)), now);
        round.verdict = Verdict::Pass;
        Fact::Round(Box::new(round))
    };
    read(text).unwrap();
    PROJECT.store(&[Record::new(Id::derived('R', 1), now, fact)]).unwrap();
    let marked = fs::read_to_string(PROJECT.dir().join(QUEUE)).unwrap();
    fs::remove_dir_all(PROJECT.dir().join(".omh/logs/1970-01-01")).unwrap();
    assert_eq!(read(&marked).unwrap(), tasks, "{marked:?}");

    let mut kept = marked.chars();
    let mut written = text.chars().filter(|it| !it.is_whitespace() && !"X~".contains(*it));
    assert!(written.all(|old| kept.any(|new| new == old)), "{marked:?}");
}

fn a_task_reads_as_it_was_written(mut task: Task) {
    task.after.clear();
    read("").unwrap();
    if let Some(text) = add(&task) {
        assert_eq!(read(&text).unwrap(), [task], "{text:?}");
    }
}
