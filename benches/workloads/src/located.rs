//! `llvm.func`s whose ops come from several files, some through inlined calls. The locations' aliases come last.

use std::fmt::Display;

use crate::writer::{Value, Writer};

/// The definition of `#loc0`, `#loc1` and so on.
#[derive(Default)]
struct Locations(Vec<String>);

pub fn functions(w: &mut Writer, ops: usize) {
    let mut locations = Locations::default();
    while w.ops < ops {
        let name = w.ops;
        let start = locations.define(format_args!("\"app/unit{name}.c\":1:1"));
        w.open_function(format_args!("llvm.func @hash{name}(%table: !llvm.ptr, %key: i64) -> i64"));
        let mut state = Value::Parameter("key");
        for line in 2..w.rng.usize(8..70) {
            let location = locations.statement(w, name, line);
            state = statement(w, state, &location);
        }
        w.op(format_args!("llvm.return {state} : i64 loc(unknown)"));
        w.close_with(format_args!(" loc({start})"));
    }
    locations.0.iter().enumerate().for_each(|(number, text)| w.line(format_args!("#loc{number} = loc({text})")));
}

fn statement(w: &mut Writer, state: Value, location: &str) -> Value {
    let number = w.rng.u8(1..64);
    let name = w.pick(&["add", "mul", "xor", "lshr"]);
    let constant = w.value(format_args!("llvm.mlir.constant({number} : i64) : i64 loc({location})"));
    let mixed = w.value(format_args!("llvm.{name} {state}, {constant} : i64 loc({location})"));
    if w.rng.bool() {
        return mixed;
    }
    let types = "(!llvm.ptr, i64) -> !llvm.ptr, i64";
    let entry = w.value(format_args!("llvm.getelementptr %table[{mixed}] : {types} loc({location})"));
    w.value(format_args!("llvm.load {entry} : !llvm.ptr -> i64 loc({location})"))
}

impl Locations {
    fn define(&mut self, location: impl Display) -> String {
        self.0.push(location.to_string());
        format!("#loc{}", self.0.len() - 1)
    }

    fn statement(&mut self, w: &mut Writer, unit: usize, line: usize) -> String {
        let own = self.define(format_args!("\"app/unit{unit}.c\":{line}:{}", w.rng.u8(1..80)));
        match w.rng.u8(..6) {
            0 => self.define(format_args!("\"state\"({own})")),
            calls @ 1..=2 => (0..calls).fold(own, |caller, _| {
                let callee = self.define(format_args!("\"include/mix{}.h\":{}:5", w.rng.u8(..6), w.rng.u16(1..300)));
                self.define(format_args!("callsite({callee} at {caller})"))
            }),
            _ => own,
        }
    }
}
