//! The part of `floria:plugins/dispatch`, as of Floria 0.0.5, that it takes to call a function.
//!
//! wasmtime holds these types against the component's own, so a plugin with another interface does not load.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use wasmtime::component::{
    ComponentNamedList, ComponentType, Instance, Lift, Lower, ResourceAny, TypedFunc,
};
use wasmtime::error::Context;
use wasmtime::{Result, Store, bail, ensure, format_err};

use crate::host::Host;

const EXPORT: &str = "floria:plugins/dispatch";
/// JSON has no infinity and no NaN, so the protocol writes them under this key.
const FLOAT_KEY: &str = "$float";
const DEEPEST_RESULT: usize = 100;
const LARGEST_RESULT: usize = 4 << 20;

/// The plugin owns every collection, so the host has only a handle on one.
#[derive(ComponentType, Lift, Lower)]
#[component(variant)]
enum Expression {
    #[component(name = "null")]
    Null,
    #[component(name = "integer")]
    Integer(i64),
    #[component(name = "unsigned-integer")]
    Unsigned(u64),
    #[component(name = "float")]
    Float(f64),
    #[component(name = "boolean")]
    Boolean(bool),
    #[component(name = "text")]
    Text(String),
    #[component(name = "blob")]
    Blob(Vec<u8>),
    #[component(name = "list")]
    List(ResourceAny),
    #[component(name = "map")]
    Map(ResourceAny),
    #[component(name = "custom")]
    Custom(ResourceAny),
    #[component(name = "call")]
    Call(ResourceAny),
}

#[derive(ComponentType, Lower)]
#[component(variant)]
#[expect(dead_code, reason = "the type matches the plugin's only with all of its cases")]
enum EntityKind {
    #[component(name = "class")]
    Class,
    #[component(name = "vertex-template")]
    VertexTemplate,
    #[component(name = "edge-template")]
    EdgeTemplate,
    #[component(name = "vertex")]
    Vertex,
    #[component(name = "edge")]
    Edge,
}

#[derive(ComponentType, Lower)]
#[component(record)]
struct EntityId {
    kind: EntityKind,
    directory: Vec<String>,
    name: String,
}

#[derive(ComponentType, Lower)]
#[component(record)]
struct CallSite {
    id: EntityId,
    property: Option<String>,
}

type Pairs = Vec<(Expression, Expression)>;
type Dispatched = Result<Option<Expression>, String>;

pub struct Exports {
    dispatch: TypedFunc<(String, Vec<Expression>, CallSite), (Dispatched,)>,
    new_list: TypedFunc<(Vec<Expression>,), (ResourceAny,)>,
    read_list: TypedFunc<(ResourceAny,), (Vec<Expression>,)>,
    new_map: TypedFunc<(Pairs,), (ResourceAny,)>,
    read_map: TypedFunc<(ResourceAny,), (Pairs,)>,
}

fn export<P, R>(store: &mut Store<Host>, instance: &Instance, name: &str) -> Result<TypedFunc<P, R>>
where
    P: ComponentNamedList + Lower,
    R: ComponentNamedList + Lift,
{
    let interface = instance.get_export_index(&mut *store, None, EXPORT);
    let index =
        interface.and_then(|outer| instance.get_export_index(&mut *store, Some(&outer), name));
    let index = index.ok_or_else(|| format_err!("it exports no `{name}` in `{EXPORT}`"))?;
    instance
        .get_typed_func(store, index)
        .with_context(|| format!("its `{name}` is not that of Floria 0.0.5"))
}

impl Exports {
    pub fn initialize(store: &mut Store<Host>, instance: &Instance) -> Result<Self> {
        let exports = Self {
            dispatch: export(store, instance, "dispatch")?,
            new_list: export(store, instance, "[constructor]list-resource")?,
            read_list: export(store, instance, "[method]list-resource.inner")?,
            new_map: export(store, instance, "[constructor]map-resource")?,
            read_map: export(store, instance, "[method]map-resource.inner")?,
        };
        let initialize = export::<(), (Result<(), String>,)>(store, instance, "initialize")?;
        let (started,) = initialize.call(store, ())?;
        started.map(|()| exports).map_err(|reason| format_err!("`initialize` failed: {reason}"))
    }

    /// The inner error is the function's own.
    pub fn dispatch(
        &self,
        store: &mut Store<Host>,
        function: &str,
        arguments: &[Value],
    ) -> Result<Result<Value, String>> {
        let arguments = self.lower_all(store, arguments)?;
        let id = EntityId { kind: EntityKind::Vertex, directory: Vec::new(), name: "test".into() };
        let call = (function.to_owned(), arguments, CallSite { id, property: None });
        Ok(match self.dispatch.call(&mut *store, call)?.0 {
            Ok(Some(result)) => Ok(self.lift(store, result, 0, &mut 0)?),
            Ok(None) => Ok(Value::Null),
            Err(reason) => Err(reason),
        })
    }

    fn lower_all(&self, store: &mut Store<Host>, values: &[Value]) -> Result<Vec<Expression>> {
        values.iter().map(|value| self.lower(store, value)).collect()
    }

    fn lower(&self, store: &mut Store<Host>, value: &Value) -> Result<Expression> {
        Ok(match value {
            Value::Null => Expression::Null,
            Value::Bool(value) => Expression::Boolean(*value),
            Value::Number(number) => match number.as_i64() {
                Some(whole) => Expression::Integer(whole),
                None => Expression::Float(number.as_f64().unwrap_or(f64::NAN)),
            },
            Value::String(text) => Expression::Text(text.clone()),
            Value::Array(items) => {
                let items = self.lower_all(store, items)?;
                Expression::List(self.new_list.call(store, (items,))?.0)
            }
            Value::Object(entries) => match entries.get(FLOAT_KEY).and_then(Value::as_str) {
                Some(name @ ("inf" | "-inf" | "nan")) if entries.len() == 1 => {
                    Expression::Float(name.parse()?)
                }
                _ => {
                    let pairs = entries.iter().map(|(key, value)| {
                        Ok((Expression::Text(key.clone()), self.lower(store, value)?))
                    });
                    let pairs = pairs.collect::<Result<_>>()?;
                    Expression::Map(self.new_map.call(store, (pairs,))?.0)
                }
            },
        })
    }

    /// `size` counts at least how many bytes the result has so far as JSON.
    fn lift(
        &self,
        store: &mut Store<Host>,
        expression: Expression,
        depth: usize,
        size: &mut usize,
    ) -> Result<Value> {
        *size += match &expression {
            Expression::Text(text) => 2 + text.len(),
            Expression::Blob(bytes) => 2 + bytes.len(),
            _ => 2,
        };
        ensure!(*size <= LARGEST_RESULT, "its result is larger than 4 MiB");
        ensure!(depth <= DEEPEST_RESULT, "its result is nested more than {DEEPEST_RESULT} deep");
        Ok(match expression {
            Expression::Null => Value::Null,
            Expression::Integer(whole) => whole.into(),
            Expression::Unsigned(whole) => whole.into(),
            Expression::Float(number) if number.is_finite() => number.into(),
            Expression::Float(number) => json!({FLOAT_KEY: number.to_string().to_lowercase()}),
            Expression::Boolean(value) => value.into(),
            Expression::Text(text) => text.into(),
            Expression::Blob(bytes) => BASE64_STANDARD.encode(bytes).into(),
            Expression::List(handle) => {
                let (items,) = self.read_list.call(&mut *store, (handle,))?;
                handle.resource_drop(&mut *store)?;
                let items = items.into_iter().map(|item| self.lift(store, item, depth + 1, size));
                Value::Array(items.collect::<Result<_>>()?)
            }
            Expression::Map(handle) => {
                let (pairs,) = self.read_map.call(&mut *store, (handle,))?;
                handle.resource_drop(&mut *store)?;
                let entries = pairs.into_iter().map(|(key, value)| {
                    let Value::String(key) = self.lift(store, key, depth + 1, size)? else {
                        bail!("its result has a map key that is not a string")
                    };
                    Ok((key, self.lift(store, value, depth + 1, size)?))
                });
                Value::Object(entries.collect::<Result<_>>()?)
            }
            Expression::Custom(_) | Expression::Call(_) => {
                bail!("its result is one of Floria's custom values or calls, and no TOSCA value")
            }
        })
    }
}
