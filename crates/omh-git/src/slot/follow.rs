//! Bringing a tree that nothing has touched to another commit, by their difference alone.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use gix::index::entry::{Flags, Mode, Stat};
use gix::index::write::{Extensions, Options};
use omh_core::{Entry, Sha};

use super::Slot;
use crate::attributes::ATTRIBUTES;
use crate::config::Config;
use crate::mirror::overwrite;
use crate::store::{Stored, id};
use crate::turn::Turn;
use crate::wire::{self, Delta};
use crate::{Result, disk, trees};

impl Slot {
    /// Brings a tree that is exactly `held` to `files`, and says whether that was enough.
    pub(super) async fn follow(
        &self,
        config: &Config,
        held: &Sha,
        files: &Sha,
        turn: &Turn,
    ) -> Result<bool> {
        let deltas = self.repository.deltas(held, files).await?;
        // Such rules have a say in files that do not differ.
        if deltas.iter().any(|it| it.path.ends_with(".gitignore") || it.path.ends_with(ATTRIBUTES))
        {
            return Ok(false);
        }
        match self.repository.read_plain(config, &self.tree, &deltas).await? {
            Some(texts) => Ok(self.write_files(&deltas, texts).is_ok()),
            None => self.check_out(config, files, "-m", turn).await.map(|()| true),
        }
    }

    /// Does what git would to the tree and the index, where each of `deltas` leaves a plain text.
    fn write_files(&self, deltas: &[Delta], texts: Vec<Vec<u8>>) -> Stored<()> {
        let mut index = self.repository.open_index(&self.index_file())?;
        let paths: BTreeSet<_> = deltas.iter().map(|it| wire::bytes(&it.path)).collect();
        index.remove_entries(|_, path, _| paths.contains(&**path));
        let entries = deltas.iter().filter_map(|it| Some((&it.path, it.new.as_ref()?)));
        for ((path, entry), text) in entries.zip(texts) {
            let mode = Mode::from(gix::objs::tree::EntryMode::from(trees::kind(path, entry)?));
            let (stat, object) = (self.write_file(path, entry, &text)?, id(&entry.object)?);
            let name = wire::bytes(path).into();
            index.dangerously_push_entry(stat, object, Flags::empty(), mode, name);
        }
        index.sort_entries();
        let mut bytes = Vec::new();
        index.write_to(&mut bytes, Options { extensions: Extensions::None, skip_hash: false })?;
        // A crash may tear it, since nothing trusts it until the reset has ended.
        Ok(overwrite(&self.index_file(), &bytes)?)
    }

    fn write_file(&self, path: &Path, entry: &Entry, text: &[u8]) -> Stored<Stat> {
        let rights = if entry.mode == Entry::FILE { 0o666 } else { 0o777 };
        let place = disk::make_room(&self.tree, path)?;
        let mut file = File::options().write(true).create_new(true).mode(rights).open(place)?;
        file.write_all(text)?;
        Ok(Stat::from_fs(&gix::index::fs::Metadata::from_file(&file)?)?)
    }
}
