//! Whether two tasks could get in each other's way. In doubt, they could.

use omh_core::Task;

/// Whether either may change a file that the other changes or depends on.
pub(crate) fn overlap(one: &Task, other: &Task) -> bool {
    let disturbs = |writer: &Task, user: &Task| {
        let used = || user.owns.iter().chain(&user.changes_tests).chain(&user.reads);
        let mut written = writer.owns.iter().chain(&writer.changes_tests);
        writer.owns.is_empty() || written.any(|glob| used().any(|it| may_meet(glob, it)))
    };
    disturbs(one, other) || disturbs(other, one)
}

fn may_meet(one: &str, other: &str) -> bool {
    let (one, other) = (start(one), start(other));
    one.starts_with(&other) || other.starts_with(&one)
}

/// What every path that `glob` matches starts with, once a `/` is put after the path. It is in lower
/// case, since some file systems tell no cases apart.
fn start(glob: &str) -> String {
    let glob = glob.split("::").next().unwrap_or(glob).trim().to_lowercase();
    let parts: Vec<_> = glob.split('/').filter(|it| !matches!(*it, "" | ".")).collect();
    let path: String = parts.iter().map(|it| format!("{it}/")).collect();
    let is_odd = parts.contains(&"..");
    let end = if is_odd { Some(0) } else { path.find(['*', '?', '[', '{', '\\', '!']) };
    path[..end.unwrap_or(path.len())].to_owned()
}

#[cfg(test)]
mod tests {
    use omh_core::Id;

    use super::*;

    fn task(owns: &str, reads: &str) -> Task {
        let mut task = Task::new(Id::derived('T', 1), "Work");
        let globs = |text: &str| text.split_whitespace().map(Into::into).collect();
        (task.owns, task.reads) = (globs(owns), globs(reads));
        task
    }

    #[test]
    fn tasks_overlap_unless_their_files_are_plainly_apart() {
        let cases = [
            ("a.txt", "b.txt", false),
            ("src/a", "src/ab", false),
            ("src/a/**", "src/b/*.rs", false),
            ("src/a*", "src/b.rs", false),
            ("src/a*", "src/ab.rs", true),
            ("src", "./SRC/deep/file.rs", true),
            ("src/", "src/**", true),
            ("*.md", "docs/a.md", true),
            ("a/../b", "b", true),
            ("a.py::test_one", "a.py::test_two", true),
            (".", "b", true),
            ("", "b", true),
        ];
        for (one, other, expected) in cases {
            assert_eq!(overlap(&task(one, ""), &task(other, "")), expected, "{one} {other}");
        }
        assert!(overlap(&task("a", "b/lib.rs"), &task("b", "")));
        assert!(!overlap(&task("a", "c"), &task("b", "c")));
    }
}
