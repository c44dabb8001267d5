//! What a role is asked, before its prompt is made.

use omh_attention::Offer;
use omh_core::{Goal, Id, Provenance, Role, Subject, Task, Tier};

use crate::position::ActiveRound;
use crate::{View, brief};

pub(crate) struct Question<'a> {
    pub(crate) role: Role,
    pub(crate) template: &'static str,
    pub(crate) view: View<'a>,
    pub(crate) offers: Vec<Offer>,
    pub(crate) tier: Tier,
    /// Tells this question from others with the same template in the journal.
    pub(crate) occasion: String,
    pub(crate) round: Option<&'a Id>,
    pub(crate) attempt: u32,
    pub(crate) task: Option<&'a Task>,
    /// What the request file names as the task.
    pub(crate) subject: Option<Subject>,
    /// The words by which code and memory are searched.
    pub(crate) topic: String,
    /// A refusal or the planner's notes, whose lines of code are shown first.
    pub(crate) cited: String,
    /// Whether it is shown the code that matters already.
    pub(crate) has_code: bool,
}

impl<'a> Question<'a> {
    pub(crate) fn new(role: Role, view: View<'a>, occasion: String) -> Self {
        Self {
            role,
            template: role.as_str(),
            view,
            offers: Vec::new(),
            tier: role.tier(),
            occasion,
            round: None,
            attempt: 1,
            task: None,
            subject: None,
            topic: String::new(),
            cited: String::new(),
            has_code: false,
        }
    }

    /// A question about the round's task and its current attempt.
    pub(crate) fn about(active: &'a ActiveRound, role: Role, view: View<'a>) -> Self {
        let (task, attempt) = (&active.round.task, active.attempt());
        let occasion =
            format!("{}-{}-{}", active.id.tail(), active.serial(), active.handoffs.len());
        let question = Self {
            round: Some(&active.id),
            attempt: attempt.max(1),
            task: Some(task),
            subject: Some(task.into()),
            topic: [std::slice::from_ref(&task.title), &task.criteria].concat().join("\n"),
            cited: brief::last_refusal(&active.round).or(task.notes.clone()).unwrap_or_default(),
            ..Self::new(role, view, occasion)
        };
        question.with("task", Provenance::Instruction, brief::task(task))
    }

    pub(crate) fn on_goal(self, goal: &Goal) -> Self {
        Self { topic: goal.text.clone(), ..self }.with(
            "goal",
            Provenance::Instruction,
            brief::goal(goal),
        )
    }

    pub(crate) fn key(&self) -> String {
        format!("{}-{}", self.template, self.occasion)
    }

    /// Adds a section that is never dropped.
    pub(crate) fn with(
        mut self,
        section: &'static str,
        provenance: Provenance,
        text: String,
    ) -> Self {
        self.offers.push(Offer::required(section, provenance, text));
        self
    }
}
