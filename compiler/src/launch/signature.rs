//! What a kernel takes, as its manifest and its artifact each state it.

use crate::ir::{Context, Diagnostic, ErrorKind, Loc, Result, text};
use crate::lowering::driver::Entry;
use crate::manifest::{self, Role};
use crate::sim::{Parameter, Passing};

/// The parameters of a manifest's kernel, all at `loc`. Fails unless passing them gives the artifact what it declares.
///
/// Errors call the artifact `form`.
pub(super) fn parameters(
    cx: &Context,
    kernel: &manifest::Kernel,
    entry: &Entry,
    form: &str,
    loc: Loc,
) -> Result<Vec<Parameter>> {
    let error = |message: String| {
        let advice = format!("use the manifest that `laneflow compile` wrote together with this {form}");
        Diagnostic::error(loc, message).with_kind(ErrorKind::Usage).help(advice)
    };
    let name = &kernel.name;
    let mut parameters = Vec::new();
    let mut sizes = Vec::new();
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
    let passed = sizes.len();
    let taken = entry.sizes.len();
    if passed != taken {
        return Err(error(format!("the manifest passes `@{name}` {passed} values, but its {form} takes {taken}")));
    }
    match sizes.iter().zip(&entry.sizes).position(|(passed, taken)| passed != taken) {
        Some(at) => Err(error(format!("the manifest and the {form} differ in the size of value {at} of `@{name}`"))),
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
