use jiff::Timestamp;
use omh_core::Sha;
use omh_memory::{Error, Memory};
use omh_validator::{BrokenLinks, ConflictMarkers, Placeholders, Validator};
use serde_json::json;

use crate::fixture::*;

fn secret() -> String {
    ["gh", "p_", "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0hL3xR5"].concat()
}

/// A project with awkward text in every place that takes text.
fn awkward() -> Project {
    let project = Project::tuned(json!({"max_short_term": 100}));
    let token = format!("The token is {}", secret());
    let texts = [
        &token,
        "pay\u{200b}ment \u{202e}x \u{1b}[31m \u{feff}",
        "p\u{430}ypal\u{a0}and\u{3000}漢字 😀",
        "# a\n```json\n{}\n```",
        "<<<<<<< ours\n=======\n>>>>>>> theirs",
        "{{NAME}} [a](missing.md) <script> &#x200b;",
        "*a* _b_ __init__ ~c~ $d$ \\e",
        "1. one",
        "- dash",
        "a `b` and `` c",
        "`x`_y_`z`",
        "see `a.b()`: it's (fine) - yes!",
        "a | b: c",
        "`",
        "www.example.com/a_b http://a.example/_x_",
        "Use `{{NAME}}`",
        "snake_case, trailing_",
        "DB_PASSWORD=hunter2hunter2",
    ];
    for text in texts {
        let mut episode = project.episode(task(text, &[text]), false, &[text]);
        (episode.failures, episode.task.prediction) = (strings(&[text]), Some(text.into()));
        let scored = |prefix, surprise| json!({"text": format!("{prefix}{text}"), "surprise": surprise, "importance": 4, "evidence": text, "paths": [text]});
        let proposals = json!({"diagnosis": text, "facts": [scored("", 1), scored("Fact ", 3)], "lessons": [scored("So ", 3)]});
        project.learn(&episode, &reply(proposals));
        project.add(text, 3, 2);
        project
            .memory
            .add_rule(&rule(json!({"harness_rule": text, "scope_value": text})), project.now())
            .unwrap();
        project
            .memory
            .note_revert(&episode.round, &episode.task, &Sha::new("abc"), project.now())
            .unwrap();
    }
    project.consolidate();
    project.memory.write_views().unwrap();
    project
}

#[test]
fn whatever_is_written_passes_the_validator_and_holds_no_secret() {
    let project = awkward();
    let validator = Validator::new().with_rule(Placeholders).with_rule(ConflictMarkers);
    let validator = validator.with_rule(BrokenLinks::new(project.dir.clone()));
    let files = project.files(".omh");
    assert!(files.len() > 70);
    for (file, text) in files {
        assert_eq!(validator.check_text(&file, &text), [], "{text}");
        assert!(!text.contains(&secret()) && !text.contains("hunter2"), "{text}");
    }
}

#[test]
#[ignore = "needs prettier"]
fn whatever_is_written_passes_prettier() {
    let project = awkward();
    let before = project.files(".omh");
    assert!(project.run("prettier", &["--write", ".omh"]).contains("project_facts.md"));
    for (file, text) in project.files(".omh") {
        assert_eq!(before[&file], text);
    }
}

#[test]
fn two_clones_merge_without_conflict() {
    let origin = Project::new();
    origin.add("Common", 4, 4);
    origin.write(".gitattributes", "project_facts.md merge=union\n");
    origin.commit();
    let clone = Project::clone_of(&origin.dir);
    for (project, name) in [(&origin, "Left"), (&clone, "Right")] {
        project.add(name, 4, 4);
        project.add(&format!("{name} is expected"), 1, 4);
        project.memory.add_rule(&rule(json!({})), project.now()).unwrap();
        project.commit();
    }
    let id = clone.memory.rules().unwrap().remove(0).id;
    origin.git(&["pull", "-q", "--no-rebase", "--no-edit", clone.dir.to_str().unwrap()]);
    assert_eq!((origin.texts().len(), origin.memory.rules().unwrap().len()), (3, 1));
    assert_eq!(origin.recall(&task("What is expected", &[])).len(), 3);
    origin.memory.retract_rule(&id, origin.now()).unwrap();
    assert_eq!(origin.memory.rules().unwrap(), []);
}

#[test]
fn a_bad_note_is_an_error_until_it_is_mended() {
    let project = Project::new();
    project.add("Sound", 4, 4);
    let (file, text) = project.notes().pop_first().unwrap();
    project.write(&format!("{file}~"), "an editor's backup");
    for damaged in ["", &text[..text.len() - 30], &text.replace("\"N-1", "\"N-2")] {
        project.write(&file, damaged);
        let error = project.memory.list().unwrap_err();
        assert!(error.to_string().starts_with(&file) && error.cure().contains("omh end"));
    }
    project
        .write(&file, text.replace("\"format\": 2", "\"format\": 3").replace("added\"", "new\""));
    assert!(matches!(project.memory.list(), Err(Error::Newer { format: 3, .. })));
    project.write(&file, format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert_eq!(project.texts(), ["Sound"]);
}

#[test]
fn nothing_is_written_through_a_link() {
    let project = Project::new();
    std::fs::create_dir(project.outside("elsewhere")).unwrap();
    std::os::unix::fs::symlink(project.outside("elsewhere"), project.dir.join(".omh")).unwrap();
    let error = project.memory.add("Sound", 4, 4, project.now(), &project.dir).unwrap_err();
    assert!(error.to_string().contains("symbolic link"));
}

#[test]
fn a_cache_follows_other_writers_and_may_be_lost() {
    let project = Project::new();
    let cache = project.outside("cache");
    let open = || Memory::at(&project.dir, tuning(json!({}))).unwrap().with_cache(&cache);
    let running = open();
    for number in 0..40 {
        project.add(&format!("Fact {number}"), 4, 4);
        assert_eq!(running.list().unwrap().len(), number + 1);
    }
    project.memory.add_rule(&rule(json!({})), project.now()).unwrap();
    assert_eq!(
        (open().list().unwrap(), open().rules().unwrap().len()),
        (running.list().unwrap(), 1)
    );
    std::fs::remove_file(project.dir.join(project.notes().keys().next().unwrap())).unwrap();
    assert_eq!(open().list().unwrap().len(), 39);
    std::fs::write(cache.read_dir().unwrap().next().unwrap().unwrap().path(), "{").unwrap();
    assert_eq!(open().list().unwrap().len(), 39);
}

#[test]
fn a_clock_that_goes_back_reorders_nothing() {
    let project = Project::new();
    let id = project.add("Sound", 4, 4).entry.unwrap().id;
    project.memory.forget(id.as_str(), Timestamp::UNIX_EPOCH).unwrap();
    assert_eq!(Memory::at(&project.dir, tuning(json!({}))).unwrap().list().unwrap(), []);
}
