//! Each stage of `laneflow opt`, on each workload at 100,000 ops.

use criterion::{BatchSize, Criterion, Throughput};
use laneflow::ir::text::{self, PrintOptions};
use laneflow::ir::{Module, verify};
use laneflow_workloads::{WORKLOADS, Workload};

const OPS: usize = 100_000;

fn stages(criterion: &mut Criterion, workload: &Workload) {
    let mut group = criterion.benchmark_group(workload.name);
    group.sample_size(20).throughput(Throughput::Elements(OPS as u64));
    let text = workload.text(OPS);
    let read = || {
        let cx = laneflow::context();
        let module = text::parse(&cx, cx.add_source(workload.name, text.as_str()).unwrap()).unwrap();
        (cx, module)
    };
    group.bench_function("parse", |b| b.iter_with_large_drop(read));
    let (cx, mut module) = read();
    group.bench_function("verify", |b| b.iter(|| verify(&cx, &module).unwrap()));

    let mut options = PrintOptions::default();
    for flag in workload.flags.iter().map(|flag| flag.trim_start_matches('-')) {
        if flag == "mlir-print-debuginfo" {
            options.locations = true;
            continue;
        }
        let (name, pass_options) = flag.split_once('=').unwrap_or((flag, ""));
        let step = laneflow::passes().create(name, pass_options).unwrap();
        let run = |module: &mut Module| step.pass().run(&cx, module, &[module.top()], &mut String::new()).unwrap();
        group.bench_function(name, |b| b.iter_batched_ref(|| module.clone(), run, BatchSize::PerIteration));
        run(&mut module);
    }
    group.bench_function("print", |b| b.iter(|| text::write(&cx, &module, options, std::io::sink()).unwrap()));
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    WORKLOADS.iter().for_each(|workload| stages(&mut criterion, workload));
    criterion.final_summary();
}
