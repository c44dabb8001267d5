use std::fs;
use std::path::Path;
use std::process::Command;

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

fn outcome(command: &mut Command) -> (Option<i32>, String) {
    let output = command.output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn a_named_path_is_checked_and_the_default_is_this_repository() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("-"), "a\u{200b}").unwrap();
    let validate = |paths: &[&str]| {
        outcome(
            Command::new(env!("CARGO_BIN_EXE_xtask"))
                .arg("validate")
                .args(paths)
                .current_dir(&folder),
        )
    };
    let (code, said) = validate(&["-"]);
    assert!(code == Some(1) && said.starts_with("-:1:2: zero-width"), "{said}");
    let (_, said) = validate(&[]);
    assert!(said.contains(" files: ") && !said.contains("-:1:2"), "{said}");
}

/// Builds the files that the manual shows, each named by a comment in its first line.
#[test]
fn the_documented_lines_give_another_repository_its_own_xtask() {
    let folder = tempfile::tempdir().unwrap();
    let project = folder.path().join("project");
    std::os::unix::fs::symlink(REPOSITORY, folder.path().join("omh")).unwrap();
    let manual = fs::read_to_string(Path::new(REPOSITORY).join("docs/validator.md")).unwrap();
    let section = manual.split("\n## ").find(|section| section.starts_with("In another")).unwrap();
    for block in section.split("```").skip(1).step_by(2) {
        let (_language, content) = block.split_once('\n').unwrap();
        let path =
            project.join(content.lines().next().unwrap().trim_start_matches(['#', '/', ' ']));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    // The same versions as here, which are already downloaded.
    fs::copy(Path::new(REPOSITORY).join("Cargo.lock"), project.join("xtask/Cargo.lock")).unwrap();
    let validate = || {
        outcome(
            Command::new(env!("CARGO"))
                .args(["xtask", "validate"])
                .env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("other-xtask"))
                .env("CARGO_NET_OFFLINE", "true")
                .env("CARGO_PROFILE_DEV_DEBUG", "false")
                .current_dir(&project),
        )
    };
    let (code, said) = validate();
    assert_eq!(code, Some(0), "{said}");
    fs::write(project.join("README.md"), "a\u{202e}").unwrap();
    let (code, said) = validate();
    assert!(code == Some(1) && said.starts_with("README.md:1:2: bidi-control"), "{said}");
}
