//! Editing a function by hand and with the greedy rewriter.

mod common;

use std::sync::Arc;

use laneflow_ir::dialects::{affine, arith, scf};
use laneflow_ir::flow::{Analysis, Program};
use laneflow_ir::rewrite::{self, Rewriter};
use laneflow_ir::{Attr, Body, Context, Module, NewOp, Op, OpDef, Point, Type};

/// Checks that `edit` turns the function `before` into `after`.
#[track_caller]
fn assert_edits(before: &str, edit: impl Fn(&Context, &mut Body), after: &str) {
    let cx = Context::new();
    let [mut module, wanted] = [before, after].map(|body| {
        let source = format!("func.func @f(%a: index, %c: i1, %m: memref<index>) -> index {{ {body} }}");
        common::read(&cx, &source).unwrap_or_else(|error| panic!("{}", error.render(&cx)))
    });
    let function = module.functions(module.top())[0];
    edit(&cx, &mut module[function]);
    assert_eq!(common::show(&cx, &module), common::show(&cx, &wanted));
}

fn first(body: &Body, def: &OpDef) -> Op {
    body.walk().find(|&op| body.is(op, def)).unwrap()
}

#[test]
fn replacing_an_op_moves_all_its_uses() {
    assert_edits(
        "%0 = arith.addi %a, %a : index  %1 = arith.muli %0, %0 : index  return %1 : index",
        |_, body| {
            let sum = first(body, &arith::ADDI);
            let argument = body.operands(sum)[0];
            body.replace(sum, &[argument]);
            assert_eq!(body.users(argument).collect::<Vec<_>>(), [first(body, &arith::MULI); 2]);
        },
        "%1 = arith.muli %a, %a : index  return %1 : index",
    );
}

#[test]
fn erasing_an_op_drops_the_uses_inside_it() {
    assert_edits(
        "scf.if %c { memref.store %a, %m[] : memref<index> }  return %a : index",
        |_, body| {
            body.erase(first(body, &scf::IF));
            let uses: Vec<_> =
                body.arguments(body.entry().unwrap()).iter().map(|&value| body.uses(value).count()).collect();
            assert_eq!(uses, [1, 0, 0]);
        },
        "return %a : index",
    );
}

#[test]
fn an_op_moves_out_of_a_region() {
    assert_edits(
        "scf.if %c { %0 = arith.addi %a, %a : index  memref.store %0, %m[] : memref<index> }  return %a : index",
        |_, body| body.place(first(body, &arith::ADDI), Point::Before(first(body, &scf::IF))),
        "%0 = arith.addi %a, %a : index  scf.if %c { memref.store %0, %m[] : memref<index> }  return %a : index",
    );
}

#[test]
fn dead_ops_go_and_effects_stay() {
    assert_edits(
        "%0 = memref.load %m[] : memref<index>  scf.if %c { %1 = arith.addi %0, %0 : index }
         scf.if %c { gpu.barrier }  return %a : index",
        rewrite::remove_dead_ops,
        "scf.if %c { gpu.barrier }  return %a : index",
    );
}

fn fold_sum(rewriter: &mut Rewriter<'_>, op: Op) {
    if let &[lhs, rhs] = rewriter.body.operands(op)
        && rewriter.body.is(op, &arith::ADDI)
        && let (Some(lhs), Some(rhs)) = (rewriter.as_int(lhs), rewriter.as_int(rhs))
    {
        let sum = rewriter.index(lhs + rhs);
        rewriter.replace(op, &[sum]);
    }
}

fn expand_affine(rewriter: &mut Rewriter<'_>, op: Op) {
    if let Some(value) = affine::expand(rewriter, op) {
        rewriter.replace(op, &[value]);
    }
}

#[test]
fn the_rewriter_follows_a_chain_and_deletes_what_is_left() {
    assert_edits(
        "%0 = arith.constant 3 : index  %1 = arith.addi %0, %0 : index  %2 = arith.addi %1, %0 : index  return %2 : index",
        |cx, body| rewrite::greedily(cx, body, fold_sum),
        "%0 = arith.constant 9 : index  return %0 : index",
    );
}

#[test]
fn an_affine_op_expands_to_arith() {
    assert_edits(
        "%0 = affine.max affine_map<(i)[n] -> (i mod 4, i floordiv n)>(%a)[%a]  return %0 : index",
        |cx, body| rewrite::greedily(cx, body, expand_affine),
        "%four = arith.constant 4 : index  %zero = arith.constant 0 : index
         %rest = arith.remsi %a, %four : index  %low = arith.cmpi slt, %rest, %zero : index
         %raised = arith.addi %rest, %four : index  %mod = arith.select %low, %raised, %rest : index
         %quotient = arith.floordivsi %a, %a : index  %0 = arith.maxsi %mod, %quotient : index  return %0 : index",
    );
}

/// Only the address of its result tells one solve from another.
#[derive(Clone, PartialEq)]
struct Nothing;

impl Analysis for Nothing {
    type Result = ();

    fn solve(&self, _: &Program<'_>) {}
}

#[test]
fn the_cache_notices_every_kind_of_edit() {
    let cx = Context::new();
    let source = "func.func @f(%a: index) {
          %0 = arith.constant 1 : index  %1 = arith.addi %a, %0 : index  cf.br ^next
        ^next:
          return
        ^other(%unused: index):
          return
        }";
    let original = common::read(&cx, source).unwrap();
    let id = original.functions(original.top())[0];
    let body = &original[id];
    let [constant, sum, branch] = [0, 1, 2].map(|place| body.walk().nth(place).unwrap());
    let region = body.regions(body.root())[0];
    let [entry, _, other] = body.blocks(region)[..] else { panic!() };
    let parameter = body.arguments(entry)[0];
    let one = body.result(constant, 0);
    let loc = body.loc(sum);
    let edits: [&dyn Fn(&mut Body); 20] = [
        &|body| _ = body.create(&NewOp::new(&scf::YIELD), loc),
        &|body| _ = body.new_region(),
        &|body| _ = body.new_block(),
        &|body| body.push_block(region, other),
        &|body| _ = body.add_argument(other, Type::I1, loc),
        &|body| body.place(sum, Point::Before(constant)),
        &|body| body.erase(sum),
        &|body| _ = body.take_blocks(region),
        &|body| body.retain_blocks(region, |block| block != other),
        &|body| body.retain_arguments(other, |_| false),
        &|body| body.set_prop(constant, "value", cx.int_attr(2, Type::INDEX)),
        &|body| body.set_attrs(sum, cx.with_entry(None, "note", Some(Attr::TRUE))),
        &|body| body.set_loc(constant, loc),
        &|body| body.set_argument_loc(entry, 0, loc),
        &|body| body.set_type(one, Type::I64),
        &|body| body.set_name(one, None),
        &|body| body.set_successor(branch, 0, other),
        &|body| body.set_operand(sum, 0, one),
        &|body| body.replace_uses(one, parameter),
        &|body| *body = body.clone(),
    ];
    for (place, edit) in edits.into_iter().enumerate() {
        let mut module = original.clone();
        let ask = |module: &Module| Program::new(&cx, module).unwrap().analysis(&Nothing);
        let before = ask(&module);
        let _: &mut Body = &mut module[id];
        assert!(Arc::ptr_eq(&before, &ask(&module)), "a borrow is no edit");
        edit(&mut module[id]);
        assert!(!Arc::ptr_eq(&before, &ask(&module)), "edit {place} went unnoticed");
    }
}
