//! Git's NUL-separated formats. Paths stay bytes until they leave the crate.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use omh_core::{Entry, Sha};

/// A path and what it is to hold.
pub(crate) type Placement = (PathBuf, Option<Entry>);

/// A path that differs between two trees.
#[derive(Clone, Debug)]
pub(crate) struct Delta {
    pub(crate) path: PathBuf,
    pub(crate) old: Option<Entry>,
    pub(crate) new: Option<Entry>,
}

impl Delta {
    pub(crate) fn applied(&self) -> Placement {
        (self.path.clone(), self.new.clone())
    }

    pub(crate) fn undone(&self) -> Placement {
        (self.path.clone(), self.old.clone())
    }
}

pub(crate) fn fields(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}

pub(crate) fn path(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

pub(crate) fn paths(bytes: &[u8]) -> Vec<PathBuf> {
    fields(bytes).map(path).collect()
}

pub(crate) fn bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

pub(crate) fn lossy(path: impl AsRef<Path>) -> String {
    path.as_ref().to_string_lossy().into()
}

pub(crate) fn joined(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<u8> {
    paths.into_iter().flat_map(|path| [bytes(path.as_ref()), b"\0"].concat()).collect()
}

/// A pathspec in which no character is special.
pub(crate) fn literal(path: &str) -> String {
    format!(":(literal){path}")
}

/// `path` on one line, in the quoting that git reads where it has no `-z`.
pub(crate) fn quoted(path: &Path) -> String {
    let escape = |&byte: &u8| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"\n", bytes(path).iter().map(escape).collect::<String>())
}

fn entry(mode: &str, object: &str) -> Option<Entry> {
    let mode = u32::from_str_radix(mode, 8).ok().filter(|mode| *mode != 0)?;
    Some(Entry { mode, object: Sha::new(object) })
}

/// The output of `ls-tree -z`, or of `ls-files --stage -z`.
pub(crate) fn entries(listing: &[u8]) -> Vec<(PathBuf, Entry)> {
    let parse = |field: &[u8]| {
        let tab = field.iter().position(|byte| *byte == b'\t')?;
        let mut words = std::str::from_utf8(&field[..tab]).ok()?.split(' ');
        let (mode, object) = (words.next()?, words.find(|word| word.len() >= 40)?);
        Some((path(&field[tab + 1..]), entry(mode, object)?))
    };
    fields(listing).filter_map(parse).collect()
}

/// The output of a diff with `--raw -z --no-renames`.
pub(crate) fn deltas(raw: &[u8]) -> Vec<Delta> {
    let parse = |[head, name]: &[&[u8]; 2]| {
        let head = std::str::from_utf8(head).ok()?.trim_start_matches(['\n', ':']);
        let [old_mode, new_mode, old, new, ..] = head.split(' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        Some(Delta { path: path(name), old: entry(old_mode, old), new: entry(new_mode, new) })
    };
    fields(raw).collect::<Vec<_>>().as_chunks().0.iter().filter_map(parse).collect()
}

/// The input of `update-index -z --index-info`. `zero` is the null object name.
pub(crate) fn index_info(placements: &[Placement], zero: &str) -> Vec<u8> {
    let mut info = Vec::new();
    for (path, entry) in placements {
        let (mode, object) = entry.as_ref().map_or((0, zero), |e| (e.mode, e.object.as_str()));
        info.extend(format!("{mode:o} {object}\t").bytes());
        info.extend(joined([path]));
    }
    info
}
