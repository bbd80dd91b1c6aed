//! Makes arguments for a signature. It only proposes values: the checker says which are valid.

use std::rc::Rc;
use std::sync::Arc;

use fastrand::Rng;
use regex_syntax::hir::Hir;
use rustc_hash::FxHashMap;
use tosca::builtin::{BuiltinType, Function};
use tosca::check::cases::Cases;
use tosca::effective::{EffectiveSignature, TypeRef, Types, Typing};
use tosca::model::Form;
use tosca::yaml::{Entry, Node};

use super::pattern;
use crate::protocol::float_node;
use crate::verdict::Judge;

/// Below this depth a value has only what it must, so that a recursive type ends.
const OPTIONAL_DEPTH: usize = 3;
const DEEPEST: usize = 12;
const ATTEMPTS: usize = 20;
/// The values that may be proposed for one list of arguments.
const STEPS: usize = 20_000;

const STRINGS: [&str; 14] = [
    "",
    "a",
    " ",
    "0",
    "Hello, World",
    "-1.5",
    "true",
    "{}",
    "a\nb",
    "\"'\\",
    "é",
    "ß",
    "İ",
    "日本語😀",
];
const INTEGERS: [i64; 11] =
    [0, 1, -1, 2, 255, 256, 65_536, 1 << 31, (1 << 53) + 1, i64::MAX, i64::MIN];
const FLOATS: [f64; 11] =
    [0.0, 1.0, -1.0, 0.5, -0.5, 2.5, 0.1, -0.0, 1e16, f64::MAX, f64::MIN_POSITIVE];
const VERSIONS: [&str; 6] = ["0.1", "1.0", "1.9", "1.10", "1.0.0", "2.0.1.beta-2"];
const TIMESTAMPS: [&str; 5] = [
    "1970-01-01T00:00:00Z",
    "2000-02-29T23:59:59Z",
    "2024-05-01T12:30:00+02:00",
    "2024-05-01T11:00:00.5Z",
    "9000-12-31T00:00:00Z",
];
const BYTES: [&str; 4] = ["", "AA==", "aGk=", "//79"];

/// What is known of one typing's values.
struct Samples {
    /// It keeps the address, by which these are found, from being reused.
    _typing: Arc<Typing>,
    /// Valid values at which functions tend to break, the simplest first.
    edges: Vec<Node>,
    /// Those of the `$matches` calls in its clauses.
    patterns: Vec<Hir>,
    /// Its clauses' whole numbers, which may bound a value or its length.
    bounds: Vec<i64>,
}

pub struct Generator<'j, 'c, 'p> {
    judge: &'j mut Judge<'c, 'p>,
    types: Types<'p>,
    cases: Option<&'j Cases>,
    random: Rng,
    samples: FxHashMap<usize, Rc<Samples>>,
    /// For entries and arguments that have no type, and for keys.
    any: Arc<Typing>,
    string: Arc<Typing>,
    steps_left: usize,
}

fn integer(whole: i64) -> Node {
    Node::plain(&whole.to_string())
}

impl<'j, 'c, 'p> Generator<'j, 'c, 'p> {
    pub fn new(judge: &'j mut Judge<'c, 'p>, cases: Option<&'j Cases>, seed: u64) -> Self {
        Self {
            types: judge.caller.program.types(),
            judge,
            cases,
            random: Rng::with_seed(seed),
            samples: FxHashMap::default(),
            any: Typing::of(TypeRef::Absent),
            string: Typing::of(TypeRef::Builtin(BuiltinType::String)),
            steps_left: STEPS,
        }
    }

    /// Up to `count` lists of arguments: each argument's edge values first, and then random ones.
    pub fn calls(&mut self, signature: &EffectiveSignature, count: usize) -> Vec<Vec<Node>> {
        let counts = signature.counts();
        let most = (*counts.end()).min(signature.arguments.len() + 3);
        let typings: Vec<_> =
            (0..most).map(|at| signature.argument(at).unwrap_or(&self.any).clone()).collect();
        let edges: Vec<Rc<Samples>> =
            typings.iter().map(|typing| self.samples(typing, 0)).collect();
        let longest = edges.iter().map(|each| each.edges.len()).max().unwrap_or(0);
        let mut calls = Vec::new();
        for (rank, position) in (0..longest).flat_map(|rank| (0..most).map(move |at| (rank, at))) {
            let Some(edge) = edges[position].edges.get(rank) else { continue };
            let call = (0..(*counts.start()).max(position + 1)).map(|at| match at == position {
                true => Some(edge.clone()),
                false if rank == 0 => edges[at].edges.first().cloned(),
                false => self.random.choice(&edges[at].edges).cloned(),
            });
            calls.extend(call.collect::<Option<Vec<Node>>>());
        }
        calls.dedup();
        calls.truncate(count);
        let mut misses = 0;
        while calls.len() < count && misses < ATTEMPTS {
            self.steps_left = STEPS;
            let length = self.random.usize(*counts.start()..=most);
            let call: Option<Vec<Node>> =
                typings[..length].iter().map(|each| self.value(each, 0)).collect();
            misses = if call.is_some() { 0 } else { misses + 1 };
            calls.extend(call);
        }
        calls
    }

    fn value(&mut self, typing: &Arc<Typing>, depth: usize) -> Option<Node> {
        if depth > DEEPEST {
            return None;
        }
        let samples = self.samples(typing, depth);
        if samples.edges.is_empty() || self.random.u8(..4) > 0 {
            for _ in 0..ATTEMPTS {
                let Some(proposal) = self.propose(typing, &samples, depth) else { break };
                if self.judge.validator.accepts(&proposal, typing) {
                    return Some(proposal);
                }
            }
        }
        self.random.choice(&samples.edges).cloned()
    }

    fn samples(&mut self, typing: &Arc<Typing>, depth: usize) -> Rc<Samples> {
        let key = Arc::as_ptr(typing).addr();
        if let Some(known) = self.samples.get(&key) {
            return known.clone();
        }
        // A recursive type meets this while its edges are being made.
        self.samples.insert(key, self.read_clauses(typing).0.into());
        let (mut samples, constants) = self.read_clauses(typing);
        for proposal in self.edge_proposals(typing, &samples, constants, depth) {
            if !samples.edges.contains(&proposal) && self.judge.validator.accepts(&proposal, typing)
            {
                samples.edges.push(proposal);
            }
        }
        self.samples.entry(key).insert_entry(samples.into()).get().clone()
    }

    /// Samples with no edges yet, and the constants that the clauses compare a value with.
    fn read_clauses(&self, typing: &Arc<Typing>) -> (Samples, Vec<Node>) {
        const MOST_CONSTANTS: usize = 200;
        let (mut patterns, mut constants) = (Vec::new(), Vec::new());
        for clause in self.types.clauses_of(typing) {
            clause.value.walk(&mut |part| match &part.form {
                Form::Call(call) if call.builtin == Some(Function::Matches) => {
                    let written = call.arguments.get(1).and_then(|pattern| pattern.literal());
                    patterns.extend(written.and_then(|pattern| regex_syntax::parse(pattern).ok()));
                }
                Form::Call(_) => {}
                Form::Escaped => constants.extend(part.literal().map(Node::string)),
                _ => constants.push(part.node.clone()),
            });
        }
        constants.truncate(MOST_CONSTANTS);
        let bounds = constants.iter().filter_map(Node::as_integer).collect();
        (Samples { _typing: typing.clone(), edges: Vec::new(), patterns, bounds }, constants)
    }

    fn edge_proposals(
        &mut self,
        typing: &Arc<Typing>,
        samples: &Samples,
        constants: Vec<Node>,
        depth: usize,
    ) -> Vec<Node> {
        let strings = |texts: &[&str]| Vec::from_iter(texts.iter().copied().map(Node::string));
        let near =
            samples.bounds.iter().flat_map(|at| [*at, at.saturating_sub(1), at.saturating_add(1)]);
        let lengths =
            near.clone().filter_map(|at| usize::try_from(at).ok().filter(|at| *at <= 1_000));
        let mut edges = match self.types.base(typing.of) {
            Some(BuiltinType::String) => {
                let mut edges = strings(&STRINGS);
                let shortest =
                    samples.patterns.iter().map(|each| pattern::sample(each, 0, &mut self.random));
                let long = lengths.chain([300]).map(|length| "a".repeat(length));
                edges.extend(shortest.chain(long).map(|text| Node::string(&text)));
                edges
            }
            Some(BuiltinType::Integer) => INTEGERS.into_iter().chain(near).map(integer).collect(),
            Some(BuiltinType::Float) => {
                let written = constants.iter().filter_map(Node::as_number);
                let near = written.flat_map(|at| [at, at.next_down(), at.next_up()]);
                FLOATS.into_iter().chain(near).map(float_node).collect()
            }
            Some(BuiltinType::Boolean) => vec![Node::plain("false"), Node::plain("true")],
            Some(BuiltinType::Nil) => vec![Node::default()],
            Some(BuiltinType::Version) => strings(&VERSIONS),
            Some(BuiltinType::Timestamp) => strings(&TIMESTAMPS),
            Some(BuiltinType::Bytes) => strings(&BYTES),
            Some(BuiltinType::Range) => {
                vec![Node::list([0, 0].map(integer)), Node::list([0, 1].map(integer))]
            }
            Some(BuiltinType::List | BuiltinType::Map) => {
                let lengths = [0, 1, 2, 2, 2, 3].into_iter().chain(lengths);
                lengths.filter_map(|length| self.collection(typing, length, depth)).collect()
            }
            Some(_) => {
                let units = self.units(typing);
                let amounts =
                    units.iter().flat_map(|unit| [0, 1].map(|amount| format!("{amount} {unit}")));
                amounts.take(12).map(|text| Node::string(&text)).collect()
            }
            None if typing.of.id().is_some() => [0.0, 1.0]
                .into_iter()
                .filter_map(|share| self.record(typing, share, depth))
                .collect(),
            None => vec![
                Node::string(""),
                integer(0),
                Node::plain("false"),
                Node::list([]),
                Node::map([]),
            ],
        };
        let listed = self.cases.iter().flat_map(|cases| &cases.values);
        let listed = listed.filter(|case| case.is_valid && Some(case.data_type) == typing.of.id());
        edges.extend(constants.into_iter().chain(listed.map(|case| case.value.clone())));
        edges
    }

    fn units(&self, typing: &Typing) -> Vec<String> {
        let own = self.types.of_type(typing.of).and_then(|effective| effective.units.as_ref());
        let older = ["B", "MiB", "s", "ms", "Hz", "bps"].map(str::to_owned);
        own.map_or_else(|| older.to_vec(), |units| units.spellings().take(100).collect())
    }

    fn propose(&mut self, typing: &Arc<Typing>, samples: &Samples, depth: usize) -> Option<Node> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        Some(match self.types.base(typing.of) {
            Some(BuiltinType::String) => match self.random.choice(&samples.patterns) {
                Some(each) => Node::string(&pattern::sample(each, 6, &mut self.random)),
                None => self.text(),
            },
            Some(BuiltinType::Integer) => integer(self.whole(&samples.bounds)),
            Some(BuiltinType::Float) => {
                let fraction = [0.0, 0.5, self.random.f64()][self.random.usize(..3)];
                float_node(self.whole(&samples.bounds) as f64 + fraction)
            }
            Some(BuiltinType::Boolean) => Node::plain(&self.random.bool().to_string()),
            Some(BuiltinType::Nil) => Node::default(),
            Some(BuiltinType::Version) => {
                let parts = (0..self.random.usize(2..=3)).map(|_| self.random.u8(..13).to_string());
                Node::string(&Vec::from_iter(parts).join("."))
            }
            Some(BuiltinType::Timestamp) => {
                let [year, month, day, hour, minute] =
                    [1990..2040, 1..13, 1..29, 0..24, 0..60].map(|range| self.random.u32(range));
                let offset = self.random.choice(["Z", "+02:00", "-09:30"])?;
                Node::string(&format!(
                    "{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:00{offset}"
                ))
            }
            Some(BuiltinType::Bytes) => {
                let length = 4 * self.random.usize(..6);
                Node::string(&String::from_iter((0..length).map(|_| self.random.alphanumeric())))
            }
            Some(BuiltinType::Range) => {
                let least = self.random.i64(-5..100);
                Node::list([least, least + self.random.i64(0..100)].map(integer))
            }
            Some(BuiltinType::List | BuiltinType::Map) => {
                // Two entries are the commonest demand that a signature cannot state.
                let length = if self.random.bool() { 2 } else { self.random.usize(..6) };
                self.collection(typing, if depth < OPTIONAL_DEPTH { length } else { 0 }, depth)?
            }
            Some(_) => {
                let units = self.units(typing);
                Node::string(&format!(
                    "{} {}",
                    self.random.u32(..2_000),
                    self.random.choice(units)?
                ))
            }
            None if typing.of.id().is_some() => self.record(typing, 0.5, depth)?,
            None if self.random.bool() => self.text(),
            None => integer(self.whole(&[])),
        })
    }

    fn text(&mut self) -> Node {
        let random = &mut self.random;
        let (length, variety) = (random.usize(..16), random.u8(1..=12));
        let letters = (0..length).map(|_| match random.u8(..variety) {
            0..5 => random.lowercase(),
            5..8 => random.alphanumeric(),
            8 => ' ',
            9 | 10 => random.char(' '..='~'),
            _ => {
                random.choice(['\t', '\n', 'é', 'ß', 'Σ', 'K', '٣', '\u{a0}', '😀']).unwrap_or(' ')
            }
        });
        Node::string(&String::from_iter(letters))
    }

    fn whole(&mut self, bounds: &[i64]) -> i64 {
        match (self.random.u8(..4), self.random.choice(bounds), self.random.choice(bounds)) {
            (0 | 1, Some(one), Some(other)) => self.random.i64(*one.min(other)..=*one.max(other)),
            (0 | 1, ..) => self.random.i64(-10..=10),
            (2, ..) => self.random.i64(-1_000..=1_000),
            _ => self.random.i64(..) >> self.random.u32(..56),
        }
    }

    fn collection(&mut self, typing: &Arc<Typing>, length: usize, depth: usize) -> Option<Node> {
        let entry = self.types.entry_of(typing).unwrap_or(&self.any).clone();
        let values = (0..length).map(|_| self.value(&entry, depth + 1));
        let values: Vec<Node> = values.collect::<Option<_>>()?;
        if self.types.base(typing.of) == Some(BuiltinType::List) {
            return Some(Node::list(values));
        }
        let (keys, mut entries) =
            (self.types.key_of(typing).unwrap_or(&self.string).clone(), Vec::<Entry>::new());
        for value in values {
            let key = self.value(&keys, depth + 1)?;
            if entries.iter().all(|entry| entry.key != key) {
                entries.push(Entry { key, value });
            }
        }
        Some(Node::map(entries))
    }

    /// A complex value, with about this `share` of the properties that it may leave out.
    fn record(&mut self, typing: &Typing, share: f64, depth: usize) -> Option<Node> {
        let (fields, mut entries) = (self.types.fields_of(typing), Vec::new());
        for field in fields.members().into_iter().filter(|field| field.value.is_none()) {
            let is_wanted = field.is_required && field.preset().is_none();
            if is_wanted || depth < OPTIONAL_DEPTH && self.random.f64() < share {
                let value = self.value(&field.typing, depth + 1);
                entries.extend(value.map(|value| Entry::new(&field.name, value)));
            }
        }
        Some(Node::map(entries))
    }
}
