//! The patch that a judge reads.

use omh_core::Sha;

use crate::call::Call;
use crate::mirror::mirror;
use crate::slot::private_git;
use crate::{FOLDER, Repository, Result, disk};

const LIMIT: usize = 4 << 20;

impl Repository {
    /// The patch from `base` to `candidate`, without `.omh`, cut at 4 MiB with the cut marked.
    ///
    /// No setting and no attribute has a say in it, so only a file's content makes it binary.
    pub async fn diff(&self, base: &Sha, candidate: &Sha) -> Result<String> {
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
            .args(["diff-tree", "-p", "-M", "--no-color", "--no-ext-diff", "--no-textconv"])
            .args(["--ignore-submodules=none", base.as_str(), candidate.as_str()])
            .args(["--", &format!(":(exclude){FOLDER}")]);
        let answer = call.limit(LIMIT as u64 + 1).answer().await?;
        if answer.stdout.len() <= LIMIT {
            return Ok(String::from_utf8_lossy(&answer.bytes()?).into());
        }
        let head = String::from_utf8_lossy(&answer.stdout);
        let head = head.rsplit_once('\n').map_or("", |(whole_lines, _)| whole_lines);
        Ok(format!("{head}\n[… the diff is longer than 4 MiB, and the rest is left out …]\n"))
    }
}
