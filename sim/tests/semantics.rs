//! An embedder's ops and callees run by their `Semantics`, in subgroups of any size.

use laneflow_ir::row::{Prop, Traits};
use laneflow_ir::{Context, Dialect, ErrorKind, FloatFormat, OpDef, OpRef, Type, ops, text, verify};
use laneflow_sim::{Array, Behavior, Callees, Element, Failure, FailureKind, Id, Kernel, Launch, Semantics};

const I32: Element = Element::Int(32);
const F32: Element = Element::Float(FloatFormat::F32);
const ANY: OpDef = OpDef::new("operands: any* -> results: any*", "");

ops! {
    WAVE_OPS;
    /// Reverses the elements, none of which may be negative.
    REVERSE = "wave.reverse" ANY.implements(&[&Semantics::new(reverse)]);
    /// Gives each lane the values of the lane that is `by` further on.
    ROTATE = "wave.rotate" ANY.props(&[Prop::int("by", Type::I64)]).with(Traits::CONVERGENT).implements(&[&Semantics::new(rotate)]);
    /// An 8x8 product, of which lane `8i + j` holds element (i, j) of each matrix.
    MMA = "wave.mma" ANY.with(Traits::CONVERGENT).implements(&[&Semantics::new(mma)]);
    /// Gives its operands, whatever its results are.
    ECHO = "wave.echo" ANY.implements(&[&Semantics::new(|_| Ok(Behavior::pure(|operands| Ok(operands.to_vec()))))]);
    /// The thread's number along x.
    THREAD = "wave.thread" ANY.implements(&[&Semantics::new(|_| Ok(Behavior::id(Id::Thread(0))))]);
    /// The thread's number along an axis that no launch has.
    FOURTH = "wave.fourth" ANY.implements(&[&Semantics::new(|_| Ok(Behavior::id(Id::Thread(3))))]);
    /// A barrier of the block.
    BARRIER = "wave.barrier" ANY.implements(&[&Semantics::new(|_| Ok(Behavior::barrier()))]);
    /// A fence among the lanes.
    FENCE = "wave.fence" ANY.implements(&[&Semantics::new(|_| Ok(Behavior::fence()))]);
    /// It has no semantics.
    MUTE = "wave.mute" ANY;
}
static WAVE: Dialect = Dialect::new("wave", &[WAVE_OPS]);

fn reverse(_: OpRef<'_>) -> Result<Behavior, String> {
    Ok(Behavior::pure(|operands| {
        let tile = &operands[0];
        if tile.numbers().any(|number| number < 0.0) {
            return Err("is given a negative number".into());
        }
        let bits: Vec<_> = tile.bits().collect();
        Ok(vec![Array::from_fn(tile.element(), tile.shape(), |number| bits[bits.len() - 1 - number])])
    }))
}

fn rotation(by: usize) -> Behavior {
    Behavior::collective(move |operands| {
        let values = &operands[0];
        let bits: Vec<_> = values.bits().collect();
        let each = bits.len() / values.shape()[0];
        Ok(vec![Array::from_fn(values.element(), values.shape(), |number| bits[(number + by * each) % bits.len()])])
    })
}

fn rotate(op: OpRef<'_>) -> Result<Behavior, String> {
    op.int("by").and_then(|by| by.try_into().ok()).map(rotation).ok_or("it goes backward".into())
}

fn mma(_: OpRef<'_>) -> Result<Behavior, String> {
    Ok(Behavior::collective(|operands| {
        let [a, b] = [0, 1].map(|index| operands[index].numbers().collect::<Vec<_>>());
        let sum = |lane: usize| (0..8).map(|k| a[lane / 8 * 8 + k] * b[k * 8 + lane % 8]).sum();
        Ok(vec![Array::from_fn(F32, &[64], |lane| F32.encode(sum(lane)))])
    }))
}

/// Runs a kernel in which `%x` holds the numbers 0 to 127, and `%v` is that of the thread `%t`. Gives `%x` afterwards.
fn run(body: &str, lanes: u32, subgroups: u32) -> Result<Vec<i32>, Failure> {
    let prologue = "%t = gpu.thread_id x\n%v = memref.load %x[%t] : memref<128xi32>";
    run_bare(&format!("{prologue}\n{body}"), lanes, subgroups)
}

fn run_bare(body: &str, lanes: u32, subgroups: u32) -> Result<Vec<i32>, Failure> {
    let mut cx = Context::new();
    cx.register(&laneflow_xegpu::DIALECT);
    cx.register(&WAVE);
    for name in ["llvm.wave.next", "wave_next"] {
        cx.extension_mut::<Callees>().insert(name, Semantics::new(|_| Ok(rotation(1))));
    }
    let source = format!(
        "gpu.module @m {{ gpu.func @k(%x: memref<128xi32>) kernel {{
        {body}
        gpu.return }}
        func.func private @wave_next(i32) -> i32
        func.func private @wave_other(i32) -> i32
        func.func private @_Z29__spirv_GroupNonUniformBallotib(i32, i1) -> vector<4xi32> }}"
    );
    let module = text::parse(&cx, cx.add_source("test.mlir", source).unwrap()).unwrap();
    verify(&cx, &module).unwrap();
    let is_kernel = |&id: &_| module.root(&cx, id).name() == "gpu.func";
    let kernel = module.bodies(module.top()).into_iter().find(is_kernel).unwrap();
    let mut arrays = [Array::from_fn(I32, &[128], |number| number as u64)];
    Kernel::new(&cx, &module, kernel, lanes)?.run(&Launch::new([1; 3], subgroups), &mut arrays, &|_| {})?;
    Ok(arrays[0].numbers().map(|number| number as i32).collect())
}

/// What all 128 threads compute as `%r`.
fn computed(body: &str, lanes: u32) -> Vec<i32> {
    run(&format!("{body}\nmemref.store %r, %x[%t] : memref<128xi32>"), lanes, 128 / lanes).unwrap()
}

fn each(number: impl Fn(i32) -> i32) -> Vec<i32> {
    (0..128).map(number).collect()
}

#[track_caller]
fn assert_fails(outcome: Result<Vec<i32>, Failure>, kind: FailureKind, message: &str) {
    let failure = outcome.unwrap_err();
    assert_eq!((failure.kind, failure.diagnostic.message()), (kind, message));
    assert_ne!(failure.diagnostic.loc(), laneflow_ir::Loc::UNKNOWN);
    let is_unsupported = failure.diagnostic.kind() == ErrorKind::Unsupported;
    assert_eq!(is_unsupported, kind == FailureKind::Unsupported);
}

/// Tile code that turns `%tile`, all of `%x`, into `%new`.
fn on_tile(layout: &str, op: &str) -> String {
    let desc = format!("!xegpu.tensor_desc<128xi32{layout}>");
    format!(
        "%d = xegpu.create_nd_tdesc %x : memref<128xi32> -> {desc}
        %tile = xegpu.load_nd %d[0] : {desc} -> vector<128xi32>
        %new = {op} : (vector<128xi32>) -> vector<128xi32>
        xegpu.store_nd %new, %d[0] : vector<128xi32>, {desc}"
    )
}

const OVER_TWO_SUBGROUPS: &str = ", #xegpu.layout<sg_layout = [2], sg_data = [64]>";

#[test]
fn a_pure_op_works_on_whole_tiles() {
    let reversed = each(|at| 127 - at);
    let op = r#""wave.reverse"(%tile)"#;
    assert_eq!(run_bare(&on_tile("", op), 64, 1).unwrap(), reversed);
    assert_eq!(run_bare(&on_tile(OVER_TWO_SUBGROUPS, op), 64, 2).unwrap(), reversed);
    assert_eq!(run(&on_tile("", op), 64, 1).unwrap(), reversed);
}

#[test]
fn a_pure_op_works_on_the_values_of_each_running_lane() {
    let body = |guard: i32| {
        format!(
            r#"%c40 = arith.constant 40 : i32
            %guard = arith.constant {guard} : i32
            %below = arith.subi %c40, %v : i32
            %runs = arith.cmpi sle, %v, %guard : i32
            scf.if %runs {{
              %pair = vector.from_elements %v, %below : vector<2xi32>
              %swapped = "wave.reverse"(%pair) : (vector<2xi32>) -> vector<2xi32>
              %r = vector.extract %swapped[0] : i32 from vector<2xi32>
              memref.store %r, %x[%t] : memref<128xi32>
            }}"#
        )
    };
    assert_eq!(run(&body(40), 64, 2).unwrap(), each(|at| if at <= 40 { 40 - at } else { at }));
    let message = "`wave.reverse` is given a negative number [block (0, 0, 0), subgroup 0, lane 41]";
    assert_fails(run(&body(41), 64, 2), FailureKind::Illegal, message);
}

#[test]
fn a_collective_sees_every_lane() {
    let body = r#"%twice = arith.addi %v, %v : i32
        %pair = vector.from_elements %v, %twice : vector<2xi32>
        %moved = "wave.rotate"(%pair) <{by = 3}> : (vector<2xi32>) -> vector<2xi32>
        %r = vector.extract %moved[1] : i32 from vector<2xi32>"#;
    for lanes in [1, 8, 16, 32, 64] {
        assert_eq!(computed(body, lanes as u32), each(|at| 2 * (at / lanes * lanes + (at + 3) % lanes)));
    }
}

#[test]
fn a_matrix_instruction_spans_64_lanes() {
    let body = r#"%f = arith.sitofp %v : i32 to f32
        %square = "wave.mma"(%f, %f) : (f32, f32) -> f32
        %r = arith.fptosi %square : f32 to i32"#;
    let square = |at: i32| (0..8).map(|k| (at / 8 * 8 + k) * (at / 64 * 64 + k * 8 + at % 8)).sum();
    assert_eq!(computed(body, 64), each(square));
}

#[test]
fn a_collective_needs_all_its_lanes() {
    let body = r#"%c63 = arith.constant 63 : i32
        %runs = arith.cmpi ne, %v, %c63 : i32
        scf.if %runs { %r = "wave.rotate"(%v) <{by = 1}> : (i32) -> i32 }"#;
    let message = "`wave.rotate` needs its lanes to run it together, but lane 63 does not reach it \
        [block (0, 0, 0), subgroup 0, lane 0]";
    assert_fails(run(body, 64, 1), FailureKind::Divergence, message);
    let message = "`wave.rotate` cannot be simulated: it is a collective of lanes, in code for a whole workgroup";
    let body = on_tile(OVER_TWO_SUBGROUPS, r#""wave.rotate"(%tile) <{by = 1}>"#);
    assert_fails(run_bare(&body, 64, 2), FailureKind::Unsupported, message);
}

#[test]
fn callees_have_semantics_by_name() {
    let next = each(|at| at / 64 * 64 + (at + 1) % 64);
    assert_eq!(computed(r#"%r = llvm.call_intrinsic "llvm.wave.next"(%v) : (i32) -> i32"#, 64), next);
    assert_eq!(computed("%r = func.call @wave_next(%v) : (i32) -> i32", 64), next);
}

#[test]
fn ids_barriers_and_fences_act_as_the_common_ones() {
    let swap = |between: &str, distance: i32| {
        let body = format!(
            r#"%t = "wave.thread"() : () -> index
            %distance = arith.constant {distance} : index
            %other = arith.xori %t, %distance : index
            %v = memref.load %x[%other] : memref<128xi32>
            {between}
            memref.store %v, %x[%t] : memref<128xi32>"#
        );
        run_bare(&body, 64, 2).map_err(|failure| failure.kind)
    };
    let [barrier, fence] = ["barrier", "fence"].map(|name| format!(r#""wave.{name}"() : () -> ()"#));
    assert_eq!(swap(&barrier, 64), Ok(each(|at| at ^ 64)));
    assert_eq!(swap(&fence, 64), Err(FailureKind::Race));
    assert_eq!(swap(&fence, 32), Ok(each(|at| at ^ 32)));
    assert_eq!(swap("", 32), Err(FailureKind::Race));
}

#[test]
fn the_common_collectives_span_64_lanes() {
    assert_eq!(computed("%r = gpu.subgroup_reduce add %v : (i32) -> i32", 64), each(|at| 2016 + at / 64 * 4096));
    let shuffle = "%c33 = arith.constant 33 : i32\n%c64 = arith.constant 64 : i32
        %r, %valid = gpu.shuffle xor %v, %c33, %c64 : i32";
    assert_eq!(computed(shuffle, 64), each(|at| at ^ 33));
    let ballot = "%c3 = arith.constant 3 : i32\n%c35 = arith.constant 35 : i32
        %aye = arith.cmpi slt, %v, %c35 : i32
        %words = func.call @_Z29__spirv_GroupNonUniformBallotib(%c3, %aye) : (i32, i1) -> vector<4xi32>
        %r = vector.extract %words[1] : i32 from vector<4xi32>";
    assert_eq!(computed(ballot, 64), each(|at| if at < 64 { 0b111 } else { 0 }));
}

#[test]
fn a_wrong_answer_is_an_error_at_the_op() {
    for (results, types, wanted) in
        [("%r", "vector<2xi32>", "2xi32"), ("%r", "f32", "f32"), ("%r:2", "i32, i32", "i32, i32")]
    {
        let message = format!(
            "`wave.echo` cannot be simulated: its semantics give (i32), but must give ({wanted}) \
            [block (0, 0, 0), subgroup 0, lane 0]"
        );
        let body = format!(r#"{results} = "wave.echo"(%v) : (i32) -> ({types})"#);
        assert_fails(run(&body, 64, 1), FailureKind::Unsupported, &message);
    }
}

#[test]
fn what_has_no_semantics_does_not_run() {
    let refuses = |body: &str, name: &str, why: &str| {
        assert_fails(run(body, 64, 1), FailureKind::Unsupported, &format!("`{name}` cannot be simulated: {why}"));
    };
    refuses(r#""wave.mute"() : () -> ()"#, "wave.mute", "nothing says what it does");
    refuses(r#""other.op"() : () -> ()"#, "other.op", "nothing says what it does");
    refuses("%r = func.call @wave_other(%v) : (i32) -> i32", "func.call", "its callee has no body here");
    let call = r#"%r = llvm.call_intrinsic "llvm.wave.other"(%v) : (i32) -> i32"#;
    refuses(call, "llvm.call_intrinsic", "the simulator does not have `llvm.wave.other`");
    refuses(r#"%r = "wave.rotate"(%v) <{by = -1}> : (i32) -> i32"#, "wave.rotate", "it goes backward");
    let why = "semantics take scalars and vectors, not `memref<128xi32>`";
    refuses(r#""wave.echo"(%x) : (memref<128xi32>) -> ()"#, "wave.echo", why);
    refuses(r#""wave.thread"() : () -> ()"#, "wave.thread", "an id is one integer result");
    refuses(r#"%r = "wave.fourth"() : () -> i32"#, "wave.fourth", "a launch has the axes 0, 1 and 2");
    refuses(r#"%r = "wave.fence"() : () -> i32"#, "wave.fence", "a barrier or a fence has no results");
}

#[test]
fn lanes_are_a_power_of_two_up_to_64() {
    for lanes in [0, 24, 128] {
        let message =
            format!("`gpu.func` cannot be simulated: the lanes of a subgroup are a power of two up to 64, not {lanes}");
        assert_fails(run("", lanes, 1), FailureKind::Unsupported, &message);
    }
}
