// Each op means the same to mlir-opt in the custom and the generic form.
// RUN: laneflow opt %s | FileCheck %s
// RUN: mlir-opt %s | laneflow opt | mlir-opt | diff - <(mlir-opt %s)
// RUN: mlir-opt --mlir-print-op-generic %s | laneflow opt | mlir-opt | diff - <(mlir-opt %s)
// RUN: laneflow opt --mlir-print-op-generic %s | mlir-opt | diff - <(mlir-opt %s)

func.func @math(%f: f32, %v: vector<4xf16>, %i: i32, %n: vector<4xi32>) {
  // CHECK: math.exp %{{.*}} fastmath<nnan,afn> : vector<4xf16>
  %0 = math.exp %v fastmath<afn,nnan> : vector<4xf16>
  %1 = math.atan2 %f, %f : f32
  %2 = math.fma %f, %f, %f : f32
  // CHECK: math.clampf %{{.*}} to [%{{.*}}, %{{.*}}] : f32
  %3 = math.clampf %f to [%1, %f] : f32
  %4 = math.fpowi %v, %n : vector<4xf16>, vector<4xi32>
  %5:2 = math.sincos %f : f32
  %6 = math.isnan %v : vector<4xf16>
  %7 = math.ctlz %i : i32
  %8 = math.ipowi %i, %i : i32
  return
}

func.func @index(%a: index, %i: i32) {
  %0 = index.constant -7
  %1 = index.bool.constant true
  // CHECK: index.cmp ule(%{{.*}}, %{{.*}})
  %2 = index.cmp ule(%a, %0)
  %3 = index.casts %i : i32 to index
  %4 = index.ceildivu %a, %3
  %5 = index.sizeof
  // CHECK: ub.poison : vector<2xf32>
  %6 = ub.poison : vector<2xf32>
  ub.unreachable
}

#tile = affine_map<(i, j)[n] -> ((i + j) * 4 - (n - 1), -i mod 3)>
func.func @affine(%a: index, %b: index) {
  // CHECK: affine.apply affine_map<(d0)[s0] -> (d0 floordiv 2 + s0 ceildiv 3)>(%{{.*}})[%{{.*}}]
  %0 = affine.apply affine_map<(x)[s] -> (x floordiv 2 + s ceildiv 3)>(%a)[%b]
  // CHECK: affine.min affine_map<(d0, d1)[s0] -> ((d0 + d1) * 4 - (s0 - 1), -d0 mod 3)>
  %1 = affine.min #tile(%a, %b)[%b]
  %2 = affine.max affine_map<()[s] -> (s, -1)>()[%a]
  return
}
