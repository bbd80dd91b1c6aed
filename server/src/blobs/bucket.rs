//! Connects to S3, with the settings that AWS's own tools would use.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::prefix::PrefixStore;
use object_store::{Certificate, ClientOptions, RetryConfig};
use url::Url;

use crate::error::StartError;

/// By the lower-case name of the environment variable.
type Settings = BTreeMap<String, String>;

const ACCESS_KEY: &str = "aws_access_key_id";
const WEB_IDENTITY: &str = "aws_web_identity_token_file";

pub fn open(url: &Url) -> Result<PrefixStore<AmazonS3>, StartError> {
    let bucket = url
        .host_str()
        .filter(|_| url.scheme() == "s3")
        .ok_or_else(|| StartError("write the packages' URL as `s3://BUCKET/PREFIX`".to_owned()))?;
    let settings = settings()?;
    let retry = RetryConfig {
        max_retries: 3,
        retry_timeout: Duration::from_secs(10),
        ..RetryConfig::default()
    };
    let mut builder = AmazonS3Builder::new().with_client_options(client_options(&settings)?);
    for (name, value) in settings {
        if let Ok(key) = name.parse() {
            builder = builder.with_config(key, value);
        }
    }
    let store = builder.with_bucket_name(bucket).with_retry(retry).build();
    let store =
        store.map_err(|error| StartError(format!("cannot use the bucket `{bucket}`: {error}")))?;
    Ok(PrefixStore::new(store, url.path().trim_matches('/')))
}

fn client_options(settings: &Settings) -> Result<ClientOptions, StartError> {
    // The usual time limit covers a whole body, which a slow client would take longer to download.
    let options =
        ClientOptions::new().with_timeout_disabled().with_read_timeout(Duration::from_secs(60));
    let Some(path) = settings.get("aws_ca_bundle") else { return Ok(options) };
    let cannot = |error: &dyn std::fmt::Display| {
        StartError(format!("cannot use the CA bundle `{path}`: {error}"))
    };
    let bundle = std::fs::read(path).map_err(|error| cannot(&error))?;
    let certificates = Certificate::from_pem_bundle(&bundle).map_err(|error| cannot(&error))?;
    Ok(certificates.into_iter().fold(options, ClientOptions::with_root_certificate))
}

/// The environment, and the profile for what that leaves open.
fn settings() -> Result<Settings, StartError> {
    let variables = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .filter(|(name, value)| name.starts_with("AWS_") && !value.is_empty());
    let mut settings: Settings =
        variables.map(|(name, value)| (name.to_lowercase(), value)).collect();
    let mut profile = profile(&settings)?;
    let has = |names: &[&str]| names.iter().any(|name| settings.contains_key(*name));
    // Each group comes from one place, so that a key is never paired with another's secret.
    let mut groups: Vec<&[&str]> = vec![&["aws_ca_bundle"]];
    if !has(&["aws_default_region"]) {
        groups.push(&["aws_region"]);
    }
    if !has(&["aws_endpoint", "aws_endpoint_url_s3"]) {
        groups.push(&["aws_endpoint_url"]);
    }
    if !has(&[ACCESS_KEY, WEB_IDENTITY]) {
        require_usable(&profile)?;
        groups.push(&[ACCESS_KEY, "aws_secret_access_key", "aws_session_token"]);
        groups.push(&[WEB_IDENTITY, "aws_role_arn"]);
    }
    groups.retain(|group| !has(group));
    settings.extend(groups.concat().into_iter().filter_map(|name| profile.remove_entry(name)));
    Ok(settings)
}

/// Passing over such a profile would use whatever role the machine has.
fn require_usable(profile: &Settings) -> Result<(), StartError> {
    let unsupported = [
        "source_profile",
        "credential_source",
        "credential_process",
        "sso_session",
        "sso_start_url",
    ];
    match unsupported.iter().find(|name| profile.contains_key(&format!("aws_{name}"))) {
        Some(name) => Err(StartError(format!(
            "the AWS profile gets its keys through `{name}`, which toscapkg cannot: \
             give it keys, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
        ))),
        None => Ok(()),
    }
}

fn profile(environment: &Settings) -> Result<Settings, StartError> {
    let chosen = environment.get("aws_profile");
    let name = chosen.map_or("default", String::as_str);
    let files = [
        ("aws_config_file", "config", format!("profile {name}")),
        ("aws_shared_credentials_file", "credentials", name.to_owned()),
    ];
    let mut found: Option<Settings> = None;
    for (variable, file, heading) in files {
        let usual = || Some(std::env::home_dir()?.join(".aws").join(file));
        let path = environment.get(variable).map(PathBuf::from).or_else(usual);
        let Some(path) = path.filter(|path| path.exists()) else { continue };
        let sections = ini::Ini::load_from_file_noescape(&path)
            .map_err(|error| StartError(format!("cannot read `{}`: {error}", path.display())))?;
        let is_chosen = |own: &str| own == heading || (own == name && name == "default");
        for (_, section) in sections.iter().filter(|(own, _)| own.is_some_and(is_chosen)) {
            let setting = |(key, value): (&str, &str)| {
                (format!("aws_{}", key.to_lowercase().trim_start_matches("aws_")), value.to_owned())
            };
            found.get_or_insert_default().extend(section.iter().map(setting));
        }
    }
    match (found, chosen) {
        (None, Some(name)) => Err(StartError(format!(
            "AWS_PROFILE is `{name}`, and AWS's files have no such profile"
        ))),
        (found, _) => Ok(found.unwrap_or_default()),
    }
}
