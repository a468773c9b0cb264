//! Each stage of the compiler, and whole compiles, on copies of the example kernel.

use criterion::{BatchSize, Criterion, criterion_group, criterion_main};
use laneflow::ir::{Module, Result, text};
use laneflow::lowering::spirv;
use laneflow::{Chip, Emit, Options, xegpu};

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

/// Each step, on what the one before it leaves.
fn steps(criterion: &mut Criterion, chip: Chip) {
    let cx = &laneflow::context();
    let mut module = text::parse(cx, cx.add_source("kernels", kernels(200)).unwrap()).unwrap();
    let scope = module.children(module.top()).next().unwrap();
    chip.attach(cx, &mut module, scope);
    let mut group = criterion.benchmark_group(format!("200 kernels for {chip}"));
    group.sample_size(20);
    let mut step = |name: &str, run: &dyn Fn(&mut Module) -> Result<()>| {
        let run = |module: &mut Module| run(module).unwrap();
        group.bench_function(name, |b| b.iter_batched_ref(|| module.clone(), run, BatchSize::PerIteration));
        run(&mut module);
    };
    let pass = |name| {
        let step = laneflow::passes().create(name, "").unwrap();
        move |module: &mut Module| step.pass().run(cx, module, &[scope], &mut String::new())
    };
    step("optimize tile code", &pass("optimize-tile-code"));
    step("distribute", &|module| xegpu::lower_to_lanes(cx, module, scope, chip.target()));
    step("select instructions", &|module| chip.lower_to_vendor_ops(cx, module, scope));
    step("optimize lane code", &pass("optimize-lane-code"));
    step("lower to llvm", &|module| chip.lower_to_llvm(cx, module, scope, Default::default()));
    if Emit::Spirv.suits(chip) {
        step("write SPIR-V", &|module| spirv::binary(cx, module, scope).map(drop));
    }
}

fn stages(criterion: &mut Criterion) {
    chips().into_iter().for_each(|chip| steps(criterion, chip));
}

fn whole_compiles(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("compile");
    group.sample_size(20);
    for chip in chips().into_iter().filter(|&chip| Emit::default_for(chip).is_available()) {
        for count in [1, 50] {
            let source = kernels(count);
            let options = Options::new(chip);
            let compile = || laneflow::compile(&source, &options).unwrap();
            group.bench_function(format!("{count} for {chip}"), |b| b.iter(compile));
        }
    }
}

criterion_group!(benches, stages, whole_compiles);
criterion_main!(benches);
