//! Index arithmetic with bounds checks, of which ranges decide about half, within loops and branches.

use crate::writer::{Value, Writer};

pub const MEMORY: &str = "memref<?xi64>";
const SIZE: Value = Value::Parameter("size");
const EXTENTS: [u32; 8] = [3, 8, 12, 16, 40, 64, 100, 256];
const MAX_DEPTH: usize = 5;

#[derive(Clone, Copy)]
pub enum Control {
    Regions,
    Blocks,
}

/// A function being written. It has the parameters `%memory`, `%size` and `%start`.
pub struct Code<'a> {
    pub w: &'a mut Writer,
    /// What has been loaded so far, folded into one `i64`.
    pub digest: Value,
    control: Control,
    /// Those that are in scope.
    indices: Vec<Value>,
    depth: usize,
}

pub fn many_functions(w: &mut Writer, ops: usize) {
    functions(w, ops, Control::Regions);
}

pub fn branching_functions(w: &mut Writer, ops: usize) {
    functions(w, ops, Control::Blocks);
}

pub fn one_function(w: &mut Writer, ops: usize) {
    function(w, ops, Control::Regions);
}

fn functions(w: &mut Writer, ops: usize, control: Control) {
    while w.ops < ops {
        let length = w.rng.usize(30..300);
        function(w, length, control);
    }
}

fn function(w: &mut Writer, ops: usize, control: Control) {
    let name = w.ops;
    w.open_function(format_args!("func.func @scan{name}(%memory: {MEMORY}, %size: index, %start: i64) -> i64"));
    let mut code = Code::new(w, control, &[]);
    code.statements(ops);
    code.finish();
}

impl<'a> Code<'a> {
    pub fn new(w: &'a mut Writer, control: Control, indices: &[Value]) -> Self {
        Self { w, digest: Value::Parameter("start"), control, indices: [&[SIZE], indices].concat(), depth: 0 }
    }

    pub fn finish(self) {
        self.w.op(format_args!("return {} : i64", self.digest));
        self.w.close();
    }

    pub fn statements(&mut self, ops: usize) {
        let end = self.w.ops + ops;
        while self.w.ops < end {
            let inner = (end - self.w.ops).min(self.w.rng.usize(10..120));
            match (self.w.rng.u8(..8), self.control) {
                (0 | 1, _) if self.depth == MAX_DEPTH || inner < 16 => self.access(),
                (0, Control::Regions) => self.for_loop(inner),
                (1, Control::Regions) => self.if_else(inner),
                (0, Control::Blocks) => self.jump_back(inner),
                (1, Control::Blocks) => self.jump_over(inner),
                _ => self.access(),
            }
        }
    }

    /// One of the latest indices.
    fn index(&mut self) -> Value {
        self.w.pick(&self.indices[self.indices.len().saturating_sub(6)..])
    }

    fn extent(&mut self) -> Value {
        let extent = self.w.pick(&EXTENTS);
        self.w.constant(extent, "index")
    }

    fn binary(&mut self, name: &str, a: Value, b: Value) -> Value {
        self.w.value(format_args!("arith.{name} {a}, {b} : index"))
    }

    pub fn bounded_index(&mut self) -> Value {
        let name = self.w.pick(&["remui", "minui", "andi"]);
        let index = self.index();
        let extent = self.extent();
        self.binary(name, index, extent)
    }

    /// An index, and whether it lies below a bound.
    fn checked_index(&mut self) -> (Value, Value) {
        let mut index = self.bounded_index();
        if self.w.rng.bool() {
            let pitch = self.extent();
            let column = self.index();
            let row = self.binary("muli", index, pitch);
            index = self.binary("addi", row, column);
        }
        let bound = if self.w.rng.u8(..4) == 0 { SIZE } else { self.extent() };
        let predicate = self.w.pick(&["ult", "slt", "ule"]);
        (index, self.w.value(format_args!("arith.cmpi {predicate}, {index}, {bound} : index")))
    }

    fn access(&mut self) {
        let (other, (index, is_inside)) = (self.index(), self.checked_index());
        let at = self.w.value(format_args!("arith.select {is_inside}, {index}, {other} : index"));
        self.indices.push(at);
        if self.w.rng.u8(..3) == 0 {
            self.w.op(format_args!("memref.store {}, %memory[{at}] : {MEMORY}", self.digest));
        } else {
            let loaded = self.w.value(format_args!("memref.load %memory[{at}] : {MEMORY}"));
            self.digest = self.w.value(format_args!("arith.xori {}, {loaded} : i64", self.digest));
        }
    }

    /// Writes code whose values stay within it, and returns its digest.
    fn scope(&mut self, ops: usize, index: Value, digest: Value) -> Value {
        let outer = self.indices.len();
        self.indices.push(index);
        (self.digest, self.depth) = (digest, self.depth + 1);
        self.statements(ops);
        self.depth -= 1;
        self.indices.truncate(outer);
        self.digest
    }

    fn loop_bounds(&mut self) -> [Value; 3] {
        let upper = if self.w.rng.u8(..3) == 0 { SIZE } else { self.extent() };
        let step = self.w.pick(&[1, 1, 2]);
        [self.w.constant(0, "index"), upper, self.w.constant(step, "index")]
    }

    fn for_loop(&mut self, ops: usize) {
        let ([lower, upper, step], [result, counter, carried]) = (self.loop_bounds(), [(); 3].map(|()| self.w.fresh()));
        let header = format!("{counter} = {lower} to {upper} step {step} iter_args({carried} = {})", self.digest);
        self.w.open(format_args!("{result} = scf.for {header} -> (i64)"));
        let next = self.scope(ops, counter, carried);
        self.w.op(format_args!("scf.yield {next} : i64"));
        self.w.close();
        self.digest = result;
    }

    fn if_else(&mut self, ops: usize) {
        let ((index, is_inside), before, result) = (self.checked_index(), self.digest, self.w.fresh());
        self.w.open(format_args!("{result} = scf.if {is_inside} -> (i64)"));
        let inside = self.scope(ops * 3 / 4, index, before);
        self.w.op(format_args!("scf.yield {inside} : i64"));
        self.w.divide("} else {");
        let outside = self.scope(ops / 4, index, before);
        self.w.op(format_args!("scf.yield {outside} : i64"));
        self.w.close();
        self.digest = result;
    }

    fn jump_back(&mut self, ops: usize) {
        let ([lower, upper, step], [counter, carried]) = (self.loop_bounds(), [(); 2].map(|()| self.w.fresh()));
        let [head, exit] = [(); 2].map(|()| self.w.number());
        self.w.op(format_args!("cf.br ^b{head}({lower}, {} : index, i64)", self.digest));
        self.w.divide(format_args!("^b{head}({counter}: index, {carried}: i64):"));
        let digest = self.scope(ops, counter, carried);
        let next = self.binary("addi", counter, step);
        let goes_on = self.w.value(format_args!("arith.cmpi ult, {next}, {upper} : index"));
        self.w.op(format_args!("cf.cond_br {goes_on}, ^b{head}({next}, {digest} : index, i64), ^b{exit}"));
        self.w.divide(format_args!("^b{exit}:"));
    }

    fn jump_over(&mut self, ops: usize) {
        let ((index, is_inside), [guarded, join]) = (self.checked_index(), [(); 2].map(|()| self.w.number()));
        self.w.op(format_args!("cf.cond_br {is_inside}, ^b{guarded}, ^b{join}({} : i64)", self.digest));
        self.w.divide(format_args!("^b{guarded}:"));
        let digest = self.scope(ops, index, self.digest);
        self.w.op(format_args!("cf.br ^b{join}({digest} : i64)"));
        self.digest = self.w.fresh();
        self.w.divide(format_args!("^b{join}({}: i64):", self.digest));
    }
}
