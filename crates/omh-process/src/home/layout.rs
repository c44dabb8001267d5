//! Where the user keeps what a job finds at its usual place in the home folder.

use std::path::{Path, PathBuf};

use crate::environment::Environment;

/// Variables that move something out of its usual place.
const MOVES: &[(&str, &str)] = &[
    ("CARGO_HOME", ".cargo"),
    ("COREPACK_HOME", ".cache/node/corepack"),
    ("CYPRESS_CACHE_FOLDER", ".cache/Cypress"),
    ("GIT_CONFIG_GLOBAL", ".gitconfig"),
    ("GOENV", ".config/go/env"),
    ("GRADLE_USER_HOME", ".gradle"),
    ("NPM_CONFIG_USERCONFIG", ".npmrc"),
    ("PIP_CONFIG_FILE", ".config/pip/pip.conf"),
    ("PLAYWRIGHT_BROWSERS_PATH", ".cache/ms-playwright"),
    ("PRE_COMMIT_HOME", ".cache/pre-commit"),
    ("PUPPETEER_CACHE_DIR", ".cache/puppeteer"),
    ("RUSTUP_HOME", ".rustup"),
    ("UV_CONFIG_FILE", ".config/uv/uv.toml"),
    ("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python"),
    ("XDG_CACHE_HOME", ".cache"),
    ("XDG_CONFIG_HOME", ".config"),
    ("XDG_DATA_HOME", ".local/share"),
    ("XDG_STATE_HOME", ".local/state"),
    ("npm_config_userconfig", ".npmrc"),
];

/// Further variables that name a place which the user's tools write.
const OTHER_PLACES: &str = "BUN_INSTALL CCACHE_DIR COMPOSER_HOME DENO_DIR GOCACHE GOMODCACHE GOPATH \
    HF_HOME NUGET_PACKAGES OMH_HOME SCCACHE_DIR TEMP TMP UV_TOOL_DIR XDG_RUNTIME_DIR YARN_GLOBAL_FOLDER";
/// So do those whose names end so, in either case.
const ENDINGS: &[&str] = &["_cache_dir", "_cache_folder", "_config_cache", "_store_dir"];

pub(crate) struct Layout {
    /// Each usual place, and the user's. The home folder itself has the empty path.
    places: Vec<(&'static Path, PathBuf)>,
}

impl Layout {
    pub(super) fn of(env: &Environment) -> Self {
        let moves = [("HOME", "")].iter().chain(MOVES);
        let place =
            |&(name, usual): &(&str, &'static str)| Some((Path::new(usual), env.path(name)?));
        // Some services have the root for a home.
        Self { places: moves.filter_map(place).filter(|it| it.1.parent().is_some()).collect() }
    }

    pub(crate) fn home(&self) -> Option<&Path> {
        self.places.iter().find(|it| it.0.as_os_str().is_empty()).map(|it| &*it.1)
    }

    /// Where the user has what is usually at `name` in a home folder.
    pub(super) fn users(&self, name: &str) -> Option<PathBuf> {
        let moved = |(usual, own): &(&Path, PathBuf)| {
            let rest = Path::new(name).strip_prefix(usual).ok()?;
            Some((rest.as_os_str().len(), own.join(rest).components().collect()))
        };
        self.places.iter().filter_map(moved).min().map(|it| it.1)
    }

    /// Where in a job's home the user's `path` belongs, if anywhere.
    pub(super) fn jobs(&self, path: &Path) -> Option<PathBuf> {
        let moved = |(usual, own): &(&Path, PathBuf)| {
            let rest = path.strip_prefix(own).ok()?;
            Some((rest.as_os_str().len(), usual.join(rest).components().collect::<PathBuf>()))
        };
        self.places.iter().filter_map(moved).min().map(|it| it.1).filter(|it| *it != Path::new(""))
    }
}

pub(super) fn forget_places(env: &mut Environment) {
    MOVES.iter().map(|it| it.0).chain(OTHER_PLACES.split(' ')).for_each(|name| env.unset(name));
    env.0.retain(|name, _| {
        let name = name.to_string_lossy().to_lowercase();
        !ENDINGS.iter().any(|it| name.ends_with(it))
    });
}
