//! The solver alone, snapshot included, on parsed modules of about 100,000 ops: afresh, and after an edit.

use std::fmt::Write;

use criterion::{Bencher, Criterion};
use laneflow::analysis::int::{Constants, IntFact, Ranges};
use laneflow::analysis::{Liveness, Solution, Solver};
use laneflow::ir::flow::Program;
use laneflow::ir::{BodyId, Context, Module, text};

/// Twenty ops of index arithmetic in a loop, from `%x{step}` to `%x{step + 1}`.
fn stage(step: usize) -> String {
    let size = 8 << (step % 5);
    let next = step + 1;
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

/// Functions of `stages` stages, which form chains of `chain` calls. The first of each chain is public, or with `main`
/// is called from the one public function.
fn module(stages: usize, chain: usize, main: bool) -> String {
    const SIGNATURE: &str = "(index, index) -> index";
    let mut text = String::new();
    let count = 5000 / stages;
    for func in 0..count {
        let visibility = if func % chain == 0 && !main { "" } else { "private" };
        writeln!(text, "func.func {visibility} @f{func}(%x0: index, %n: index) -> index {{").unwrap();
        for (name, number) in [("mask", MASK), ("limit", LIMIT), ("c0", 0), ("c4", 4)] {
            writeln!(text, "%{name} = arith.constant {number} : index").unwrap();
        }
        text.extend((0..stages).map(stage));
        if (func + 1) % chain == 0 {
            writeln!(text, "%result = arith.minui %x{stages}, %limit : index").unwrap();
        } else {
            writeln!(text, "%result = call @f{}(%x{stages}, %n) : {SIGNATURE}", func + 1).unwrap();
        }
        writeln!(text, "return %result : index }}").unwrap();
    }
    if main {
        writeln!(text, "func.func @main(%x: index, %n: index) {{").unwrap();
        (0..count).step_by(chain).for_each(|f| writeln!(text, "%r{f} = call @f{f}(%x, %n) : {SIGNATURE}").unwrap());
        writeln!(text, "return }}").unwrap();
    }
    text
}

/// The constant that bounds the values in each loop, and the one that bounds the result of a chain.
const MASK: i64 = 1023;
const LIMIT: i64 = 65535;

fn one_thread<'a>(program: &'a Program<'a>) -> Solver<'a, Program<'a>> {
    Solver::new(program).serial()
}

/// Times all that follows a change of the constant `number` in one function: the edit, the host's tables and the solve.
fn bench_edit(bencher: &mut Bencher<'_>, cx: &Context, module: &mut Module, id: BodyId, number: i64) {
    let op = module[id]
        .walk()
        .find(|&op| {
            module[id].op(cx, op).get(laneflow::ir::dialects::keys::VALUE).and_then(|value| cx.as_int(value))
                == Some(number)
        })
        .unwrap();
    let program = Program::new(cx, module).unwrap();
    let mut ranges = one_thread(&program).forward(&Ranges);
    let mut index = Some(program.into_index());
    let mut edit = |ranges: &mut Solution<IntFact>, number: i64| {
        let value = cx.int_attr(number.into(), module[id].op(cx, op).result_type());
        module[id].set_prop(op, laneflow::ir::dialects::keys::VALUE.name(), value);
        let (program, stale) = Program::after_edit(cx, module, index.take().unwrap(), &[id]).unwrap();
        one_thread(&program).update_forward(&Ranges, ranges, &stale);
        index = Some(program.into_index());
    };
    let before = ranges.clone();
    let mut numbers = [number / 2, number].into_iter().cycle();
    edit(&mut ranges, numbers.next().unwrap());
    assert!(ranges != before, "the edit changes facts");
    bencher.iter(|| edit(&mut ranges, numbers.next().unwrap()));
    edit(&mut ranges, number);
    assert!(ranges == before, "undoing the edit restores them");
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let shapes = [("wide", 10, 1, false), ("deep", 5000, 1, false), ("calls", 2, 10, false), ("tree", 10, 1, true)];
    for (shape, stages, chain, main) in shapes {
        let cx = Context::new();
        let mut module = text::parse(&cx, cx.add_source(shape, module(stages, chain, main)).unwrap()).unwrap();
        let program = Program::new(&cx, &module).unwrap();
        let solver = Solver::new(&program);
        let mut group = criterion.benchmark_group(format!("solver/{shape}"));
        group.bench_function("ranges", |b| b.iter(|| solver.forward(&Ranges)));
        group.bench_function("constants", |b| b.iter(|| solver.forward(&Constants)));
        group.bench_function("liveness", |b| b.iter(|| solver.backward(&Liveness)));
        group.finish();

        // The last function of the first chain. All three run on one thread, so that they compare work.
        let functions = module.functions(module.top());
        if functions.len() > 1 {
            let edited = functions[chain - 1];
            let mut group = criterion.benchmark_group(format!("edit/{shape}"));
            group.bench_function("fresh", |b| {
                b.iter(|| one_thread(&Program::new(&cx, &module).unwrap()).forward(&Ranges))
            });
            group.bench_function("inside", |b| bench_edit(b, &cx, &mut module, edited, MASK));
            group.bench_function("result", |b| bench_edit(b, &cx, &mut module, edited, LIMIT));
        }
    }
    criterion.final_summary();
}
