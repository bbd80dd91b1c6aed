//! A static site: every page of some releases, as files that link to each other by relative paths.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use package::{Release, ReleaseId, ReleaseInfo, Role, Standing, Summary};
use rayon::prelude::*;
use tosca::{Kind, MemoryFiles, Program, path};

use crate::registry::Home;
use crate::search::{self, Hit, Results};
use crate::{
    Index, Links, Mention, Named, Naming, Neighbours, Page, Pages, Surroundings, View, assets,
};

struct Documented<'a> {
    release: &'a Release,
    program: &'a Program,
    index: Index,
    info: Arc<ReleaseInfo>,
}

/// Each release comes with the program that has it as its root, and with every release that it imports.
pub fn static_site(releases: &[(Arc<Release>, Program)]) -> MemoryFiles {
    let mut all: Vec<Documented> = releases
        .par_iter()
        .map(|(release, program)| Documented {
            release,
            program,
            index: Index::new(program, Naming::Files),
            info: Arc::new(unpublished(Summary::new(release, program))),
        })
        .collect();
    all.sort_by(|one, other| {
        (&one.info.name, &other.info.version).cmp(&(&other.info.name, &one.info.version))
    });
    let mut mentions: HashMap<Named, Vec<Mention>> = HashMap::new();
    for mention in all.iter().flat_map(|each| each.index.mentions(each.program)) {
        mentions.entry(mention.target.clone()).or_default().push(mention);
    }
    let mentions = Arc::new(mentions);
    let is_related = mentions.values().flatten().any(|each| each.source.kind == Kind::Node);
    let programs = all.iter().map(|each| each.program).filter(|_| is_related);
    let neighbours = Neighbours::new(programs, Naming::Files);
    let mut files = MemoryFiles::default();
    for (position, own) in all.iter().enumerate() {
        let around = surroundings(&all, position, &mentions);
        let own_pages =
            Pages::new(own.release, own.program, &own.index, &around, Links::on_disk(""));
        let own_pages = own_pages.with_neighbours(neighbours.as_ref());
        for (file, bytes) in pages(own, &own_pages, all.get(position + 1)) {
            files.write(&file, bytes);
        }
    }
    let links = Links::on_disk("");
    let releases = all.iter().map(|each| &*each.info).collect();
    files.write(
        "index.html",
        Home { links: &links, releases, namespaces: Vec::new(), names: all.len() }.page(),
    );
    files.write("search.html", search::page(&links, "", "", &Results::default()));
    let (file, script) =
        search::script(&all.iter().flat_map(|each| hits(each, &links)).collect::<Vec<_>>());
    files.write(file, script);
    for asset in assets::ALL {
        files.write(&format!("static/{}", asset.name), asset.text);
    }
    files
}

/// A static site shows nothing of publishing, and every bundle in it is its author's own choice.
fn unpublished(summary: Summary) -> ReleaseInfo {
    let contracts =
        summary.dependencies.iter().filter(|dependency| dependency.role == Role::Implements);
    ReleaseInfo {
        standing: contracts.map(|contract| (contract.id(), Standing::ContractOwner)).collect(),
        archive_digest: summary.digest,
        summary,
        publisher: String::new(),
        signer: String::new(),
        published_at: String::new(),
        size: 0,
        allowed_breaking: false,
        mirrored: false,
        yanked: false,
        deprecated: None,
        compromised: false,
    }
}

fn surroundings(
    all: &[Documented],
    position: usize,
    mentions: &Arc<HashMap<Named, Vec<Mention>>>,
) -> Surroundings {
    let info = all[position].info.clone();
    let infos = || all.iter().map(|each| &each.info);
    let newest_related = |role: Role| {
        let related = infos().rev().filter(|other| {
            other.dependencies.iter().any(|each| {
                each.role == role && each.name == info.name && each.version == info.version
            })
        });
        related.map(|other| (&other.name, other.clone())).collect::<BTreeMap<_, _>>().into_values()
    };
    Surroundings {
        versions: infos().filter(|other| other.name == info.name).cloned().collect(),
        bundles: newest_related(Role::Implements).collect(),
        dependents: newest_related(Role::Imports).map(|other| other.id()).collect(),
        mentions: mentions.clone(),
        info,
    }
}

/// `next` is the version before, if it has the same name.
fn pages(own: &Documented, pages: &Pages, next: Option<&Documented>) -> Vec<(String, Vec<u8>)> {
    let id = own.release.id();
    let all_of = |view: View, render: &dyn Fn(&Pages, &Page) -> Option<String>| -> Vec<_> {
        let numbered = (1..=view.most_pages()).map(|number| Page { view: view.clone(), number });
        let rendered = numbered.map_while(|page| {
            let file = page.file(&id);
            Some((
                file.clone(),
                render(&pages.with_links(Links::on_disk(&file)), &page)?.into_bytes(),
            ))
        });
        rendered.collect()
    };
    let views = pages.views().into_par_iter();
    let mut files: Vec<_> =
        views.flat_map_iter(|view| all_of(view, &|pages, page| pages.render(page))).collect();
    if let Some(before) = next.filter(|next| next.info.name == id.name) {
        let (since, diff) = (&before.info.version, tosca::diff::diff(before.program, own.program));
        files.extend(all_of(View::Changes(since.clone()), &|pages, page| {
            pages.changes(since, page.number, &diff)
        }));
    }
    files.extend(images(own.release, &id));
    files
}

/// SVG is left out: pages embed it, where it cannot run.
fn images(release: &Release, id: &ReleaseId) -> impl Iterator<Item = (String, Vec<u8>)> {
    let is_raster = |file: &&String| assets::image_type(file).is_some_and(|own| own != assets::SVG);
    release.manifest.files.keys().filter(is_raster).filter_map(move |file| {
        Some((
            path::url_decode(&Links::on_disk("").raw(id, file)),
            release.unit.files.read(file).ok()?.to_vec(),
        ))
    })
}

fn hits(own: &Documented, links: &Links) -> impl Iterator<Item = Hit> {
    let id = own.info.id();
    search::findables(&own.release.manifest, own.program, &own.index)
        .map(move |found| Hit::new(links, &id, &found))
}
