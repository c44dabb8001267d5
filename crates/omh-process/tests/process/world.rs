//! A temporary home, with a checkout, a state folder and two slots in it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use omh_process::{
    Access, Confinement, Exit, Job, Launcher, LocalLauncher, Options, Sandbox, Watcher,
};
use tempfile::TempDir;

pub(crate) struct World {
    pub(crate) root: PathBuf,
    pub(crate) options: Options,
    _folder: TempDir,
}

impl World {
    pub(crate) fn new(confinement: Confinement) -> Self {
        let folder = tempfile::Builder::new().prefix("a world ").tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for name in
            ["home/code/checkout", "home/code/other", "home/state/slot", "home/state/slot2", "tmp"]
        {
            std::fs::create_dir_all(root.join(name)).unwrap();
            std::fs::write(root.join(name).join("file"), "original").unwrap();
        }
        let mut options = Options::new([
            ("PATH".into(), "/usr/bin:/bin".into()),
            ("HOME".into(), root.join("home").into()),
            ("TMPDIR".into(), root.join("tmp").into()),
        ]);
        options.prefer = Some(confinement);
        if confinement == Confinement::None {
            options.sandbox = Sandbox::Off;
        }
        Self { root, options, _folder: folder }
    }

    pub(crate) fn home(&self, name: &str) -> PathBuf {
        self.root.join("home").join(name)
    }

    /// A script that runs in the first slot, with an executor's rights.
    pub(crate) fn job(&self, script: &str) -> Job {
        let slot = self.home("state/slot");
        let mut job = Job::shell(script, &slot);
        let mut access = Access::new(vec![self.home("code/checkout")], vec![slot.clone()]);
        (access.hidden, access.disposable) = (vec![self.home("state")], vec![slot]);
        access.cache = Some(self.home("state/cache"));
        job.access = Some(access);
        job.env.push(("USERS".into(), Some(self.home("").into())));
        job.limits.total = Some(Duration::from_secs(180));
        job
    }

    /// Writes a file in the user's home. One that starts with `#!` is executable.
    pub(crate) fn write(&self, name: &str, text: &str) {
        // A child writes it: a file that this process holds open while another test forks is busy.
        let script =
            r#"mkdir -p "${0%/*}"; printf %s "$1" >"$0"; case $1 in '#!'*) chmod +x "$0"; esac"#;
        let mut write = std::process::Command::new("/bin/sh");
        assert!(
            write.args(["-ec", script]).arg(self.home(name)).arg(text).status().unwrap().success()
        );
    }

    pub(crate) fn set(&mut self, name: &str, value: impl Into<std::ffi::OsString>) {
        self.options.env.push((name.into(), value.into()));
    }

    /// Runs each script as `job` would be, and holds it to the given outcome.
    pub(crate) async fn expect(&self, job: &Job, succeeds: bool, scripts: &[&str]) {
        for script in scripts {
            let mut job = job.clone();
            job.args = vec!["-ec".into(), script.into()];
            let exit = self.run(job).await;
            assert_eq!(exit.success(), succeeds, "{script}: {exit:?}");
        }
    }

    pub(crate) async fn allows(&self, scripts: &[&str]) {
        self.expect(&self.job(""), true, scripts).await;
    }

    pub(crate) async fn refuses(&self, scripts: &[&str]) {
        self.expect(&self.job(""), false, scripts).await;
    }

    pub(crate) fn launcher(&self) -> LocalLauncher {
        let launcher = LocalLauncher::new(self.options.clone());
        assert_eq!(Some(launcher.confinement()), self.options.prefer, "it does not work here");
        launcher
    }

    pub(crate) async fn run(&self, job: Job) -> Exit {
        self.watch(job, &mut ()).await
    }

    pub(crate) async fn watch(&self, job: Job, watcher: &mut dyn Watcher) -> Exit {
        self.launcher().run(job, watcher).await.unwrap()
    }
}

pub(crate) fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(path).unwrap()
}

pub(crate) async fn until(mut condition: impl FnMut() -> bool) {
    let wait = async {
        while !condition() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), wait).await.unwrap();
}
