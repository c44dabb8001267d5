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
    let before = segments(&project);
    assert_eq!(sorted(&project.ask_in(&slot, "apple")), ["a.py", "b.py"]);
    assert_eq!((before.len(), segments(&project)), (1, before), "nothing was indexed again");

    project.write("../slot/a.py", "grape");
    assert_eq!(paths(&project.ask_in(&slot, "grape")), ["a.py"]);
    assert!(project.ask("grape").items.is_empty());
    assert_eq!(fs::read_dir(project.tree()).unwrap().count(), 1, "nothing is written in the tree");
}

#[test]
fn the_store_stays_bounded() {
    let project = Project::new(&[("keep.py", "apple")]);
    for round in 0..30 {
        project.write("a.py", format!("word{round}"));
        assert_eq!(paths(&project.ask(&format!("word{round}"))), ["a.py"]);
    }
    assert!(segments(&project).len() < 16);

    (0..600)
        .for_each(|number| project.write(&format!("many/{number}.py"), format!("word{number}")));
    project.ask("apple");
    fs::remove_dir_all(project.tree().join("many")).unwrap();
    assert_eq!(paths(&project.ask("apple")), ["keep.py"]);
    let segments = segments(&project);
    assert!(segments.len() == 1 && segments[0].metadata().unwrap().len() < 500);
}

#[test]
fn survives_damage_to_any_of_its_files() {
    let project = Project::new(&[("a.py", "apple"), ("b.py", "berry")]);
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
