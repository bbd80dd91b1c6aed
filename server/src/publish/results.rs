//! Takes in a bundle's test results. They are its signer's word, and nothing is run here.

use package::api::PublishStatus;
use package::tested::SignedResults;
use package::{ReleaseId, ReleaseInfo, rules};

use crate::Registry;
use crate::auth::Caller;
use crate::error::ApiResult;
use crate::store::{Event, releases};

impl Registry {
    /// Replaces the results that the bundle has.
    pub(crate) async fn add_results(
        &self,
        caller: &Caller,
        id: &ReleaseId,
        results: &SignedResults,
    ) -> ApiResult<PublishStatus> {
        caller.require_scope(&id.name)?;
        let bundle = self.catalog.release(&id.clone().into(), None).await?;
        self.require_may_change(caller, &id.name, std::slice::from_ref(&bundle)).await?;
        if bundle.tested.as_ref() == Some(results) {
            return Ok(PublishStatus::Unchanged);
        }
        let mut contracts = Vec::new();
        for id in Vec::from_iter(bundle.standing.keys().cloned()) {
            let contract = self.catalog.release(&id.into(), None).await?;
            contracts.push(self.library.archive(&contract).await?.csar.release.clone());
        }
        rules::check_results(results, &bundle, &contracts)?;
        let mut change = self.catalog.change().await?;
        // It may have been removed or yanked meanwhile.
        let bundle = self.catalog.release(&id.clone().into(), None).await?;
        let tested = ReleaseInfo { tested: Some(results.clone()), ..ReleaseInfo::clone(&bundle) };
        releases::save_record(&mut change, &tested).await?;
        change.commit(&caller.account.name, Event::Tested(&tested)).await?;
        Ok(PublishStatus::Published)
    }
}
