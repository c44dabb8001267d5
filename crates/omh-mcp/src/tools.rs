//! The tools: what each takes, and the call that it makes.

use std::path::PathBuf;

use omh_app::{App, Error};
use omh_core::{Manifest, schema};
use rmcp::model::{Tool, ToolAnnotations};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

#[derive(Deserialize, JsonSchema)]
struct Nothing {}

#[derive(Deserialize, JsonSchema)]
struct Submit {
    /// Paths whose changes from before `next` belong to the work too. Ask the person first.
    #[serde(default)]
    include: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Tasks {
    /// Whether to include the finished ones.
    #[serde(default)]
    all: bool,
}

#[derive(Deserialize, JsonSchema)]
struct Context {
    /// A symbol, a behaviour, "what uses X", "what does X need" or "what changed lately".
    query: String,
    /// The most tokens to return.
    budget: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
struct Search {
    /// The words to look for.
    query: String,
}

#[derive(Deserialize, JsonSchema)]
struct Text {
    /// The words.
    text: String,
}

#[derive(Deserialize, JsonSchema)]
struct Validate {
    /// Files and folders. With none, omh's own files are checked.
    #[serde(default)]
    paths: Vec<PathBuf>,
    /// Whether to refuse the joiners and spaces that ordinary writing and emoji need, too.
    #[serde(default)]
    strict: bool,
}

fn tool<T: JsonSchema>(name: &'static str, only_reads: bool, about: &'static str) -> Tool {
    let mut schema = schema::of::<T>().as_object().cloned().unwrap_or_default();
    schema.retain(|key, _| !matches!(key.as_str(), "$schema" | "title"));
    schema.entry("properties").or_insert_with(|| json!({}));
    Tool::new(name, about, schema).annotate(ToolAnnotations::new().read_only(only_reads))
}

pub(crate) fn offered(app: &App) -> Vec<Tool> {
    let mut tools = vec![
        tool::<Context>("context", true, "Find the code that bears on a query, without a model."),
        tool::<Validate>("validate", true, "Check files for hidden Unicode and secrets."),
    ];
    if app.is_in_role() {
        tools.push(tool::<Text>(
            "ask",
            false,
            "Put a hard question to a stronger model, at most 3 times.",
        ));
        return tools;
    }
    tools.extend([
        tool::<Nothing>("status", true, "Where the project stands, and what waits for the person."),
        tool::<Nothing>(
            "next",
            false,
            "Get the task to do now in this checkout. Call it before you edit.",
        ),
        tool::<Submit>(
            "submit",
            false,
            "Have what changed since `next` verified, and committed if it passes.",
        ),
        tool::<Tasks>("tasks", true, "List the open tasks."),
        tool::<Search>("memory_search", true, "Search what omh has learned about this project."),
        tool::<Text>(
            "remember",
            false,
            "Keep a standing instruction that the person gave, in their words.",
        ),
    ]);
    tools
}

pub(crate) async fn call(app: &App, name: &str, arguments: Value) -> Result<Value, Error> {
    Ok(match name {
        "status" => json!(app.status().await?),
        "next" => json!(app.next().await?),
        "submit" => json!(app.submit(&read::<Submit>(arguments)?.include).await?),
        "tasks" => json!({"tasks": app.tasks(read::<Tasks>(arguments)?.all).await?}),
        "context" => {
            let Context { query, budget } = read(arguments)?;
            json!(app.context(&query, budget, &Manifest::default()).await?)
        }
        "memory_search" => {
            json!({"entries": app.memories(Some(&read::<Search>(arguments)?.query)).await?})
        }
        "remember" => {
            json!({"proof": app.remember(&read::<Text>(arguments)?.text).await?.to_string()})
        }
        "validate" => {
            let Validate { paths, strict } = read(arguments)?;
            json!(app.validate(&paths, strict).await?)
        }
        _ => json!({"text": app.ask(&read::<Text>(arguments)?.text).await?}),
    })
}

fn read<T: DeserializeOwned>(arguments: Value) -> Result<T, Error> {
    serde_json::from_value(arguments).map_err(|error| {
        Error::usage(format!("The arguments are wrong: {error}."), "See the tool's schema.")
    })
}
