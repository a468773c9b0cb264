//! Writing an integer, or a field of a memref, in terms of the kernel's parameters.

use laneflow_analysis::int::{Binary, IntOp};
use laneflow_ir::dialects::{gpu, keys, memref};
use laneflow_ir::flow::int_op;
use laneflow_ir::row::Mixed;
use laneflow_ir::{Body, BodyId, Context, DYNAMIC, OpRef, Value};

use super::MemoryFacts;
use crate::Extent;
use crate::surface::element_bytes;

/// The most values and fields that one trace looks at. Past that they count as unknown.
const MOST_STEPS: usize = 64;

/// One of the numbers that a launch passes for a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    /// An integer parameter, read as signed.
    Value,
    /// The address that a memref's offset counts from.
    Data,
    /// Where a memref's first element is.
    Offset,
    /// The size of a dimension.
    Size(usize),
    /// The stride of a dimension.
    Stride(usize),
}

/// A number that a launch's arguments decide. Its arithmetic wraps at 64 bits.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Term {
    /// This number.
    Constant(i64),
    /// A field of the parameter at this position.
    Parameter(usize, Field),
    /// The sum of two.
    Add(Box<[Term; 2]>),
    /// The first less the second.
    Sub(Box<[Term; 2]>),
    /// The product of two.
    Mul(Box<[Term; 2]>),
}

/// A part of a sum: some multiple of `factor`, and of `factor` times a field of a `parameter` if there is one.
#[derive(Clone, Copy)]
pub(super) struct Summand {
    pub factor: i64,
    pub parameter: Option<(usize, Field)>,
}

/// A number, as far as the parameters explain it.
pub(super) struct Traced {
    /// `None` if it also depends on something else, such as a block's id.
    pub exact: Option<Term>,
    /// It is a multiple of whatever all of these are.
    pub summands: Vec<Summand>,
}

impl Traced {
    fn constant(number: i64) -> Self {
        let factor = 1 << number.trailing_zeros().min(32);
        Self { exact: Some(Term::Constant(number)), summands: vec![Summand { factor, parameter: None }] }
    }

    fn parameter(position: usize, field: Field) -> Self {
        let summand = Summand { factor: 1, parameter: Some((position, field)) };
        Self { exact: Some(Term::Parameter(position, field)), summands: vec![summand] }
    }

    fn multiple_of(factor: i64) -> Self {
        Self { exact: None, summands: vec![Summand { factor, parameter: None }] }
    }

    fn sum(self, other: Self, term: fn(Box<[Term; 2]>) -> Term) -> Self {
        let exact = self.exact.zip(other.exact).map(|(left, right)| term(Box::new([left, right])));
        Self { exact, summands: [self.summands, other.summands].concat() }
    }

    fn plus(self, other: Self) -> Self {
        self.sum(other, Term::Add)
    }

    pub fn minus(self, other: Self) -> Self {
        self.sum(other, Term::Sub)
    }

    fn times(self, other: Self) -> Self {
        if self.exact == Some(Term::Constant(1)) {
            return other;
        }
        if self.summands.len() * other.summands.len() > MOST_STEPS {
            return Self::multiple_of(1);
        }
        // Of a row's number and a pitch, it is the pitch that is aligned: a memref's field, or else the right factor.
        let product = |left: Summand, right: Summand| Summand {
            factor: left.factor.saturating_mul(right.factor).min(1 << 32),
            parameter: left.parameter.into_iter().chain(right.parameter).max_by_key(|&(_, field)| field),
        };
        let summands =
            self.summands.iter().flat_map(|&left| other.summands.iter().map(move |&right| product(left, right)));
        let summands = summands.collect();
        Self { exact: self.exact.zip(other.exact).map(|(left, right)| Term::Mul(Box::new([left, right]))), summands }
    }
}

pub(super) struct Tracer<'a> {
    cx: &'a Context,
    body: &'a Body,
    function: BodyId,
    memory: &'a MemoryFacts,
    steps: usize,
}

impl<'a> Tracer<'a> {
    pub fn new(op: OpRef<'a>, function: BodyId, memory: &'a MemoryFacts) -> Self {
        Self { cx: op.cx, body: op.body, function, memory, steps: 0 }
    }

    /// The address of the first element of a memref, or an address that is given as an integer.
    pub fn address(&mut self, source: Value) -> Traced {
        let ty = self.body.ty(source);
        if self.cx.shape(ty).is_none() {
            return self.integer(source);
        }
        let bytes = Traced::constant(element_bytes(self.cx, self.cx.element(ty)));
        let skipped = self.field(source, Field::Offset).times(bytes);
        self.field(source, Field::Data).plus(skipped)
    }

    /// A size or a stride, which is this `field` of `source` unless it is given.
    pub fn extent(&mut self, extent: Extent, source: Value, field: Field) -> Traced {
        match extent {
            Extent::Constant(number) => Traced::constant(number),
            Extent::Value(value) => self.integer(value),
            Extent::InMemref => self.field(source, field),
        }
    }

    /// The position of a value that is a parameter of a kernel.
    fn parameter(&self, value: Value) -> Option<usize> {
        let kernel = self.body.op(self.cx, self.body.root());
        let (inputs, _) = self.cx.signature(kernel.get(keys::FUNCTION_TYPE)?)?;
        let parameters = self.body.arguments(self.body.entry()?).get(..inputs.len())?;
        parameters.iter().position(|&parameter| parameter == value).filter(|_| gpu::is_kernel(kernel))
    }

    fn definition(&mut self, value: Value) -> Option<OpRef<'a>> {
        self.steps += 1;
        self.body.defining_op(value).filter(|_| self.steps <= MOST_STEPS).map(|op| self.body.op(self.cx, op))
    }

    fn integer(&mut self, value: Value) -> Traced {
        if let Some(position) = self.parameter(value) {
            return Traced::parameter(position, Field::Value);
        }
        let computed = self.definition(value).and_then(|op| self.computed(op, value));
        computed.unwrap_or_else(|| Traced::multiple_of(self.memory.multiple(self.function, value)))
    }

    fn computed(&mut self, op: OpRef<'a>, value: Value) -> Option<Traced> {
        if let Some(number) = self.body.constant(value).and_then(|constant| self.cx.as_int(constant)) {
            return Some(Traced::constant(number));
        }
        if let Some(memref::Dim { source, index }) = memref::Dim::of(op) {
            let dim = self.cx.as_int(self.body.constant(index)?)?;
            return Some(self.field(source, Field::Size(dim.try_into().ok()?)));
        }
        if let Some(memref::ExtractAlignedPointerAsIndex { source }) = memref::ExtractAlignedPointerAsIndex::of(op) {
            return Some(self.field(source, Field::Data));
        }
        if let Some(memref::ExtractStridedMetadata { source }) = memref::ExtractStridedMetadata::of(op) {
            let rank = self.cx.shape(self.body.ty(source))?.len();
            let field = match self.body.position(value).checked_sub(2) {
                None => Field::Offset,
                Some(dim) if dim < rank => Field::Size(dim),
                Some(dim) => Field::Stride(dim - rank),
            };
            return Some(self.field(source, field));
        }
        let width = self.cx.int_width(op.result_type())?;
        let mut traced = match int_op(op)? {
            IntOp::ResizeSigned => self.integer(op.operand(0)),
            IntOp::ResizeUnsigned if self.cx.int_width(op.operand_type(0)) == Some(64) => self.integer(op.operand(0)),
            IntOp::ResizeUnsigned => Traced { exact: None, ..self.integer(op.operand(0)) },
            IntOp::Binary(Binary::Add(_)) => self.integer(op.operand(0)).plus(self.integer(op.operand(1))),
            IntOp::Binary(Binary::Sub(_)) => self.integer(op.operand(0)).minus(self.integer(op.operand(1))),
            IntOp::Binary(Binary::Mul(_)) => self.integer(op.operand(0)).times(self.integer(op.operand(1))),
            _ => return None,
        };
        // A narrower result wraps elsewhere than a term does. Its low bits are the same.
        traced.exact = traced.exact.filter(|_| width == 64);
        Some(traced)
    }

    fn field(&mut self, memref: Value, field: Field) -> Traced {
        let ty = self.body.ty(memref);
        let Some(((strides, offset), sizes)) = self.cx.strides(ty).zip(self.cx.shape(ty)) else {
            return Traced::multiple_of(1);
        };
        let stated = match field {
            Field::Offset => Some(offset),
            Field::Size(dim) => sizes.get(dim).copied(),
            Field::Stride(dim) => strides.get(dim).copied(),
            Field::Data | Field::Value => Some(DYNAMIC),
        };
        match (stated, self.parameter(memref)) {
            (None, _) => Traced::multiple_of(1),
            (Some(DYNAMIC), Some(position)) => Traced::parameter(position, field),
            (Some(DYNAMIC), None) => {
                let viewed = self.definition(memref).and_then(|op| self.viewed(op, memref, field));
                viewed.unwrap_or_else(|| Traced::multiple_of(1))
            }
            (Some(number), _) => Traced::constant(number),
        }
    }

    /// A field, which its type does not state, of the result of a view.
    fn viewed(&mut self, op: OpRef<'a>, result: Value, field: Field) -> Option<Traced> {
        let source = *op.operands().first()?;
        let keeps_start = [&memref::EXPAND_SHAPE, &memref::COLLAPSE_SHAPE, &memref::TRANSPOSE];
        let keeps_base = [&memref::SUBVIEW, &memref::REINTERPRET_CAST, &memref::EXTRACT_STRIDED_METADATA];
        match (op.def(), field) {
            (def, _) if def == &memref::CAST || def == &memref::ASSUME_ALIGNMENT => Some(self.field(source, field)),
            (def, _) if def == &memref::DISTINCT_OBJECTS => {
                Some(self.field(op.operand(self.body.position(result)), field))
            }
            (def, Field::Data | Field::Offset) if keeps_start.contains(&def) => Some(self.field(source, field)),
            (def, Field::Data) if keeps_base.contains(&def) => Some(self.field(source, field)),
            (def, Field::Data) if def == &memref::VIEW => {
                Some(self.address(source).plus(self.integer(memref::View::of(op)?.byte_shift)))
            }
            (def, _) if def == &memref::REINTERPRET_CAST => self.listed(op, field),
            (def, _) if def == &memref::SUBVIEW => self.subview(op, field),
            _ => None,
        }
    }

    /// An entry of the offsets, sizes or strides that an op is given.
    fn entry(&mut self, list: &[Mixed], dim: usize) -> Option<Traced> {
        Some(match *list.get(dim)? {
            Mixed::Constant(number) => Traced::constant(number),
            Mixed::Value(value) => self.integer(value),
        })
    }

    fn listed(&mut self, op: OpRef<'a>, field: Field) -> Option<Traced> {
        let view = memref::StridedView::of(op)?;
        match field {
            Field::Offset => self.entry(&view.mixed_offsets(), 0),
            Field::Size(dim) => self.entry(&view.mixed_sizes(), dim),
            Field::Stride(dim) => self.entry(&view.mixed_strides(), dim),
            Field::Data | Field::Value => None,
        }
    }

    fn subview(&mut self, op: OpRef<'a>, field: Field) -> Option<Traced> {
        let view = memref::StridedView::of(op)?;
        let source = view.source;
        let kept = memref::subview_kept_dims(op)?;
        match field {
            Field::Size(dim) => self.entry(&view.mixed_sizes(), kept[dim]),
            Field::Stride(dim) => {
                let step = self.entry(&view.mixed_strides(), kept[dim])?;
                Some(step.times(self.field(source, Field::Stride(kept[dim]))))
            }
            Field::Offset => {
                let mut offset = self.field(source, Field::Offset);
                for dim in 0..view.static_offsets.len() {
                    let start = self.entry(&view.mixed_offsets(), dim)?;
                    offset = offset.plus(start.times(self.field(source, Field::Stride(dim))));
                }
                Some(offset)
            }
            Field::Data | Field::Value => None,
        }
    }
}
