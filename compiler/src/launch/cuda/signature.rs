//! What a kernel takes, as its manifest and its PTX each state it.

use regex_lite::Regex;

use crate::ir::{Context, Diagnostic, Loc, Result, Source, text};
use crate::manifest::{self, Role};
use crate::sim::{Parameter, Passing};

/// A kernel as PTX declares it.
pub(super) struct Entry {
    /// Of its name in the text.
    pub offset: usize,
    /// The bytes of each parameter; `None` for one that is no number or array of numbers.
    sizes: Vec<Option<usize>>,
}

impl Entry {
    pub fn find(ptx: &Source, name: &str) -> Option<Self> {
        let pattern = |text| Regex::new(text).expect("a valid pattern");
        let skipped = pattern(r#"//[^\n]*|(?s:/\*.*?\*/)|"[^"\n]*""#);
        let code = skipped.replace_all(ptx.text(), |found: &regex_lite::Captures<'_>| " ".repeat(found[0].len()));
        let entries = pattern(r"\.entry\s+([\w$%]+)\s*(?:\(([^)]*)\))?");
        let entry = entries.captures_iter(&code).find(|entry| &entry[1] == name)?;
        let number = pattern(r"\.[bsuf](8|16|32|64|128)\b[^\[]*(?:\[\s*(\d+)\s*\])?");
        let size = |declaration| {
            let parts = number.captures(declaration)?;
            let count = parts.get(2).map_or(Ok(1), |count| count.as_str().parse::<usize>()).ok()?;
            count.checked_mul(parts[1].parse::<usize>().ok()? / 8)
        };
        let list = entry.get(2).map_or("", |list| list.as_str().trim());
        Some(Self { offset: entry.get(1)?.start(), sizes: list.split_terminator(',').map(size).collect() })
    }
}

/// The parameters of a manifest's kernel, all at `loc`. Fails unless passing them gives the PTX what it declares.
pub(super) fn parameters(cx: &Context, kernel: &manifest::Kernel, entry: &Entry, loc: Loc) -> Result<Vec<Parameter>> {
    let error = |message: String| {
        Diagnostic::error(loc, message).help("use the manifest that `laneflow compile` wrote together with this PTX")
    };
    let (name, mut parameters, mut sizes) = (&kernel.name, Vec::new(), Vec::new());
    for (position, stated) in kernel.parameters.iter().enumerate() {
        let declaration =
            format!("%{}: {}", stated.name.clone().unwrap_or_else(|| format!("arg{position}")), stated.ty);
        let roles: Vec<_> = stated.arguments.iter().map(|argument| argument.role).collect();
        let mut parameter = declared(cx, &declaration)
            .filter(|parameter| can_pass(&parameter.passing, &roles))
            .ok_or_else(|| error(format!("cannot pass `{declaration}` to `@{name}` as the manifest says")))?;
        let size = if let Passing::Scalar(element) = parameter.passing { element.bytes() } else { size_of::<u64>() };
        sizes.extend(roles.iter().map(|_| Some(size)));
        parameter.loc = loc;
        parameters.push(parameter);
    }
    let (passed, taken) = (sizes.len(), entry.sizes.len());
    if passed != taken {
        return Err(error(format!("the manifest passes `@{name}` {passed} values, but its PTX takes {taken}")));
    }
    match sizes.iter().zip(&entry.sizes).position(|(passed, taken)| passed != taken) {
        Some(at) => Err(error(format!("the manifest and the PTX differ in the size of value {at} of `@{name}`"))),
        None => Ok(parameters),
    }
}

/// The parameter that `%name: type` declares.
fn declared(cx: &Context, declaration: &str) -> Option<Parameter> {
    let source = cx.add_source("manifest", format!("func.func @kernel({declaration}) {{ return }}")).ok()?;
    let module = text::parse(cx, source).ok()?;
    let function = module.root(cx, module.children(module.top()).next()?);
    <[Parameter; 1]>::try_from(Parameter::all(function).ok()?).ok().map(|[parameter]| parameter)
}

fn can_pass(passing: &Passing, roles: &[Role]) -> bool {
    match passing {
        Passing::Memref(_, shape) if roles == [Role::Data] => !shape.contains(&None),
        Passing::Memref(_, shape) => roles.iter().copied().eq(Role::of_descriptor(shape.len())),
        _ => roles == [Role::Value],
    }
}
