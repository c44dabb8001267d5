//! Learns from one round, and shows what two later tasks would be told.
#![allow(clippy::print_stdout)]

use jiff::Timestamp;
use omh_core::memory::{LearnerReply, Proposal, Tuning};
use omh_core::{Id, Role, Task};
use omh_memory::{Episode, Memory, MemoryStore, Scope};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let (project, now) = (folder.path(), Timestamp::now());
    let memory = Memory::at(project, Tuning::default())?;

    let task = Task::new(Id::new('T', now, 0), "Export invoices as CSV");
    let mut episode = Episode::new(Id::new('R', now, 0), now, task, false);
    episode.failures.push("A name with a comma took two columns".into());
    let mut reply = LearnerReply::default();
    reply.lessons.push(Proposal::new("Quote CSV fields with the csv module, not by hand.", 4, 4));
    memory.learn(&episode, Some(&reply), &project)?;

    for (number, title) in (1..).zip(["Import customers from CSV", "Add a dark theme"]) {
        let task = Task::new(Id::new('T', now, number), title);
        println!("{title}");
        for it in memory.recall(&Scope::new(Role::Executor, Some(&task), &project))? {
            println!("  {} ({})", it.text, it.reason);
        }
    }
    Ok(())
}
