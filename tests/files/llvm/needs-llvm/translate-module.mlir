// RUN: laneflow opt %s --mlir-print-op-generic | laneflow opt | mlir-opt | laneflow translate --mlir-to-llvmir > %t
// RUN: FileCheck %s < %t && llvm-as %t -o /dev/null

// CHECK: target datalayout = "i64:64:64-p1:32:32:32-e"
// CHECK: target triple = "x86_64-unknown-linux-gnu"
// CHECK: module asm "nop"
// CHECK: $once = comdat any
// CHECK: @pair = internal constant { ptr, [2 x i32] } { ptr getelementptr inbounds (i8, ptr @text, i32 1), [2 x i32] [i32 undef, i32 7] }, comdat($once)
// CHECK: @llvm.global_ctors = appending global {{.*}} { i32 3, ptr @start, ptr null }
// CHECK: @other = alias i8, ptr @text
// CHECK: @chosen = ifunc void (), ptr @choose
module attributes {
  llvm.target_triple = "x86_64-unknown-linux-gnu", llvm.module_asm = ["nop"], llvm.ident = "me",
  dlti.dl_spec = #dlti.dl_spec<i64 = dense<64> : vector<2xi64>, !llvm.ptr<1> = dense<32> : vector<4xi64>, "dlti.endianness" = "little">
} {
  llvm.module_flags [#llvm.mlir.module_flag<error, "wchar_size", 4 : i32>]
  llvm.comdat @comdats { llvm.comdat_selector @once any }
  llvm.mlir.global internal constant @text("ab")
  llvm.mlir.global internal constant @pair() comdat(@comdats::@once) : !llvm.struct<(ptr, array<2 x i32>)> {
    %empty = llvm.mlir.undef : !llvm.struct<(ptr, array<2 x i32>)>
    %text = llvm.mlir.addressof @text : !llvm.ptr
    %second = llvm.getelementptr inbounds %text[1] : (!llvm.ptr) -> !llvm.ptr, i8
    %seven = llvm.mlir.constant(7 : i32) : i32
    %half = llvm.insertvalue %second, %empty[0] : !llvm.struct<(ptr, array<2 x i32>)>
    %whole = llvm.insertvalue %seven, %half[1, 1] : !llvm.struct<(ptr, array<2 x i32>)>
    llvm.return %whole : !llvm.struct<(ptr, array<2 x i32>)>
  }
  llvm.mlir.alias external @other : i8 {
    %text = llvm.mlir.addressof @text : !llvm.ptr
    llvm.return %text : !llvm.ptr
  }
  llvm.mlir.ifunc external @chosen : !llvm.func<void ()>, !llvm.ptr @choose
  llvm.mlir.global_ctors ctors = [@start], priorities = [3 : i32], data = [#llvm.zero]
  gpu.module @skipped {}

  // CHECK: define void @start() #[[START:[0-9]+]] section "boot" align 8 {
  llvm.func @start() attributes {
    section = "boot", alignment = 8, target_cpu = "znver4", frame_pointer = #llvm.framePointerKind<"non-leaf">,
    target_features = #llvm.target_features<["+avx", "-fma"]>, passthrough = ["mine", "nofree", ["alignstack", "8"]]
  } {
    llvm.return
  }
  llvm.func @choose() -> !llvm.ptr {
    %start = llvm.mlir.addressof @start : !llvm.ptr
    llvm.return %start : !llvm.ptr
  }
  llvm.func @handler(...) -> i32

  // CHECK-LABEL: @jumps({{.*}} personality ptr @handler {
  // CHECK: %[[GOT:.*]] = invoke i32 %{{.*}}(i1 %
  // CHECK-DAG: landingpad { ptr, i32 }
  // CHECK-DAG: catch ptr null
  // CHECK-DAG: resume { ptr, i32 }
  // CHECK-DAG: indirectbr ptr blockaddress(@jumps, %[[TAGGED:.*]]), [label %[[TAGGED]]]
  llvm.func @jumps(%callee: !llvm.ptr, %c: i1) -> i32 attributes {personality = @handler} {
    %null = llvm.mlir.zero : !llvm.ptr
    %got = llvm.invoke %callee(%c) to ^next(%c : i1) unwind ^thrown : !llvm.ptr, (i1) -> i32
  ^next(%same: i1):
    %target = llvm.blockaddress <function = @jumps, tag = <id = 1>> : !llvm.ptr
    llvm.indirectbr %target : !llvm.ptr, [^tagged(%got : i32)]
  ^tagged(%result: i32):
    llvm.blocktag <id = 1>
    llvm.return %result : i32
  ^thrown:
    %caught = llvm.landingpad cleanup (catch %null : !llvm.ptr) : !llvm.struct<(ptr, i32)>
    llvm.resume %caught : !llvm.struct<(ptr, i32)>
  }

  // CHECK-LABEL: @intrinsics(
  // CHECK: @llvm.vp.add.v4i32(
  // CHECK: @llvm.matrix.column.major.load.v4i32.i32(ptr %{{.*}}, i1 false, i32 2, i32 2)
  // CHECK: @llvm.expect.with.probability.i32({{.*}}, double 2.500000e-01)
  // CHECK: constrained.fptrunc.f32.f64(double %{{.*}}, metadata !"round.upward", metadata !"fpexcept.strict")
  // CHECK: @llvm.memcpy.p0.p0.i32(ptr align 4 %
  // CHECK: @llvm.coro.suspend(token
  llvm.func @intrinsics(%v: vector<4xi32>, %mask: vector<4xi1>, %n: i32, %p: !llvm.ptr, %x: f64, %last: i1) {
    %a = "llvm.intr.vp.add"(%v, %v, %mask, %n) : (vector<4xi32>, vector<4xi32>, vector<4xi1>, i32) -> vector<4xi32>
    %stride = llvm.mlir.constant(2 : i32) : i32
    %b = llvm.intr.matrix.column.major.load %p, <stride = %stride> {isVolatile = false, rows = 2 : i32, columns = 2 : i32}
      : vector<4xi32> from !llvm.ptr stride i32
    %c = llvm.intr.expect.with.probability %n, %stride, 0.25 : i32
    %d = llvm.intr.experimental.constrained.fptrunc %x upward strict : f64 to f32
    "llvm.intr.memcpy"(%p, %p, %n) <{isVolatile = false, arg_attrs = [{llvm.align = 4}, {}, {}]}> : (!llvm.ptr, !llvm.ptr, i32) -> ()
    %saved = llvm.intr.coro.save %p : (!llvm.ptr) -> !llvm.token
    %e = llvm.intr.coro.suspend %saved, %last : i8
    llvm.return
  }
}
// CHECK: attributes #[[START]] = { nofree alignstack=8 "frame-pointer"="non-leaf" "mine" "target-cpu"="znver4" "target-features"="+avx,-fma" }
// CHECK-DAG: !{i32 1, !"wchar_size", i32 4}
// CHECK-DAG: !{!"me"}
