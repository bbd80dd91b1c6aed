//! Headless Chromium, through chromedriver.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use fantoccini::{Client, ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::{Value, json};

pub struct Browser {
    client: Client,
    runtime: tokio::runtime::Runtime,
    driver: Child,
}

impl Browser {
    pub fn start() -> Self {
        Self::with_preferences(json!({}))
    }

    pub fn without_javascript() -> Self {
        Self::with_preferences(json!({"profile.managed_default_content_settings.javascript": 2}))
    }

    fn with_preferences(preferences: Value) -> Self {
        let program = std::env::var("CHROMEDRIVER").unwrap_or_else(|_| "chromedriver".to_owned());
        let mut driver = Command::new(program)
            .arg("--port=0")
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .expect("the browser tests need chromedriver, on PATH or in CHROMEDRIVER");
        let mut lines = BufReader::new(driver.stdout.take().unwrap()).lines().map_while(Result::ok);
        let port = lines
            .find_map(|line| Some(line.split_once("successfully on port ")?.1.replace('.', "")));
        std::thread::spawn(move || lines.for_each(drop));
        let mut arguments = vec![
            "--headless",
            "--window-size=1300,900",
            "--disable-gpu",
            "--disable-dev-shm-usage",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
        ];
        // Chromium does not start as root with its sandbox on.
        if Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n") {
            arguments.push("--no-sandbox");
        }
        let capabilities = json!({"goog:chromeOptions": {"args": arguments, "prefs": preferences}});
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let mut builder = ClientBuilder::new(HttpConnector::new());
        builder.capabilities(capabilities.as_object().unwrap().clone());
        let address = format!("http://127.0.0.1:{}", port.expect("chromedriver did not start"));
        let client = runtime.block_on(builder.connect(&address)).unwrap_or_else(|error| {
            driver.kill().ok();
            panic!("Chromium did not start: {error}")
        });
        Self { client, runtime, driver }
    }

    pub fn open(&self, url: &str) {
        self.runtime.block_on(self.client.goto(url)).unwrap();
    }

    /// Waits for the element, since a click or a key may still be loading its page.
    #[track_caller]
    fn find(&self, selector: &str) -> fantoccini::elements::Element {
        let found = self.runtime.block_on(self.client.wait().for_element(Locator::Css(selector)));
        found.unwrap_or_else(|error| panic!("no `{selector}` at {}: {error}", self.url()))
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.runtime.block_on(self.find(selector).click()).unwrap();
    }

    #[track_caller]
    pub fn text(&self, selector: &str) -> String {
        self.runtime.block_on(self.find(selector).text()).unwrap()
    }

    /// Types into whatever has the focus.
    pub fn press(&self, keys: &str) {
        let typed = async { self.client.active_element().await?.send_keys(keys).await };
        self.runtime.block_on(typed).unwrap();
    }

    pub fn evaluate(&self, expression: &str) -> Value {
        self.runtime
            .block_on(self.client.execute(&format!("return {expression}"), Vec::new()))
            .unwrap()
    }

    /// What axe-core holds against the open page, by WCAG 2.1's levels A and AA.
    pub fn accessibility_faults(&self) -> Value {
        const RUN: &str = "return axe.run({resultTypes: ['violations'], runOnly: ['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa']}).then((found) => \
            found.violations.map((each) => `${each.id}: ${each.nodes[0].html} ${each.nodes[0].failureSummary}`))";
        let tools = std::env::var_os("TOSCAPKG_TOOLS");
        let tools = tools.map_or_else(|| super::repository().join("target/tools"), Into::into);
        let axe = std::fs::read_to_string(tools.join("axe/node_modules/axe-core/axe.min.js"));
        let axe = axe.expect("axe-core is not installed; `scripts/test` installs it");
        let patience = Some(std::time::Duration::from_secs(600));
        let limits = fantoccini::wd::TimeoutConfiguration::new(patience, patience, None);
        self.runtime.block_on(self.client.update_timeouts(limits)).unwrap();
        self.runtime.block_on(self.client.execute(&format!("{axe};\n{RUN}"), Vec::new())).unwrap()
    }

    pub fn back(&self) {
        self.runtime.block_on(self.client.back()).unwrap();
    }

    pub fn url(&self) -> String {
        self.runtime.block_on(self.client.current_url()).unwrap().into()
    }

    pub fn resize(&self, width: u32) {
        self.runtime.block_on(self.client.set_window_size(width, 900)).unwrap();
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.runtime.block_on(self.client.clone().close()).ok();
        self.driver.kill().ok();
        self.driver.wait().ok();
    }
}
