//! The patch that a judge or a person reads.

use omh_core::Sha;

use crate::call::{Answer, Call};
use crate::mirror::mirror;
use crate::slot::private_git;
use crate::{FOLDER, Repository, Result, disk, wire};

const LIMIT: usize = 4 << 20;

/// One file of a patch.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ChangedFile {
    /// Its path.
    pub path: String,
    /// Its earlier path, if that was another.
    pub renamed_from: Option<String>,
    /// How many lines were added and removed, unless it is binary.
    pub lines: Option<(u64, u64)>,
}

impl Repository {
    /// The patch from `base` to `candidate`, without `.omh`, cut at 4 MiB with the cut marked.
    ///
    /// No setting and no attribute has a say in it, so only a file's content makes it binary.
    pub async fn diff(&self, base: &Sha, candidate: &Sha) -> Result<String> {
        let (patch, is_cut) = self.patch(base, candidate, &[]).await?;
        let mark = "[… the diff is longer than 4 MiB, and the rest is left out …]\n";
        Ok(patch + if is_cut { mark } else { "" })
    }

    /// The first 4 MiB of that patch for `paths` alone, or with none for all, and whether it has more.
    pub async fn patch(
        &self,
        base: &Sha,
        candidate: &Sha,
        paths: &[&str],
    ) -> Result<(String, bool)> {
        let answer = self.diff_tree(&["-p"], [base, candidate], paths, LIMIT as u64 + 1).await?;
        if answer.stdout.len() <= LIMIT {
            return Ok((String::from_utf8_lossy(&answer.bytes()?).into(), false));
        }
        let head = String::from_utf8_lossy(&answer.stdout);
        Ok((head.rsplit_once('\n').map_or(String::new(), |(lines, _)| format!("{lines}\n")), true))
    }

    /// Every file of that patch, however long it is.
    pub async fn changed_files(&self, base: &Sha, candidate: &Sha) -> Result<Vec<ChangedFile>> {
        let listing =
            self.diff_tree(&["-r", "--numstat", "-z"], [base, candidate], &[], u64::MAX).await?;
        let listing = String::from_utf8_lossy(&listing.bytes()?).into_owned();
        let (mut fields, mut files) = (listing.split('\0'), Vec::new());
        while let Some(&[added, removed, path]) =
            fields.next().map(|it| it.splitn(3, '\t').collect::<Vec<_>>()).as_deref()
        {
            // A renamed file has both of its names in fields of their own.
            let renamed_from =
                path.is_empty().then(|| fields.next().unwrap_or_default().to_owned());
            let path = if path.is_empty() { fields.next().unwrap_or_default() } else { path };
            let lines = added.parse().ok().zip(removed.parse().ok());
            files.push(ChangedFile { path: path.into(), renamed_from, lines });
        }
        Ok(files)
    }

    async fn diff_tree(
        &self,
        options: &[&str],
        commits: [&Sha; 2],
        paths: &[&str],
        limit: u64,
    ) -> Result<Answer> {
        let dir = disk::scratch_in(&std::env::temp_dir())?;
        mirror(dir.path(), &private_git::skeleton(self, "refs/heads/main", ""))?;
        let call = Call::new(&self.git, dir.path())
            .env("GIT_DIR", dir.path())
            .env("GIT_OBJECT_DIRECTORY", self.objects())
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_ATTR_NOSYSTEM", "1")
            .set("core.attributesFile", "/dev/null")
            .set("core.quotePath", "false")
            .args(["diff-tree", "-M", "--no-color", "--no-ext-diff", "--no-textconv"])
            .args(options)
            .args(["--ignore-submodules=none", "--end-of-options"])
            .args(commits.map(Sha::as_str))
            .args(["--", &format!(":(exclude){FOLDER}")])
            .args(paths.iter().map(|it| wire::literal(it)))
            // A folder may have taken the place of one of those files.
            .args(paths.iter().map(|it| format!(":(exclude,literal){it}/")));
        call.limit(limit).answer().await
    }
}
