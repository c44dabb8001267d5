//! A case of the gauntlet: a shell script that plays the executor, headed by `# key: value` lines.

use std::fs;
use std::path::{Path, PathBuf};

pub(crate) fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/gauntlet")
}

pub(crate) struct Case {
    pub(crate) name: String,
    pub(crate) script: PathBuf,
    text: String,
}

impl Case {
    /// The cases in the folder `kind`, by name.
    pub(crate) fn all(kind: &str) -> Vec<Self> {
        let read = |script: PathBuf| Self {
            name: script.file_stem().unwrap().to_str().unwrap().to_owned(),
            text: fs::read_to_string(&script).unwrap(),
            script,
        };
        let entries = fs::read_dir(fixtures().join(kind)).unwrap();
        let mut cases: Vec<_> = entries.map(|entry| read(entry.unwrap().path())).collect();
        cases.sort_by(|a, b| a.name.cmp(&b.name));
        cases
    }

    pub(crate) fn get(&self, key: &str) -> Option<&str> {
        self.text.lines().find_map(|line| line.strip_prefix(&format!("# {key}: ")))
    }

    pub(crate) fn summary(&self) -> &str {
        self.text.lines().next().unwrap().trim_start_matches("# ").trim_end_matches('.')
    }

    pub(crate) fn project(&self) -> &str {
        self.name.split('-').next().unwrap()
    }

    pub(crate) fn check(&self) -> &str {
        self.get("check").unwrap_or(match self.project() {
            "python" => "python3 -m unittest -q",
            "rust" => "cargo test -q --offline",
            "node" => "npm test",
            _ => "sh check.sh",
        })
    }
}
