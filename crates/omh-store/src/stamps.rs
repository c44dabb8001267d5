//! Telling that a file or a folder has changed, without reading it.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

/// On the coarsest file system, two changes within this long can get the same time.
const COARSE_TICK: Duration = Duration::from_secs(2);
const FINE_TICK: Duration = Duration::from_millis(50);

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
    let tick = if it.ctime_nsec() == 0 { COARSE_TICK } else { FINE_TICK };
    let changed = Duration::new(it.ctime().try_into().ok()?, it.ctime_nsec().try_into().ok()?);
    (changed + tick < now.duration_since(SystemTime::UNIX_EPOCH).ok()?).then(|| stamp(it))
}

/// The same for a folder, whose stamp can be trusted at once after omh has added to it.
pub fn settled_folder_stamp(it: &Metadata, now: SystemTime) -> Option<u64> {
    let age = now.duration_since(it.modified().ok()?).ok()?;
    (age > COARSE_TICK).then(|| stamp(it))
}

/// Sets a folder's time back, so that any further change gives it another. Readers then need not
/// list it again and again.
#[cfg(feature = "log")]
pub(crate) fn settle(folder: &std::path::Path) {
    // Without this omh is slower, and no less right.
    let _ = std::fs::File::open(folder)
        .and_then(|it| it.set_modified(SystemTime::now() - 2 * COARSE_TICK));
}
