//! Private functions whose callers pass a constant and a bounded index down to them.

use crate::indexing::{Code, Control, MEMORY};
use crate::writer::{Value, Writer};

/// Call graphs with one public root each. Function `i` calls `2i + 1` and `2i + 2`, and sometimes the last one.
pub fn trees(w: &mut Writer, ops: usize) {
    while w.ops < ops {
        let tree = w.ops;
        let count = w.rng.usize(20..200).min((ops - w.ops).div_ceil(50));
        w.open_function(format_args!("func.func @root{tree}(%memory: {MEMORY}, %size: index, %start: i64) -> i64"));
        let mut code = Code::new(w, Control::Regions, &[]);
        let scale = code.w.constant(count, "i64");
        call(&mut code, tree, 0, scale);
        code.finish();
        (0..count).for_each(|node| function(w, tree, node, count));
    }
}

fn function(w: &mut Writer, tree: usize, node: usize, count: usize) {
    let parameters = format_args!("%memory: {MEMORY}, %size: index, %start: i64, %offset: index, %scale: i64");
    w.open_function(format_args!("func.func private @node{tree}_{node}({parameters}) -> i64"));
    let mut code = Code::new(w, Control::Regions, &[Value::Parameter("offset")]);
    let square = code.w.value("arith.muli %scale, %scale : i64");
    code.digest = code.w.value(format_args!("arith.addi %start, {square} : i64"));
    code.statements(24);
    let shared = (node + 1 < count && code.w.rng.bool()).then_some(count - 1);
    for callee in (2 * node + 1..count).take(2).chain(shared) {
        call(&mut code, tree, callee, Value::Parameter("scale"));
        code.statements(4);
    }
    code.finish();
}

fn call(code: &mut Code<'_>, tree: usize, callee: usize, scale: Value) {
    let offset = code.bounded_index();
    let digest = code.digest;
    let signature = format_args!("({MEMORY}, index, i64, index, i64) -> i64");
    let arguments = format_args!("%memory, %size, {digest}, {offset}, {scale}");
    code.digest = code.w.value(format_args!("call @node{tree}_{callee}({arguments}) : {signature}"));
}
