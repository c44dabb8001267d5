//! A goal that evolves: specialists are heard once, and each time it is met it is scored and raised.

use omh_core::text::{one_line, shorten};
use omh_core::{
    Ask, Authority, AuthorityClass, Fact, Fault, Goal, GoalMode, Pending, Provenance,
    ResearchReply, Role, ScorerReply, Scoring, Sha, TaskState,
};
use omh_project::{Evolution, Ledger};

use crate::halt::Halt;
use crate::question::Question;
use crate::run::Run;
use crate::{View, brief, new_id};

/// A smaller gain on the best score so far is none.
const EPSILON: f64 = 0.05;
/// Rounds of scoring in a row with no gain, which end the evolution.
const PLATEAU: usize = 3;
/// Below this fidelity, the work has drifted from what the person asked for.
const LEAST_FIDELITY: f64 = 0.7;

const SPECIALISTS: [&str; 3] = [
    "architecture: what exists, where this goal fits, and which patterns to follow",
    "risk: what could go wrong, for correctness, security and existing users",
    "verification: how each part of the goal can be proven, and which tests are missing",
];

impl Run<'_> {
    /// Consults or scores, if either is due.
    pub(crate) async fn evolve(&mut self, ledger: &Ledger, tip: &Sha) -> Result<bool, Halt> {
        let evolves = |goal: &Goal| goal.mode == GoalMode::Evolve;
        let of = |goal: &Goal| ledger.evolution.as_ref().filter(|it| it.includes(&goal.id));
        if let Some(goal) = self.goal(ledger) {
            let is_due = evolves(&goal) && of(&goal).is_none_or(|it| it.advice.is_none());
            return if is_due { self.consult(&goal, tip).await.map(|()| true) } else { Ok(false) };
        }
        let Some((goal, commit)) = self.position().proven.clone() else { return Ok(false) };
        let unscored = of(&goal).filter(|it| it.scores.last().is_none_or(|it| it.goal != goal.id));
        let is_busy = ledger.tasks.iter().any(|it| it.state == TaskState::Ready);
        let can_score = !is_busy && !self.tally().scorer_failed;
        match unscored {
            Some(evolution) if can_score && !self.has_changed(&commit, tip).await => {
                self.score(evolution, &goal, tip).await.map(|()| true)
            }
            _ => Ok(false),
        }
    }

    async fn consult(&mut self, goal: &Goal, tip: &Sha) -> Result<(), Halt> {
        self.meter().allow_round(0)?;
        self.try_checks(goal, tip).await?;
        let mut advice = Vec::new();
        for (number, field) in SPECIALISTS.iter().enumerate() {
            let focus =
                format!("Keep to {field}. A planner reads your answer, so stay under 300 words.");
            let question = Question::new(
                Role::Researcher,
                View::Read(tip),
                format!("{}-{number}", goal.id.tail()),
            )
            .on_goal(goal)
            .with(
                "focus",
                Provenance::Instruction,
                brief::section("Your field", focus),
            );
            let reply = self.ask::<ResearchReply>(question).await?;
            advice.push(shorten(&reply.map_err(|miss| miss.fault(Role::Researcher))?.text, 3000));
        }
        self.conclude(vec![Fact::Consultation(advice)])
    }

    async fn score(&mut self, evolution: &Evolution, goal: &Goal, tip: &Sha) -> Result<(), Halt> {
        let (origin, checks) = (&evolution.origin, self.baseline(tip).await?);
        let view = View::Review { base: tip, candidate: tip };
        let question = Question::new(Role::Scorer, view, goal.id.tail().to_owned())
            .on_goal(goal)
            .with("origin", Provenance::Instruction, brief::section("The first goal", &origin.text))
            .with(
                "checks",
                Provenance::Evidence,
                brief::section("The checks", brief::checks(&checks, true)),
            )
            .with("scores", Provenance::Evidence, brief::scores(evolution));
        let reply = match self.ask::<ScorerReply>(question).await? {
            Ok(reply) => reply,
            Err(miss) => {
                let Fault { cause, .. } = miss.fault(Role::Scorer);
                self.notice(format!("{cause} The goal is not raised."));
                self.tally().scorer_failed = true;
                return Ok(());
            }
        };
        let earlier = evolution.scores.iter().map(|it| it.scores.mean());
        let raised = raise(&reply, &earlier.collect::<Vec<_>>());
        let reason = raised.clone().map(|_| format!("It is raised on {}.", reply.scores.weakest()));
        let mut scoring =
            Scoring::new(goal.id.clone(), reply.scores, reason.unwrap_or_else(|it| it));
        let (now, mut facts) = (self.engine.clock.now(), Vec::new());
        if let Ok(text) = raised {
            let mut next = Goal::new(new_id('G', now), &text);
            next.package.clone_from(&goal.package);
            (next.mode, next.checks) = (GoalMode::Evolve, goal.checks.clone());
            next.criteria.push(format!("The first goal is still met: {}", origin.text));
            scoring.next = Some(next);
            if reply.widens_scope {
                let ask = Ask::Authority(Authority::new(AuthorityClass::Scope, text));
                let id = scoring.request.insert(new_id('P', now)).clone();
                facts.push(Fact::Request(Pending::new(id, None, ask)));
            }
        }
        facts.insert(0, Fact::Score(Box::new(scoring)));
        self.conclude(facts)
    }
}

/// The raised goal, or why the evolution ends. `earlier` holds the means of the rounds before.
fn raise(reply: &ScorerReply, earlier: &[f64]) -> Result<String, String> {
    let (mean, fidelity) = (reply.scores.mean(), reply.scores.goal_fidelity);
    let (mut best, mut stalled) = (f64::NEG_INFINITY, 0);
    for score in earlier.iter().chain([&mean]) {
        stalled = if score - best < EPSILON - 1e-9 { stalled + 1 } else { 0 };
        best = best.max(*score);
    }
    match reply.next_goal.as_deref().map(one_line).filter(|it| !it.is_empty()) {
        _ if fidelity < LEAST_FIDELITY => Err(format!(
            "It is raised no further, for drift: goal fidelity is {fidelity:.2}, below {LEAST_FIDELITY}."
        )),
        _ if stalled >= PLATEAU => Err(format!(
            "The score has reached a plateau at {best:.2}: {PLATEAU} rounds of scoring gained less than {EPSILON}."
        )),
        None => Err(format!("It scores {mean:.2}, and the scorer proposes no higher goal.")),
        Some(text) => Ok(text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_rounds_without_a_gain_on_the_best_end_it_and_so_does_drift() {
        let cases: [(&[f64], f64, Option<&str>); 6] = [
            (&[], 0.8, None),
            (&[0.8, 0.8], 0.8, None),
            (&[0.8, 0.8, 0.84], 0.8, Some("plateau")),
            (&[0.75, 0.75, 0.75], 0.8, None),
            (&[0.9, 0.7, 0.76], 0.82, Some("plateau")),
            (&[], 0.69, Some("drift")),
        ];
        for (earlier, score, end) in cases {
            let mut reply = ScorerReply::default();
            let all = &mut reply.scores;
            [all.quality, all.completeness, all.efficiency, all.impact, all.goal_fidelity] =
                [score; 5];
            reply.next_goal = Some("More".into());
            let why = raise(&reply, earlier).err();
            assert_eq!(why.is_some(), end.is_some(), "{earlier:?} {score}");
            assert!(why.zip(end).is_none_or(|(why, end)| why.contains(end)));
        }
    }
}
