//! The row of an `nvvm` op promises no more than the intrinsic that the op becomes.

#[expect(dead_code, reason = "the test of the variants uses the rest")]
#[path = "nvvm/template.rs"]
mod template;

use std::collections::BTreeSet;
use std::fs;

use laneflow::ir::row::{Effects, Speculation};
use laneflow::ir::{self, text};
use laneflow::lowering::intrinsics::Registry;
use laneflow::nvvm::{Form, Instruction};

#[test]
fn rows_agree_with_the_table_of_intrinsics() {
    let cx = laneflow::context();
    let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/nvvm/variants")).unwrap();
    let files: String = folder.map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap()).collect();
    let mut compared = BTreeSet::new();
    let mut flaws = BTreeSet::new();
    for variant in template::expand(&files) {
        let source = cx.add_source("variant", template::kernel(0, &variant.code(0, None))).unwrap();
        let module = text::parse(&cx, source).unwrap();
        if ir::verify(&cx, &module).is_err() {
            continue;
        }
        let body = &module[module.functions(module.top())[0]];
        let op = body.walk().map(|op| body.op(&cx, op)).find(|op| op.def().dialect() == "nvvm").unwrap();
        let Form::Intrinsic(name) = Instruction::of(op).unwrap().form else { continue };
        let intrinsic = Registry::of(&cx).find(&name).unwrap().behaviour();
        let row = op.def();
        // An op that writes stays where it is, as a convergent one does.
        let mut hold = |holds: bool, flaw| flaws.extend((!holds).then_some((row.name, flaw)));
        hold(row.effects.contains(intrinsic.memory.anywhere()), "lacks an effect");
        hold(
            op.is_convergent() || !intrinsic.is_convergent || row.effects.contains(Effects::WRITE),
            "is not convergent",
        );
        // No operand makes PTX's `rcp` trap, though LLVM does not say so.
        let is_harmless = intrinsic.is_speculatable || op.is(&laneflow::nvvm::ops::RCP_APPROX_FTZ);
        hold(row.speculation == Speculation::Never || is_harmless, "is speculated");
        compared.insert(row.name);
    }
    assert_eq!(flaws, BTreeSet::new());
    assert!(compared.len() > 150, "only {} rows have an intrinsic", compared.len());
}
