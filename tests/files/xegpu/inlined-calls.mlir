// A function that takes a descriptor is copied into its callers, whatever its control flow. Others stay, and take shares.
// RUN: laneflow compile %s --target pvc --emit mlir | FileCheck %s --implicit-check-not=@fetch

// CHECK: func.func private @halve(%{{.*}}: vector<8xf32>, %{{.*}}: index) -> vector<8xf32>
// CHECK: gpu.func @k
// CHECK-COUNT-2: xevm.blockload2d
// CHECK: call @halve
!desc = !xegpu.tensor_desc<8x16xf32>
!tile = vector<8x16xf32>
gpu.module @m {
  func.func @fetch(%desc: !desc, %skips: i1) -> !tile {
    cf.cond_br %skips, ^skip, ^load
  ^skip:
    %zero = arith.constant dense<0.0> : !tile
    return %zero : !tile
  ^load:
    %tile = xegpu.load_nd %desc[0, 0] : !desc -> !tile
    return %tile : !tile
  }
  func.func @halve(%x: !tile, %times: index) -> !tile {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %half = arith.constant dense<0.5> : !tile
    %goes_on = arith.cmpi ne, %times, %c0 : index
    %result = scf.if %goes_on -> !tile {
      %less = arith.subi %times, %c1 : index
      %halved = arith.mulf %x, %half : !tile
      %rest = func.call @halve(%halved, %less) : (!tile, index) -> !tile
      scf.yield %rest : !tile
    } else {
      scf.yield %x : !tile
    }
    return %result : !tile
  }
  gpu.func @k(%a: memref<8x16xf32>, %b: memref<8x16xf32>, %skips: i1, %times: index) kernel {
    %a_desc = xegpu.create_nd_tdesc %a : memref<8x16xf32> -> !desc
    %b_desc = xegpu.create_nd_tdesc %b : memref<8x16xf32> -> !desc
    %x = func.call @fetch(%a_desc, %skips) : (!desc, i1) -> !tile
    %y = func.call @fetch(%b_desc, %skips) : (!desc, i1) -> !tile
    %sum = arith.addf %x, %y : !tile
    %halved = func.call @halve(%sum, %times) : (!tile, index) -> !tile
    xegpu.store_nd %halved, %a_desc[0, 0] : !tile, !desc
    gpu.return
  }
}
