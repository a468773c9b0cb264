// RUN: laneflow opt %s --inline | mlir-opt | FileCheck %s --implicit-check-not=@twice --implicit-check-not=@absolute
// RUN: laneflow opt %s --inline='default-pipeline=' --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s --check-prefix=RAW
// RUN: laneflow opt %s --inline='inlining-threshold=0' | FileCheck %s --check-prefix=NONE

func.func private @twice(%x: i32) -> i32 {
  %r = arith.addi %x, %x : i32 loc("callee.py":1:1)
  return %r : i32
}

// CHECK-LABEL: func @folded(
// CHECK-NEXT: arith.constant 12
// RAW-LABEL: func @folded(
// RAW-COUNT-2: arith.addi {{.*}} loc(callsite("callee.py":1:1 at "caller.py"
// NONE-LABEL: func @folded(
// NONE-COUNT-2: call @twice
func.func @folded() -> i32 {
  %c3 = arith.constant 3 : i32
  %a = call @twice(%c3) : (i32) -> i32 loc("caller.py":1:1)
  %b = call @twice(%a) : (i32) -> i32 loc("caller.py":2:1)
  return %b : i32
}

func.func private @absolute(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %negative = arith.cmpi slt, %x, %zero : i32
  cf.cond_br %negative, ^flip, ^keep
^flip:
  %flipped = arith.subi %zero, %x : i32
  return %flipped : i32
^keep:
  return %x : i32
}

// CHECK-LABEL: func @several_blocks(
// CHECK: cf.cond_br
// CHECK: scf.for
// CHECK: scf.execute_region
// CHECK: cf.cond_br
func.func @several_blocks(%x: i32, %from: i32, %to: i32) -> i32 {
  %start = call @absolute(%x) : (i32) -> i32
  %r = scf.for %i = %from to %to step %to iter_args(%sum = %start) -> i32 : i32 {
    %term = func.call @absolute(%i) : (i32) -> i32
    %next = arith.addi %sum, %term : i32
    scf.yield %next : i32
  }
  return %r : i32
}

// CHECK-LABEL: func private @ping(
// CHECK: call @pong
func.func private @ping(%x: i32) -> i32 {
  %r = call @pong(%x) : (i32) -> i32
  return %r : i32
}
func.func private @pong(%x: i32) -> i32 {
  %y = call @twice(%x) : (i32) -> i32
  %r = call @ping(%y) : (i32) -> i32
  return %r : i32
}
func.func private @marked() attributes {no_inline} {
  return
}

// CHECK-LABEL: func @stay(
// CHECK-NEXT: call @marked
// CHECK-NEXT: call @ping
func.func @stay(%x: i32) -> i32 {
  call @marked() : () -> ()
  %r = call @ping(%x) : (i32) -> i32
  return %r : i32
}

func.func private @use(memref<i32>)
func.func private @with_slot() {
  %slot = memref.alloca() : memref<i32>
  call @use(%slot) : (memref<i32>) -> ()
  return
}

// CHECK-LABEL: func @slot_leaves_the_loop(
// CHECK-NEXT: memref.alloca
// CHECK-NEXT: scf.for
func.func @slot_leaves_the_loop(%from: index, %to: index) {
  scf.for %i = %from to %to step %to {
    func.call @with_slot() : () -> ()
  }
  return
}
