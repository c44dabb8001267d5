//! The index, on real folders and real git repositories.

#![allow(clippy::unwrap_used, clippy::panic)]

mod answers;
#[cfg(feature = "embeddings")]
mod embeddings;
mod exclusions;
mod freshness;
mod history;
mod packets;
mod structure;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use omh_attention::{Index, Query, Retrieval, Retriever};
use tempfile::TempDir;

/// A tree and a store beside it.
struct Project {
    root: TempDir,
}

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let project = Self { root: tempfile::tempdir().unwrap() };
        fs::create_dir(project.tree()).unwrap();
        files.iter().for_each(|(path, text)| project.write(path, text));
        project
    }

    fn tree(&self) -> PathBuf {
        self.root.path().join("tree")
    }

    fn store(&self) -> PathBuf {
        self.root.path().join("store")
    }

    fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.tree().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    fn ask(&self, text: &str) -> Retrieval {
        self.ask_in(&self.tree(), text)
    }

    fn ask_in(&self, tree: &Path, text: &str) -> Retrieval {
        Index::new(self.store()).retrieve(&Query::new(tree, text)).unwrap()
    }

    fn git(&self, arguments: &[&str]) {
        let output = Command::new("git")
            .args(["-c", "user.name=Test", "-c", "user.email=test@example.invalid"])
            .args(arguments)
            .current_dir(self.tree())
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.root.path())
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }

    fn commit(&self, subject: &str) {
        self.git(&["init", "--quiet", "--initial-branch=main"]);
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--message", subject]);
    }
}

fn paths(retrieval: &Retrieval) -> Vec<&str> {
    retrieval.items.iter().map(|item| item.path.as_str()).collect()
}

fn sorted(retrieval: &Retrieval) -> Vec<&str> {
    let mut paths = paths(retrieval);
    paths.sort_unstable();
    paths
}

fn text(retrieval: &Retrieval) -> String {
    let spans = retrieval.items.iter().flat_map(|item| &item.spans);
    spans.map(|span| format!("{}\n", span.text)).collect()
}
