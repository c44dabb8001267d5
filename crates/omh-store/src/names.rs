//! Names that are passed over, or not followed.

use std::path::Path;

/// How the name of a half-written file starts. Under `.omh/`, git ignores such files.
pub const TEMPORARY: &str = ".omh-tmp";

/// Whether an editor or a file manager left a file of this name about.
pub fn is_litter(name: &str) -> bool {
    name == ".DS_Store"
        || name.starts_with(".#")
        || [".swp", ".swo", "~"].iter().any(|end| name.ends_with(end))
}

/// The first symbolic link on the way from `top` to `file`, which is named from there with `/`.
pub fn first_link<'a>(top: &Path, file: &'a str) -> Option<&'a str> {
    let ends = file.match_indices('/').map(|(end, _)| end).chain([file.len()]);
    ends.map(|end| &file[..end]).find(|it| !it.is_empty() && top.join(it).is_symlink())
}
