//! Function references: `[PROCESSOR://][PROFILE[:VERSION]/]FUNCTION[(ARGUMENT TYPES)]`.

use std::collections::HashMap;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tosca::bind::{Runtime, Selectors};
use utoipa::ToSchema;

use crate::{Digest, InvalidName, Processor, Query, ReleaseId, SignatureInfo, Summary};

const BUILTIN: &str = "builtin";

#[derive(Clone, Debug, PartialEq)]
pub struct FunctionReference {
    /// `builtin` stands for TOSCA's own functions.
    pub processor: Option<Processor>,
    pub profile: Option<Query>,
    pub function: String,
    /// With its brackets.
    pub arguments: Option<String>,
}

impl FromStr for FunctionReference {
    type Err = InvalidName;

    fn from_str(text: &str) -> Result<Self, InvalidName> {
        let invalid = || {
            InvalidName::new(
                text,
                "function reference",
                "write `[PROCESSOR://][PROFILE[:VERSION]/]FUNCTION[(ARGUMENT TYPES)]`",
            )
        };
        let text = text.trim();
        let (head, arguments) =
            text.find('(').map_or((text, None), |open| (&text[..open], Some(&text[open..])));
        let (processor, rest) = head
            .split_once("://")
            .map_or((None, head), |(processor, rest)| (Some(processor), rest));
        let (profile, function) = rest
            .split_once('/')
            .map_or((None, rest), |(profile, function)| (Some(profile), function));
        let function = function.trim().trim_start_matches('$');
        if function.is_empty()
            || function.contains(char::is_control)
            || arguments.is_some_and(|arguments| !arguments.ends_with(')'))
        {
            return Err(invalid());
        }
        Ok(Self {
            processor: processor.map(str::parse).transpose()?,
            profile: profile.map(str::parse).transpose()?,
            function: function.to_owned(),
            arguments: arguments.map(str::to_owned),
        })
    }
}

/// One signature, with one processor's implementation of it.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Candidate {
    /// The reference in full form.
    pub reference: String,
    pub function: String,
    /// Absent for one of TOSCA's own functions.
    pub profile: Option<ReleaseId>,
    /// Such as `clamp(integer, list<integer>) -> integer`.
    // Shared, since a long one may be in a candidate for each of many bundles.
    #[schema(value_type = Option<String>)]
    pub signature: Option<Arc<str>>,
    /// This and the rest are absent if no bundle binds the signature.
    pub processor: Option<Processor>,
    pub bundle: Option<ReleaseId>,
    pub bundle_digest: Option<Digest>,
    #[schema(value_type = Option<String>)]
    pub runtime: Option<Runtime>,
    pub location: Option<String>,
    /// Of the file at `location`.
    pub digest: Option<Digest>,
}

impl FunctionReference {
    pub fn is_builtin(&self) -> bool {
        self.processor.as_deref() == Some(BUILTIN)
    }

    /// TOSCA's own function of that name, if the reference can mean it.
    pub fn builtin(&self) -> Option<Candidate> {
        let can_mean = self.profile.is_none() && (self.processor.is_none() || self.is_builtin());
        let reference = format!("{BUILTIN}://{}", self.function);
        (can_mean && tosca::builtin::FUNCTIONS.contains(&self.function.as_str())).then(|| {
            Candidate {
                runtime: Some(Runtime::Builtin),
                location: Some(reference.clone()),
                ..self.bare(reference)
            }
        })
    }

    fn bare(&self, reference: String) -> Candidate {
        let function = self.function.clone();
        Candidate {
            reference,
            function,
            profile: None,
            signature: None,
            processor: None,
            bundle: None,
            bundle_digest: None,
            runtime: None,
            location: None,
            digest: None,
        }
    }

    /// What the reference can mean in `contract`. `bundles` are those that would be chosen for it, of any processor.
    pub fn candidates(&self, contract: &Summary, bundles: &[&Summary]) -> Vec<Candidate> {
        let all: Vec<&SignatureInfo> = contract
            .signatures
            .iter()
            .filter(|signature| signature.site.definition == self.function)
            .collect();
        let forms = all.iter().map(|each| (each.name.as_deref(), each.arguments.as_str()));
        let chosen = match &self.arguments {
            Some(arguments) => Selectors::new(forms).select(arguments).to_vec(),
            None => (0..all.len()).collect(),
        };
        let id = contract.id();
        let mut bound: HashMap<_, Vec<_>> = HashMap::new();
        let wanted =
            |each: &&&Summary| self.processor.is_none() || self.processor == each.processor;
        for bundle in bundles.iter().filter(wanted) {
            for binding in &bundle.bindings {
                if binding.contract == id && binding.site.definition == self.function {
                    bound.entry(&binding.site).or_default().push((bundle, binding));
                }
            }
        }
        let mut candidates = Vec::new();
        for signature in chosen.into_iter().map(|position| all[position]) {
            let result = signature
                .result
                .as_ref()
                .map_or_else(String::new, |result| format!(" -> {result}"));
            let unbound = Candidate {
                profile: Some(id.clone()),
                signature: Some(format!("{}{}{result}", self.function, signature.arguments).into()),
                ..self.bare(format!("{id}/{}", signature.site.title()))
            };
            let before = candidates.len();
            for (bundle, binding) in bound.get(&signature.site).into_iter().flatten() {
                candidates.extend(bundle.processor.as_ref().map(|processor| Candidate {
                    reference: format!("{processor}://{}", unbound.reference),
                    processor: Some(processor.clone()),
                    bundle: Some(bundle.id()),
                    bundle_digest: Some(bundle.digest),
                    runtime: binding.runtime,
                    location: Some(binding.location.clone()),
                    digest: binding.digest,
                    ..unbound.clone()
                }));
            }
            if candidates.len() == before
                && self.processor.as_ref().is_none_or(Processor::is_portable)
            {
                candidates.push(unbound);
            }
        }
        candidates
    }
}

/// Why a reference does not lead to exactly one thing.
pub struct Unsettled {
    pub message: String,
    /// In full form. Empty if there is none.
    pub candidates: Vec<String>,
    pub hint: &'static str,
}

/// The one candidate. There is no priority order.
pub fn settle(reference: &str, mut candidates: Vec<Candidate>) -> Result<Candidate, Unsettled> {
    candidates.sort_by(|one, other| one.reference.cmp(&other.reference));
    candidates.dedup_by(|one, other| one.reference == other.reference);
    let (message, hint) = match candidates.len() {
        1 => return Ok(candidates.remove(0)),
        0 => (
            format!("no function matches `{reference}`"),
            "leave out the processor or the argument types to see what there is; with no version, only the latest is searched",
        ),
        count => (
            format!("`{reference}` is ambiguous: it has {count} candidates"),
            "write one of them in full",
        ),
    };
    Err(Unsettled {
        message,
        candidates: candidates.into_iter().map(|candidate| candidate.reference).collect(),
        hint,
    })
}
