//! Using a package as a new user does, far from the checkout.

use std::path::Path;
use std::process::Command;

use crate::Result;
use crate::scratch::{Scratch, output};

const TEST: &str = r"printf 'def test_sum():\n    assert 1 + 1 == 2\n' >test_sum.py";

/// Installs `package` in a temporary folder, and has it run the demo and check a branch.
pub(super) fn install_and_use(package: &Path, tools: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (script, binary) = match package.extension().and_then(|it| it.to_str()) {
        Some("whl") => (r#""$2/pip" install --no-index --prefix . "$1""#, "bin/omh"),
        Some("tgz") => (r#"npm install --global --offline --prefix . "$1""#, "bin/omh"),
        _ => (r#"tar -xzf "$1" --strip-components 1"#, "omh"),
    };
    output(
        Command::new("sh").args(["-ec", script, "sh"]).args([package, tools]).current_dir(&folder),
    )?;

    let place = Scratch::bare(0, &folder.path().join(binary))?;
    place.omh(&["demo"])?;
    place.sh(&format!(
        "{TEST}; git add .; git commit -qm test; git switch -qc work; echo >>test_sum.py"
    ))?;
    place.omh(&["check", "--no-run"])?;
    place.sh("rm test_sum.py")?;
    match place.command().args(["check", "--no-run"]).output()?.status.code() {
        Some(1) => Ok(()),
        code => Err(format!("`omh check` gave {code:?} for a deleted test").into()),
    }
}
