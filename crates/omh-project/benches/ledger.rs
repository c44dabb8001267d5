//! What reading and adding to a long history costs: `cargo bench -p omh-project`.

#![allow(clippy::unwrap_used, clippy::print_stdout)]

use std::time::{Duration, Instant};

use jiff::Timestamp;
use omh_core::{Fact, Id, Record, Round, Sha, Task, Verdict};
use omh_project::{Project, SetUp};
use omh_validator::Validator;

/// Rounds are ten minutes apart.
fn round(number: i64) -> Record {
    let at = Timestamp::from_second(1_800_000_000 + 600 * number).unwrap();
    let task = Task::new(Id::new('T', at, 1), format!("Add pagination to list number {number}"));
    let mut round = Round::new(task, Sha::new("0".repeat(40)), at);
    round.verdict = Verdict::Pass;
    Record::new(Id::new('R', at, 2), at, Fact::Round(Box::new(round)))
}

fn fastest<T>(mut work: impl FnMut() -> T) -> Duration {
    let time = |_| {
        let start = Instant::now();
        work();
        start.elapsed()
    };
    (0..5).map(time).min().unwrap()
}

fn main() {
    for count in [10, 1000, 10_000] {
        let (dir, cache) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let uncached = || Project::at(dir.path().to_owned());
        let open = || uncached().with_cache(cache.path());
        let (project, mut next) = (open(), count..);
        project.set_up(&SetUp::default()).unwrap();
        project.store(&(0..count).map(round).collect::<Vec<_>>()).unwrap();
        // A folder's time is trusted only once it has settled.
        std::thread::sleep(Duration::from_secs(3));

        let cold = fastest(|| uncached().ledger().unwrap());
        let status = fastest(|| open().ledger().unwrap());
        let validate = fastest(|| open().validate(Validator::new()).unwrap());
        let round = fastest(|| {
            let records = [round(next.next().unwrap())];
            project.store(&records).unwrap();
            project.ledger().unwrap()
        });
        println!(
            "{count} records: no cache {cold:.1?}, cached {status:.1?}, validate {validate:.1?}, \
             one round {round:.1?}"
        );
    }
}
