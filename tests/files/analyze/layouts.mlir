gpu.module @kernels {
  gpu.func @square(%x: memref<16x16xf16>, %y: memref<16x16xf32>) kernel {
    %from = xegpu.create_nd_tdesc %x : memref<16x16xf16> -> !xegpu.tensor_desc<16x16xf16>
    %to = xegpu.create_nd_tdesc %y : memref<16x16xf32> -> !xegpu.tensor_desc<16x16xf32>
    %tile = xegpu.load_nd %from[0, 0] : !xegpu.tensor_desc<16x16xf16> -> vector<16x16xf16>
    %bias = xegpu.load_nd %to[0, 0] : !xegpu.tensor_desc<16x16xf32> -> vector<16x16xf32>
    %square = xegpu.dpas %tile, %tile : vector<16x16xf16>, vector<16x16xf16> -> vector<16x16xf32>
    %biased = arith.addf %square, %bias : vector<16x16xf32>
    %half = arith.truncf %biased : vector<16x16xf32> to vector<16x16xf16>
    %cube = xegpu.dpas %half, %tile : vector<16x16xf16>, vector<16x16xf16> -> vector<16x16xf32>
    %turned = vector.transpose %cube, [1, 0] : vector<16x16xf32> to vector<16x16xf32>
    %both = arith.addf %cube, %turned : vector<16x16xf32>
    xegpu.store_nd %both, %to[0, 0] : vector<16x16xf32>, !xegpu.tensor_desc<16x16xf32>
    gpu.return
  }
}

// RUN: laneflow analyze %s --analysis layouts --target sm_80 | FileCheck %s
// CHECK: layouts of @square on sm_80
// CHECK: %tile: 4 along dim 0 by 2, 8 along dim 1; 8 to a lane
// CHECK-NEXT: demanded by `xegpu.dpas` on line 7
// CHECK: `xegpu.dpas` on line 7 gets 4 along dim 1 by 2, 8 along dim 0 through recomputing, at cost 32
// CHECK: %bias: 4 along dim 1 by 2, 8 along dim 0; 8 to a lane
// CHECK: the lane that holds each element:
// CHECK-NEXT: row 0 0 0 1 1 2 2 3 3 0 0 1 1 2 2 3 3
// CHECK-NEXT: row 1 4 4 5 5 6 6 7 7 4 4 5 5 6 6 7 7
// CHECK: and so on, every 8 rows
// CHECK: %square:
// CHECK-NEXT: given by the target's instruction for `xegpu.dpas` on line 7
// CHECK-NEXT: drawn as %bias on line 6
// CHECK: `vector.transpose` on line 11 gets {{.*}} through shuffles, at cost 96

// RUN: laneflow opt %s --xegpu-propagate-layout=print-analysis-only | FileCheck %s --check-prefix=PASS
// PASS: layouts of @square on pvc
// PASS: rows 0-15 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15
// PASS: gpu.module @kernels
// PASS-NOT: layout

// RUN: laneflow explain %s --value %%turned --target sm_80 | FileCheck %s --check-prefix=CHAIN
// CHAIN: layouts of %turned in @square
// CHAIN: taken from an operand of `vector.transpose`, line 11
// CHAIN-NEXT: %cube: {{.*}} (given by the target's instruction for `xegpu.dpas`, line 10)
// CHAIN-NEXT: as an attribute: #xegpu.layout<lane_layout = [4, 8], lane_data = [2, 1], order = [0, 1]>

// RUN: laneflow analyze %s --analysis layouts --target sm_80 --format json | tr -d ' \n' | FileCheck %s --check-prefix=JSON
// JSON: "tile":{"shape":[16,16],"owner":"lane","registers":8,
// JSON-SAME: "method":"recomputing","cost":32,"user":{"op":"xegpu.dpas","line":7,

// RUN: laneflow analyze %s --analysis layouts --target sm_80 --format html \
// RUN:   | FileCheck %s --check-prefix=PAGE --implicit-check-not=http --implicit-check-not=src= --implicit-check-not='id="g2"'
// PAGE: <a href="#[[TILE:v0-[0-9]+]]">%tile</a>
// PAGE-NEXT: <section id="[[TILE]]" class="opening">
// PAGE: <use href="#g0"/>
// PAGE: Conversion <mark>cost 32</mark>
// PAGE: <use href="#g1"/>
// PAGE: <g id="g1"
// PAGE: translate(252 224){{.*}}>0</text>{{.*}}>r7</text>
