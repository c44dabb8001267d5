//! The shape that a role's reply must have.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use jsonschema::Validator;
use omh_core::{Role, schema};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// What a role can be asked for.
pub(crate) trait Reply: DeserializeOwned + JsonSchema + 'static {}

impl<T: DeserializeOwned + JsonSchema + 'static> Reply for T {}

pub(crate) struct Shape {
    pub(crate) schema: Value,
    validator: Result<Validator, String>,
}

impl Shape {
    /// Made once for each type, since every round asks for the same few.
    pub(crate) fn of<T: Reply>() -> Arc<Self> {
        static MADE: Mutex<BTreeMap<TypeId, Arc<Shape>>> = Mutex::new(BTreeMap::new());
        let make = || {
            let schema = schema::of::<T>();
            let validator = jsonschema::validator_for(&schema).map_err(|it| it.to_string());
            Arc::new(Self { schema, validator })
        };
        let mut made = MADE.lock().unwrap_or_else(PoisonError::into_inner);
        made.entry(TypeId::of::<T>()).or_insert_with(make).clone()
    }
}

/// `role`'s reply as a `T`, or what is wrong with it.
pub(crate) fn read<T: Reply>(role: Role, mut reply: Value) -> Result<T, String> {
    // An executor's prose counts as done, since the gate decides.
    if role.writes() && reply.get("status").is_none() {
        reply = json!({"status": "done"});
    }
    if !reply.is_object() {
        return Err("it holds no JSON object".into());
    }
    let shape = Shape::of::<T>();
    let validator = shape.validator.as_ref()?;
    mend(&mut reply, &shape.schema);
    if matches!(role, Role::Judge | Role::Auditor) {
        // A slip in what is only to be remembered is not worth another verdict.
        for key in ["facts", "lessons", "documents"] {
            let Some(Value::Array(items)) = reply.get_mut(key) else { continue };
            items.retain(|it| validator.is_valid(&json!({"verdict": "pass", key: [it]})));
        }
    }
    let checked = validator.validate(&reply);
    checked.map_err(|error| match error.instance_path().as_str() {
        "" => error.to_string(),
        path => format!("at {path}: {error}"),
    })?;
    serde_json::from_value(reply).map_err(|error| error.to_string())
}

/// Puts right the slips of form that leave no doubt of what was meant, such as `"3"` for 3.
fn mend(value: &mut Value, schema: &Value) {
    let schema = schema["anyOf"].get(0).unwrap_or(schema);
    let kinds =
        schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
    let wants = |kind: &str| kinds.iter().any(|it| it == kind);
    match value {
        Value::Array(items) => items.iter_mut().for_each(|it| mend(it, &schema["items"])),
        Value::String(text) if wants("array") && text.trim().is_empty() => *value = json!([]),
        Value::String(_) if wants("array") && schema["items"]["type"] == "string" => {
            *value = json!([value.take()]);
        }
        Value::Object(fields) => {
            fields.retain(|_, it| !it.is_null());
            fields.iter_mut().for_each(|(key, it)| mend(it, &schema["properties"][key]));
        }
        Value::String(text) if wants("string") => {
            let word = json!(text.trim().to_lowercase().replace(['_', ' '], "-"));
            if schema["enum"].as_array().is_some_and(|words| words.contains(&word)) {
                *value = word;
            }
        }
        Value::String(text) => {
            if let Ok(plain @ (Value::Number(_) | Value::Bool(_))) =
                text.trim().to_lowercase().parse()
            {
                *value = plain;
                mend(value, schema);
            }
        }
        Value::Number(number) if wants("string") => *value = json!(number.to_string()),
        Value::Number(number) if wants("integer") => {
            if let Some(whole) = number.as_f64().filter(|it| it.fract() == 0.0) {
                *value = json!(whole as i64);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use omh_core::memory::LearnerReply;
    use omh_core::{ExecutorReply, ExecutorStatus, JudgeReply, PlannerReply, Stakes, Verdict};

    use super::*;

    #[test]
    fn a_slip_of_form_is_taken_as_meant() {
        let fact = json!({"text": "7", "surprise": "3", "importance": 4.0, "paths": "a.py"});
        let reply: LearnerReply =
            read(Role::Learner, json!({"facts": [fact], "lessons": null})).unwrap();
        let fact = &reply.facts[0];
        assert_eq!((&*fact.text, fact.surprise, fact.importance, fact.paths.len()), ("7", 3, 4, 1));

        let task = json!({"title": "A", "id": 1, "checks": "make", "after": "", "stakes": "High"});
        let plan: PlannerReply =
            read(Role::Planner, json!({"tasks": [task], "covers_goal": "True"})).unwrap();
        let task = &plan.tasks[0];
        assert!(plan.covers_goal && task.after.is_empty());
        assert_eq!((task.id.as_deref(), task.stakes), (Some("1"), Some(Stakes::High)));

        let reply: ExecutorReply = read(Role::Executor, json!({"status": "already_done"})).unwrap();
        assert_eq!(reply.status, ExecutorStatus::AlreadyDone);
    }

    #[test]
    fn what_could_mean_something_else_is_refused() {
        for verdict in [json!("pass|revise"), json!("passable"), json!(true), json!(null)] {
            assert!(read::<JudgeReply>(Role::Judge, json!({"verdict": verdict})).is_err());
        }
        for surprise in [json!("1 to 5"), json!(2.5), json!("9")] {
            let facts = json!([{"text": "A", "surprise": surprise, "importance": 3}]);
            assert!(read::<LearnerReply>(Role::Learner, json!({"facts": facts})).is_err());
        }
        assert!(read::<PlannerReply>(Role::Planner, json!({"tasks": null})).is_err());
    }

    #[test]
    fn a_judges_bad_fact_costs_only_that_fact() {
        let facts = json!([{"text": "A"}, {"text": "B", "surprise": 3, "importance": 3}]);
        let reply: JudgeReply =
            read(Role::Judge, json!({"verdict": "PASS", "facts": facts})).unwrap();
        assert_eq!((reply.judgment.verdict, reply.proposals.facts.len()), (Verdict::Pass, 1));
    }
}
