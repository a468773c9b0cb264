//! Ops with a scalar meaning, in `arith`, `index`, `math` and `llvm` alike.

use laneflow_ir::dialects::{arith, index, llvm};
use laneflow_ir::rewrite::Rewriter;
use laneflow_ir::row::{FloatPredicate, IntPredicate, Key, PropValue, Scalar, Traits};
use laneflow_ir::{NewOp, Op, OpDef, OpRef, Type, Value};

use super::edit::Edit;
use crate::fold::{Width, constant_value, materialize, producer, uniform_bits};

pub(super) fn rewrite(rewriter: &mut Rewriter<'_>, id: Op, meaning: Scalar) -> Option<()> {
    use Scalar::*;
    let op = rewriter.body.op(rewriter.cx, id);
    let edit = constant_last(op, meaning).or_else(|| match meaning {
        Xor => inverted_comparison(op),
        CmpI => narrower_comparison(op),
        Select => select(op),
        CastS | CastU | Bitcast => cast_of_cast(op, meaning),
        _ => None,
    });
    if let Some(edit) = edit {
        edit.apply(rewriter, id);
        return Some(());
    }
    if matches!(meaning, AddCarry | MulWideS | MulWideU) {
        return low_part(rewriter, id, meaning);
    }
    let Combined { def, value, constant, constant_first } = match meaning {
        AddI | SubI => sum(op),
        MulI | And | Or | Xor | MinS | MinU | MaxS | MaxU => associated(op, meaning),
        Select => negating_select(op),
        _ => None,
    }?;
    let constant = rewriter.cx.splat_attr(constant, op.result_type());
    let constant = materialize(rewriter, def, constant);
    let result = match constant_first {
        true => rewriter.binary(def, constant, value),
        false => rewriter.binary(def, value, constant),
    };
    rewriter.replace(id, &[result]);
    Some(())
}

/// An op on a value and a constant. It has no overflow flags: those of the ops that it stands for do not carry over.
struct Combined {
    def: &'static OpDef,
    value: Value,
    constant: u128,
    constant_first: bool,
}

fn bits(op: OpRef<'_>, value: Value) -> Option<u128> {
    uniform_bits(op.cx, op.body, value)
}

/// Of the rows of `arith`, `index` and `llvm`, the one in the op's dialect.
fn sibling(op: OpRef<'_>, rows: [&'static OpDef; 3]) -> Option<&'static OpDef> {
    rows.into_iter().find(|row| row.dialect() == op.def().dialect())
}

/// The value that a truth value is the negation of.
pub(super) fn negated(near: OpRef<'_>, value: Value) -> Option<Value> {
    let xor = producer(near, value, Scalar::Xor).filter(|xor| near.cx.element(xor.result_type()) == Type::I1)?;
    (bits(near, xor.operand(1)) == Some(1)).then(|| xor.operand(0))
}

/// A comparison like `op`, with another predicate. That is the first property in every dialect.
fn comparison<P: PropValue>(op: OpRef<'_>, predicate: P, operands: [Value; 2]) -> Option<NewOp> {
    let key = Key::new(*op.def().props.first()?);
    Some(NewOp::like(op.body, op.id).operands(operands).with(op.cx, key, predicate))
}

fn constant_last(op: OpRef<'_>, meaning: Scalar) -> Option<Edit> {
    let &[a, b] = op.operands() else { return None };
    let is_constant = |value| constant_value(op.cx, op.body, value).is_some();
    if !(op.def().has(Traits::COMMUTATIVE) || meaning == Scalar::CmpI) || !is_constant(a) || is_constant(b) {
        return None;
    }
    if meaning != Scalar::CmpI {
        return Some(Edit::instead(op, NewOp::like(op.body, op.id).operands([b, a])));
    }
    Some(Edit::instead(op, comparison(op, IntPredicate::of(op)?.swapped(), [b, a])?))
}

fn inverted_comparison(op: OpRef<'_>) -> Option<Edit> {
    let test = op.definition(negated(op, op.result())?)?;
    let operands = test.operands().try_into().ok()?;
    let inverse = match test.def().meaning? {
        Scalar::CmpI => comparison(test, IntPredicate::of(test)?.inverse(), operands),
        Scalar::CmpF => comparison(test, FloatPredicate::of(test)?.inverse(), operands),
        _ => None,
    };
    Some(Edit::instead(op, inverse?))
}

/// The widths of a cast's operand and result, unless one is `index`, which only other ops convert.
fn cast_widths(cast: OpRef<'_>) -> Option<(u32, u32)> {
    let width = |ty| Some(cast.cx.element(ty)).filter(|&ty| ty != Type::INDEX).and_then(|ty| cast.cx.int_width(ty));
    matches!(cast.def().meaning?, Scalar::CastS | Scalar::CastU).then_some(())?;
    Some((width(cast.operand_type(0))?, width(cast.result_type())?))
}

/// Two values that were extended in the same way are equal if they were before.
fn narrower_comparison(op: OpRef<'_>) -> Option<Edit> {
    let predicate = IntPredicate::of(op).filter(|p| matches!(p, IntPredicate::Eq | IntPredicate::Ne))?;
    let a = op.definition(op.operand(0))?;
    let b = op.definition(op.operand(1))?;
    cast_widths(a).filter(|(from, to)| from < to && a.is(b.def()) && a.operand_type(0) == b.operand_type(0))?;
    Some(Edit::instead(op, comparison(op, predicate, [a.operand(0), b.operand(0)])?))
}

fn select(op: OpRef<'_>) -> Option<Edit> {
    let &[condition, if_true, if_false] = op.operands() else { return None };
    if let Some(opposite) = negated(op, condition) {
        return Some(Edit::instead(op, NewOp::like(op.body, op.id).operands([opposite, if_false, if_true])));
    }
    for arm in [1, 2] {
        if let Some(inner) = producer(op, op.operand(arm), Scalar::Select).filter(|inner| inner.operand(0) == condition)
        {
            return Some(Edit::Operand(arm, inner.operand(arm)));
        }
    }
    let element = op.cx.element(op.result_type());
    let extends = op.is(&arith::SELECT)
        && (bits(op, if_true), bits(op, if_false)) == (Some(1), Some(0))
        && element != Type::INDEX
        && op.cx.int_width(element)? > 1
        && op.cx.with_element(op.result_type(), Type::I1) == op.operand_type(0);
    extends.then(|| Edit::instead(op, NewOp::new(&arith::EXTUI).operand(condition)))
}

fn negating_select(op: OpRef<'_>) -> Option<Combined> {
    let def = sibling(op, [&arith::XORI, &index::XOR, &llvm::XOR])?;
    let negates = op.operand_type(0) == op.result_type()
        && (bits(op, op.operand(1)), bits(op, op.operand(2))) == (Some(0), Some(1));
    negates.then(|| Combined { def, value: op.operand(0), constant: 1, constant_first: false })
}

fn cast_of_cast(op: OpRef<'_>, meaning: Scalar) -> Option<Edit> {
    let inner = op.definition(op.operand(0))?;
    let def = if meaning == Scalar::Bitcast {
        inner.is(op.def()).then(|| op.def())?
    } else {
        let (source, middle) = cast_widths(inner)?;
        let (_, target) = cast_widths(op)?;
        match (source < middle, middle < target) {
            // A sign extension of zeros adds zeros.
            (true, true) if inner.def().meaning == Some(Scalar::CastU) || meaning == Scalar::CastS => inner.def(),
            (true, false) if source < target => inner.def(),
            (_, false) if source > target => op.def(),
            _ => return None,
        }
    };
    Some(Edit::instead(op, NewOp::new(def).operand(inner.operand(0))))
}

/// An op as `value + constant`, or with `true` as `constant - value`.
fn as_sum(op: OpRef<'_>) -> Option<(Value, u128, bool)> {
    let &[a, b] = op.operands() else { return None };
    match op.def().meaning? {
        Scalar::AddI => Some((a, bits(op, b)?, false)),
        Scalar::SubI => bits(op, b).map(|c| (a, c.wrapping_neg(), false)).or_else(|| Some((b, bits(op, a)?, true))),
        _ => None,
    }
}

fn sum(op: OpRef<'_>) -> Option<Combined> {
    let (middle, outer, negates) = as_sum(op)?;
    let (value, inner, is_negated) = as_sum(op.definition(middle)?)?;
    let constant = if negates { outer.wrapping_sub(inner) } else { outer.wrapping_add(inner) };
    let constant_first = negates != is_negated;
    let rows = match constant_first {
        true => [&arith::SUBI, &index::SUB, &llvm::SUB],
        false => [&arith::ADDI, &index::ADD, &llvm::ADD],
    };
    let constant = Width::of(op.cx, op.result_type())?.wrap(constant);
    Some(Combined { def: sibling(op, rows)?, value, constant, constant_first })
}

fn associated(op: OpRef<'_>, meaning: Scalar) -> Option<Combined> {
    let inner = producer(op, op.operand(0), meaning)?;
    let a = bits(op, inner.operand(1))?;
    let b = bits(op, op.operand(1))?;
    let constant = Width::of(op.cx, op.result_type())?.binary(meaning, a, b)?;
    Some(Combined { def: op.def(), value: inner.operand(0), constant, constant_first: false })
}

/// A sum whose carry is unused, or a product whose high part is.
fn low_part(rewriter: &mut Rewriter<'_>, id: Op, meaning: Scalar) -> Option<()> {
    let op = rewriter.body.op(rewriter.cx, id);
    if op.def().dialect() != "arith" || op.body.is_used(op.body.result(id, 1)) {
        return None;
    }
    let old = op.result();
    let arith::Binary { lhs, rhs } = arith::Binary::of(op)?;
    let low = rewriter.binary(if meaning == Scalar::AddCarry { &arith::ADDI } else { &arith::MULI }, lhs, rhs);
    rewriter.replace_uses(old, low);
    Some(())
}
