//! A user's machine: a home, a repository, and a place for slots.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use omh_core::Sha;
use omh_git::{Git, HookRun, Hooked, Landed, Landing, Repository, Slot, SlotOptions};
use omh_process::{Access, LocalLauncher, Options};

/// `put FILE TEXT`, `script FILE BODY` and `save MESSAGE` keep the tests' shell short.
const PRELUDE: &str = r##"
put() { mkdir -p -- "$(dirname -- "$1")"; printf '%s\n' "$2" >"$1"; }
script() { put "$1" "#!/bin/sh
$2"; chmod +x "$1"; }
save() { git add -A; git commit -q --no-verify -m "${1:-work}"; }
"##;

/// Everything that the user would notice: every file's bytes, the index, and the refs.
const STATE: &str = "find . -name .git -prune -o -type f -exec cksum {} + | sort
git ls-files --stage -v; git for-each-ref; git stash list; cat .git/HEAD";

pub(crate) const MESSAGE: &str = "Do the task\n\nOmh-Task: T-1\nOmh-Round: R-1\n";

pub(crate) struct World {
    pub(crate) root: PathBuf,
    pub(crate) repo: Repository,
    _dir: tempfile::TempDir,
}

pub(crate) fn env(root: &Path) -> Vec<(OsString, OsString)> {
    let path = std::env::var_os("PATH").unwrap();
    let path = [root.join("bin")].into_iter().chain(std::env::split_paths(&path));
    vec![
        ("PATH".into(), std::env::join_paths(path).unwrap()),
        ("HOME".into(), root.join("home").into()),
        ("GIT_CONFIG_NOSYSTEM".into(), "1".into()),
    ]
}

pub(crate) fn git(env: Vec<(OsString, OsString)>) -> Git {
    Git::new(env.clone(), Arc::new(LocalLauncher::new(Options::new(env))))
}

fn shell(root: &Path, dir: &Path, script: &str) -> String {
    let mut command = Command::new("/bin/sh");
    command.args(["-ec", &format!("{PRELUDE}{script}")]).current_dir(dir);
    let output = command.env_clear().envs(env(root)).output().unwrap();
    let stdout = String::from_utf8_lossy(&output.stdout).trim_end().to_owned();
    assert!(
        output.status.success(),
        "{script}\n{stdout}\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    stdout
}

impl World {
    /// A repository on `trunk` with one commit, after which `script` has run in it.
    pub(crate) async fn new(script: &str) -> Self {
        let files = "put a.txt a; put b.txt b; put src/c.txt c; put .gitignore 'build/
*.env'";
        Self::unborn(&format!("{files}; save first\n{script}")).await
    }

    /// An empty repository in which `script` has run. The project is where the script ends up.
    pub(crate) async fn unborn(script: &str) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let root = dir.path().canonicalize().unwrap();
        shell(&root, &root, "mkdir bin home 'my project'");
        if let Some(git) = std::env::var_os("OMH_TEST_GIT") {
            std::os::unix::fs::symlink(git, root.join("bin/git")).unwrap();
        }
        let start = "git config --global user.name Ada; git config --global user.email ada@example.com
            git config --global protocol.file.allow always; git config --global init.defaultBranch trunk
            git init -q";
        let output =
            shell(&root, &root.join("my project"), &format!("{start}\n{script}\necho; pwd"));
        let top = output.lines().last().unwrap();
        let repo = git(env(&root)).discover(top).await.unwrap().unwrap();
        Self { root, repo, _dir: dir }
    }

    pub(crate) fn sh(&self, script: &str) -> String {
        shell(&self.root, self.repo.top(), script)
    }

    pub(crate) fn in_background(&self, script: &'static str) -> std::thread::JoinHandle<String> {
        let (root, top) = (self.root.clone(), self.repo.top().to_owned());
        std::thread::spawn(move || shell(&root, &top, script))
    }

    pub(crate) fn agent(&self, slot: &Slot, script: &str) -> String {
        shell(&self.root, slot.tree(), script)
    }

    pub(crate) fn state(&self) -> String {
        self.sh(STATE)
    }

    pub(crate) fn head(&self) -> Sha {
        Sha::new(self.sh("git rev-parse HEAD"))
    }

    pub(crate) fn show(&self, commit: &Sha, path: &str) -> String {
        self.sh(&format!("git show '{commit}:{path}'"))
    }

    /// What `commit` changes in its parent, as in `M a.txt, A new.txt`.
    pub(crate) fn changed(&self, commit: &Sha) -> String {
        let lines =
            self.sh(&format!("git diff-tree -r --root --no-commit-id --name-status {commit}"));
        lines.replace('\t', " ").replace('\n', ", ")
    }

    pub(crate) fn slot(&self) -> Slot {
        self.slot_with(SlotOptions::new("trunk"))
    }

    pub(crate) fn slot_with(&self, options: SlotOptions) -> Slot {
        self.repo.slot(self.root.join("slots/work"), options)
    }

    /// The candidate that an agent makes of `HEAD` by running `script`.
    pub(crate) async fn candidate(&self, script: &str) -> Sha {
        self.candidate_on(self.head(), script).await
    }

    async fn candidate_on(&self, base: Sha, script: &str) -> Sha {
        let slot = self.slot();
        slot.reset(&base).await.unwrap();
        self.agent(&slot, script);
        slot.capture(&base).await.unwrap().commit
    }

    pub(crate) async fn landing(&self, script: &str) -> Landing {
        let (branch, base) = (self.sh("git branch --show-current"), self.head());
        let mut landing = Landing::new(branch, Some(base.clone()), MESSAGE);
        landing.code = Some(self.candidate_on(base, script).await);
        landing
    }

    pub(crate) async fn land(&self, landing: &Landing) -> Sha {
        match self.repo.land(landing).await.unwrap() {
            Landed::At(commit) => commit,
            other => panic!("{other:?}"),
        }
    }

    /// What the hooks make of the candidate from `script`, in a slot that `setup` has prepared.
    pub(crate) async fn hooked(&self, script: &str, setup: &str, messages: &[&str]) -> Hooked {
        let candidate = self.candidate(script).await;
        let slot = self.repo.slot(self.root.join("slots/check"), SlotOptions::new("trunk"));
        slot.reset(&candidate).await.unwrap();
        self.agent(&slot, setup);
        let protected = [vec![self.repo.top().into()], self.repo.git_dirs()].concat();
        let access = Access::new(protected, vec![slot.tree().into()]);
        let run = HookRun::new(vec![], Some(access), Duration::from_secs(120));
        let messages: Vec<_> = messages.iter().map(|&message| message.into()).collect();
        slot.run_hooks(&self.head(), &candidate, &messages, run).await.unwrap()
    }
}

#[track_caller]
pub(crate) fn accepted(hooked: Hooked) -> (Sha, String) {
    match hooked {
        Hooked::Accepted { commit, message } => (commit, message),
        refusal @ Hooked::Refused { .. } => panic!("{refusal:?}"),
    }
}

/// The hook's name and output.
#[track_caller]
pub(crate) fn refused(hooked: Hooked) -> String {
    match hooked {
        Hooked::Refused { hook, output } => format!("{hook}: {output}"),
        accepted @ Hooked::Accepted { .. } => panic!("{accepted:?}"),
    }
}
