//! What a manifest asks for beyond the defaults. It arrives with a clone, so it grants nothing.

use omh_core::{AgentChoice, Ask, Budgets, Manifest, MergePolicy, SandboxPolicy};
use omh_process::Quota;

use super::permits::Book;

/// The kind under which a command is approved whose files a job may read. It is never asked about.
const COMMAND: &str = "command";

/// Shows `keep` each claim in `manifest` as a key and a value, and takes out those that it refuses.
fn sift(manifest: &mut Manifest, mut keep: impl FnMut(&str, String) -> bool) {
    fn above<T: PartialOrd + ToString>(
        setting: &mut Option<T>,
        usual: Option<T>,
        keep: impl FnOnce(String) -> bool,
    ) {
        setting.take_if(|it| usual.is_none_or(|usual| *it > usual) && !keep(it.to_string()));
    }
    let Manifest { allow_read, allow_write, allow_env, allow_host, budgets, .. } = manifest;
    let lists = [
        ("allow_read", allow_read),
        ("allow_write", allow_write),
        ("allow_env", allow_env),
        ("allow_host", allow_host),
    ];
    for (key, list) in lists {
        list.iter_mut().for_each(|it| it.retain(|value| keep(key, value.clone())));
    }
    above(&mut budgets.rounds, Some(Budgets::USUAL_ROUNDS), |it| keep("budgets.rounds", it));
    above(&mut budgets.cost_usd, Some(Budgets::USUAL_COST_USD), |it| keep("budgets.cost_usd", it));
    above(&mut budgets.time, Some(Budgets::USUAL_TIME.into()), |it| keep("budgets.time", it));
    above(&mut budgets.tokens, Some(Budgets::USUAL_TOKENS), |it| keep("budgets.tokens", it));
    above(&mut budgets.daily_cost_usd, Some(Budgets::USUAL_DAILY_COST_USD), |it| {
        keep("budgets.daily_cost_usd", it)
    });
    // One night spans two days.
    if budgets.cost_usd.is_none_or(|it| Some(2.0 * it) > Some(Budgets::USUAL_COST_USD)) {
        above(&mut budgets.daily, Some(false), |it| keep("budgets.daily", it));
    }
    above(&mut manifest.max_memory, Some(Quota::usual_memory().into()), |it| {
        keep("max_memory", it)
    });
    above(&mut manifest.max_disk, Some(Quota::MOST_DISK.into()), |it| keep("max_disk", it));
    above(&mut manifest.max_processes, Some(Quota::usual_processes()), |it| {
        keep("max_processes", it)
    });
    above(&mut manifest.sandbox, Some(SandboxPolicy::Default), |it| keep("sandbox", it));
    above(&mut manifest.launcher, Some(String::new()), |it| keep("launcher", it));
    above(&mut manifest.notify, Some(String::new()), |it| keep("notify", it));
    above(&mut manifest.webhook, Some(String::new()), |it| keep("webhook", it));
    manifest.merge.take_if(|it| *it != MergePolicy::Never && !keep("merge", it.to_string()));
    // A low price stretches the budget.
    manifest
        .prices
        .retain(|model, price| keep("prices", format!("{model} {}", serde_json::json!(price))));
    manifest.plugins.retain(|name, plugin| {
        let runs = plugin.command.clone().unwrap_or_else(|| name.clone());
        let variables = plugin.env.as_ref().filter(|it| !it.is_empty());
        variables.is_none_or(|it| keep("plugins", format!("`{runs}` gets {}", it.join(" "))))
    });
}

/// The claims of `manifest` that `wanted` picks, one request for each key.
fn asks(manifest: &Manifest, wanted: impl Fn(&str, &str) -> bool) -> Vec<Ask> {
    let mut claims = Vec::new();
    sift(&mut manifest.clone(), |key, value| {
        claims.extend(wanted(key, &value).then(|| (key.to_owned(), value)));
        true
    });
    let of_key = |claims: &[(String, String)]| Ask::Setting {
        key: claims[0].0.clone(),
        values: claims.iter().map(|it| it.1.clone()).collect(),
    };
    claims.chunk_by(|a, b| a.0 == b.0).map(of_key).collect()
}

/// Those that nobody has decided, and that the user's `own` settings do not make too.
pub fn open(manifest: &Manifest, own: &Manifest, book: &Book) -> Vec<Ask> {
    let own = asks(own, |_, _| true);
    asks(manifest, |key, value| book.word_on(key, value).is_none() && !is_among(&own, key, value))
}

/// `manifest` without what is neither approved nor among the user's `own` settings.
pub fn approved(mut manifest: Manifest, own: &Manifest, book: &Book) -> Manifest {
    let own = asks(own, |_, _| true);
    sift(&mut manifest, |key, value| {
        book.word_on(key, &value) == Some(true) || is_among(&own, key, &value)
    });
    manifest
}

fn is_among(asks: &[Ask], wanted: &str, value: &str) -> bool {
    asks.iter().any(|it| matches!(it, Ask::Setting { key, values } if key == wanted && values.iter().any(|it| it == value)))
}

/// What a person approves by giving `settings` themselves.
pub fn all(settings: &Manifest) -> Vec<Ask> {
    let commands = Some(commands(settings)).filter(|it| !it.is_empty());
    let commands = commands.map(|values| Ask::Setting { key: COMMAND.into(), values });
    asks(settings, |_, _| true).into_iter().chain(commands).collect()
}

/// The commands in `settings` that start agents and plugins.
pub fn commands(settings: &Manifest) -> Vec<String> {
    let choices = settings.roles.values().chain(&settings.fallback);
    let of_roles =
        choices.flat_map(|AgentChoice { agent, agent_command, .. }| [agent, agent_command]);
    let of_plugins = settings.plugins.values().map(|it| &it.command);
    let all =
        [&settings.agent, &settings.agent_command].into_iter().chain(of_roles).chain(of_plugins);
    all.flatten().filter(|it| it.contains('/')).cloned().collect()
}

/// Those of them that a person has given on this machine.
pub fn approved_commands(manifest: &Manifest, book: &Book) -> Vec<String> {
    commands(manifest).into_iter().filter(|it| book.word_on(COMMAND, it) == Some(true)).collect()
}
