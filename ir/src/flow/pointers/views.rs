//! The ops that see a memref's memory another way, or take its fields out.

use laneflow_analysis::Facts;

use super::fact::element_bytes;
use super::{Number, Pointer, Strided};
use crate::dialects::memref::{self, StridedView};
use crate::{DYNAMIC, OpRef};

/// An op whose first operand is a memref, with the facts of its operands.
pub(super) struct View<'a, 'f> {
    pub op: OpRef<'a>,
    pub facts: &'a Facts<'f, Pointer>,
}

impl View<'_, '_> {
    /// The facts of the results, or `None` for any other op.
    pub fn results(&self) -> Option<Vec<Pointer>> {
        let source = self.facts.operand(0);
        let fields = source.strided.as_deref();
        let result = match self.op.def() {
            def if def == &memref::CAST => self.memref(source.address, fields.cloned()),
            // The spaces' windows in the generic one start at whole pages.
            def if def == &memref::MEMORY_SPACE_CAST => self.memref(source.address, fields.cloned()),
            def if def == &memref::ASSUME_ALIGNMENT => {
                let promised = Number::multiple_of(self.op.get(memref::AssumeAlignment::alignment)?);
                self.memref(source.address.and_also(promised), fields.cloned())
            }
            def if def == &memref::SUBVIEW => self.subview(source.address, fields?)?,
            def if def == &memref::REINTERPRET_CAST => self.reinterpreted(fields),
            def if def == &memref::VIEW => self.memref(source.address.plus(self.facts.operand(1).address), None),
            def if def == &memref::TRANSPOSE => self.transposed(source.address, fields?)?,
            def if [&memref::EXPAND_SHAPE, &memref::COLLAPSE_SHAPE, &memref::RESHAPE].contains(&def) => {
                self.memref(source.address, None)
            }
            def if def == &memref::DIM => {
                let dim = self.facts.operand(1).address.as_constant();
                let size = dim.and_then(|dim| fields?.sizes.get(usize::try_from(dim).ok()?));
                Pointer::number(size.copied().unwrap_or(Number::ANY))
            }
            def if def == &memref::EXTRACT_ALIGNED_POINTER_AS_INDEX => {
                Pointer::plain(source.buffers.clone(), fields.map_or(Number::ANY, |fields| fields.base))
            }
            def if def == &memref::EXTRACT_STRIDED_METADATA => return Some(self.metadata(fields?)),
            _ => return None,
        };
        Some(vec![result])
    }

    /// The first result: a memref in the source's buffers, with what its type states and what is known besides.
    fn memref(&self, address: Number, fields: Option<Strided>) -> Pointer {
        let ty = self.op.result_type();
        let buffers = self.facts.operand(0).buffers.clone();
        Pointer::of_type(self.op.cx, ty, buffers).knowing(self.op.cx, ty, address, fields)
    }

    /// The offsets, sizes and strides that an op is given, as constants or as operands.
    fn lists(&self) -> [Vec<Number>; 3] {
        let mut operands = self.facts.operands().skip(1).map(|operand| operand.address);
        [StridedView::static_offsets, StridedView::static_sizes, StridedView::static_strides].map(|key| {
            let entries = self.op.get(key).into_iter().flatten();
            let number = |entry| if entry == DYNAMIC { operands.next() } else { Some(Number::Exactly(entry)) };
            entries.filter_map(number).collect()
        })
    }

    fn subview(&self, address: Number, source: &Strided) -> Option<Pointer> {
        let [starts, sizes, steps] = self.lists();
        let distances = starts.iter().zip(&source.strides).map(|(start, &stride)| start.times(stride));
        let skipped = distances.fold(Number::Exactly(0), Number::plus);
        let kept = memref::subview_kept_dims(self.op)?;
        let fields = Strided {
            base: source.base,
            offset: source.offset.plus(skipped),
            sizes: kept.iter().map(|&dim| sizes[dim]).collect(),
            strides: kept.iter().map(|&dim| source.strides[dim].times(steps[dim])).collect(),
        };
        let skipped_bytes = skipped.times(element_bytes(self.op.cx, self.op.result_type()));
        Some(self.memref(address.plus(skipped_bytes), Some(fields)))
    }

    fn reinterpreted(&self, source: Option<&Strided>) -> Pointer {
        let [offsets, sizes, strides] = self.lists();
        let base = source.map_or(Number::ANY, |source| source.base);
        self.memref(Number::ANY, Some(Strided { base, offset: offsets[0], sizes, strides }))
    }

    fn transposed(&self, address: Number, source: &Strided) -> Option<Pointer> {
        let order = memref::transposed_dims(self.op)?;
        let permuted = |list: &[Number]| order.iter().map(|&dim| list[dim]).collect();
        let fields = Strided { sizes: permuted(&source.sizes), strides: permuted(&source.strides), ..*source };
        Some(self.memref(address, Some(fields)))
    }

    fn metadata(&self, source: &Strided) -> Vec<Pointer> {
        let numbers = [&source.offset].into_iter().chain(&source.sizes).chain(&source.strides);
        [self.memref(source.base, None)].into_iter().chain(numbers.copied().map(Pointer::number)).collect()
    }
}
