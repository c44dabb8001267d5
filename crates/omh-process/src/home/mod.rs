//! A confined job's home folder, made anew for each job.
//!
//! It holds links to the user's toolchains, copies of their settings without the secrets, and links
//! to caches that only jobs use. So nothing that a job writes there reaches the user, and only the
//! caches reach a later job.

mod layout;
mod settings;
mod toolchains;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::environment::Environment;
use crate::folders::children;
use crate::{Access, Allowed, Provision};
pub(crate) use layout::Layout;
pub(crate) use settings::Settings;

/// Where package managers keep what they download and build.
const CACHES: &str = ".bun/install .cache .cargo/git .cargo/registry .gem .gradle/caches \
    .gradle/wrapper .ivy2 .local/share .m2/repository .m2/wrapper .npm .nuget/packages .pub-cache \
    .rustup/toolchains .yarn/berry Library/Caches Library/pnpm go/pkg";

/// Folders with one installation in each entry. A job has the user's, and can add its own.
const INSTALLATIONS: &str = ".cache/Cypress .cache/ms-playwright .cache/node/corepack/v1 \
    .cache/pre-commit .cache/puppeteer .local/share/uv/python .rustup/toolchains Library/Caches/ms-playwright";

/// Something in a job's home, by its path there.
pub(crate) type Entry = (PathBuf, Content);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Content {
    Folder,
    File(Vec<u8>),
    /// A link to this folder, which is made if it is missing.
    Cache(PathBuf),
    /// A link to this path, or where a folder is in the way, to each thing in it.
    Link(PathBuf),
    /// A link to this path, in place of whatever an earlier job has left.
    Installation(PathBuf),
}

/// What jobs need of the user's home folder. It is found once, before any job has run.
pub(crate) struct Needs {
    pub(crate) layout: Layout,
    pub(crate) settings: Settings,
    /// Programs and their toolchains, also outside the home folder.
    toolchains: Vec<PathBuf>,
}

impl Needs {
    pub(crate) fn find(env: &Environment) -> Self {
        let layout = Layout::of(env);
        let (settings, toolchains) = (Settings::read(&layout), toolchains::find(env, &layout));
        Self { layout, settings, toolchains }
    }

    fn installations(&self) -> impl Iterator<Item = (&str, PathBuf)> {
        INSTALLATIONS.split(' ').filter_map(|name| Some((name, self.layout.users(name)?)))
    }

    /// The paths that a job with `access` must be able to read for its home to work.
    pub(crate) fn readable(&self, access: &Access) -> Vec<PathBuf> {
        let is_writable = |path: &Path| access.writable.iter().any(|it| path.starts_with(it));
        let linked = access.provisions.iter().filter_map(|(_, provision)| match provision {
            Provision::Link(path) if !is_writable(path) => Some(path.clone()),
            _ => None,
        });
        let found = self.toolchains.iter().chain(&self.settings.readable).cloned();
        found.chain(self.installations().map(|it| it.1)).chain(linked).collect()
    }

    /// What the home of a job with `access` holds. Of two entries at one path, the first counts.
    pub(crate) fn entries(&self, access: &Access, allowed: &Allowed, cache: &Path) -> Vec<Entry> {
        let mut entries = Vec::new();
        for (name, provision) in &access.provisions {
            entries.extend(name.parent().map(|it| (it.to_owned(), Content::Folder)));
            let content = match provision {
                Provision::Link(path) => Some(Content::Link(path.clone())),
                Provision::Text(text) => Some(Content::File(text.clone().into())),
                Provision::Login(path) => std::fs::read(path).ok().map(Content::File),
            };
            entries.extend(content.map(|it| (name.clone(), it)));
        }
        // What is provided is all that an agent may see of its own folder.
        let is_provided = |name: &Path| {
            access.provisions.iter().any(|it| it.0.iter().next() == name.iter().next())
        };
        let links = |paths: &[PathBuf]| -> Vec<Entry> {
            let whole = |path: &PathBuf| match self.layout.home() {
                Some(home) if home.starts_with(path) => children(home),
                _ => vec![path.clone()],
            };
            let link = |path: PathBuf| Some((self.layout.jobs(&path)?, Content::Link(path)));
            paths.iter().flat_map(whole).filter_map(link).filter(|it| !is_provided(&it.0)).collect()
        };
        entries.extend(links(&allowed.write));
        entries.extend(CACHES.split(' ').map(|it| (it.into(), Content::Cache(cache.join(it)))));
        for path in self.installations().flat_map(|it| children(&it.1)) {
            // A tool's lock and its list of users are in hidden files, which it must write.
            let is_hidden = |name: &PathBuf| {
                name.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."))
            };
            let name = self.layout.jobs(&path).filter(|it| !is_hidden(it) && path.is_dir());
            entries.extend(name.map(|name| (name, Content::Installation(path))));
        }
        let parents = self.settings.copies.iter().filter_map(|it| it.0.parent());
        entries.extend(parents.map(|it| (it.to_owned(), Content::Folder)));
        entries.extend(links(&allowed.read));
        entries.extend(
            self.settings
                .copies
                .iter()
                .map(|(name, bytes)| (name.clone(), Content::File(bytes.clone()))),
        );
        entries.extend(links(&self.toolchains));
        entries.extend(links(&self.settings.readable));
        entries
    }
}

/// Points the tools that a job runs at its own `home`.
pub(crate) fn move_in(env: &mut Environment, home: &Path) {
    layout::forget_places(env);
    env.set("HOME", home);
    // Java asks the system for the home folder.
    env.set("GRADLE_USER_HOME", home.join(".gradle"));
    if let Some(home) = home.to_str().filter(|it| !it.contains(char::is_whitespace)) {
        env.append("MAVEN_OPTS", &format!("-Duser.home={home}"));
    }
    // Through a hard link, a change to an installed package would reach the cache.
    env.set("UV_LINK_MODE", "copy");
    // Finding that it cannot link from its store, pnpm would put one in the project.
    env.set("PNPM_HOME", home.join(".local/share/pnpm"));
    env.set("pnpm_config_store_dir", home.join(".local/share/pnpm/store"));
    env.set("RUSTUP_PERMIT_COPY_RENAME", "1");
}

/// The files that give a login shell the job's `PATH` back, which the system's profile replaces.
pub(crate) fn profiles(env: &Environment) -> [Entry; 2] {
    let path = shlex::bytes::try_quote(env.search_path().as_encoded_bytes()).unwrap_or_default();
    [".profile", ".zprofile"]
        .map(|name| (name.into(), Content::File([b"PATH=", &*path, b"\n"].concat())))
}
