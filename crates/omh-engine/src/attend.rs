//! Gathering what a role could use, and having the router choose from it.

use std::path::Path;

use omh_attention::{Need, Offer};
use omh_core::text::{fenced, head_and_tail};
use omh_core::{Authority, ContextManifest, Event, Provenance, Role};
use omh_memory::{Kind, Scope};
use omh_project::{Paper, Standing};

use crate::halt::Halt;
use crate::question::Question;
use crate::run::Run;
use crate::step::digest;
use crate::{agenda, brief};

/// The headings of the sections that are made of many offers.
const HEADINGS: [(&str, &str); 4] = [
    ("rules", "Operating rules from the person"),
    ("memory", "What earlier rounds learned; verify before you rely on it"),
    ("against", "What went wrong before"),
    ("code", "Code that may matter; read more as you need"),
];

/// What an executor that goes on with its own conversation may not know yet.
const FOLLOW_UP: [&str; 5] = ["task", "guidance", "revision", "bounds", "person"];

/// What a role is told.
pub(crate) struct Attended {
    pub(crate) prompt: String,
    /// For a revision, the part of it that is new to the last attempt's executor.
    pub(crate) follow_up: Option<String>,
    /// The actions that are approved for its task.
    pub(crate) approved: Vec<Authority>,
}

impl Run<'_> {
    /// What is said for `question`, asked in the tree `dir`.
    pub(crate) async fn attend(
        &mut self,
        question: &Question<'_>,
        dir: &Path,
    ) -> Result<Attended, Halt> {
        let (engine, mut offers) = (self.engine, question.offers.clone());
        let mut approved = Vec::new();
        let means = brief::means(&engine.policy, question.role);
        offers.push(Offer::required("means", Provenance::Instruction, means));
        if self.team.prompts.has(question.template, "person") {
            if !self.is_answered(question) {
                self.listen()?;
            }
            let ledger = engine.project.shared_ledger()?;
            let standing = question.task.and_then(|it| ledger.task(&it.id));
            let decisions =
                ledger.answers.iter().chain(standing.iter().flat_map(|it| &it.decisions));
            let has_goal = offers.iter().any(|it| it.section == "goal");
            let serves_goal = question.task.is_some_and(|it| it.goal.is_some());
            let goal = self.goal(&ledger).filter(|_| serves_goal && !has_goal);
            let project = brief::project(&engine.project.briefing()?, question.role, goal.as_ref());
            offers.push(Offer::required("project", Provenance::Instruction, project));
            let (told, said) = self.team.messages.get().current();
            let person = brief::person(&said, decisions);
            if matches!(question.role, Role::Executor | Role::Planner | Role::Researcher) {
                self.told = told;
            }
            offers.push(Offer::required("person", Provenance::Instruction, person));
            offers.extend(self.approved_plan(question)?);
            offers.extend(
                standing.map(|it| self.last_failure(it, question.role)).transpose()?.flatten(),
            );
            let code = self.retrieve(question, dir).await?;
            offers.extend(self.recall(question, dir)?);
            offers.extend(code.items.iter().flat_map(|item| {
                item.spans.iter().map(|span| {
                    let id = format!("{}:{}-{}", item.path, span.start, span.end);
                    Offer::quoted("code", &id, Provenance::Workspace, &item.reason, &span.text)
                })
            }));
            approved.extend(
                standing.filter(|_| question.role.writes()).into_iter().flat_map(agenda::approvals),
            );
        }
        offers.retain(|it| self.team.prompts.has(question.template, it.section));
        for offer in offers.iter_mut().filter(|it| it.provenance == Provenance::Evidence) {
            offer.text = engine.paths.hide_in_text(&offer.text);
        }
        let rules = self.team.prompts.render(question.template, &[]);
        offers.insert(0, Offer::required("invariants", Provenance::Instruction, rules));

        let mut manifest =
            ContextManifest::new(question.role, question.attempt, engine.policy.context_budget);
        let given = engine.router.route(offers, &mut manifest);
        let mut sections: Vec<(&str, String)> = Vec::new();
        for offer in &given {
            match sections.iter_mut().find(|it| it.0 == offer.section) {
                Some((_, text)) => *text += &offer.text,
                None => sections.push((offer.section, offer.text.clone())),
            }
        }
        for (name, text) in &mut sections {
            HEADINGS
                .iter()
                .filter(|it| it.0 == *name)
                .for_each(|it| *text = brief::section(it.1, &*text));
        }
        let remembered =
            given.iter().filter(|it| ["rules", "memory", "against"].contains(&it.section));
        self.record(Event::Attended {
            manifest,
            shown: remembered.map(|it| it.id.clone()).collect(),
        })?;
        let prompt = self.team.prompts.render(question.template, &sections);
        sections.retain(|it| FOLLOW_UP.contains(&it.0));
        let follow_up = sections.iter().any(|it| it.0 == "revision").then(|| {
            let new: String =
                sections.iter().map(|it| format!("{}\n\n", it.1.trim_end())).collect();
            new + "End with one JSON object, as before.\n"
        });
        Ok(Attended { prompt, follow_up, approved })
    }

    /// Takes in what the person has said since the last look, and says whether there was anything.
    pub(crate) fn listen(&self) -> Result<bool, Halt> {
        let before = self.team.messages.get().len();
        self.engine.controls.drain(&mut |text| {
            self.team.messages.get().add(text.clone())?;
            self.show(&Event::Said { text });
            Ok(())
        })?;
        Ok(self.team.messages.get().len() > before)
    }

    /// Notes that the role which was last told the person's messages has given a usable reply.
    pub(crate) fn note_acted(&self) -> Result<(), Halt> {
        Ok(self.team.messages.get().act_on(self.told)?)
    }

    fn approved_plan(&self, question: &Question<'_>) -> Result<Option<Offer>, Halt> {
        let gated = self.engine.gated.as_ref().filter(|_| question.task.is_some());
        let plan = gated.map(|_| self.engine.project.paper(Paper::Plan)).transpose()?.flatten();
        let plan = plan.map(|it| brief::section("The approved plan", fenced("markdown", &it.text)));
        Ok(plan.map(|text| Offer::required("project", Provenance::Instruction, text)))
    }

    /// Why the task's last round failed. A reviewer is told what omh found, never what the executor said.
    fn last_failure(&self, standing: &Standing, role: Role) -> Result<Option<Offer>, Halt> {
        let Some(id) = &standing.last_round else { return Ok(None) };
        let record = self.engine.project.record(id)?;
        let Some(round) = record.round() else { return Ok(None) };
        let objections: Vec<_> =
            round.attempts.iter().rev().flat_map(|it| it.objections(&round.task)).collect();
        let (provenance, why) = match &round.reason {
            Some(reason)
                if objections.is_empty() && matches!(role, Role::Executor | Role::Refiner) =>
            {
                (Provenance::Untrusted, reason.clone())
            }
            _ => (Provenance::Evidence, digest(&objections)),
        };
        let offer = Offer::quoted(
            "against",
            id.as_str(),
            provenance,
            "an earlier round of this task",
            &head_and_tail(&why, 1500),
        );
        Ok((!why.is_empty()).then(|| offer.needed(Need::Disconfirming)))
    }

    fn recall(&self, question: &Question<'_>, dir: &Path) -> Result<Vec<Offer>, Halt> {
        // Not the retrieved files: that a file ranks is no ground to call a rule or lesson related.
        let changed =
            self.position().active.iter().flat_map(|it| &it.round.attempts).flat_map(|it| &it.gate);
        let paths: Vec<_> = changed.flat_map(|it| it.files.clone()).collect();
        let (agent, files) = (self.engine.roles.agent(question.role).agent.name(), dir.to_owned());
        let mut scope = Scope::new(question.role, question.task, &files);
        (scope.text, scope.paths, scope.agent) = (&question.topic, &paths, agent);
        let offers = self.engine.memory.recall(&scope)?.into_iter().map(|it| {
            let (section, need) = match it.kind {
                Kind::Rule => ("rules", Need::Required),
                Kind::Warning => ("against", Need::Disconfirming),
                _ => ("memory", Need::Optional),
            };
            let provenance =
                if it.trusted { Provenance::Instruction } else { Provenance::Untrusted };
            Offer::quoted(section, &it.id, provenance, &it.reason, &it.text).needed(need)
        });
        Ok(offers.collect())
    }
}
