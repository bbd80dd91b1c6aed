//! A release's front page.

use askama::Template;
use package::{PackageKind, ReleaseId, ReleaseInfo, Role};
use rustc_hash::FxHashMap;
use tosca::program::Imported;
use tosca::yaml::{Node, emit};
use tosca::{Kind, UnitId, path};

use super::Pages;
use super::matrix::Coverage;
use super::snippet::pair;
use crate::frame::{copyable, counted, day, heading};
use crate::html::Html;
use crate::picture::{Shape, layers};
use crate::text::markdown::markdown;
use crate::text::prose::prose;
use crate::{Page, View, text};

const NAMES_PER_SECTION: usize = 60;
const DEPENDENTS_NAMED: usize = 8;
const BINDINGS_LISTED: usize = 2000;
const PROFILES_DRAWN: usize = 30;

/// One way to use the release.
struct Usage {
    title: String,
    hint: &'static str,
    code: Html,
}

#[derive(Template)]
#[template(path = "release/overview.html")]
struct Overview<'a> {
    pages: &'a Pages<'a>,
    info: &'a ReleaseInfo,
    description: Html,
    usages: Vec<Usage>,
    coverage: Vec<Coverage<'a>>,
    readme: Option<Html>,
    /// What a bundle binds, and to what.
    bindings: Vec<(Html, Html)>,
    imports_picture: Option<Html>,
    size: String,
}

impl Pages<'_> {
    pub(super) fn overview(&self, page: &Page) -> String {
        let info = &self.around.info;
        let content = Overview {
            pages: self,
            info,
            description: prose(
                self.program.document(self.program.root()).description().unwrap_or_default(),
            ),
            usages: if info.kind == PackageKind::Bundle {
                self.bundle_usages()
            } else {
                self.usages()
            },
            coverage: self.matrix().coverage(),
            readme: self.readme(),
            bindings: self.bindings(),
            imports_picture: self.imports_picture(),
            size: super::files::size(info.size),
        };
        self.framed(page, "", &content)
    }

    fn usages(&self) -> Vec<Usage> {
        let yaml = |import| {
            copyable("import", text::source::yaml(&emit(&pair("imports", Node::list([import])))))
        };
        let is_v2 = self.program.document(self.program.root()).dialect.is_v2();
        let eligible = self.matrix().columns.iter().filter(|column| !column.is_third_party);
        let processors: Vec<&str> =
            eligible.map(|column| &*column.processor).chain(["portable"]).collect();
        let by_name = is_v2.then(|| Usage {
            title: "By name".to_owned(),
            hint: "For toscapkg, and for processors that keep a catalogue of profiles.",
            code: yaml(self.import()),
        });
        let by_url = processors.iter().filter_map(|processor| {
            let url = Node::string(&self.import_url(processor)?);
            Some(Usage {
                title: format!("By URL: {processor}"),
                hint: match *processor {
                    "portable" => "For any compiler. It links in no bundle.",
                    _ => {
                        "For an unmodified compiler, \
                          with this processor's implementations linked in."
                    }
                },
                code: yaml(if is_v2 { self.namespaced("url", url) } else { url }),
            })
        });
        let linked = Usage {
            title: "By link".to_owned(),
            hint: "Writes a verified folder that needs no registry.",
            code: self.link_command(&format!("{} --processor {}", self.id, processors[0])),
        };
        by_name.into_iter().chain(by_url).chain([linked]).collect()
    }

    fn link_command(&self, arguments: &str) -> Html {
        let registry = self.links.public_url().map(|url| format!(" --registry {url}"));
        let command =
            format!("toscapkg link {arguments} --out linked{}", registry.unwrap_or_default());
        copyable("command", Html::escaped(&command))
    }

    fn bundle_usages(&self) -> Vec<Usage> {
        let info = &self.around.info;
        let processor = info.processor.as_deref().unwrap_or_default();
        let usage = |contract| {
            let (hint, named) = match info.is_eligible(&contract) {
                true => {
                    ("Linking for this processor picks the bundle's newest version.", String::new())
                }
                false => (
                    "A third-party bundle is used only when you name it.",
                    format!(" --bundle {}", self.id),
                ),
            };
            let code = self.link_command(&format!("{contract} --processor {processor}{named}"));
            Usage { title: format!("With {}", contract.name), hint, code }
        };
        self.dependencies(&Role::Implements).into_iter().map(usage).collect()
    }

    fn dependencies(&self, role: &Role) -> Vec<ReleaseId> {
        let all = self.release.manifest.dependencies.iter();
        all.filter(|dependency| dependency.role == *role)
            .map(|dependency| dependency.id())
            .collect()
    }

    /// The one beside the entry file, or else the one at the root.
    fn readme(&self) -> Option<Html> {
        let manifest = &self.release.manifest;
        let named = |folder: &str, name: &str| {
            manifest.files.keys().find(|file| {
                path::folder(file) == folder && path::file_name(file).eq_ignore_ascii_case(name)
            })
        };
        let names = ["README.md", "README.markdown", "README.txt", "README.rst", "README"];
        let file = [path::folder(&manifest.entry), ""]
            .into_iter()
            .find_map(|folder| names.iter().find_map(|name| named(folder, name)))?;
        let Some(text) = self.text_of(file) else {
            return Some(Html::linked(Some(&self.href(View::Source(file.clone()))), "path", file));
        };
        if matches!(path::extension(file).as_str(), "md" | "markdown") {
            return Some(markdown(
                &text,
                self.base(file),
                manifest.files.keys().cloned().collect(),
            ));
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
        let rows = self.around.info.bindings.iter().take(BINDINGS_LISTED).filter_map(|binding| {
            let id = names.definition(*units.get(&binding.contract)?, &binding.site)?;
            Some((self.site_link(id, &binding.site), self.location(&self.id, binding)))
        });
        rows.collect()
    }

    fn imports_picture(&self) -> Option<Html> {
        let program = self.program;
        let releases = program.units().filter_map(|unit| Some((unit, self.index.release(unit)?)));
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
            is_focus: **release == self.id,
            ..Shape::new(&release.name, &release.version, Some(self.links.overview(release)))
        });
        (!edges.is_empty()).then(|| layers("The import graph", shapes.collect(), &edges))
    }

    fn section_names(&self, kind: &Kind) -> impl Iterator<Item = Html> {
        self.index.section(*kind).iter().take(NAMES_PER_SECTION).map(|id| self.link(*id, None))
    }
}
