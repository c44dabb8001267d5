//! Text that a flag names by its file.

use std::io::Read;
use std::path::Path;

use omh_app::Error;

/// Far above what any command accepts, so that an endless file is cut and then refused.
const LIMIT: u64 = 1 << 20;

/// A file, or with `-` what is piped in. A terminal is never waited on.
pub(crate) fn read(dir: &Path, file: &Path) -> Result<String, Error> {
    let text = match file.to_str() {
        Some("-") if std::io::IsTerminal::is_terminal(&std::io::stdin()) => {
            Err(std::io::Error::other("nothing is piped in"))
        }
        Some("-") => std::io::read_to_string(std::io::stdin().take(LIMIT)),
        _ => std::fs::File::open(dir.join(file))
            .and_then(|it| std::io::read_to_string(it.take(LIMIT))),
    };
    text.map_err(|error| {
        Error::usage(format!("{}: {error}.", file.display()), "Name a UTF-8 text file.")
    })
}
