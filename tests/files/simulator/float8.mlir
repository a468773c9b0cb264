// `ml_dtypes` saves `float8_e5m2` with the type `<f1`, which numpy cannot read back, so the result is raw data. 0x3C is 1.
// RUN: printf '\x93NUMPY\x01\x00\x76\x00%%-117s\n\x3c\xc0' "{'descr': '<f1', 'fortran_order': False, 'shape': (2,), }" > x.npy
// RUN: laneflow run %s x.npy zeros && tail -c 8 y.out.npy | od -A n -t f4 | FileCheck %s
// RUN: head -c 40 x.out.npy | grep -a "V1'"
// RUN: sed 's/f8E5M2/f8E4M3FN/g' %s | not laneflow run - x.npy zeros 2>&1 | FileCheck %s --check-prefix=OTHER
// CHECK: 1 -2
// OTHER: but is given 2xf8E5M2
gpu.module @kernels {
  gpu.func @widen(%x: memref<2xf8E5M2>, %y: memref<2xf32>) kernel {
    %zero = arith.constant 0 : index
    %narrow = vector.load %x[%zero] : memref<2xf8E5M2>, vector<2xf8E5M2>
    %wide = arith.extf %narrow : vector<2xf8E5M2> to vector<2xf32>
    vector.store %wide, %y[%zero] : memref<2xf32>, vector<2xf32>
    vector.store %narrow, %x[%zero] : memref<2xf8E5M2>, vector<2xf8E5M2>
    gpu.return
  }
}
