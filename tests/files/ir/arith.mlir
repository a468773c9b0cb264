// Each op means the same to mlir-opt in the custom and the generic form.
// RUN: mlir-opt %s > %t
// RUN: laneflow opt %s | mlir-opt | diff - %t
// RUN: mlir-opt --mlir-print-op-generic %s | laneflow opt | mlir-opt | diff - %t
// RUN: laneflow opt --mlir-print-op-generic %s | mlir-opt | diff - %t

func.func @integers(%i: i32, %v: vector<2xi8>, %t: tensor<?xindex>) {
  arith.addi %i, %i overflow<nuw, nsw> : i32
  arith.subi %i, %i overflow<nuw, nsw> : i32
  arith.muli %v, %v overflow<nuw> : vector<2xi8>
  arith.shli %v, %v overflow<nuw> : vector<2xi8>
  arith.divsi %i, %i exact : i32
  arith.divui %i, %i exact : i32
  arith.shrsi %i, %i exact : i32
  arith.shrui %i, %i exact : i32
  arith.remsi %t, %t : tensor<?xindex>
  arith.remui %t, %t : tensor<?xindex>
  arith.ceildivsi %t, %t : tensor<?xindex>
  arith.ceildivui %t, %t : tensor<?xindex>
  arith.floordivsi %t, %t : tensor<?xindex>
  arith.andi %t, %t : tensor<?xindex>
  arith.ori %t, %t : tensor<?xindex>
  arith.xori %t, %t : tensor<?xindex>
  arith.maxsi %i, %i : i32
  arith.maxui %i, %i : i32
  arith.minsi %i, %i : i32
  arith.minui %i, %i : i32
  arith.mulsi_extended %i, %i : i32
  arith.mului_extended %i, %i : i32
  arith.addui_extended %v, %v : vector<2xi8>, vector<2xi1>
  %bit = arith.cmpi "uge", %i, %i : i32
  %bits = arith.cmpi slt, %v, %v : vector<2xi8>
  arith.select %bit, %t, %t : tensor<?xindex>
  arith.select %bits, %v, %v : vector<2xi1>, vector<2xi8>
  return
}

func.func @floats(%f: f32) {
  arith.addf %f, %f fastmath<fast> : f32
  arith.subf %f, %f fastmath<fast> : f32
  arith.mulf %f, %f fastmath<fast> : f32
  arith.divf %f, %f fastmath<fast> : f32
  arith.remf %f, %f fastmath<fast> : f32
  arith.maximumf %f, %f : f32
  arith.minimumf %f, %f : f32
  arith.maxnumf %f, %f : f32
  arith.minnumf %f, %f : f32
  arith.negf %f {fastmath = #arith.fastmath<nsz>} : f32
  arith.cmpf uno, %f, %f fastmath<ninf> : f32
  return
}

func.func @casts(%i: i32, %f: f32, %m: memref<2xi32>, %small: f4E2M1FN, %scale: f8E8M0FNU) {
  arith.extsi %i : i32 to i64
  arith.extui %i : i32 to i64
  arith.trunci %i overflow<nsw> : i32 to i1
  arith.index_cast %m : memref<2xi32> to memref<2xindex>
  arith.index_castui %i : i32 to index
  arith.sitofp %i : i32 to f32
  arith.uitofp %i : i32 to f32
  arith.bitcast %i : i32 to f32
  arith.fptosi %f : f32 to i8
  arith.fptoui %f : f32 to i8
  arith.extf %f : f32 to f64
  arith.extf %f fastmath<none> : f32 to f64
  arith.truncf %f toward_zero fastmath<none> : f32 to bf16
  arith.scaling_extf %small, %scale : f4E2M1FN, f8E8M0FNU to f32
  arith.scaling_truncf %f, %scale upward : f32, f8E8M0FNU to f4E2M1FN
  builtin.unrealized_conversion_cast %i, %f : i32, f32 to tuple<i32, f32>
  return
}

func.func @constants() {
  arith.constant -340282366920938463463374607431768211456 : i129
  arith.constant 0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF : i136
  arith.constant dense<[1.0, 2.0]> : memref<2xf32>
  arith.constant dense<"0x05"> : vector<3xi1>
  arith.constant dense<> : tensor<2x0xf32>
  arith.constant 0.1 : f128
  // These are halfway between two numbers once they are rounded to an f64.
  arith.constant 1.00048828125000000000001 : f16
  arith.constant 1.00000005960464477539062500001 : f32
  return
}

func.func @index(%n: index) {
  index.add %n, %n
  index.sub %n, %n
  index.mul %n, %n
  index.divs %n, %n
  index.divu %n, %n
  index.ceildivs %n, %n
  index.floordivs %n, %n
  index.rems %n, %n
  index.remu %n, %n
  index.maxs %n, %n
  index.maxu %n, %n
  index.mins %n, %n
  index.minu %n, %n
  index.shl %n, %n
  index.shrs %n, %n
  index.shru %n, %n
  index.and %n, %n
  index.or %n, %n
  index.xor %n, %n
  index.castu %n : index to ui8
  return
}

func.func @math(%f: f32, %i: i32) {
  math.absf %f : f32
  math.acos %f : f32
  math.acosh %f : f32
  math.asin %f : f32
  math.asinh %f : f32
  math.atan %f : f32
  math.atanh %f : f32
  math.cbrt %f : f32
  math.ceil %f : f32
  math.cos %f : f32
  math.cosh %f : f32
  math.erf %f : f32
  math.erfc %f : f32
  math.exp2 %f : f32
  math.expm1 %f : f32
  math.floor %f : f32
  math.log %f : f32
  math.log10 %f : f32
  math.log1p %f : f32
  math.log2 %f : f32
  math.round %f : f32
  math.roundeven %f : f32
  math.rsqrt %f : f32
  math.sin %f : f32
  math.sinh %f : f32
  math.sqrt %f : f32
  math.tan %f : f32
  math.tanh %f : f32
  math.trunc %f : f32
  math.isfinite %f : f32
  math.isinf %f : f32
  math.isnormal %f : f32
  math.copysign %f, %f : f32
  math.powf %f, %f : f32
  math.absi %i : i32
  math.cttz %i : i32
  math.ctpop %i : i32
  return
}
