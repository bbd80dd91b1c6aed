//! A Floria plugin that misbehaves on request, for the tests of the sandbox and its limits.

use floria_plugin_sdk::data::Expression;
use floria_plugin_sdk::{DispatchResult, floria_bindings, impl_dispatcher};
use wasip2::sockets::network::IpAddressFamily;

impl_dispatcher!("unruly", arguments, _call_site, {
    "echo" => Ok(arguments.into_iter().next()),
    "act" => act(&arguments),
});

fn act(arguments: &[Expression]) -> DispatchResult {
    let [Expression::Text(how)] = arguments else { return Err("act takes one string".into()) };
    Ok(Some(match how.as_str() {
        "hang" => loop {
            std::hint::black_box(());
        },
        "crash" => panic!("as asked"),
        "eat" => loop {
            std::hint::black_box(Vec::<u8>::with_capacity(16 << 20).leak());
        },
        "flood" => loop {
            floria_bindings::log("unruly", &"x".repeat(1 << 16));
        },
        "huge" => "x".repeat(5 << 20).into(),
        "refuse" => return Err("as asked".into()),
        "look" => {
            let variables = wasip2::cli::environment::get_environment().len();
            let folders = wasip2::filesystem::preopens::get_directories().len();
            let socket =
                wasip2::sockets::tcp_create_socket::create_tcp_socket(IpAddressFamily::Ipv4);
            let sockets = usize::from(socket.is_ok());
            format!("{variables} variables, {folders} folders, {sockets} sockets").into()
        }
        other => other.into(),
    }))
}
