//! A judge's or an auditor's answer, and what it really amounts to.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::memory::LearnerReply;
use crate::words::words;
use crate::{Criterion, Finding, Objection};

words! {
    /// The decision on a candidate, a round or a goal.
    Verdict {
        /// Every criterion is proven.
        Pass = "pass",
        /// More work can put it right.
        Revise = "revise",
        /// No further attempt can put it right.
        Blocked = "blocked",
        /// A person must decide.
        Escalate = "escalate",
    }
}

words! {
    /// What the evidence says of one criterion.
    Proof {
        /// It is met.
        Pass = "pass",
        /// It is not met.
        Fail = "fail",
        /// The evidence does not tell.
        Unproven = "unproven",
    }
}

/// The decision of a judge or an auditor.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Judgment {
    /// One entry for each criterion.
    #[serde(default)]
    pub criteria: Vec<Assessment>,
    /// Each thing to put right, with its place.
    #[serde(default)]
    pub findings: Vec<String>,
    /// The decision.
    pub verdict: Verdict,
    /// What the person should know that is no reason to refuse, such as a breaking change.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub remarks: Vec<String>,
    /// Where this verdict ends the goal: what the person has now, in at most 120 plain words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

/// The reply of a judge or an auditor.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct JudgeReply {
    /// The decision.
    #[serde(flatten)]
    pub judgment: Judgment,
    /// What is worth remembering.
    #[serde(flatten)]
    pub proposals: LearnerReply,
}

/// The auditor's reply on a gated goal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Evaluation {
    /// The verdict by criterion.
    #[serde(flatten)]
    pub judgment: Judgment,
    /// The marks for craft.
    pub marks: Option<Marks>,
}

/// Marks from 1 to 5.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Marks {
    /// How clear and well built the code is.
    #[schemars(range(min = 1, max = 5))]
    pub code_quality: u8,
    /// How well it meets failures and bad input.
    #[schemars(range(min = 1, max = 5))]
    pub error_handling: u8,
    /// How little it wastes.
    #[schemars(range(min = 1, max = 5))]
    pub performance: u8,
    /// How well it is explained where it needs to be.
    #[schemars(range(min = 1, max = 5))]
    pub documentation: u8,
}

impl Marks {
    /// Each mark with its name.
    pub fn named(self) -> [(&'static str, u8); 4] {
        [
            ("S1 code quality", self.code_quality),
            ("S2 error handling", self.error_handling),
            ("S3 performance", self.performance),
            ("S4 documentation", self.documentation),
        ]
    }

    /// Their mean.
    pub fn mean(self) -> f64 {
        self.named().iter().map(|it| f64::from(it.1)).sum::<f64>() / 4.0
    }
}

/// The answer on one criterion.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Assessment {
    /// The criterion's id, such as `C1`.
    pub id: String,
    /// The file and line, or the check, that shows it.
    #[serde(default)]
    pub evidence: String,
    /// What the evidence says.
    pub status: Proof,
}

impl Assessment {
    /// Whether it answers `criterion`.
    pub fn is_about(&self, criterion: &Criterion) -> bool {
        self.id.trim().eq_ignore_ascii_case(&criterion.id)
    }
}

impl Judgment {
    /// The criteria on which it says nothing.
    pub fn unanswered<'a>(&self, criteria: &'a [Criterion]) -> Vec<&'a Criterion> {
        criteria.iter().filter(|it| !self.criteria.iter().any(|a| a.is_about(it))).collect()
    }

    /// Why the work is not accepted. Empty only for a `pass` that proves every criterion.
    pub fn objections(&self, criteria: &[Criterion]) -> Vec<Finding> {
        let mut found = Vec::new();
        for answer in self.criteria.iter().filter(|it| it.status != Proof::Pass) {
            let known = criteria.iter().find(|it| answer.is_about(it));
            let (id, text) = known.map_or((&answer.id, ""), |it| (&it.id, it.text.as_str()));
            let state = if answer.status == Proof::Fail { "is not met" } else { "is unproven" };
            let message = format!("{id} ({text}) {state}: {}", answer.evidence);
            found.push(Finding::new(Objection::Criterion, id, message));
        }
        if self.verdict == Verdict::Pass {
            found.extend(self.unanswered(criteria).into_iter().map(|it| {
                let message = format!("{} ({}) was not assessed", it.id, it.text);
                Finding::new(Objection::Criterion, &it.id, message)
            }));
            if found.is_empty() {
                return found;
            }
        }
        let review = |message: &str| Finding::new(Objection::Review, "review", message);
        found.extend(self.findings.iter().map(|it| review(it)));
        if found.is_empty() {
            found.push(review("The work was not accepted, and no reason was given."));
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{Id, Task};

    #[test]
    fn only_a_pass_that_proves_every_criterion_has_no_objection() {
        let mut task = Task::new(Id::derived('T', 1), "Work");
        task.criteria = vec!["one".into(), "two".into()];
        let cases = [
            ("pass", vec![("C1", "pass"), ("c2", "pass")], vec![]),
            ("pass", vec![("C1", "pass")], vec!["C2"]),
            ("pass", vec![("C1", "pass"), ("C2", "unproven")], vec!["C2"]),
            ("pass", vec![("C1", "fail"), ("C1", "pass"), ("C2", "pass")], vec!["C1"]),
            ("pass", vec![("C1", "pass"), ("C2", "pass"), ("extra", "fail")], vec!["extra"]),
            ("revise", vec![("C1", "pass"), ("C2", "pass")], vec!["review"]),
        ];
        for (verdict, answers, expected) in cases {
            let criteria: Vec<_> =
                answers.iter().map(|(id, status)| json!({"id": id, "status": status})).collect();
            let reply = json!({"verdict": verdict, "criteria": criteria});
            let judgment: Judgment = serde_json::from_value(reply).unwrap();
            let found = judgment.objections(&task.acceptance());
            assert_eq!(found.iter().map(|it| it.subject.as_str()).collect::<Vec<_>>(), expected);
        }
    }
}
