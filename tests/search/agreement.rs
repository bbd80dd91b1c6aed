//! What people type finds what they mean, and the same on a server and in a static site.

use serde_json::Value;
use tosca::path::url_encode_segment;

use crate::support::browser::Browser;
use crate::support::{Engine, Registry, User, on_both};

on_both!(a_server_finds_what_is_meant);

const CLOUD: &str = "\
description: Machines, storage and networks.
node_types:
  Database: {description: Holds tables for an application.}
  DatabaseServer: {description: Runs databases.}
  LoadBalancer: {description: Spreads requests over several servers.}
  HttpLoadBalancer: {description: Routes by host and path.}
  Vpc: {description: A virtual network.}
  VirtualMachine: {description: A guest that is attached to a network.}
  NetworkCard: {description: Joins a virtual machine to a subnet.}
  Proxy: {description: Forwards traffic. It keeps a cache of replies.}
  Queue: {description: Delivers messages in order.}
  tosca.nodes.ObjectStorage: {description: Buckets of files.}
  Mailbox: {description: Keeps mail until it is read.}
policy_types:
  ScalingPolicy: {description: Adds machines when the load is high.}
data_types:
  Address: {description: Where a host is reached.}
functions:
  in_range: {description: Whether a value lies between two others., signatures: [{}]}
  to_string: {description: Writes a value as text., signatures: [{}]}
";

const CLUSTER: &str = "\
node_types:
  Deployment: {description: Keeps replicas of a pod running.}
  Pod: {description: Containers that are scheduled together.}
  Queue: {description: Jobs that wait for a worker.}
data_types:
  DeploymentSpec: {}
";

/// Each query, with the name of its first hit.
const EXPECTED: [(&str, &str); 44] = [
    ("Database", "Database"),
    ("databases", "Database"),
    ("DATABASES", "Database"),
    ("type for a database", "Database"),
    ("I need a database", "Database"),
    ("database servers", "DatabaseServer"),
    ("databse", "Database"),
    ("dtaabases", "Database"),
    ("load balancer", "LoadBalancer"),
    ("load balancers", "LoadBalancer"),
    ("load balancing", "LoadBalancer"),
    ("load-balancer", "LoadBalancer"),
    ("load balanser", "LoadBalancer"),
    ("balancer for http", "HttpLoadBalancer"),
    ("virtual network", "Vpc"),
    ("virtual networks", "Vpc"),
    ("virtual machines", "VirtualMachine"),
    ("network card", "NetworkCard"),
    ("subnets", "NetworkCard"),
    ("prox", "Proxy"),
    ("proxies", "Proxy"),
    ("caches", "Proxy"),
    ("forwarding traffic", "Proxy"),
    ("delivered messages", "Queue"),
    ("queues", "Queue"),
    ("object storage", "tosca.nodes.ObjectStorage"),
    ("tosca.nodes.ObjectStorage", "tosca.nodes.ObjectStorage"),
    ("a bucket", "tosca.nodes.ObjectStorage"),
    ("mailboxes", "Mailbox"),
    ("scaling policies", "ScalingPolicy"),
    ("policies", "ScalingPolicy"),
    ("addresses", "Address"),
    ("$in_range", "in_range"),
    ("in range", "in_range"),
    ("to string", "to_string"),
    ("value between", "in_range"),
    ("io.cluster:1.35/Deployment", "Deployment"),
    ("io.cluster/pod", "Pod"),
    ("cluster deploy", "Deployment"),
    ("deployments", "Deployment"),
    ("deploymnet", "Deployment"),
    ("containers", "Pod"),
    ("org.cloud", "org.cloud"),
    ("io.cluster:1.35", "io.cluster"),
];

fn write_profiles(user: &User) {
    user.profile("all/cloud", "org.cloud:1.0", CLOUD);
    user.profile("all/old", "io.cluster:1.34", CLUSTER).profile(
        "all/new",
        "io.cluster:1.35",
        CLUSTER,
    );
}

fn published(engine: Engine) -> (Registry, User) {
    let registry = Registry::start(engine);
    let admin = registry.admin();
    write_profiles(&admin);
    admin.sh("publish all").ok();
    (registry, admin)
}

fn names(found: &Value) -> Vec<String> {
    let hits = found["results"].as_array().unwrap().iter();
    hits.map(|hit| hit["name"].as_str().unwrap().to_owned()).collect()
}

fn served(registry: &Registry, query: &str) -> Vec<String> {
    names(&registry.get(&format!("/api/v1/search?q={}", url_encode_segment(query))).is(200).json())
}

fn a_server_finds_what_is_meant(engine: Engine) {
    let (registry, _) = published(engine);
    let first = |query| served(&registry, query).into_iter().next().unwrap_or_default();
    let wrong = EXPECTED.iter().map(|(query, name)| (query, name, first(query)));
    assert_eq!(Vec::from_iter(wrong.filter(|(_, name, found)| *name != found)), []);
    registry.get("/search?q=databse").says("a search for “database”");
}

#[test]
fn a_static_site_finds_the_same() {
    let (registry, admin) = published(Engine::Sqlite);
    admin.sh("doc all --out site").ok();
    admin.sh("publish all --to folder --public-url https://example.com").ok();
    let (page, browser) =
        (url::Url::from_file_path(admin.path("site/search.html")).unwrap(), Browser::start());
    for (query, _) in EXPECTED {
        browser.open(&format!("{page}?q={}", url_encode_segment(query)));
        let found = browser.evaluate(
            "[...document.querySelectorAll('#results .title')].map((hit) => hit.textContent)",
        );
        assert_eq!(found, serde_json::json!(served(&registry, query)), "{query}");
        let listed =
            admin.run(&["search", query, "--registry", "folder", "--format", "json"]).json();
        assert_eq!(names(&listed), served(&registry, query), "{query}");
    }
    browser.open(&format!("{}?q=databse", page.as_str().replace("/site/", "/folder/")));
    browser.click("#results .title");
    assert_eq!(browser.text(".titled h1"), "Database");
}
