//! Writes a line of Rust for each thing that a user can do with a public item.

use rustdoc_types::{
    Attribute, Enum, Function, GenericParamDefKind, Generics, Id, Item, ItemEnum, Struct,
    StructKind, Trait, Type, VariantKind,
};

use super::index::Index;
use super::syntax::{Syntax, list};

/// Rustdoc lists these, and no stable program can rely on them, or none should.
const UNPROMISED: [&str; 5] =
    ["Freeze", "RefUnwindSafe", "StructuralPartialEq", "UnsafeUnpin", "UnwindSafe"];

pub(super) fn of(index: &Index) -> Vec<String> {
    let imports = index.paths.iter().map(|path| format!("use {path} as _;"));
    let items = index.items().flat_map(|(name, within, item)| {
        let syntax = Syntax { index, within, this: name, elided: "'_" };
        match &item.inner {
            ItemEnum::Function(function) => vec![call(syntax, name, None, function)],
            ItemEnum::Constant { type_, .. } => vec![value(syntax, name, type_)],
            ItemEnum::Struct(given) => {
                [vec![fields(syntax, item, given)], members(syntax, &given.impls)].concat()
            }
            ItemEnum::Enum(given) => {
                [vec![variants(syntax, item, given)], members(syntax, &given.impls)].concat()
            }
            ItemEnum::Trait(given) => [true, false].map(|all| implement(syntax, given, all)).into(),
            _ => Vec::new(),
        }
    });
    let mut items: Vec<_> =
        items.flatten().map(|line| format!("const _: () = {{ {line} }};")).collect();
    items.dedup();
    imports.chain(items).collect()
}

fn is_open(item: &Item) -> bool {
    item.attrs.contains(&Attribute::NonExhaustive)
}

fn value(syntax: Syntax, path: &str, given: &Type) -> Option<String> {
    Some(format!("fn f() {{ let _: {} = {path}; }}", syntax.of(given)?))
}

/// A function with the released signature, which hands its arguments on.
fn call(
    syntax: Syntax,
    path: &str,
    outer: Option<&Generics>,
    function: &Function,
) -> Option<String> {
    let generics: Vec<_> = outer.into_iter().chain([&function.generics]).collect();
    let (parameters, predicates) = syntax.generics(&generics)?;
    let inputs = &function.sig.inputs;
    let of_self = Syntax { elided: "'this", ..syntax };
    let is_lent =
        matches!(inputs.first(), Some((name, Type::BorrowedRef { .. })) if name == "self");
    let declared = inputs.iter().enumerate().map(|(at, (_, given))| {
        Some(format!("a{at}: {}", if at == 0 && is_lent { of_self } else { syntax }.of(given)?))
    });
    let declared = list(declared, ", ")?;
    let output = output(if is_lent { of_self } else { syntax }, function)?;
    let passed = list((0..inputs.len()).map(|at| Some(format!("a{at}"))), ", ")?;
    let (start, end) = if function.header.is_async { ("async ", ".await") } else { ("", "") };
    let signature = format!("fn f<'this, {parameters}>({declared}) -> {output} where {predicates}");
    // With no argument, nothing else would say which types are meant.
    let types = match function.generics.params.as_slice() {
        [only] if inputs.is_empty() && matches!(only.kind, GenericParamDefKind::Type { .. }) => {
            format!("::<{}>", only.name)
        }
        _ => String::new(),
    };
    Some(format!("{start}{signature} {{ {path}{types}({passed}){end} }}"))
}

fn output(syntax: Syntax, function: &Function) -> Option<String> {
    function.sig.output.as_ref().map_or(Some("()".to_owned()), |given| syntax.of(given))
}

/// Calls a type's methods, and asks for its traits.
fn members(syntax: Syntax, impls: &[Id]) -> Vec<Option<String>> {
    let mut lines = Vec::new();
    for id in impls {
        let ItemEnum::Impl(block) = &syntax.within.index[id].inner else { continue };
        let Some(this) = syntax.of(&block.for_) else { continue };
        let syntax = Syntax { this: &this, ..syntax };
        if let Some(path) = &block.trait_ {
            let is_promised = !UNPROMISED.contains(&path.path.as_str()) && !block.is_negative;
            let is_plain = block.blanket_impl.is_none() && block.generics.params.is_empty();
            let name = syntax.path(path).filter(|_| is_promised && is_plain);
            let name = name.map(|name| name.replace("&'_", "&'static"));
            lines.push(name.map(|name| format!("fn f<T: {name}>() {{ f::<{this}>() }}")));
            continue;
        }
        for member in block.items.iter().filter_map(|id| syntax.within.index.get(id)) {
            let path = format!("<{this}>::{}", member.name.as_deref().unwrap_or_default());
            lines.push(match &member.inner {
                ItemEnum::Function(function) => {
                    call(syntax, &path, Some(&block.generics), function)
                }
                ItemEnum::AssocConst { type_, .. } => value(syntax, &path, type_),
                _ => None,
            });
        }
    }
    lines
}

/// An arm of a match that takes each field at its type. It has no `..` where a user needs none.
fn arm(syntax: Syntax, path: &str, fields: &[Option<Id>], is_open: bool) -> Option<String> {
    let (mut bound, mut typed) = (String::new(), String::new());
    for field in fields.iter().flatten().map(|id| &syntax.within.index[id]) {
        let (ItemEnum::StructField(given), name) = (&field.inner, field.name.as_ref()?) else {
            return None;
        };
        bound += &format!("{name}: _{name}, ");
        typed.extend(syntax.of(given).map(|given| format!("let _: *const {given} = _{name}; ")));
    }
    let rest = if is_open || fields.contains(&None) { ".." } else { "" };
    Some(format!("{path} {{ {bound}{rest} }} => {{ {typed}}}"))
}

fn all(fields: &[Id]) -> Vec<Option<Id>> {
    fields.iter().copied().map(Some).collect()
}

fn matching(syntax: Syntax, generics: &Generics, arms: &str) -> Option<String> {
    let parameters = syntax.generics(&[generics])?.0;
    let names = list(generics.params.iter().map(|each| Some(each.name.clone())), ", ")?;
    Some(format!("fn f<{parameters}>(it: &{}<{names}>) {{ match it {{ {arms} }} }}", syntax.this))
}

fn fields(syntax: Syntax, item: &Item, given: &Struct) -> Option<String> {
    let (fields, has_private) = match &given.kind {
        StructKind::Unit => (Vec::new(), false),
        StructKind::Tuple(fields) => (fields.clone(), false),
        StructKind::Plain { fields, has_stripped_fields } => (all(fields), *has_stripped_fields),
    };
    matching(
        syntax,
        &given.generics,
        &arm(syntax, syntax.this, &fields, has_private || is_open(item))?,
    )
}

fn variants(syntax: Syntax, item: &Item, given: &Enum) -> Option<String> {
    let arms = given.variants.iter().map(|id| {
        let variant = &syntax.within.index[id];
        let ItemEnum::Variant(inner) = &variant.inner else { return None };
        let fields = match &inner.kind {
            VariantKind::Plain => Vec::new(),
            VariantKind::Tuple(fields) => fields.clone(),
            VariantKind::Struct { fields, .. } => all(fields),
        };
        arm(
            syntax,
            &format!("{}::{}", syntax.this, variant.name.as_ref()?),
            &fields,
            is_open(variant),
        )
    });
    let rest = (is_open(item) || given.has_stripped_variants).then(|| Some("_ => {}".to_owned()));
    matching(syntax, &given.generics, &list(arms.chain(rest), " ")?)
}

/// A user's own implementation, of all the methods or of those that are required.
fn implement(syntax: Syntax, given: &Trait, has_all: bool) -> Option<String> {
    let inner = Syntax { this: "Self", ..syntax };
    let methods = given.items.iter().filter_map(|id| syntax.within.index.get(id)).map(|item| {
        let ItemEnum::Function(function) = &item.inner else { return None };
        if function.has_body && !has_all {
            return Some(String::new());
        }
        let (parameters, predicates) = inner.generics(&[&function.generics])?;
        let inputs = function.sig.inputs.iter().map(|(name, given)| {
            Some(format!("{}: {}", if name == "self" { name } else { "_" }, inner.of(given)?))
        });
        let (name, inputs, output) =
            (item.name.as_ref()?, list(inputs, ", ")?, output(inner, function)?);
        Some(format!(
            "fn {name}<{parameters}>({inputs}) -> {output} where {predicates} {{ loop {{}} }}"
        ))
    });
    let methods = list(methods, " ")?;
    Some(format!(
        "#[derive(Clone, Debug)] struct Own; impl {} for Own {{ {methods} }}",
        syntax.this
    ))
}
