//! The engine on our IR. A `// %name is FACT` line states the fact of the value with that name.

use laneflow_analysis::int::Ranges;
use laneflow_analysis::uniformity::Uniformity;
use laneflow_analysis::{Func, Liveness, Solver, Value};
use laneflow_ir::flow::Program;
use laneflow_ir::row::{Effects, Id, Lanes, Memory, Moves};
use laneflow_ir::{Body, Context, Dialect, Footprint, OpDef, ops, text, verify};

static OWN: Dialect = Dialect::new("own", &[OWN_OPS]);
const REGISTER: OpDef = OpDef::new("-> result: index", "attr-dict").pure();
const UNARY: OpDef = OpDef::new("input: index -> result: index", "$input attr-dict");
const PEEK: OpDef =
    OpDef::new("at: index, buffer: memref -> result: index", "$at `,` $buffer attr-dict `:` type($buffer)");

ops! {
    OWN_OPS;
    SECRET = "own.secret" REGISTER;
    SETTING = "own.setting" REGISTER.lanes(Lanes::Follows);
    COLUMN = "own.column" REGISTER.reads(Id::Thread).along(0);
    SOME_THREAD = "own.some_thread" REGISTER.reads(Id::Thread);
    SILENT = "own.silent" UNARY;
    VOTE = "own.vote" UNARY.lanes(Lanes::SubgroupWide);
    COPY = "own.copy" UNARY.pure().moves(Moves::All);
    PEEK_ANYWHERE = "own.peek_anywhere" PEEK.effects(Effects::READ);
    PEEK_INSIDE = "own.peek_inside" PEEK.effects(Effects::READ).accesses(Memory::Through("buffer"));
}

fn find(program: &Program<'_>, name: &str) -> (Func, Value) {
    let values =
        program.module.functions(program.module.top()).into_iter().flat_map(|id| {
            (0..program.module[id].value_count() as u32).map(move |value| (Func::from(id), Value(value)))
        });
    let name_of = |&(func, value): &(Func, Value)| program.cx.value_name_at(program.body(func).name(value.into())?);
    let named: Vec<_> =
        values.filter(|value| name_of(value).map(|n| n.trim_start_matches('%')) == Some(name)).collect();
    assert_eq!(named.len(), 1, "one value is called %{name}");
    named[0]
}

fn check(source: &str) {
    let mut cx = Context::new();
    cx.register(&OWN);
    let module = text::parse(&cx, cx.add_source("test.mlir", source).unwrap()).unwrap();
    verify(&cx, &module).unwrap();
    let program = Program::new(&cx, &module).unwrap();
    let solver = Solver::new(&program);
    let ranges = solver.forward(&Ranges);
    let live = solver.backward(&Liveness);
    assert_eq!((solver.check_forward(&Ranges, &ranges), solver.check_backward(&Liveness, &live)), (Ok(()), Ok(())));
    let uniformity = Uniformity::new(&program, 16);
    for claim in source.split("// %").skip(1) {
        let (name, expected) = claim.lines().next().unwrap().split_once(" is ").unwrap();
        let (func, value) = find(&program, name);
        let found = match expected {
            "live" | "dead" => if *live.fact(func, value) { "live" } else { "dead" }.to_owned(),
            "uniform" | "divergent" => {
                if uniformity.is_uniform(func, value) { "uniform" } else { "divergent" }.to_owned()
            }
            "run together" | "run apart" => {
                let op = program.body(func).defining_op(value.into()).unwrap();
                uniformity.divergent_control(func, op.into()).map_or("run together", |_| "run apart").to_owned()
            }
            _ => ranges.fact(func, value).to_string(),
        };
        assert_eq!(found, expected, "%{name}");
    }
}

#[test]
fn counted_loops() {
    check(
        "func.func @f(%x: index) -> index {
          %c0 = arith.constant 0 : index
          %c32 = arith.constant 32 : index
          %c128 = arith.constant 128 : index
          // %k is [0, 96] step 32
          // %offset is [32, 128] step 32
          %end, %junk = scf.for %k = %c0 to %c128 step %c32 iter_args(%offset = %c32, %idle = %x) -> (index, index) {
            %next = arith.addi %offset, %c32 : index // %next is live
            %spin = arith.muli %idle, %k : index // %spin is dead
            scf.yield %next, %spin : index, index
          }
          scf.for %never = %c32 to %c0 step %c32 { // %never is never computed
          }
          return %end : index // %end is [64, 160] step 32
        }",
    );
}

#[test]
fn structured_branches() {
    check(
        "func.func @f(%x: i32, %which: index) {
          %c0 = arith.constant 0 : i32
          %c1 = arith.constant 1 : i32
          %c9 = arith.constant 9 : i32
          %small = arith.cmpi ult, %x, %c9 : i32
          %clamped = scf.if %small -> i32 { // %clamped is [0, 9]
            scf.yield %x : i32
          } else {
            scf.yield %c9 : i32
          }
          %last = scf.while (%i = %c0) : (i32) -> i32 { // %last is 9
            %more = arith.cmpi slt, %i, %c9 : i32
            scf.condition(%more) %i : i32
          } do {
          ^bb0(%j: i32): // %j is [0, 8]
            %next = arith.addi %j, %c1 : i32
            scf.yield %next : i32
          }
          %chosen = scf.index_switch %which -> i32 // %chosen is [1, 9] step 8
          case 1 {
            %narrow = arith.index_cast %which : index to i32 // %narrow is 1
            scf.yield %narrow : i32
          }
          default {
            %once = scf.execute_region -> i32 {
              scf.yield %c9 : i32
            }
            scf.yield %once : i32
          }
          return
        }",
    );
}

#[test]
fn blocks_and_flags() {
    check(
        "func.func @f(%x: i8) {
          %c3 = arith.constant 3 : i8
          %low = arith.andi %x, %c3 : i8
          %raised = arith.addi %x, %c3 overflow<nsw> : i8 // %raised is [-125, 127]
          %vector = arith.constant dense<[2, 8, 5]> : vector<3xi8> // %vector is [2, 8] step 3
          %wide = arith.extui %x : i8 to i128 // %wide is [0, 255]
          cf.switch %low : i8, [default: ^rest(%low : i8), 0: ^done, 3: ^done, -1: ^no(%x : i8)]
        ^rest(%middle: i8): // %middle is [1, 2]
          cf.br ^done
        ^no(%impossible: i8): // %impossible is never computed
          cf.br ^done
        ^done:
          return
        }",
    );
}

#[test]
fn calls_and_unknown_ops() {
    check(
        r#"func.func private @external(i8) -> i8
        func.func private @closed(%a: i8, %ignored: i8) -> i8 { // %a is 3
          return %a : i8 // %ignored is dead
        }
        func.func private @taken(%b: i8) { // %b is [-128, 127]
          return
        }
        func.func @f() {
          %c3 = arith.constant 3 : i8
          %back = call @closed(%c3, %c3) : (i8, i8) -> i8 // %back is 3
          %any = call @external(%c3) : (i8) -> i8 // %any is [-128, 127]
          call @taken(%c3) : (i8) -> ()
          %out = "other.region"() ({ // %out is [-128, 127]
          ^bb0(%in: i8): // %in is [-128, 127]
            %six = arith.addi %c3, %c3 : i8 // %six is 6
            "other.jump"(%six)[^bb1] : (i8) -> () // %six is live
          ^bb1(%passed: i8): // %passed is [-128, 127]
            "other.yield"(%passed) : (i8) -> ()
          }) {handlers = [{on_error = @taken}]} : () -> i8
          return
        }"#,
    );
}

#[test]
fn ids_sizes_and_vectors() {
    check(
        "gpu.module @kernels {
          gpu.func @k(%m: memref<8x?xf32>, %x: i32) kernel attributes {known_block_size = array<i32: 64, 2, 1>} {
            %tx = gpu.thread_id x // %tx is [0, 63]
            %height = gpu.block_dim y // %height is 2
            %bx = gpu.block_id x upper_bound 10 // %bx is [0, 9]
            %blocks = gpu.grid_dim x // %blocks is [1, 4294967295]
            %lane = gpu.lane_id // %lane is [0, 127]
            %c0 = index.constant 0
            %c1 = index.constant 1
            %rows = memref.dim %m, %c0 : memref<8x?xf32> // %rows is 8
            %columns = memref.dim %m, %c1 : memref<8x?xf32> // %columns is [0, 9223372036854775807]
            %start = index.mul %bx, %rows // %start is [0, 72] step 8
            %fits = index.cmp ult(%bx, %blocks) // %fits is [false, true]
            %starts = vector.broadcast %start : index to vector<4xindex>
            %steps = vector.step : vector<4xindex>
            %cells = arith.addi %starts, %steps : vector<4xindex> // %cells is [0, 75] bits 0x0 unknown 0x7b
            %ones = math.ctpop %x : i32 // %ones is [0, 32]
            gpu.return
          }
        }",
    );
}

/// Checks a kernel's body, which has `%lane`, a uniform `%n` and some constants.
fn check_kernel(body: &str, functions: &str) {
    check(&format!(
        "func.func @kernel(%n: index, %memory: memref<?xindex>, %counter: memref<i32>) attributes {{gpu.kernel}} {{
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %c8 = arith.constant 8 : index
          %c16 = arith.constant 16 : index
          %lane = gpu.thread_id x
          %some = arith.cmpi ult, %lane, %c8 : index
          {body}
          return
        }}
        {functions}"
    ));
}

#[test]
fn uniformity_follows_the_bits_of_a_thread_id() {
    check_kernel(
        "%subgroup = arith.divui %lane, %c16 : index // %subgroup is uniform
        %half = arith.divui %lane, %c8 : index // %half is divergent
        %first = arith.cmpi ult, %lane, %c16 : index // %first is uniform
        %moved = arith.addi %lane, %n : index
        %straddling = arith.divui %moved, %c16 : index // %straddling is divergent
        %shared = memref.load %memory[%subgroup] : memref<?xindex> // %shared is uniform
        %own = memref.load %memory[%lane] : memref<?xindex> // %own is divergent
        %stack = memref.alloca() : memref<index>
        %private = memref.load %stack[] : memref<index> // %private is divergent
        %one = arith.constant 1 : i32
        %ticket = memref.atomic_rmw addi %one, %counter[] : (i32, memref<i32>) -> i32 // %ticket is divergent",
        "",
    );
}

#[test]
fn structured_control_diverges_and_meets() {
    check_kernel(
        "%same, %joined = scf.if %some -> (index, index) { // %same is uniform
          %inside = arith.addi %n, %c1 : index // %inside is run apart
          scf.yield %n, %inside : index, index // %inside is uniform
        } else {
          scf.yield %n, %n : index, index // %joined is divergent
        }
        %behind = arith.addi %n, %c8 : index // %behind is run together
        %trips = scf.for %i = %c0 to %lane step %c1 iter_args(%count = %c0) -> (index) { // %i is uniform
          %more = arith.addi %count, %c1 : index // %more is run apart
          scf.yield %more : index // %trips is divergent
        }
        %total = scf.for %j = %c0 to %n step %c1 iter_args(%sum = %c0) -> (index) { // %total is uniform
          %added = arith.addi %sum, %j : index // %added is run together
          scf.yield %added : index
        }
        scf.for %strided = %lane to %n step %c16 { // %strided is divergent
        }
        %last = scf.while (%k = %c0) : (index) -> index { // %k is uniform
          %again = arith.cmpi ult, %k, %lane : index // %again is run apart
          scf.condition(%again) %k : index
        } do {
        ^body(%kept: index):
          %next = arith.addi %kept, %c1 : index
          scf.yield %next : index // %last is divergent
        }",
        "",
    );
}

#[test]
fn branches_diverge_and_meet() {
    check_kernel(
        "cf.cond_br %some, ^left, ^join(%n, %n : index, index)
        ^left:
          %inside = arith.addi %n, %c1 : index // %inside is run apart
          cf.br ^join(%n, %inside : index, index)
        ^join(%same: index, %joined: index): // %same is uniform
          cf.br ^loop(%c0 : index) // %joined is divergent
        ^loop(%i: index): // %i is uniform
          %next = arith.addi %i, %c1 : index // %next is run apart
          %again = arith.cmpi ult, %next, %lane : index
          cf.cond_br %again, ^loop(%next : index), ^exit
        ^exit: // %late is divergent
          %late = arith.addi %i, %n : index // %late is run together",
        "",
    );
}

#[test]
fn divergence_crosses_calls() {
    check_kernel(
        "%kept, %lost = func.call @pass(%n, %lane) : (index, index) -> (index, index) // %kept is uniform
        %chosen = func.call @choose(%some, %n) : (i1, index) -> index // %lost is divergent
        scf.if %some { // %chosen is divergent
          func.call @guarded(%n) : (index) -> ()
        }",
        "func.func private @pass(%a: index, %b: index) -> (index, index) {
          return %a, %b : index, index
        }
        func.func private @choose(%which: i1, %x: index) -> index {
          %twice = arith.addi %x, %x : index // %twice is run together
          cf.cond_br %which, ^one, ^other
        ^one:
          return %x : index
        ^other:
          return %twice : index
        }
        func.func private @guarded(%y: index) {
          %square = arith.muli %y, %y : index // %square is run apart
          return
        }
        func.func @public(%anything: index) { // %anything is divergent
          return
        }",
    );
}

#[test]
fn an_update_sees_what_an_edit_does_to_other_functions() {
    let source = "func.func private @double(%x: i8) -> i8 {
          %twice = arith.addi %x, %x : i8
          return %twice : i8
        }
        func.func @f() -> i8 {
          %three = arith.constant 3 : i8
          %result = call @double(%three) : (i8) -> i8
          return %result : i8
        }";
    let cx = Context::new();
    let mut module = text::parse(&cx, cx.add_source("test.mlir", source).unwrap()).unwrap();
    let [double, caller] = module.functions(module.top())[..] else { panic!("there are two functions") };
    let constant = module[caller].walk().find(|&op| module[caller].prop(op, "value").is_some()).unwrap();
    let four = cx.int_attr(4, module[caller].op(&cx, constant).result_type());
    let mention = cx.with_entry(None, "test.callback", Some(cx.symbol_attr("double")));
    let root = module[double].root();
    type Edit<'a> = &'a dyn Fn(&mut Body);
    let edits: [(_, Edit<'_>, _); 4] = [
        (caller, &|body| body.set_prop(constant, "value", four), Some(8)),
        (caller, &|body| body.set_attrs(constant, mention), None),
        (caller, &|body| body.set_attrs(constant, None), Some(8)),
        (double, &|body| body.set_prop(root, "sym_visibility", None), None),
    ];
    let program = Program::new(&cx, &module).unwrap();
    let (mut ranges, (func, result)) = (Solver::new(&program).forward(&Ranges), find(&program, "result"));
    let mut index = program.into_index();
    for (id, edit, expected) in edits {
        edit(&mut module[id]);
        let (program, stale) = Program::after_edit(&cx, &module, index, &[id]).unwrap();
        Solver::new(&program).update_forward(&Ranges, &mut ranges, &stale);
        assert_eq!(ranges.fact(func, result).as_constant(), expected);
        assert!(ranges == Solver::new(&Program::new(&cx, &module).unwrap()).forward(&Ranges));
        index = program.into_index();
    }
}

#[test]
fn a_new_linkage_outdates_the_callers() {
    let source = "llvm.func @one() -> i8 {
          %one = llvm.mlir.constant(1 : i8) : i8
          llvm.return %one : i8
        }
        llvm.func @f() -> i8 {
          %result = llvm.call @one() : () -> i8
          llvm.return %result : i8
        }
        llvm.func weak @model()";
    let cx = Context::new();
    let mut module = text::parse(&cx, cx.add_source("test.mlir", source).unwrap()).unwrap();
    let [one, _, model] = module.functions(module.top())[..] else { panic!("there are three functions") };
    let program = Program::new(&cx, &module).unwrap();
    let (mut ranges, (func, result)) = (Solver::new(&program).forward(&Ranges), find(&program, "result"));
    assert_eq!(ranges.fact(func, result).as_constant(), Some(1));
    let index = program.into_index();
    let root = module[one].root();
    let weak = module.root(&cx, model).prop("linkage");
    module[one].set_prop(root, "linkage", weak);
    let (program, stale) = Program::after_edit(&cx, &module, index, &[one]).unwrap();
    Solver::new(&program).update_forward(&Ranges, &mut ranges, &stale);
    assert_eq!(ranges.fact(func, result).as_constant(), None);
}

#[test]
fn a_subgroup_may_span_several_rows_of_a_block() {
    // Whether 16 lanes agree on x / 16, on y, on z, and on the global x / 16.
    let blocks = [
        ("32, 2, 2", ["uniform", "uniform", "uniform", "uniform"]),
        ("24, 1, 1", ["uniform", "uniform", "uniform", "divergent"]),
        ("24, 2, 2", ["divergent", "divergent", "uniform", "divergent"]),
        ("24, 3, 2", ["divergent", "divergent", "divergent", "divergent"]),
    ];
    for (size, [x, y, z, global]) in blocks {
        check(&format!(
            "func.func private @row() -> index {{
              %y = gpu.thread_id y // %y is {y}
              return %y : index
            }}
            func.func @k() attributes {{gpu.kernel, gpu.known_block_size = array<i32: {size}>}} {{
              %c16 = arith.constant 16 : index
              %x = gpu.thread_id x
              %part = arith.divui %x, %c16 : index // %part is {x}
              %row = func.call @row() : () -> index
              %z = gpu.thread_id z // %z is {z}
              %global = gpu.global_id x
              %global_part = arith.divui %global, %c16 : index // %global_part is {global}
              return
            }}
            func.func @neighbour() attributes {{gpu.kernel, gpu.known_block_size = array<i32: 16, 2, 1>}} {{
              %own = gpu.thread_id y // %own is uniform
              return
            }}"
        ));
    }
}

#[test]
fn a_row_tells_the_analyses_of_its_op() {
    check_kernel(
        "%secret = own.secret // %secret is divergent
         %setting = own.setting // %setting is uniform
         %column = own.column // %column is divergent
         %group = arith.divui %column, %c16 : index // %group is uniform
         %thread = own.some_thread // %thread is divergent
         %silent = own.silent %n // %silent is divergent
         %vote = own.vote %lane // %vote is uniform
         %copy = own.copy %c8 // %copy is 8",
        "",
    );
}

#[test]
fn a_row_says_which_memory_its_op_accesses() {
    let mut cx = Context::new();
    cx.register(&OWN);
    let source = "func.func @f(%i: index, %m: memref<4xindex>) {
        %0 = own.peek_anywhere %i, %m : memref<4xindex>  %1 = own.peek_inside %i, %m : memref<4xindex>  return }";
    let module = text::parse(&cx, cx.add_source("test.mlir", source).unwrap()).unwrap();
    let body = &module[module.functions(module.top())[0]];
    let found: Vec<_> = body.walk().map(|op| body.op(&cx, op)).map(|op| (op.reads(), op.accessed_through())).collect();
    let buffer = body.arguments(body.entry().unwrap())[1];
    assert_eq!(found[..2], [(Footprint::all(), None), (Footprint::ADDRESSABLE, Some(buffer))]);

    for row in cx.dialects().iter().flat_map(|dialect| dialect.ops()) {
        if let Memory::Through(operand) = row.memory {
            let operands = row.signature.split("->").next().unwrap();
            let mut names = operands.split(',').map(|group| group.split(':').next().unwrap().trim());
            assert!(names.any(|name| name == operand), "`{}` has no operand `{operand}`", row.name);
        }
    }
}
