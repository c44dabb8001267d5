//! Reading the address of a repository or an issue.

use std::str::FromStr;

use omh_core::{Fault, ForgeKind};

/// Where a repository is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Address {
    /// `http` or `https`. There is none over ssh, where the host may be an alias.
    pub(crate) scheme: Option<String>,
    /// With its port, unless that is ssh's.
    pub(crate) host: String,
    pub(crate) path: String,
}

impl Address {
    pub(crate) fn parse(url: &str) -> Option<Self> {
        let (scheme, authority, path) = match url.split_once("://") {
            Some((scheme, rest)) => {
                rest.split_once('/').map(|it| (scheme.to_lowercase(), it.0, it.1))?
            }
            None => url
                .split_once(':')
                .filter(|it| !it.0.contains('/'))
                .map(|it| ("ssh".into(), it.0, it.1))?,
        };
        let (host, scheme) =
            (authority.rsplit('@').next()?, Some(scheme).filter(|it| it.starts_with("http")));
        let host = if scheme.is_some() { host } else { host.split(':').next()? };
        let path = path.trim_matches('/').trim_end_matches(".git");
        (!host.is_empty() && !host.starts_with('-') && path.contains('/')).then(|| Self {
            scheme,
            host: host.to_lowercase(),
            path: path.into(),
        })
    }

    /// The host without its port.
    pub(crate) fn name(&self) -> &str {
        self.host.rsplit_once(':').map_or(&self.host, |it| it.0)
    }

    /// The kind of forge, where the host's name tells. Another site may have any word in its own.
    pub(crate) fn kind(&self) -> Option<ForgeKind> {
        match (self.name(), self.name().split('.').next()?) {
            ("github.com", _) => Some(ForgeKind::GitHub),
            (name, _) if name.ends_with(".ghe.com") => Some(ForgeKind::GitHub),
            (_, "gitlab") => Some(ForgeKind::GitLab),
            ("codeberg.org", _) | (_, "gitea" | "forgejo") => Some(ForgeKind::Gitea),
            _ => None,
        }
    }

    /// The address of the forge's pages, and the repository's path there.
    pub(crate) fn split(&self, kind: ForgeKind) -> (String, String) {
        let parts: Vec<_> = self.path.split('/').collect();
        // Only GitLab has groups within groups, and the others may be served below a folder.
        let (folder, path) =
            parts.split_at(if kind == ForgeKind::GitLab { 0 } else { parts.len() - 2 });
        let folder: String = folder.iter().map(|it| format!("/{it}")).collect();
        (
            format!("{}://{}{folder}", self.scheme.as_deref().unwrap_or("https"), self.host),
            path.join("/"),
        )
    }
}

/// An issue, as a person names it: by its number, or by the address of its page.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IssueRef {
    /// Its number.
    pub number: u64,
    pub(crate) repository: Option<Address>,
}

impl FromStr for IssueRef {
    type Err = Fault;

    fn from_str(text: &str) -> Result<Self, Fault> {
        let in_url = || {
            let url = text.trim().split(['#', '?']).next()?.trim_end_matches('/');
            let (rest, number) = url.rsplit_once('/')?;
            let repository = rest.strip_suffix("/issues").or(rest.strip_suffix("/work_items"))?;
            Some(Self {
                number: number.parse().ok()?,
                repository: Some(Address::parse(repository.trim_end_matches("/-"))?),
            })
        };
        let bare = text
            .trim()
            .trim_start_matches('#')
            .parse()
            .ok()
            .map(|number| Self { number, repository: None });
        bare.or_else(in_url).ok_or_else(|| {
            Fault::new(
                format!("`{text}` is not an issue."),
                "Give its number, or the address of its page.",
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_gives_its_forge_site_and_path() {
        for (url, wanted) in [
            ("git@github.com:pat/shop.git", "github https://github.com pat/shop"),
            ("https://pat:secret@GitHub.com/pat/shop/", "github https://github.com pat/shop"),
            (
                "ssh://git@gitlab.example.com:2222/a/b/shop.git",
                "gitlab https://gitlab.example.com a/b/shop",
            ),
            (
                "http://gitea.home:3000/git/pat/shop.git",
                "gitea http://gitea.home:3000/git pat/shop",
            ),
        ] {
            let address = Address::parse(url).unwrap();
            let (kind, (site, path)) =
                (address.kind().unwrap(), address.split(address.kind().unwrap()));
            assert_eq!(format!("{kind} {site} {path}"), wanted);
        }
        assert_eq!(Address::parse("https://github.example.com/a/b").unwrap().kind(), None);
        assert_eq!(
            ["../a/b", "/a/b.git", "file:///a/b", "-x:a/b"].map(Address::parse),
            [const { None }; 4]
        );
    }

    #[test]
    fn an_issue_is_a_number_or_a_page() {
        let read = |text: &str| {
            text.parse::<IssueRef>().ok().map(|it| (it.number, it.repository.map(|it| it.path)))
        };
        assert_eq!([read("7"), read(" #7")], [Some((7, None)), Some((7, None))]);
        assert_eq!(
            read("https://github.com/a/b/issues/7#issuecomment-1"),
            Some((7, Some("a/b".into())))
        );
        assert_eq!(read("https://gitlab.com/a/b/c/-/issues/7/"), Some((7, Some("a/b/c".into()))));
        assert_eq!([read("https://github.com/a/b/pull/7"), read("seven")], [None, None]);
    }
}
