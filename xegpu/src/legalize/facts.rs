//! What is known, before the kernel runs, of where a block access goes.

use laneflow_analysis::Solution;
use laneflow_analysis::int::{IntFact, IntRange};
use laneflow_ir::{BodyId, OpRef, Result};
use smallvec::SmallVec;

use crate::access::{self, Offsets};
use crate::layout::gcd;
use crate::normalize::BASE_ALIGNMENT;
use crate::surface::element_bytes;
use crate::{Access, BlockForm, BlockInstruction, Extent, Surface, SurfaceRules, TensorDesc};

/// What XeGPU demands of the address and the pitch of a 2D surface, in bytes.
const BASE_MULTIPLE: i64 = 64;
const PITCH_MULTIPLE: i64 = 16;

type Ranges = SmallVec<[IntRange; 2]>;

pub(crate) struct AccessFacts {
    pub desc: TensorDesc,
    pub surface: Surface,
    pub offsets: Offsets,
    pub element_bytes: i64,
    /// What the surface's address is a multiple of; `None` for a bare address, which the program vouches for.
    base_alignment: Option<i64>,
    /// Whether the rows of a 2D surface follow each other with no gap.
    is_dense: bool,
    starts: Ranges,
    sizes: Ranges,
    strides: Ranges,
}

/// Whether a block instruction may do an access.
pub(crate) enum Verdict {
    Legal,
    /// If, at run time, the surface's address is a multiple of `base` bytes and the column one of `column` elements.
    Depends {
        base: i64,
        column: i64,
    },
    Illegal,
}

/// The greatest power of two, up to a page, that every member is a multiple of.
pub(crate) fn multiple(range: &IntRange) -> i64 {
    1 << range.known_zeros().trailing_ones().min(12)
}

fn constant(range: &IntRange) -> Option<i64> {
    range.as_constant().map(|bits| bits as i64)
}

impl AccessFacts {
    pub fn new(op: OpRef<'_>, function: BodyId, ranges: &Solution<IntFact>) -> Result<Self> {
        let (cx, descriptor) = (op.cx, op.group("memory")[0]);
        let found = Surface::accessed_by(op).zip(TensorDesc::of(cx, op.body.ty(descriptor)));
        let (surface, desc) = found
            .filter(|(surface, desc)| surface.sizes.len() == desc.shape.len())
            .ok_or_else(|| access::unknown_surface(op, descriptor))?;
        op.ensure(cx.bit_width(desc.element).is_some_and(|bits| bits % 8 == 0), "needs elements that are whole bytes")?;
        let range = |extent: Extent| match extent {
            Some(Ok(number)) => Some(IntRange::constant(number as u64, 64)),
            Some(Err(value)) => ranges.fact_before(function.into(), op.id.into(), value.into()).range().copied(),
            None => None,
        };
        let all = |extents: &mut dyn Iterator<Item = Extent>| {
            extents.map(|extent| range(extent).unwrap_or(IntRange::full(64))).collect()
        };
        let (offsets, element_bytes) = (access::offsets(op, desc.shape.len()), element_bytes(cx, desc.element));
        let stated = op.body.defining_op(descriptor).and_then(|create| op.body.op(cx, create).int(BASE_ALIGNMENT));
        let base_alignment =
            stated.or_else(|| cx.shape(op.body.ty(surface.source)).map(|_| surface.base_alignment(cx, op.body)));
        let has_no_layout =
            matches!(cx[op.body.ty(surface.source)], laneflow_ir::TypeKind::MemRef { layout: None, .. });
        Ok(Self {
            is_dense: surface.sizes.last() == surface.strides.first()
                && (surface.strides[0].is_some() || has_no_layout),
            starts: all(&mut offsets.iter().map(|&offset| Some(offset))),
            sizes: all(&mut surface.sizes.iter().copied()),
            strides: all(&mut surface.strides.iter().copied()),
            base_alignment: base_alignment.map(|alignment| alignment.max(element_bytes)),
            desc: desc.clone(),
            surface,
            offsets,
            element_bytes,
        })
    }

    fn last(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Whether the block is known to lie within the surface along a dimension, or need not be checked.
    pub fn is_inside(&self, dim: usize) -> bool {
        let extent = self.desc.shape[dim] * if dim == self.last() { self.desc.array_length } else { 1 };
        let (start, size) = (&self.starts[dim], &self.sizes[dim]);
        !self.desc.checks_bounds
            || self.offsets.len() == 1
            || start.signed_min() >= 0 && start.signed_max().saturating_add(extent) <= size.signed_min()
    }

    /// Whether the block's offset along a dimension may be negative.
    pub fn may_start_before(&self, dim: usize) -> bool {
        self.starts[dim].signed_min() < 0
    }

    /// What the distance between rows along `dim` is a multiple of, in elements. The pitch of a 2D surface that only
    /// the running kernel knows follows XeGPU's rule.
    fn stride_multiple(&self, dim: usize) -> i64 {
        let is_promised = self.offsets.len() == 2 && !self.desc.is_shared && constant(&self.strides[dim]).is_none();
        let is_kept = self.strides[dim].known_ones() & (PITCH_MULTIPLE / self.element_bytes - 1).max(0) as u64 == 0;
        multiple(&self.strides[dim]).max(if is_promised && is_kept { PITCH_MULTIPLE / self.element_bytes } else { 1 })
    }

    /// The longest run of a row, from a multiple of its length in the block, that is contiguous and aligned to its size.
    pub fn contiguous_run(&self) -> i64 {
        let last = self.last();
        if constant(&self.strides[last]) != Some(1) {
            return 1;
        }
        let promised = if last == 1 { BASE_MULTIPLE } else { 1 };
        let base = (self.base_alignment.unwrap_or(promised) / self.element_bytes).max(1);
        (0..last).map(|dim| self.stride_multiple(dim)).chain([multiple(&self.starts[last])]).fold(base, gcd)
    }

    /// The longest [contiguous run](Self::contiguous_run) that is either wholly inside the surface or wholly outside.
    pub fn aligned_run(&self) -> i64 {
        let last = self.last();
        if self.is_inside(last) {
            return self.contiguous_run();
        }
        let is_pitch = last == 1 && self.is_dense;
        gcd(self.contiguous_run(), multiple(&self.sizes[last]).max(if is_pitch { self.stride_multiple(0) } else { 1 }))
    }

    /// Sizes and strides that are known only at run time are taken to follow the rules, as XeGPU demands.
    pub fn verdict(&self, row: &BlockInstruction, rules: &SurfaceRules) -> Verdict {
        let (last, bytes) = (self.last(), self.element_bytes);
        let in_bytes = |range: &IntRange| constant(range).map(|elements| elements.saturating_mul(bytes));
        let (base, column) = match (row.form, row.access) {
            (BlockForm::Linear, Access::Store) => (rules.linear_store_alignment, rules.linear_store_alignment),
            (BlockForm::Linear, _) => (rules.linear_load_alignment, rules.linear_load_alignment),
            _ => (rules.base_alignment, rules.column_multiple),
        };
        let (width, pitch) = (in_bytes(&self.sizes[last]), in_bytes(&self.strides[0]));
        let has_good_rows = row.form == BlockForm::Linear
            || width.is_none_or(|width| {
                (rules.least_width..=rules.greatest_extent).contains(&width) && width % rules.column_multiple == 0
            }) && pitch.is_none_or(|pitch| {
                (width.unwrap_or(rules.least_width)..=rules.greatest_extent).contains(&pitch)
                    && pitch % rules.pitch_multiple == 0
            }) && constant(&self.sizes[0]).is_none_or(|height| (1..=rules.greatest_extent).contains(&height));
        let column = (column / bytes).max(1);
        let is_stray = self.starts[last].known_ones() & (column - 1) as u64 != 0;
        // The hardware takes 32-bit coordinates, so one that is known to be larger would wrap into the surface.
        let is_far = self
            .starts
            .iter()
            .any(|start| start.signed_min() > i32::MAX.into() || start.signed_max() < i32::MIN.into());
        if !has_good_rows || is_stray || is_far || self.desc.is_shared || constant(&self.strides[last]) != Some(1) {
            return Verdict::Illegal;
        }
        let unless_known = |needed: i64, known: i64| if known % needed == 0 { 1 } else { needed };
        match (
            unless_known(base, self.base_alignment.unwrap_or(base)),
            unless_known(column, multiple(&self.starts[last])),
        ) {
            (1, 1) => Verdict::Legal,
            (base, column) => Verdict::Depends { base, column },
        }
    }
}
