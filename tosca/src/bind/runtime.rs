//! What runs an implementation, told from its location's scheme.

use url::Url;

use crate::path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Runtime {
    /// A file in the package, such as Python, shell or Wasm.
    File,
    /// The processor has it, so it links to no implementation.
    Builtin,
    Http,
    Fission,
}

struct Scheme {
    name: &'static str,
    runtime: Runtime,
    form: &'static str,
    /// Given what follows `://`.
    accepts: fn(&str) -> bool,
}

const SCHEMES: [Scheme; 4] = [
    Scheme {
        name: "builtin",
        runtime: Runtime::Builtin,
        form: "builtin://NAME",
        accepts: is_builtin_name,
    },
    Scheme {
        name: "http",
        runtime: Runtime::Http,
        form: "http://HOST/PATH",
        accepts: is_web_address,
    },
    Scheme {
        name: "https",
        runtime: Runtime::Http,
        form: "https://HOST/PATH",
        accepts: is_web_address,
    },
    Scheme {
        name: "fission",
        runtime: Runtime::Fission,
        form: "fission://NAMESPACE/NAME",
        accepts: is_fission_function,
    },
];

impl Runtime {
    /// The runtime of `location`. The error is what is wrong with it, and the forms that would do.
    pub fn of(location: &str) -> Result<Self, (String, String)> {
        let Some((name, rest)) = path::scheme(location).and_then(|_| location.split_once("://"))
        else {
            return Ok(Self::File);
        };
        match SCHEMES.iter().find(|scheme| scheme.name.eq_ignore_ascii_case(name)) {
            Some(scheme) if (scheme.accepts)(rest) => Ok(scheme.runtime),
            Some(scheme) => Err((
                format!("`{location}` is not a valid `{name}` location"),
                format!("write `{}`", scheme.form),
            )),
            None => {
                let forms: Vec<String> =
                    SCHEMES.iter().map(|scheme| format!("`{}`", scheme.form)).collect();
                Err((
                    format!("no runtime has the scheme `{name}`"),
                    format!("write a file's path, or one of {}", forms.join(", ")),
                ))
            }
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::File => "file",
            Self::Builtin => "builtin",
            Self::Http => "http",
            Self::Fission => "fission",
        }
    }
}

fn is_builtin_name(name: &str) -> bool {
    !name.is_empty()
        && name.chars().all(|letter| letter.is_alphanumeric() || "_-.".contains(letter))
}

fn is_web_address(address: &str) -> bool {
    !address.starts_with('/')
        && !address.contains(char::is_whitespace)
        && Url::parse(&format!("http://{address}")).is_ok()
}

/// Both parts name Kubernetes objects, so both are RFC 1123 labels.
fn is_fission_function(address: &str) -> bool {
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label
                .bytes()
                .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-')
            && !label.starts_with('-')
            && !label.ends_with('-')
    };
    address.split_once('/').is_some_and(|(namespace, name)| is_label(namespace) && is_label(name))
}
