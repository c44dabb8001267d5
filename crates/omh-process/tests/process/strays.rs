//! However a job ends, nothing that it started lives on.

use std::fs::{File, OpenOptions};
use std::io::Read;
use std::os::unix::fs::OpenOptionsExt;
use std::process::{Child, Command, Stdio};

use omh_process::{Confinement, Ending, Flow, Launcher, Stream};
use rustix::fs::{CWD, Mode, mkfifoat};
use rustix::process::{Pid, Signal, kill_process};

use crate::world::{World, read, until};

under!([none linux] every_ending_ends_every_descendant, cancelling_ends_every_descendant,
    killing_the_caller_ends_every_descendant, suspending_the_caller_suspends_the_job, a_job_can_clean_up_first, jobs_do_not_disturb_each_other);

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

/// Runs the `test` again, to have a caller whose job is `script`. There it does not return.
async fn caller(world: &World, test: &str, script: &str) -> Child {
    if let Some(slot) = std::env::var_os("CALLERS_SLOT") {
        let mut job = world.job(script);
        job.access.as_mut().unwrap().writable.push(slot.clone().into());
        job.dir = slot.into();
        panic!("{:?}", world.run(job).await);
    }
    Command::new(std::env::current_exe().unwrap())
        .args([
            &format!("strays::{}::{test}", world.options.prefer.unwrap()),
            "--exact",
            "--include-ignored",
        ])
        .env("CALLERS_SLOT", world.home("state/slot"))
        .env("TMPDIR", world.root.join("tmp"))
        .stdout(Stdio::null())
        .spawn()
        .unwrap()
}

async fn killing_the_caller_ends_every_descendant(confinement: Confinement) {
    let world = World::new(confinement);
    let (mut alive, script) = (Alive::new(&world), format!("{STRAYS}sleep 600"));
    let mut caller = caller(&world, "killing_the_caller_ends_every_descendant", &script).await;
    until(|| world.home("state/slot/started").exists() && alive.any()).await;
    caller.kill().unwrap();
    caller.wait().unwrap();
    until(|| !alive.any()).await;
}

async fn suspending_the_caller_suspends_the_job(confinement: Confinement) {
    let world = World::new(confinement);
    let script = "setsid sh -c 'while :; do echo >> ticks; sleep 0.01; done' & wait";
    let mut caller = caller(&world, "suspending_the_caller_suspends_the_job", script).await;
    let ticks = || world.home("state/slot/ticks").metadata().map_or(0, |it| it.len());
    let signal = |signal| kill_process(Pid::from_child(&caller), signal).unwrap();
    until(|| ticks() > 0).await;

    signal(Signal::STOP);
    let mut seen = Vec::new();
    until(|| {
        seen.push(ticks());
        seen.iter().rev().nth(100) == seen.last()
    })
    .await;
    let held = ticks();
    signal(Signal::CONT);

    until(|| ticks() > held + 5).await;
    caller.kill().unwrap();
    caller.wait().unwrap();
}

async fn a_job_can_clean_up_first(confinement: Confinement) {
    let world = World::new(confinement);
    let job = world.job(
        "trap 'echo cleaned > file; exit' TERM; echo ready; while :; do sleep 600 & wait; done",
    );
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
