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
    let checked = shape.validator.as_ref()?.validate(&reply);
    checked.map_err(|error| match error.instance_path().as_str() {
        "" => error.to_string(),
        path => format!("at {path}: {error}"),
    })?;
    serde_json::from_value(reply).map_err(|error| error.to_string())
}
