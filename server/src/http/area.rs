/// The part of the registry that a path is in. It decides caching and access, and labels the metrics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Area {
    Resolve,
    Packages,
    Import,
    Flat,
    /// Releases, as JSON.
    Profiles,
    /// What answers with the caller's own data, or changes something.
    Account,
    Keys,
    /// The rest of the API.
    Api,
    Pages,
    Probes,
    Metrics,
}

impl Area {
    pub const ALL: [Self; 11] = [
        Self::Resolve,
        Self::Packages,
        Self::Import,
        Self::Flat,
        Self::Profiles,
        Self::Account,
        Self::Keys,
        Self::Api,
        Self::Pages,
        Self::Probes,
        Self::Metrics,
    ];

    pub fn of(path: &str) -> Self {
        let (api, rest) = path.strip_prefix("/api/v1").map_or((false, path), |rest| (true, rest));
        match (api, rest.split('/').nth(1).unwrap_or_default()) {
            (true, "resolve") => Self::Resolve,
            (true, "profiles") => Self::Profiles,
            (true, "me" | "admin") => Self::Account,
            (true, "keys") => Self::Keys,
            (true, _) | (false, "api") if path.starts_with("/api/v") => Self::Api,
            (false, "packages") => Self::Packages,
            (false, "import") => Self::Import,
            (false, "flat") => Self::Flat,
            (false, "healthz" | "readyz") => Self::Probes,
            (false, "metrics") => Self::Metrics,
            _ => Self::Pages,
        }
    }

    pub fn name(self) -> &'static str {
        [
            "resolve", "packages", "import", "flat", "profiles", "account", "keys", "api", "pages",
            "probes", "metrics",
        ][self as usize]
    }

    pub fn is_cached(self) -> bool {
        !matches!(self, Self::Account | Self::Keys | Self::Probes | Self::Metrics)
    }

    /// Whether its handlers hold each name against a confined token's prefix. The others could show any name.
    pub fn heeds_confinement(self) -> bool {
        matches!(
            self,
            Self::Resolve | Self::Packages | Self::Import | Self::Flat | Self::Account | Self::Keys
        )
    }
}
