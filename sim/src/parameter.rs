//! A kernel's parameters, and which arrays each takes.

use laneflow_ir::dialects::{keys, llvm};
use laneflow_ir::flow::Space;
use laneflow_ir::{Context, Loc, OpRef, Shape, Type, TypeKind, Value};

use crate::{Array, Element, Failure};

/// What a parameter takes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Passing {
    /// An array with no dimensions. A 64-bit integer also takes any array with some, as its address.
    Scalar(Element),
    /// An array of this shape, where `None` is any size.
    Memref(Element, Vec<Option<usize>>),
    /// Any array, as its address.
    Pointer,
}

/// A parameter of a kernel.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name in the source without the `%`, or else `arg` and its position.
    pub name: String,
    /// Its MLIR type.
    pub ty: String,
    /// Where it is declared.
    pub loc: Loc,
    /// What it takes.
    pub passing: Passing,
    /// Whether it is `llvm.noalias`.
    pub is_exclusive: bool,
    /// What its `llvm.align` says, or else 1.
    pub alignment: u64,
    /// The strides and the offset that a memref's type states.
    pub(crate) layout: (Shape, i64),
    /// Whether the type has a layout. Without one a memref is dense, also where its strides are not known.
    pub(crate) has_layout: bool,
}

impl Parameter {
    /// The parameters of a function. Fails if there is one that no array can be passed for.
    pub fn all(function: OpRef<'_>) -> Result<Vec<Self>, Failure> {
        let cx = function.cx;
        let body = function.body;
        let parameter = |(position, &value): (usize, &Value)| {
            let ty = body.ty(value);
            let named = body.name(value);
            let passing = passing(function, ty).ok_or_else(|| {
                Failure::unsupported(function, format_args!("it has a parameter of type `{}`", cx.type_text(ty)))
            })?;
            let name =
                named.and_then(|pos| cx.value_name_at(pos)).map_or(format!("arg{position}"), |name| name[1..].into());
            let loc = named.map_or(function.loc(), Loc::from);
            let layout = cx.strides(ty).unwrap_or_default();
            let attrs = cx.items(function.get(keys::ARG_ATTRS)).get(position).copied();
            let is_exclusive = cx.entry(attrs, "llvm.noalias").is_some();
            let alignment =
                cx.entry(attrs, "llvm.align").and_then(|bytes| cx.as_int(bytes)).map_or(1, i64::unsigned_abs);
            let has_layout = matches!(cx[ty], TypeKind::MemRef { layout: Some(_), .. });
            let ty = cx.type_text(ty).into();
            Ok(Self { name, ty, loc, passing, is_exclusive, alignment, layout, has_layout })
        };
        values(function).iter().enumerate().map(parameter).collect()
    }

    /// Whether an array is passed in memory, where the kernel may write it.
    pub fn is_in_memory(&self, array: &Array) -> bool {
        match self.passing {
            Passing::Scalar(element) => element == Element::Int(64) && !array.shape().is_empty(),
            _ => true,
        }
    }

    /// Whether an array can be passed for it.
    pub fn takes(&self, array: &Array) -> bool {
        match &self.passing {
            Passing::Memref(element, shape) => {
                let fits = |(wanted, &size): (&Option<usize>, &usize)| wanted.is_none_or(|wanted| wanted == size);
                *element == array.element()
                    && shape.len() == array.shape().len()
                    && shape.iter().zip(array.shape()).all(fits)
            }
            Passing::Scalar(element) if array.shape().is_empty() => *element == array.element(),
            _ => self.is_in_memory(array),
        }
    }
}

/// Whether a type is a memref in the memory that a workgroup shares.
pub(crate) fn is_shared(cx: &Context, ty: Type) -> bool {
    matches!(cx[ty], TypeKind::MemRef { .. }) && Space::named_by(cx, ty) == Some(Space::Shared)
}

/// The block arguments that a function's caller gives.
pub(crate) fn values<'a>(function: OpRef<'a>) -> &'a [Value] {
    let arguments = function.body.entry().map_or(&[][..], |entry| function.body.arguments(entry));
    if function.is(&llvm::FUNC) {
        return arguments;
    }
    let signature = function.get(keys::FUNCTION_TYPE).and_then(|ty| function.cx.signature(ty));
    &arguments[..signature.map_or(arguments.len(), |(inputs, _)| inputs.len())]
}

fn passing(function: OpRef<'_>, ty: Type) -> Option<Passing> {
    let cx = function.cx;
    match &cx[ty] {
        TypeKind::MemRef { shape, element, .. } if !is_shared(cx, ty) => {
            cx.strides(ty)?;
            let shape = shape.as_ref()?.iter().map(|&size| size.try_into().ok()).collect();
            Some(Passing::Memref(Element::of(cx, *element)?, shape))
        }
        _ if matches!(llvm::address_space(cx, ty), Some(0 | 1)) => Some(Passing::Pointer),
        _ => Element::of(cx, ty).map(Passing::Scalar),
    }
}
