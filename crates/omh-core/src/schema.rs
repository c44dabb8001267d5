//! The JSON Schemas of everything that omh stores or exchanges.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::Value;

use crate::memory::{LearnerReply, RuleDraft};
use crate::note::Note;
use crate::{
    AmendReply, ChallengerReply, CharterReply, ContextManifest, Evaluation, Event, ExecutorReply,
    FORMAT, GateReport, Goal, JudgeReply, Manifest, Pending, PlannerReply, Record, RefinerReply,
    Request, ResearchReply, ScorerReply, Task, TextReply,
};

type Generate = fn() -> Value;

const SCHEMAS: &[(&str, Generate)] = &[
    ("amend-reply", of::<AmendReply>),
    ("challenger-reply", of::<ChallengerReply>),
    ("charter-reply", of::<CharterReply>),
    ("context-manifest", of::<ContextManifest>),
    ("evaluation", of::<Evaluation>),
    ("event", with_definitions::<Event>),
    ("executor-reply", of::<ExecutorReply>),
    ("gate-report", of::<GateReport>),
    ("goal", of::<Goal>),
    ("judgment", of::<JudgeReply>),
    ("learner-reply", of::<LearnerReply>),
    ("manifest", of::<Manifest>),
    ("note", with_definitions::<Note>),
    ("pending", of::<Pending>),
    ("planner-reply", of::<PlannerReply>),
    ("record", with_definitions::<Record>),
    ("refiner-reply", of::<RefinerReply>),
    ("request", of::<Request>),
    ("research-reply", of::<ResearchReply>),
    ("rule", of::<RuleDraft>),
    ("scorer-reply", of::<ScorerReply>),
    ("task", of::<Task>),
    ("text-reply", of::<TextReply>),
];

/// The names that [`named`] knows.
pub fn names() -> impl Iterator<Item = &'static str> {
    SCHEMAS.iter().map(|(name, _)| *name)
}

/// The schema called `name`, with the format's version in its `$id`.
pub fn named(name: &str) -> Option<Value> {
    let (name, generate) = SCHEMAS.iter().find(|(it, _)| it.eq_ignore_ascii_case(name))?;
    let mut schema = generate();
    schema.as_object_mut()?.insert("$id".into(), format!("urn:omh:{name}:v{FORMAT}").into());
    Some(schema)
}

/// The schema of `T` with nothing behind a reference, as agents' CLIs want it.
pub fn of<T: JsonSchema>() -> Value {
    generate::<T>(true)
}

fn with_definitions<T: JsonSchema>() -> Value {
    generate::<T>(false)
}

fn generate<T: JsonSchema>(inline: bool) -> Value {
    SchemaSettings::draft07()
        .with(|settings| settings.inline_subschemas = inline)
        .with_transform(RecursiveTransform(words_as_enum))
        .into_generator()
        .into_root_schema_for::<T>()
        .to_value()
}

/// A plain `enum` is shorter than a `oneOf` of constants, and a miss lists the allowed words.
fn words_as_enum(schema: &mut schemars::Schema) {
    let options = schema.get("oneOf").and_then(Value::as_array);
    let words = options.and_then(|all| all.iter().map(|it| it.get("const").cloned()).collect());
    if let Some(words) = words {
        schema.remove("oneOf");
        schema.insert("type".into(), "string".into());
        schema.insert("enum".into(), Value::Array(words));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn schemas_change_only_on_purpose() {
        for name in names() {
            let mut schema = named(name).unwrap();
            schema.sort_all_objects();
            insta::assert_snapshot!(name, format!("{schema:#}"));
        }
    }
}
