//! What a confined role gets of the user's `.hermes` folder.

use omh_core::Fault;
use serde_json::Value;

use crate::Host;
use crate::host::{read_settings, without};
use crate::needs::{Needs, dotenv};
use crate::providers::Provider;
use crate::session::items;

/// Settings for extensions and for chat services, which hold those services' keys.
const LEFT_OUT: &str =
    "discord gateway hooks mcp_servers platforms plugins slack telegram whatsapp";

pub(crate) fn needs(host: &Host) -> Result<Needs, Fault> {
    let (mut needs, mut variables) = (Needs::default(), host.variables());
    let Some(home) = host.folder("HERMES_HOME", ".hermes") else { return Ok(needs) };
    let parse = |text: &str| serde_yaml::from_str(text).map_err(|error| error.to_string());
    let config: Value = read_settings(&home.join("config.yaml"), parse)?;
    let own = dotenv(&home.join(".env"));
    variables.extend(own.clone());
    let provider = config["model"]["provider"].as_str();
    needs.provider(provider.filter(|it| Provider::named(it).is_some()), &variables);
    let configured = [&config["model"], &config["providers"], &config["fallback_model"]];
    configured
        .into_iter()
        .chain(items(&config["custom_providers"]))
        .for_each(|it| needs.configured(it, host));
    needs.reach("models.dev:443");
    needs.without("github.com api.github.com");
    needs.folder("HERMES_HOME", Some(".hermes"));
    // JSON is YAML.
    needs.text(".hermes/config.yaml", without(&config, LEFT_OUT));
    needs.dotenv(".hermes/.env", &own);
    needs.login(".hermes/auth.json", home.join("auth.json"));
    needs.link(".hermes/SOUL.md", home.join("SOUL.md"));
    Ok(needs)
}
