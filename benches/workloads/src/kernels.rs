//! Matrix products on whole tiles, with no layouts, each followed by a few elementwise ops.

use crate::writer::{Value, Writer};

const SUMS: &str = "vector<8x16xf32>";
const TILES: [&str; 3] = ["8x16xf16", "16x16xf16", "8x16xf32"];

/// The descriptors of A, B and C in `C = f(A x B + C)`, and where this block's part of C starts.
struct Product {
    descriptors: [Value; 3],
    row: Value,
    column: Value,
}

/// Kernels that each loop over K.
pub fn many(w: &mut Writer, ops: usize) {
    w.open("gpu.module @products");
    while w.ops < ops {
        let depth = w.pick(&[128, 512, 2048]);
        let product = Product::open(w, depth);
        for strip in 0..w.rng.usize(1..=4) {
            let row = product.row(w, strip);
            let [lower, upper, step] = [0, depth, 16].map(|number| w.constant(number, "index"));
            let (initial, [result, k, carried]) =
                (product.load(w, 2, row, product.column), [(); 3].map(|()| w.fresh()));
            let header = format_args!("{k} = {lower} to {upper} step {step} iter_args({carried} = {initial})");
            w.open(format_args!("{result} = scf.for {header} -> ({SUMS})"));
            let next = product.step(w, row, k, carried);
            w.op(format_args!("scf.yield {next} : {SUMS}"));
            w.close();
            product.store(w, row, result);
        }
        close_kernel(w);
    }
    w.close();
}

/// One kernel with no loop.
pub fn unrolled(w: &mut Writer, ops: usize) {
    w.open("gpu.module @products");
    let product = Product::open(w, 256);
    let steps: Vec<Value> = (0..256).step_by(16).map(|k| w.constant(k, "index")).collect();
    let mut strip = 0;
    while w.ops < ops {
        let row = product.row(w, strip);
        let initial = product.load(w, 2, row, product.column);
        let sums = steps.iter().fold(initial, |sums, &k| product.step(w, row, k, sums));
        product.store(w, row, sums);
        strip += 1;
    }
    close_kernel(w);
    w.close();
}

fn close_kernel(w: &mut Writer) {
    w.op("gpu.return");
    w.close();
}

impl Product {
    fn open(w: &mut Writer, depth: usize) -> Self {
        let ([rows, columns], name) = ([(); 2].map(|()| 64 * w.rng.usize(4..12)), w.ops);
        let types = [(rows, depth, "f16"), (depth, columns, "f16"), (rows, columns, "f32")]
            .map(|(height, width, element)| format!("memref<{height}x{width}x{element}>"));
        let [a, b, c] = &types;
        w.open_function(format_args!("gpu.func @product{name}(%m0: {a}, %m1: {b}, %m2: {c}) kernel"));
        let descriptors = [0, 1, 2].map(|i| {
            w.value(format_args!("xegpu.create_nd_tdesc %m{i} : {} -> !xegpu.tensor_desc<{}>", types[i], TILES[i]))
        });
        let [row, column] = [("x", 32), ("y", 16)].map(|(axis, extent)| {
            let block = w.value(format_args!("gpu.block_id {axis}"));
            let extent = w.constant(extent, "index");
            w.value(format_args!("arith.muli {block}, {extent} : index"))
        });
        Self { descriptors, row, column }
    }

    fn row(&self, w: &mut Writer, strip: usize) -> Value {
        let offset = w.constant(8 * strip, "index");
        w.value(format_args!("arith.addi {}, {offset} : index", self.row))
    }

    fn load(&self, w: &mut Writer, matrix: usize, row: Value, column: Value) -> Value {
        let descriptor = self.descriptors[matrix];
        let tile = TILES[matrix];
        w.value(format_args!(
            "xegpu.load_nd {descriptor}[{row}, {column}] : !xegpu.tensor_desc<{tile}> -> vector<{tile}>"
        ))
    }

    fn step(&self, w: &mut Writer, row: Value, k: Value, sums: Value) -> Value {
        let (a, b, [left, right, _]) = (self.load(w, 0, row, k), self.load(w, 1, k, self.column), TILES);
        w.value(format_args!("xegpu.dpas {a}, {b}, {sums} : vector<{left}>, vector<{right}>, {SUMS} -> {SUMS}"))
    }

    fn store(&self, w: &mut Writer, row: Value, mut tile: Value) {
        for _ in 0..w.rng.usize(..4) {
            let name = w.pick(&["addf", "mulf", "maximumf"]);
            let number = w.rng.u8(2..40);
            let splat = w.constant(format_args!("dense<{number}.5>"), SUMS);
            tile = w.value(format_args!("arith.{name} {tile}, {splat} : {SUMS}"));
        }
        let descriptor = self.descriptors[2];
        let column = self.column;
        let types = format_args!("{SUMS}, !xegpu.tensor_desc<{}>", TILES[2]);
        w.op(format_args!("xegpu.store_nd {tile}, {descriptor}[{row}, {column}] : {types}"));
    }
}
