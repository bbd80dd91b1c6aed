use std::fmt;
use std::str::FromStr;

use url::Url;

/// Where a registry is: a URL with no query, no user and no final slash.
#[derive(Clone, Debug)]
pub struct Address(Url);

impl Address {
    pub fn url(&self) -> &Url {
        &self.0
    }

    pub fn is_loopback(&self) -> bool {
        crate::http::is_loopback(&self.0)
    }

    /// `localhost` and `127.0.0.1` count as one host.
    pub fn is_same(&self, other: &Self) -> bool {
        let spelled =
            |address: &Self| address.to_string().replacen("://localhost:", "://127.0.0.1:", 1);
        spelled(self) == spelled(other)
    }
}

impl FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let form = "write a URL such as `https://registry.example.com`, with no user name or query";
        let url = Url::parse(text.trim()).map_err(|_| form)?;
        let is_plain = url.username().is_empty()
            && url.password().is_none()
            && url.query().is_none()
            && url.fragment().is_none();
        if is_plain && matches!(url.scheme(), "http" | "https") {
            Ok(Self(url))
        } else {
            Err(form.to_owned())
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.0.as_str().trim_end_matches('/'))
    }
}
