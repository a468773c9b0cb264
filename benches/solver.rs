//! The solver alone, snapshot included, on parsed modules of about 100,000 ops.

use std::fmt::Write;

use criterion::Criterion;
use laneflow_analysis::int::{Constants, Ranges};
use laneflow_analysis::{Liveness, Solver};
use laneflow_ir::flow::Program;
use laneflow_ir::{Context, text};

/// Twenty ops of index arithmetic in a loop, from `%x{step}` to `%x{step + 1}`.
fn stage(step: usize) -> String {
    let (size, next) = (8 << (step % 5), step + 1);
    format!(
        "%size{step} = arith.constant {size} : index
        %pitch{step} = arith.addi %size{step}, %c4 : index
        %row{step} = arith.divui %x{step}, %size{step} : index
        %column{step} = arith.remui %x{step}, %size{step} : index
        %start{step} = arith.muli %row{step}, %pitch{step} : index
        %cell{step} = arith.addi %start{step}, %column{step} : index
        %inside{step} = arith.cmpi ult, %cell{step}, %n : index
        %safe{step} = arith.select %inside{step}, %cell{step}, %c0 : index
        %sum{step} = scf.for %i = %c0 to %size{step} step %c4 iter_args(%carried = %column{step}) -> (index) {{
          %scaled = arith.muli %i, %pitch{step} : index
          %offset = arith.addi %scaled, %safe{step} : index
          %low = arith.andi %offset, %mask : index
          %raised = arith.addi %carried, %low : index
          %capped = arith.minui %raised, %mask : index
          scf.yield %capped : index
        }}
        %high{step} = arith.shrui %safe{step}, %c4 : index
        %mixed{step} = arith.xori %high{step}, %sum{step} : index
        %less{step} = arith.subi %mixed{step}, %c4 : index
        %positive{step} = arith.maxsi %less{step}, %c0 : index
        %x{next} = arith.addi %positive{step}, %n : index\n"
    )
}

/// Functions of `stages` stages. They form chains of `chain` calls, of which only the first is public.
fn module(stages: usize, chain: usize) -> String {
    let mut text = String::new();
    for func in 0..5000 / stages {
        let visibility = if func % chain == 0 { "" } else { "private" };
        writeln!(text, "func.func {visibility} @f{func}(%x0: index, %n: index) -> index {{").unwrap();
        for (name, number) in [("c0", 0), ("c4", 4), ("mask", 1023)] {
            writeln!(text, "%{name} = arith.constant {number} : index").unwrap();
        }
        text.extend((0..stages).map(stage));
        if (func + 1) % chain == 0 {
            writeln!(text, "return %x{stages} : index }}").unwrap();
        } else {
            writeln!(text, "%result = call @f{}(%x{stages}, %n) : (index, index) -> index", func + 1).unwrap();
            writeln!(text, "return %result : index }}").unwrap();
        }
    }
    text
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    for (shape, stages, chain) in [("wide", 10, 1), ("deep", 5000, 1), ("calls", 2, 10)] {
        let cx = Context::new();
        let module = text::parse(&cx, cx.add_source(shape, module(stages, chain)).unwrap()).unwrap();
        let program = Program::new(&cx, &module).unwrap();
        let solver = Solver::new(&program);
        let mut group = criterion.benchmark_group(format!("solver/{shape}"));
        group.bench_function("ranges", |b| b.iter(|| solver.forward(&Ranges)));
        group.bench_function("constants", |b| b.iter(|| solver.forward(&Constants)));
        group.bench_function("liveness", |b| b.iter(|| solver.backward(&Liveness)));
        let (mut ranges, edited) = (solver.forward(&Ranges), [module.functions(module.top())[0].into()]);
        group.bench_function("ranges-update", |b| b.iter(|| solver.update_forward(&Ranges, &mut ranges, &edited)));
    }
    criterion.final_summary();
}
