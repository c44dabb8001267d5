//! The commands that list, install and remove plugins.

use std::collections::BTreeMap;

use omh_agents::Host;
use omh_agents::plugins::{PluginTools, PluginView, about};
use omh_core::{Manifest, Plugin, Preset};
use omh_workspace::approvals::{Permits, claims};
use omh_workspace::{Checkout, Error, Result};
use serde::Serialize;

use crate::app::App;
use crate::settings::Settings;

/// What `omh plugin list` gives.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct PluginList {
    /// The plugins in force.
    pub plugins: Vec<PluginView>,
    /// Why each other plugin in the settings cannot run.
    pub problems: Vec<String>,
    /// Each preset, and what it lets an agent do.
    pub presets: BTreeMap<Preset, String>,
}

impl App {
    /// The plugins in the settings, and the presets. It starts nothing.
    pub async fn plugins(&self) -> Result<PluginList> {
        let checkout = self.find_to_read().await?;
        let mut list = PluginList::default();
        for (name, plugin) in &self.plugin_settings(checkout.as_ref())?.merged.plugins {
            match PluginView::of(name, plugin, &Host::new(self.plain_launcher(), self.env.clone()))
            {
                Ok(view) => list.plugins.push(view),
                Err(fault) => list.problems.push(fault.to_string()),
            }
        }
        list.presets.extend(Preset::ALL.iter().map(|&it| (it, about(it).into())));
        Ok(list)
    }

    /// What installing `plugin` would run, for a person to agree to. It starts nothing.
    pub async fn propose_plugin(&self, name: &str, plugin: &Plugin) -> Result<PluginView> {
        self.only_in_person("plugin install")?;
        self.account().await?;
        let view =
            PluginView::of(name, plugin, &Host::new(self.plain_launcher(), self.env.clone()))
                .map_err(Error::refusal)?;
        // A program's bare name is looked for on PATH.
        let paths =
            view.command.iter().enumerate().filter(|(at, word)| *at > 0 || word.contains('/'));
        let is_local = |word: &&String| !word.starts_with('/') && self.dir.join(word).is_file();
        if let Some(file) = paths.map(|it| it.1).find(is_local) {
            return Err(Error::usage(
                format!("A plugin starts in an empty folder, where it would not find `{file}`."),
                format!("Give the full path: {}", self.dir.join(file).display()),
            ));
        }
        Ok(view)
    }

    /// Starts `plugin` once to see its tools, and records it in the manifest. The caller must have
    /// shown [`propose_plugin`](Self::propose_plugin)'s answer to a person, and had their word.
    pub async fn install_plugin(&self, name: &str, plugin: Plugin) -> Result<PluginTools> {
        let (view, checkout) = (
            self.propose_plugin(name, &plugin).await?,
            self.account_to_change("plugin install").await?.checkout,
        );
        let mut given = Manifest::default();
        given.plugins.insert(name.to_owned(), plugin.clone());
        let host =
            Host::new(self.sandbox(&self.settings(&given, Some(&checkout))?)?, self.env.clone());
        let server = view.server(&host).map_err(Error::refusal)?;
        let tools = view.inspect(&server, &host).await?;
        let mut named =
            plugin.observe.iter().flatten().filter_map(|it| it.split_whitespace().next());
        if let Some(tool) = named.find(|tool| !tools.tools.iter().any(|it| it == tool)) {
            let cure = format!("Its tools are: {}.", tools.tools.join(", "));
            return Err(Error::usage(format!("The plugin `{name}` has no tool `{tool}`."), cure));
        }
        Permits::in_state(&checkout.state).decide(&claims::all(&given), true)?;
        checkout.project.update_settings(|it| drop(it.plugins.insert(name.to_owned(), plugin)))?;
        self.save(&checkout).await;
        Ok(tools)
    }

    /// Takes a plugin out of the manifest.
    pub async fn remove_plugin(&self, name: &str) -> Result<()> {
        let checkout = self.account_to_change("plugin remove").await?.checkout;
        if checkout.project.update_settings(|it| drop(it.plugins.remove(name)))? {
            self.save(&checkout).await;
            return Ok(());
        }
        let cure = match self.plugin_settings(Some(&checkout))?.merged.plugins.contains_key(name) {
            true => format!("It is in {}: delete it there.", self.user_config()?.display()),
            false => "`omh plugin list` names them.".to_owned(),
        };
        Err(Error::usage(format!("The manifest has no plugin called `{name}`."), cure))
    }

    fn plugin_settings(&self, checkout: Option<&Checkout>) -> Result<Settings> {
        self.settings(&Manifest::default(), checkout)
    }
}
