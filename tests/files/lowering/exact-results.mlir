// Results that a vendor's nearest instruction, or a second rounding, would get wrong. `check` holds the final
// code to the source's results, which are written here as their bits.
// RUN: for chip in pvc sm_80; do \
// RUN:   show() { laneflow check %s --target $chip --subgroups 1 --trials 0 --kernel "$1" -- zeros "${@:2}" >&2 \
// RUN:     && laneflow run %s --subgroups 1 --kernel "$1" -- zeros "${@:2}" > /dev/null \
// RUN:     && echo "$1" $(tail -c 8 out.out.npy | od -A n -t x4); }; \
// RUN:   { show quotient 82 41; show quotient 4e-45 2; show quotient 3e38 0.5; show quotient -1 0; \
// RUN:     show zeros 0.0 -0.0; show zeros -0.0 0.0; \
// RUN:     show power -1 16777217; show power -1 16777216; \
// RUN:     show from_integer 1077936129 4629700416936869889; show from_integer -1077936128 4629700416936869888; \
// RUN:     show fused 7 37 -1e-30; show integer_power -3 5; show partial 10; } | FileCheck %s || exit 1; \
// RUN: done

gpu.module @kernels {
  // The quotient, and the root of the dividend. Half of three times the least subnormal is a tie.
  // CHECK: quotient 40000000 4110e2dc
  // CHECK: quotient 00000002 1a9cc471
  // CHECK: quotient 7f800000 5f705ece
  // CHECK: quotient ff800000 {{7f|ff}}{{[c-f]}}
  gpu.func @quotient(%out: memref<2xf32>, %x: f32, %y: f32) kernel {
    %quotient = arith.divf %x, %y : f32
    %root = math.sqrt %x : f32
    func.call @keep(%out, %quotient, %root) : (memref<2xf32>, f32, f32) -> ()
    gpu.return
  }

  // CHECK-COUNT-2: zeros 00000000 80000000
  gpu.func @zeros(%out: memref<2xf32>, %x: f32, %y: f32) kernel {
    %greater = arith.maximumf %x, %y : f32
    %lesser = arith.minimumf %x, %y : f32
    func.call @keep(%out, %greater, %lesser) : (memref<2xf32>, f32, f32) -> ()
    gpu.return
  }

  // An `f32` cannot tell whether the exponent is odd. The second number is the cosine of zero.
  // CHECK: power bf800000 3f800000
  // CHECK: power 3f800000 3f800000
  gpu.func @power(%out: memref<2xf32>, %x: f32, %n: i64) kernel {
    %power = math.fpowi %x, %n : f32, i64
    %zero = arith.subf %x, %x : f32
    %sine, %cosine = math.sincos %zero : f32
    func.call @keep(%out, %power, %cosine) : (memref<2xf32>, f32, f32) -> ()
    gpu.return
  }

  // 2^30 + 2^22 and 2^62 + 2^54 lie half-way between two `bf16`s, so one more rounds up.
  // CHECK: from_integer 4e810000 5e810000
  // CHECK: from_integer ce800000 5e800000
  gpu.func @from_integer(%out: memref<2xf32>, %word: i32, %long: i64) kernel {
    %a = arith.sitofp %word : i32 to bf16
    %b = arith.uitofp %long : i64 to bf16
    %wide_a = arith.extf %a : bf16 to f32
    %wide_b = arith.extf %b : bf16 to f32
    func.call @keep(%out, %wide_a, %wide_b) : (memref<2xf32>, f32, f32) -> ()
    gpu.return
  }

  // 259 lies half-way between 258 and 260, so the least addend decides.
  // CHECK: fused 43810000
  gpu.func @fused(%out: memref<2xf32>, %a: bf16, %b: bf16, %c: bf16) kernel {
    %sum = math.fma %a, %b, %c : bf16
    %wide = arith.extf %sum : bf16 to f32
    func.call @keep(%out, %wide, %wide) : (memref<2xf32>, f32, f32) -> ()
    gpu.return
  }

  // CHECK: integer_power c3730000
  gpu.func @integer_power(%out: memref<2xf32>, %base: i32, %exponent: i32) kernel {
    %power = math.ipowi %base, %exponent : i32
    %float = arith.sitofp %power : i32 to f32
    func.call @keep(%out, %float, %float) : (memref<2xf32>, f32, f32) -> ()
    gpu.return
  }

  // Lanes 3 to 9 sum their numbers to 42, and the odd ones below 8 among them to 15.
  // CHECK: partial 0000002a 0000000f
  gpu.func @partial(%out: memref<2xi32>, %end: i32) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %start = arith.constant 3 : i32
    %thread = gpu.thread_id x
    %own = arith.index_cast %thread : index to i32
    %has_started = arith.cmpi uge, %own, %start : i32
    %goes_on = arith.cmpi ult, %own, %end : i32
    %takes_part = arith.andi %has_started, %goes_on : i1
    scf.if %takes_part {
      %all = gpu.subgroup_reduce add %own : (i32) -> i32
      %cluster = gpu.subgroup_reduce add %own cluster(size = 4, stride = 2) : (i32) -> i32
      %is_first = arith.cmpi eq, %own, %start : i32
      scf.if %is_first {
        memref.store %all, %out[%c0] : memref<2xi32>
        memref.store %cluster, %out[%c1] : memref<2xi32>
      }
    }
    gpu.return
  }

  func.func private @keep(%out: memref<2xf32>, %first: f32, %second: f32) {
    %c0 = arith.constant 0 : index
    %both = vector.from_elements %first, %second : vector<2xf32>
    vector.store %both, %out[%c0] : memref<2xf32>, vector<2xf32>
    return
  }
}
