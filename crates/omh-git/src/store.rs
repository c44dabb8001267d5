//! Git's objects, read and written in this process, since starting git costs more than the work.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::fs::File;
use std::time::SystemTime;

use gix::config::tree::Core;
use gix::hash::{Kind as Hash, oid};
use gix::objs::{CommitRefIter, Data, Find, FindExt, Kind, TagRefIter, Write};
use gix::{ObjectId, odb};
use omh_core::Sha;

use crate::config::Config;
use crate::{Error, Repository, Result};

/// The outcome of work on a [`Store`].
pub(crate) type Stored<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// The objects of a repository, open for one piece of work, so that a `git gc` leaves none stale.
pub(crate) struct Store {
    pub(crate) hash: Hash,
    objects: odb::Handle,
    loose: odb::loose::Store,
    /// Whether the user has git flush new objects to the disk.
    flushes: bool,
    /// The last object that was looked for in vain.
    missing: Cell<Option<ObjectId>>,
}

impl Repository {
    /// Does `work` on another thread. It starts again if a partial clone must fetch an object.
    pub(crate) async fn with_store<T: Send + 'static>(
        &self,
        mut work: impl FnMut(&Store) -> Stored<T> + Send + 'static,
    ) -> Result<T> {
        let mut fetched = BTreeSet::new();
        loop {
            let (repository, config) = (self.clone(), self.config().await?);
            let attempt = tokio::task::spawn_blocking(move || {
                let outcome = match Store::open(&repository, &config) {
                    Ok(store) => work(&store).map_err(|error| (error, store.missing.get())),
                    Err(error) => Err((error, None)),
                };
                (work, outcome)
            });
            let outcome;
            (work, outcome) = attempt.await.map_err(|error| Error::Objects(error.to_string()))?;
            match outcome {
                Ok(done) => return Ok(done),
                Err((_, Some(missing))) if fetched.insert(missing) => {
                    self.git(["cat-file", "-e", &missing.to_string()]).answer().await?;
                }
                Err((_, Some(missing))) => {
                    return Err(Error::Objects(format!("the repository has no object {missing}")));
                }
                Err((error, None)) => {
                    return Err(error
                        .downcast()
                        .map_or_else(|error| Error::Objects(format!("{error:#}")), |own| *own));
                }
            }
        }
    }

    pub(crate) fn hash(&self) -> Hash {
        if self.sha256 { Hash::Sha256 } else { Hash::Sha1 }
    }
}

impl Store {
    fn open(repository: &Repository, config: &Config) -> Stored<Self> {
        let (dir, hash) = (repository.common_dir.join("objects"), repository.hash());
        let mut options = odb::loose::Options::default();
        if let Some(shared) = config.get("core.sharedrepository") {
            options.shared_repository_permissions =
                Core::SHARED_REPOSITORY.try_into_shared_repository(Some(shared))?;
        }
        let current_dir = Some(repository.top.clone());
        let reading = odb::store::init::Options { current_dir, ..Default::default() };
        Ok(Self {
            hash,
            objects: odb::at_opts(&dir, hash, None, reading)?,
            loose: odb::loose::Store::at_opts(dir, hash, options),
            flushes: config.get("core.fsync").is_some() || config.is_on("core.fsyncobjectfiles"),
            missing: Cell::new(None),
        })
    }

    pub(crate) fn read(&self, object: &Sha) -> Stored<Vec<u8>> {
        Ok(self.find(&id(object)?, &mut Vec::new())?.data.to_vec())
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
        let file = self.loose.object_path(&id);
        // A new time keeps `git gc` from it. A power cut can leave an object's file empty.
        let is_there = file.metadata().is_ok_and(|meta| meta.len() > 0)
            && File::open(&file).and_then(|it| it.set_modified(SystemTime::now())).is_ok();
        if !is_there {
            self.loose.write_buf_with_known_id(kind, bytes, id)?;
            if self.flushes {
                File::open(&file)?.sync_all()?;
            }
        }
        Ok(id)
    }
}

impl Find for Store {
    fn try_find<'a>(&self, id: &oid, buffer: &'a mut Vec<u8>) -> gix::Result<Option<Data<'a>>> {
        // Git knows the empty tree without storing it.
        if id.is_empty_tree() {
            return Ok(Some(Data { kind: Kind::Tree, object_hash: self.hash, data: &[] }));
        }
        let found = match id.kind() == self.hash {
            true => self.objects.try_find(id, buffer)?,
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
