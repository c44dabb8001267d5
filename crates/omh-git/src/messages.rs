//! Messages between clones: commits under `refs/omh/` on a remote, which no clone fetches unasked.

use omh_core::Sha;

use crate::refs::{KEPT, named};
use crate::{Files, Remote, Result};

const BODY: &str = ".omh/message.json";
const LARGEST_BODY: usize = 64 << 20;

impl Remote {
    /// Pushes `body` as the message `name`, and `commits` with it. Unless it `replaces`, this fails
    /// where there is such a message already.
    pub async fn post(
        &self,
        name: &str,
        body: &[u8],
        commits: &[Sha],
        replaces: bool,
    ) -> Result<Sha> {
        let repository = &self.repository;
        let mut parents = vec![repository.empty_commit().await?];
        for commit in commits {
            parents.extend((!parents.contains(commit)).then(|| commit.clone()));
        }
        let files = Files::from([(BODY.into(), repository.write(body).await?)]);
        let message = repository.commit_files(&parents, [&Files::new(), &files], name).await?;
        self.push_large_files(&message).await?;
        let force = if replaces { "+" } else { "" };
        self.send(&[format!("{force}{message}:{}", named(KEPT, name)?)]).await?;
        Ok(message)
    }

    /// The commit of the message `name`, if there is one. It is fetched, with what it brings along.
    pub async fn find_message(&self, name: &str) -> Result<Option<Sha>> {
        self.tip_at(self.url(), &named(KEPT, name)?).await
    }

    /// The body of the message `name`, whose commit is `message`.
    pub async fn read_message(&self, name: &str, message: &Sha) -> Result<Vec<u8>> {
        let repository = &self.repository;
        if !message.as_str().bytes().all(|it| it.is_ascii_hexdigit()) {
            return Err(self.error(format!("{name} is said to be at something that is no commit")));
        }
        if repository.revision(&format!("{message}^{{commit}}")).await?.is_none() {
            self.fetch(self.url(), &named(KEPT, name)?).await?;
        }
        let files = repository.files_at(message, &[BODY.into()]).await?;
        let objects: Vec<_> = files.into_iter().map(|it| it.1.object).collect();
        match repository.read_starts(&objects, LARGEST_BODY).await?.pop() {
            Some((body, size)) if size <= LARGEST_BODY => Ok(body),
            _ => Err(self.error(format!("its {name} is no message of at most 64 MiB"))),
        }
    }

    /// Brings the Git LFS files of `commit` here, if it has any.
    pub async fn fetch_large_files(&self, commit: &Sha) -> Result<()> {
        let repository = &self.repository;
        let paths = repository.files_named(commit, &[".gitattributes"]).await?;
        let files = repository.files_at(commit, &paths).await?;
        let objects: Vec<_> = files.into_iter().map(|it| it.1.object).collect();
        if String::from_utf8_lossy(&repository.read(&objects).await?.concat())
            .contains("filter=lfs")
            && repository.git.find("git-lfs").is_some()
        {
            self.run(&["lfs", "fetch", "--", self.name(), commit.as_str()]).await?;
        }
        Ok(())
    }

    /// The names of the messages that start with `prefix`.
    pub async fn messages(&self, prefix: &str) -> Result<Vec<String>> {
        let listing =
            self.run(&["ls-remote", "--", self.url(), &format!("{KEPT}{prefix}*")]).await?;
        let names = listing.iter().filter_map(|line| line.split_once('\t')?.1.strip_prefix(KEPT));
        Ok(names.map(Into::into).collect())
    }

    /// Deletes those of the messages `names` that are there.
    pub async fn delete_messages(&self, names: &[String]) -> Result<()> {
        for some in names.chunks(200) {
            let refspecs = some.iter().map(|it| Ok(format!(":{}", named(KEPT, it)?)));
            self.send(&refspecs.collect::<Result<Vec<_>>>()?).await?;
        }
        Ok(())
    }
}
