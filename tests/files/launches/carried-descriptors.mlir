// RUN: laneflow check %s --target pvc random:12x21 random:11x32 3
// RUN: laneflow check %s --target sm_80 random:12x21 random:11x32 3

// Descriptors that loops hand on.
!tile = !xegpu.tensor_desc<8x16xf32>
!shared = !xegpu.tensor_desc<8x16xf32, #xegpu.block_tdesc_attr<memory_space = slm>>
!any = memref<?x?xf32>
gpu.module @m {
  gpu.func @swapped_by_a_branch(%a: !any, %b: !any, %steps: index) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %first = xegpu.create_nd_tdesc %a : !any -> !tile
    %second = xegpu.create_nd_tdesc %b : !any -> !tile
    cf.br ^step(%c0, %first, %second : index, !tile, !tile)
  ^step(%i: index, %from: !tile, %to: !tile):
    %tile = xegpu.load_nd %from[%i, 9] : !tile -> vector<8x16xf32>
    xegpu.store_nd %tile, %to[0, %i] : vector<8x16xf32>, !tile
    %next = arith.addi %i, %c1 : index
    %goes_on = arith.cmpi slt, %next, %steps : index
    cf.cond_br %goes_on, ^step(%next, %to, %from : index, !tile, !tile), ^end
  ^end:
    gpu.return
  }

  gpu.func @moved_by_a_branch(%a: memref<12x21xf32>, %b: !any, %steps: index) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %start = xegpu.create_nd_tdesc %a[0, 5] : memref<12x21xf32> -> !tile
    %to = xegpu.create_nd_tdesc %b : !any -> !tile
    cf.br ^step(%c0, %start : index, !tile)
  ^step(%i: index, %from: !tile):
    %tile = xegpu.load_nd %from : !tile -> vector<8x16xf32>
    xegpu.store_nd %tile, %to[%i, 0] : vector<8x16xf32>, !tile
    %moved = xegpu.update_nd_offset %from, [%c1, %c1] : !tile
    %next = arith.addi %i, %c1 : index
    %goes_on = arith.cmpi slt, %next, %steps : index
    cf.cond_br %goes_on, ^step(%next, %moved : index, !tile), ^end
  ^end:
    gpu.return
  }

  gpu.func @poison_at_first(%a: !any, %b: !any, %steps: index) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %none = ub.poison : !tile
    %last = scf.for %i = %c0 to %steps step %c1 iter_args(%unused = %none) -> !tile {
      %made = xegpu.create_nd_tdesc %a : !any -> !tile
      scf.yield %made : !tile
    }
    %ran = arith.cmpi sgt, %steps, %c0 : index
    scf.if %ran {
      %to = xegpu.create_nd_tdesc %b : !any -> !tile
      %tile = xegpu.load_nd %last[6, 9] : !tile -> vector<8x16xf32>
      xegpu.store_nd %tile, %to[0, 0] : vector<8x16xf32>, !tile
    }
    gpu.return
  }

  gpu.func @two_private_buffers(%a: !any, %b: !any, %steps: index) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %in = xegpu.create_nd_tdesc %a : !any -> !tile
    %out = xegpu.create_nd_tdesc %b : !any -> !tile
    %ping = memref.alloca() : memref<8x16xf32>
    %pong = memref.alloca() : memref<7x13xf32>
    %first = xegpu.create_nd_tdesc %ping : memref<8x16xf32> -> !tile
    %second = xegpu.create_nd_tdesc %pong : memref<7x13xf32> -> !tile
    %start = xegpu.load_nd %in[0, 0] : !tile -> vector<8x16xf32>
    xegpu.store_nd %start, %first[0, 0] : vector<8x16xf32>, !tile
    %last:2 = scf.for %i = %c0 to %steps step %c1 iter_args(%from = %first, %to = %second) -> (!tile, !tile) {
      %tile = xegpu.load_nd %from[1, 2] : !tile -> vector<8x16xf32>
      xegpu.store_nd %tile, %to[0, 0] : vector<8x16xf32>, !tile
      scf.yield %to, %from : !tile, !tile
    }
    %end = xegpu.load_nd %last#0[0, 0] : !tile -> vector<8x16xf32>
    xegpu.store_nd %end, %out[0, 0] : vector<8x16xf32>, !tile
    gpu.return
  }

  gpu.func @two_shared_buffers(%a: !any, %b: !any, %steps: index)
      workgroup(%ping: memref<8x16xf32, 3>, %pong: memref<9x20xf32, #gpu.address_space<workgroup>>) kernel
      attributes {known_block_size = array<i32: 16, 1, 1>} {
    %c2 = arith.constant 2 : index
    %in = xegpu.create_nd_tdesc %a : !any -> !tile
    %out = xegpu.create_nd_tdesc %b : !any -> !tile
    %first = xegpu.create_nd_tdesc %ping : memref<8x16xf32, 3> -> !shared
    %second = xegpu.create_nd_tdesc %pong : memref<9x20xf32, #gpu.address_space<workgroup>> -> !shared
    %start = xegpu.load_nd %in[0, 0] : !tile -> vector<8x16xf32>
    xegpu.store_nd %start, %first[0, 0] : vector<8x16xf32>, !shared
    xegpu.store_nd %start, %second[1, 4] : vector<8x16xf32>, !shared
    %is_short = arith.cmpi slt, %steps, %c2 : index
    %chosen = arith.select %is_short, %first, %second : !shared
    %end = xegpu.load_nd %chosen[3, 7] : !shared -> vector<8x16xf32>
    xegpu.store_nd %end, %out[0, 0] : vector<8x16xf32>, !tile
    gpu.return
  }
}
