//! Finding the programs on the user's `PATH`, with what each needs to run.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::Layout;
use crate::confine::is_system;
use crate::environment::Environment;
use crate::program::{is_executable, named_programs};

/// What launchers in the home folder start from beside their own folder.
const BEHIND_LAUNCHERS: &str = ".local/lib .nvm/alias .nvm/nvm.sh .volta/tools";

/// Variables whose values list what tools read.
const PATH_VARIABLES: &str = "ANDROID_HOME ASDF_DIR CMAKE_PREFIX_PATH CONDA_PREFIX CPATH \
    CURL_CA_BUNDLE DOTNET_ROOT DYLD_LIBRARY_PATH GEM_HOME GEM_PATH GIT_CONFIG_SYSTEM GIT_EXEC_PATH \
    GOROOT JAVA_HOME LD_LIBRARY_PATH LIBRARY_PATH NODE_PATH PERL5LIB PIP_CONSTRAINT PIP_FIND_LINKS \
    PKG_CONFIG_PATH PYTHONHOME PYTHONPATH UV_FIND_LINKS VIRTUAL_ENV CC CXX SHELL UV_PYTHON";
/// So do those whose names hold one of these, in either case: they name certificates.
const CERTIFICATES: &[&str] = &["ca_bundle", "ca_cert", "cafile", "cainfo", "pip_cert", "ssl_cert"];

/// How many folders of programs are followed, one to the next.
const MAX_FOLDERS: usize = 500;
/// How much of a script is read to see what it starts.
const SCRIPT_HEAD: u64 = 4096;

/// The paths outside the system's own folders that the user's tools are made of.
pub(super) fn find(env: &Environment, layout: &Layout) -> Vec<PathBuf> {
    let mut search = Search { layout, found: BTreeSet::new(), folders: BTreeSet::new() };
    for folder in std::env::split_paths(env.search_path()).filter(|it| it.is_absolute()) {
        search.folder(&folder);
    }
    for (name, value) in env.texts() {
        let is_certificate = CERTIFICATES.iter().any(|it| name.to_lowercase().contains(it));
        if is_certificate || PATH_VARIABLES.split_whitespace().any(|it| it == name) {
            let paths = std::env::split_paths(value).filter(|it| it.is_absolute());
            paths.for_each(|path| search.add(&path));
        }
    }
    BEHIND_LAUNCHERS.split(' ').filter_map(|it| layout.users(it)).for_each(|it| search.add(&it));
    search.found.into_iter().collect()
}

struct Search<'a> {
    layout: &'a Layout,
    found: BTreeSet<PathBuf>,
    folders: BTreeSet<PathBuf>,
}

impl Search<'_> {
    fn add(&mut self, path: &Path) {
        if !is_system(path) && path.exists() && !self.holds_home(path) {
            self.found.insert(path.to_owned());
        }
    }

    fn holds_home(&self, path: &Path) -> bool {
        let real = |path: &Path| path.canonicalize().unwrap_or_default();
        let shared = ["", ".cache", ".config", ".local", ".local/share"];
        let mut shared = shared.into_iter().filter_map(|it| self.layout.users(it));
        shared.any(|it| real(&it).starts_with(real(path))) || real(path) == Path::new("/")
    }

    /// Takes in a folder of programs, and whatever they lead to.
    fn folder(&mut self, folder: &Path) {
        if self.folders.len() >= MAX_FOLDERS || !self.folders.insert(folder.to_owned()) {
            return;
        }
        self.add(folder);
        let real = folder.canonicalize().unwrap_or_default();
        // A link such as `current` may stand for the installation.
        for folder in [folder, &real] {
            self.installation(folder).into_iter().for_each(|it| self.add(it));
        }
        let is_system = is_system(&real);
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let is_link = entry.file_type().is_ok_and(|it| it.is_symlink());
            if is_link || !is_system {
                self.program(&entry.path(), is_link);
            }
        }
    }

    /// Only what can be run is followed, so that a link in a stranger's project opens no key.
    fn program(&mut self, file: &Path, is_link: bool) {
        let Some(real) = file.canonicalize().ok().filter(|it| !is_system(it) && is_executable(it))
        else {
            return;
        };
        if is_link {
            self.add(file);
            self.with_its_own(&real);
        }
        for started in started_by(&real, self.layout.home().unwrap_or(Path::new(""))) {
            self.with_its_own(&started);
            started.canonicalize().iter().for_each(|it| self.with_its_own(it));
        }
    }

    /// Takes in a program that is not on `PATH`, with the packages or the installation around it.
    fn with_its_own(&mut self, program: &Path) {
        self.add(program);
        let packages = program.ancestors().filter(|it| it.ends_with("node_modules")).last();
        packages.into_iter().for_each(|it| self.add(it));
        let folder = program.parent().filter(|it| it.ends_with("bin") && !is_system(it));
        folder.into_iter().for_each(|it| self.folder(it));
    }

    /// The installation that a folder of programs belongs to. A project or a tool's settings can
    /// have a `bin` too, and are none.
    fn installation<'p>(&self, folder: &'p Path) -> Option<&'p Path> {
        let parent = folder.parent()?;
        let has = |name: &str| parent.join(name).exists();
        let has_libraries = ["lib", "lib64", "libexec"].into_iter().any(has) && !has(".git");
        let is_part = folder.ends_with("shims")
            || folder.ends_with("node_modules/.bin")
            || folder.ends_with("bin") && has_libraries;
        is_part.then_some(parent)
    }
}

/// A script's interpreter, and what it hands its arguments to if it is a wrapper.
fn started_by(script: &Path, home: &Path) -> Vec<PathBuf> {
    let mut head = Vec::new();
    let _ = std::fs::File::open(script).and_then(|it| it.take(SCRIPT_HEAD).read_to_end(&mut head));
    let text = String::from_utf8_lossy(head.strip_prefix(b"#!").unwrap_or_default());
    let hands_over = |line: &&str| ["exec ", "$@", "$*"].iter().any(|it| line.contains(it));
    let lines = text.lines().take(1).chain(text.lines().filter(hands_over));
    lines.flat_map(|line| named_programs(line, home)).collect()
}
