//! What integer ops compute, with poison and undefined behaviour. It shares no code with the analyses or the folder.

use laneflow_ir::OpRef;
use laneflow_ir::row::{IntPredicate, Scalar};

use super::machine::{Number, Stop};

pub fn ones(width: u32) -> u128 {
    u128::MAX >> (128 - width)
}

pub fn signed(bits: u128, width: u32) -> i128 {
    (bits << (128 - width)) as i128 >> (128 - width)
}

pub fn evaluate(op: OpRef<'_>, meaning: Scalar, operands: &[Number]) -> Result<Number, Stop> {
    use Scalar::*;
    let [from, to] = [op.operand_type(0), op.result_type()].map(|ty| op.cx.int_width(ty).unwrap());
    let bits = match (meaning, operands) {
        (Select, &[condition, a, b]) => condition.and_then(|condition| if condition == 1 { a } else { b }),
        (DivS | RemS | CeilDivS | FloorDivS | DivU | RemU | CeilDivU, &[a, b]) => divide(op, meaning, a, b, from)?,
        (CastS, &[a]) => a.map(|a| signed(a, from) as u128),
        (CastU, &[a]) => a,
        (AbsI, &[a]) => a.map(|a| signed(a, from).unsigned_abs()),
        (CountOnes, &[a]) => a.map(|a| a.count_ones().into()),
        (CmpI, &[a, b]) => a.zip(b).map(|(a, b)| compare(IntPredicate::of(op).unwrap(), a, b, from).into()),
        (_, &[a, b]) => a.zip(b).and_then(|(a, b)| binary(op, meaning, a, b, from)),
        _ => panic!("cannot run {}", op.name()),
    };
    Ok(bits.map(|bits| bits & ones(to)))
}

fn divide(op: OpRef<'_>, meaning: Scalar, a: Number, b: Number, width: u32) -> Result<Number, Stop> {
    let b = b.filter(|&b| b != 0).ok_or(Stop::Undefined)?;
    let is_signed = !matches!(meaning, Scalar::DivU | Scalar::RemU | Scalar::CeilDivU);
    if is_signed && b == ones(width) && a.is_none_or(|a| a == 1 << (width - 1)) {
        return Err(Stop::Undefined);
    }
    let Some(a) = a else { return Ok(None) };
    let sa = signed(a, width);
    let sb = signed(b, width);
    let is_inexact = if is_signed { sa % sb != 0 } else { a % b != 0 };
    let is_positive = (sa < 0) == (sb < 0);
    let bits = match meaning {
        Scalar::DivU => a / b,
        Scalar::RemU => a % b,
        Scalar::CeilDivU => a.div_ceil(b),
        Scalar::RemS => (sa % sb) as u128,
        Scalar::CeilDivS => (sa / sb + i128::from(is_inexact && is_positive)) as u128,
        Scalar::FloorDivS => (sa / sb - i128::from(is_inexact && !is_positive)) as u128,
        _ => (sa / sb) as u128,
    };
    Ok(Some(bits).filter(|_| !(is_inexact && op.prop("isExact").is_some())))
}

fn binary(op: OpRef<'_>, meaning: Scalar, a: u128, b: u128, width: u32) -> Number {
    let sa = signed(a, width);
    let sb = signed(b, width);
    let amount = (b < width.into()).then_some(b as u32);
    let flagged = |wrapped: u128, as_signed: Option<i128>, as_unsigned: Option<u128>| {
        let breaks_nsw = op.has_flag("overflowFlags", "nsw") && as_signed != Some(signed(wrapped, width));
        let breaks_nuw = op.has_flag("overflowFlags", "nuw") && as_unsigned != Some(wrapped & ones(width));
        (!breaks_nsw && !breaks_nuw).then_some(wrapped)
    };
    match meaning {
        Scalar::AddI => flagged(a.wrapping_add(b), sa.checked_add(sb), a.checked_add(b)),
        Scalar::SubI => flagged(a.wrapping_sub(b), sa.checked_sub(sb), a.checked_sub(b)),
        Scalar::MulI => flagged(a.wrapping_mul(b), sa.checked_mul(sb), a.checked_mul(b)),
        Scalar::Shl => {
            let n = amount?;
            flagged(a << n, Some(sa << n).filter(|x| x >> n == sa), Some(a << n).filter(|x| x >> n == a))
        }
        Scalar::ShrS | Scalar::ShrU if op.prop("isExact").is_some() && a.trailing_zeros() < amount? => None,
        Scalar::ShrS => Some((sa >> amount?) as u128),
        Scalar::ShrU => Some(a >> amount?),
        Scalar::And => Some(a & b),
        Scalar::Or => Some(a | b).filter(|_| a & b == 0 || op.prop("isDisjoint").is_none()),
        Scalar::Xor => Some(a ^ b),
        Scalar::MinS => Some(sa.min(sb) as u128),
        Scalar::MaxS => Some(sa.max(sb) as u128),
        Scalar::MinU => Some(a.min(b)),
        Scalar::MaxU => Some(a.max(b)),
        _ => panic!("cannot run {}", op.name()),
    }
}

fn compare(predicate: IntPredicate, a: u128, b: u128, width: u32) -> bool {
    let sa = signed(a, width);
    let sb = signed(b, width);
    match predicate {
        IntPredicate::Eq => a == b,
        IntPredicate::Ne => a != b,
        IntPredicate::Slt => sa < sb,
        IntPredicate::Sle => sa <= sb,
        IntPredicate::Sgt => sa > sb,
        IntPredicate::Sge => sa >= sb,
        IntPredicate::Ult => a < b,
        IntPredicate::Ule => a <= b,
        IntPredicate::Ugt => a > b,
        IntPredicate::Uge => a >= b,
    }
}
