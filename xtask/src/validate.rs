//! `cargo xtask validate`.

use std::path::Path;
use std::process::ExitCode;

use omh_validator::{Arguments, Validator};

use crate::{Result, repository};

pub(crate) fn run(arguments: Arguments) -> Result<ExitCode> {
    // Recorded output of test runners keeps its terminal colours.
    let validator = Validator::new().allow("**/fixtures/runners", "control-character")?;
    // CI annotations need paths that are relative to the repository.
    let project = repository().strip_prefix(std::env::current_dir()?).unwrap_or(repository());
    Ok(arguments.run(validator, &Path::new(".").join(project), &mut std::io::stdout()))
}
