//! The helper inside the sandbox. What it writes to a job's home it writes with the job's rights,
//! so a link that an earlier job has left in a cache leads it nowhere.
#![allow(unsafe_code)]

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, IoSlice, Write};
use std::mem::MaybeUninit;
use std::net::TcpListener;
use std::os::fd::{AsFd, FromRawFd};
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags};

use super::protocol::{MAX_LISTENERS, Report, Start, decode, encode};
use crate::folders::children;
use crate::home::Content;

/// `reports` is the number of the descriptor that leads to the caller.
pub(super) fn run(reports: &str) -> io::Result<()> {
    // SAFETY: the keeper has left that descriptor open for this process alone.
    let mut reports =
        unsafe { UnixStream::from_raw_fd(reports.parse().map_err(io::Error::other)?) };
    // Unbuffered, since the job's own input follows.
    let start: Start = decode(&mut File::from(io::stdin().as_fd().try_clone_to_owned()?))?;
    let report = match enter(&start, &reports) {
        Ok(()) => Report::Unstarted(command(&start).exec().raw_os_error().unwrap_or(libc::EINVAL)),
        Err(error) => Report::Broken(error.to_string()),
    };
    reports.write_all(&encode(&report)?)
}

pub(super) fn command(start: &Start) -> Command {
    let mut command = Command::new(&start.program);
    command.args(&start.args).current_dir(&start.dir).env_clear().envs(&start.env.0);
    command
}

fn enter(start: &Start, reports: &UnixStream) -> io::Result<()> {
    // The job inherits none of the descriptors that omh was started with.
    for open in children("/dev/fd".as_ref()) {
        if let Some(number @ 3..) = open.file_name().and_then(|it| it.to_str()?.parse().ok()) {
            // SAFETY: the call takes no pointer.
            unsafe { libc::fcntl(number, libc::F_SETFD, libc::FD_CLOEXEC) };
        }
    }
    #[cfg(target_os = "linux")]
    {
        start.landlock.as_deref().map(crate::confine::landlock::restrict).transpose()?;
        crate::confine::seccomp::refuse_bypasses()?;
    }
    furnish(start)?;

    let bind = |at| {
        TcpListener::bind(at).map_err(|it| io::Error::other(format!("cannot show {at}: {it}")))
    };
    let listeners =
        start.listeners.iter().take(MAX_LISTENERS).map(bind).collect::<io::Result<Vec<_>>>()?;
    let listeners: Vec<_> = listeners.iter().map(AsFd::as_fd).collect();
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(MAX_LISTENERS))];
    let mut extra = SendAncillaryBuffer::new(&mut space);
    if !listeners.is_empty() {
        extra.push(SendAncillaryMessage::ScmRights(&listeners));
    }
    let message = encode(&Report::Entered)?;
    rustix::net::sendmsg(reports, &[IoSlice::new(&message)], &mut extra, SendFlags::empty())?;
    Ok(())
}

fn furnish(start: &Start) -> io::Result<()> {
    let mut linked: Vec<&Path> = Vec::new();
    for (name, content) in &start.entries {
        // That would be made in the user's own folder.
        if linked.iter().any(|it| name.starts_with(it)) {
            continue;
        }
        let path = start.home.join(name);
        let made =
            fs::create_dir_all(path.parent().unwrap_or(&path)).and_then(|()| make(&path, content));
        match (made, content) {
            (Err(error), Content::File(_)) if error.kind() == ErrorKind::StorageFull => {
                return Err(error);
            }
            (_, Content::Link(target)) if path.read_link().is_ok_and(|it| it == *target) => {
                linked.push(name)
            }
            // Something is there already, or a job has spoilt its own cache.
            _ => {}
        }
    }
    Ok(())
}

fn make(path: &Path, content: &Content) -> io::Result<()> {
    match content {
        Content::Folder => fs::create_dir(path),
        Content::File(bytes) => {
            OpenOptions::new().write(true).create_new(true).mode(0o600).open(path)?.write_all(bytes)
        }
        Content::Cache(folder) => fs::create_dir_all(folder).and_then(|()| symlink(folder, path)),
        Content::Installation(target) if path.read_link().is_ok_and(|it| it == *target) => Ok(()),
        Content::Installation(target) => {
            let _ = fs::remove_dir_all(path);
            symlink(target, path)
        }
        Content::Link(target) if path.symlink_metadata().is_ok_and(|it| it.is_dir()) => {
            for child in children(target) {
                let _ =
                    make(&path.join(child.file_name().unwrap_or_default()), &Content::Link(child));
            }
            Ok(())
        }
        Content::Link(target) => target.metadata().and_then(|_| symlink(target, path)),
    }
}
