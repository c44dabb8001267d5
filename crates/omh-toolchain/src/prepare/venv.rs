//! A slot's own virtual environment, laid over the user's.
//!
//! It sees the user's packages and has the same programs, but what is installed into it stays in
//! the slot. Without it, `pip install -e .` in a slot would turn the user's environment to the slot.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use omh_core::Fault;

use super::error::At;
use super::slot::Slot;
use super::stamp::hex;
use crate::files;

const ALIASES: [&str; 3] = [".venv", "venv", "env"];

pub(super) fn dir(slot: &Slot<'_>) -> PathBuf {
    slot.scratch.join("venv")
}

/// Makes the environment anew. Children can write there, so nothing that was there is trusted.
pub(super) fn create(slot: &Slot<'_>, users: &Path, hook: &str) -> Result<(), Fault> {
    let own = dir(slot);
    let build = || {
        files::remove(&own)?;
        fs::create_dir_all(own.join("bin"))?;
        fs::write(own.join("pyvenv.cfg"), files::bytes(&users.join("pyvenv.cfg"))?)?;
        for program in files::children(users.join("bin")).iter().filter(|it| it.is_file()) {
            copy_program(program, &own)?;
        }
        for packages in files::site_packages(users) {
            let dir = own.join(packages.strip_prefix(users).unwrap_or(Path::new("lib")));
            let digits = hex(packages.as_os_str().as_encoded_bytes());
            fs::create_dir_all(&dir)?;
            fs::write(dir.join("omh_slot.py"), hook)?;
            // Files like this are read in order of name, and what the slot installs comes first.
            fs::write(
                dir.join("zzz_omh_slot.pth"),
                format!(
                    "import os, site, omh_slot; \
                     site.addsitedir(os.fsdecode(bytes.fromhex('{digits}'))); omh_slot.redirect()\n"
                ),
            )?;
        }
        symlink("lib", own.join("lib64"))
    };
    build().at(&own)
}

/// A Python script names its interpreter, so it gets a launcher; anything else is linked.
fn copy_program(program: &Path, own: &Path) -> io::Result<()> {
    let copy = own.join("bin").join(program.file_name().unwrap_or_default());
    let quoted = |path: &Path| {
        let quoted = shlex::bytes::try_quote(path.as_os_str().as_encoded_bytes());
        quoted.map(|bytes| bytes.into_owned()).map_err(io::Error::other)
    };
    if files::name(program) == "activate" {
        let rest = b"\nexport PATH=\"$VIRTUAL_ENV/bin:$PATH\"\ndeactivate() { :; }\n";
        return fs::write(copy, [b"export VIRTUAL_ENV=", &quoted(own)?[..], rest].concat());
    }
    if files::name(program).to_lowercase().starts_with("activate") {
        return Ok(());
    }
    let mut head = Vec::new();
    File::open(program)?.take(4096).read_to_end(&mut head)?;
    let head = String::from_utf8_lossy(&head);
    // Where the path is long or has spaces, the interpreter is named on the second line.
    let mut naming =
        head.lines().take(2).filter(|it| it.starts_with("#!") || it.starts_with("'''"));
    if !head.starts_with("#!") || !naming.any(|line| line.contains("python")) {
        return symlink(program, copy);
    }
    let (python, script) = (quoted(&own.join("bin/python"))?, quoted(program)?);
    fs::write(&copy, [b"#!/bin/sh\nexec ", &python[..], b" ", &script, b" \"$@\"\n"].concat())?;
    fs::set_permissions(copy, fs::Permissions::from_mode(0o755))
}

/// Lets a command such as `.venv/bin/pytest` work in the slot as it does in the checkout.
pub(super) fn add_alias(slot: &Slot<'_>, users: &Path) -> Result<(), Fault> {
    let name = ALIASES.iter().find(|name| files::real(&slot.host.checkout.join(name)) == users);
    let alias = name.map(|name| slot.tree.join(name)).filter(|it| it.symlink_metadata().is_err());
    let Some(alias) = alias else { return Ok(()) };
    fs::create_dir(&alias).and_then(|()| fs::write(alias.join(".gitignore"), "*\n")).at(&alias)?;
    let link = |part| symlink(dir(slot).join(part), alias.join(part)).at(&alias);
    ["bin", "lib", "lib64", "pyvenv.cfg"].into_iter().try_for_each(link)
}

pub(super) fn is_alias(slot: &Slot<'_>, path: &Path) -> bool {
    path.join("bin").read_link().is_ok_and(|target| target == dir(slot).join("bin"))
}

/// Clears the way for a set-up command that makes a real environment.
pub(super) fn remove_alias(slot: &Slot<'_>) -> Result<(), Fault> {
    let aliases = ALIASES.iter().map(|name| slot.tree.join(name));
    aliases.filter(|it| is_alias(slot, it)).try_for_each(|it| files::remove(&it).at(&it))
}
