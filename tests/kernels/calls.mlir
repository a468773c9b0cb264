// Functions with several call sites that take tiles, descriptors and memrefs.
gpu.module @kernels {
  func.func private @fetch(%source: !xegpu.tensor_desc<16x16xf16>, %column: index) -> (vector<16x16xf16>) {
    %tile = xegpu.load_nd %source[0, %column] : !xegpu.tensor_desc<16x16xf16> -> vector<16x16xf16>
    func.return %tile : vector<16x16xf16>
  }

  func.func @relu(%x: vector<16x16xf16>) -> (vector<16x16xf16>) {
    %all0 = arith.constant dense<0.0> : vector<16x16xf16>
    %maximumf = arith.maximumf %x, %all0 : vector<16x16xf16>
    func.return %maximumf : vector<16x16xf16>
  }

  func.func private @multiply(%p: vector<16x16xf16>, %q: vector<16x16xf16>) -> (vector<16x16xf32>) {
    %relu = func.call @relu(%p) : (vector<16x16xf16>) -> (vector<16x16xf16>)
    %relu_2 = func.call @relu(%q) : (vector<16x16xf16>) -> (vector<16x16xf16>)
    %product = xegpu.dpas %relu, %relu_2 : vector<16x16xf16>, vector<16x16xf16> -> vector<16x16xf32>
    func.return %product : vector<16x16xf32>
  }

  func.func private @save(%value: vector<16x16xf32>, %to: memref<16x32xf32>, %at: index) {
    %to_desc = xegpu.create_nd_tdesc %to : memref<16x32xf32> -> !xegpu.tensor_desc<16x16xf32>
    xegpu.store_nd %value, %to_desc[0, %at] : vector<16x16xf32>, !xegpu.tensor_desc<16x16xf32>
    func.return
  }

  gpu.func @calls(%a: memref<16x32xf16>, %b: memref<16x32xf16>, %out: memref<16x32xf32>) kernel {
    %c0 = arith.constant 0 : index
    %c16 = arith.constant 16 : index
    %a_desc = xegpu.create_nd_tdesc %a : memref<16x32xf16> -> !xegpu.tensor_desc<16x16xf16>
    %b_desc = xegpu.create_nd_tdesc %b : memref<16x32xf16> -> !xegpu.tensor_desc<16x16xf16>
    %left = func.call @fetch(%a_desc, %c0) : (!xegpu.tensor_desc<16x16xf16>, index) -> (vector<16x16xf16>)
    %right = func.call @fetch(%b_desc, %c16) : (!xegpu.tensor_desc<16x16xf16>, index) -> (vector<16x16xf16>)
    %first = func.call @multiply(%left, %right) : (vector<16x16xf16>, vector<16x16xf16>) -> (vector<16x16xf32>)
    %second = func.call @multiply(%right, %left) : (vector<16x16xf16>, vector<16x16xf16>) -> (vector<16x16xf32>)
    func.call @save(%first, %out, %c0) : (vector<16x16xf32>, memref<16x32xf32>, index) -> ()
    %transpose = vector.transpose %second, [1, 0] : vector<16x16xf32> to vector<16x16xf32>
    func.call @save(%transpose, %out, %c16) : (vector<16x16xf32>, memref<16x32xf32>, index) -> ()
    gpu.return
  }
}
