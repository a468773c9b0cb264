//! Cutting a subgroup's tile ops to the size of one instruction, as a step that can be looked at.
//!
//! A compile does not need it: distribution cuts each product and access itself, and then finds the larger loads.

use laneflow_ir::row::{Key, Mixed, Traits};
use laneflow_ir::{Attr, Body, Builder, Context, NewOp, Op, OpRef, Result, Shape, TypeKind, Value};
use rustc_hash::FxHashMap;

use crate::access::{self, Descriptors, Offsets};
use crate::build::{extract_slice, insert_slice};
use crate::code_level::written_layouts;
use crate::layout::{Coords, all_coords, edit_attr};
use crate::ops::Dpas;
use crate::plan::annotate::{attrs_without_layouts, block_type, result_attr_name};
use crate::plan::{MAX_TILE, Owners};
use crate::{Atom, LayoutAttr, Scope, Target, blocks, ops};

/// The piece that one instruction handles, for each op that is cut. For a product it is M, N and K.
type Sizes = FxHashMap<Op, Shape>;

fn inst_data(cx: &Context, attr: Attr) -> Option<Shape> {
    let (layout, kept) = LayoutAttr::flatten(cx, attr)?;
    kept.into_iter().map(|dim| layout.inst_data.get(dim).copied()).collect()
}

/// The offsets of a gather, a scatter or a scattered prefetch.
fn scattered_offsets(op: OpRef<'_>) -> Option<Value> {
    let is_scattered = [&ops::LOAD, &ops::STORE, &ops::PREFETCH].contains(&op.def());
    ops::scattered_offsets(op).filter(|_| is_scattered)
}

/// The tile that an op reads, writes or computes. For a scattered access it is the offsets: chunks are not cut.
fn tile_shape<'a>(op: OpRef<'a>) -> Option<&'a [i64]> {
    let ty = if blocks::block_access(op).is_some() {
        op.body.ty(access::memory(op))
    } else {
        op.body.ty(scattered_offsets(op).or(op.results().next())?)
    };
    let is_fixed = !matches!(op.cx[ty], TypeKind::Vector { scalable: 1.., .. });
    op.cx.shape(ty).filter(|shape| is_fixed && !shape.is_empty() && shape.iter().product::<i64>() <= MAX_TILE)
}

fn product_size(op: OpRef<'_>, target: &dyn Target) -> Option<Shape> {
    let written = |key: Key<Attr>| inst_data(op.cx, op.get(key)?).filter(|size| size.len() == 2);
    let given = written(Dpas::layout_a).zip(written(Dpas::layout_b)).map(|(left, right)| [left[0], right[1], left[1]]);
    given.or_else(|| Owners::Lanes(target).instruction(op).map(|row| row.shape)).map(|size| size[..].into())
}

/// A scattered access is cut only where `inst_data` says so. A piece with one offset would be taken for a lane's access.
fn scattered_size(op: OpRef<'_>, offsets: &[i64]) -> Option<Shape> {
    let written = written_layouts(op).find_map(|attr| inst_data(op.cx, attr))?;
    let size = written.get(..offsets.len())?;
    let divides = offsets.iter().zip(size).all(|(whole, part)| whole % part == 0);
    (divides && size.iter().any(|&part| part > 1)).then(|| size.into())
}

/// `inst_data` decides; else what a user needs; else what a producer gives; else the shape of the target's sums.
fn sizes(cx: &Context, body: &Body, target: &dyn Target) -> Sizes {
    let is_cut = |op: &OpRef<'_>| {
        op.is(&ops::DPAS)
            || blocks::block_access(*op).is_some()
            || scattered_offsets(*op).is_some()
            || op.def().has(Traits::ELEMENTWISE) && op.results().len() == 1
    };
    let ops: Vec<(OpRef<'_>, &[i64])> =
        body.walk().map(|op| body.op(cx, op)).filter(is_cut).filter_map(|op| Some((op, tile_shape(op)?))).collect();
    let mut sizes = Sizes::default();
    let mut wanted = FxHashMap::<Value, Shape>::default();
    for &(op, shape) in ops.iter().rev() {
        let written =
            || written_layouts(op).find_map(|attr| inst_data(cx, attr)).filter(|size| size.len() == shape.len());
        let size = if op.is(&ops::DPAS) {
            product_size(op, target)
        } else if scattered_offsets(op).is_some() {
            scattered_size(op, shape)
        } else {
            written().or_else(|| wanted.get(&op.results().next()?).cloned())
        };
        for (operand, &value) in
            op.operands().iter().enumerate().filter(|(_, value)| cx.vector_shape(body.ty(**value)).is_some())
        {
            let size = size.as_ref().map(|size| operand_size(op, size, operand));
            let has_chunks = |size: &Shape| {
                scattered_offsets(op).is_some() && cx.shape(body.ty(value)).is_some_and(|own| own.len() > size.len())
            };
            wanted.extend(size.filter(|size| !has_chunks(size)).map(|size| (value, size)));
        }
        sizes.extend(size.map(|size| (op.id, size)));
    }
    let of_one_subgroup = target.matrix_instructions().iter().find(|row| row.scope() == Scope::Subgroup);
    let usual = of_one_subgroup.map_or([1, 1], |row| {
        let [.., sum] = row.operand_shapes();
        sum
    });
    for &(op, shape) in ops.iter().filter(|(op, _)| scattered_offsets(*op).is_none()) {
        let produced = op
            .operands()
            .iter()
            .find_map(|&value| Some(sizes.get(&body.defining_op(value)?)?.get(..shape.len())?.into()));
        let default = || {
            blocks::block_access(op).map(|_| {
                (0..shape.len()).map(|dim| *usual.get((dim + 2).wrapping_sub(shape.len())).unwrap_or(&1)).collect()
            })
        };
        if let Some(size) = produced.or_else(default).filter(|_| !op.is(&ops::DPAS)) {
            sizes.entry(op.id).or_insert(size);
        }
    }
    sizes
}

/// The piece of an operand; the result of a product is its operand 2.
fn operand_size(op: OpRef<'_>, size: &[i64], operand: usize) -> Shape {
    if op.is(&ops::DPAS) {
        [[size[0], size[2]], [size[2], size[1]], [size[0], size[1]]][operand][..].into()
    } else {
        size.into()
    }
}

/// Writes the sizes as `inst_data`, and cuts nothing.
pub(crate) fn annotate(cx: &Context, body: &mut Body, target: &dyn Target) {
    for (op, size) in sizes(cx, body, target) {
        let view = body.op(cx, op);
        if scattered_offsets(view).is_some() {
            continue;
        }
        let keys: &[Key<Attr>] = match view.def() {
            def if def == &ops::DPAS => &[Dpas::layout_a, Dpas::layout_b, Dpas::layout_cd],
            _ if blocks::block_access(view).is_some() => &[ops::VALUE_LAYOUT],
            _ => {
                let name = result_attr_name(0);
                let attr = with_size(view, cx.entry(body.attrs(op), &name), size);
                body.set_attrs(op, cx.with_entry(body.attrs(op), &name, Some(attr)));
                continue;
            }
        };
        for (operand, &key) in keys.iter().enumerate() {
            let view = body.op(cx, op);
            let attr = with_size(view, view.get(key), operand_size(view, &size, operand));
            body.set(cx, op, key, attr);
        }
    }
}

/// The layout that is `written` on an op, with this `inst_data`. A slice stays as it is.
fn with_size(op: OpRef<'_>, written: Option<Attr>, inst_data: Shape) -> Attr {
    let layout = written.and_then(|attr| op.cx.attr_as::<LayoutAttr>(attr));
    if let (Some(other), None) = (written, layout) {
        return other;
    }
    let rank = tile_shape(op).map(<[i64]>::len);
    let rest = layout.filter(|layout| Some(layout.rank()) == rank).map_or_else(LayoutAttr::default, Clone::clone);
    op.cx.custom_attr(LayoutAttr { inst_data, ..rest })
}

/// The origin and size of each piece of a shape. The last ones are smaller where the size does not divide it.
fn pieces(shape: &[i64], size: &[i64]) -> Vec<(Coords, Shape)> {
    let counts: Shape = shape.iter().zip(size).map(|(whole, part)| (whole + part - 1) / part).collect();
    let piece = |index: Coords| {
        (0..shape.len()).map(|dim| (index[dim] * size[dim], size[dim].min(shape[dim] - index[dim] * size[dim]))).unzip()
    };
    all_coords(&counts).map(piece).collect()
}

struct Cutter<'a> {
    b: Builder<'a>,
    descriptors: Descriptors,
    /// The pieces that a rebuilt value was put together from.
    made_of: FxHashMap<(Value, Coords, Shape), Value>,
}

pub(crate) fn function(cx: &Context, body: &mut Body, target: &dyn Target) -> Result<()> {
    let Some(entry) = body.entry() else { return Ok(()) };
    let sizes = sizes(cx, body, target);
    let ops: Vec<Op> = body.walk().collect();
    let mut cutter =
        Cutter { b: Builder::new(cx, body, entry), descriptors: Descriptors::default(), made_of: FxHashMap::default() };
    ops.iter().filter_map(|op| Some((*op, sizes.get(op)?))).try_for_each(|(op, size)| cutter.cut(op, size))?;
    for op in body.walk().collect::<Vec<_>>() {
        let without = |&(name, attr): &(_, Attr)| {
            Some((name, if inst_data(cx, attr).is_some() { lanes_only(cx, attr)? } else { attr }))
        };
        let entries: Vec<_> = cx.entries(body.attrs(op)).iter().filter_map(without).collect();
        body.set_attrs(op, (!entries.is_empty()).then(|| cx.dict_attr(entries)));
    }
    laneflow_ir::rewrite::remove_dead_ops(cx, body);
    Ok(())
}

/// What a layout attribute says of lanes, if anything.
fn lanes_only(cx: &Context, attr: Attr) -> Option<Attr> {
    edit_attr(cx, attr, |layout| {
        (!layout.lane_layout.is_empty()).then(|| LayoutAttr { inst_data: Shape::new(), ..layout.clone() })
    })
}

impl Cutter<'_> {
    fn piece(&mut self, value: Value, origin: &[i64], size: &[i64]) -> Value {
        let made = self.made_of.get(&(value, origin.into(), size.into())).copied();
        made.unwrap_or_else(|| {
            if self.b.cx.vector_shape(self.b.ty(value)).is_some() {
                extract_slice(&mut self.b, value, origin, size)
            } else {
                value
            }
        })
    }

    fn cut(&mut self, op: Op, size: &[i64]) -> Result<()> {
        let cx = self.b.before(op).cx;
        let shape = Shape::from_slice(tile_shape(self.b.body.op(cx, op)).expect("only ops on tiles have sizes"));
        let result = self.b.body.results(op).next();
        let mut parts = Vec::new();
        let value = result.or(ops::stored_value(self.b.body.op(cx, op)));
        let chunk = value.and_then(|value| cx.vector_shape(self.b.ty(value))?.get(shape.len()).copied());
        let chunk = chunk.filter(|_| scattered_offsets(self.b.body.op(cx, op)).is_some());
        for (mut origin, mut part) in pieces(&shape, size) {
            origin.extend(chunk.map(|_| 0));
            part.extend(chunk);
            let ty = result.map(|result| cx.vector_type(&part, cx.element(self.b.ty(result))));
            let made = match ty.filter(|_| self.b.body.is(op, &ops::DPAS)) {
                Some(ty) => self.product(op, size[2], &origin, &part, ty),
                None => {
                    let new = self.one_piece(op, &origin, &part)?.results(ty);
                    let new = self.b.op(new);
                    self.b.body.results(new).next()
                }
            };
            parts.extend(made.map(|made| (origin, part, made)));
        }
        let whole = result.map(|result| {
            let blank = self.b.zero(self.b.ty(result));
            parts.iter().fold(blank, |whole, (origin, _, part)| insert_slice(&mut self.b, *part, whole, origin))
        });
        self.made_of.extend(whole.into_iter().flat_map(|whole| {
            parts.iter().map(move |(origin, size, part)| ((whole, origin.clone(), size.clone()), *part))
        }));
        self.b.body.replace(op, whole.as_slice());
        Ok(())
    }

    fn one_piece(&mut self, op: Op, origin: &[i64], part: &[i64]) -> Result<NewOp> {
        let cx = self.b.cx;
        let view = self.b.body.op(cx, op);
        let operands = view.operands().to_vec();
        let attrs = attrs_without_layouts(view);
        let Some(descriptor) = ops::memory(view) else {
            let pieces: Vec<Value> = operands.into_iter().map(|operand| self.piece(operand, origin, part)).collect();
            return Ok(NewOp::like(self.b.body, op).attrs(attrs).operands(pieces));
        };
        let fits = |attr: &Attr| crate::Layout::from_attr(cx, *attr, crate::Level::Lanes, part).is_ok();
        let layout = written_layouts(view).find_map(|attr| lanes_only(cx, attr)).filter(fits);
        if scattered_offsets(view).is_some() {
            let mut pieces = Vec::new();
            for operand in operands {
                let rank = cx.vector_shape(self.b.ty(operand)).map_or(0, <[i64]>::len);
                pieces.push(self.piece(operand, &origin[..rank], &part[..rank]));
            }
            return Ok(NewOp::like(self.b.body, op).attrs(attrs).operands(pieces).with(cx, ops::VALUE_LAYOUT, layout));
        }
        let stored = ops::stored_value(view);
        let start = access::offsets(view, origin.len());
        let ty = block_type(cx, self.b.body, descriptor, part, 1);
        let descriptor = self.descriptors.retyped(&mut self.b, op, descriptor, ty)?;
        let offsets: Offsets = start
            .into_iter()
            .zip(origin)
            .map(|(start, &origin)| access::add(&mut self.b, start, Mixed::Constant(origin)))
            .collect();
        let stored = stored.map(|tile| self.piece(tile, origin, part));
        Ok(access::access_like(&self.b, op, stored, descriptor, &offsets).with(cx, ops::VALUE_LAYOUT, layout))
    }

    fn product(&mut self, op: Op, step: i64, origin: &[i64], part: &[i64], ty: laneflow_ir::Type) -> Option<Value> {
        let cx = self.b.cx;
        let Dpas { lhs, rhs, acc, .. } = Dpas::of(self.b.body.op(cx, op))?;
        let depth = cx.shape(self.b.ty(lhs))?[1];
        let start = acc.map(|sum| self.piece(sum, origin, part));
        pieces(&[depth], &[step]).into_iter().fold(start, |sum, (k, length)| {
            let left = self.piece(lhs, &[origin[0], k[0]], &[part[0], length[0]]);
            let right = self.piece(rhs, &[k[0], origin[1]], &[length[0], part[1]]);
            Some(self.b.value(Dpas::new(left, right, sum).op(cx).result(ty)))
        })
    }
}
