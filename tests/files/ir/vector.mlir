// Each op means the same to mlir-opt in the custom and the generic form.
// RUN: laneflow opt %s | FileCheck %s
// RUN: mlir-opt %s | laneflow opt | mlir-opt | diff - <(mlir-opt %s)
// RUN: mlir-opt --mlir-print-op-generic %s | laneflow opt | mlir-opt | diff - <(mlir-opt %s)
// RUN: laneflow opt --mlir-print-op-generic %s | mlir-opt | diff - <(mlir-opt %s)

func.func @shapes(%m: vector<4x8xf32>, %r: vector<8xf32>, %z: vector<f32>, %s: vector<[4]xf32>, %f: f32, %i: index) {
  %0 = vector.broadcast %r : vector<8xf32> to vector<4x8xf32>
  %1 = vector.shape_cast %m : vector<4x8xf32> to vector<2x16xf32>
  %2 = vector.bitcast %m : vector<4x8xf32> to vector<4x16xi16>
  %3 = vector.transpose %m, [1, 0] : vector<4x8xf32> to vector<8x4xf32>
  // CHECK: vector.extract %{{.*}}[%{{.*}}, 7] : f32 from vector<4x8xf32>
  %4 = vector.extract %m[%i, 7] : f32 from vector<4x8xf32>
  %5 = vector.extract %z[] : f32 from vector<f32>
  // CHECK: vector.insert %{{.*}}, %{{.*}} [-1] : vector<8xf32> into vector<4x8xf32>
  %6 = vector.insert %r, %m[-1] : vector<8xf32> into vector<4x8xf32>
  %7 = vector.extract_strided_slice %m {offsets = [1], sizes = [3], strides = [1]} : vector<4x8xf32> to vector<3x8xf32>
  %8 = vector.insert_strided_slice %r, %m {offsets = [3, 0], strides = [1]} : vector<8xf32> into vector<4x8xf32>
  %9 = vector.shuffle %m, %7 [6, -1] : vector<4x8xf32>, vector<3x8xf32>
  %10 = vector.shuffle %z, %z [1, 0, 1] : vector<f32>, vector<f32>
  %11 = vector.interleave %z, %z : vector<f32> -> vector<2xf32>
  %12:2 = vector.deinterleave %m : vector<4x8xf32> -> vector<4x4xf32>
  %13:2 = vector.to_elements %11 : vector<2xf32>
  %14 = vector.from_elements %13#1, %f : vector<2x1xf32>
  %15 = vector.step : vector<8xindex>
  %16 = vector.create_mask %i, %i : vector<4x[8]xi1>
  %17 = vector.constant_mask [2, 8] : vector<4x8xi1>
  %18 = vector.vscale
  %19 = vector.scalable.extract %s[2] : vector<2xf32> from vector<[4]xf32>
  %20 = vector.scalable.insert %19, %s[0] : vector<2xf32> into vector<[4]xf32>
  return
}

#product = {
  indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i)>],
  iterator_types = ["parallel", "reduction"]
}
func.func @arithmetic(%m: vector<4x8xf32>, %r: vector<8xf32>, %c: vector<4xf32>, %f: f32, %k: vector<8xi1>) {
  %0 = vector.fma %r, %r, %r : vector<8xf32>
  // CHECK: vector.reduction <maxnumf>, %{{.*}}, %{{.*}} fastmath<fast> : vector<8xf32> into f32
  %1 = vector.reduction <maxnumf>, %r, %f fastmath<fast> : vector<8xf32> into f32
  %2 = vector.multi_reduction <add>, %m, %c [1] : vector<4x8xf32> to vector<4xf32>
  %3 = vector.multi_reduction <mul>, %m, %f [0, 1] : vector<4x8xf32> to f32
  %4:2 = vector.scan <add>, %m, %r {inclusive = true, reduction_dim = 0} : vector<4x8xf32>, vector<8xf32>
  // CHECK: iterator_types = ["parallel", "reduction"]}
  %5 = vector.contract #product %m, %r, %c {note} : vector<4x8xf32>, vector<8xf32> into vector<4xf32>
  %6 = vector.outerproduct %c, %r, %m {kind = #vector.kind<minimumf>} : vector<4xf32>, vector<8xf32>
  %7 = vector.outerproduct %c, %f : vector<4xf32>, f32
  %8 = vector.mask %k { vector.reduction <add>, %r : vector<8xf32> into f32 } : vector<8xi1> -> f32
  vector.print %8 : f32 punctuation <comma>
  vector.print str "done"
  return
}

func.func @memory(%b: memref<?x8xf32>, %t: tensor<8x8xf32>, %a: memref<2x3xf32>, %i: index, %f: f32,
                  %v: vector<4xf32>, %k: vector<4xi1>, %n: vector<4xi32>, %mask: vector<4x2xi1>, %one: memref<f32>) {
  %0 = vector.load %b[%i, %i] {alignment = 16, nontemporal = true} : memref<?x8xf32>, vector<2x4xf32>
  vector.store %v, %b[%i, %i] : memref<?x8xf32>, vector<4xf32>
  %1 = vector.maskedload %b[%i, %i], %k, %v : memref<?x8xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.maskedstore %b[%i, %i], %k, %v : memref<?x8xf32>, vector<4xi1>, vector<4xf32>
  %2 = vector.expandload %b[%i, %i], %k, %v : memref<?x8xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.compressstore %b[%i, %i], %k, %v : memref<?x8xf32>, vector<4xi1>, vector<4xf32>
  %3 = vector.gather %t[%i, %i][%n], %k, %v : tensor<8x8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.scatter %b[%i, %i][%n], %k, %v : memref<?x8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32>
  %4 = vector.type_cast %a : memref<2x3xf32> to memref<vector<2x3xf32>>
  // CHECK: vector.transfer_read %{{[^{]*}} : memref<?x8xf32>, vector<4xf32>
  %5 = vector.transfer_read %b[%i, %i], %f {in_bounds = [false]} : memref<?x8xf32>, vector<4xf32>
  %6 = vector.transfer_read %b[%i, %i], %f, %mask {permutation_map = affine_map<(i, j) -> (j, 0, i)>} : memref<?x8xf32>, vector<2x3x4xf32>
  vector.transfer_write %v, %b[%i, %i], %k {in_bounds = [true]} : vector<4xf32>, memref<?x8xf32>
  %8 = vector.transfer_read %one[], %f {permutation_map = affine_map<() -> (0)>} : memref<f32>, vector<1xf32>
  %7 = vector.transfer_write %0, %t[%i, %i] : vector<2x4xf32>, tensor<8x8xf32>
  vector.mask %k { vector.transfer_write %v, %b[%i, %i] : vector<4xf32>, memref<?x8xf32> } : vector<4xi1>
  return
}
