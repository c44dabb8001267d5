//! What the watcher, the log and the exit get of a job's output.

use std::sync::Arc;
use std::time::Duration;

use omh_process::{Confinement, Ending, Flow, Stream};

use crate::world::{World, read};

#[tokio::test]
async fn lines_are_lossy_and_lose_their_endings() {
    let world = World::new(Confinement::None);
    let mut lines = Vec::new();
    let mut watcher = |stream: Stream, line: &str| {
        lines.push((stream == Stream::Stderr, line.to_owned()));
        Flow::Continue
    };
    let job = world.job(r"printf 'caf\351\r\n\nlast'; echo warning >&2");
    assert!(world.watch(job, &mut watcher).await.success());
    lines.sort_by_key(|(is_stderr, _)| *is_stderr);
    let expected = [(false, "caf\u{fffd}"), (false, ""), (false, "last"), (true, "warning")];
    assert_eq!(lines, expected.map(|(is_stderr, line)| (is_stderr, line.to_owned())));
}

#[tokio::test]
async fn the_log_grows_as_lines_come_and_only_the_watcher_sees_secrets() {
    let mut world = World::new(Confinement::None);
    world.options.redact = Some(Arc::new(|line| line.replace("hunter2", "***").into()));
    let log = world.root.join("logs/new/job.log");
    let mut job = world.job("printf 'key hun'; sleep 0.1; echo ter2");
    job.log = Some(log.clone());
    for run in 1..=2 {
        let mut seen = Vec::new();
        let mut watcher = |_: Stream, line: &str| {
            seen.push((line.to_owned(), read(&log)));
            Flow::Continue
        };
        assert_eq!(world.watch(job.clone(), &mut watcher).await.output, "key ***\n");
        assert_eq!(seen, [("key hunter2".to_owned(), "key ***\n".repeat(run))]);
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_full_disk_does_not_cost_the_result() {
    let world = World::new(Confinement::None);
    let mut job = world.job("echo result");
    job.log = Some("/dev/full".into());
    assert_eq!(world.run(job).await.output, "result\n");
}

#[tokio::test]
async fn a_huge_line_is_cut_for_the_watcher_and_whole_in_the_log() {
    let world = World::new(Confinement::None);
    let log = world.root.join("log");
    let mut job = world.job("echo first; head -c 100000000 /dev/zero; echo; echo result");
    job.log = Some(log.clone());
    let mut lines = Vec::new();
    let mut watcher = |_: Stream, line: &str| {
        lines.push((line.len() >> 20, line[line.len().saturating_sub(18)..].to_owned()));
        Flow::Continue
    };
    let output = world.watch(job, &mut watcher).await.output;
    assert_eq!(
        lines,
        [(0, "first".into()), (1, "[... line cut ...]".into()), (0, "result".into())]
    );
    assert!(output.starts_with("first\n") && output.ends_with("\nresult\n"));
    assert!(output.len() < 66_000 && output.contains("[... 99934478 bytes cut ...]"));
    assert_eq!(log.metadata().unwrap().len(), 100_000_014);
}

#[tokio::test]
async fn watchdogs_end_stalls_and_spare_work() {
    let world = World::new(Confinement::None);
    let second = Some(Duration::from_secs(1));
    let rows = [
        ("echo thinking; sleep 600", None, second, Ending::Idle),
        ("exec >&- 2>&-; sleep 600", None, second, Ending::Idle),
        ("yes", second, None, Ending::TimedOut),
        ("echo tool; sleep 600", second, None, Ending::TimedOut),
        ("echo result; yes", None, None, Ending::Lingered),
        ("echo fatal; exit 1", None, None, Ending::Aborted),
        ("echo result; exit 3", None, None, Ending::Exited(3)),
        ("echo tool; sleep 3", None, second.map(|time| time * 2), Ending::Exited(0)),
        (
            "for i in 1 2 3 4 5 6; do printf .; sleep 0.5; done",
            None,
            second.map(|time| time * 2),
            Ending::Exited(0),
        ),
        (":", Some(Duration::MAX), Some(Duration::MAX), Ending::Exited(0)),
    ];
    let mut runs = tokio::task::JoinSet::new();
    for (script, total, idle, ending) in rows {
        let (launcher, mut job) = (world.launcher(), world.job(script));
        job.limits = omh_process::Limits::new(total, idle);
        runs.spawn(async move {
            let mut watcher = |_: Stream, line: &str| match line {
                "tool" => Flow::Busy,
                "result" => Flow::Finished,
                "fatal" => Flow::Abort,
                _ => Flow::Continue,
            };
            let exit = omh_process::Launcher::run(&launcher, job, &mut watcher).await.unwrap();
            assert_eq!(exit.ending, ending, "{script}");
        });
    }
    runs.join_all().await;
}
