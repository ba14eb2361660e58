!image = tensor<?x4x4x2x!quant.uniform<u8:f32, 0.5:128>>
func @main(%x: !image {tf.name = "x"}) -> tensor<?x16xi32> {
  %0 = "tosa.rescale"(%x) {double_round = true, input_zp = 128 : i32, multiplier = array<i32: 1073741824>, output_zp = 0 : i32, per_channel = false, scale32 = true, shift = [30 : i32]} : (!image) -> tensor<?x4x4x2xi8>
  %w = constant dense<[[[[1, -2]]]]> : tensor<1x1x1x2xi8>
  %b = "tosa.const"() {value = dense<"0x07000000"> : tensor<1xi32>} : () -> tensor<1xi32>
  %1 = "tosa.conv2d"(%0, %w, %b) {dilation = [1, 1], pad = [0, 0, 0, 0], quantization_info = #tosa.conv_quant<input_zp = 1, weight_zp = 0>, stride = [1, 1]} : (tensor<?x4x4x2xi8>, tensor<1x1x1x2xi8>, tensor<1xi32>) -> tensor<*xi32>
  %2 = "tosa.reshape"(%1) {new_shape = array<i64: -1, 16>} : (tensor<*xi32>) -> tensor<?x16xi32>
  %3 = "tosa.mul"(%2, %b) {shift = 1 : i8} : (tensor<?x16xi32>, tensor<1xi32>) -> tensor<?x16xi32>
  return %3 : tensor<?x16xi32>
}
