//! Constant offsets of addresses, which an access takes for free.
//!
//! The accesses of a tile differ in constants that lie deep in their indices. Once those are taken out, the accesses
//! share one address, and a loop holds that in a register, not one for each of them.

use laneflow_ir::dialects::llvm;
use laneflow_ir::row::Scalar;
use laneflow_ir::{Body, Builder, Context, NewOp, Op, OpRef, Point, Type, Value};
use rustc_hash::FxHashMap;

/// How many ops deep an index is searched for constants.
const SEARCH_DEPTH: u32 = 12;

/// The pointer and the 64-bit index of a `getelementptr` that has one index, and whose sum may wrap.
fn plain_offset(op: OpRef<'_>) -> Option<(Value, Value)> {
    let llvm::GetElementPtr { base, dynamic_indices, raw_constant_indices, no_wrap, .. } = llvm::GetElementPtr::of(op)?;
    let &[index] = &dynamic_indices[..] else { return None };
    let is_plain = raw_constant_indices.len() == 1 && no_wrap.is_none_or(|flags| flags.is_empty());
    (is_plain && op.body.ty(index) == Type::I64).then_some((base, index))
}

/// Turns the address `p[x + 8]` into `p[x][8]`, also where the constant is multiplied or lies in an inner sum.
///
/// It leaves equal ops to merge and dead ones to delete.
pub fn split_constant_offsets(cx: &Context, body: &mut Body) {
    let Some(entry) = body.entry() else { return };
    let offsets: Vec<_> = body.walk().filter_map(|op| Some((op, plain_offset(body.op(cx, op))?.1))).collect();
    let mut splitter = Splitter { b: Builder::new(cx, body, entry), known: FxHashMap::default() };
    for (op, index) in offsets {
        let (Some(rest), constant) = splitter.split(index, SEARCH_DEPTH) else { continue };
        let b = splitter.b.before(op);
        if constant == 0 {
            b.body.set_operand(op, 1, rest);
            continue;
        }
        let pointer = b.body.operands(op)[0];
        let ty = b.ty(b.body.result(op, 0));
        let shared = b.value(NewOp::like(b.body, op).operands([pointer, rest]).result(ty));
        let constant = b.int(constant, Type::I64);
        b.body.set_operand(op, 0, shared);
        b.body.set_operand(op, 1, constant);
    }
}

/// Gives each op that uses an address with a constant offset from another block its own copy of that address.
pub fn sink_constant_offsets(cx: &Context, body: &mut Body) {
    let is_constant = |&op: &Op| plain_offset(body.op(cx, op)).is_some_and(|(_, index)| body.constant(index).is_some());
    for op in body.walk().filter(is_constant).collect::<Vec<_>>() {
        let address = body.result(op, 0);
        let home = body.block_of(op);
        let uses = body.uses(address).map(|used| body.user(used));
        for (user, position) in uses.filter(|&(user, _)| body.block_of(user) != home).collect::<Vec<_>>() {
            let copy = body.create(&NewOp::mapped(body, op, |operand| operand).result(body.ty(address)), body.loc(op));
            body.place(copy, Point::Before(user));
            body.set_operand(user, position, body.result(copy, 0));
        }
        if !body.is_used(address) {
            body.erase(op);
        }
    }
}

/// A value as the sum of another, unless it is constant, and a constant.
type Parts = (Option<Value>, i64);

struct Splitter<'a> {
    b: Builder<'a>,
    known: FxHashMap<Value, Parts>,
}

impl Splitter<'_> {
    fn split(&mut self, value: Value, depth: u32) -> Parts {
        if let Some(parts) = self.b.as_int(value).map(|number| (None, number)).or(self.known.get(&value).copied()) {
            return parts;
        }
        let found = depth.checked_sub(1).and_then(|depth| self.split_result(self.b.body.defining_op(value)?, depth));
        *self.known.entry(value).or_insert(found.unwrap_or((Some(value), 0)))
    }

    /// Sums and products distribute where they wrap at 64 bits, as addresses do.
    fn split_result(&mut self, id: Op, depth: u32) -> Option<Parts> {
        use Scalar::*;
        let op = self.b.body.op(self.b.cx, id);
        let meaning = op.def().meaning.filter(|meaning| matches!(meaning, AddI | SubI | MulI | CastS | CastU))?;
        let def = op.def();
        let ty = op.result_type();
        let operands = [op.operand(0), *op.operands().last()?];
        matches!(op.operand_type(0), Type::INDEX | Type::I64).then_some(())?;
        let [(left, a), (right, b)] = operands.map(|operand| self.split(operand, depth));
        if [left, right] == operands.map(Some) {
            return None;
        }
        let builder = self.b.before(id);
        Some(match (meaning, left, right) {
            (CastS | CastU, ..) => (left.map(|left| builder.unary(def, left, ty)), a),
            (AddI, Some(left), Some(right)) => (Some(builder.binary(def, left, right)), a.wrapping_add(b)),
            (AddI, ..) => (left.or(right), a.wrapping_add(b)),
            (SubI, Some(left), Some(right)) => (Some(builder.binary(def, left, right)), a.wrapping_sub(b)),
            (SubI, _, None) => (left, a.wrapping_sub(b)),
            (MulI, Some(left), None) if left != operands[0] => {
                let factor = builder.int(b, ty);
                (Some(builder.binary(def, left, factor)), a.wrapping_mul(b))
            }
            _ => return None,
        })
    }
}
