//! Which Python environment a slot uses, and the hook that makes it import the slot's code.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use omh_core::Fault;

use super::error::At;
use super::listing::Listing;
use super::slot::Slot;
use super::stamp::hex;
use super::{leaks, venv};
use crate::detect::{Ecosystem, Survey};
use crate::files;

pub(super) enum Python {
    /// The tree has no Python, or is the checkout itself.
    Untouched,
    /// Whatever is on `PATH`, which is no virtual environment.
    Ambient,
    /// The set-up makes a `.venv` in the tree.
    Managed,
    /// The slot's own environment lies over this one of the user's.
    Borrowed(PathBuf),
}

impl Python {
    pub(super) fn prepare(
        slot: &Slot<'_>,
        survey: &Survey,
        listing: &Listing,
    ) -> Result<Self, Fault> {
        let mut projects = survey.of(Ecosystem::Python).peekable();
        if slot.is_checkout() || (projects.peek().is_none() && !listing.has_extension("py")) {
            return Ok(Self::Untouched);
        }
        // A command of the user's may install a locked project in some other way, or not at all.
        let setup = slot.request.setup.as_deref();
        let mut words = setup.unwrap_or_default().split(|c: char| !c.is_alphanumeric());
        let installs: Vec<_> = projects.filter_map(|it| it.install.as_ref()).collect();
        let locked = installs.iter().any(|it| it.program != "python3");
        let managed = (!installs.is_empty() && setup.is_none())
            || (locked && setup.is_none_or(|it| !it.trim().is_empty() && !it.contains("pip")))
            || words.any(|word| word == "poetry")
            || setup.is_some_and(|it| it.contains("uv sync") || it.contains("uv venv"));
        let python = match slot.host.venv() {
            _ if managed => Self::Managed,
            Some(venv) => Self::Borrowed(venv),
            None => Self::Ambient,
        };
        write_hook(slot)?;
        if managed {
            link_managers(slot)?;
        }
        Ok(python)
    }

    pub(super) fn is_managed(&self) -> bool {
        matches!(self, Self::Managed)
    }

    pub(super) fn replaces_users_venv(&self) -> bool {
        matches!(self, Self::Managed | Self::Borrowed(_))
    }

    pub(super) fn borrowed(&self) -> Option<&Path> {
        match self {
            Self::Borrowed(venv) => Some(venv),
            _ => None,
        }
    }

    /// The folder that goes first on `PYTHONPATH`.
    pub(super) fn hook(&self, slot: &Slot<'_>) -> Option<PathBuf> {
        (!matches!(self, Self::Untouched)).then(|| hook_dir(slot))
    }

    /// The folder that stands in on `PATH` for the user's environment.
    pub(super) fn bin(&self, slot: &Slot<'_>) -> Option<PathBuf> {
        match self {
            Self::Managed => Some(slot.state.join("bin")),
            Self::Borrowed(_) => Some(venv::dir(slot).join("bin")),
            _ => None,
        }
    }

    /// The environment that is activated in the slot.
    pub(super) fn venv(&self, slot: &Slot<'_>) -> Option<PathBuf> {
        let own = slot.tree.join(".venv");
        let has_own = files::is_venv(&own) && !venv::is_alias(slot, &own);
        self.borrowed().map(|_| if has_own { own } else { venv::dir(slot) })
    }

    /// Where packages that were installed over the user's environment lie.
    pub(super) fn site_packages(&self, slot: &Slot<'_>) -> Vec<PathBuf> {
        self.borrowed().map(|_| files::site_packages(&venv::dir(slot))).unwrap_or_default()
    }

    /// Forgets whatever was installed over the user's environment.
    pub(super) fn renew(&self, slot: &Slot<'_>) -> Result<(), Fault> {
        self.borrowed().map_or(Ok(()), |users| venv::create(slot, users, &hook_source(slot)))
    }

    /// What is left to do once the set-up has run.
    pub(super) fn finish(&self, slot: &Slot<'_>) -> Result<(), Fault> {
        match self.borrowed() {
            Some(users) if !files::is_venv(&slot.tree.join(".venv")) => {
                leaks::check_installs(slot, users, &self.site_packages(slot))?;
                venv::add_alias(slot, users)
            }
            _ => Ok(()),
        }
    }
}

fn hook_dir(slot: &Slot<'_>) -> PathBuf {
    slot.state.join("python")
}

fn hook_source(slot: &Slot<'_>) -> String {
    let literal = |path: &Path| format!("\"{}\"", hex(path.as_os_str().as_encoded_bytes()));
    let venv = slot.host.venv();
    let kept = [&slot.tree, &slot.state, &slot.scratch].into_iter().chain(&venv);
    include_str!("omh_slot.py")
        .replace("\"@checkout\"", &literal(&slot.host.checkout))
        .replace("\"@tree\"", &literal(&slot.tree))
        .replace("\"@kept\"", &kept.map(|path| literal(path)).collect::<Vec<_>>().join(", "))
}

fn write_hook(slot: &Slot<'_>) -> Result<(), Fault> {
    let dir = hook_dir(slot);
    fs::create_dir_all(&dir).at(&dir)?;
    let start = "import omh_slot\n\nomh_slot.start(__file__)\n";
    for (name, text) in [("omh_slot.py", hook_source(slot).as_str()), ("sitecustomize.py", start)] {
        if files::text(dir.join(name)) != text {
            fs::write(dir.join(name), text).at(&dir)?;
        }
    }
    Ok(())
}

/// The user's environment leaves `PATH`, but may be where uv, Poetry or Python itself is installed.
fn link_managers(slot: &Slot<'_>) -> Result<(), Fault> {
    let dir = slot.state.join("bin");
    files::remove(&dir).and_then(|()| fs::create_dir(&dir)).at(&dir)?;
    for name in ["uv", "uvx", "poetry", "python3"] {
        let in_venv = || Some(slot.host.venv()?.join("bin").join(name)).filter(|it| it.is_file());
        if let Some(program) = slot.host.program(name).or_else(in_venv) {
            symlink(program, dir.join(name)).at(&dir)?;
        }
    }
    Ok(())
}
