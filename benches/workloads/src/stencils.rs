//! Loop nests whose innermost body computes everything, though much of it depends on outer counters or on none.

use crate::writer::{Value, Writer};

const GRID: &str = "memref<?xf32>";

pub fn nests(w: &mut Writer, ops: usize) {
    while w.ops < ops {
        let name = w.ops;
        w.open_function(format_args!("func.func @blur{name}(%from: {GRID}, %to: {GRID}, %side: index, %gain: f32)"));
        let zero = w.constant(0, "index");
        let one = w.constant(1, "index");
        let mut counters = vec![Value::Parameter("side")];
        for _ in 0..w.rng.usize(2..=4) {
            let counter = *counters.push_mut(w.fresh());
            w.open(format_args!("scf.for {counter} = {zero} to %side step {one}"));
        }
        let mut sum = w.constant("0.0", "f32");
        for _ in 0..w.rng.usize(3..24) {
            let term = tap(w, &counters);
            sum = w.value(format_args!("arith.addf {sum}, {term} : f32"));
        }
        let at = address(w, &counters);
        w.op(format_args!("memref.store {sum}, %to[{at}] : {GRID}"));
        counters[1..].iter().for_each(|_| w.close());
        w.op("return");
        w.close();
    }
}

/// A division by `%side` may not leave the loops, since that may be zero where they do not run.
fn address(w: &mut Writer, counters: &[Value]) -> Value {
    let row = w.pick(counters);
    let column = w.pick(counters);
    let distance = w.rng.u8(1..64);
    let distance = w.constant(distance, "index");
    let scaling = w.pick(&["muli", "muli", "muli", "divsi"]);
    let moved = w.value(format_args!("arith.addi {row}, {distance} : index"));
    let scaled = w.value(format_args!("arith.{scaling} {moved}, %side : index"));
    w.value(format_args!("arith.addi {scaled}, {column} : index"))
}

fn tap(w: &mut Writer, counters: &[Value]) -> Value {
    let at = address(w, counters);
    let weight = f64::from(w.rng.u8(1..100)) / 16.0;
    let sample = w.value(format_args!("memref.load %from[{at}] : {GRID}"));
    let weight = format!("{weight:?}");
    let weight = w.constant(weight, "f32");
    let weight = w.value(format_args!("arith.mulf {weight}, %gain : f32"));
    w.value(format_args!("arith.mulf {sample}, {weight} : f32"))
}
