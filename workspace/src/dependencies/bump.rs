//! Raises the versions of profiles, and carries along all that imports them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use package::verdict::next_version;
use package::{PackageName, Release, ReleaseId, Version};
use tosca::diff::Impact;
use tosca::gather::Scope;

use super::compare::version_of;
use super::edits::{Edits, TextFile};
use super::implementing;
use super::references::{self, Reference};
use super::versions::Releases;
use crate::sources::walk;
use crate::{Error, Result, Source, Status, Workspace};

#[derive(Debug, serde::Serialize)]
pub struct Raise {
    pub name: PackageName,
    pub from: Version,
    pub to: Version,
    pub reason: String,
}

#[derive(Default)]
pub struct Bump {
    pub raised: Vec<Raise>,
    /// Packages whose imports change, and which keep their versions.
    pub carried: Vec<ReleaseId>,
    pub edits: Edits,
}

/// By the release that they name.
type References = HashMap<Option<ReleaseId>, Vec<Reference>>;

struct Package<'w> {
    source: &'w Source,
    id: ReleaseId,
    folder: &'w Path,
    /// Those that its entry leads to.
    files: BTreeSet<PathBuf>,
}

impl Package<'_> {
    /// This tells two copies of one release apart.
    fn entry(&self) -> PathBuf {
        self.folder.join(&self.source.unit.entry)
    }
}

impl Workspace {
    /// Raises the packages at `given`, which are canonical, and looks for their importers in the
    /// folders `within`. The workspace has both as its subjects. Its mode is
    /// [`Link`](crate::Mode::Link), and `registry` has no local packages.
    pub fn plan_bump(
        &self,
        given: &[PathBuf],
        within: &[PathBuf],
        version: Option<&Version>,
        registry: &Self,
    ) -> Result<Bump> {
        let (packages, mut releases) = (self.versioned_packages()?, Releases::new(registry));
        let references = self.references_within(within, &packages)?;
        let (mut bump, mut settled) = (Bump::default(), BTreeSet::new());
        let newest = newest_at(given, &packages)?;
        match version {
            Some(_) => releases.list_ahead(newest.iter().map(|package| &package.id.name))?,
            None => releases.fetch_baselines(newest.iter().map(|package| package.source))?,
        }
        for package in newest {
            let raise = match version {
                Some(version) => Some((version.clone(), "as asked".to_owned())),
                None => self.called_for(package, false, &mut releases)?,
            };
            if let Some(raise) = raise.filter(|(to, _)| *to != package.id.version) {
                self.raise(package, raise, &references, &mut releases, &mut bump)?;
                settled.insert(package.entry());
            }
        }
        // A release never changes, so a published package whose import changes needs a version too.
        let owners = Owners::new(&packages);
        loop {
            let owning = bump.edits.paths().flat_map(|file| owners.of(file));
            let changed = Vec::from_iter(owning.filter(|package| settled.insert(package.entry())));
            if changed.is_empty() {
                return Ok(bump);
            }
            releases.fetch_baselines(changed.iter().map(|package| package.source))?;
            for package in changed {
                match self.called_for(package, true, &mut releases)? {
                    Some(raise) => {
                        self.raise(package, raise, &references, &mut releases, &mut bump)?
                    }
                    None => bump.carried.push(package.id.clone()),
                }
            }
        }
    }

    fn versioned_packages(&self) -> Result<Vec<Package<'_>>> {
        let mut packages = Vec::new();
        for source in self.sources.subjects().iter().chain(self.sources.included()?) {
            let id = source
                .name()
                .zip(source.version())
                .and_then(|(name, it)| ReleaseId::new(name, it).ok());
            if let Some((id, folder)) = id.zip(references::folder_of(source).ok()) {
                let files = references::files_of(source, &self.sources.limits.language)?;
                packages.push(Package { source, id, folder, files });
            }
        }
        Ok(packages)
    }

    fn references_within(&self, folders: &[PathBuf], packages: &[Package]) -> Result<References> {
        let mut files: BTreeSet<PathBuf> =
            packages.iter().flat_map(|it| it.files.clone()).collect();
        for folder in folders.iter().filter(|folder| folder.is_dir()) {
            let found = walk(folder, "").filter_map(Result::ok);
            files.extend(
                found
                    .filter(|(name, _)| tosca::path::is_yaml(name))
                    .map(|(_, file)| file)
                    .filter(|file| !file.is_symlink()),
            );
        }
        let mut all = References::new();
        for file in &files {
            for reference in references::in_file(file, &self.sources.limits.language)? {
                all.entry(reference.id()).or_default().push(reference);
            }
        }
        Ok(all)
    }

    /// The version that `package` needs, and why. `None` if the one that it has will do.
    fn called_for(
        &self,
        package: &Package,
        is_edited: bool,
        releases: &mut Releases,
    ) -> Result<Option<(Version, String)>> {
        let comparison = self.compare_with_release(package.source, releases)?;
        if let Some(error) = comparison.error {
            return Err(error.about(&package.id));
        }
        let (Some(old), own) = (comparison.old, &package.id.version) else { return Ok(None) };
        let is_published = old.key() == own.key();
        let reason = match comparison.impact {
            _ if !is_published && comparison.impact < Some(Impact::Compatible) => return Ok(None),
            Some(impact) => format!("a {} change since {old}", impact.name()),
            None if is_edited => "it is published, and an import changes".to_owned(),
            None if self.differs_from_release(package, releases)? => {
                format!("its files differ from {old}")
            }
            None => return Ok(None),
        };
        let mut next: Version = next_version(&old, comparison.impact).parse()?;
        let published = releases.published(&package.id.name, &None)?;
        while published.iter().any(|entry| entry.version.key() == next.key()) {
            next = next.next_fix().parse()?;
        }
        Ok((next > *own && (is_published || !own.is_prerelease())).then_some((next, reason)))
    }

    /// Whether a release of `package`, its split bundle included, is published with another digest.
    fn differs_from_release(&self, package: &Package, releases: &mut Releases) -> Result<bool> {
        let built = self.build(package.source).map_err(|error| error.about(&package.id))?;
        for release in &built.releases {
            if is_as_published(release, releases)? == Some(false) {
                return Ok(true);
            }
        }
        let is_undeclared =
            |it: &Arc<Release>| it.manifest.processor.as_deref() == Some(Self::UNDECLARED);
        if !built.releases.iter().skip(1).any(is_undeclared) {
            return Ok(false);
        }
        // Its implementations are for one of the processors that have a bundle, so one must match.
        let mut verdicts = Vec::new();
        for processor in self.published_processors(std::slice::from_ref(&package.id))? {
            match self.build_for(package.source, processor) {
                Err(error) if error.status == Status::Faults => {}
                built => {
                    for bundle in built?.releases.iter().skip(1) {
                        verdicts.extend(is_as_published(bundle, releases)?);
                    }
                }
            }
        }
        Ok(!verdicts.is_empty() && !verdicts.contains(&true))
    }

    fn raise(
        &self,
        package: &Package,
        (to, reason): (Version, String),
        references: &References,
        releases: &mut Releases,
        bump: &mut Bump,
    ) -> Result {
        let Package { id, source, .. } = package;
        if to < id.version {
            return Err(Error::input(format!("{id} is past {to} already")).hint(
                "name only the profiles that are to have this version; nothing was changed",
            ));
        }
        if releases.published(&id.name, &None)?.iter().any(|entry| entry.version.key() == to.key())
        {
            return Err(Error::input(format!("{}:{to} is published already", id.name))
                .hint("choose another version; nothing was changed"));
        }
        set_version(package, &to, &mut bump.edits)?;
        for reference in references.get(&Some(id.clone())).into_iter().flatten() {
            // Such a file was written for the published contract, if there is one.
            match reference
                .is_implemented()
                .then(|| releases.program(id, &None))
                .transpose()?
                .flatten()
            {
                Some(old) => implementing::move_to(
                    reference,
                    (&old, &self.load(&source.unit)?),
                    &to,
                    &mut bump.edits,
                )?,
                None => reference.move_to(&to, &mut bump.edits),
            }
        }
        bump.raised.push(Raise { name: id.name.clone(), from: id.version.clone(), to, reason });
        Ok(())
    }
}

/// `None` if that version is not published.
fn is_as_published(release: &Release, releases: &mut Releases) -> Result<Option<bool>> {
    let id = release.id();
    let own = releases.published(&id.name, &None)?.iter().find(|it| it.version == id.version);
    Ok(own.map(|entry| release.is_same_as(entry.digest)))
}

/// Of several versions of a name, only the newest moves on.
fn newest_at<'p, 'w>(
    given: &[PathBuf],
    packages: &'p [Package<'w>],
) -> Result<Vec<&'p Package<'w>>> {
    let mut newest: BTreeMap<&PackageName, &Package> = BTreeMap::new();
    for path in given {
        let is_here = |package: &&Package| package.entry().starts_with(path);
        let mut found = packages.iter().filter(is_here).peekable();
        found.peek().ok_or_else(|| {
            Error::input(format!("`{}` holds no package with a name and a version", path.display()))
                .hint("give it a `profile: NAME:VERSION`, or a `toscapkg.toml`")
        })?;
        for package in found {
            let known = newest.entry(&package.id.name).or_insert(package);
            if version_of(package.source) > version_of(known.source) {
                *known = package;
            }
        }
    }
    Ok(newest.into_values().collect())
}

/// Finds the packages that change with a file.
#[derive(Default)]
struct Owners<'p, 'w> {
    importers: HashMap<&'p Path, Vec<&'p Package<'w>>>,
    /// Those that are packed with their whole folder.
    folders: HashMap<&'p Path, &'p Package<'w>>,
}

impl<'p, 'w> Owners<'p, 'w> {
    fn new(packages: &'p [Package<'w>]) -> Self {
        let mut owners = Self::default();
        for package in packages {
            for file in &package.files {
                owners.importers.entry(file).or_default().push(package);
            }
            if package.source.scope == Scope::Folder {
                owners.folders.insert(package.folder, package);
            }
        }
        owners
    }

    fn of(&self, file: &Path) -> impl Iterator<Item = &'p Package<'w>> {
        let around = file.ancestors().find_map(|folder| self.folders.get(folder));
        self.importers.get(file).into_iter().flatten().chain(around).copied()
    }
}

/// In `profile:`, or in the `toscapkg.toml`, or in both.
fn set_version(package: &Package, to: &Version, edits: &mut Edits) -> Result {
    let Package { id, source, folder, .. } = package;
    let (from, shown) = (Some(id.to_string()), format!("{}:{to}", id.name));
    let entry = source.entry();
    let declared = entry.as_ref().and_then(|entry| {
        let lead = format!("{}:", id.name);
        references::version_range(entry, entry.profile.as_ref()?.span, &lead, &id.version)
    });
    let mut is_set = declared.is_some();
    if let Some(range) = declared {
        let file = TextFile::read(&folder.join(&source.unit.entry))?;
        edits.replace(
            &file,
            (range.clone(), to.to_string()),
            (range.start, from.clone(), shown.clone()),
        );
    }
    if let Ok(file) = TextFile::read(&folder.join("toscapkg.toml")) {
        let settings: BTreeMap<String, toml::Spanned<String>> =
            toml::from_str(&file.text).unwrap_or_default();
        for (key, value) in settings {
            let (range, old) = (value.span(), value.get_ref());
            let (from, new, shown) = match key.as_str() {
                "version" if *old == *id.version => (from.clone(), to.to_string(), shown.clone()),
                // The bundle that is split off imports its contract, so it changes too.
                "bundle-version" | "bundle_version" => {
                    let next = old.parse::<Version>()?.next_compatible();
                    (Some(format!("{key} {old}")), next.clone(), format!("{key} {next}"))
                }
                _ => continue,
            };
            is_set |= key == "version";
            let text = file.text[range.clone()].replacen(old, &new, 1);
            edits.replace(&file, (range.clone(), text), (range.start, from, shown));
        }
    }
    match is_set {
        true => Ok(()),
        false => {
            Err(Error::input(format!("cannot find where `{}` gives its version", source.label())))
        }
    }
}
