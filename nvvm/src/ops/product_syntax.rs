//! The text of `nvvm.mma.sync` and its relatives: `A[...] B[...] C[...]`, and then what else the op takes.

use laneflow_ir::row::{Key, Prop};
use laneflow_ir::text::{Parser, Printer};
use laneflow_ir::{Context, NewOp, OpDef, OpRef, Result, Type};

use crate::attrs::{MMA_TYPE, MmaType};

/// The letter and the operand group of each matrix.
pub(super) const MATRICES: [(&str, &str); 3] = [("A", "a"), ("B", "b"), ("C", "c")];
/// The elements of A and of B, which the text leaves out where the registers imply them.
pub(super) const INPUT_TYPES: [Key<MmaType>; 2] = [
    Key::new(Prop::case("multiplicandAPtxType", &MMA_TYPE).optional()),
    Key::new(Prop::case("multiplicandBPtxType", &MMA_TYPE).optional()),
];

/// The lists that may follow the matrices, and the operand groups in each.
const EXTRAS: [(&str, &[&str]); 4] = [
    ("sparseMetadata", &["sparseMetadata"]),
    ("selector", &["sparsitySelector"]),
    ("scaleA", &["scaleAData", "byteIdA", "threadIdA"]),
    ("scaleB", &["scaleBData", "byteIdB", "threadIdB"]),
];

fn extras(def: &'static OpDef) -> impl Iterator<Item = (&'static str, &'static [&'static str])> {
    EXTRAS.into_iter().filter(|(_, groups)| def.signature.contains(groups[0]))
}

/// PTX's name for the elements of an input, where the type of its registers tells.
pub(super) fn implied_type(cx: &Context, register: Type) -> Option<MmaType> {
    match cx.element(register) {
        Type::F16 => Some(MmaType::F16),
        Type::F64 => Some(MmaType::F64),
        _ => None,
    }
}

pub(super) fn parse(p: &mut Parser<'_>, op: &mut NewOp) -> Result<()> {
    let mut matrices = Vec::new();
    let mut others = Vec::new();
    for (letter, _) in MATRICES {
        p.expect(letter)?;
        matrices.push(p.list("[", "]", Parser::operand)?);
    }
    for (keyword, groups) in extras(op.def()) {
        let start = p.offset();
        let operands = p.expect(keyword).and_then(|()| p.list("[", "]", Parser::operand))?;
        if operands.len() != groups.len() {
            return Err(p.error_at(start, format!("expected {} in `{keyword}`", groups.join(", "))));
        }
        others.extend(operands.into_iter().zip([Type::I32, Type::I16, Type::I16]));
    }
    p.attr_dict(op)?;
    p.expect(":")?;
    let start = p.offset();
    let (inputs, results) = p.function_type()?;
    if inputs.len() != MATRICES.len() {
        return Err(p.error_at(start, "expected one type each for the registers of A, B and C"));
    }
    for (registers, &ty) in matrices.iter().zip(&inputs) {
        op.push_group(p.check_types(registers, &vec![ty; registers.len()])?);
    }
    for (operand, ty) in others {
        op.push_group([p.check_type(operand, ty)?]);
    }
    for (prop, ty) in INPUT_TYPES.map(Key::name).into_iter().zip(inputs) {
        if let Some(element) = implied_type(p.cx, ty).filter(|_| op.get_prop(prop).is_none()) {
            op.set_prop(prop, MMA_TYPE.case(p.cx, element.keyword()));
        }
    }
    op.push_results(results);
    Ok(())
}

pub(super) fn print(p: &mut Printer<'_>, op: OpRef<'_>) {
    for (letter, group) in MATRICES {
        p.text(" ").text(letter).text("[").values(op.group(group)).text("]");
        p.text(if extras(op.def()).next().is_none() { " " } else { "" });
    }
    for (keyword, groups) in extras(op.def()) {
        let operands: Vec<_> = groups.iter().flat_map(|group| op.group(group)).copied().collect();
        p.text(" ").text(keyword).text("[").values(&operands).text("]");
    }
    let inputs = op.body.types(MATRICES.iter().filter_map(|(_, group)| op.group(group).first().copied()));
    let is_implied = INPUT_TYPES.iter().zip(&inputs).all(|(&key, &ty)| op.get(key) == implied_type(op.cx, ty));
    let type_names = INPUT_TYPES.map(Key::name);
    p.attr_dict(op, if is_implied { &type_names } else { &[] }).text(" : ").function_type(&inputs, &[op.result_type()]);
}
