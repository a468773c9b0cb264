//! Unsigned ops in place of signed ones whose operands are never negative.

use laneflow_ir::dialects::arith;
use laneflow_ir::pass::{PassInfo, WholeModule};
use laneflow_ir::row::IntPredicate;
use laneflow_ir::{BodyId, Context, Module, NewOp, OpDef, OpRef, Point, Result};

pub(crate) const PASS: PassInfo = PassInfo {
    name: "arith-unsigned-when-equivalent",
    summary: "Replace signed arith ops with unsigned ones where no operand is negative",
    create: |_| Ok(Box::new(WholeModule(prefer_unsigned))),
};

static COUNTERPARTS: [(&OpDef, &OpDef); 7] = [
    (&arith::DIVSI, &arith::DIVUI),
    (&arith::FLOORDIVSI, &arith::DIVUI),
    (&arith::CEILDIVSI, &arith::CEILDIVUI),
    (&arith::REMSI, &arith::REMUI),
    (&arith::MINSI, &arith::MINUI),
    (&arith::MAXSI, &arith::MAXUI),
    (&arith::EXTSI, &arith::EXTUI),
];

/// Makes `arith`'s signed divisions, remainders, minima, maxima, extensions and comparisons unsigned wherever no
/// operand can be negative.
pub fn prefer_unsigned(cx: &Context, module: &mut Module, scopes: &[BodyId]) -> Result<()> {
    super::rewrite(cx, module, scopes, |body, ranges| {
        for op in body.walk().collect::<Vec<_>>() {
            let is_non_negative =
                |index| ranges.operand_fact(op, index).interval().is_some_and(|range| range.ends().0 >= 0);
            let Some(new) = counterpart(body.op(cx, op)) else { continue };
            if (0..body.operands(op).len()).all(is_non_negative) {
                let new = body.create(&new, body.loc(op));
                body.place(new, Point::Before(op));
                body.replace(op, &[body.result(new, 0)]);
            }
        }
    })
}

fn counterpart(op: OpRef<'_>) -> Option<NewOp> {
    let new = if let Some(compare) = arith::CmpI::of(op).filter(|_| op.is(&arith::CMPI)) {
        let predicate = match compare.predicate {
            IntPredicate::Slt => IntPredicate::Ult,
            IntPredicate::Sle => IntPredicate::Ule,
            IntPredicate::Sgt => IntPredicate::Ugt,
            IntPredicate::Sge => IntPredicate::Uge,
            _ => return None,
        };
        arith::CmpI { predicate, ..compare }.op(op.cx)
    } else {
        let (_, unsigned) = COUNTERPARTS.iter().find(|(signed, _)| op.is(signed))?;
        let new = NewOp::new(unsigned).operands(op.operands().iter().copied());
        new.with(op.cx, arith::IS_EXACT, op.get(arith::IS_EXACT))
    };
    Some(new.result(op.result_type()).attrs(op.body.attrs(op.id)))
}
