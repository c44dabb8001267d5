//! Git's objects, read and written in this process, since starting git costs more than the work.

use std::cell::{Cell, OnceCell};
use std::collections::BTreeSet;
use std::fs::File;
use std::time::SystemTime;

use gix::config::tree::Core;
use gix::hash::{Kind as Hash, oid};
use gix::objs::{CommitRefIter, Data, Find, FindExt, FindHeader, Kind, TagRefIter, Write};
use gix::{ObjectId, odb};
use omh_core::Sha;

use crate::config::Config;
use crate::{Error, Repository, Result};

/// The outcome of work on a [`Store`].
pub(crate) type Stored<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// The objects of a repository, open for one piece of work, so that a `git gc` leaves none stale.
pub(crate) struct Store<'a> {
    pub(crate) hash: Hash,
    repository: &'a Repository,
    config: &'a Config,
    objects: OnceCell<odb::Handle>,
    /// The last object that was looked for in vain.
    missing: Cell<Option<ObjectId>>,
}

impl Repository {
    /// Does `work`, which starts again if a partial clone must first fetch an object.
    pub(crate) async fn with_store<T>(
        &self,
        mut work: impl FnMut(&Store<'_>) -> Stored<T>,
    ) -> Result<T> {
        let (config, mut fetched) = (&self.config().await?, BTreeSet::new());
        loop {
            let missing = {
                let (objects, missing) = Default::default();
                let store = Store { hash: self.hash(), repository: self, config, objects, missing };
                match (work(&store), store.missing.get()) {
                    (Ok(done), _) => return Ok(done),
                    (Err(_), Some(missing)) => missing,
                    (Err(error), None) => {
                        let foreign = |error| Error::Objects(format!("{error:#}"));
                        return Err(error.downcast().map_or_else(foreign, |own| *own));
                    }
                }
            };
            if !fetched.insert(missing) {
                return Err(Error::Objects(format!("the repository has no object {missing}")));
            }
            self.git(["cat-file", "-e", &missing.to_string()]).answer().await?;
        }
    }

    pub(crate) fn hash(&self) -> Hash {
        if self.sha256 { Hash::Sha256 } else { Hash::Sha1 }
    }
}

impl Store<'_> {
    fn objects(&self) -> gix::Result<&odb::Handle> {
        if let Some(open) = self.objects.get() {
            return Ok(open);
        }
        let current_dir = Some(self.repository.top.clone());
        let options = odb::store::init::Options { current_dir, ..Default::default() };
        let dir = self.repository.objects();
        let open = odb::at_opts(dir, self.hash, None, options).map_err(gix::Error::from_error)?;
        Ok(self.objects.get_or_init(|| open))
    }

    fn loose(&self) -> Stored<odb::loose::Store> {
        let mut options = odb::loose::Options::default();
        if let Some(shared) = self.config.get("core.sharedrepository") {
            options.shared_repository_permissions =
                Core::SHARED_REPOSITORY.try_into_shared_repository(Some(shared))?;
        }
        Ok(odb::loose::Store::at_opts(self.repository.objects(), self.hash, options))
    }

    pub(crate) fn read(&self, object: &Sha) -> Stored<Vec<u8>> {
        Ok(self.find(&id(object)?, &mut Vec::new())?.data.to_vec())
    }

    pub(crate) fn size(&self, object: &Sha) -> Stored<usize> {
        match self.objects()?.try_header(&id(object)?)? {
            Some(header) => Ok(header.size.try_into()?),
            None => Ok(self.read(object)?.len()),
        }
    }

    /// The tree that `name` is, or that its commit has.
    pub(crate) fn tree_of(&self, name: &Sha) -> Stored<ObjectId> {
        let (mut id, mut buffer) = (id(name)?, Vec::new());
        loop {
            let Data { kind, data, .. } = self.find(&id, &mut buffer)?;
            match kind {
                Kind::Tree => return Ok(id),
                Kind::Commit => return Ok(CommitRefIter::from_bytes(data, self.hash).tree_id()?),
                Kind::Tag => id = TagRefIter::from_bytes(data, self.hash).target_id()?,
                Kind::Blob => return Err(format!("{name} is a file, not a commit").into()),
            }
        }
    }

    pub(crate) fn write(&self, kind: Kind, bytes: &[u8]) -> Stored<ObjectId> {
        let id = gix::objs::compute_hash(self.hash, kind, bytes)?;
        let loose = self.loose()?;
        let file = loose.object_path(&id);
        // A new time keeps `git gc` from it. A power cut can leave an object's file empty.
        let is_there = file.metadata().is_ok_and(|meta| meta.len() > 0)
            && File::open(&file).and_then(|it| it.set_modified(SystemTime::now())).is_ok();
        if !is_there {
            // `git gc` removes an empty folder of objects, even one that was made just now.
            let write = || loose.write_buf_with_known_id(kind, bytes, id);
            write().or_else(|_| write()).or_else(|_| write())?;
            if self.config.get("core.fsync").is_some() || self.config.is_on("core.fsyncobjectfiles")
            {
                File::open(&file)?.sync_all()?;
            }
        }
        Ok(id)
    }
}

impl Find for Store<'_> {
    fn try_find<'a>(&self, id: &oid, buffer: &'a mut Vec<u8>) -> gix::Result<Option<Data<'a>>> {
        // Git knows the empty tree without storing it.
        if id.is_empty_tree() {
            return Ok(Some(Data { kind: Kind::Tree, object_hash: self.hash, data: &[] }));
        }
        let found = match id.kind() == self.hash {
            true => self.objects()?.try_find(id, buffer)?,
            false => None,
        };
        self.missing.set(found.is_none().then(|| id.to_owned()));
        Ok(found)
    }
}

pub(crate) fn id(name: &Sha) -> Stored<ObjectId> {
    let id = ObjectId::from_hex(name.as_str().as_bytes());
    Ok(id.map_err(|_| format!("{:?} is not an object's full name", name.as_str()))?)
}

pub(crate) fn sha(id: &oid) -> Sha {
    Sha::new(id.to_string())
}
