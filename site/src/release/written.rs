//! The pages of one release as files, for `doc` and for a static registry.

use package::Version;
use rayon::prelude::*;
use tosca::diff::Diff;

use crate::{Links, Page, Pages, View, assets, search};

/// Takes a file's path and its bytes. It is called from several threads.
pub type Write<'a, E> = dyn Fn(&str, &[u8]) -> Result<(), E> + Sync + 'a;

/// The links of `self` are those of the site's root.
impl Pages<'_> {
    fn write_pages<E>(
        &self,
        view: &View,
        render: impl Fn(&Pages, &Page) -> Option<String>,
        write: &Write<E>,
    ) -> Result<(), E> {
        for number in 1..=view.most_pages() {
            let page = Page { view: view.clone(), number };
            let file = self.links.file_of(&self.id, page.clone());
            let Some(html) = render(&self.with_links(self.links.seen_from(&file)), &page) else {
                break;
            };
            write(&file, html.as_bytes())?;
        }
        Ok(())
    }

    pub(crate) fn write_view<E>(&self, view: &View, write: &Write<E>) -> Result<(), E> {
        self.write_pages(view, |pages, page| pages.render(page), write)
    }

    pub(crate) fn write_changes<E>(
        &self,
        since: &Version,
        diff: &Diff,
        write: &Write<E>,
    ) -> Result<(), E> {
        let render = |pages: &Pages, page: &Page| pages.changes(since, page.number, diff);
        self.write_pages(&View::Changes(since.clone()), render, write)
    }

    /// All but the pages that depend on other versions: of changes, and of versions.
    pub(crate) fn write_all<E: Send>(&self, write: &Write<E>) -> Result<(), E> {
        let views = self.views().into_par_iter().filter(|view| *view != View::Versions);
        views.try_for_each(|view| self.write_view(&view, write))?;
        for path in self.release.manifest.files.keys().filter(|path| self.has_raw(path)) {
            if let Ok(bytes) = self.release.unit.files.read(path) {
                write(&tosca::path::url_decode(&self.links.raw(&self.id, path)), &bytes)?;
            }
        }
        Ok(())
    }
}

/// The search page, which loads `indexes`, and what every page needs.
pub(crate) fn write_shared<E>(
    links: &Links,
    indexes: &[String],
    write: &Write<E>,
) -> Result<(), E> {
    write("search.html", search::static_page(links, indexes).as_bytes())?;
    assets::ALL
        .iter()
        .try_for_each(|each| write(&format!("static/{}", each.name), each.text.as_bytes()))
}
