//! Whether a kernel's tiles fit Xe's usual register file.

use cranelift_entity::SecondaryMap;
use laneflow_ir::{Block, Body, Context, Value};
use rustc_hash::FxHashSet;

/// What a lane has of the usual 128 registers of 64 bytes, less an eighth for addresses and messages.
const USUAL_LANE_BYTES: i64 = 448;

/// The subgroups that a core runs at once with the large register file: half as many as with the usual one.
const LARGE_FILE_SUBGROUPS: u64 = 32;

/// Whether an `llvm.func` ever holds more than the usual register file does, and its blocks of so many `subgroups`, if
/// that is known, still fit a core with the large one.
pub(crate) fn wants_large_register_file(cx: &Context, function: &Body, subgroups: Option<u64>) -> bool {
    subgroups.is_none_or(|count| count <= LARGE_FILE_SUBGROUPS) && peak_lane_bytes(cx, function) > USUAL_LANE_BYTES
}

fn peak_lane_bytes(cx: &Context, body: &Body) -> i64 {
    let blocks = body.regions(body.root()).first().map_or(&[][..], |&region| body.blocks(region));
    let mut predecessors = SecondaryMap::<Block, Vec<Block>>::new();
    let mut peak = 0;
    for (&block, end) in blocks.iter().filter_map(|block| Some((block, body.last_op(*block)?))) {
        body.successors(end).for_each(|(successor, _)| predecessors[successor].push(block));
    }
    let mut live_out = SecondaryMap::<Block, Vec<Value>>::new();
    for value in (0..body.value_count() as u32).map(Value::from_u32).filter(|&value| body.is_used(value)) {
        let home = body.defining_block(value);
        let mut pending: Vec<Block> = body.users(value).filter_map(|user| body.block_of(user)).collect();
        while let Some(block) = pending.pop().filter(|_| lane_bytes(cx, body, value) > 0) {
            for &before in predecessors[block].iter().filter(|_| Some(block) != home) {
                if live_out[before].last() != Some(&value) {
                    live_out[before].push(value);
                    pending.push(before);
                }
            }
        }
    }
    for &block in blocks {
        let mut live: FxHashSet<Value> = live_out[block].iter().copied().collect();
        let mut held: i64 = live.iter().map(|&value| lane_bytes(cx, body, value)).sum();
        for op in std::iter::successors(body.last_op(block), |&op| body.previous_op(op)) {
            held -= body
                .results(op)
                .filter(|result| live.remove(result))
                .map(|result| lane_bytes(cx, body, result))
                .sum::<i64>();
            held += body
                .operands(op)
                .iter()
                .filter(|&&operand| live.insert(operand))
                .map(|&operand| lane_bytes(cx, body, operand))
                .sum::<i64>();
            peak = peak.max(held);
        }
    }
    peak
}

/// Integer scalars and pointers are mostly the same in all lanes, and then take next to nothing.
fn lane_bytes(cx: &Context, body: &Body, value: Value) -> i64 {
    let ty = body.ty(value);
    if body.constant(value).is_some() {
        return 0;
    }
    let count = cx.element_count(ty).unwrap_or(cx.int_width(ty).is_none().into());
    count * i64::from(cx.bit_width(cx.element(ty)).unwrap_or(0)) / 8
}
