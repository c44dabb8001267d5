//! Finding the user's hooks, and putting them where they expect to be in a slot.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use omh_core::Entry;

use crate::config::Config;
use crate::error::At;
use crate::wire::{self, Delta};
use crate::{Repository, Result, Slot, disk};

/// How the names begin of the files that tell hook managers what to run.
const SETTINGS: [&str; 9] = [
    ".commitlintrc",
    ".huskyrc",
    ".lefthook",
    ".lintstagedrc",
    ".overcommit.yml",
    ".pre-commit-config.",
    "commitlint.config.",
    "lefthook",
    "lint-staged.config.",
];

pub(super) struct Hooks {
    /// The folder in which the user's git finds them.
    dir: PathBuf,
    /// Where they belong in a slot. `None` for a folder outside the project, which is used in place.
    place: Option<PathBuf>,
    /// The user's files that make up the hooks, each with its path in a slot.
    files: Vec<(PathBuf, PathBuf)>,
    /// The hooks' text, in which the scripts that they call are named.
    text: String,
    /// The checkouts into which the user's links may lead.
    tops: Vec<PathBuf>,
}

impl Hooks {
    /// `None` if the user has none of `names`.
    pub(super) async fn find(repository: &Repository, names: &[&str]) -> Result<Option<Self>> {
        let mut named = repository.common_dir.join("hooks");
        if repository.config().await?.settings().iter().any(|it| it.key == "core.hookspath") {
            let call = repository.call().unchanged().args(["rev-parse", "--git-path", "hooks"]);
            named = repository.top.join(wire::path(call.run().await?.trim_ascii_end()));
        }
        let Ok(dir) = named.canonicalize() else { return Ok(None) };
        let main =
            repository.common_dir.parent().filter(|_| repository.common_dir.ends_with(".git"));
        let tops = [&*repository.top].into_iter().chain(main).map(Into::into).collect();
        let mut hooks = Self { dir, place: None, files: vec![], text: String::new(), tops };
        if !names.iter().any(|name| hooks.has(name)) {
            return Ok(None);
        }
        hooks.place = match hooks.dir.strip_prefix(&repository.common_dir) {
            Ok(inside) => Some(Path::new(".git").join(inside)),
            Err(_) => hooks.in_project(&hooks.dir).filter(|place| place.file_name().is_some()),
        };

        // Husky points git at `.husky/_`, whose scripts call the ones in `.husky`.
        let home =
            |dir: &Path| dir.parent().filter(|_| dir.ends_with("_")).unwrap_or(dir).to_owned();
        let users = home(&hooks.dir);
        if let Some(place) = &hooks.place {
            let files = disk::files_under(&users, Path::new("")).into_iter();
            let files = files.filter(|file| file.extension().is_none_or(|end| end != "sample"));
            hooks.files = files.map(|file| (users.join(&file), home(place).join(file))).collect();
        }
        for file in names.iter().flat_map(|name| [hooks.dir.join(name), users.join(name)]) {
            hooks.text += &fs::read_to_string(file).unwrap_or_default();
        }
        let settings = fs::read_dir(&repository.top).into_iter().flatten().flatten();
        for file in settings.map(|entry| entry.path()).filter(|file| is_settings(file)) {
            hooks.text += &fs::read_to_string(file).unwrap_or_default();
        }
        Ok(Some(hooks))
    }

    pub(super) fn has(&self, name: &str) -> bool {
        let hook = self.dir.join(name);
        hook.to_str().is_none_or(|hook| omh_process::find_program(hook, "".as_ref()).is_some())
            && hook.is_file()
    }

    /// The value of `core.hooksPath` in a slot.
    pub(super) fn place(&self) -> &Path {
        self.place.as_ref().unwrap_or(&self.dir)
    }

    /// What of the user's the hooks need that is not copied into a slot.
    pub(super) fn used_in_place(&self) -> impl Iterator<Item = PathBuf> {
        let beside = self.dir.read_dir().into_iter().flatten().flatten().map(|it| it.path());
        let is_program = |it: &PathBuf| {
            it.to_str().is_some_and(|it| omh_process::find_program(it, "".as_ref()).is_some())
        };
        let linked = beside.filter(|it| it.is_symlink()).filter(is_program);
        linked.chain(self.place.is_none().then(|| self.dir.clone()))
    }

    /// Whether `delta` changes what the hooks do: one of them, a script that they name, or the
    /// settings of a hook manager.
    pub(super) fn depend_on(&self, delta: &Delta) -> bool {
        let path = &delta.path;
        let is_script =
            |old: &Entry| old.mode != Entry::FILE || path.extension().is_some_and(|e| e == "sh");
        // The candidate may have put a file or a link where one of their folders was.
        let is_part = |(from, to): &(PathBuf, PathBuf)| {
            to.starts_with(path) || self.link_target(from).is_some_and(|to| to.starts_with(path))
        };
        is_settings(path)
            || self.files.iter().any(is_part)
            || delta.old.as_ref().is_some_and(is_script) && self.text.contains(&wire::lossy(path))
    }

    /// Copies in whatever part of the hooks the slot's commit does not supply.
    pub(super) async fn install(&self, slot: &Slot, config: &Config) -> Result<()> {
        let all_in_git = self.place.as_ref().is_none_or(|place| place.starts_with(".git"));
        let tracked = if all_in_git { BTreeSet::new() } else { slot.tracked(config).await? };
        let supplied = |to: &Path| to.ancestors().any(|path| tracked.contains(path));
        for (from, to) in self.files.iter().filter(|(_, to)| !supplied(to)) {
            let to = disk::make_room(slot.tree(), to)?;
            if from.is_symlink() {
                let in_slot = self.link_target(from).map(|target| slot.tree().join(target));
                let target = in_slot.filter(|target| target.exists()).unwrap_or(from.clone());
                std::os::unix::fs::symlink(target, &to).at(to)?;
            } else if from.is_file() {
                fs::copy(from, to).at(from)?;
            }
        }
        Ok(())
    }

    /// Where in the project `file` leads, if it is a link.
    fn link_target(&self, file: &Path) -> Option<PathBuf> {
        self.in_project(&file.canonicalize().ok().filter(|_| file.is_symlink())?)
    }

    fn in_project(&self, path: &Path) -> Option<PathBuf> {
        self.tops.iter().find_map(|top| path.strip_prefix(top).ok()).map(Into::into)
    }
}

fn is_settings(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    SETTINGS.iter().any(|start| name.starts_with(start))
}
