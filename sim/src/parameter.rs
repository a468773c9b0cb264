//! A kernel's parameters, and how an array is passed for one.

use laneflow_ir::dialects::llvm;
use laneflow_ir::{DYNAMIC, Loc, OpRef, Shape, Type, TypeKind, Value};

use crate::array::each_position;
use crate::{Array, Element, Failure};

/// The most bytes that a strided memref may span.
const MOST_SPREAD: i64 = 1 << 32;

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
    /// The strides and the offset that a memref's type states.
    layout: (Shape, i64),
}

/// How an array lies in the buffer that a kernel is given.
#[derive(Clone, Debug)]
pub struct Placement {
    offset: usize,
    strides: Vec<usize>,
    /// The elements of the buffer.
    length: usize,
    is_dense: bool,
}

impl Parameter {
    /// The parameters of a function. Fails if there is one that no array can be passed for.
    pub fn all(function: OpRef<'_>) -> Result<Vec<Self>, Failure> {
        let (cx, body) = (function.cx, function.body);
        let parameter = |(position, &value): (usize, &Value)| {
            let (ty, named) = (body.ty(value), body.name(value));
            let passing = passing(function, ty).ok_or_else(|| {
                Failure::unsupported(function, format_args!("it has a parameter of type `{}`", cx.type_text(ty)))
            })?;
            let name =
                named.and_then(|pos| cx.value_name_at(pos)).map_or(format!("arg{position}"), |name| name[1..].into());
            let (loc, layout) = (named.map_or(function.loc(), Loc::from), cx.strides(ty).unwrap_or_default());
            Ok(Self { name, ty: cx.type_text(ty).into(), loc, passing, layout })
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

    /// Places an array as the type states, and otherwise densely. `None` if that goes backward or is too wide.
    pub fn placement(&self, array: &Array) -> Option<Placement> {
        let (stated, offset) = (&self.layout.0, if self.layout.1 == DYNAMIC { 0 } else { self.layout.1 });
        let (mut strides, mut span, mut dense, mut is_dense) = (vec![0; array.shape().len()], 1i64, 1i64, offset == 0);
        for (dim, &size) in array.shape().iter().enumerate().rev() {
            let stride = stated.get(dim).copied().filter(|&stride| stride != DYNAMIC);
            let stride = stride.unwrap_or(if is_dense { dense } else { span });
            (strides[dim], is_dense) = (stride.try_into().ok()?, is_dense && stride == dense);
            span = span.checked_add(stride.checked_mul((size as i64 - 1).max(0))?)?;
            dense = dense.checked_mul(size as i64)?;
        }
        let length =
            offset.checked_add(span).filter(|&end| is_dense || end < MOST_SPREAD / array.element().bytes() as i64)?;
        Some(Placement { offset: offset.try_into().ok()?, strides, length: length as usize, is_dense })
    }
}

/// The block arguments that a function's caller gives.
pub(crate) fn values<'a>(function: OpRef<'a>) -> &'a [Value] {
    let arguments = function.body.entry().map_or(&[][..], |entry| function.body.arguments(entry));
    let signature = function.type_prop("function_type").and_then(|ty| function.cx.signature(ty));
    &arguments[..signature.map_or(arguments.len(), |(inputs, _)| inputs.len())]
}

fn passing(function: OpRef<'_>, ty: Type) -> Option<Passing> {
    let cx = function.cx;
    match &cx[ty] {
        TypeKind::MemRef { shape, element, .. } if !crate::decode::is_shared(cx, ty) => {
            cx.strides(ty)?;
            let shape = shape.as_ref()?.iter().map(|&size| size.try_into().ok()).collect();
            Some(Passing::Memref(Element::of(cx, *element)?, shape))
        }
        _ if matches!(llvm::address_space(cx, ty), Some(0 | 1)) => Some(Passing::Pointer),
        _ => Element::of(cx, ty).map(Passing::Scalar),
    }
}

impl Placement {
    /// The elements before the first.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The stride of each dimension, in elements.
    pub fn strides(&self) -> &[usize] {
        &self.strides
    }

    /// Calls `copy` with the bytes of each element in the array and in the buffer.
    fn each(&self, array: &Array, mut copy: impl FnMut(std::ops::Range<usize>, std::ops::Range<usize>)) {
        let (size, mut next) = (array.element().bytes(), 0);
        each_position(array.shape(), |position| {
            let place = position.iter().zip(&self.strides).fold(self.offset, |sum, (at, stride)| sum + at * stride);
            copy(next..next + size, place * size..(place + 1) * size);
            next += size;
        });
    }

    /// The buffer for the array that was placed, with zeros in its gaps.
    pub fn spread(&self, array: &Array) -> Vec<u8> {
        if self.is_dense {
            return array.bytes.clone();
        }
        let mut buffer = vec![0; self.length * array.element().bytes()];
        self.each(array, |own, place| buffer[place].copy_from_slice(&array.bytes[own]));
        buffer
    }

    /// Reads the array back out of such a buffer.
    pub fn collect(&self, buffer: Vec<u8>, array: &mut Array) {
        if self.is_dense {
            array.bytes = buffer;
            return;
        }
        let mut bytes = vec![0; array.bytes.len()];
        self.each(array, |own, place| bytes[own].copy_from_slice(&buffer[place]));
        array.bytes = bytes;
    }
}
