//! An embedder's op is folded by the rule on its row.

use laneflow_ir::row::Effects;
use laneflow_ir::{Attr, Context, Dialect, OpDef, OpRef, Type, ops, text, verify};
use laneflow_transforms::fold::{Fold, Folded};

const UNARY: OpDef = OpDef::new("value: i32 -> result: i32", "$value attr-dict");

ops! {
    OPS;
    NEGATE = "toy.negate" UNARY.pure().implements(&[&Fold(negate)]);
    /// Also writes its operand somewhere.
    NEGATE_AND_LOG = "toy.negate_and_log" UNARY.effects(Effects::WRITE).implements(&[&Fold(negate)]);
    WRONG_TYPE = "toy.wrong_type" UNARY.pure().implements(&[&Fold(|_, _| Some(vec![Folded::Constant(Attr::TRUE)]))]);
    ITSELF = "toy.itself" UNARY.pure().implements(&[&Fold(|op, _| Some(vec![Folded::Value(op.result())]))]);
}
static TOY: Dialect = Dialect::new("toy", &[OPS]);

fn negate(op: OpRef<'_>, operands: &[Option<Attr>]) -> Option<Vec<Folded>> {
    if let Some(inner) = op.definition(op.operand(0)).filter(|inner| inner.is(&NEGATE)) {
        return Some(vec![Folded::Value(inner.operand(0))]);
    }
    let number = op.cx.as_int(operands[0]?)?;
    Some(vec![Folded::Constant(op.cx.int_attr((-number).into(), Type::I32))])
}

/// A function that applies an op twice to `operand`, which is `%x` or `%five`, after `--canonicalize`.
fn twice(name: &str, operand: &str) -> String {
    let mut cx = Context::new();
    cx.register(&TOY);
    let source = format!(
        "func.func @f(%x: i32) -> (i32, i32) {{
           %five = arith.constant 5 : i32
           %once = toy.{name} {operand}
           %twice = toy.{name} %once
           return %once, %twice : i32, i32
         }}"
    );
    let mut module = text::parse(&cx, cx.add_source("f.mlir", source).unwrap()).unwrap();
    let top = module.top();
    laneflow_transforms::canonicalize(&cx, &mut module, &[top]).unwrap();
    verify(&cx, &module).unwrap();
    text::print(&cx, &module, text::PrintOptions::default())
}

#[test]
fn constants_and_identities_fold() {
    let folded = twice("negate", "%five");
    assert!(folded.contains("return %c-5_i32, %c5_i32"), "{folded}");
    let folded = twice("negate", "%x");
    assert!(folded.contains("return %0, %arg0"), "{folded}");
}

#[test]
fn an_op_with_effects_or_a_wrong_answer_stays() {
    for name in ["negate_and_log", "wrong_type", "itself"] {
        assert_eq!(twice(name, "%five").matches("toy.").count(), 2, "{name}");
    }
}
