//! Moving a tile between two layouts of subgroups, through shared memory.

use laneflow_ir::dialects::{gpu, memref};
use laneflow_ir::{Body, Context, Diagnostic, NewOp, Result, Shape, Type, TypeKind, Value};

use super::Splitter;
use super::memory::{piece_origins, piece_shape};
use crate::access::{self, Offset};
use crate::build::{extract_slice, insert_slice, reshape};
use crate::surface::element_bytes;
use crate::{Layout, MemDesc, ops};

/// The one buffer that all of a kernel's exchanges use in turn.
#[derive(Default)]
pub(super) struct Scratch {
    buffer: Option<Value>,
    bytes: i64,
}

fn shared_bytes(cx: &Context, bytes: i64) -> Type {
    cx.ty(TypeKind::MemRef {
        shape: Some([bytes][..].into()),
        element: Type::I8,
        layout: None,
        space: Some(cx.int_attr(3, Type::I64)),
    })
}

impl Scratch {
    /// Gives the buffer its size, and makes it the kernel's last workgroup attribution.
    pub fn attach(self, cx: &Context, body: &mut Body) {
        let (Some(buffer), Some(entry), root) = (self.buffer, body.entry(), body.root()) else { return };
        body.set_type(buffer, shared_bytes(cx, self.bytes));
        let (workgroup, private) = gpu::attributions(body.op(cx, root));
        let (count, private) = (workgroup.len() + 1, private[..private.len() - 1].to_vec());
        let first_private = body.position(buffer) - private.len();
        for &old in &private {
            let new = body.add_argument(entry, body.ty(old), body.value_loc(old));
            body.replace_uses(old, new);
        }
        body.retain_arguments(entry, |position| !(first_private..first_private + private.len()).contains(&position));
        body.set_prop(root, "workgroup_attributions", cx.int_attr(count as i128, Type::I64));
        if let Some(attrs) = body.prop(root, "workgroup_attrib_attrs") {
            body.set_prop(
                root,
                "workgroup_attrib_attrs",
                cx.array_attr(cx.items(Some(attrs)).iter().copied().chain([cx.dict_attr(Vec::new())])),
            );
        }
    }
}

impl Splitter<'_, '_> {
    pub(super) fn relayout(&mut self, share: Value, shape: &[i64], from: Layout, to: Layout) -> Result<Value> {
        if from.agrees_with(&to) { Ok(share) } else { self.exchange(share, shape, from, to) }
    }

    /// A matrix in the scratch buffer, with a row for each row of the tile.
    fn scratch_matrix(&mut self, shape: &[i64], element: Type) -> Result<Value> {
        let (cx, root, loc) = (self.b.cx, self.view(self.b.body.root()), self.b.loc);
        let Some(entry) = root.body.entry().filter(|_| root.is(&gpu::FUNC)) else {
            return Err(Diagnostic::error(
                loc,
                "this tile must move between subgroups, through shared memory that only a kernel has",
            )
            .help("run `--inline` first"));
        };
        let (count, columns) = (shape.iter().product::<i64>(), shape.last().copied().unwrap_or(1));
        let bytes = count * element_bytes(cx, element);
        let buffer =
            *self.scratch.buffer.get_or_insert_with(|| self.b.body.add_argument(entry, shared_bytes(cx, bytes), loc));
        self.scratch.bytes = self.scratch.bytes.max(bytes);
        let start = self.b.index(0);
        let part = self.b.value(NewOp::new(&memref::VIEW).operands([buffer, start]).result(shared_bytes(cx, bytes)));
        Ok(self.b.unary(
            &ops::CREATE_MEM_DESC,
            part,
            cx.custom_type(MemDesc::new(&[count / columns, columns], element)),
        ))
    }

    /// The parts of a share that are each one block of that matrix: their shape, and their origins in both.
    fn matrix_parts(&mut self, layout: &Layout, shape: &[i64]) -> (Shape, Vec<(Shape, [Offset; 2])>) {
        let (rank, mut part) = (shape.len(), piece_shape(layout, shape));
        part[..rank - 2].fill(1);
        let start = self.own_start(std::iter::repeat_n(Ok(0), rank).collect(), layout, rank);
        let mut place = |origin: Shape| {
            let offsets = self.piece_start(&start, layout, &origin);
            let row = (1..rank - 1).fold(offsets[0], |row, dim| {
                let row = access::as_value(&mut self.b, row);
                let skipped = self.b.mul_int(row, shape[dim]);
                access::add(&mut self.b, Err(skipped), offsets[dim])
            });
            (origin, [row, offsets[rank - 1]])
        };
        let places = piece_origins(layout, shape, &part).map(&mut place).collect();
        (part, places)
    }

    /// The first copy of each element is written, and every subgroup reads what it needs.
    pub(super) fn exchange(&mut self, share: Value, shape: &[i64], from: Layout, to: Layout) -> Result<Value> {
        let (cx, element, missing) =
            (self.b.cx, self.b.cx.element(self.b.ty(share)), 2usize.saturating_sub(shape.len()));
        let result_shape = to.local_shape(shape);
        let shape: Shape = std::iter::repeat_n(1, missing).chain(shape.iter().copied()).collect();
        let [from, to] = [from, to].map(|layout| layout.map_dims(|dim| Some(dim + missing)));
        let stored = cx.int_width(element).map_or(element, |width| cx.int_type(width.next_power_of_two().max(8)));
        let share = reshape(&mut self.b, share, &from.local_shape(&shape));
        let share = self.b.cast_int(share, cx.with_element(self.b.ty(share), stored));
        let matrix = self.scratch_matrix(&shape, stored)?;

        // The first barrier waits for those that still read the previous exchange.
        self.b.op(NewOp::new(&gpu::BARRIER));
        self.in_first_copy(&from, |this| {
            let (part, places) = this.matrix_parts(&from, &shape);
            for (origin, offsets) in places {
                let value = extract_slice(&mut this.b, share, &origin, &part);
                let value = reshape(&mut this.b, value, &part[part.len() - 2..]);
                this.b.op(access::with_list(
                    &this.b,
                    NewOp::new(&ops::STORE_MATRIX).operands([value, matrix]),
                    "const_offsets",
                    &offsets,
                ));
            }
            Ok(())
        })?;
        self.b.op(NewOp::new(&gpu::BARRIER));

        let (part, places) = self.matrix_parts(&to, &shape);
        let mut received = self.b.zero(cx.vector_type(&to.local_shape(&shape), stored));
        for (origin, offsets) in places {
            let load =
                access::with_list(&self.b, NewOp::new(&ops::LOAD_MATRIX).operand(matrix), "const_offsets", &offsets);
            let value = self.b.value(load.result(cx.vector_type(&part[part.len() - 2..], stored)));
            let value = reshape(&mut self.b, value, &part);
            received = insert_slice(&mut self.b, value, received, &origin);
        }
        let received = reshape(&mut self.b, received, &result_shape);
        Ok(self.b.cast_int(received, cx.vector_type(&result_shape, element)))
    }
}
