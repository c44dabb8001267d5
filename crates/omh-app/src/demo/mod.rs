//! The real loop on a small project, with a script in place of the model.

mod script;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use omh_core::{Check, CheckSetting, Manifest};
use omh_git::Landing;
use omh_workspace::disk::entries;
use omh_workspace::{Error, Result, at};

use crate::app::App;
use crate::init::InitOptions;
use crate::launch::Launch;
use crate::options::RunOptions;

/// The project uses nothing but the shell's built-in commands.
const FILES: [(&str, &str); 2] =
    [("leap.sh", include_str!("leap.sh")), ("test.sh", include_str!("test.sh"))];

impl App {
    /// Makes the demo project in `dir`, or in a temporary folder, and readies a run in it.
    ///
    /// Gives the project's folder too, which is kept. The user's settings play no part.
    pub async fn demo(&self, dir: Option<&Path>) -> Result<(PathBuf, Launch)> {
        let temporary = |prefix| {
            tempfile::Builder::new().prefix(prefix).tempdir().map_err(at(&std::env::temp_dir()))
        };
        let dir = match dir {
            Some(dir) => self.dir.join(dir),
            None => temporary("omh-demo-")?.keep(),
        };
        if !entries(&dir).is_empty() {
            return Err(Error::usage(
                format!("{} is not empty.", dir.display()),
                "Name a new folder, or none.",
            ));
        }
        let state = temporary("omh-demo-state-")?;
        let mut app = Self { dir: dir.clone(), ..self.clone() };
        app.env.retain(|(name, _)| {
            !["OMH_", "GIT_"].iter().any(|it| name.to_string_lossy().starts_with(it))
        });
        let own = [
            ("OMH_HOME", state.path()),
            ("GIT_CONFIG_GLOBAL", Path::new("/dev/null")),
            ("GIT_CONFIG_SYSTEM", Path::new("/dev/null")),
        ];
        app.env.extend(own.map(|(name, value)| (name.into(), value.into())));
        // It runs nothing but its own two scripts.
        if app.sandbox(&app.settings(&Manifest::default(), None)?)?.require().is_err() {
            app.env.push(("OMH_SANDBOX".into(), "off".into()));
        }

        let git = app.plain_git();
        git.version().await.map_err(Error::refusal)?;
        fs::create_dir_all(&dir).map_err(at(&dir))?;
        let repo = git.create(&dir).await?;
        let mut first = Landing::new(
            repo.branch().await?.unwrap_or_default(),
            None,
            "Add a leap year function and its tests\n",
        );

        for (name, text) in FILES {
            fs::write(dir.join(name), text).map_err(at(&dir))?;
            first.also.push(name.into());
        }
        repo.land(&first).await?;

        let mut init = InitOptions::default();
        init.settings.checks = Some(vec![CheckSetting(Check::new(script::CHECK))]);
        Self { observer: Arc::new(|_, _| {}), ..app.clone() }.init(init).await?;
        let options = RunOptions {
            goal: Some(script::GOAL.into()),
            agent: Some(Arc::new(script::Script)),
            ..RunOptions::default()
        };
        let mut launch = app.start(options).await?;
        launch.banner.agents =
            vec!["a script stands in for the model; git, the checks and the gate are real".into()];
        launch.scratch = Some(state);
        Ok((dir, launch))
    }
}
