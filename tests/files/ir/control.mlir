// Each op means the same to mlir-opt in the custom and the generic form.
// RUN: mlir-opt %s > %t
// RUN: laneflow opt %s | mlir-opt | diff - %t
// RUN: mlir-opt --mlir-print-op-generic %s | laneflow opt | mlir-opt | diff - %t
// RUN: laneflow opt --mlir-print-op-generic %s | mlir-opt | diff - %t

func.func nested @declared(i32 {some.flag}, () -> ()) -> (i32 {some.number = 1})

func.func @calls(%i: i32) {
  %self = constant @calls : (i32) -> ()
  call_indirect %self(%i) : (i32) -> ()
  call @calls(%i) {no_inline} : (i32) -> ()
  return
}

func.func @branches(%c: i1, %i: i32) {
  cf.assert %c, "a \"message\""
  cf.cond_br %c weights([1, 9]), ^switch, ^end(%i : i32)
^switch:
  cf.switch %i : i32, [default: ^old, -1: ^end(%i : i32), 0x10: ^switch]
^old:
  "cf.cond_br"(%c)[^switch, ^last] {operand_segment_sizes = array<i32: 1, 0, 0>} : (i1) -> ()
^end(%unused: i32):
  cf.br ^last
^last:
  return
}

func.func @regions(%c: i1, %i: i32) {
  %0 = scf.for unsigned %k = %i to %i step %i iter_args(%sum = %i) -> i32 : i32 {
    %1 = scf.if %c -> i32 { scf.yield %k : i32 } else { scf.yield %sum : i32 }
    scf.yield %1 : i32
  } {some.flag}
  %1 = scf.while (%x = %i) : (i32) -> i1 {
    scf.condition(%c) %c : i1
  } do {
  ^bb0(%y: i1):
    scf.yield %i : i32
  } attributes {some.flag}
  %2 = scf.execute_region -> i32 no_inline {
    cf.br ^next
  ^next:
    scf.yield %i : i32
  }
  return
}

func.func @unreachable_blocks_have_no_order() {
  return
^dead:
  %0 = arith.addi %0, %1 : i32
  %1 = arith.constant 0 : i32
  return
}
