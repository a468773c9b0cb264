//! Adds a GPU, a tile op and a pass to Laneflow, then compiles and checks a kernel that needs all three.
//!
//! `cargo run --example target`. `docs/embedding.md` goes through it.

use std::error::Error;
use std::sync::LazyLock;

use laneflow::ir::dialects::{arith, vector};
use laneflow::ir::pass::{EachFunction, Step};
use laneflow::ir::row::{Effects, Traits};
use laneflow::ir::{Attr, Body, Builder, Context, Dialect, OpRef, Result, Type, Value, families, ops};
use laneflow::lowering::build::call;
use laneflow::lowering::select::{Selector, replace_each, select_portably};
use laneflow::lowering::{self, Lowering};
use laneflow::sim::{Array, Behavior, Callees, Semantics};
use laneflow::transforms::fold::{Fold, Folded};
use laneflow::xegpu::layout::LayoutRule;
use laneflow::xegpu::{self, Digit, Layout, MatrixInstruction};
use laneflow::{CheckOptions, Compiler, Options};

families! {
    /// A tile with each row reversed.
    struct Flip(tile: Value = "T=vector") -> "result: T" for FLIP;
    /// The chip's instruction for `lhs` x `rhs` + `sum`, on the registers of 64 lanes.
    struct Mma(lhs: Value = "vector", rhs: Value = "vector", sum: Value = "T=vector") -> "result: T" for MMA;
}
ops! {
    OPS;
    // The layout rule has each lane hold whole rows, so the lowering and the semantics serve at any shape.
    FLIP = "wave.flip" Flip::row("$tile attr-dict `:` type($tile)").pure().implements(&[
        &LayoutRule::dims("..._ -> ..._"), &Fold(cancel_flips), &Lowering(lower_flip), &Semantics::new(simulate_flip),
    ]);
    MMA = "wave.mma" Mma::row("").effects(Effects::empty()).with(Traits::CONVERGENT)
        .implements(&[&Semantics::new(simulate_mma)]);
}
static WAVE: Dialect = Dialect::new("wave", &[OPS]);

fn cancel_flips(op: OpRef<'_>, _: &[Option<Attr>]) -> Option<Vec<Folded>> {
    let inner = op.body.defining_op(Flip::of(op)?.tile)?;
    Some(vec![Folded::Value(Flip::of(op.body.op(op.cx, inner))?.tile)])
}

fn lower_flip(b: &mut Builder<'_>, op: OpRef<'_>, _: &dyn lowering::Target) -> Result<Vec<Value>> {
    let Flip { tile } = Flip::of(op).expect("this is the lowering of flips");
    let ty = b.ty(tile);
    let shape = b.cx.vector_shape(ty).expect("a tile is a vector");
    let count = shape.iter().product();
    let width = shape.last().copied().unwrap_or(1);
    let flat_type = b.cx.vector_type(&[count], b.cx.element(ty));
    let flat = b.unary(&vector::SHAPE_CAST, tile, flat_type);
    let order = (0..count).map(|at| at / width * width + (width - 1 - at % width)).collect();
    let flipped = b.value(vector::Shuffle::new(flat, flat, order).op(b.cx).result(flat_type));
    Ok(vec![b.unary(&vector::SHAPE_CAST, flipped, ty)])
}

fn simulate_flip(_: OpRef<'_>) -> Result<Behavior, String> {
    Ok(Behavior::pure(|operands| {
        let tile = &operands[0];
        let mut bits: Vec<u64> = tile.bits().collect();
        bits.chunks_mut(tile.shape().last().copied().unwrap_or(1)).for_each(<[u64]>::reverse);
        Ok(vec![Array::from_fn(tile.element(), tile.shape(), |at| bits[at])])
    }))
}

/// 64 lanes, and one instruction for a 16x16x16 product. In all else it is an OpenCL device that takes SPIR-V.
struct Wave64;

/// The function of the chip's driver that is that instruction.
const MMA_BUILTIN: &str = "__wave_mma";

impl xegpu::Target for Wave64 {
    fn lanes(&self) -> u32 {
        64
    }

    fn matrix_instructions(&self) -> &[MatrixInstruction] {
        static MATRIX: LazyLock<[MatrixInstruction; 1]> = LazyLock::new(|| {
            // Sixteen neighbouring lanes take a line each, and four such groups share the lines, four elements at a time.
            let runs_along = |dim: usize| Layout::new([Digit::along(1 - dim, 16, 1), Digit::along(dim, 4, 4)]);
            [MatrixInstruction::new([16, 16, 16], Type::F16, Type::F32, [runs_along(1), runs_along(0), runs_along(0)])]
        });
        &*MATRIX
    }
}

impl lowering::Target for Wave64 {
    fn name(&self) -> &'static str {
        "wave64"
    }

    fn dialect(&self) -> Option<&'static Dialect> {
        Some(&WAVE)
    }

    fn select(&self, s: &mut Selector<'_>, op: OpRef<'_>) -> Result<Option<Value>> {
        let Some(product) = xegpu::own_ops::Mma::of(op) else { return select_portably(s, op) };
        let sum = product.acc.unwrap_or_else(|| s.b.zero(op.result_type()));
        Ok(Some(s.b.value(Mma::new(product.lhs, product.rhs, sum).op(op.cx).result(op.result_type()))))
    }

    fn convert_ops(&self, cx: &Context, function: &mut Body) -> Result<()> {
        let call_builtin = |s: &mut Selector<'_>, op: OpRef<'_>| {
            Ok(Some(s.b.value(call(cx, MMA_BUILTIN, self.convention(), op.operands()).result(op.result_type()))))
        };
        replace_each(cx, function, |op| op.is(&MMA), call_builtin)
    }
}

/// The instruction as the chip's manual would state it, so that a mistake in the layouts above fails the check.
fn simulate_mma(_: OpRef<'_>) -> Result<Behavior, String> {
    Ok(Behavior::collective(|operands| {
        let [lhs, rhs, sum] = [0, 1, 2].map(|operand| operands[operand].numbers().collect::<Vec<_>>());
        // Lane `line + 16 * (along / 4)` has a matrix's element in its register `along % 4`.
        let place = |line: usize, along: usize| (line + 16 * (along / 4)) * 4 + along % 4;
        let element = operands[2].element();
        Ok(vec![Array::from_fn(element, &[64, 4], |at| {
            let row = at / 64 * 4 + at % 4;
            let column = at / 4 % 16;
            let terms = (0..16).map(|k| (lhs[place(row, k)] * rhs[place(column, k)]) as f32);
            element.encode(terms.fold(sum[at] as f32, |sum, term| sum + term).into())
        })])
    }))
}

/// The pass: turns `x * 2` into `x + x`, which this chip does sooner.
fn double_by_adding(cx: &Context, body: &mut Body) -> Result<()> {
    let is_two = |op: OpRef<'_>, value| {
        let ty = op.body.ty(value);
        cx.element(ty) == Type::F32 && op.body.constant(value) == Some(cx.splat_attr(2_f32.to_bits().into(), ty))
    };
    let doubles = |op: OpRef<'_>| op.is(&arith::MULF) && arith::Binary::of(op).is_some_and(|it| is_two(op, it.rhs));
    replace_each(
        cx,
        body,
        doubles,
        |s, op| Ok(arith::Binary::of(op).map(|it| s.b.binary(&arith::ADDF, it.lhs, it.lhs))),
    )
}

fn compiler() -> Compiler {
    Compiler::new()
        .with_target(&Wave64)
        .with_context(|cx| cx.extension_mut::<Callees>().insert(MMA_BUILTIN, Semantics::new(simulate_mma)))
        .with_pipeline(|pipeline| {
            let step = Step::new("double-by-adding", Box::new(EachFunction(double_by_adding)));
            pipeline.insert_after("optimize-tile-code", step)
        })
}

const KERNEL: &str = include_str!("flip.mlir");

fn main() -> Result<(), Box<dyn Error>> {
    let compiler = compiler();
    let chip = compiler.chip("wave64")?;
    let compiled = compiler.compile(KERNEL, &Options::new(chip))?;
    println!(
        "{} bytes of SPIR-V for subgroups of {} lanes",
        compiled.artifact.len(),
        compiled.manifest.kernels[0].lanes
    );
    for checked in compiler.check(KERNEL, &CheckOptions::new(chip))? {
        println!("@{} gives the same {} results as its source", checked.kernel, checked.changed);
    }
    Ok(())
}

#[cfg(test)]
#[path = "../tests/examples/target.rs"]
mod tests;
