//! What a round costs memory as a project ages, at 50 rounds a day.
#![allow(clippy::print_stdout)]

use std::time::{Duration, Instant};

use jiff::Timestamp;
use omh_core::memory::{LearnerReply, Proposal, Tuning};
use omh_core::{Id, Role, Task};
use omh_memory::{Episode, Memory, MemoryStore, Scope};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (folder, cache) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let project = folder.path();
    let open = || Memory::at(project, Tuning::default());
    let memory = open()?.with_cache(cache.path());
    let (mut recalls, mut learns) = (Vec::new(), Vec::new());
    println!("rounds, recall, learn, opening with a cache, opening without");
    for number in 1..=5000 {
        let at = Timestamp::from_second(1_800_000_000 + number * 1728)?;
        let task = Task::new(Id::new('T', at, 0), format!("Tune widget{}", number % 97));
        let scope = Scope::new(Role::Executor, Some(&task), &project);
        recalls.push(timed(|| memory.recall(&scope))?);
        let mut reply = LearnerReply::default();
        reply.facts.push(Proposal::new(format!("The {number} gadgets share a lock"), 4, 4));
        reply.lessons.push(Proposal::new(format!("Profile gadget {number} early"), 3, 3));
        let episode = Episode::new(Id::new('R', at, 0), at, task, number % 5 > 0);
        learns.push(timed(|| memory.learn(&episode, Some(&reply), &project))?);
        if [10, 100, 1000, 5000].contains(&number) {
            let cached = timed(|| open()?.with_cache(cache.path()).list())?;
            let (cold, recall, learn) =
                (timed(|| open()?.list())?, median(&recalls), median(&learns));
            println!("{number}, {recall:.1?}, {learn:.1?}, {cached:.1?}, {cold:.1?}");
        }
        if number % 500 == 480 {
            // Earlier days would have settled long ago.
            std::thread::sleep(Duration::from_secs(2));
        }
    }
    Ok(())
}

fn timed<T, E>(work: impl FnOnce() -> Result<T, E>) -> Result<Duration, E> {
    let start = Instant::now();
    work().map(|_| start.elapsed())
}

fn median(times: &[Duration]) -> Duration {
    let mut latest = times[times.len() - 9..].to_vec();
    latest.sort();
    latest[4]
}
