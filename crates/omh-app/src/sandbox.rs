//! What a project's jobs are run with, as the settings say.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use omh_core::{Manifest, SandboxPolicy, Size};
use omh_forge::TOKEN_VARIABLES;
use omh_git::Repository;
use omh_process::{Access, Options, named_programs};
use omh_toolchain::Toolchain;
use omh_validator::Redactor;
use omh_workspace::approvals::claims;
use omh_workspace::{Error, Result, Sandbox, Tools};

use crate::app::App;
use crate::settings::{Settings, hosts};

/// The starts of the names of other variables that are for omh alone.
const OWN_SECRETS: [&str; 5] = [
    "OMH_WEBHOOK",
    "TEMPORAL_API_KEY",
    "TEMPORAL_CODEC_AUTH",
    "TEMPORAL_GRPC_META_",
    "TEMPORAL_TLS_CLIENT_",
];

impl App {
    pub(crate) fn sandbox(&self, settings: &Settings) -> Result<Arc<Sandbox>> {
        let (given, mut env) = (&settings.merged, self.env.clone());
        // Even with confinement off, since these let a job act as the person.
        let is_withheld = |name: &str| {
            (TOKEN_VARIABLES.contains(&name) || OWN_SECRETS.iter().any(|it| name.starts_with(it)))
                && given.allow_env.iter().flatten().all(|it| it != name)
        };
        env.retain(|it| !is_withheld(&it.0.to_string_lossy()));
        let mut options = Options::new(env);
        if given.sandbox == Some(SandboxPolicy::Off) {
            options.sandbox = omh_process::Sandbox::Off;
        }
        let preferred = self.var("OMH_CONFINEMENT").map(|it| it.to_string_lossy().parse());
        options.prefer = preferred.transpose().map_err(|error| {
            Error::usage(format!("OMH_CONFINEMENT: {error}."), "Mend or unset it.")
        })?;
        let list = |of: fn(&Manifest) -> &Option<Vec<String>>| of(given).iter().flatten();
        options.allowed.write =
            list(|it| &it.allow_write).map(|it| self.expand(it, &self.dir)).collect();
        options.allowed.read =
            list(|it| &it.allow_read).map(|it| self.expand(it, &self.dir)).collect();
        options.allowed.read.extend(self.programs(settings));
        options.allowed.variables = variables(given)?;
        options.allowed.hosts = hosts(given)?;
        options.quota.memory = given.max_memory.map(Size::bytes);
        options.quota.disk = given.max_disk.map(Size::bytes);
        options.quota.processes = given.max_processes;
        options.prefix =
            shlex::split(given.launcher.as_deref().unwrap_or_default()).ok_or_else(|| {
                Error::usage("`launcher` has an unclosed quote.", "Mend it in the manifest.")
            })?;
        // One redactor for all lines, since a private key spans many.
        let redactor = Mutex::new(Redactor::new());
        options.redact = Some(Arc::new(move |line| {
            redactor.lock().unwrap_or_else(PoisonError::into_inner).line(line)
        }));
        let permits = settings.permits.clone();
        let approved = move || {
            permits.iter().flat_map(|it| it.read().hosts().cloned().collect::<Vec<_>>()).collect()
        };
        Ok(Arc::new(Sandbox::new(options, approved)))
    }

    /// What the jobs in slots of `repo` are run with.
    pub(crate) fn tools(
        &self,
        repo: &Repository,
        settings: &Settings,
        sandbox: Arc<Sandbox>,
    ) -> Result<Tools> {
        let toolchain = Toolchain::new(repo.top().into(), self.env.clone(), sandbox.clone());
        let toolchain = Arc::new(toolchain.in_package(settings.package.clone()));
        let mut access = Access::default();
        access.hidden = [repo.git_dirs(), vec![repo.top().into(), self.home()?]].concat();
        access.hidden.extend(self.user_config()?.parent().map(PathBuf::from));
        access.readable = [repo.lent_folders(), toolchain.borrowed()].concat();
        access.readable.extend(self.program.clone());
        let path = self.var("PATH").cloned().unwrap_or_default();
        let home = self.var("HOME").map(Into::into);
        Ok(Tools { settings: settings.merged.clone(), sandbox, toolchain, access, path, home })
    }

    /// `path` as people type it, with `~` for the home folder, and otherwise starting at `from`.
    pub(crate) fn expand(&self, path: &str, from: &Path) -> PathBuf {
        match (Path::new(path.trim()).strip_prefix("~"), self.var("HOME")) {
            (Ok(rest), Some(home)) => Path::new(home).join(rest),
            _ => from.join(path.trim()),
        }
    }

    /// The programs and scripts that the commands of agents and plugins name.
    ///
    /// One that a person has named outside the home folder brings its folder along, where its
    /// modules are, unless that holds more than a tool's files. A clone can name only what is
    /// outside the home folder, and gets that file alone.
    fn programs(&self, settings: &Settings) -> Vec<PathBuf> {
        let home = self.expand("~", &self.dir);
        let temp = self.var("TMPDIR").map(PathBuf::from);
        let others = [Some(&home), Some(&self.dir), temp.as_ref(), settings.top.as_ref()];
        let is_a_tools = |folder: &&Path| {
            let is_shared = ["/tmp", "/var/tmp", "/run"].iter().any(|it| *folder == Path::new(it));
            let holds_more = others.iter().flatten().any(|it| it.starts_with(folder));
            !is_shared && !holds_more && !folder.starts_with(&home) && !folder.starts_with("/etc")
        };
        let named = |commands: &[String]| -> Vec<_> {
            commands.iter().flat_map(|it| named_programs(it, &home)).collect()
        };
        let with_folder =
            |file: PathBuf| file.parent().filter(is_a_tools).map_or(file.clone(), Into::into);
        let real_home = home.canonicalize().unwrap_or_default();
        let is_outside =
            |file: &PathBuf| file.canonicalize().is_ok_and(|it| !it.starts_with(&real_home));
        let others = named(&claims::commands(&settings.merged)).into_iter().filter(is_outside);
        named(&settings.commands).into_iter().map(with_folder).chain(others).collect()
    }
}

fn variables(settings: &Manifest) -> Result<Vec<String>> {
    let names = settings.allow_env.clone().unwrap_or_default();
    let is_name = |it: &&String| !it.strip_suffix('*').unwrap_or(it).contains(['*', '=', ' ']);
    match names.iter().find(|it| !is_name(it)) {
        None => Ok(names),
        Some(wrong) => Err(Error::usage(
            // What follows a `=` is likely a secret.
            format!("allow_env: {} is no name.", wrong.split_inclusive('=').next().unwrap_or("")),
            "Give a variable's name alone, or the start of some names and then `*`.",
        )),
    }
}
