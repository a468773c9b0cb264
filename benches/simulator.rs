//! A 512x512x512 f16 GEMM in the simulator, as tile code and as each vendor's lane code.

use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};
use laneflow::{Argument, RunOptions};

fn gemm(criterion: &mut Criterion) {
    let source = include_str!("../examples/kernels/gemm.mlir").replace("256", "512");
    let mut group = criterion.benchmark_group("simulate a 512x512x512 GEMM");
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    for target in [None, Some("pvc"), Some("sm_80")] {
        let mut options = RunOptions::default();
        options.target = target.map(|name| name.parse().unwrap());
        options.grid = Some([64, 32, 1]);
        options.arguments = vec![Argument::Random(None), Argument::Random(None), Argument::Zeros(None)];
        group.bench_function(target.unwrap_or("tiles"), |b| b.iter(|| laneflow::run(&source, &options).unwrap()));
    }
}

criterion_group!(benches, gemm);
criterion_main!(benches);
