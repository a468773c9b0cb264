// RUN: laneflow opt %s --remove-dead-values | mlir-opt | FileCheck %s

// A public function keeps its type.
// CHECK-LABEL: func @caller(%arg0: i32, %arg1: f32) -> i32
// CHECK-NEXT: call @callee(%arg0) : (i32) -> i32
func.func @caller(%x: i32, %y: f32) -> i32 {
  %half = arith.mulf %y, %y : f32
  %r:2 = call @callee(%half, %x) : (f32, i32) -> (f32, i32)
  return %r#1 : i32
}

// The float only goes round the recursion.
// CHECK-LABEL: func private @callee(%arg0: i32 {test.kept}) -> i32
// CHECK-NOT: f32
func.func private @callee(%y: f32 {test.gone}, %x: i32 {test.kept}) -> (f32, i32) {
  %more = arith.addf %y, %y : f32
  %r:2 = call @callee(%more, %x) : (f32, i32) -> (f32, i32)
  %sum = arith.addi %r#1, %x : i32
  return %r#0, %sum : f32, i32
}

// CHECK-LABEL: func @loops(
// CHECK-NOT: arith.muli
// CHECK: scf.while (%{{[^,]*}}) : (i32) -> i32
// CHECK-NOT: arith.muli
// CHECK: ^bb1(%{{[^,]*}}: i32):
// CHECK-NOT: arith.muli
func.func @loops(%x: i32, %y: i64) -> i32 {
  %r:2 = scf.while (%a = %x, %b = %y) : (i32, i64) -> (i64, i32) {
    %goes_on = arith.cmpi slt, %a, %x : i32
    scf.condition(%goes_on) %b, %a : i64, i32
  } do {
  ^bb0(%b: i64, %a: i32):
    %waste = arith.muli %b, %b : i64
    %next = arith.addi %a, %x : i32
    scf.yield %next, %waste : i32, i64
  }
  cf.br ^loop(%r#0, %r#1 : i64, i32)
^loop(%dead: i64, %live: i32):
  %waste = arith.muli %dead, %dead : i64
  %next = arith.addi %live, %x : i32
  %goes_on = arith.cmpi slt, %next, %x : i32
  cf.cond_br %goes_on, ^loop(%waste, %next : i64, i32), ^end
^end:
  return %next : i32
}

// CHECK-LABEL: func private @address_taken(%arg0: i32) -> i32
func.func private @address_taken(%x: i32) -> i32 {
  return %x : i32
}
func.func @takes_address() -> ((i32) -> i32) {
  %f = constant @address_taken : (i32) -> i32
  return %f : (i32) -> i32
}
