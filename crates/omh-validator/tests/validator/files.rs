use std::fs;
use std::path::Path;
use std::process::Command;

use omh_validator::{Error, Validator};
use tempfile::TempDir;

use crate::{places, rules};

const BAD: &str = "a\u{200b}b";

fn tree(files: &[(&str, &str)]) -> TempDir {
    let root = TempDir::new().unwrap();
    for (path, text) in files {
        let path = root.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    root
}

/// The file of each finding.
fn flagged(root: &Path, paths: &[&str]) -> Vec<String> {
    let paths: Vec<_> = paths.iter().map(|path| root.join(path)).collect();
    let findings = Validator::new().check_paths(&paths).unwrap().findings;
    findings
        .iter()
        .map(|finding| Path::new(&finding.path).strip_prefix(root).unwrap().display().to_string())
        .collect()
}

#[test]
fn ignore_files_are_honoured_unless_a_path_is_named() {
    for marker in [".git/config", "sub/.git/config"] {
        let root = tree(&[
            (".gitignore", "build/\n*.log\n"),
            (".ignore", "vendor\n"),
            (marker, BAD),
            (".github/ci.yml", BAD),
            (".omh/goals.md", BAD),
            ("build/out.txt", BAD),
            ("src/run.log", BAD),
            ("vendor/a.c", BAD),
        ]);
        assert_eq!(flagged(root.path(), &["", ".omh"]), [".github/ci.yml", ".omh/goals.md"]);
        assert_eq!(flagged(root.path(), &["src"]), [""; 0]);
        assert_eq!(
            flagged(root.path(), &["src/run.log", "build"]),
            ["build/out.txt", "src/run.log"]
        );
        assert_eq!(fs::read_to_string(root.path().join("src/run.log")).unwrap(), BAD);
    }
}

#[test]
fn an_ignore_file_above_the_repository_hides_nothing() {
    let root = tree(&[(".gitignore", "*\n"), ("project/.git/config", ""), ("project/a.md", BAD)]);
    assert_eq!(flagged(root.path(), &["project"]), ["project/a.md"]);
}

#[test]
fn pipes_links_and_missing_paths_do_not_hang_or_pass() {
    let root = tree(&[("a.md", BAD)]);
    assert!(Command::new("mkfifo").arg(root.path().join("pipe")).status().unwrap().success());
    for (target, link) in [(".", "loop"), ("self", "self"), ("a.md", "link.md")] {
        std::os::unix::fs::symlink(target, root.path().join(link)).unwrap();
    }
    assert_eq!(flagged(root.path(), &[""]), ["a.md"]);
    assert_eq!(flagged(root.path(), &["link.md"]), ["link.md"]);
    assert_eq!(flagged(root.path(), &["loop"]), ["loop/a.md"]);
    for name in ["pipe", "self", "missing"] {
        let error = Validator::new().check_paths(&[root.path().join(name)]).unwrap_err();
        assert!(matches!(error, Error::Path { .. }) && error.to_string().contains(name), "{error}");
    }
}

#[test]
fn long_files_are_read_to_the_end_and_binaries_are_not_counted() {
    let long = "日本\n".repeat(9000) + BAD;
    let root = tree(&[("long.txt", &long), ("empty", ""), ("data.bin", &format!("\0{long}"))]);
    let report = Validator::new().check_paths(&[root.path().into()]).unwrap();
    assert_eq!((report.files, places(&report.findings)), (2, vec![(9001, 2)]));
}

#[test]
fn other_encodings_are_findings_and_binaries_are_skipped() {
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        text.encode_utf16().flat_map(bytes).collect::<Vec<_>>()
    };
    let mut random = fastrand::Rng::with_seed(1);
    let rows: [(&str, Vec<u8>, &[&str]); 11] = [
        ("a.txt", b"caf\xe9\n".into(), &["not-utf8"]),
        ("a.txt", b"\xef\xbb\xbfcaf\xe9 \xe2\x80\x8b".into(), &["not-utf8", "zero-width"]),
        ("a.txt", utf16("\u{feff}日本語", u16::to_le_bytes), &["not-utf8"]),
        ("a", utf16("\u{feff}hello", u16::to_be_bytes), &["not-utf8"]),
        ("a", utf16("hello, world\r\n", u16::to_le_bytes), &["not-utf8"]),
        ("a.js", "//\0\n\u{202e}".into(), &["control-character", "bidi-control"]),
        ("run", "#!/bin/sh\n#\0".into(), &["control-character"]),
        ("a.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR".into(), &[]),
        ("a.pdf", b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n".into(), &[]),
        ("a.ts", (0..4000).map(|_| random.u8(..)).collect(), &[]),
        ("zeros", vec![0; 100], &[]),
    ];
    for (path, bytes, expected) in rows {
        assert_eq!(rules(&Validator::new().check_bytes(path, &bytes)), expected, "{bytes:?}");
    }
    assert_eq!(places(&Validator::new().check_bytes("a", b"one\n\xc3\xa9t\xe9")), [(2, 3)]);
}

#[test]
fn an_allowance_covers_only_its_paths_and_its_rule() {
    for (glob, path, is_allowed) in [
        ("locales/*.json", "locales/fr.json", true),
        ("locales/*.json", "./locales/fr.json", true),
        ("./locales/", "locales/fr/app.json", true),
        ("**/*.json", "a/b/fr.json", true),
        ("*.json", "locales/fr.json", false),
        ("locales", "locales2/fr.json", false),
    ] {
        let found = Validator::new()
            .allow(glob, "look-alike-space")
            .unwrap()
            .check_text(path, "\u{a0}\u{200b}");
        assert_eq!(
            rules(&found),
            ["look-alike-space", "zero-width"][usize::from(is_allowed)..],
            "{glob}"
        );
    }
    assert!(matches!(Validator::new().allow("a[", "secret"), Err(Error::Glob { .. })));
}
