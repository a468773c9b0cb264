// What involves one lane only, lowered for each vendor and run on the host.
// RUN: laneflow opt %s --xevm-attach-target=chip=pvc --convert-lane-code-to-llvm \
// RUN:   | sed -E 's/gpu.module @host \[.*\]//; /^module/d; /^}/d; s/^ +\{$/module {/; s/spir_funccc |internal //' \
// RUN:   | mlir-runner --entry-point-result=i32 | FileCheck %s --match-full-lines
// RUN: laneflow opt %s --nvvm-attach-target=chip=sm_80 --convert-lane-code-to-llvm \
// RUN:   | sed -E 's/gpu.module @host \[.*\]//; /^module/d; /^}/d; s/^ +\{$/module {/; s/internal //' \
// RUN:   | mlir-runner --entry-point-result=i32 | FileCheck %s --match-full-lines

// CHECK: 7
gpu.module @host {
  func.func @count(%passed: i32, %got: i64, %wanted: i64) -> i32 {
    %same = arith.cmpi eq, %got, %wanted : i64
    %one = arith.extui %same : i1 to i32
    %sum = arith.addi %passed, %one : i32
    return %sum : i32
  }

  func.func @integers(%start: i32, %a: i64, %b: i64) -> i32 {
    %wanted = arith.constant dense<[-4, -3, -4]> : vector<3xi64>
    %w:3 = vector.to_elements %wanted : vector<3xi64>
    %floor = arith.floordivsi %a, %b : i64
    %ceiling = arith.ceildivsi %a, %b : i64
    %large = arith.constant 0x7fffffffffffffff : i64
    %low, %high = arith.mulsi_extended %a, %large : i64
    %0 = func.call @count(%start, %floor, %w#0) : (i32, i64, i64) -> i32
    %1 = func.call @count(%0, %ceiling, %w#1) : (i32, i64, i64) -> i32
    %2 = func.call @count(%1, %high, %w#2) : (i32, i64, i64) -> i32
    return %2 : i32
  }

  // Ties go to the even neighbour.
  func.func @rounding(%start: i32, %ties: vector<2xf32>) -> i32 {
    %narrow = arith.truncf %ties : vector<2xf32> to vector<2xtf32>
    %wide = arith.extf %narrow : vector<2xtf32> to vector<2xf32>
    %bits = vector.bitcast %wide : vector<2xf32> to vector<1xi64>
    %got = vector.extract %bits[0] : i64 from vector<1xi64>
    %wanted = arith.constant 0x3f8040003f800000 : i64
    %0 = func.call @count(%start, %got, %wanted) : (i32, i64, i64) -> i32
    return %0 : i32
  }

  func.func @vectors(%start: i32, %word: i64, %at: index) -> i32 {
    %wanted = arith.constant dense<[0x0804070306020501, 0x0807060504080201, 0x0807060504030201]> : vector<3xi64>
    %w:3 = vector.to_elements %wanted : vector<3xi64>
    %one = vector.broadcast %word : i64 to vector<1xi64>
    %bytes = vector.bitcast %one : vector<1xi64> to vector<8xi8>
    %rows = vector.shape_cast %bytes : vector<8xi8> to vector<2x4xi8>
    %columns = vector.transpose %rows, [1, 0] : vector<2x4xi8> to vector<4x2xi8>
    %flat = vector.shape_cast %columns : vector<4x2xi8> to vector<8xi8>
    %0 = func.call @count_bytes(%start, %flat, %w#0) : (i32, vector<8xi8>, i64) -> i32

    %largest = vector.reduction <maxui>, %bytes : vector<8xi8> into i8
    %changed = vector.insert %largest, %bytes[%at] : i8 into vector<8xi8>
    %1 = func.call @count_bytes(%0, %changed, %w#1) : (i32, vector<8xi8>, i64) -> i32

    // Two turns by half a vector change nothing.
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %turned = scf.for %i = %c0 to %at step %c1 iter_args(%before = %bytes) -> vector<8xi8> {
      %after = vector.shuffle %before, %before [4, 5, 6, 7, 8, 9, 10, 11] : vector<8xi8>, vector<8xi8>
      scf.yield %after : vector<8xi8>
    }
    %2 = func.call @count_bytes(%1, %turned, %w#2) : (i32, vector<8xi8>, i64) -> i32
    return %2 : i32
  }

  func.func @count_bytes(%passed: i32, %bytes: vector<8xi8>, %wanted: i64) -> i32 {
    %one = vector.bitcast %bytes : vector<8xi8> to vector<1xi64>
    %got = vector.extract %one[0] : i64 from vector<1xi64>
    %sum = func.call @count(%passed, %got, %wanted) : (i32, i64, i64) -> i32
    return %sum : i32
  }

  func.func @main() -> i32 {
    %none = arith.constant 0 : i32
    %a = arith.constant -7 : i64
    %b = arith.constant 2 : i64
    %ties = arith.constant dense<[0x3f801000, 0x3f803000]> : vector<2xf32>
    %word = arith.constant 0x0807060504030201 : i64
    %at = arith.constant 2 : index
    %0 = func.call @integers(%none, %a, %b) : (i32, i64, i64) -> i32
    %1 = func.call @rounding(%0, %ties) : (i32, vector<2xf32>) -> i32
    %2 = func.call @vectors(%1, %word, %at) : (i32, i64, index) -> i32
    return %2 : i32
  }
}
