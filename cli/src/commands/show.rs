use std::str::FromStr;

use lsp::{Detail, effective_definition};
use package::{Query, Release};
use serde_json::json;
use site::{DefinitionRecord, Index, Naming};
use tosca::{DefId, Kind, Program};
use workspace::{Mode, Target};

use crate::failure::{Failure, Outcome};
use crate::options::{Global, Identity, Imports};
use crate::output::{self, Format};

#[derive(clap::Args)]
#[command(after_help = "Example:
  toscapkg show com.example.text/slug
  toscapkg show io.kubernetes:1.35/node_types/Pod --format json")]
pub struct Show {
    /// A type or function. Its section, such as `node_types/`, tells two of one name apart
    #[arg(value_name = "NAME[:VERSION]/DEFINITION")]
    reference: Reference,
    #[command(flatten)]
    imports: Imports,
}

#[derive(Clone)]
struct Reference {
    query: Query,
    kind: Option<Kind>,
    name: String,
}

impl FromStr for Reference {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (query, definition) = text.split_once('/').filter(|(_, rest)| !rest.is_empty()).ok_or(
            "write NAME[:VERSION]/DEFINITION, such as `com.example.text/slug`; `info` shows a release",
        )?;
        let in_section = definition.split_once('/');
        let in_section =
            in_section.and_then(|(section, name)| Some((Some(Kind::of_section(section)?), name)));
        let (kind, name) = in_section.unwrap_or((None, definition));
        let query = query.parse().map_err(|error| format!("{error}"))?;
        Ok(Self { query, kind, name: name.to_owned() })
    }
}

impl Reference {
    /// One of the release's own, or else one that its entry has under that name from an import.
    fn find(&self, release: &Release, program: &Program, index: &Index) -> Outcome<DefId> {
        let (id, name) = (release.id(), self.name.strip_prefix('$').unwrap_or(&self.name));
        let kinds =
            || Kind::ALL.into_iter().filter(|kind| self.kind.is_none_or(|own| own == *kind));
        let own = || kinds().flat_map(|kind| index.section(kind)).copied();
        let is_named = |id: &DefId| *program.definition(*id).name == *name;
        let mut found: Vec<DefId> =
            own().filter(|id| index.slug(*id) == name || is_named(id)).collect();
        if self.kind.is_some() {
            found.retain(|id| index.slug(*id) == name);
        }
        if found.is_empty() {
            found.extend(kinds().filter_map(|kind| program.resolve(program.root(), kind, name)));
        }
        match found[..] {
            [only] => Ok(only),
            [] => {
                let noun = self.kind.map_or("type or function", Kind::noun);
                let hint = match tosca::closest(name, own().map(|id| index.slug(id))) {
                    Some(near) => format!("did you mean `{near}`?"),
                    None => format!("try `toscapkg search {name}`"),
                };
                Err(Failure::input(format!("{id} has no {noun} `{name}`")).hint(hint))
            }
            _ => {
                let full = |each: &DefId| {
                    let (home, section) =
                        (program.unit_name(program.home(*each)), program.kind(*each).section());
                    format!("{home}/{section}/{}", index.slug(*each))
                };
                let failure = Failure::input(format!("{id} has more than one `{name}`"));
                Err(failure.details(found.iter().map(full)).hint("name one of these"))
            }
        }
    }
}

impl Show {
    pub fn run(self, global: &Global) -> Outcome {
        let options = self.imports.options(global, Mode::Link)?;
        let workspace = self.imports.open(&[], &Identity::default(), options)?;
        let query = &self.reference.query;
        let unit = workspace.unit(&Target::Published(query.clone()))?;
        let mut local = workspace.local_releases().into_iter().map(|(_, release)| release);
        let release = match local.find(|release| std::sync::Arc::ptr_eq(&release.unit, &unit)) {
            Some(release) => release,
            None => workspace.download(query)?.csar.release.clone(),
        };
        let program = workspace.load(&unit)?;
        let index = Index::new(&program, Naming::Urls);
        let id = self.reference.find(&release, &program, &index)?;
        let too_large = |limit| Failure::input(format!("`{}`: {limit}", self.reference.name));
        let snippet = site::snippet(&release, &program, &index, id);
        if global.format == Format::Json {
            let mut record = json!(DefinitionRecord::bounded(&program, id).map_err(too_large)?);
            record["snippet"] = json!(snippet);
            output::json(&record);
            return Ok(());
        }
        let (noun, home) = (program.kind(id).noun(), program.unit_name(program.home(id)));
        let definition = effective_definition(&program, id, Detail::Full).map_err(too_large)?;
        output::data(format_args!(
            "# The {noun} of {home}, with all that it inherits\n{}",
            definition.trim_end()
        ));
        if let Some(snippet) = snippet {
            output::data(format_args!(
                "---\n# The least that a template must write to use it\n{}",
                snippet.trim_end()
            ));
        }
        Ok(())
    }
}
