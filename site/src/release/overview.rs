//! A release's front page.

use std::collections::BTreeSet;

use askama::Template;
use package::{PackageKind, Release, ReleaseId, ReleaseInfo, Role};
use rustc_hash::FxHashMap;
use tosca::program::Imported;
use tosca::{Kind, UnitId, path};

use super::Pages;
use super::files::text_of;
use super::matrix::{Status, Verdict, passed_cases};
use super::usage::Usage;
use crate::frame::{counted, day, heading};
use crate::html::Html;
use crate::picture::{Shape, layers};
use crate::text::markdown::Base;
use crate::text::prose::prose;
use crate::{Page, State, View};

const NAMES_PER_SECTION: usize = 60;
const DEPENDENTS_NAMED: usize = 8;
const BINDINGS_LISTED: usize = 2000;
const PROFILES_DRAWN: usize = 30;

#[derive(Template)]
#[template(path = "release/overview.html")]
struct Overview<'a> {
    pages: &'a Pages<'a>,
    info: &'a ReleaseInfo,
    description: Html,
    usages: Vec<Usage>,
    verdicts: Vec<Verdict<'a>>,
    readme: Option<Html>,
    /// What a bundle binds, and to what.
    bindings: Vec<(Html, Html)>,
    imports_picture: Option<Html>,
    size: String,
}

/// The one beside the entry file, or else the one at the root.
pub fn readme_of(release: &Release) -> Option<&String> {
    let manifest = &release.manifest;
    let named = |folder: &str, name: &str| {
        manifest.files.keys().find(|file| {
            path::folder(file) == folder && path::file_name(file).eq_ignore_ascii_case(name)
        })
    };
    let names = ["README.md", "README.markdown", "README.txt", "README.rst", "README"];
    [path::folder(&manifest.entry), ""]
        .into_iter()
        .find_map(|folder| names.iter().find_map(|name| named(folder, name)))
}

impl Pages<'_> {
    pub(super) fn overview(&self, page: &Page) -> String {
        let info = &self.around.info;
        let is_bundle = info.kind == PackageKind::Bundle;
        let verdicts = if self.has_matrix() { self.verdicts() } else { Vec::new() };
        let content = Overview {
            pages: self,
            info,
            description: prose(
                self.program.document(self.program.root()).description().unwrap_or_default(),
            ),
            usages: if is_bundle { self.bundle_usages() } else { self.usages(&verdicts) },
            verdicts,
            readme: self.readme(),
            bindings: self.bindings(),
            imports_picture: self.imports_picture(),
            size: super::files::size(info.size),
        };
        self.framed(page, "", &content)
    }

    /// The releases of the closure against which something is held.
    fn unsound_imports(&self) -> Vec<(Html, Option<&str>)> {
        const NAMED: usize = 12;
        let imported: BTreeSet<_> = self.index.releases().filter(|id| **id != self.id).collect();
        let imported = imported.into_iter().filter_map(|id| self.around.families.release(id));
        let unsound = imported.filter(|each| !State::of(each).is_sound()).take(NAMED);
        unsound.map(|each| (self.release_link(&each.id()), each.deprecated.as_deref())).collect()
    }

    pub(super) fn dependencies(&self, role: &Role) -> Vec<ReleaseId> {
        let all = self.release.manifest.dependencies.iter();
        all.filter(|dependency| dependency.role == *role)
            .map(|dependency| dependency.id())
            .collect()
    }

    fn readme(&self) -> Option<Html> {
        let file = readme_of(self.release)?;
        let Some(text) = text_of(self.release, file) else {
            return Some(Html::linked(Some(&self.href(View::Source(file.clone()))), "path", file));
        };
        if Base::is_markdown(file) {
            return Some(self.markdown(file, &text));
        }
        let mut html = Html::default();
        html.markup("<pre>").text(&text).markup("</pre>");
        Some(html)
    }

    fn bindings(&self) -> Vec<(Html, Html)> {
        let units: FxHashMap<_, UnitId> = self
            .program
            .units()
            .filter_map(|unit| Some((self.index.release(unit)?, unit)))
            .collect();
        let names = tosca::bind::SiteNames::new(self.program);
        let contracts = self.dependencies(&Role::Implements).into_iter();
        let results: FxHashMap<_, _> =
            contracts.map(|id| (id.clone(), passed_cases(&self.around.info, &id))).collect();
        let rows = self.around.info.bindings.iter().take(BINDINGS_LISTED).filter_map(|binding| {
            let id = names.definition(*units.get(&binding.contract)?, &binding.site)?;
            let mut location = self.location(&self.id, binding);
            match results.get(&binding.contract).and_then(|own| own.get(&binding.site)) {
                Some(cases) => {
                    let (class, words) = Status::Passed(*cases).look();
                    location
                        .markup(" ")
                        .span(class, &words)
                        .markup(" ")
                        .span("home", "by its publisher's word");
                }
                None if binding.site.kind == Kind::Function => {
                    location.markup(" ").span("status", "not tested");
                }
                None => {}
            }
            Some((self.site_link(id, &binding.site), location))
        });
        rows.collect()
    }

    fn imports_picture(&self) -> Option<Html> {
        let program = self.program;
        let releases = program
            .units()
            .filter_map(|unit| Some((unit, ReleaseId::of_unit(program.unit(unit))?)));
        let drawn: Vec<_> = releases.take(PROFILES_DRAWN).collect();
        let position = |unit| drawn.iter().position(|(each, _)| *each == unit);
        let imports = program.files().flat_map(|file| {
            let file = program.file(file);
            file.imports.iter().filter_map(move |imported| match imported {
                Imported::File(target) => Some((file.unit, program.file(*target).unit)),
                _ => None,
            })
        });
        let between = imports.filter(|(from, to)| from != to);
        let mut edges: Vec<_> =
            between.filter_map(|(from, to)| position(from).zip(position(to))).collect();
        edges.sort_unstable();
        edges.dedup();
        let shapes = drawn.iter().map(|(_, release)| Shape {
            is_focus: *release == self.id,
            ..Shape::new(
                &release.name,
                &self.noted(&release.version, release),
                Some(self.links.overview(release)),
            )
        });
        (!edges.is_empty()).then(|| layers("The import graph", shapes.collect(), &edges))
    }

    fn section_names(&self, kind: &Kind) -> impl Iterator<Item = Html> {
        self.index.section(*kind).iter().take(NAMES_PER_SECTION).map(|id| self.link(*id, None))
    }
}
