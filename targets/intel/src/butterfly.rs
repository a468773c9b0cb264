//! Keeping Intel's compiler from crashing on butterflies that follow one another.
//!
//! A *round* is `x op shuffle_xor(x, constant)`. The graphics compiler 1.0.17537 collects chains of rounds and replaces
//! each with one reduction, which is much faster. But if one chain starts from the result of another, it reads that
//! result after it has deleted it. So a chain that may start there, once the compiler has inlined and simplified, starts
//! from a copy that the compiler cannot see through: a shuffle from the lane itself.

use laneflow_ir::dialects::llvm;
use laneflow_ir::{Block, Body, Builder, Context, NewOp, Op, OpRef, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use laneflow_lowering::build::Llvm;
use laneflow_lowering::spirv::mangling;

/// The ops that a round may combine with.
const COMBINERS: [&str; 9] = [
    "llvm.add",
    "llvm.mul",
    "llvm.and",
    "llvm.or",
    "llvm.xor",
    "llvm.fadd",
    "llvm.fmul",
    "__spirv_ocl_fmax",
    "__spirv_ocl_fmin",
];

/// The most ops between a shuffle and the value that it moves half of.
const MOST_REPACKING: usize = 4;

struct Round<'a> {
    combiner: &'a str,
    /// Which operand of the combining op is `x`.
    position: usize,
    input: Value,
    /// One for each word of `x`.
    shuffles: SmallVec<[Op; 2]>,
}

/// Gives a copy of its input to each chain of an `llvm.func` that needs one.
pub(super) fn separate_chains(cx: &Context, body: &mut Body) {
    let Some(entry) = body.entry() else { return };
    let mut chains_from = FxHashMap::<Value, usize>::default();
    let mut starts = Vec::new();
    for op in body.walk().map(|op| body.op(cx, op)) {
        let Some(this) = round(op) else { continue };
        let before = body.defining_op(this.input).and_then(|before| round(body.op(cx, before)));
        let has_two_uses = body.uses(this.input).take(3).count() == 2;
        if before.as_ref().is_some_and(|before| before.combiner == this.combiner) && has_two_uses {
            continue;
        }
        // The compiler would merge the common start of two chains from one value, and so make one follow the other.
        let chains = chains_from.entry(this.input).or_default();
        *chains += 1;
        if *chains > 1 || before.is_some() || !is_computed_here(cx, body, this.input) {
            starts.push((op.id, this.position, this.input, this.shuffles));
        }
    }

    let mut b = Builder::new(cx, body, entry);
    let mut last_copies = FxHashMap::<(Option<Block>, Value), Value>::default();
    for (combining, position, input, shuffles) in starts {
        for shuffle in shuffles {
            let word = b.before(shuffle).body.operands(shuffle)[0];
            let key = (b.body.block_of(shuffle), word);
            // A copy of the last copy is not merged with that one.
            let source = last_copies.get(&key).copied().unwrap_or(word);
            let mut operands = [source, b.word(0)].into_iter();
            let copy = NewOp::mapped(b.body, shuffle, |other| operands.next().unwrap_or(other));
            let copy = b.value(copy.result(b.ty(word)));
            last_copies.insert(key, copy);
            b.body.set_operand(shuffle, 0, copy);
            if word == input {
                b.body.set_operand(combining, position, copy);
            }
        }
    }
}

/// The name of an op, or of the function that it calls.
fn operation(op: OpRef<'_>) -> &str {
    op.text(llvm::Call::callee).map_or(op.name(), |callee| mangling::split(callee).0)
}

fn round(op: OpRef<'_>) -> Option<Round<'_>> {
    let combiner = operation(op);
    if op.operands().len() != 2 || !COMBINERS.contains(&combiner) {
        return None;
    }
    [1, 0].into_iter().find_map(|shuffled| {
        let mut shuffles = SmallVec::<[Op; 2]>::new();
        find_shuffles(op.cx, op.body, op.operand(shuffled), MOST_REPACKING, &mut shuffles);
        let position = 1 - shuffled;
        let input = op.operand(position);
        let moves_input = match shuffles[..] {
            [whole] => op.body.operands(whole)[0] == input,
            [_, _] => op.cx.bit_width(op.body.ty(input)) == Some(64),
            _ => false,
        };
        moves_input.then_some(Round { combiner, position, input, shuffles })
    })
}

/// Finds the `xor` shuffles whose results make up a value, and are used for nothing else.
fn find_shuffles(cx: &Context, body: &Body, value: Value, depth: usize, found: &mut SmallVec<[Op; 2]>) {
    let has_one_use = body.uses(value).nth(1).is_none();
    let Some(op) = body.defining_op(value).filter(|_| has_one_use).map(|op| body.op(cx, op)) else { return };
    if matches!(operation(op), "__spirv_SubgroupShuffleXorINTEL" | "intel_sub_group_shuffle_xor") {
        found.extend((op.operands().len() == 2).then_some(op.id));
    } else if depth > 0 && (op.is(&llvm::BITCAST) || op.is(&llvm::INSERTELEMENT)) {
        op.operands().iter().for_each(|&part| find_shuffles(cx, body, part, depth - 1, found));
    }
}

/// Whether a value is the result of arithmetic or of a builtin, and so cannot turn out to be another value.
fn is_computed_here(cx: &Context, body: &Body, value: Value) -> bool {
    let Some(op) = body.defining_op(value).map(|op| body.op(cx, op)) else { return false };
    let name = operation(op);
    COMBINERS.contains(&name) || name.starts_with("__spirv_ocl_") || op.is(&llvm::FSUB) || op.is(&llvm::FPEXT)
}
