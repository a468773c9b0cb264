//! Saying in XeGPU's own ops what distribution has made, for those who read the lane code with `mlir-opt` or with a
//! back end of their own.

use laneflow_ir::{Body, Builder, Context, Op, Point};

use crate::blocks;
use crate::ops::{self, Dpas, Fence, FenceScope, MemorySpace};
use crate::own_ops::{self, Mma};

/// Makes each `laneflow.mma` an `xegpu.dpas`.
pub(super) fn products_in_xegpu(cx: &Context, body: &mut Body) {
    let products: Vec<Op> = body.walk().filter(|&op| body.is(op, &own_ops::MMA)).collect();
    products.into_iter().for_each(|op| product(cx, body, op));
}

/// Makes each barrier among lanes a pair of fences.
pub(super) fn barriers_in_xegpu(cx: &Context, body: &mut Body) {
    let barriers: Vec<Op> = body.walk().filter(|&op| body.is(op, &own_ops::SUBGROUP_BARRIER)).collect();
    for barrier in barriers {
        fences(cx, body, barrier, Point::Before(barrier));
        body.erase(barrier);
    }
}

/// Orders the lanes in a function that has only block accesses and no barriers, and whose ops from number `first_new` on
/// distribution has made. An access that no instruction covers is left to the lanes, so it gets fences on both sides.
pub(super) fn blocks_in_xegpu(cx: &Context, body: &mut Body, first_new: usize) {
    for op in (first_new..body.op_count()).map(|number| Op::from_u32(number as u32)) {
        if body.block_of(op).is_none() {
            continue;
        }
        let view = body.op(cx, op);
        if blocks::block_access(view).is_some() && view.is_set(ops::VALUE_LAYOUT) {
            fences(cx, body, op, Point::Before(op));
            fences(cx, body, op, body.after(op));
        }
    }
}

fn product(cx: &Context, body: &mut Body, op: Op) {
    let Some(Mma { lhs, rhs, acc, .. }) = Mma::of(body.op(cx, op)) else { return };
    let old = body.result(op, 0);
    let dpas = body.create(&Dpas::new(lhs, rhs, acc).op(cx).result(body.ty(old)), body.loc(op));
    body.place(dpas, Point::Before(op));
    let new = body.result(dpas, 0);
    body.set_name(new, body.name(old));
    body.replace(op, &[new]);
}

/// Orders the lanes' accesses to both kinds of memory at a point, on behalf of an op.
fn fences(cx: &Context, body: &mut Body, op: Op, point: Point) {
    let Some(entry) = body.entry() else { return };
    let mut b = Builder::new(cx, body, entry);
    b.before(op).point = point;
    for &space in MemorySpace::ALL {
        b.op(Fence::new(space, FenceScope::Workgroup).op(cx));
    }
}
