//! What a bundle of a contract should bind.

use std::collections::BTreeSet;

use tosca::bind::{MemberPath, Site, SiteNames, operations_of, signature_keys, unbound_sites};
use tosca::{DefId, Program};

/// Every signature, and every operation that needs an implementation or that a type writes out.
pub fn sites(program: &Program, bound_elsewhere: impl Iterator<Item = Site>) -> BTreeSet<Site> {
    let listed = unbound_sites(program.document(program.root()));
    let mut sites: BTreeSet<Site> = listed.chain(bound_elsewhere).collect();
    let says_which = !sites.is_empty();
    let mut names = SiteNames::new(program);
    for id in program.definitions_of(program.root_unit()) {
        let definition = program.definition(id);
        let signatures = signature_keys(definition).into_iter().map(MemberPath::Signature);
        let operations = if says_which || definition.interface.is_some() {
            Vec::new()
        } else {
            likely_operations(program, id)
        };
        sites.extend(signatures.chain(operations).filter_map(|member| names.site(id, member)));
    }
    sites
}

/// Those that the type writes out, and all of an interface that it only names.
fn likely_operations(program: &Program, id: DefId) -> Vec<MemberPath> {
    let definition = program.definition(id);
    let mut members: Vec<MemberPath> =
        operations_of(definition).map(|(member, _)| member).collect();
    let only_named = definition
        .interfaces
        .values()
        .filter(|interface| interface.operations.is_empty() && interface.notifications.is_empty());
    let interfaces = &program.types().of(id).interfaces;
    for interface in only_named.filter_map(|interface| interfaces.get(&interface.name)) {
        for (is_notification, table) in
            [(false, &interface.operations), (true, &interface.notifications)]
        {
            members.extend(table.names().map(|name| MemberPath::Operation {
                requirement: None,
                interface: Some(interface.name.clone()),
                is_notification,
                name: name.into(),
            }));
        }
    }
    members
}
