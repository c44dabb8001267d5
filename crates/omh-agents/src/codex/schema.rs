//! A JSON Schema in the strict subset that OpenAI's API takes.

use serde_json::{Map, Value, json};

use crate::session::items;

/// `schema` with every key required, the optional ones nullable, and no keyword that the API
/// might refuse. `None` if the subset cannot say it, as with a free-form object.
pub(super) fn strict(schema: &Value) -> Option<Value> {
    convert(schema).filter(|it| it["type"] == "object")
}

fn convert(schema: &Value) -> Option<Value> {
    let kept =
        ["description", "type", "enum"].map(|key| Some((key.into(), schema.get(key)?.clone())));
    let mut strict = Value::Object(kept.into_iter().flatten().collect());
    let is = |kind: &str| schema["type"] == kind || items(&schema["type"]).contains(&kind.into());
    if schema.get("$ref").is_some() || schema.get("allOf").is_some() {
        return None;
    }
    if let Some(choices) = schema.get("anyOf").or(schema.get("oneOf")) {
        strict.as_object_mut()?.remove("type");
        strict["anyOf"] = items(choices).iter().map(convert).collect::<Option<_>>()?;
        return schema.get("properties").is_none().then_some(strict);
    }
    if let Some(only) = schema.get("const") {
        strict["enum"] = json!([only]);
    }
    if is("array") {
        strict["items"] = convert(&schema["items"])?;
    }
    if is("object") {
        let mut properties = Map::new();
        for (name, property) in schema["properties"].as_object()? {
            let required = items(&schema["required"]).iter().any(|it| it == name);
            let property = convert(property)?;
            properties.insert(name.clone(), if required { property } else { nullable(property) });
        }
        strict["required"] = properties.keys().cloned().collect();
        strict["properties"] = properties.into();
        strict["additionalProperties"] = false.into();
    }
    strict.get("type").is_some().then_some(strict)
}

fn nullable(mut schema: Value) -> Value {
    let nothing = json!({"type": "null"});
    let takes_null = items(&schema["type"]).contains(&"null".into());
    match schema.get_mut("anyOf").and_then(Value::as_array_mut) {
        Some(choices) if choices.contains(&nothing) => {}
        Some(choices) => choices.push(nothing),
        None if takes_null => {}
        None => return json!({"anyOf": [schema, nothing]}),
    }
    schema
}
