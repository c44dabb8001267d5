//! What a person's own agent is told as it starts.

use omh_core::TaskState;
use omh_core::text::{code_span, count, one_line, shorten};

use crate::status::{RunState, Status};

impl Status {
    /// A few lines on where the work stands.
    pub fn orientation(&self) -> String {
        let quoted = |text: &str| code_span(&shorten(&one_line(text), 200));
        let goal = self.goal.as_ref().map_or("none is open".into(), |it| quoted(&it.text));
        let active = self.tasks.iter().find(|it| it.state == TaskState::Active);
        let active = active.map(|it| format!(" In progress: {}.", quoted(&it.task.title)));
        let how = match self.state {
            RunState::Running | RunState::Paused => "omh is running now, so leave its tasks to it.",
            _ => {
                "If the person asks you to continue, run `omh next`, do that task, then run `omh submit`."
            }
        };
        format!(
            "omh keeps this project's work. Goal: {goal}. {} open, {} waiting for the person.{}\n{how}",
            count(self.tasks.len(), "task"),
            count(self.pending.len(), "request"),
            active.unwrap_or_default(),
        )
    }
}
