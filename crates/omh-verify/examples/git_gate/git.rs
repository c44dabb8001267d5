//! The gate's two traits on top of the `git` command, in the plainest way.

use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use async_trait::async_trait;
use omh_core::{Change, Edit, Entry, Fault, Sha};
use omh_verify::{Bench, BenchError, Site, Trees};

/// A scratch clone, which holds the variants and in which the checks run.
pub(crate) struct Slot {
    pub(crate) dir: PathBuf,
    pub(crate) scratch: PathBuf,
}

pub(crate) fn git(dir: &Path, args: &[&str], input: &[u8]) -> Result<Vec<u8>, Fault> {
    let run = || {
        let mut stdin = tempfile::tempfile()?;
        stdin.write_all(input)?;
        stdin.rewind()?;
        let mut git = Command::new("git");
        for (name, _) in std::env::vars_os().filter(|it| it.0 != "PATH") {
            git.env_remove(name);
        }
        git.args(["-c", "maintenance.auto=false"]);
        git.args(["-c", "user.name=Gate", "-c", "user.email=gate@example.com"]);
        git.args(args).current_dir(dir).stdin(stdin).output()
    };
    let cause = match run() {
        Ok(output) if output.status.success() => return Ok(output.stdout),
        Ok(output) => String::from_utf8_lossy(&output.stderr).into_owned(),
        Err(error) => error.to_string(),
    };
    Err(Fault::new(cause, format!("See why `git {}` fails.", args.join(" "))))
}

impl Slot {
    pub(crate) fn ask(&self, args: &[&str], input: &[u8]) -> Result<String, Fault> {
        Ok(String::from_utf8_lossy(&git(&self.dir, args, input)?).trim_end().to_owned())
    }
}

#[async_trait]
impl Trees for Slot {
    async fn changes(&self, base: &Sha, candidate: &Sha) -> Result<Vec<Change>, Fault> {
        let mut old: std::collections::BTreeMap<_, _> =
            self.list(base).await?.into_iter().collect();
        let new = self.list(candidate).await?.into_iter();
        let mut changes: Vec<_> = new
            .map(|(path, new)| Change { old: old.remove(&path), new: Some(new), path })
            .collect();
        changes.extend(old.into_iter().map(|(path, old)| Change {
            path,
            old: Some(old),
            new: None,
        }));
        changes.retain(|change| change.old != change.new);
        Ok(changes)
    }

    async fn list(&self, commit: &Sha) -> Result<Vec<(String, Entry)>, Fault> {
        let parse = |line: &str| {
            let (facts, path) = line.split_once('\t')?;
            let mode = u32::from_str_radix(facts.split(' ').next()?, 8).ok()?;
            Some((path.to_owned(), Entry { mode, object: Sha::new(facts.rsplit(' ').next()?) }))
        };
        Ok(self
            .ask(&["ls-tree", "-rz", commit.as_str()], b"")?
            .split('\0')
            .filter_map(parse)
            .collect())
    }

    async fn read(&self, objects: &[Sha]) -> Result<Vec<Vec<u8>>, Fault> {
        objects.iter().map(|it| git(&self.dir, &["cat-file", "blob", it.as_str()], b"")).collect()
    }

    async fn overlay(&self, commit: &Sha, edits: &[(String, Edit)]) -> Result<Sha, Fault> {
        self.ask(&["reset", "--hard", commit.as_str()], b"")?;
        for (path, edit) in edits {
            let (mode, object) = match edit {
                Edit::Set(entry) => (entry.mode, entry.object.to_string()),
                Edit::Write(bytes) => {
                    (Entry::FILE, self.ask(&["hash-object", "-w", "--stdin"], bytes)?)
                }
                _ => (0, commit.to_string()),
            };
            self.ask(
                &["update-index", "--index-info"],
                format!("{mode:o} {object}\t{path}\n").as_bytes(),
            )?;
        }
        let tree = self.ask(&["write-tree"], b"")?;
        self.ask(&["commit-tree", "-m", "A variant", &tree], b"").map(Sha::new)
    }

    async fn fingerprint(&self, commit: &Sha) -> Result<String, Fault> {
        let top = self.ask(&["ls-tree", commit.as_str()], b"")?;
        Ok(top.lines().filter(|line| !line.ends_with("\t.omh")).collect())
    }
}

#[async_trait]
impl Bench for Slot {
    async fn check_out(&self, commit: &Sha) -> Result<Site, BenchError> {
        self.ask(&["reset", "--hard", commit.as_str()], b"")?;
        self.ask(&["clean", "-fdx"], b"")?;
        Ok(Site::new(&self.dir, &self.scratch))
    }
}
