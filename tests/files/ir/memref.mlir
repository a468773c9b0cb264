// Each op means the same to mlir-opt in the custom and the generic form.
// RUN: laneflow opt %s | FileCheck %s
// RUN: mlir-opt %s | laneflow opt | mlir-opt | diff - <(mlir-opt %s)
// RUN: mlir-opt --mlir-print-op-generic %s | laneflow opt | mlir-opt | diff - <(mlir-opt %s)
// RUN: laneflow opt --mlir-print-op-generic %s | mlir-opt | diff - <(mlir-opt %s)

// CHECK: memref.global "private" constant @table : memref<2xi32> = dense<[1, 2]> {alignment = 8 : i64}
memref.global "private" constant @table : memref<2xi32> = dense<[1, 2]> {alignment = 8}
memref.global @scratch : memref<4xf32, 3> = uninitialized
memref.global "private" @elsewhere : memref<f32>
memref.global @roots : memref<2xcomplex<f32>> = dense<(1.0, 0.0)>

func.func @storage(%n: index, %f: f32, %tag: memref<1xi32>) {
  %0 = memref.alloc(%n) {alignment = 64} : memref<?xf32>
  %1 = memref.alloca()[%n] : memref<4xf32, strided<[1], offset: ?>>
  %2 = memref.realloc %0(%n) : memref<?xf32> to memref<?xf32>
  %3 = memref.get_global @table : memref<2xi32>
  %4 = memref.alloca_scope -> f32 {
    %x = memref.load %2[%n] {nontemporal = true} : memref<?xf32>
    memref.alloca_scope.return %x : f32
  }
  memref.alloca_scope {
    memref.store %f, %2[%n] : memref<?xf32>
  }
  // CHECK: memref.atomic_rmw maximumf %{{.*}} : (f32, memref<?xf32>) -> f32
  %5 = memref.atomic_rmw maximumf %f, %2[%n] : (f32, memref<?xf32>) -> f32
  %6 = memref.generic_atomic_rmw %2[%n] : memref<?xf32> {
  ^bb0(%old: f32):
    memref.atomic_yield %old : f32
  }
  memref.copy %1, %2 : memref<4xf32, strided<[1], offset: ?>> to memref<?xf32>
  memref.prefetch %2[%n], write, locality<2>, data : memref<?xf32>
  memref.dma_start %0[%n], %2[%n], %n, %tag[%n], %n, %n : memref<?xf32>, memref<?xf32>, memref<1xi32>
  memref.dma_wait %tag[%n], %n : memref<1xi32>
  memref.dealloc %2 : memref<?xf32>
  return
}

func.func @views(%m: memref<8x16xf32>, %bytes: memref<512xi8>, %shape: memref<1xindex>, %n: index) {
  %0 = memref.cast %m : memref<8x16xf32> to memref<?x?xf32, affine_map<(i, j)[s] -> (i * s + j)>>
  %1 = memref.cast %m : memref<8x16xf32> to memref<*xf32>
  %2 = memref.memory_space_cast %m : memref<8x16xf32> to memref<8x16xf32, #gpu.address_space<global>>
  // CHECK: memref.subview %{{.*}}[2, 4] [1, 4] [1, 2] : memref<8x16xf32> to
  %3 = memref.subview %m[2, 4] [1, 4] [1, 2] : memref<8x16xf32> to memref<4xf32, strided<[2], offset: 36>>
  %4 = memref.subview %m[%n, 0] [%n, 1] [1, 1] : memref<8x16xf32> to memref<?xf32, strided<[16], offset: ?>>
  // CHECK: to offset: [%{{.*}}], sizes: [4], strides: [2] :
  %5 = memref.reinterpret_cast %1 to offset: [%n], sizes: [4], strides: [2] : memref<*xf32> to memref<4xf32, strided<[2], offset: ?>>
  %6 = memref.view %bytes[%n][%n] : memref<512xi8> to memref<?x4xf32>
  %7 = memref.collapse_shape %m [[0, 1]] : memref<8x16xf32> into memref<128xf32>
  %8 = memref.expand_shape %6 [[0, 1], [2]] output_shape [%n, 2, 4] : memref<?x4xf32> into memref<?x2x4xf32>
  %9 = memref.reshape %m(%shape) : (memref<8x16xf32>, memref<1xindex>) -> memref<?xf32>
  %10 = memref.transpose %m (i, j) -> (j, i) : memref<8x16xf32> to memref<16x8xf32, strided<[1, 16]>>
  %11 = memref.assume_alignment %m, 16 : memref<8x16xf32>
  %12:2 = memref.distinct_objects %m, %bytes : memref<8x16xf32>, memref<512xi8>
  %13 = memref.dim %1, %n : memref<*xf32>
  %14 = memref.rank %1 : memref<*xf32>
  %15 = memref.extract_aligned_pointer_as_index %m : memref<8x16xf32> -> index
  %16:6 = memref.extract_strided_metadata %m : memref<8x16xf32> -> memref<f32>, index, index, index, index, index
  return
}
