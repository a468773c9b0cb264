//! Builds a GEMM kernel with no text, as a front end would, and compiles it.
//!
//! `cargo run --example builder`

use std::convert::Infallible;
use std::error::Error;

use laneflow::ir::dialects::{gpu, scf};
use laneflow::ir::text::{self, PrintOptions};
use laneflow::ir::{Builder, Context, DYNAMIC, Module, NewOp, Shape, Type, Value};
use laneflow::xegpu::{TensorDesc, ops};
use laneflow::{Chip, Options};

/// The side of each matrix.
const SIZE: i64 = 64;
/// The side of the tile that one subgroup computes.
const TILE: i64 = 16;

fn tiles_of(b: &mut Builder<'_>, matrix: Value) -> Value {
    let tiles = TensorDesc::block(&[TILE, TILE], b.cx.element(b.ty(matrix)));
    b.unary(&ops::CREATE_ND_TDESC, matrix, b.cx.custom_type(tiles))
}

/// Which offsets of an access are operands: both.
fn both_dynamic() -> Option<Shape> {
    Some([DYNAMIC; 2].into_iter().collect())
}

fn gemm(cx: &Context) -> Module {
    let [halves, floats] = [Type::F16, Type::F32].map(|element| cx.memref_type(&[SIZE, SIZE], element));
    let [factor, sum] = [Type::F16, Type::F32].map(|element| cx.vector_type(&[TILE, TILE], element));
    let mut kernel = gpu::new_kernel(cx, "gemm", &[halves, halves, floats]);
    let entry = kernel.entry().expect("a new kernel has a block");
    let b = &mut Builder::new(cx, &mut kernel, entry);

    let [left, right, product] = [0, 1, 2].map(|position| tiles_of(b, b.body.arguments(entry)[position]));
    let [row, column] = [gpu::Dimension::X, gpu::Dimension::Y].map(|axis| {
        let id = b.value(gpu::AxisId::new(axis).op_of(cx, &gpu::BLOCK_ID).result(Type::INDEX));
        b.mul_int(id, TILE)
    });
    let Ok(step) = b.region(&[Type::INDEX, sum], |b, arguments| {
        let &[k, so_far] = arguments else { unreachable!("the region has two arguments") };
        let [lhs, rhs] = [(left, [row, k]), (right, [k, column])].map(|(tiles, offsets)| {
            let load = ops::LoadNd { const_offsets: both_dynamic(), ..ops::LoadNd::new(tiles, offsets) };
            b.value(load.op(cx).result(factor))
        });
        let next = b.value(ops::Dpas::new(lhs, rhs, Some(so_far)).op(cx).result(sum));
        b.op(NewOp::new(&scf::YIELD).operand(next));
        Ok::<_, Infallible>(())
    });
    let [start, end, stride] = [0, SIZE, TILE].map(|bound| b.index(bound));
    let zero = b.zero(sum);
    let total = b.value(scf::For::new(start, end, stride, [zero]).op(cx).region(step).result(sum));
    b.op(ops::StoreNd { const_offsets: both_dynamic(), ..ops::StoreNd::new(total, product, [row, column]) }.op(cx));
    b.op(NewOp::new(&gpu::RETURN));

    let mut module = Module::new();
    let device = module.add(module.top(), gpu::new_module(cx, "kernels"));
    module.add(device, kernel);
    module
}

fn main() -> Result<(), Box<dyn Error>> {
    let cx = laneflow::context();
    let module = gemm(&cx);
    print!("{}", text::print(&cx, &module, PrintOptions::default()));
    let compiled = laneflow::compile_module(&cx, module, &Options::new(Chip::Pvc))?;
    println!("// `{}` is {} bytes of SPIR-V", compiled.manifest.kernels[0].name, compiled.artifact.len());
    Ok(())
}

#[test]
fn the_built_kernel_compiles_as_its_text_does() {
    let cx = laneflow::context();
    let options = Options::new(Chip::Pvc);
    let source = text::print(&cx, &gemm(&cx), PrintOptions::default());
    let built = laneflow::compile_module(&cx, gemm(&cx), &options).unwrap();
    assert_eq!(built.artifact, laneflow::compile(&source, &options).unwrap().artifact);
    assert_eq!(laneflow::check(source, &laneflow::CheckOptions::new(Chip::Pvc)).unwrap()[0].changed, 4 * 16 * 16);
}
