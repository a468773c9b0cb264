// The lanes copy a row each to dynamic shared memory, the last with zeros, and `ldmatrix` reads them transposed.
// RUN: sed 's/= gpu.dynamic_shared_memory/= memref.alloca()/; s/<?xi8/<512xi8/' %s > %t.mlir
// RUN: laneflow check %S/matrix-fragments.mlir --against %t.mlir --target sm_80 --trials 0 | FileCheck %s
// RUN: sed '/wait.group/s/ 0$/ 1/' %s | not laneflow run - random zeros 2>&1 | FileCheck %s --check-prefix=EARLY
// RUN: sed '/commit.group$/d' %s | not laneflow run - random zeros 2>&1 | FileCheck %s --check-prefix=EARLY
// RUN: sed '/gpu.barrier$/d' %s | not laneflow run - random zeros 2>&1 | FileCheck %s --check-prefix=APART
// RUN: not laneflow run %s --dynamic-shared 496 random zeros 2>&1 | FileCheck %s --check-prefix=SMALL

// CHECK: passed: @stage on sm_80: 2{{[0-9][0-9]}} changed elements agree exactly
// EARLY: `nvvm.ldmatrix` reads byte 0 of dynamic shared memory in a race
// EARLY: note: subgroup 0, lane 0 starts to copy to it here
// APART: `nvvm.ldmatrix` reads byte 0 of dynamic shared memory in a race
// SMALL: writes out of bounds: bytes 496..512 of dynamic shared memory, which has 496 [block (0, 0, 0), subgroup 0, lane 31]
gpu.module @kernels {
  gpu.func @stage(%x: memref<32x8xi16>, %out: memref<32x8xi16>) kernel {
    %lane = gpu.lane_id
    %c0 = arith.constant 0 : index
    %bytes = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
    %shared = memref.extract_aligned_pointer_as_index %bytes : memref<?xi8, #gpu.address_space<workgroup>> -> index
    %global = memref.extract_aligned_pointer_as_index %x : memref<32x8xi16> -> index
    %to_index = affine.apply affine_map<(a, l) -> (a + l * 16)>(%shared, %lane)
    %from_index = affine.apply affine_map<(a, l) -> (a + l * 16)>(%global, %lane)
    %to_int = arith.index_cast %to_index : index to i32
    %from_int = arith.index_cast %from_index : index to i64
    %to = llvm.inttoptr %to_int : i32 to !llvm.ptr<3>
    %from = llvm.inttoptr %from_int : i64 to !llvm.ptr<1>
    %length = affine.apply affine_map<(l) -> (16 - l floordiv 31 * 16)>(%lane)
    %read = arith.index_cast %length : index to i32
    nvvm.cp.async.shared.global %to, %from, 16, cache = cg, %read : !llvm.ptr<3>, !llvm.ptr<1>, i32
    nvvm.cp.async.commit.group
    nvvm.cp.async.wait.group 0
    gpu.barrier
    %all = nvvm.ldmatrix %to {num = 4 : i32, layout = #nvvm.mma_layout<col>, shape = #nvvm.ld_st_matrix_shape<m = 8, n = 8>, eltType = #nvvm.ld_st_matrix_elt_type<b16>} : (!llvm.ptr<3>) -> !llvm.struct<(i32, i32, i32, i32)>
    %0 = llvm.extractvalue %all[0] : !llvm.struct<(i32, i32, i32, i32)>
    %1 = llvm.extractvalue %all[1] : !llvm.struct<(i32, i32, i32, i32)>
    %2 = llvm.extractvalue %all[2] : !llvm.struct<(i32, i32, i32, i32)>
    %3 = llvm.extractvalue %all[3] : !llvm.struct<(i32, i32, i32, i32)>
    %words = vector.from_elements %0, %1, %2, %3 : vector<4xi32>
    %halves = vector.bitcast %words : vector<4xi32> to vector<8xi16>
    vector.store %halves, %out[%lane, %c0] : memref<32x8xi16>, vector<8xi16>
    gpu.return
  }
}
