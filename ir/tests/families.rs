//! The generated types of ops read what the text says, and build what the parser would.

use laneflow_ir::dialects::arith::{self, FastMath, Overflow};
use laneflow_ir::dialects::llvm::{self, AtomicOrdering};
use laneflow_ir::dialects::vector::CombiningKind;
use laneflow_ir::dialects::{gpu, keys, memref, scf, vector};
use laneflow_ir::row::{Flags, FloatPredicate, IntPredicate, Mixed, join_mixed, split_mixed};
use laneflow_ir::{Body, Context, DYNAMIC, Loc, Module, NewOp, OpDef, OpRef, text, verify};

const SOURCE: &str = r#"
func.func @f(%i: index, %x: f32, %n: i32, %p: !llvm.ptr, %m: memref<?x8xf32>, %v: vector<2x4xf32>) {
  %view = memref.subview %m[%i, 0] [4, %i] [1, 1] : memref<?x8xf32> to memref<4x?xf32, strided<[8, 1], offset: ?>>
  %row = vector.extract_strided_slice %v {offsets = [1], sizes = [1], strides = [1]} : vector<2x4xf32> to vector<1x4xf32>
  %loaded = llvm.load volatile %p atomic syncscope("block") acquire {alignment = 4 : i64} : !llvm.ptr -> i32
  %never = llvm.fcmp "_false" %x, %x {fastmathFlags = #llvm.fastmath<nnan, reassoc>} : f32
  %sum = arith.addf %x, %x fastmath<nnan,reassoc> : f32
  %next = llvm.add %n, %n overflow<nuw> : i32
  %most = gpu.subgroup_reduce maxsi %n cluster(size = 4) : (i32) -> i32
  %last = scf.for unsigned %k = %i to %i step %i iter_args(%so_far = %x) -> f32 { scf.yield %so_far : f32 }
  %odd = "vector.transpose"(%v) <{permutation = array<i64: 1, 0>, later}> : (vector<2x4xf32>) -> vector<4x2xf32>
  return
}"#;

fn parse(cx: &Context) -> Module {
    let module = text::parse(cx, cx.add_source("f.mlir", SOURCE).unwrap()).unwrap();
    verify(cx, &module).unwrap();
    module
}

fn function(module: &Module) -> &Body {
    &module[module.functions(module.top())[0]]
}

fn find<'a>(cx: &'a Context, body: &'a Body, def: &'static OpDef) -> OpRef<'a> {
    body.op(cx, body.walk().find(|&op| body.def(op).declared() == def).unwrap())
}

fn assert_rebuilds(op: OpRef<'_>, new: NewOp) {
    let mut body = op.body.clone();
    let built = body.create(&new, Loc::UNKNOWN);
    assert_eq!(body.props(built), op.body.props(op.id), "{}", op.name());
    assert_eq!(body.operands(built), op.operands(), "{}", op.name());
    assert_eq!(body.segments(built), op.body.segments(op.id), "{}", op.name());
}

#[test]
fn what_is_read_builds_the_same_op() {
    let cx = &Context::new();
    let module = parse(cx);
    let op = |def| find(cx, function(&module), def);

    let view = memref::StridedView::of(op(&memref::SUBVIEW)).unwrap();
    let index = view.offsets[0];
    assert_eq!(view.mixed_sizes()[..], [Mixed::Constant(4), Mixed::Value(index)]);
    assert_rebuilds(op(&memref::SUBVIEW), view.op_of(cx, &memref::SUBVIEW));

    let slice = vector::ExtractStridedSlice::of(op(&vector::EXTRACT_STRIDED_SLICE)).unwrap();
    assert_eq!(slice.offsets[..], [1]);
    assert_rebuilds(op(&vector::EXTRACT_STRIDED_SLICE), slice.op(cx));

    let load = llvm::Load::of(op(&llvm::LOAD)).unwrap();
    assert_eq!((load.ordering, load.alignment, load.is_volatile), (Some(AtomicOrdering::Acquire), Some(4), true));
    assert_rebuilds(op(&llvm::LOAD), load.op(cx));

    let comparison = llvm::FCmp::of(op(&llvm::FCMP)).unwrap();
    assert_eq!(comparison.predicate, FloatPredicate::False);
    assert_rebuilds(op(&llvm::FCMP), comparison.op(cx));

    let reduction = gpu::SubgroupReduce::of(op(&gpu::SUBGROUP_REDUCE)).unwrap();
    assert_eq!((reduction.kind, reduction.cluster_stride), (CombiningKind::MaxSI, None));
    assert_eq!(CombiningKind::of(op(&gpu::SUBGROUP_REDUCE)), CombiningKind::MaxSI);
    // A default that is spelt out is left out, as the parser leaves it out.
    assert_rebuilds(op(&gpu::SUBGROUP_REDUCE), gpu::SubgroupReduce { cluster_stride: Some(1), ..reduction }.op(cx));

    let counted = scf::For::of(op(&scf::FOR)).unwrap();
    assert_eq!((counted.less_than(), counted.inits.len()), (IntPredicate::Ult, 1));
    assert_rebuilds(op(&scf::FOR), counted.op(cx));
}

#[test]
fn flags_mean_the_same_in_dialects_that_number_them_differently() {
    let cx = &Context::new();
    let module = parse(cx);
    let op = |def| find(cx, function(&module), def);
    let expected = Flags::from_iter([FastMath::NoNaN, FastMath::Reassociate]);
    assert_eq!(op(&llvm::FCMP).fastmath(), expected);
    assert_eq!(op(&arith::ADDF).fastmath(), expected);
    assert_eq!(op(&llvm::ADD).overflow(), Overflow::Nuw.into());
    assert!(op(&llvm::ADD).fastmath().is_empty());
}

#[test]
fn only_ops_of_the_family_are_read() {
    let cx = &Context::new();
    let module = parse(cx);
    let op = |def| find(cx, function(&module), def);
    assert_eq!(memref::Load::of(op(&llvm::LOAD)), None);
    assert!(arith::Binary::of(op(&llvm::ADD)).is_some());
    // Its unknown property may change what it means.
    assert_eq!(vector::Transpose::of(op(&vector::TRANSPOSE)), None);
}

#[test]
fn a_value_that_its_property_cannot_hold_is_refused_and_not_cut_short() {
    let cx = &Context::new();
    let mut module = parse(cx);
    let id = module.functions(module.top())[0];
    let reduction = find(cx, &module[id], &gpu::SUBGROUP_REDUCE).id;
    module[id].set(cx, reduction, gpu::SubgroupReduce::cluster_size, (1 << 32) + 4);
    let error = verify(cx, &module).unwrap_err();
    assert!(error.message().contains("cluster_size"), "{error}");
}

#[test]
fn a_key_for_an_attribute_reaches_the_dictionary() {
    let cx = &Context::new();
    let mut module = parse(cx);
    let id = module.functions(module.top())[0];
    let root = module[id].root();
    module[id].set(cx, root, gpu::IS_KERNEL, ());
    module[id].set(cx, root, keys::SYM_VISIBILITY, cx.str_attr("private"));
    assert!(gpu::is_kernel(module.root(cx, id)) && module.root(cx, id).is_private());
    let printed = text::print(cx, &module, text::PrintOptions::default());
    assert!(printed.contains("func.func private @f") && printed.contains("attributes {gpu.kernel}"), "{printed}");
}

#[test]
fn a_mixed_list_splits_and_joins() {
    let value = laneflow_ir::Value::from_u32(7);
    let list = [Mixed::Constant(3), Mixed::Value(value), Mixed::Constant(-1)];
    let (values, numbers) = split_mixed(&list);
    assert_eq!((&values[..], &numbers[..]), (&[value][..], &[3, DYNAMIC, -1][..]));
    assert_eq!(join_mixed(&values, &numbers)[..], list);
}
