//! Each site is stored and listed under its full path, so long names could multiply a release's size.

use super::{Bindings, Locations, MemberPath, implementations_in, signature_keys};
use crate::check::is_checked;
use crate::{Code, DefId, Fault, FileId, Program};

/// For the paths and locations of all of one release's sites.
pub(crate) const MOST_SITE_BYTES: usize = 32 << 20;
/// What a site takes in a release's summary, besides its path and location.
const OVERHEAD: usize = 200;

pub(crate) fn too_many_sites(at: crate::yaml::Span) -> Fault {
    let message = format!(
        "the paths of the signatures and implementations pass the limit of {MOST_SITE_BYTES} bytes"
    );
    Fault::new(Code::LimitExceeded, at, message).help("use shorter names, or several profiles")
}

pub(super) fn fault(
    program: &Program,
    bindings: &Bindings,
    locations: &Locations,
) -> Option<(FileId, Fault)> {
    let prefixes = std::cell::LazyCell::new(|| program.prefixes(program.root()));
    let size = |id: DefId, member: &MemberPath| {
        let prefix = prefixes.get(&program.file_of(id)).map_or(0, String::len);
        let keys: usize = member.keys().iter().map(|key| key.len()).sum();
        OVERHEAD + prefix + program.definition(id).name.len() + keys
    };
    let own = program.files().filter(|file| is_checked(program, *file));
    let own = own.filter(|file| program.document(*file).dialect.is_v2());
    let written = own.flat_map(|file| program.definitions_in(file)).flat_map(|id| {
        let definition = program.definition(id);
        let signatures = signature_keys(definition).into_iter().map(MemberPath::Signature);
        let implemented = implementations_in(definition).map(|(member, _)| member);
        let at = (program.file_of(id), definition.name.span);
        let members = signatures.chain(implemented.filter(MemberPath::is_operation));
        members.map(move |member| (at, size(id, &member)))
    });
    let bound = bindings.all.iter().filter(|each| is_checked(program, each.file)).map(|each| {
        let location = locations.of(each).map_or(0, |(_, name)| name.len());
        ((each.file, each.span), size(each.definition, &each.member) + location)
    });
    let mut total = 0;
    let ((file, span), _) = written.chain(bound).find(|(_, size)| {
        total += size;
        total > MOST_SITE_BYTES
    })?;
    Some((file, too_many_sites(span)))
}
