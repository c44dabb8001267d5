use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use crate::{Project, paths, sorted};

/// Waits until the index trusts the times of what was just written.
fn settle() {
    std::thread::sleep(Duration::from_millis(80));
}

fn stored(project: &Project) -> Vec<PathBuf> {
    let mut folders = vec![project.store()];
    let mut files = Vec::new();
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() { &mut folders } else { &mut files }.push(path);
        }
    }
    files.sort();
    files
}

fn segments(project: &Project) -> Vec<PathBuf> {
    stored(project)
        .into_iter()
        .filter(|path| path.extension().is_some_and(|end| end == "idx"))
        .collect()
}

/// The size of what the store has of contents, be they in segments or not yet.
fn size(project: &Project) -> u64 {
    let files = stored(project).into_iter().filter(|it| it.parent().unwrap().ends_with("terms"));
    files.map(|it| it.metadata().unwrap().len()).sum()
}

/// So much text that it goes into a segment.
fn bulk(word: &str) -> String {
    format!("{word}\n") + &"uncharacteristically incomprehensible\n".repeat(4_000)
}

#[test]
fn follows_edits_deletions_renames_and_branches() {
    let project = Project::new(&[("a.py", "apple"), ("b.py", "berry")]);
    project.commit("Start");
    settle();
    assert_eq!(paths(&project.ask("apple")), ["a.py"]);

    // The same size and the same modification time, as `cp -p` would leave it.
    let modified = project.tree().join("a.py").metadata().unwrap().modified().unwrap();
    project.write("a.py", "grape");
    fs::File::open(project.tree().join("a.py")).unwrap().set_modified(modified).unwrap();
    settle();
    assert_eq!(paths(&project.ask("grape")), ["a.py"]);
    assert!(project.ask("apple").items.is_empty());

    project.git(&["switch", "--quiet", "--create", "other"]);
    project.git(&["mv", "b.py", "c.py"]);
    project.commit("Move");
    assert_eq!(paths(&project.ask("berry")), ["c.py"]);
    project.git(&["switch", "--quiet", "main"]);
    assert_eq!(sorted(&project.ask("apple berry")), ["a.py", "b.py"]);

    fs::remove_file(project.tree().join("a.py")).unwrap();
    project.write(".gitignore", "b.*");
    assert!(project.ask("apple berry").items.is_empty());
}

#[test]
fn trees_share_content_but_not_answers() {
    let project =
        Project::new(&[("a.py", "apple"), ("../slot/a.py", "apple"), ("../slot/b.py", "apple")]);
    let slot = project.root.path().join("slot");
    project.ask("apple");
    let before = size(&project);
    assert_eq!(sorted(&project.ask_in(&slot, "apple")), ["a.py", "b.py"]);
    assert!(before > 0 && size(&project) == before, "nothing was indexed again");

    project.write("../slot/a.py", "grape");
    assert_eq!(paths(&project.ask_in(&slot, "grape")), ["a.py"]);
    assert!(project.ask("grape").items.is_empty());
    assert_eq!(fs::read_dir(project.tree()).unwrap().count(), 1, "nothing is written in the tree");
}

#[test]
fn the_store_stays_bounded() {
    let project = Project::new(&[("keep.py", "apple")]);
    for round in 0..20 {
        project.write("a.txt", bulk(&format!("word{round}")));
        assert_eq!(paths(&project.ask(&format!("word{round}"))), ["a.txt"]);
    }
    assert!(segments(&project).len() < 16);

    (0..600)
        .for_each(|number| project.write(&format!("many/{number}.py"), format!("word{number}")));
    project.ask("apple");
    fs::remove_dir_all(project.tree().join("many")).unwrap();
    assert_eq!(paths(&project.ask("apple")), ["keep.py"]);
    assert!(segments(&project).len() == 1 && size(&project) < 5000);
}

#[test]
fn small_edits_are_found_alike_before_and_after_they_join_a_segment() {
    let project = Project::new(&[("bulk.txt", &bulk("plum"))]);
    project.ask("plum");
    let before = segments(&project);
    project.write("a.py", "import berry\ndef apple(): return apple_pie");
    project.write("b.py", "apple apple berry");
    let questions = ["apple", "apple berry plum", "what uses berry"];
    let expected = questions.map(|it| project.ask(it));
    assert_eq!((sorted(&expected[0]), segments(&project)), (vec!["a.py", "b.py"], before));

    project.write("../slot/bulk.txt", bulk("pear"));
    project.ask_in(&project.root.path().join("slot"), "pear");
    assert_eq!(segments(&project).len(), 2);
    assert_eq!(questions.map(|it| project.ask(it)), expected);
}

#[test]
fn survives_damage_to_any_of_its_files() {
    let project = Project::new(&[("a.py", "apple"), ("bulk.txt", &bulk("plum"))]);
    project.ask("apple");
    project.write("b.py", "berry");
    settle();
    let expected = project.ask("apple berry");
    type Harm = fn(Vec<u8>) -> Option<Vec<u8>>;
    let harms: [Harm; 3] = [
        |_| None,
        |bytes| Some(bytes[..bytes.len() / 2].to_vec()),
        |mut bytes| {
            bytes.iter_mut().take(12).for_each(|byte| *byte ^= 0x55);
            Some(bytes)
        },
    ];
    for harm in harms {
        for victim in 0..stored(&project).len() {
            let Some(path) = stored(&project).into_iter().nth(victim) else { continue };
            std::thread::sleep(Duration::from_millis(10));
            match harm(fs::read(&path).unwrap()) {
                Some(bytes) => fs::write(&path, bytes).unwrap(),
                None => fs::remove_file(&path).unwrap(),
            }
            assert_eq!(project.ask("apple berry"), expected, "{}", path.display());
        }
    }
}

#[test]
fn many_users_can_write_at_once() {
    let project = &Project::new(&[]);
    std::thread::scope(|scope| {
        for user in 0..6 {
            scope.spawn(move || {
                let tree = project.root.path().join(format!("slot{}", user % 3));
                for round in 0..5 {
                    let (name, word) = (format!("{user}.py"), format!("user{user}round{round}"));
                    project.write(&format!("../slot{}/{name}", user % 3), &word);
                    assert_eq!(paths(&project.ask_in(&tree, &word)), [name]);
                }
            });
        }
    });
}
