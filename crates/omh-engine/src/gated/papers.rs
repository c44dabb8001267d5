//! Having the research and the plan written, and turning the approved plan into tasks.

use std::collections::BTreeMap;
use std::path::Path;

use omh_core::text::{fenced, gist, shorten};
use omh_core::{
    Ask, Fact, Goal, Plan, PlannerReply, Provenance, ResearchReply, Role, Sha, Task, TaskState,
};
use omh_project::{Draft, Ledger, Paper};

use crate::halt::Halt;
use crate::phase::occasion;
use crate::proposal::{admit, refuse_flawed_checks, within_package};
use crate::question::Question;
use crate::run::Run;
use crate::{View, agenda, brief, new_id};

impl Run<'_> {
    pub(super) async fn research(&mut self, goal: &Goal, tip: &Sha) -> Result<(), Halt> {
        let earlier = self.keep_draft(Paper::Research).await?;
        let occasion =
            format!("{}-{}", goal.id.tail(), earlier.as_ref().map_or("new", |it| &it.digest));
        let question = Question::new(Role::Researcher, View::Read(tip), occasion).on_goal(goal);
        let reply = self.ask::<ResearchReply>(revising(question, earlier.as_ref(), goal)).await?;
        let reply = reply.map_err(|miss| miss.fault(Role::Researcher))?;
        // What the person has written meanwhile must not be lost, so the role is asked again.
        if self.engine.project.paper(Paper::Research)? == earlier {
            self.engine.project.write_research(
                goal,
                &reply.text,
                earlier.as_ref(),
                &reply.answers,
            )?;
        }
        self.note_acted()?;
        self.conclude(vec![Fact::Consultation(vec![shorten(&reply.text, 1000)])])
    }

    pub(super) async fn draft_plan(
        &mut self,
        ledger: &Ledger,
        goal: &Goal,
        tip: &Sha,
    ) -> Result<(), Halt> {
        let (earlier, checks) = (self.keep_draft(Paper::Plan).await?, self.baseline(tip).await?);
        let research = self.paper(Paper::Research, goal)?.map(|it| fenced("markdown", &it.text));
        let occasion = occasion(ledger, goal) + earlier.as_ref().map_or("", |it| &it.digest);
        let mut question = Question::new(Role::Planner, View::Read(tip), occasion)
            .on_goal(goal)
            .with(
                "research",
                Provenance::Untrusted,
                brief::section("The research", research.unwrap_or_default()),
            )
            .with("landed", Provenance::Workspace, brief::landed(ledger, goal))
            .with("checks", Provenance::Evidence, brief::baseline(&checks));
        question.template = "plan";
        let (tests, now) = (self.engine.policy.tests, self.engine.clock.now());
        let verifier = self.parts.verifier.clone();
        let accept = |reply: PlannerReply, _: &Path| {
            refuse_flawed_checks(&reply.tasks, &*verifier)?;
            let tasks = admit(&reply.tasks, &goal.id, &Ledger::default(), tests, now)?;
            if tasks.is_empty() {
                Err("a plan needs at least one task".into())
            } else {
                Ok((within_package(tasks, goal), reply))
            }
        };
        let asked = self.ask_for(revising(question, earlier.as_ref(), goal), accept).await?;
        let (tasks, reply) = asked.map_err(|miss| miss.fault(Role::Planner))?;
        if self.engine.project.paper(Paper::Plan)? != earlier {
            return Ok(());
        }
        let mut plan = Plan::from(tasks);
        let questions = reply.questions.iter().map(|it| format!("Open question: {it}"));
        plan.strategy =
            Some(reply.strategy.into_iter().chain(questions).collect::<Vec<_>>().join("\n\n"));
        self.engine.project.write_plan(goal, &plan, earlier.as_ref(), &reply.answers)?;
        let digest =
            self.engine.project.paper(Paper::Plan)?.map(|it| it.digest).unwrap_or_default();
        self.note_acted()?;
        self.conclude(vec![self.request(None, Ask::Plan { digest })])
    }

    /// The page that is about to be replaced, once the state's history holds it.
    async fn keep_draft(&self, paper: Paper) -> Result<Option<Draft>, Halt> {
        let draft = self.engine.project.paper(paper)?;
        if draft.is_some() {
            self.patiently(self.engine.checkpoints.save()).await??;
        }
        Ok(draft)
    }

    /// Puts the plan's tasks in place of the goal's unfinished ones. What has landed is not redone.
    pub(super) fn queue_plan(
        &mut self,
        ledger: &Ledger,
        goal: &Goal,
        draft: &Draft,
    ) -> Result<(), Halt> {
        let now = self.engine.clock.now();
        let whole = || {
            let title = shorten(&format!("Carry out the plan: {}", draft.title()), 200);
            let mut task = Task::new(new_id('T', now), title);
            task.criteria.push(format!(
                "All that the approved plan ({}) asks for is done.",
                &draft.digest[..8]
            ));
            vec![task]
        };
        let (done, open): (Vec<_>, Vec<_>) = agenda::wanted(ledger, Some(goal))
            .filter(|it| it.state != TaskState::Obsolete)
            .partition(|it| it.state == TaskState::Done);
        let terms = |it: &Task| (gist(&it.title), it.criteria.clone(), it.checks.clone());
        let mut tasks = draft.tasks()?.unwrap_or_else(whole);
        tasks.retain(|task| !done.iter().any(|it| terms(&it.task) == terms(task)));
        let ids: BTreeMap<_, _> =
            tasks.iter().map(|it| (it.id.clone(), new_id('T', now))).collect();
        for task in &mut tasks {
            task.after = task.after.iter().filter_map(|it| ids.get(it).cloned()).collect();
            (task.id, task.goal) = (ids[&task.id].clone(), Some(goal.id.clone()));
        }
        let mut plan = Plan::from(tasks);
        plan.approved = Some(draft.digest.clone());
        let dropped = open.iter().map(|it| Fact::Drop(Box::new(it.task.clone())));
        self.conclude(dropped.chain([Fact::Plan(plan)]).collect())
    }
}

/// `question` with the page as it stands, and the person's notes on it.
fn revising<'a>(question: Question<'a>, earlier: Option<&Draft>, goal: &Goal) -> Question<'a> {
    let page = earlier.filter(|it| it.is_for(&goal.id)).map(|it| fenced("markdown", &it.text));
    let notes = (1..).zip(earlier.iter().flat_map(|it| &it.notes));
    let notes: String = notes.map(|(number, note)| format!("{number}. {note}\n")).collect();
    let heading = "The person's notes: act on each, and answer each under `answers`";
    question
        .with(
            "page",
            Provenance::Workspace,
            brief::section("The page as it stands, which yours replaces", page.unwrap_or_default()),
        )
        .with("notes", Provenance::Instruction, brief::section(heading, notes))
}
