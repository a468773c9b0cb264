llvm.mlir.global internal @tile() {addr_space = 3 : i32, alignment = 16 : i64} : !llvm.array<64 x f32>
llvm.mlir.global private constant @table(dense<[1, -2, 3]> : tensor<3xi16>) {addr_space = 2 : i32} : !llvm.array<3 x i16>
llvm.func @_Z32__spirv_BuiltInLocalInvocationIdi(i32) -> i64
llvm.func @_Z40__spirv_BuiltInSubgroupLocalInvocationIdv() -> i32
llvm.func @_Z15__spirv_ocl_expf(f32) -> f32
llvm.func @_Z22__spirv_ControlBarrieriii(i32, i32, i32)
llvm.func @_Z27__spirv_GroupNonUniformFAddiif(i32, i32, f32) -> f32
llvm.func @_Z31__spirv_SubgroupShuffleXorINTELfj(f32, i32) -> f32
llvm.func @_Z30intel_sub_group_block_read_ui2PU3AS1Kj(!llvm.ptr<1>) -> vector<2xi32>
llvm.func @_Z41intel_sub_group_2d_block_read_16b_8r16x1cPU3AS1viiiDv2_iPt(!llvm.ptr<1>, i32, i32, i32, vector<2xi32>, !llvm.ptr)
llvm.func @never_called(bf16)

llvm.func internal @stash(%x: f32, %i: i64) {
  %tile = llvm.mlir.addressof @tile : !llvm.ptr<3>
  %at = llvm.getelementptr inbounds %tile[0, %i] : (!llvm.ptr<3>, i64) -> !llvm.ptr<3>, !llvm.array<64 x f32>
  llvm.store %x, %at {alignment = 4 : i64} : f32, !llvm.ptr<3>
  llvm.return
}

llvm.func @all(%p: !llvm.ptr<1> {llvm.align = 64 : i64, llvm.noalias}, %c: i1, %n: i32)
    attributes {gpu.kernel, intel_reqd_sub_group_size = 16 : i32, reqd_work_group_size = array<i32: 16, 1, 1>} {
  %zero = llvm.mlir.zero : i32
  %one = llvm.mlir.constant(1 : i32) : i32
  %two = llvm.mlir.constant(2 : i32) : i32
  %three = llvm.mlir.constant(3 : i32) : i32
  %eight = llvm.mlir.constant(8 : i32) : i32
  %pitch = llvm.mlir.constant(64 : i32) : i32
  %shared = llvm.mlir.constant(264 : i32) : i32
  %id = llvm.call @_Z32__spirv_BuiltInLocalInvocationIdi(%zero) : (i32) -> i64
  %lane = llvm.call @_Z40__spirv_BuiltInSubgroupLocalInvocationIdv() : () -> i32
  %corner = llvm.call @_Z30intel_sub_group_block_read_ui2PU3AS1Kj(%p) : (!llvm.ptr<1>) -> vector<2xi32>
  %block = llvm.alloca %eight x i16 {alignment = 16 : i64} : (i32) -> !llvm.ptr
  llvm.call @_Z41intel_sub_group_2d_block_read_16b_8r16x1cPU3AS1viiiDv2_iPt(%p, %pitch, %eight, %pitch, %corner, %block)
    : (!llvm.ptr<1>, i32, i32, i32, vector<2xi32>, !llvm.ptr) -> ()
  %halves = llvm.load %block : !llvm.ptr -> vector<8xf16>
  %six = llvm.shufflevector %halves, %halves [0, 1, 2, 11, 4, 5] : vector<8xf16>
  %larger = llvm.intr.maximum(%six, %six) : (vector<6xf16>, vector<6xf16>) -> vector<6xf16>
  %floats = llvm.bitcast %larger : vector<6xf16> to vector<3xf32>
  %x = llvm.extractelement %floats[%n : i32] : vector<3xf32>
  llvm.cond_br %c, ^loop(%zero, %x : i32, f32), ^loop(%lane, %x : i32, f32)
^done:
  llvm.call @stash(%sum, %id) : (f32, i64) -> ()
  llvm.call @_Z22__spirv_ControlBarrieriii(%two, %two, %shared) : (i32, i32, i32) -> ()
  %old = llvm.atomicrmw fsub %p, %sum syncscope("device") monotonic : !llvm.ptr<1>, f32
  %most = llvm.atomicrmw fmax %p, %old acq_rel : !llvm.ptr<1>, f32
  %swap = llvm.cmpxchg %p, %zero, %next acq_rel monotonic : !llvm.ptr<1>, i32
  %swapped = llvm.extractvalue %swap[1] : !llvm.struct<(i32, i1)>
  %either = llvm.xor %swapped, %c : i1
  %below = llvm.icmp "ult" %either, %c : i1
  llvm.store %below, %p : i1, !llvm.ptr<1>
  %table = llvm.mlir.addressof @table : !llvm.ptr<2>
  %entry = llvm.getelementptr %table[%n] : (!llvm.ptr<2>, i32) -> !llvm.ptr<2>, i16
  %short = llvm.load %entry : !llvm.ptr<2> -> i16
  llvm.switch %short : i16, ^end [-2: ^more]
^loop(%i: i32, %y: f32):
  %e = llvm.call @_Z15__spirv_ocl_expf(%y) : (f32) -> f32
  %other = llvm.call @_Z31__spirv_SubgroupShuffleXorINTELfj(%e, %one) : (f32, i32) -> f32
  %both = llvm.fadd %e, %other {fastmathFlags = #llvm.fastmath<nnan>} : f32
  %sum = llvm.call @_Z27__spirv_GroupNonUniformFAddiif(%three, %zero, %both) : (i32, i32, f32) -> f32
  %next = llvm.add %i, %one overflow<nsw> : i32
  %again = llvm.icmp "slt" %next, %n : i32
  llvm.cond_br %again, ^loop(%next, %sum : i32, f32), ^done
^more:
  %least = llvm.intr.vector.reduce.fmin(%floats) : (vector<3xf32>) -> f32
  llvm.store %least, %p : f32, !llvm.ptr<1>
  llvm.br ^end
^end:
  llvm.return
}
