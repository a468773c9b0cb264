// RUN: laneflow opt %s | FileCheck %s
// RUN: laneflow opt %s --mlir-print-op-generic | laneflow opt | FileCheck %s

// CHECK: llvm.mlir.global internal @tile() {addr_space = 3 : i32, alignment = 16 : i64} : !llvm.array<64 x f32>
llvm.mlir.global internal @tile() {addr_space = 3 : i32, alignment = 16 : i64} : !llvm.array<64xf32>
// CHECK: llvm.mlir.global private unnamed_addr constant @text("hi\00") {addr_space = 0 : i32}{{$}}
llvm.mlir.global private unnamed_addr constant @text("hi\00")
// CHECK: llvm.mlir.global external @pair() {addr_space = 0 : i32} : !llvm.struct<"pair", packed (i8, ptr<1>)> {
llvm.mlir.global @pair() : !llvm.struct<"pair", packed (i8, !llvm.ptr<1>)> {
  %0 = llvm.mlir.zero : !llvm.struct<"pair", packed (i8, ptr<1>)>
  llvm.return %0 : !llvm.struct<"pair", packed (i8, ptr<1>)>
}

// CHECK: llvm.func @print(!llvm.ptr, ...) -> i32
llvm.func @print(!llvm.ptr, ...) -> i32
// CHECK: llvm.func spir_funccc @lane() -> i32 attributes {convergent, memory_effects = #llvm.memory_effects<other = none, argMem = read, inaccessibleMem = none, errnoMem = none, targetMem0 = write, targetMem1 = readwrite>}
llvm.func spir_funccc @lane() -> i32 attributes {convergent, memory_effects = #llvm.memory_effects<argMem = read, other = none, inaccessibleMem = none, errnoMem = none, targetMem0 = write, targetMem1 = readwrite>}

// CHECK-LABEL: llvm.func @numbers
llvm.func @numbers(%a: i32, %x: vector<4xf32>) -> f32 {
  // CHECK: llvm.mlir.constant(1 : index) : i64
  %one = llvm.mlir.constant(1 : index) : i64
  // CHECK: llvm.add %arg0, %arg0 overflow<nsw, nuw> : i32
  %sum = llvm.add %a, %a overflow<nsw, nuw> : i32
  // CHECK: llvm.lshr exact
  %half = llvm.lshr exact %sum, %a : i32
  // CHECK: llvm.icmp "ult" %{{.*}}, %arg0 : i32
  %less = llvm.icmp "ult" %half, %a : i32
  // CHECK: llvm.fcmp "_true" %arg1, %arg1 {fastmathFlags = #llvm.fastmath<nnan, afn>} : vector<4xf32>
  %all = llvm.fcmp "_true" %x, %x {fastmathFlags = #llvm.fastmath<afn, nnan>} : vector<4xf32>
  // CHECK: llvm.select %{{.*}} : vector<4xi1>, vector<4xf32>
  %chosen = llvm.select %all, %x, %x : vector<4xi1>, vector<4xf32>
  // CHECK: llvm.shufflevector %arg1, %{{.*}} [7, -1] : vector<4xf32>
  %two = llvm.shufflevector %x, %chosen [7, -1] : vector<4xf32>
  // CHECK: llvm.extractelement %{{.*}}[%{{.*}} : i64] : vector<2xf32>
  %element = llvm.extractelement %two[%one : i64] : vector<2xf32>
  // CHECK: llvm.intr.fma({{.*}}) : (f32, f32, f32) -> f32
  %fused = llvm.intr.fma(%element, %element, %element) : (f32, f32, f32) -> f32
  // CHECK: "llvm.intr.ctlz"(%arg0) <{is_zero_poison = false}> : (i32) -> i32
  %zeros = "llvm.intr.ctlz"(%a) <{is_zero_poison = false}> : (i32) -> i32
  %empty = llvm.mlir.poison : !llvm.struct<(i32, array<2 x f32>)>
  // CHECK: llvm.insertvalue %{{.*}}, %{{.*}}[1, 0] : !llvm.struct<(i32, array<2 x f32>)>
  %full = llvm.insertvalue %fused, %empty[1, 0] : !llvm.struct<(i32, array<2 x f32>)>
  %out = llvm.extractvalue %full[1, 0] : !llvm.struct<(i32, array<2 x f32>)>
  llvm.return %out : f32
}

// CHECK-LABEL: llvm.func spir_kernelcc @memory(%arg0: !llvm.ptr<1> {llvm.noalias}, %arg1: i32)
llvm.func spir_kernelcc @memory(%p: !llvm.ptr<1> {llvm.noalias}, %i: i32) {
  // CHECK: llvm.alloca %arg1 x i32 {alignment = 8 : i64} : (i32) -> !llvm.ptr
  %stack = llvm.alloca %i x i32 {alignment = 8 : i64} : (i32) -> !llvm.ptr
  // CHECK: llvm.getelementptr inbounds|nuw %arg0[%arg1, 1] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, !llvm.struct<(i8, i32)>
  %at = llvm.getelementptr inbounds|nuw %p[%i, 1] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, !llvm.struct<(i8, i32)>
  // CHECK: llvm.load volatile %{{.*}} atomic syncscope("device") acquire {alignment = 4 : i64} : !llvm.ptr<1> -> i32
  %old = llvm.load volatile %at atomic syncscope("device") acquire {alignment = 4 : i64} : !llvm.ptr<1> -> i32
  // CHECK: llvm.store %{{[0-9]+}}, %{{[0-9]+}} : i32, !llvm.ptr
  llvm.store %old, %stack : i32, !llvm.ptr
  // CHECK: llvm.atomicrmw umax %{{.*}}, %arg1 monotonic : !llvm.ptr<1>, i32
  %was = llvm.atomicrmw umax %at, %i monotonic : !llvm.ptr<1>, i32
  // CHECK: llvm.cmpxchg weak %{{.*}} acq_rel monotonic : !llvm.ptr<1>, i32
  %swap = llvm.cmpxchg weak %at, %was, %i acq_rel monotonic : !llvm.ptr<1>, i32
  // CHECK: llvm.fence release
  llvm.fence release
  llvm.return
}

// CHECK-LABEL: llvm.func @control
llvm.func @control(%i: i32, %c: i1) {
  %text = llvm.mlir.addressof @text : !llvm.ptr
  // CHECK: llvm.call @print({{.*}}) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i32) -> i32
  %n = llvm.call @print(%text, %i) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i32) -> i32
  // CHECK: llvm.call fastcc tail %{{.*}}(%arg0) ["tag"(%arg1 : i1)] : !llvm.ptr, (i32 {llvm.noundef}) -> ()
  llvm.call fastcc tail %text(%i) ["tag"(%c : i1)] : !llvm.ptr, (i32 {llvm.noundef}) -> ()
  // CHECK: llvm.call_intrinsic "llvm.nvvm.read.ptx.sreg.tid.x"() : () -> (i32 {llvm.range = #llvm.constant_range<i32, 0, 64>})
  %tid = llvm.call_intrinsic "llvm.nvvm.read.ptx.sreg.tid.x"() : () -> (i32 {llvm.range = #llvm.constant_range<i32, 0, 64>})
  // CHECK: llvm.inline_asm has_side_effects "mov.u32 $0, $1;", "=r,r" %arg0 : (i32) -> i32
  %copy = llvm.inline_asm has_side_effects "mov.u32 $0, $1;", "=r,r" %i : (i32) -> i32
  // CHECK: llvm.switch %arg0 : i32, ^bb1(%{{.*}} : i32) [
  // CHECK-NEXT: -1: ^bb2
  llvm.switch %i : i32, ^again(%n : i32) [ -1: ^never ]
^again(%j: i32):
  llvm.cond_br %c, ^again(%j : i32), ^never
^never:
  llvm.unreachable
}
