//! The token for a forge: from its variable, or from the login of `gh` or `glab`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use omh_core::{Fault, ForgeKind};
use omh_process::{Flow, Job, Launcher, Limits, Stream};

const GITHUB: [&str; 4] =
    ["GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];

/// The variables that may hold a forge's token.
pub const TOKEN_VARIABLES: [&str; 7] =
    [GITHUB[0], GITHUB[1], GITHUB[2], GITHUB[3], "GITLAB_TOKEN", "GITEA_TOKEN", omh_git::TOKEN];

pub(crate) struct Login {
    kind: ForgeKind,
    host: String,
    launcher: Arc<dyn Launcher>,
    dir: PathBuf,
    token: Mutex<String>,
}

impl Login {
    pub(crate) async fn find(
        kind: ForgeKind,
        host: &str,
        env: &[(OsString, OsString)],
        launcher: Arc<dyn Launcher>,
        dir: PathBuf,
    ) -> Result<Self, Fault> {
        let login = Self { kind, host: host.into(), launcher, dir, token: Mutex::default() };
        let value = |name: &&str| {
            Some(env.iter().rfind(|it| it.0 == **name)?.1.to_str()?.trim().to_owned())
        };
        let given = login.variables().iter().filter_map(value).find(|it| !it.is_empty());
        let token = match given {
            Some(token) => token,
            None => login.stored().await.ok_or_else(|| login.lacking("There is no token for"))?,
        };
        Ok(Self { token: token.into(), ..login })
    }

    pub(crate) fn token(&self) -> String {
        self.token.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Takes a newer token than the one that was `refused`, if the forge's program has one.
    pub(crate) async fn renew(&self, refused: &str) -> Result<(), Fault> {
        let newer = self.stored().await.filter(|it| it != refused);
        let newer = newer.ok_or_else(|| self.lacking("The token has expired or is wrong for"))?;
        *self.token.lock().unwrap_or_else(PoisonError::into_inner) = newer;
        Ok(())
    }

    fn variables(&self) -> &'static [&'static str] {
        match self.kind {
            ForgeKind::GitHub => &GITHUB,
            ForgeKind::GitLab => &["GITLAB_TOKEN"],
            _ => &["GITEA_TOKEN"],
        }
    }

    fn command(&self) -> Option<Vec<&str>> {
        match self.kind {
            ForgeKind::GitHub => Some(vec!["gh", "auth", "token", "--hostname", &self.host]),
            ForgeKind::GitLab => Some(vec!["glab", "config", "get", "token", "--host", &self.host]),
            _ => None,
        }
    }

    async fn stored(&self) -> Option<String> {
        let words = self.command()?;
        let mut job = Job::new(words[0], &self.dir);
        job.args = words[1..].iter().map(Into::into).collect();
        first_line(&*self.launcher, job, |line| Some(line.trim()).filter(|it| !it.is_empty())).await
    }

    fn lacking(&self, what: &str) -> Fault {
        let login =
            self.command().map(|it| format!(", or run `{} auth login`", it[0])).unwrap_or_default();
        Fault::new(
            format!("{what} {}.", self.host),
            format!(
                "Set {}{login}. Nothing is lost, and the same command then goes on.",
                self.variables()[0]
            ),
        )
    }
}

/// What `pick` first finds in a line that `job` prints, if it succeeds.
pub(crate) async fn first_line(
    launcher: &dyn Launcher,
    mut job: Job,
    pick: fn(&str) -> Option<&str>,
) -> Option<String> {
    let mut found = None;
    let mut keep = |stream, line: &str| {
        found = found.take().or(pick(line).filter(|_| stream == Stream::Stdout).map(String::from));
        Flow::Continue
    };
    job.limits = Limits::new(Some(Duration::from_secs(30)), None);
    launcher.run(job, &mut keep).await.ok().filter(|it| it.success())?;
    found
}
