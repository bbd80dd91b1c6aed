//! An opened archive.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use package::Csar;
use package::archive::Source;
use tosca::{Unit, path};

use crate::budget::{Budget, Reservation};
use crate::cache::Weighs;
use crate::error::ApiResult;

pub struct Archive {
    pub csar: Csar<Source>,
    /// Its parsed files are shared by the programs that hold them, and go with the last of those.
    unit: Mutex<Weak<Unit>>,
    memory: Reservation,
}

impl Weighs for Archive {
    /// A file that is held open also counts, so that the cache bounds their number and their disk.
    fn weight(&self) -> u64 {
        let source = &self.csar.bytes;
        let open_file = if source.in_memory().is_some() { 0 } else { source.size().max(4 << 20) };
        self.memory.bytes() + open_file / 16
    }
}

impl Archive {
    pub async fn open(
        budget: &Budget,
        source: Source,
        open: impl FnOnce(Source) -> ApiResult<Csar<Source>> + Send + 'static,
    ) -> ApiResult<Self> {
        // A zip's directory is no larger than the zip, and is copied a few times.
        let bytes = (64 << 10) + 8 * source.size().min(2 << 20);
        let csar = budget.run((0, bytes), move || open(source)).await?;
        Ok(Self { memory: budget.charge(csar.weight()), csar, unit: Mutex::default() })
    }

    pub fn memory(&self) -> u64 {
        self.memory.bytes()
    }

    /// For a release that is stored.
    pub fn unit(&self) -> Arc<Unit> {
        let mut shared = self.unit.lock().unwrap_or_else(PoisonError::into_inner);
        shared.upgrade().unwrap_or_else(|| {
            let unit = Arc::new(self.csar.release.unit.as_stored());
            *shared = Arc::downgrade(&unit);
            unit
        })
    }

    /// What its TOSCA would usually weigh. Only a load tells, since any file may be imported.
    pub fn likely_weight(&self) -> u64 {
        let yaml = self.csar.sizes().filter(|(file, _)| path::is_yaml(file));
        yaml.map(|(_, size)| 4000 + 16 * size).sum()
    }
}
