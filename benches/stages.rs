//! Each stage of the compiler, and whole compiles, on copies of the example kernel.

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use laneflow::ir::text::{self, PrintOptions};
use laneflow::ir::{Module, verify};
use laneflow::lowering::debug_info::ensure_scopes;
use laneflow::{Chip, Emit, Options};

const GEMM: &str = include_str!("../examples/kernels/gemm.mlir");

fn chips() -> [Chip; 2] {
    ["pvc", "sm_80"].map(|name| name.parse().unwrap())
}

/// One `gpu.module` with this many kernels, each with matrices of its own size.
fn kernels(count: usize) -> String {
    let kernel = &GEMM[GEMM.find("  gpu.func").unwrap()..GEMM.rfind('}').unwrap()];
    let copy = |i: usize| kernel.replace("256", &(256 + 16 * i).to_string()).replace("@gemm", &format!("@gemm{i}"));
    format!("gpu.module @kernels {{\n{}}}\n", (0..count).map(copy).collect::<String>())
}

fn stages(criterion: &mut Criterion) {
    let cx = laneflow::context();
    let source = cx.add_source("kernels", kernels(1000)).unwrap();
    let module = text::parse(&cx, source).unwrap();
    let mut group = criterion.benchmark_group("1000 kernels");
    group.throughput(Throughput::Bytes(source.text().len() as u64));
    group.bench_function("parse", |b| b.iter_with_large_drop(|| text::parse(&cx, source).unwrap()));
    group.bench_function("verify", |b| b.iter(|| verify(&cx, &module).unwrap()));
    group.bench_function("print", |b| b.iter(|| text::print(&cx, &module, PrintOptions::default())));
    for chip in chips() {
        let scope = module.children(module.top()).next().unwrap();
        let distribute = |module: &mut _| laneflow::xegpu::lower_to_lanes(&cx, module, scope, chip.target()).unwrap();
        group.bench_function(format!("distribute for {chip}"), |b| {
            b.iter_batched_ref(|| module.clone(), distribute, BatchSize::LargeInput);
        });
    }
}

/// Functions whose ops are each inlined from another file, but for a last one that has no location.
fn debug_scopes(criterion: &mut Criterion) {
    let op =
        |i: usize| format!("%v{} = llvm.add %v{i}, %v0 : i32 loc(callsite(\"b.py\":{i}:1 at \"a.py\":{i}:2))\n", i + 1);
    let ops: String = (0..100).map(op).collect();
    let function = |i| format!("llvm.func @f{i}(%v0: i32) -> i32 {{\n{ops}llvm.return %v100 : i32 loc(unknown)\n}}\n");
    let cx = laneflow::context();
    let source = cx.add_source("a.py", (0..1000).map(function).collect::<String>()).unwrap();
    let mut module = text::parse(&cx, source).unwrap();
    let scope = |module: &mut Module| ensure_scopes(&cx, module, &[module.top()], Default::default()).unwrap();
    let mut group = criterion.benchmark_group("100,000 located ops");
    group.bench_function("scope", |b| b.iter_batched_ref(|| module.clone(), scope, BatchSize::LargeInput));
    scope(&mut module);
    let mut options = PrintOptions::default();
    options.locations = true;
    group.bench_function("print", |b| b.iter(|| text::print(&cx, &module, options)));
}

fn whole_compiles(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("compile");
    group.sample_size(20);
    for chip in chips().into_iter().filter(|&chip| Emit::default_for(chip).is_available()) {
        for count in [1, 50] {
            let (source, options) = (kernels(count), Options::new(chip));
            let compile = || laneflow::compile(&source, &options).unwrap();
            group.bench_function(format!("{count} for {chip}"), |b| b.iter(compile));
        }
    }
}

criterion_group!(benches, stages, debug_scopes, whole_compiles);
criterion_main!(benches);
