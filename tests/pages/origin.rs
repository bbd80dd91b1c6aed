//! How the releases of a test come to its registry.

use crate::support::shelf::write_farm;
use crate::support::{Engine, Registry, User};

#[derive(Clone, Copy)]
pub enum Origin {
    Published(Engine),
    /// From SQLite to Postgres.
    Mirrored,
}

/// Makes three tests of each `fn name(origin: Origin)`.
macro_rules! from_everywhere {
    ($($name:ident),* $(,)?) => {$(
        mod $name {
            use $crate::pages::origin::Origin;
            use $crate::support::Engine;

            #[test]
            fn sqlite() {
                super::$name(Origin::Published(Engine::Sqlite));
            }

            #[test]
            fn postgres() {
                super::$name(Origin::Published(Engine::Postgres));
            }

            #[test]
            fn mirrored() {
                super::$name(Origin::Mirrored);
            }
        }
    )*};
}
pub(super) use from_everywhere;

impl Origin {
    pub fn farm(self) -> (Registry, User) {
        self.holding(write_farm, "farm")
    }

    /// A registry with what `write` puts in `folder`, and its admin.
    pub fn holding(self, write: fn(&User), folder: &str) -> (Registry, User) {
        let Self::Published(engine) = self else {
            let (source, _) = Self::Published(Engine::Sqlite).holding(write, folder);
            let mirror = Registry::start(Engine::Postgres);
            let admin = mirror.admin();
            admin.run(&["mirror", "--from", &source.url, "--to", &mirror.url]).ok();
            return (mirror, admin);
        };
        let registry = Registry::start(engine);
        let admin = registry.admin();
        write(&admin);
        admin.run(&["publish", folder]).ok();
        (registry, admin)
    }
}
