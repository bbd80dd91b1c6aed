//! How many cases `test` runs in a second, once its runtime has started.

use std::path::PathBuf;

use crate::measure::{process, race};
use crate::support::{User, repository};
use crate::table::Figure::PerSecond;
use crate::{Options, inputs, table};

pub fn run(options: &Options) {
    let tools = std::env::var_os("TOSCAPKG_TOOLS");
    let tools = tools.map_or_else(|| repository().join("target/tools"), PathBuf::from);
    let user = User::new().with("TOSCAPKG_WASM", tools.join("toscapkg-wasm").to_str().unwrap());
    let (examples, count) = (repository().join("examples"), options.scaled(50_000));
    let case = |number| {
        let words = inputs::sentence(number, 3);
        format!("  - {{arguments: [{words}], result: {}}}\n", words.replace(' ', "-"))
    };
    for (file, count) in [("one.yaml", 1), ("many.yaml", count + 1)] {
        user.write(
            file,
            format!("functions:\n  slug:\n{}", String::from_iter((0..count).map(case))),
        );
    }
    for (runtime, processor) in [("Python", "ubicity"), ("Wasm", "puccini")] {
        let test = |cases| {
            let mut command = user.command(&["test", "--processor", processor, "--cases", cases]);
            command.arg(examples.join(format!("text-{processor}"))).arg("-I").arg(&examples);
            process(command)
        };
        let [one, many] = race(options.scaled(3), [&|_| test("one.yaml"), &|_| test("many.yaml")]);
        let rate = PerSecond(count as f64 / (many - one));
        table::floor(
            &format!("Cases of `test` on {runtime}, after its start"),
            rate,
            PerSecond(10_000.0),
        );
    }
}
