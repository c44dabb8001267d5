//! The `.git` inside a slot: it borrows the user's objects, and leads to nothing else of theirs.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use omh_core::Sha;

use super::Slot;
use super::state::State;
use crate::config::Config;
use crate::error::At;
use crate::mirror::{Contents, mirror};
use crate::{Repository, Result, disk, refs, wire};

/// Local settings that reach other repositories, hold secrets, or describe the user's checkout.
const WITHHELD: [&str; 25] = [
    "branch.",
    "core.askpass",
    "core.bare",
    "core.hookspath",
    "core.repositoryformatversion",
    "core.sparsecheckout",
    "core.sshcommand",
    "core.worktree",
    "credential.",
    "extensions.",
    "github.",
    "gitlab.",
    "http.",
    "imap.",
    "include.",
    "includeif.",
    "index.sparse",
    "lfs.",
    "maintenance.",
    "remote.",
    "remotes.",
    "sendemail.",
    "submodule.",
    "svn-remote.",
    "url.",
];

/// Settings under which git in a slot asks for no key and leaves no process behind.
const FIXED: [(&str, &str); 6] = [
    ("commit.gpgsign", "false"),
    ("tag.gpgsign", "false"),
    ("core.fsmonitor", "false"),
    ("core.splitIndex", "false"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
];

/// What git shows inside a slot.
pub(super) struct View<'a> {
    pub(super) head: &'a Sha,
    /// What is in the index and on the disk.
    pub(super) files: &'a Sha,
    /// Whether the project's history and other instructions than `files`' are kept out.
    pub(super) blind: bool,
}

impl<'a> View<'a> {
    pub(super) fn of(commit: &'a Sha) -> Self {
        Self { head: commit, files: commit, blind: false }
    }

    /// The user's tags as a `packed-refs` file, since builds take their version from them.
    pub(super) async fn tags(&self, repository: &Repository) -> Result<Vec<u8>> {
        if self.blind { Ok(Vec::new()) } else { repository.tags().await }
    }
}

/// The files of the least `.git` for objects like `repository`'s, which it must still be led to.
pub(crate) fn skeleton(repository: &Repository, head: &str, config: &str) -> Contents {
    let format = match repository.sha256 {
        true => "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n",
        false => "[core]\nrepositoryformatversion = 0\n",
    };
    Contents::from([
        ("config".into(), Some(format!("{format}{config}").into())),
        ("HEAD".into(), Some(format!("ref: {head}\n").into())),
        ("refs".into(), None),
    ])
}

impl Slot {
    pub(super) fn write_git(
        &self,
        config: &Config,
        view: &View<'_>,
        tags: &[u8],
        copied: &BTreeSet<PathBuf>,
    ) -> Result<()> {
        let (repository, index) = (&self.repository, self.index_file());
        let head =
            refs::head(if self.options.branch.is_empty() { "main" } else { &self.options.branch })?;
        let mut files = skeleton(repository, &head, &self.settings(config));
        files.insert("hooks".into(), None);
        let mut add = |path: &str, bytes: Vec<u8>| files.insert(path.into(), Some(bytes));
        let objects = repository.objects();
        add("objects/info/alternates", [wire::bytes(&objects), b"\n"].concat());
        add(&head, format!("{}\n", view.head).into());
        add("packed-refs", tags.into());
        add("index", std::fs::read(&index).at(&index)?);

        let users = |file: &str| std::fs::read(repository.common_dir.join(file));
        for file in ["shallow", "info/attributes"] {
            users(file).into_iter().for_each(|bytes| _ = add(file, bytes));
        }
        let patterns =
            self.options.excludes.iter().cloned().chain(copied.iter().map(|p| exactly(p)));
        let patterns: String = patterns.map(|pattern| format!("\n{pattern}")).collect();
        let excludes = [users("info/exclude").unwrap_or_default(), patterns.into(), b"\n".into()];
        add("info/exclude", excludes.concat());
        mirror(&self.tree.join(".git"), &files)?;
        disk::copy_time(&index, &self.tree.join(".git/index"))
    }

    /// Shows git in the slot `base` with `files` staged, and leaves untracked files alone.
    pub(crate) async fn stage(&self, config: &Config, base: &Sha, files: &Sha) -> Result<()> {
        let view = View { head: base, files, blind: false };
        let turn = self.turn().await?;
        let state = State::disclaim(&self.dir)?;
        disk::make_folder(&self.tree)?;
        let ((), tags) =
            tokio::try_join!(self.check_out(config, files, &turn), view.tags(&self.repository))?;
        self.write_git(config, &view, &tags, &state.copied)
    }

    fn settings(&self, config: &Config) -> String {
        let local = config.settings().iter().filter(|setting| setting.local);
        let local =
            local.filter(|setting| !WITHHELD.iter().any(|key| setting.key.starts_with(key)));
        let identity = config.identity(&self.repository.git);
        local
            .map(|setting| (setting.key.as_str(), setting.value.as_str()))
            .chain(identity.iter().map(|(key, value)| (*key, value.as_str())))
            .chain(FIXED)
            .filter_map(|(key, value)| config_lines(key, value))
            .collect()
    }
}

fn config_lines(key: &str, value: &str) -> Option<String> {
    let quote = |text: &str| {
        format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
    };
    let (section, name) = key.rsplit_once('.')?;
    let section = match section.split_once('.') {
        Some((section, subsection)) => format!("{section} {}", quote(subsection)),
        None => section.into(),
    };
    Some(format!("[{section}]\n{name} = {}\n", quote(value)))
}

/// An ignore pattern for `path` alone.
fn exactly(path: &Path) -> String {
    let escape = |c: char| match c {
        '*' | '?' | '[' | '\\' | ' ' => format!("\\{c}"),
        '\n' => "?".into(),
        c => c.into(),
    };
    format!("/{}", wire::lossy(path).chars().map(escape).collect::<String>())
}
