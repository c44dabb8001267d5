//! However a job ends, nothing that it started lives on.

use std::fs::{File, OpenOptions};
use std::io::Read;
use std::os::unix::fs::OpenOptionsExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use omh_process::{Confinement, Ending, Flow, Launcher, Stream};
use rustix::fs::{CWD, Mode, mkfifoat};

use crate::world::{World, read};

under!([none linux] every_ending_ends_every_descendant, cancelling_ends_every_descendant,
    killing_the_caller_ends_every_descendant, a_job_can_clean_up_first, jobs_do_not_disturb_each_other);

/// Starts strays that ignore SIGTERM: a plain one, an orphan in a new session, and one that keeps
/// changing its id. Each holds the output pipes and the `alive` pipe open.
const STRAYS: &str = r#"
    exec 3> alive
    trap '' TERM HUP
    sleep 600 &
    python3 -c '
import os, time
os.setsid()
if os.fork() == 0:
    if os.fork() == 0:
        time.sleep(600)
    end = time.time() + 600
    while time.time() < end and os.fork() == 0:
        os.setsid()
        time.sleep(0.01)'
    : > started
"#;

/// A pipe that is at its end once all the strays are gone, in whichever namespace they were.
struct Alive(File);

impl Alive {
    fn new(world: &World) -> Self {
        let path = world.home("state/slot/alive");
        mkfifoat(CWD, &path, Mode::RWXU).unwrap();
        Self(OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK).open(path).unwrap())
    }

    fn any(&mut self) -> bool {
        !matches!(self.0.read(&mut [0]), Ok(0))
    }
}

async fn until(mut condition: impl FnMut() -> bool) {
    let wait = async {
        while !condition() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), wait).await.unwrap();
}

async fn every_ending_ends_every_descendant(confinement: Confinement) {
    let rows = [
        ("echo ready", Flow::Continue, Ending::Exited(0)),
        ("echo ready; sleep 600", Flow::Abort, Ending::Aborted),
        ("echo ready; sleep 600", Flow::Finished, Ending::Lingered),
    ];
    for (script, flow, ending) in rows {
        let world = World::new(confinement);
        let mut alive = Alive::new(&world);
        let job = world.job(&format!("{STRAYS}{script}"));
        let exit = world.watch(job, &mut |_: Stream, _: &str| flow).await;
        assert_eq!((exit.ending, exit.output.as_str()), (ending, "ready\n"));
        assert!(!alive.any(), "{ending:?}");
    }
}

async fn cancelling_ends_every_descendant(confinement: Confinement) {
    let world = World::new(confinement);
    let mut alive = Alive::new(&world);
    tokio::select! {
        exit = world.run(world.job(&format!("{STRAYS}yes"))) => panic!("{exit:?}"),
        () = until(|| world.home("state/slot/started").exists() && alive.any()) => {}
    }
    until(|| !alive.any()).await;
}

/// The test runs itself again, to have a caller to kill.
async fn killing_the_caller_ends_every_descendant(confinement: Confinement) {
    let world = World::new(confinement);
    if let Some(slot) = std::env::var_os("CALLERS_SLOT") {
        let mut job = world.job(&format!("{STRAYS}sleep 600"));
        job.dir = slot.into();
        panic!("{:?}", world.run(job).await);
    }
    let mut alive = Alive::new(&world);
    let test = format!("strays::{confinement}::killing_the_caller_ends_every_descendant");
    let mut caller = Command::new(std::env::current_exe().unwrap())
        .args([&test, "--exact", "--include-ignored"])
        .env("CALLERS_SLOT", world.home("state/slot"))
        .env("TMPDIR", world.root.join("tmp"))
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    until(|| world.home("state/slot/started").exists() && alive.any()).await;
    caller.kill().unwrap();
    caller.wait().unwrap();
    until(|| !alive.any()).await;
}

async fn a_job_can_clean_up_first(confinement: Confinement) {
    let world = World::new(confinement);
    let job = world.job("trap 'echo cleaned > file; exit' TERM; sleep 600 & echo ready; wait");
    let exit = world.watch(job, &mut |_: Stream, _: &str| Flow::Abort).await;
    assert_eq!(exit.ending, Ending::Aborted);
    assert_eq!(read(world.home("state/slot/file")), "cleaned\n");
}

async fn jobs_do_not_disturb_each_other(confinement: Confinement) {
    let world = World::new(confinement);
    let launcher = world.launcher();
    let lock = File::create(world.root.join("lock")).unwrap();
    lock.lock().unwrap();
    let patient = world.job(": > started; until [ -e go ]; do sleep 0.02; done; echo survived");
    let others = async {
        until(|| world.home("state/slot/started").exists()).await;
        // A lock that the caller lets go of is not held for it by a running job.
        drop(lock);
        until(|| File::open(world.root.join("lock")).unwrap().try_lock().is_ok()).await;
        launcher.run(world.job("sleep 600 & kill -9 0"), &mut ()).await.unwrap();
        std::fs::write(world.home("state/slot/go"), "").unwrap();
    };
    let (exit, ()) = tokio::join!(world.run(patient), others);
    assert_eq!(exit.output, "survived\n");
}
