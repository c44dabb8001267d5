//! A job's command line, made ready beforehand for a process that must not allocate.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::ffi::{CString, OsStr, OsString, c_char};
use std::io;
use std::path::PathBuf;

/// What to run.
pub(crate) struct Command {
    /// The program's path, and then its arguments.
    pub(crate) words: Vec<OsString>,
    pub(crate) dir: PathBuf,
    /// The whole environment.
    pub(crate) env: BTreeMap<OsString, OsString>,
}

/// A [`Command`] as the system takes it.
pub(super) struct Image {
    /// They start with the shell, which runs a script that names no interpreter.
    words: Strings,
    env: Strings,
    dir: CString,
}

impl Image {
    pub(super) fn of(Command { words, dir, env }: &Command) -> io::Result<Self> {
        let words = [OsStr::new("/bin/sh")].into_iter().chain(words.iter().map(AsRef::as_ref));
        let env = env.iter().map(|(name, value)| [&**name, value].join(OsStr::new("=")));
        let dir = CString::new(dir.as_os_str().as_encoded_bytes())?;
        Ok(Self { words: Strings::of(words)?, env: Strings::of(env)?, dir })
    }

    /// Makes this process the program, and returns only if that fails.
    pub(super) fn exec(&self) -> io::Error {
        let (with_shell, env) = (self.words.pointers.as_ptr(), self.env.pointers.as_ptr());
        // SAFETY: each list ends in a null, which comes after the shell at the earliest.
        unsafe {
            let own = with_shell.add(1);
            if libc::chdir(self.dir.as_ptr()) == 0 {
                libc::execve(*own, own, env);
            }
            if io::Error::last_os_error().raw_os_error() == Some(libc::ENOEXEC) {
                libc::execve(*with_shell, with_shell, env);
            }
        }
        io::Error::last_os_error()
    }
}

struct Strings {
    pointers: Vec<*const c_char>,
    _owned: Vec<CString>,
}

// SAFETY: the pointers lead only into `_owned`, which goes along and never changes.
unsafe impl Send for Strings {}

impl Strings {
    fn of(texts: impl Iterator<Item = impl AsRef<OsStr>>) -> io::Result<Self> {
        let owned = texts.map(|it| CString::new(it.as_ref().as_encoded_bytes()));
        let owned = owned.collect::<Result<Vec<_>, _>>()?;
        let pointers = owned.iter().map(|it| it.as_ptr()).chain([std::ptr::null()]).collect();
        Ok(Self { pointers, _owned: owned })
    }
}
