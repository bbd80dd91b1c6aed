//! Names that resolve only because tools for 1.x keep one table for all files.

use rustc_hash::FxHashSet;

use crate::check::Checker;
use crate::effective::{EffectiveInterface, Member, Table};
use crate::model::Name;
use crate::{Code, DefId, Fault, FileId, Kind};

impl Checker<'_> {
    /// Reports a `name` that means `id` only with the help of another file or another version.
    /// `reached` remembers the files that the one at hand imports, at any depth.
    pub(in crate::check) fn borrowed_name(
        &mut self,
        name: &Name,
        id: DefId,
        reached: &mut Option<FxHashSet<FileId>>,
    ) {
        let (program, home) = (self.program, self.program.file_of(id));
        if program.is_built_in(id) {
            return self.other_version(name, id);
        }
        let namesakes = program.named(program.kind(id), &program.definition(id).name);
        if program.sees(self.file, home)
            || namesakes.last().is_some_and(|last| program.is_built_in(*last))
            || self.is_winery
            || program.lookup_qualified(self.file, program.kind(id), name).found().is_some()
        {
            return;
        }
        if reached.is_none() && self.spend(program.files().count(), name.span).is_none() {
            return;
        }
        let reached =
            reached.get_or_insert_with(|| program.prefixes(self.file).into_keys().collect());
        if reached.insert(home) {
            let message = format!("`{name}` is defined in a file that this one does not import");
            let fault = Fault::new(Code::MissingImport, name.span, message)
                .note(format!("it is defined {}", self.place(id)));
            self.report_sparingly("leaning", fault.help("import that file here too"));
        }
    }

    fn other_version(&mut self, name: &Name, id: DefId) {
        let (program, version) = (self.program, self.dialect());
        if program.extension().is_none() && program.is_of_other_version(name, id, version) {
            let message = format!("TOSCA {} has no normative type `{name}`", version.number());
            let fault = Fault::new(Code::OtherVersion, name.span, message)
                .label("it is read as in the versions that have it");
            self.report_sparingly("other version", fault);
        }
    }

    /// In 1.x, the name of its type also names an interface.
    pub(in crate::check) fn interface_by_type<'t>(
        &self,
        table: &'t Table<EffectiveInterface>,
        name: &str,
    ) -> Option<&'t Member<EffectiveInterface>> {
        const MOST_SEARCHED: usize = 100;
        if !self.is_older() || table.get(name).is_some() {
            return None;
        }
        let of = self.program.resolve(self.file, Kind::Interface, name)?;
        let mut all = table.names().take(MOST_SEARCHED).filter_map(|name| table.get(name));
        all.find(|each| each.of.id().is_some_and(|id| self.program.is_a(id, of)))
    }
}
