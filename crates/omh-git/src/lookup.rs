//! Reading refs: with gix where they are files, and through git for reftable or whatever gix
//! cannot make out.

use gix::refs::Target;
use gix::refs::file::{ReferenceExt, Store};
use omh_core::Sha;

use crate::store::sha;
use crate::{Repository, Result};

impl Repository {
    /// What the ref with this full name leads to.
    pub(crate) async fn resolve(&self, name: &str) -> Result<Option<Sha>> {
        let in_files = |refs: Store| {
            // In git's order, so that a ref is not missed while it is being packed.
            let found = match refs.try_find_loose(name).ok()? {
                Some(loose) => Some(loose.into()),
                None => refs.try_find(name).ok()?,
            };
            let Some(mut found) = found else { return Some(None) };
            Some(Some(sha(&found.follow_to_object_packed(&refs, None).ok()?)))
        };
        match self.ref_files().and_then(in_files) {
            Some(found) => Ok(found),
            None => self.revision(name).await,
        }
    }

    /// What git makes of an expression such as `COMMIT^`.
    pub(crate) async fn revision(&self, name: &str) -> Result<Option<Sha>> {
        Ok(self.git(["rev-parse", "-q", "--verify", name]).optional().await?.map(Sha::new))
    }

    /// The full name of the ref that `HEAD` stands for, unless it is detached.
    pub(crate) async fn head_name(&self) -> Result<Option<String>> {
        let in_files = |refs: Store| {
            let name = refs.find_loose("HEAD").ok()?.target.try_name()?.to_owned();
            let next = refs.try_find_loose(name.as_ref()).ok()?;
            let is_last = next.is_none_or(|it| matches!(it.target, Target::Object(_)));
            is_last.then(|| name.to_string())
        };
        match self.ref_files().and_then(in_files) {
            Some(name) => Ok(Some(name)),
            None => self.git(["symbolic-ref", "-q", "HEAD"]).optional().await,
        }
    }

    /// Each ref under the folder `prefix`, as its object and its name. Symbolic ones may be left out.
    pub(crate) async fn refs_under(&self, prefix: &str) -> Result<Vec<(Sha, Vec<u8>)>> {
        let in_files = |refs: Store| {
            let mut found = Vec::new();
            for one in refs.iter().ok()?.prefixed(prefix.try_into().ok()?).ok()? {
                let one = one.ok()?;
                found.extend(one.target.try_id().map(|it| (sha(it), one.name.as_bstr().to_vec())));
            }
            Some(found)
        };
        if let Some(found) = self.ref_files().and_then(in_files) {
            return Ok(found);
        }
        let lines =
            self.git(["for-each-ref", "--format=%(objectname) %(refname)", prefix]).run().await?;
        let pairs =
            lines.split(|it| *it == b'\n').filter_map(|it| it.split_at_checked(self.zero().len()));
        Ok(pairs
            .map(|(id, name)| (Sha::new(String::from_utf8_lossy(id)), name.trim_ascii().into()))
            .collect())
    }

    /// The tags, as the lines of a `packed-refs` file.
    pub(crate) async fn tags(&self) -> Result<Vec<u8>> {
        let tags = self.refs_under("refs/tags/").await?.into_iter();
        Ok(tags
            .flat_map(|(id, name)| [id.as_str().as_bytes(), b" ", &name, b"\n"].concat())
            .collect())
    }

    pub(crate) fn has_reftable(&self) -> bool {
        self.common_dir.join("reftable").exists()
    }

    fn ref_files(&self) -> Option<Store> {
        let (own, common) = (self.git_dir.clone(), self.common_dir.clone());
        let usable = !self.has_reftable() && own.join("HEAD").is_file();
        usable.then(|| match own == common {
            true => Store::at(own, self.hash()),
            false => Store::for_linked_worktree(own, common, self.hash()),
        })
    }
}
