//! Ways back to the checkout's code that cannot be closed, and so are faults.

use std::path::{Path, PathBuf};

use omh_core::Fault;
use serde_json::Value;

use super::slot::Slot;
use crate::detect::{Ecosystem, Survey};
use crate::files;

/// Refuses an environment of the user's that holds the project in a form which the import hook
/// cannot turn to the slot, unless the set-up has installed the project again in `own`.
pub(super) fn check_installs(slot: &Slot<'_>, users: &Path, own: &[PathBuf]) -> Result<(), Fault> {
    let own: Vec<_> = own.iter().flat_map(files::children).collect();
    for info in files::site_packages(users).iter().flat_map(files::children) {
        let Some(name) = distribution(&info) else { continue };
        let origin: Value =
            serde_json::from_str(&files::text(info.join("direct_url.json"))).unwrap_or_default();
        let source = origin["url"].as_str().and_then(|url| url.strip_prefix("file://"));
        let source = source.map(percent_encoding::percent_decode_str);
        let source =
            source.and_then(|it| slot.host.in_checkout(it.decode_utf8_lossy().as_ref().as_ref()));
        let Some(source) = source.filter(|inside| slot.tree.join(inside).is_dir()) else {
            continue;
        };
        if own.iter().any(|other| distribution(other) == Some(name)) {
            continue;
        }
        let how = if origin["dir_info"]["editable"] != true {
            "as a copy"
        } else if !can_redirect(&info) {
            "through an import hook that omh cannot redirect"
        } else {
            continue;
        };
        return Err(Fault::new(
            format!(
                "{name} is installed in {} {how}, so checks would test your checkout and not \
                 the agent's work",
                users.display()
            ),
            format!(
                "Put `pip install -e {}` in the manifest's `setup` (`uv pip` where there is no \
                 pip). It installs into omh's own environment and leaves yours as it is.",
                Path::new(".").join(source).components().as_path().display()
            ),
        ));
    }
    Ok(())
}

fn distribution(info: &Path) -> Option<&str> {
    files::name(info).strip_suffix(".dist-info")?.split('-').next()
}

/// Whether an editable install is made only of plain paths and hooks that `omh_slot.py` knows.
fn can_redirect(info: &Path) -> bool {
    let record = files::text(info.join("RECORD"));
    let mut top =
        record.lines().filter_map(|it| it.split(',').next()).filter(|it| !it.contains('/'));
    top.all(|name| {
        let text = files::text(info.with_file_name(name));
        if name.ends_with(".py") {
            name.starts_with("__editable__") || text.contains("RedirectingFinder")
        } else {
            // The strict mode of setuptools builds a folder of links in the checkout.
            !text.contains("/__editable__.")
        }
    })
}

/// Refuses a `node_modules` whose links lead to the checkout's own packages.
pub(super) fn check_node_links(slot: &Slot<'_>, survey: &Survey) -> Result<(), Fault> {
    let dirs = survey.of(Ecosystem::Node).map(|project| project.dir.join("node_modules"));
    let packages = dirs.flat_map(files::children).flat_map(|path| {
        if files::name(&path).starts_with('@') { files::children(path) } else { vec![path] }
    });
    for link in packages.filter(|path| path.is_symlink()) {
        let target = files::real(&link);
        let Ok(inside) = target.strip_prefix(&slot.host.checkout) else { continue };
        if !target.starts_with(&slot.tree) && inside.iter().all(|part| part != "node_modules") {
            return Err(Fault::new(
                format!(
                    "{} leads to {}, so checks would test your checkout and not the agent's work",
                    link.strip_prefix(&slot.tree).unwrap_or(&link).display(),
                    target.display()
                ),
                "Install the dependencies with `setup` in the manifest, in place of linking or \
                 copying node_modules, and name local packages by relative paths.",
            ));
        }
    }
    Ok(())
}
