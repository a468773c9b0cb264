// Lane code with each kind of op that becomes the `llvm` dialect, whose final form `check` runs. Every result is stored.
// RUN: laneflow check %s --target pvc --trials 2
// RUN: laneflow check %s --target sm_80 --trials 2
gpu.module @kernels {
  gpu.func @integers(%x: memref<32x2xi32>, %out: memref<32x30xi32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %one = arith.constant 1 : i32
    %seven = arith.constant 7 : i32
    %i = gpu.thread_id x
    %a = memref.load %x[%i, %c0] : memref<32x2xi32>
    %b = memref.load %x[%i, %c1] : memref<32x2xi32>
    %odd = arith.ori %b, %one : i32
    %few = arith.andi %b, %seven : i32
    %divsi = arith.divsi %a, %odd : i32
    %divui = arith.divui %a, %odd : i32
    %remsi = arith.remsi %a, %odd : i32
    %remui = arith.remui %a, %odd : i32
    %ceildivsi = arith.ceildivsi %a, %odd : i32
    %ceildivui = arith.ceildivui %a, %odd : i32
    %floordivsi = arith.floordivsi %a, %odd : i32
    %addi = arith.addi %a, %b : i32
    %subi = arith.subi %a, %b : i32
    %muli = arith.muli %a, %b : i32
    %andi = arith.andi %a, %b : i32
    %ori = arith.ori %a, %b : i32
    %xori = arith.xori %a, %b : i32
    %minsi = arith.minsi %a, %b : i32
    %minui = arith.minui %a, %b : i32
    %maxsi = arith.maxsi %a, %b : i32
    %maxui = arith.maxui %a, %b : i32
    %shli = arith.shli %a, %few : i32
    %shrsi = arith.shrsi %a, %few : i32
    %shrui = arith.shrui %a, %few : i32
    %absi = math.absi %a : i32
    %ctpop = math.ctpop %a : i32
    %ctlz = math.ctlz %a : i32
    %cttz = math.cttz %a : i32
    %low, %high = arith.mulsi_extended %a, %b : i32
    %ulow, %uhigh = arith.mului_extended %a, %b : i32
    %sum, %carry = arith.addui_extended %a, %b : i32, i1
    %carried = arith.extui %carry : i1 to i32
    %wide_a = arith.extsi %a : i32 to i64
    %wide_b = arith.extsi %b : i32 to i64
    %signed:2 = arith.mulsi_extended %wide_a, %wide_b : i64
    %unsigned:2 = arith.mului_extended %wide_a, %wide_b : i64
    %wide_high = arith.trunci %signed#1 : i64 to i32
    %wide_uhigh = arith.trunci %unsigned#1 : i64 to i32
    %byte = arith.trunci %muli : i32 to i8
    %narrow = arith.extsi %byte : i8 to i32
    %all = vector.from_elements %divsi, %divui, %remsi, %remui, %ceildivsi, %ceildivui, %floordivsi, %addi, %subi, %muli, %andi, %ori, %xori, %minsi, %minui, %maxsi, %maxui, %shli, %shrsi, %shrui, %absi, %ctpop, %ctlz, %cttz, %high, %uhigh, %carried, %wide_high, %wide_uhigh, %narrow : vector<30xi32>
    vector.store %all, %out[%i, %c0] : memref<32x30xi32>, vector<30xi32>
    gpu.return
  }

  gpu.func @floats_f16(%x: memref<32x2xf16>, %wide: memref<32xf64>, %out: memref<32x24xf16>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %scale = arith.constant 9999.0 : f64
    %i = gpu.thread_id x
    %a = memref.load %x[%i, %c0] : memref<32x2xf16>
    %b = memref.load %x[%i, %c1] : memref<32x2xf16>
    %double = memref.load %wide[%i] : memref<32xf64>
    %addf = arith.addf %a, %b : f16
    %subf = arith.subf %a, %b : f16
    %mulf = arith.mulf %a, %b : f16
    %divf = arith.divf %a, %b : f16
    %remf = arith.remf %a, %b : f16
    %maximumf = arith.maximumf %a, %b : f16
    %minimumf = arith.minimumf %a, %b : f16
    %maxnumf = arith.maxnumf %a, %b : f16
    %minnumf = arith.minnumf %a, %b : f16
    %absf = math.absf %a : f16
    %ceil = math.ceil %a : f16
    %floor = math.floor %a : f16
    %round = math.round %a : f16
    %roundeven = math.roundeven %a : f16
    %trunc = math.trunc %a : f16
    %negated = arith.negf %a : f16
    %signed = math.copysign %a, %b : f16
    %fused = math.fma %a, %b, %a : f16
    %root = math.sqrt %absf : f16
    %large = arith.mulf %double, %scale : f64
    %int = arith.fptosi %large : f64 to i16
    %from_signed = arith.sitofp %int : i16 to f16
    %from_unsigned = arith.uitofp %int : i16 to f16
    %single = arith.truncf %double : f64 to f32
    %from_single = arith.truncf %single : f32 to f16
    %from_double = arith.truncf %double : f64 to f16
    %is_less = arith.cmpf olt, %a, %b : f16
    %chosen = arith.select %is_less, %mulf, %addf : f16
    %all = vector.from_elements %addf, %subf, %mulf, %divf, %remf, %maximumf, %minimumf, %maxnumf, %minnumf, %absf, %ceil, %floor, %round, %roundeven, %trunc, %negated, %signed, %fused, %root, %from_signed, %from_unsigned, %from_single, %from_double, %chosen : vector<24xf16>
    vector.store %all, %out[%i, %c0] : memref<32x24xf16>, vector<24xf16>
    gpu.return
  }

  gpu.func @floats_bf16(%x: memref<32x2xbf16>, %wide: memref<32xf64>, %out: memref<32x24xbf16>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %scale = arith.constant 9999.0 : f64
    %i = gpu.thread_id x
    %a = memref.load %x[%i, %c0] : memref<32x2xbf16>
    %b = memref.load %x[%i, %c1] : memref<32x2xbf16>
    %double = memref.load %wide[%i] : memref<32xf64>
    %addf = arith.addf %a, %b : bf16
    %subf = arith.subf %a, %b : bf16
    %mulf = arith.mulf %a, %b : bf16
    %divf = arith.divf %a, %b : bf16
    %remf = arith.remf %a, %b : bf16
    %maximumf = arith.maximumf %a, %b : bf16
    %minimumf = arith.minimumf %a, %b : bf16
    %maxnumf = arith.maxnumf %a, %b : bf16
    %minnumf = arith.minnumf %a, %b : bf16
    %absf = math.absf %a : bf16
    %ceil = math.ceil %a : bf16
    %floor = math.floor %a : bf16
    %round = math.round %a : bf16
    %roundeven = math.roundeven %a : bf16
    %trunc = math.trunc %a : bf16
    %negated = arith.negf %a : bf16
    %signed = math.copysign %a, %b : bf16
    %fused = math.fma %a, %b, %a : bf16
    %root = math.sqrt %absf : bf16
    %large = arith.mulf %double, %scale : f64
    %int = arith.fptosi %large : f64 to i16
    %from_signed = arith.sitofp %int : i16 to bf16
    %from_unsigned = arith.uitofp %int : i16 to bf16
    %single = arith.truncf %double : f64 to f32
    %from_single = arith.truncf %single : f32 to bf16
    %from_double = arith.truncf %double : f64 to bf16
    %is_less = arith.cmpf olt, %a, %b : bf16
    %chosen = arith.select %is_less, %mulf, %addf : bf16
    %all = vector.from_elements %addf, %subf, %mulf, %divf, %remf, %maximumf, %minimumf, %maxnumf, %minnumf, %absf, %ceil, %floor, %round, %roundeven, %trunc, %negated, %signed, %fused, %root, %from_signed, %from_unsigned, %from_single, %from_double, %chosen : vector<24xbf16>
    vector.store %all, %out[%i, %c0] : memref<32x24xbf16>, vector<24xbf16>
    gpu.return
  }

  gpu.func @functions(%x: memref<32xf32>, %out: memref<32x9xf32>) kernel {
    %c0 = arith.constant 0 : index
    %i = gpu.thread_id x
    %a = memref.load %x[%i] : memref<32xf32>
    %exp = math.exp %a : f32
    %log1p = math.log1p %a : f32
    %sin = math.sin %a : f32
    %cos = math.cos %a : f32
    %tanh = math.tanh %a : f32
    %erf = math.erf %a : f32
    %atan = math.atan %a : f32
    %cbrt = math.cbrt %a : f32
    %powf = math.powf %exp, %a : f32
    %all = vector.from_elements %exp, %log1p, %sin, %cos, %tanh, %erf, %atan, %cbrt, %powf : vector<9xf32>
    vector.store %all, %out[%i, %c0] : memref<32x9xf32>, vector<9xf32>
    gpu.return
  }

  gpu.func @lanes(%x: memref<64xi64>, %out: memref<64x8xi64>) kernel {
    %c0 = arith.constant 0 : index
    %three = arith.constant 3 : i32
    %size = gpu.subgroup_size : index
    %width = arith.index_cast %size : index to i32
    %i = gpu.thread_id x
    %own = memref.load %x[%i] : memref<64xi64>
    %other_xor, %has_xor = gpu.shuffle xor %own, %three, %width : i64
    %xor = arith.select %has_xor, %other_xor, %own : i64
    %other_up, %has_up = gpu.shuffle up %own, %three, %width : i64
    %up = arith.select %has_up, %other_up, %own : i64
    %other_down, %has_down = gpu.shuffle down %own, %three, %width : i64
    %down = arith.select %has_down, %other_down, %own : i64
    %other_idx, %has_idx = gpu.shuffle idx %own, %three, %width : i64
    %idx = arith.select %has_idx, %other_idx, %own : i64
    %total = gpu.subgroup_reduce add %own uniform : (i64) -> i64
    %most = gpu.subgroup_reduce maxsi %own cluster(size = 4, stride = 2) : (i64) -> i64
    %subgroup = gpu.subgroup_id : index
    %count = gpu.num_subgroups : index
    %lane = gpu.lane_id
    %digits = affine.apply affine_map<(s, n, l) -> (s * 1000 + n * 100 + l)>(%subgroup, %count, %lane)
    %parts = affine.apply affine_map<(i) -> ((i - 9) floordiv 4 * 10000 + (i - 9) ceildiv 4 * 100 + (i - 9) mod 4)>(%i)
    %ids = arith.index_cast %digits : index to i64
    %quotients = arith.index_cast %parts : index to i64
    %all = vector.from_elements %xor, %up, %down, %idx, %total, %most, %ids, %quotients : vector<8xi64>
    vector.store %all, %out[%i, %c0] : memref<64x8xi64>, vector<8xi64>
    gpu.return
  }

  gpu.func @views(%x: memref<?x?xi16, strided<[?, 1], offset: ?>>, %out: memref<32x4x2xi16>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %i = gpu.thread_id x
    %part = memref.subview %x[1, 2] [32, 8] [1, 3]
      : memref<?x?xi16, strided<[?, 1], offset: ?>> to memref<32x8xi16, strided<[?, 3], offset: ?>>
    %block = vector.load %x[%i, %c1] : memref<?x?xi16, strided<[?, 1], offset: ?>>, vector<2x4xi16>
    %column = arith.remui %i, %c3 : index
    %start = memref.load %part[%i, %column] : memref<32x8xi16, strided<[?, 3], offset: ?>>
    %changed = scf.for %step = %c0 to %column step %c1 iter_args(%so_far = %block) -> vector<2x4xi16> {
      %old = vector.extract %so_far[%step, %column] : i16 from vector<2x4xi16>
      %new = arith.addi %old, %start : i16
      %next = vector.insert %new, %so_far[%step, %step] : i16 into vector<2x4xi16>
      scf.yield %next : vector<2x4xi16>
    }
    %flipped = vector.transpose %changed, [1, 0] : vector<2x4xi16> to vector<4x2xi16>
    %words = vector.bitcast %flipped : vector<4x2xi16> to vector<4x1xi32>
    %doubled = arith.addi %words, %words : vector<4x1xi32>
    %halves = vector.bitcast %doubled : vector<4x1xi32> to vector<4x2xi16>
    vector.store %halves, %out[%i, %c0, %c0] : memref<32x4x2xi16>, vector<4x2xi16>
    gpu.return
  }
}
