use omh_memory::{Files, missing_citations};

use crate::fixture::*;

fn project() -> Project {
    let project = Project::new();
    for file in
        ["src/lib.rs", "crates/a/src/log/file.rs", "README.md", "my docs/a.md", "app/[id]/page.tsx"]
    {
        project.write(file, "one\ntwo\nthree");
    }
    project
}

#[test]
fn an_invented_file_or_line_is_found() {
    let project = project();
    for (text, missing) in [
        ("src/lib.rs:4", "src/lib.rs:4"),
        ("Implemented in `src/ghost.rs`.", "src/ghost.rs"),
        ("src/missing.rs:5 has no bug", "src/missing.rs:5"),
        ("does/not/exist.py:1", "does/not/exist.py:1"),
        ("It holds (ghost.py:12-20), twice: ghost.py:12", "ghost.py:12"),
        ("see ghost.py for it", "ghost.py"),
        ("ghost.txt", "ghost.txt"),
        ("file.rs:99 does it", "file.rs:99"),
        ("On line 40 of src/lib.rs", "src/lib.rs:40"),
        ("`README.md`, line 9, says so", "README.md:9"),
        ("[here](src/lib.rs#L7)", "src/lib.rs:7"),
        ("covered by tests/test_x.py::test_y", "tests/test_x.py"),
        ("old.rs was removed. It is now in src/new.rs.", "src/new.rs"),
        ("\"src/ghost.rs:3\" returns it", "src/ghost.rs:3"),
    ] {
        assert_eq!(missing_citations(text, &project.dir), [missing], "{text}");
    }
}

#[test]
fn honest_evidence_raises_no_alarm() {
    let project = project();
    for text in [
        "src/lib.rs:3, ./README.md:1-900 and b/src/lib.rs:2:14",
        "file.rs:2, log/file.rs and lib.rs",
        "`my docs/a.md`, or my docs/a.md:2; app/[id]/page.tsx:1",
        "https://example.com/a/b.html and example.com/a/b.go:80, localhost:8080",
        "v1.2.3, 3.11/3.12, 10:30, e.g. this, i.e. that, and/or I/O",
        "Node.js/Next.js; see Node.js; D3.js/Vue.js",
        "response.json(), obj.method, self.rs and console.log; application/json",
        "`python tools/gen.py out.csv` exits 0",
        "```\nerror at src/old.rs:4\n```",
        "$ cat data/x.csv",
        "src/old.rs was removed, and src/older.rs:4 no longer exists",
        "There is no tests/test_x.py",
        "docs/guide.md does not exist",
        "No docs/guide.md in the diff",
        "The program writes reports/today.csv",
        "Add a case, e.g. tests/edge.rs",
        "/tmp/x.txt, ../other/a.rs, ~/a/b.toml, src/*.rs, $HOME/a/b.sh, target/debug/a.rs:3",
        "GET api/items.json gives 200",
        "",
    ] {
        assert_eq!(missing_citations(text, &project.dir), [""; 0], "{text}");
    }
}

#[test]
fn files_that_cannot_be_listed_get_the_benefit_of_the_doubt() {
    struct Unlisted;
    impl Files for Unlisted {
        fn read(&self, _: &str) -> Option<Vec<u8>> {
            None
        }
    }
    assert_eq!(missing_citations("a.rs:3 and src/a.rs:3", &Unlisted), ["src/a.rs:3"]);
}

#[test]
fn a_folder_is_never_left() {
    let project = project();
    let outside = project.outside("private.txt");
    std::fs::write(&outside, "x").unwrap();
    std::os::unix::fs::symlink(&outside, project.dir.join("out.txt")).unwrap();
    std::os::unix::fs::symlink("README.md", project.dir.join("in.txt")).unwrap();
    for path in ["../private.txt", "out.txt", outside.to_str().unwrap(), "src"] {
        assert_eq!(project.dir.read(path), None, "{path}");
    }
    assert!(project.dir.read("in.txt").is_some());
}
