//! Which of its contracts' cases a bundle passed, by its publisher's word.
//!
//! The results lie beside the release and outside its digest, so they have a signature of their own.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use tosca::bind::{MemberPath, Site};
use tosca::check::cases;
use utoipa::ToSchema;

use crate::keys::{PublicKey, SigningKey};
use crate::{Digest, Manifest, PackageError, ReleaseId, Summary};

/// The SSHSIG namespace, which keeps this signature from passing for a release's.
const NAMESPACE: &str = "toscapkg-tests";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct TestResults {
    pub format: u64,
    /// The digest of the bundle that was tested.
    pub bundle: Digest,
    pub contracts: Vec<ContractResults>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ContractResults {
    pub contract: ReleaseId,
    /// The hash of the contract's file of cases.
    pub cases: Digest,
    /// The signatures whose cases all ran and passed.
    pub passed: Vec<Passed>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Passed {
    #[schema(value_type = String)]
    pub site: Site,
    /// How many cases the signature has.
    pub cases: u32,
}

/// [`TestResults`] as they are sent and stored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct SignedResults {
    /// The JSON text that was signed.
    pub results: String,
    /// In SSHSIG form, by the bundle's signer.
    pub signature: String,
}

fn invalid(reason: impl std::fmt::Display) -> PackageError {
    PackageError::Invalid(format!("the test results {reason}"))
}

impl TestResults {
    pub const FORMAT: u64 = 1;

    /// How many cases of the signature at `site` the bundle passed. `None` if it was not tested.
    pub fn passed(&self, contract: &ReleaseId, site: &Site) -> Option<u32> {
        let own = self.contracts.iter().find(|each| each.contract == *contract)?;
        own.passed.iter().find(|each| each.site == *site).map(|each| each.cases)
    }

    pub fn sign(&self, key: &SigningKey) -> Result<SignedResults, PackageError> {
        let results = serde_json::to_string(self).map_err(invalid)?;
        Ok(SignedResults { signature: key.sign(NAMESPACE, results.as_bytes())?, results })
    }

    /// Fails unless they are for signatures that `bundle` binds, and for the published cases.
    pub fn check<'m>(
        &self,
        bundle: &Summary,
        manifest_of: impl Fn(&ReleaseId) -> Option<&'m Manifest>,
    ) -> Result<(), PackageError> {
        for ContractResults { contract, cases, passed } in &self.contracts {
            let published = manifest_of(contract)
                .and_then(|manifest| manifest.files.get(&cases::path_beside(&manifest.entry)));
            if published.is_none_or(|file| file.sha256 != *cases) {
                return Err(invalid(format_args!("are not for the cases that {contract} has")));
            }
            let bound: BTreeSet<&Site> = bundle.sites(contract).collect();
            for Passed { site, cases } in passed {
                let is_signature = matches!(site.member, MemberPath::Signature(_));
                if !is_signature || !bound.contains(site) || *cases == 0 {
                    let id = bundle.id();
                    return Err(invalid(format_args!("name `{site}`, which {id} cannot pass")));
                }
            }
        }
        Ok(())
    }
}

impl SignedResults {
    /// The results, if `signer` signed them for the bundle that has this `digest`.
    pub fn verify(&self, digest: &Digest, signer: &PublicKey) -> Result<TestResults, PackageError> {
        let (message, signature) = (self.results.as_bytes(), self.signature.as_bytes());
        if PublicKey::of_signature(NAMESPACE, message, signature)? != *signer {
            return Err(invalid("are not signed by the key that signed the bundle"));
        }
        let results = self.parse()?;
        if results.bundle == *digest { Ok(results) } else { Err(invalid("are another bundle's")) }
    }

    /// For results that were verified when they were stored.
    pub fn parse(&self) -> Result<TestResults, PackageError> {
        crate::parse_versioned("the test result", self.results.as_bytes(), TestResults::FORMAT)
    }
}
