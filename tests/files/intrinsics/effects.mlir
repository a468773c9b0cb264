// RUN: laneflow opt %s --cse --loop-invariant-code-motion --int-range-optimizations | FileCheck %s

#none = #llvm.memory_effects<other = none, argMem = none, inaccessibleMem = none, errnoMem = none, targetMem0 = none, targetMem1 = none>
#reads0 = #llvm.memory_effects<other = none, argMem = none, inaccessibleMem = none, errnoMem = none, targetMem0 = read, targetMem1 = none>
#writes0 = #llvm.memory_effects<other = none, argMem = none, inaccessibleMem = none, errnoMem = none, targetMem0 = write, targetMem1 = none>
#writes1 = #llvm.memory_effects<other = none, argMem = none, inaccessibleMem = none, errnoMem = none, targetMem0 = none, targetMem1 = write>
llvm.func @mode() -> i32 attributes {memory_effects = #reads0, no_unwind, will_return, passthrough = ["speculatable"]}
llvm.func @set_mode() attributes {memory_effects = #writes0, no_unwind, will_return}
llvm.func @set_other() attributes {memory_effects = #writes1, no_unwind, will_return}
llvm.func @may_spin(i32) -> i32 attributes {memory_effects = #none}
llvm.func @together(i32) -> i32 attributes {memory_effects = #none, no_unwind, will_return, convergent}

// CHECK-LABEL: @locations_are_apart
// CHECK-NEXT: %[[FIRST:.*]] = llvm.call @mode
// CHECK-NEXT: %[[LOADED:.*]] = llvm.load
// CHECK-NEXT: llvm.call @set_other
// CHECK-NEXT: llvm.store
// CHECK-NEXT: llvm.call @set_mode
// CHECK-NEXT: %[[LAST:.*]] = llvm.call @mode
// CHECK-NEXT: return %[[FIRST]], %[[FIRST]], %[[LAST]], %[[LOADED]]
func.func @locations_are_apart(%p: !llvm.ptr) -> (i32, i32, i32, i32) {
  %a = llvm.call @mode() : () -> i32
  %x = llvm.load %p : !llvm.ptr -> i32
  llvm.call @set_other() : () -> ()
  %y = llvm.load %p : !llvm.ptr -> i32
  llvm.store %x, %p : i32, !llvm.ptr
  %b = llvm.call @mode() : () -> i32
  llvm.call @set_mode() : () -> ()
  %c = llvm.call @mode() : () -> i32
  return %a, %b, %c, %y : i32, i32, i32, i32
}

// CHECK-LABEL: @unused
// CHECK-NEXT: llvm.call @may_spin
// CHECK-NEXT: llvm.call @together
// CHECK-NEXT: llvm.call @together
// CHECK-NEXT: sreg.clock
// CHECK-NEXT: sreg.clock
// CHECK-NEXT: sreg.tid.x"() : () -> i64
// CHECK-NEXT: return
func.func @unused(%x: i32) {
  %a = llvm.call @mode() : () -> i32
  %b = llvm.call @may_spin(%x) : (i32) -> i32
  %c = llvm.call @may_spin(%x) : (i32) -> i32
  %d = llvm.call @together(%x) : (i32) -> i32
  %e = llvm.call @together(%x) : (i32) -> i32
  %f = llvm.call_intrinsic "llvm.nvvm.read.ptx.sreg.clock"() : () -> i32
  %g = llvm.call_intrinsic "llvm.nvvm.read.ptx.sreg.clock"() : () -> i32
  %h = llvm.call_intrinsic "llvm.nvvm.read.ptx.sreg.tid.x"() : () -> i32
  %wrong = llvm.call_intrinsic "llvm.nvvm.read.ptx.sreg.tid.x"() : () -> i64
  return
}

// CHECK-LABEL: @loops
// CHECK: llvm.ctpop
// CHECK-NEXT: llvm.call @mode
// CHECK-NEXT: scf.for
// CHECK: scf.for
// CHECK-NEXT: llvm.call @mode
func.func @loops(%from: index, %n: index, %x: i32, %p: !llvm.ptr) {
  scf.for %i = %from to %n step %n {
    %a = llvm.call_intrinsic "llvm.ctpop.i32"(%x) : (i32) -> i32
    %b = llvm.call @mode() : () -> i32
    llvm.store %a, %p : i32, !llvm.ptr
    llvm.store %b, %p : i32, !llvm.ptr
    llvm.call @set_other() : () -> ()
  }
  llvm.call @set_mode() : () -> ()
  scf.for %i = %from to %n step %n {
    %b = llvm.call @mode() : () -> i32
    llvm.store %b, %p : i32, !llvm.ptr
    llvm.call @set_mode() : () -> ()
  }
  return
}

// CHECK-LABEL: @ranges
// CHECK: %[[TRUE:.*]] = arith.constant true
// CHECK: %[[OPEN:.*]] = arith.cmpi
// CHECK-NEXT: return %[[TRUE]], %[[OPEN]]
func.func @ranges() -> (i1, i1) {
  %limit = arith.constant 1024 : i32
  %wide_limit = arith.constant 1024 : i64
  %id = llvm.call_intrinsic "llvm.nvvm.read.ptx.sreg.tid.x"() : () -> i32
  %wrong = llvm.call_intrinsic "llvm.nvvm.read.ptx.sreg.tid.x"() : () -> i64
  %a = arith.cmpi ult, %id, %limit : i32
  %b = arith.cmpi ult, %wrong, %wide_limit : i64
  return %a, %b : i1, i1
}
