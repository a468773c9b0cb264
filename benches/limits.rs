//! The large kernels of `docs/limits.md`, through each command.

#[path = "../tests/robustness/large.rs"]
mod large;

use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};
use laneflow::Options;
use laneflow::ir::pass::PassManager;
use laneflow::ir::text;
use laneflow::report::{self, Analysis, Format, Input};

fn optimize(source: &str) -> String {
    let cx = laneflow::context();
    let registry = laneflow::passes();
    let mut manager = PassManager::default();
    for pass in ["sccp", "int-range-optimizations", "loop-invariant-code-motion", "cse", "inline"] {
        manager.push(registry.create(pass, "").unwrap());
    }
    let mut module = text::parse(&cx, cx.add_source("large.mlir", source).unwrap()).unwrap();
    laneflow::ir::verify(&cx, &module).unwrap();
    manager.run(&cx, &mut module).unwrap();
    text::print(&cx, &module, text::PrintOptions::default()).to_string()
}

fn limits(c: &mut Criterion) {
    for (name, source) in [
        ("switch", large::switch(20_000)),
        ("calls", large::chain_of_calls(50_000)),
        ("countdown", large::countdown()),
        ("regions", large::nested_regions(200)),
    ] {
        let mut group = c.benchmark_group(name);
        group.sample_size(10).sampling_mode(SamplingMode::Flat);
        group.bench_function("opt", |b| b.iter(|| optimize(&source)));
        let input = Input::new("large.mlir", source.as_str());
        let analyze = || report::analyze(&input, Analysis::Ranges).unwrap().render(Format::Text);
        group.bench_function("analyze", |b| b.iter(analyze));
        for chip in ["pvc", "sm_80"] {
            let options = Options::new(chip.parse().unwrap());
            if options.emit.is_available() {
                group.bench_function(chip, |b| b.iter(|| laneflow::compile(&source, &options)));
            }
        }
    }
}

criterion_group!(benches, limits);
criterion_main!(benches);
