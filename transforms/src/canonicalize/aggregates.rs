//! The `llvm` dialect's aggregates, vectors and pointers.

use laneflow_ir::OpRef;
use laneflow_ir::dialects::arith::Cast;
use laneflow_ir::dialects::llvm;

use super::edit::{CHAIN_LIMIT, Edit, made_by, number};
use crate::fold::{constant_value, element};

pub(super) fn edit(op: OpRef<'_>) -> Option<Edit> {
    match op.def() {
        def if def == &llvm::EXTRACTVALUE => member(op),
        def if def == &llvm::EXTRACTELEMENT => vector_element(op),
        def if def == &llvm::GETELEMENTPTR => same_address(op),
        def if def == &llvm::ADDRSPACECAST => {
            let Cast { input } = Cast::of(op)?;
            let earlier = made_by(op, input, def).and_then(Cast::of).map(|inner| inner.input);
            [input].into_iter().chain(earlier).find(|&p| op.body.ty(p) == op.result_type()).map(Edit::value)
        }
        def if def == &llvm::FREEZE => {
            let llvm::Freeze { val } = llvm::Freeze::of(op)?;
            let is_defined = constant_value(op.cx, op.body, val).is_some();
            (is_defined || made_by(op, val, def).is_some()).then(|| Edit::value(val))
        }
        _ => None,
    }
}

/// An address whose indices are all zero.
fn same_address(op: OpRef<'_>) -> Option<Edit> {
    let llvm::GetElementPtr { base, dynamic_indices, raw_constant_indices, .. } = llvm::GetElementPtr::of(op)?;
    let stays = raw_constant_indices.iter().all(|&index| index == 0 || index == llvm::DYNAMIC_INDEX)
        && dynamic_indices.iter().all(|&index| number(op, index) == Some(0));
    (stays && op.body.ty(base) == op.result_type()).then(|| Edit::value(base))
}

fn member(op: OpRef<'_>) -> Option<Edit> {
    let llvm::ExtractValue { mut container, position: wanted } = llvm::ExtractValue::of(op)?;
    for _ in 0..CHAIN_LIMIT {
        let insert = llvm::InsertValue::of(op.definition(container)?)?;
        if insert.position.iter().zip(&wanted).all(|(a, b)| a == b) {
            return (insert.position == wanted).then(|| Edit::value(insert.value));
        }
        container = insert.container;
    }
    None
}

fn vector_element(op: OpRef<'_>) -> Option<Edit> {
    let llvm::ExtractElement { mut vector, position } = llvm::ExtractElement::of(op)?;
    let length = op.cx.element_count(op.body.ty(vector))?;
    let in_bounds = |position| number(op, position).filter(|position| (0..length).contains(position));
    let wanted = in_bounds(position)?;
    for _ in 0..CHAIN_LIMIT {
        if let Some(constant) = constant_value(op.cx, op.body, vector) {
            let bits = element(op.cx, constant, wanted as usize)?;
            return Some(Edit::Constant(op.cx.splat_attr(bits, op.result_type())));
        }
        let insert = llvm::InsertElement::of(op.definition(vector)?)?;
        if in_bounds(insert.position)? == wanted {
            return Some(Edit::value(insert.value));
        }
        vector = insert.vector;
    }
    None
}
