//! What the layers that watch files must agree on: when one has changed, and which are litter.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

/// How the name of a half-written file starts. Under `.omh/`, git ignores such files.
pub const TEMPORARY: &str = ".omh-tmp";

/// A number that changes whenever the file or folder does. It holds the change time, which no tool
/// can set back as it can the modification time.
pub fn stamp(it: &Metadata) -> u64 {
    let times = [it.mtime(), it.mtime_nsec(), it.ctime(), it.ctime_nsec()].map(i64::cast_unsigned);
    let parts = times.into_iter().chain([it.len(), it.ino()]);
    parts.fold(0, |sum, part| (sum ^ part).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29))
}

/// The stamp, unless the file was so fresh at `now` that a second write could leave its times as
/// they are. Take `now` before the metadata.
pub fn settled_stamp(it: &Metadata, now: SystemTime) -> Option<u64> {
    let tick = Duration::from_millis(if it.ctime_nsec() == 0 { 2000 } else { 50 });
    let changed = Duration::new(it.ctime().try_into().ok()?, it.ctime_nsec().try_into().ok()?);
    (changed + tick < now.duration_since(SystemTime::UNIX_EPOCH).ok()?).then(|| stamp(it))
}

/// Whether an editor or a file manager left a file of this name about.
pub fn is_litter(name: &str) -> bool {
    name == ".DS_Store"
        || name.starts_with(".#")
        || [".swp", ".swo", "~"].iter().any(|end| name.ends_with(end))
}
