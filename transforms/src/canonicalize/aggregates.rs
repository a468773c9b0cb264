//! The `llvm` dialect's aggregates, vectors and pointers.

use laneflow_ir::OpRef;
use laneflow_ir::dialects::llvm;

use super::{CHAIN_LIMIT, Edit, made_by, number};
use crate::fold::{constant_value, element};

pub(super) fn edit(op: OpRef<'_>) -> Option<Edit> {
    match op.def() {
        def if def == &llvm::EXTRACTVALUE => member(op),
        def if def == &llvm::EXTRACTELEMENT => vector_element(op),
        def if def == &llvm::GETELEMENTPTR => {
            let dynamic = &op.operands()[1..];
            let zeros = op.ints("rawConstantIndices")?.iter().filter(|&&index| index == 0).count();
            let stays = zeros + dynamic.len() == op.ints("rawConstantIndices")?.len()
                && dynamic.iter().all(|&index| number(op, index) == Some(0));
            (stays && op.operand_type(0) == op.result_type()).then(|| Edit::value(op.operand(0)))
        }
        def if def == &llvm::ADDRSPACECAST => {
            let earlier = made_by(op, op.operand(0), def).map(|inner| inner.operand(0));
            [op.operand(0)].into_iter().chain(earlier).find(|&p| op.body.ty(p) == op.result_type()).map(Edit::value)
        }
        def if def == &llvm::FREEZE => {
            let is_defined = constant_value(op.cx, op.body, op.operand(0)).is_some();
            (is_defined || made_by(op, op.operand(0), def).is_some()).then(|| Edit::value(op.operand(0)))
        }
        _ => None,
    }
}

fn member(op: OpRef<'_>) -> Option<Edit> {
    let (wanted, mut container) = (op.ints("position")?, op.operand(0));
    for _ in 0..CHAIN_LIMIT {
        let insert = made_by(op, container, &llvm::INSERTVALUE)?;
        let written = insert.ints("position")?;
        if written.iter().zip(&wanted).all(|(a, b)| a == b) {
            return (written == wanted).then(|| Edit::value(insert.operand(1)));
        }
        container = insert.operand(0);
    }
    None
}

fn vector_element(op: OpRef<'_>) -> Option<Edit> {
    let length = op.cx.element_count(op.operand_type(0))?;
    let position = |value| number(op, value).filter(|position| (0..length).contains(position));
    let (wanted, mut vector) = (position(op.operand(1))?, op.operand(0));
    for _ in 0..CHAIN_LIMIT {
        if let Some(constant) = constant_value(op.cx, op.body, vector) {
            return Some(Edit::Constant(
                op.cx.splat_attr(element(op.cx, constant, wanted as usize)?, op.result_type()),
            ));
        }
        let insert = made_by(op, vector, &llvm::INSERTELEMENT)?;
        if position(insert.operand(2))? == wanted {
            return Some(Edit::value(insert.operand(1)));
        }
        vector = insert.operand(0);
    }
    None
}
