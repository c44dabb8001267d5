//! Installs the harness in a project, and upgrades it.

pub(crate) mod instructions;
mod license;
mod options;
pub(crate) mod pages;
pub(crate) mod profile;

use omh_core::{Check, CheckSetting, FORMAT, Manifest, Profile};

pub use self::options::SetUp;
use crate::layout::{IGNORE, IGNORE_ALL, MANIFEST};
use crate::markdown::refuse_unsafe;
use crate::{Error, Project, settings};
use omh_store::normalized;

/// What set-up did beyond `.omh/`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Written {
    /// The files outside `.omh/` that it created or changed, from the top of the project.
    pub outside: Vec<String>,
    /// A new software project's test command.
    pub checks: Vec<String>,
}

/// Refuses what [`Project::set_up`] would refuse in any folder, without touching one.
#[doc(hidden)]
pub fn check_set_up(set_up: &SetUp) -> Result<(), Error> {
    let SetUp { manifest, about, holder, .. } = set_up;
    license::find(manifest.license.as_deref())?;
    settings::check_change(&Manifest::default(), manifest)?;
    refuse_unsafe("the description", about.as_deref().unwrap_or_default())?;
    refuse_unsafe("the copyright holder's name", if set_up.new_project { holder } else { "" })
}

impl Project {
    /// Writes what is missing of the harness, and overwrites nothing.
    ///
    /// The manifest comes last, so a set-up that was cut short is simply made again. Once there is
    /// a manifest, its settings count, and the project's own documents are left to its people.
    pub fn set_up(&self, set_up: &SetUp) -> Result<Written, Error> {
        let stored = self.manifest_text()?.as_deref().map(settings::from_manifest).transpose()?;
        check_set_up(set_up)?;
        let is_first = stored.is_none();
        let (mut plan, mut written) = (set_up.clone(), Written::default());
        plan.manifest = stored.unwrap_or(plan.manifest);
        let is_local = plan.ignore_settings || plan.manifest.local == Some(true);
        let documents = if is_first { self.settle(&mut plan, &mut written)? } else { Vec::new() };
        let blocks = if plan.touch_instructions && !is_local {
            instructions::with_block(&self.root)?
        } else {
            Vec::new()
        };

        for (file, text) in pages::generated(is_local).into_iter().chain(pages::editable(&plan)) {
            let ignores_all =
                file == IGNORE && self.root.text(file)?.is_some_and(|it| it == IGNORE_ALL);
            if !self.root.holds(file) || ignores_all && !is_local {
                self.root.write(file, text)?;
            }
        }
        for (file, text) in documents {
            if self.root.path(file).is_err() {
                continue;
            }
            if !self.root.holds(file) {
                self.root.write(file, &text)?;
            }
            // An interrupted set-up may have written it already.
            if self.root.text(file).is_ok_and(|it| it == Some(text)) {
                written.outside.push(file.to_owned());
            }
        }
        for (file, bytes) in blocks {
            if let Some(bytes) = &bytes {
                self.root.write(file, bytes)?;
            }
            if bytes.is_some() || is_first {
                written.outside.push(file.to_owned());
            }
        }
        if is_first {
            self.root.write(MANIFEST, pages::manifest(&plan))?;
        }
        Ok(written)
    }

    /// Completes the settings of a first set-up, and gives the documents that go outside `.omh/`.
    fn settle(&self, plan: &mut SetUp, written: &mut Written) -> Result<profile::Files, Error> {
        let asked = plan.manifest.profile;
        plan.manifest.format = Some(FORMAT);
        plan.manifest.profile = asked.or(plan.charter.profile);
        let license = license::find(plan.manifest.license.as_deref())?;
        if let Some(id) = &mut plan.manifest.license {
            license.id.clone_into(id);
        }
        let folder = self.dir().file_name().unwrap_or_default().to_string_lossy();
        let name = plan.manifest.name.clone().unwrap_or_else(|| folder.into_owned());
        let kind = plan.manifest.profile.unwrap_or_default();
        if plan.ignore_settings || plan.manifest.local == Some(true) {
            return Ok(Vec::new());
        }
        if !plan.new_project {
            let is_asked = asked.is_some_and(|it| it != Profile::Software);
            return Ok(if is_asked { profile::documents(kind, plan) } else { Vec::new() });
        }
        if kind == Profile::Software {
            written.checks = vec![profile::TEST_COMMAND.to_owned()];
            if plan.manifest.checks.is_none() {
                plan.manifest.checks = Some(vec![CheckSetting(Check::new(profile::TEST_COMMAND))]);
                plan.checks.clone_from(&written.checks);
            }
        }
        let mut files = profile::documents(kind, plan);
        files.extend(profile::basics(kind, &name, plan));
        let holder = if plan.holder.trim().is_empty() { &name } else { &plan.holder };
        files.push(("LICENSE", license.text(plan.year, holder)));
        Ok(files)
    }

    /// Brings the manifest to this format, regenerates the pages that an older omh generated,
    /// restores missing ones, and records that in the manifest. It gives the files that it changed.
    pub fn upgrade(&self) -> Result<Vec<String>, Error> {
        let mut stale = Vec::new();
        for (file, text) in pages::generated(self.manifest()?.local == Some(true)) {
            if self.root.text(file)?.is_none_or(|it| pages::is_outdated(&normalized(&it))) {
                stale.push((file, text));
            }
        }
        let mut files: Vec<_> = stale.iter().map(|(file, _)| (*file).to_owned()).collect();
        if !files.is_empty() {
            // Recorded first: if the pages are not written after all, the next call writes them.
            let migration = format!("omh {} regenerated {}", crate::VERSION, files.join(", "));
            self.update_settings(|manifest| {
                if manifest.migrations.last() != Some(&migration) {
                    manifest.migrations.push(migration);
                }
            })?;
        }
        stale.into_iter().try_for_each(|(file, text)| self.root.write(file, text))?;
        // It made git merge the queue, which is on no branch of the user's any more.
        let attributes = ".omh/.gitattributes";
        if self.root.text(attributes)?.is_some_and(|it| pages::is_outdated(&normalized(&it))) {
            let path = self.root.path(attributes)?;
            std::fs::remove_file(&path).map_err(Error::io(&path))?;
            files.push(attributes.into());
        }
        let is_raised = self.update_settings(|it| it.format = it.format.and(Some(FORMAT)))?;
        files.extend((is_raised || !files.is_empty()).then(|| MANIFEST.into()));
        Ok(files)
    }
}
