//! A temporary home, with a checkout, a state folder and two slots in it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use omh_process::{Access, Confinement, Exit, Job, Launcher, LocalLauncher, Options, Watcher};
use tempfile::TempDir;

pub(crate) struct World {
    pub(crate) root: PathBuf,
    pub(crate) options: Options,
    _folder: TempDir,
}

impl World {
    pub(crate) fn new(confinement: Confinement) -> Self {
        Self::inside(&std::env::temp_dir(), confinement)
    }

    pub(crate) fn inside(parent: &Path, confinement: Confinement) -> Self {
        let folder = tempfile::Builder::new().prefix("a world ").tempdir_in(parent).unwrap();
        let root = folder.path().canonicalize().unwrap();
        for name in
            ["home/code/checkout", "home/code/other", "home/state/slot", "home/state/slot2", "tmp"]
        {
            std::fs::create_dir_all(root.join(name)).unwrap();
            std::fs::write(root.join(name).join("file"), "original").unwrap();
        }
        let mut options = Options::new([
            ("PATH".into(), std::env::var_os("PATH").unwrap()),
            ("HOME".into(), root.join("home").into()),
            ("TMPDIR".into(), root.join("tmp").into()),
        ]);
        options.prefer = Some(confinement);
        Self { root, options, _folder: folder }
    }

    pub(crate) fn home(&self, name: &str) -> PathBuf {
        self.root.join("home").join(name)
    }

    /// A script that runs in the first slot, with an executor's rights.
    pub(crate) fn job(&self, script: &str) -> Job {
        let slot = self.home("state/slot");
        let mut job = Job::shell(script, &slot);
        job.access =
            Some(Access::new(vec![self.home("code/checkout"), self.home("state")], vec![slot]));
        job.limits.total = Some(Duration::from_secs(180));
        job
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
