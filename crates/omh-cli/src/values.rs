//! Parsers for the values of flags.

use std::str::FromStr;

use omh_core::{AgentChoice, Role};

pub(crate) fn filled(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("it is empty") } else { Ok(text.to_owned()) }
}

pub(crate) fn word<T: FromStr<Err: ToString>>(text: &str) -> Result<T, String> {
    text.parse().map_err(|error: T::Err| error.to_string())
}

pub(crate) fn choice(text: &str) -> Result<(Role, AgentChoice), String> {
    let (role, chosen) =
        text.split_once('=').ok_or("write it as judge=claude or judge=claude:opus")?;
    let (agent, model) = chosen.split_once(':').unwrap_or((chosen, ""));
    let mut choice = AgentChoice::default();
    (choice.agent, choice.model) = (filled(agent).ok(), filled(model).ok());
    Ok((word(role)?, choice))
}
