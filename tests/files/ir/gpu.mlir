// Each op means the same to mlir-opt in the custom and the generic form.
// RUN: laneflow opt %s | FileCheck %s
// RUN: mlir-opt %s | laneflow opt | mlir-opt | diff - <(mlir-opt %s)
// RUN: mlir-opt --mlir-print-op-generic %s | laneflow opt | mlir-opt | diff - <(mlir-opt %s)
// RUN: laneflow opt --mlir-print-op-generic %s | mlir-opt | diff - <(mlir-opt %s)

module attributes {gpu.container_module} {
  gpu.module @kernels [#nvvm.target<chip = "sm_80">] {
    // CHECK: gpu.func @lanes({{.*}}) workgroup(%{{.*}} : memref<4xf32, 3> {llvm.align = 16 : i64}) private(%{{.*}} : memref<1xf32, 5>) kernel attributes {known_block_size = array<i32: 32, 1, 1>}
    gpu.func @lanes(%f: f32, %i: i32) workgroup(%shared: memref<4xf32, 3> {llvm.align = 16}) private(%own: memref<1xf32, 5>)
        kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
      %0 = gpu.thread_id x upper_bound 32
      %1 = gpu.cluster_block_id z
      %2 = gpu.lane_id
      %3 = gpu.subgroup_id upper_bound 4 : index
      %4:2 = gpu.shuffle down %f, %i, %i : f32
      %5:2 = gpu.rotate %f, 1, 16 : f32
      %6 = gpu.subgroup_broadcast %f, specific_lane %i : f32
      %7 = gpu.subgroup_broadcast %f, first_active_lane : f32
      // CHECK: gpu.subgroup_reduce add %{{.*}} uniform cluster(size = 4, stride = 2) : (f32) -> f32
      %8 = gpu.subgroup_reduce add %f uniform cluster(size = 4, stride = 2) : (f32) -> f32
      %9 = gpu.subgroup_reduce maxsi %i cluster(size = 4) : (i32) -> i32
      %10 = gpu.all_reduce xor %i {} : (i32) -> i32
      %11 = gpu.all_reduce %f uniform {
      ^bb0(%x: f32, %y: f32):
        gpu.yield %x : f32
      } : (f32) -> f32
      %12 = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
      gpu.printf "%d\n", %i : i32
      gpu.barrier
      gpu.return
    }

    gpu.func @warp(%lane: index, %share: vector<2xf32>) -> vector<1x4xf32> {
      // CHECK: gpu.warp_execute_on_lane_0(%{{.*}})[16] args(%{{.*}} : vector<2xf32>) -> (vector<1x4xf32>) {
      %0 = gpu.warp_execute_on_lane_0(%lane)[16] args(%share : vector<2xf32>) -> (vector<1x4xf32>) {
      ^bb0(%whole: vector<32xf32>):
        %rows = vector.broadcast %whole : vector<32xf32> to vector<2x32xf32>
        gpu.yield %rows : vector<2x32xf32>
      }
      gpu.warp_execute_on_lane_0(%lane)[16] {
      }
      gpu.return %0 : vector<1x4xf32>
    }

    gpu.func @matrix(%m: memref<16x16xf16>, %i: index, %h: f16) {
      %a = gpu.subgroup_mma_load_matrix %m[%i, %i] {leadDimension = 16 : index} : memref<16x16xf16> -> !gpu.mma_matrix<16x16xf16, "AOp">
      %b = gpu.subgroup_mma_load_matrix %m[%i, %i] {leadDimension = 16 : index, transpose} : memref<16x16xf16> -> !gpu.mma_matrix<16x16xf16, "BOp">
      %c = gpu.subgroup_mma_constant_matrix %h : !gpu.mma_matrix<16x16xf16, "COp">
      %d = gpu.subgroup_mma_compute %a, %b, %c : !gpu.mma_matrix<16x16xf16, "AOp">, !gpu.mma_matrix<16x16xf16, "BOp"> -> !gpu.mma_matrix<16x16xf16, "COp">
      %e = gpu.subgroup_mma_elementwise negatef %d : (!gpu.mma_matrix<16x16xf16, "COp">) -> !gpu.mma_matrix<16x16xf16, "COp">
      %x = gpu.subgroup_mma_extract_thread_local %e[%i] : !gpu.mma_matrix<16x16xf16, "COp"> -> f16
      %f = gpu.subgroup_mma_insert_thread_local %x, %e[%i] : f16, !gpu.mma_matrix<16x16xf16, "COp"> -> !gpu.mma_matrix<16x16xf16, "COp">
      gpu.subgroup_mma_store_matrix %f, %m[%i, %i] {leadDimension = 16 : index} : !gpu.mma_matrix<16x16xf16, "COp">, memref<16x16xf16>
      gpu.return
    }
  }

  gpu.binary @compiled [#gpu.object<#nvvm.target, "">]

  func.func @host(%n: index, %w: i64, %f: f32, %i: i32, %any: memref<*xf32>, %stream: !llvm.ptr) {
    %start = gpu.wait async
    // CHECK: gpu.alloc async [%{{.*}}] (%{{.*}}) : memref<?xf32>
    %m, %allocated = gpu.alloc async [%start] (%n) : memref<?xf32>
    %shared = gpu.alloc host_shared () : memref<4xf32>
    gpu.memcpy %m, %shared : memref<?xf32>, memref<4xf32>
    %set = gpu.memset async [%allocated] %m, %f : memref<?xf32>, f32
    gpu.host_register %any : memref<*xf32>
    gpu.set_default_device %i
    %done = gpu.launch_func async [%set] @kernels::@lanes blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%f : f32, %i : i32)
    gpu.launch_func <%stream : !llvm.ptr> @compiled::@any clusters in (%w, %w, %w) blocks in (%w, %w, %w) threads in (%w, %w, %w) : i64
        dynamic_shared_memory_size %i
    gpu.launch clusters(%cx, %cy, %cz) in (%ca = %n, %cb = %n, %cc = %n) blocks(%bx, %by, %bz) in (%ga = %n, %gb = %n, %gc = %n)
        threads(%tx, %ty, %tz) in (%ta = %n, %tb = %n, %tc = %n) dynamic_shared_memory_size %i module(@outlined)
        workgroup(%tile: memref<4xf32, 3>) {
      gpu.printf "%d %d %d %d %d %d", %cy, %cb, %by, %gb, %ty, %tb : index, index, index, index, index, index
      gpu.terminator
    }
    gpu.wait [%done]
    "gpu.dealloc"(%shared) {operandSegmentSizes = array<i32: 0, 1>} : (memref<4xf32>) -> ()
    gpu.dealloc %m : memref<?xf32>
    return
  }

  func.func @sparse(%n: index, %at: memref<?xindex>, %values: memref<?xf64>) {
    %start = gpu.wait async
    %a, %t0 = gpu.create_csr async [%start] %n, %n, %n, %at, %at, %values : memref<?xindex>, memref<?xindex>, memref<?xf64>
    %b, %t1 = gpu.create_2to4_spmat async [%t0] {PRUNE_ONLY} %n, %n, %values : memref<?xf64>
    %x, %t2 = gpu.create_dn_tensor async [%t1] %values, %n : index into memref<?xf64>
    %t3 = gpu.spmv async [%t2] %a{TRANSPOSE}, %x, %x, %values : memref<?xf64> into f64
    %d, %t4 = gpu.spgemm_create_descr async [%t3]
    %size, %t5 = gpu.spgemm_work_estimation_or_compute async [%t4] {COMPUTE} %a, %a, %a, %d, %n, %values : f64 into memref<?xf64>
    gpu.create_coo %n, %n, %n, %at, %at, %values : memref<?xindex>, memref<?xindex>, memref<?xf64>
    gpu.create_csc %n, %n, %n, %at, %at, %values : memref<?xindex>, memref<?xindex>, memref<?xf64>
    gpu.create_coo_aos %n, %n, %n, %at, %values : memref<?xindex>, memref<?xf64>
    gpu.create_bsr %n, %n, %n, %n, %n, %at, %at, %values : memref<?xindex>, memref<?xindex>, memref<?xf64>
    gpu.set_csr_pointers %a, %at, %at, %values : memref<?xindex>, memref<?xindex>, memref<?xf64>
    gpu.spmat_get_size %a
    gpu.spmv_buffer_size %a, %x, %x into f64
    gpu.spmm_buffer_size %a, %x{TRANSPOSE}, %x : index into f64
    %sizes:3, %t6 = gpu.spmm_buffer_size async [%t5] %b, %x, %x : index, index, index into f64
    gpu.spmm %a, %x, %x, %values, %at : memref<?xf64>, memref<?xindex> into f64
    gpu.sddmm_buffer_size %x, %x, %a into f64
    gpu.sddmm %x{CONJUGATE_TRANSPOSE}, %x, %a, %values : memref<?xf64> into f64
    gpu.spgemm_copy %a, %a, %a, %d : f64
    gpu.spgemm_destroy_descr %d
    gpu.destroy_dn_tensor %x
    gpu.destroy_sp_mat %a
    return
  }

  func.func @ids(%any: memref<*xf32>) {
    gpu.block_dim y
    gpu.block_id y
    gpu.grid_dim y
    gpu.global_id y
    gpu.cluster_id y
    gpu.cluster_dim y
    gpu.cluster_dim_blocks z upper_bound 8
    gpu.num_subgroups : index
    gpu.subgroup_size upper_bound 32 : index
    gpu.host_unregister %any : memref<*xf32>
    return
  }
}
