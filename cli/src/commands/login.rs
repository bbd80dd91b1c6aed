use std::io::IsTerminal;

use package::api::{Access, Identity, Key};
use serde_json::json;
use workspace::{Address, Client, Home};

use crate::failure::{Failure, Outcome};
use crate::options::Global;
use crate::output;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  toscapkg login https://registry.example.com < token.txt")]
pub struct Login {
    /// The registry [default: --registry]
    #[arg(value_name = "URL", value_parser = Address::of_url)]
    address: Option<Address>,
    /// The token [default: read from standard input, which keeps it out of the shell's history]
    #[arg(long, env = "TOSCAPKG_TOKEN", hide_env_values = true)]
    token: Option<String>,
}

impl Login {
    pub fn run(self, global: &Global) -> Outcome {
        let address = self
            .address
            .map_or_else(|| Client::require(global).map(|client| client.address), Ok)?;
        let typed = || match std::io::stdin().is_terminal() {
            true => rpassword::prompt_password(format!("Token for {address}: ")).ok(),
            false => std::io::read_to_string(std::io::stdin()).ok(),
        };
        let token = self.token.filter(|token| !token.is_empty()).or_else(typed).unwrap_or_default();
        let token = token.trim_start_matches('\u{feff}').trim();
        if token.is_empty() {
            return Err(Failure::usage("no token was given")
                .hint("an admin makes one with `toscapkg admin token create ACCOUNT`"));
        }
        let client = Client::new(address.clone(), Some(token.to_owned()));
        let identity: Identity = client.get("/api/v1/me", &[])?;
        let path = Home::locate()?.log_in(&address, token)?;
        output::status(
            "Logged in",
            format_args!(
                "to {address} as {}; the token is in {}",
                identity.account.name,
                path.display()
            ),
        );
        let has_no_key =
            || client.get::<Vec<Key>>("/api/v1/keys", &[]).is_ok_and(|keys| keys.is_empty());
        if identity.token.access == Access::Publish && has_no_key() {
            output::hint(
                "to publish, make a signing key with `toscapkg key new`, \
                 and register it with `toscapkg key add`",
            );
        }
        global.format.print(&identity, |_| {});
        Ok(())
    }
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  toscapkg logout https://registry.example.com")]
pub struct Logout {
    /// The registry [default: --registry]
    #[arg(value_name = "URL", value_parser = Address::of_url)]
    address: Option<Address>,
}

impl Logout {
    pub fn run(self, global: &Global) -> Outcome {
        let address = self.address.or(Client::configured(global)?.map(|client| client.address));
        let had_token = address.as_ref().map(|own| Home::locate()?.log_out(own)).transpose()?;
        match &address {
            Some(address) if had_token == Some(true) => {
                output::status("Logged out", format_args!("of {address}"));
                output::hint("the token works until an admin runs `toscapkg admin token revoke`");
            }
            Some(address) => output::line(format_args!("No token is stored for {address}.")),
            None => output::line("No registry is set, and none is logged in to."),
        }
        if std::env::var("TOSCAPKG_TOKEN").is_ok_and(|token| !token.trim().is_empty()) {
            output::warning("TOSCAPKG_TOKEN is set, and is still used");
        }
        let registry = address.map(|address| address.to_string());
        let result = json!({"registry": registry, "logged_out": had_token == Some(true)});
        global.format.print(&result, |_| {});
        Ok(())
    }
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  toscapkg whoami")]
pub struct Whoami {}

impl Whoami {
    pub fn run(self, global: &Global) -> Outcome {
        let client = Client::require(global)?;
        let identity: Identity = client.get("/api/v1/me", &[])?;
        let mut result = json!(identity);
        result["registry"] = json!(client.address.to_string());
        global.format.print(&result, |_| {
            let Identity { account, token } = &identity;
            let access = json!(token.access).as_str().unwrap_or_default().to_owned();
            let scope = token.prefix.as_ref().map(|prefix| format!(", only under {prefix}"));
            let rows = [
                ("registry", client.address.to_string()),
                ("role", if account.admin { "admin" } else { "publisher" }.to_owned()),
                ("prefixes", Vec::from_iter(account.prefixes.iter().map(|own| &**own)).join(", ")),
                (
                    "processors",
                    Vec::from_iter(account.processors.iter().map(|own| &**own)).join(", "),
                ),
                ("token", format!("{} ({access}{})", token.id, scope.unwrap_or_default())),
                ("expires", token.expires_at.clone().unwrap_or_default()),
            ];
            output::data(&account.name);
            let given = rows.into_iter().filter(|(_, value)| !value.is_empty());
            output::table(given.map(|(label, value)| [format!("  {label}"), value]));
        });
        Ok(())
    }
}
