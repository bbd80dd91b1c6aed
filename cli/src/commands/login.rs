use std::io::IsTerminal;

use package::api::{Access, Identity, Key};
use workspace::{Address, Client, Home};

use crate::failure::{Failure, Outcome};
use crate::options::Global;
use crate::output;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  toscapkg login https://registry.example.com < token.txt")]
pub struct Login {
    /// The registry [default: --registry]
    #[arg(value_name = "URL")]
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
