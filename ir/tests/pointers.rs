//! The pointer analysis. Comments state facts: `// %a is FACT`, `// %a overlaps %b` and `// %a avoids %b`.

use laneflow_analysis::{Func, Solver, Value};
use laneflow_ir::flow::{Pointer, Pointers, Program};
use laneflow_ir::{Context, text, verify};

fn find(program: &Program<'_>, name: &str) -> (Func, Value) {
    let functions = program.module.functions(program.module.top());
    let mut values = functions
        .into_iter()
        .flat_map(|id| (0..program.module[id].value_count() as u32).map(move |value| (Func::from(id), Value(value))));
    let name_of = |&(func, value): &(Func, Value)| program.cx.value_name_at(program.body(func).name(value.into())?);
    values.find(|value| name_of(value).is_some_and(|found| found.trim_start_matches('%') == name)).expect(name)
}

fn describe(pointer: &Pointer) -> String {
    let Some(strided) = &pointer.strided else { return pointer.address.to_string() };
    let strides: Vec<String> = strided.strides.iter().map(ToString::to_string).collect();
    let space = pointer.space().map_or("anywhere".to_owned(), |space| format!("{space:?}"));
    format!("{space} at {} by [{}]", pointer.address, strides.join(", "))
}

fn check(analysis: Pointers, source: &str) {
    let cx = Context::new();
    let module =
        text::parse(&cx, cx.add_source("test.mlir", format!("gpu.module @m {{ {source} }}")).unwrap()).unwrap();
    verify(&cx, &module).unwrap();
    let program = Program::new(&cx, &module).unwrap();
    let solver = Solver::new(&program);
    let solution = solver.forward(&analysis);
    assert_eq!(solver.check_forward(&analysis, &solution), Ok(()));
    let fact = |name: &str| {
        let (func, value) = find(&program, name.trim_start_matches('%'));
        solution.fact(func, value)
    };
    for claim in source.split("// %").skip(1).map(|claim| claim.lines().next().unwrap()) {
        match claim.splitn(3, ' ').collect::<Vec<_>>()[..] {
            [name, "is", expected] => assert_eq!(describe(fact(name)), expected, "%{name}"),
            [name, "overlaps", other] => assert!(fact(name).may_overlap(fact(other)), "{claim}"),
            [name, "avoids", other] => assert!(!fact(name).may_overlap(fact(other)), "{claim}"),
            _ => panic!("`{claim}` is no claim"),
        }
    }
}

#[test]
fn alignment_and_strides_follow_views() {
    check(
        Pointers::default(),
        "gpu.func @k(%a: memref<?x64xf16>, %bytes: memref<512xi8> {llvm.align = 128}, %row: index) kernel {
          // %a is Global at 2n by [64, 1]
          %b = memref.assume_alignment %a, 256 : memref<?x64xf16> // %b is Global at 256n by [64, 1]
          // %c is Global at 16n by [64, 2]
          %c = memref.subview %b[%row, 8] [16, 16] [1, 2] : memref<?x64xf16> to memref<16x16xf16, strided<[64, 2], offset: ?>>
          // %d is Global at 16n by [64, 2]
          %d = memref.cast %c : memref<16x16xf16, strided<[64, 2], offset: ?>> to memref<?x?xf16, strided<[?, ?], offset: ?>>
          // %e is Global at 16n by [2, 64]
          %e = memref.transpose %d (i, j) -> (j, i) : memref<?x?xf16, strided<[?, ?], offset: ?>> to memref<?x?xf16, strided<[?, ?], offset: ?>>
          // %f is Global at 256n by [?]
          %f = memref.reinterpret_cast %c to offset: [0], sizes: [4], strides: [%row] : memref<16x16xf16, strided<[64, 2], offset: ?>> to memref<4xf16, strided<[?]>>
          %c8 = arith.constant 8 : index
          %g = memref.view %bytes[%c8][] : memref<512xi8> to memref<64xf32> // %g is Global at 8n by [1]
          %base, %offset, %n0, %n1, %s0, %s1 = memref.extract_strided_metadata %c : memref<16x16xf16, strided<[64, 2], offset: ?>> -> memref<f16>, index, index, index, index, index
          %start = memref.extract_aligned_pointer_as_index %base : memref<f16> -> index // %start is 256n
          %skipped = arith.muli %offset, %s1 : index
          %first = arith.addi %start, %skipped : index // %first is 16n
          // %first overlaps %a
          %own = memref.alloca() {alignment = 32} : memref<4xf32> // %own is Private at 32n by [1]
          gpu.return
        }",
    );
}

#[test]
fn facts_meet_in_loops_and_calls() {
    check(
        Pointers::default(),
        "func.func private @helper(%either: memref<?xf32>) { // %either is Global at 16n by [1]
          return
        }
        gpu.func @k(%a: memref<?xf32>, %b: memref<?xf32>, %c: memref<?xf32> {llvm.noalias}, %n: index) kernel {
          %x = memref.assume_alignment %a, 64 : memref<?xf32>
          %y = memref.assume_alignment %b, 16 : memref<?xf32>
          func.call @helper(%x) : (memref<?xf32>) -> ()
          func.call @helper(%y) : (memref<?xf32>) -> ()
          %start = memref.extract_aligned_pointer_as_index %x : memref<?xf32> -> index
          %c0 = arith.constant 0 : index
          %c24 = arith.constant 24 : index
          // %step is 8n
          // %moving is 8n
          // %moving avoids %c
          // %front is Global at 16n by [1]
          %r:3 = scf.for %step = %c0 to %n step %c24 iter_args(%moving = %start, %front = %x, %back = %y) -> (index, memref<?xf32>, memref<?xf32>) {
            %next = arith.addi %moving, %step : index
            scf.yield %next, %back, %front : index, memref<?xf32>, memref<?xf32>
          }
          gpu.return
        }",
    );
}

#[test]
fn parameters_overlap_unless_the_program_says_otherwise() {
    check(
        Pointers::default(),
        "gpu.func @k(%a: memref<?xf32>, %b: memref<?xi8>, %c: memref<?xf32> {llvm.noalias}, %address: i64, %table: memref<1xindex>)
            workgroup(%shared: memref<4xf32, 3>) kernel {
          // %a overlaps %b
          // %a overlaps %address
          // %c avoids %a
          // %c overlaps %c
          // %shared avoids %b
          %x, %y = memref.distinct_objects %a, %b : memref<?xf32>, memref<?xi8>
          // %x avoids %y
          // %x overlaps %b
          %c0 = arith.constant 0 : index
          %loaded = memref.load %table[%c0] : memref<1xindex> // %loaded overlaps %c
          %from = memref.extract_aligned_pointer_as_index %a : memref<?xf32> -> index
          %to = memref.extract_aligned_pointer_as_index %c : memref<?xf32> -> index
          %distance = arith.subi %to, %from : index
          %detour = arith.addi %from, %distance : index // %detour overlaps %c
          scf.execute_region {
            %u, %v = memref.distinct_objects %a, %b : memref<?xf32>, memref<?xi8> // %u overlaps %v
            scf.yield
          }
          gpu.return
        }",
    );
}

#[test]
fn a_well_aligned_launch_leaves_only_the_offsets_in_the_program() {
    let mut hoping = Pointers::default();
    hoping.input_multiple = 64;
    check(
        hoping,
        "gpu.func @k(%a: memref<?x?xf32>, %column: index) kernel { // %a is Global at 64n by [64n, 1]
          // %b is Global at 64n by [64n, 1]
          %b = memref.subview %a[1, %column] [4, 4] [1, 1] : memref<?x?xf32> to memref<4x4xf32, strided<[?, 1], offset: ?>>
          // %c is Global at 8n by [64n, 1]
          %c = memref.subview %a[0, 2] [4, 4] [1, 1] : memref<?x?xf32> to memref<4x4xf32, strided<[?, 1], offset: 2>>
          gpu.return
        }",
    );
}
