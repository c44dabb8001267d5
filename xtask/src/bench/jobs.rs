//! Independent tasks with four jobs against one, where the agent's wait dominates.

use std::path::Path;
use std::time::Instant;

use crate::Result;
use crate::scratch::Scratch;

const TASKS: usize = 8;
const EXECUTOR_SECONDS: u32 = 10;
const TARGET: f64 = 0.35;

pub(super) fn run(omh: &Path) -> Result<bool> {
    let (alone, together) = (time(omh, "1")?, time(omh, "4")?);
    println!("{TASKS} tasks whose executors wait {EXECUTOR_SECONDS} s each");
    println!("1 job {alone:.1} s, 4 jobs {together:.1} s");
    println!("ratio {:.2} (target: at most {TARGET})", together / alone);
    Ok(together / alone <= TARGET)
}

fn time(omh: &Path, jobs: &str) -> Result<f64> {
    let place = Scratch::with_files(10, omh)?;
    place.play("executor", &format!(r#"sleep {EXECUTOR_SECONDS}; echo work >"$title""#))?;
    for file in (0..TASKS).map(|it| format!("{it}.txt")) {
        place.omh(&["task", "add", &file, "--owns", &file])?;
    }
    let start = Instant::now();
    let report = place.omh(&["run", "--jobs", jobs])?;
    if report["checkpoints"].as_array().map(Vec::len) != Some(TASKS) {
        return Err(format!("not every task landed: {report}").into());
    }
    Ok(start.elapsed().as_secs_f64())
}
