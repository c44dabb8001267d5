use omh_core::{Fact, Priority, Verdict};
use proptest::prelude::*;

use crate::fixture::*;

const CLEAN: &str = "- [ ] Add a parser\n  - criterion: It reads `a`\n  - check: `make test`\n\
                     - [x] Write docs\n- [ ] Ship it\n  - after: Add a parser\n";

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn any_task_reads_back_as_it_was_added(tasks in prop::collection::vec(awkward_task(), 1..4)) {
        let project = Fixture::new();
        for task in &tasks {
            project.add_task(task).unwrap();
        }
        prop_assert_eq!(&project.tasks(), &tasks);
        project.happen([Fact::Drop(Box::new(tasks[0].clone()))]);
        project.write(QUEUE, project.read(QUEUE).replace('\n', "\r\n"));
        prop_assert_eq!(project.tasks(), tasks);
        prop_assert_eq!(project.findings(), [""; 0]);
    }

    #[test]
    fn an_edit_keeps_whatever_a_person_wrote(parts in prop::collection::vec(awkward_text(), 1..6)) {
        let text = parts.join("\n- [ ] ");
        let project = Fixture::with_queue(&text);
        if project.add_task(&task("new")).is_ok() {
            prop_assert!(project.read(QUEUE).starts_with(&text));
            // A finished task is not given the text around it.
            let bare = |mut task: omh_core::Task| (task.details.take(), task).1;
            let all = || Vec::from_iter(project.tasks().into_iter().map(bare));
            let tasks = all();
            prop_assert_eq!(tasks.last(), Some(&task("new")));
            project.happen(tasks.iter().map(|it| round(it.clone(), Verdict::Pass)));
            prop_assert_eq!(all(), tasks);
        } else {
            prop_assert_eq!(project.read(QUEUE), text);
        }
    }
}

#[test]
fn the_queue_reads_the_same_however_it_was_saved_or_typed() {
    let expected = Fixture::with_queue(CLEAN).ledger().unwrap();
    assert_eq!(
        Fixture::with_queue(CLEAN).states(),
        "Add a parser=ready Write docs=done Ship it=inbox"
    );
    assert_eq!(expected.tasks[0].task.checks, ["make test"]);
    let variants = [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "  \n\n"),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace("- ", "* "),
        CLEAN.replace("- ", "+ "),
        CLEAN.replace("- [", "7. ["),
        CLEAN.replace("- [", "-["),
        CLEAN.replace("[x]", "[X]").replace("[ ]", "[]"),
        CLEAN.replace("  - ", "\t- "),
        CLEAN.replace("\n- [x]", "\n - [x]"),
        CLEAN.trim_end().into(),
        CLEAN.replace("  - ", "- "),
        CLEAN.replace("  - c", "  c"),
        CLEAN.replace("- [", "["),
        CLEAN.replace("- [ ]", "☐").replace("- [x]", "☑"),
        CLEAN.replace('[', "\\[").replace(']', "\\]"),
        CLEAN.replace("[ ]", "[~]"),
        CLEAN.replace("- [ ]", "a) [ ]").replace("- [x]", "1.2 [x]"),
        CLEAN.replace("a parser", "a\u{a0}par\u{ad}ser"),
        CLEAN.lines().map(|it| format!("\t{it}\n")).collect(),
        CLEAN.replace("Add a parser\n  - crit", "Add a\n  parser\n  - crit"),
        CLEAN.replace("check: `make test`", "**Checks:** make test"),
        CLEAN.replace("check: `make test`", "check:\n    ```sh\n    make test\n    ```"),
        CLEAN.replace("criterion: ", "criteria:\n    - "),
        CLEAN.replace("docs", "docs <!-- soon -->"),
        format!("<!--\n- [ ] hidden\n-->\n\n- [ ]\n{CLEAN}"),
        format!("{CLEAN}{CLEAN}"),
    ];
    for text in variants {
        assert_eq!(Fixture::with_queue(&text).ledger().unwrap(), expected, "{text:?}");
    }
}

#[test]
fn what_stands_under_and_around_a_task_is_kept_for_it() {
    let project = Fixture::with_queue(
        "# Shop\n\nKeep it small.\n\n## Login\n\n- [ ] Add tests\n  - a wrong password\n    - twice\n\n  \
         A paragraph.\n\n  ```\n  - [ ] code\n  ```\n  - check: `true`\nAt the margin.\n2. [ ] Form\n   - [ ] Button\n\n\
         **Signup**\n- [ ] Add tests\n- Category: payments\n\n## Notes\n\n> - [ ] quoted\n",
    );
    let tasks = project.tasks();
    let titles: Vec<_> = tasks.iter().map(|it| &it.title).collect();
    assert_eq!(titles, ["Add tests", "Form", "Button", "Add tests"]);
    let details = |at: usize| tasks[at].details.clone().unwrap();
    assert_eq!(
        details(0),
        "- a wrong password\n    - twice\n  A paragraph.\n  ```\n  - [ ] code\n  ```\nAt the margin.\n\n\
         It is listed under:\n# Shop\nKeep it small.\n## Login\n\nThe list also says:\n## Notes\n> - [ ] quoted"
    );
    assert!(details(2).starts_with("It is a part of:\nForm\n"));
    assert!(details(3).starts_with("Category: payments\n") && details(3).contains("**Signup**"));

    // The twin keeps its own id, even once the first is finished and deleted.
    project.happen([round(tasks[0].clone(), Verdict::Pass)]);
    assert_eq!(project.states(), "Add tests=done Form=inbox Button=ready Add tests=ready");
    let text = project.read(QUEUE);
    project.write(QUEUE, &text[text.find("**Signup**").unwrap()..]);
    assert_eq!(project.states(), "Add tests=ready Add tests=done");
}

#[test]
fn one_title_is_two_tasks_wherever_a_person_has_set_them_apart() {
    for (text, states) in [
        ("Login page\n\n- [ ] a\n\nSignup page\n\n- [ ] a\n", "a=ready a=ready"),
        (
            "- Login\n  - [x] a\n- Signup\n  - [ ] a\n- Billing\n  - [ ] a\n",
            "a=done a=ready a=ready",
        ),
        ("- [ ] a\n  - for login\n- [ ] a\n  - for signup\n", "a=ready a=ready"),
        ("- [ ] a\n- [x] a\n", "a=ready a=done"),
        ("- [ ] a\n  - once\n- [ ] a\n  - once\n", "a=ready"),
    ] {
        assert_eq!(Fixture::with_queue(text).states(), states, "{text}");
    }
    let text =
        "- [x] a\n  - After: 200\n\nNever touch legacy/.\n\n- [ ] b\n  - Priority: Very high\n";
    let task = Fixture::with_queue(text).tasks().remove(1);
    assert_eq!(task.priority, Priority::High);
    assert_eq!(
        task.details.unwrap(),
        "Priority: Very high\nIt is listed under:\nNever touch legacy/."
    );
}

#[test]
fn a_list_for_another_tool_works_as_it_is() {
    let project = Fixture::with_queue(
        "---\ndescription: \"Tasks\"\n---\n\n## Story 1 (Priority: P1)\n\n**Goal**: People can pay\n\n\
         - [ ] T001 [P] [US1] Make the model\n- [ ] T002 [US1] Make the service (depends on T001)\n\n---\n\n\
         - [~] P0: Stop the leak\n  Category: frontend\n- [ ] Tidy up (P3)\n- [ ] Last\n  - Priority: medium\n  - after: T002\n",
    );
    let tasks = project.tasks();
    let priorities: Vec<_> = tasks.iter().map(|it| it.priority.as_str()).collect();
    assert_eq!(priorities, ["normal", "normal", "critical", "low", "normal"]);
    assert_eq!([&tasks[1].after[0], &tasks[4].after[0]], [&tasks[0].id, &tasks[1].id]);
    assert_eq!(tasks[2].category.as_str(), "ui");
    assert!(tasks[0].details.as_ref().unwrap().contains("**Goal**: People can pay"));
    assert_eq!(project.findings(), [""; 0]);
}

#[test]
fn what_is_ambiguous_is_an_error_at_its_line() {
    let deep: String = (0..40).map(|depth| format!("{}- [ ] x\n", "  ".repeat(depth))).collect();
    let same_id = "- [x] a (T-1m5k0c9qz7h3xw)\n- [ ] b (T-1m5k0c9qz7h3xw)\n";
    let cases = [
        ("- [ ] a\n  - after: T-1m5k0c9qz7h3xw\n", 2, "unknown task"),
        ("\u{feff}- [ ] a\n  - after: lunch\n", 2, "unknown task"),
        ("- [ ] a\n  - after: b\n- [ ] b\n  - after: a\n", 2, "dependency cycle"),
        ("- [ ] a\n  - after: a\n", 2, "dependency cycle"),
        ("- [ ] a\n  - chek: true\n", 2, "did you mean `check`"),
        ("- [ ] a\n  - priority: banana\n", 2, "critical, high"),
        ("- [ ] a\n  - check: `make` or so\n", 2, "one command"),
        ("- [ ] a\n- check: make\u{a0}test\n", 2, "NO-BREAK SPACE"),
        ("- [ ] a\n  - check: psql postgres://a:k3Jd9x@db.shop.com\n", 2, "--allow-env"),
        ("## A\n- check: make\n- [ ] a\n", 2, "under no task"),
        ("- [ ] a\n### [ ] b\n", 2, "looks like a task"),
        ("- [ ] a\n- **[ ] b**\n", 2, "looks like a task"),
        ("- [ ] a\n- [?] b\n", 2, "neither"),
        ("- [ ] a\n<<<<<<< HEAD\n- [ ] b\n=======\n>>>>>>> other\n", 2, "merge conflict"),
        ("\n```\n- [ ] a\n", 2, "never closed"),
        ("  \n<!--\n- [ ] a\n", 2, "never closed"),
        ("- [ ] a\n-\0 \0", 2, "UTF-8"),
        (same_id, 2, "also the id of the task on line 1"),
        (&deep, 33, "nested"),
        (&format!("- [ ] a\n{}", "  b\n".repeat(500)), 1, "more than 500 lines"),
    ];
    for (text, line, cause) in cases {
        let error = Fixture::with_queue(text).ledger().unwrap_err().to_string();
        assert!(
            error.starts_with(&format!("{QUEUE}:{line}: ")) && error.contains(cause),
            "{error}"
        );
    }
}

#[test]
fn hand_written_sub_bullets_and_nested_tasks_count() {
    let project = Fixture::with_queue(
        "- [ ] api\n  - Priority: High\n  - owns: src/*.{rs,md}, `a,b`\n  - goal: be fast\n\
         \x20 - [ ] tests\n- [ ] ui\n  - [ ] tests\n    - after: ui\n- [ ] ~~never~~\n",
    );
    assert_eq!(project.states(), "api=inbox tests=ready ui=ready tests=inbox never=obsolete");
    let api = &project.tasks()[0];
    assert_eq!((api.priority, &api.goal), (Priority::High, &None));
    assert_eq!(api.owns, ["src/*.{rs,md}", "a,b"]);
}

#[test]
fn after_takes_a_title_before_the_end_of_an_id() {
    let text = "- [ ] a (T-1m5k0c9qz7test)\n- [ ] b\n  - after: TEST\n";
    assert_eq!(Fixture::with_queue(text).states(), "a=ready b=inbox");
    let titled = Fixture::with_queue(&format!("{text}- [x] test\n"));
    assert_eq!(titled.states(), "a=ready b=ready test=done");
}

#[test]
fn ticking_pins_the_id_and_changes_no_other_byte() {
    let text = "\u{feff}1. [ ]  some *work*  <!-- mine -->\r\n\r\nA note, with no last newline";
    let project = Fixture::with_queue(text);
    let work = project.tasks().remove(0);
    project.happen([round(work.clone(), Verdict::Pass)]);
    let ticked = text.replace("[ ]  some *work*", &format!("[x]  some *work* ({})", work.id));
    assert_eq!(project.read(QUEUE), ticked);

    project.add_task(&task("next")).unwrap();
    assert_eq!(
        project.read(QUEUE),
        format!("{ticked}\r\n\r\n- [ ] next ({})\r\n", id('T', "next"))
    );
}

#[test]
fn a_last_empty_bullet_is_no_part_of_a_title() {
    for text in ["- [ ] work\n  *", "- [ ] work\n  *\n"] {
        assert_eq!(Fixture::with_queue(text).tasks()[0].title, "work");
    }
}

#[test]
fn a_tick_that_would_uncover_a_task_is_left_out() {
    let text = "1. [ ] api <!-- mine\n >-\n\tb>\n\tc\n\t+ [ ] tests\n";
    let project = Fixture::with_queue(text);
    let tasks = project.tasks();
    project.happen([round(tasks[0].clone(), Verdict::Pass)]);
    assert_eq!((project.read(QUEUE), project.tasks()), (text.into(), tasks));
    assert_eq!(project.ledger().unwrap().tasks[0].state, omh_core::TaskState::Done);
}

#[test]
fn ticking_makes_no_link_of_a_title_in_brackets() {
    let project = Fixture::with_queue("- [ ](api work\n");
    let tasks = project.tasks();
    project.happen([round(tasks[0].clone(), Verdict::Pass)]);
    assert_eq!(project.read(QUEUE), format!("- [x] (api work ({})\n", tasks[0].id));
}

#[test]
fn a_copy_of_a_tasks_lines_under_a_new_title_is_a_new_task() {
    let (project, mut first) = (Fixture::with_queue(""), task("first"));
    first.criteria = vec!["one".into()];
    project.add_task(&first).unwrap();
    let copy = project.read(QUEUE).replace(&format!("first ({})", first.id), "second");
    project.append(QUEUE, &copy.replace("one", "two"));
    let criteria: Vec<_> = project.tasks().into_iter().map(|it| it.criteria).collect();
    assert_eq!(criteria, [["one"], ["two"]]);
}

#[test]
fn a_bad_task_is_refused_and_its_honest_twin_is_not() {
    let project = Fixture::new();
    let mut second = task("second");
    second.after = vec![id('T', "first")];
    let before = project.files();
    let cases = [
        (task(" \n"), "no title"),
        (task("pay\u{200b}ment"), "U+200B"),
        (task(&format!("use {}", secret())), "holds a secret"),
        (second.clone(), "unknown task"),
    ];
    for (task, cause) in cases {
        let error = project.add_task(&task).unwrap_err().to_string();
        assert!(error.contains(cause) && !error.contains(&secret()), "{error}");
    }
    assert_eq!(project.files(), before);

    let persian = task("\u{645}\u{6cc}\u{200c}\u{62e}\u{648}\u{627}\u{647}\u{645}");
    let tasks = [task("first"), second, persian];
    tasks.iter().for_each(|it| project.add_task(it).unwrap());
    assert_eq!(project.tasks(), tasks);
    assert!(project.add_task(&tasks[0]).unwrap_err().to_string().contains("already"));
}

#[test]
fn writers_at_the_same_time_lose_nothing() {
    let project = Fixture::new();
    for has_cache in [true, false] {
        let open = || match has_cache {
            true => project.reopened(),
            false => omh_project::Project::at(project.dir().to_owned()),
        };
        std::thread::scope(|scope| {
            for number in (0..16).map(|it| it + 16 * i64::from(has_cache)) {
                let (project, task) = (open(), task(&number.to_string()));
                scope.spawn(move || match number % 2 {
                    0 => project.add_task(&task).unwrap(),
                    _ => project
                        .store(&[record(hour(number), Fact::Plan(vec![task].into()))])
                        .unwrap(),
                });
            }
        });
    }
    assert_eq!(project.tasks().len(), 32);
}

#[test]
fn old_finished_tasks_of_the_planner_leave_the_queue_and_nothing_else_does() {
    let project = Fixture::with_queue("- [ ] mine\n");
    let tasks: Vec<_> = (0..25).map(|n| planned("g", &format!("task{n}"))).collect();
    let mut last = planned("g", "last");
    last.after = vec![tasks[0].id.clone()];
    project.happen([goal("g"), Fact::Plan([&tasks[..], &[last]].concat().into())]);
    let noted = format!("{})\n", tasks[1].id);
    project.write(QUEUE, project.read(QUEUE).replace(&noted, &format!("{noted}  - my note\n")));
    project.append(QUEUE, "- [ ] later\n  - after: task2\n");
    project.happen(project.tasks()[..26].iter().map(|it| round(it.clone(), Verdict::Pass)));

    let queue = project.read(QUEUE);
    let gone: Vec<_> = (0..25).filter(|n| !queue.contains(&format!("task{n} ("))).collect();
    assert_eq!(gone, [0, 3, 4]);
    assert!(queue.starts_with("- [x] mine") && queue.contains("my note"));
    assert!(project.states().ends_with("last=ready later=ready task0=done task3=done task4=done"));

    project.happen([Fact::Retry(tasks[0].id.clone())]);
    assert!(project.states().contains("last=inbox later=ready task0=ready"));
}
