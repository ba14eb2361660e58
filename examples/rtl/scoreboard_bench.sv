// Drives the RESCALE unit with the bench's own random stimulus, and checks each result through
// scoreboard.cpp. docs/hardware.md has the commands.
module scoreboard_bench;
  import "DPI-C" function int expect_rescale(
    input int value, input int multiplier, input int shift, input int output_zp,
    input int double_round, output int expected);

  bit clock, double_round;
  int value, multiplier, shift, output_zp, expected, checked;
  wire [31:0] result;

  rescale unit (
      .input_zp(17'sd0), .output_zp(17'(output_zp)), .least(-33'sd128), .most(33'sd127),
      .value(48'(value)), .shift(6'(shift)), .*);

  initial begin
    repeat (20000) begin
      // A power of two as the multiplier makes ties frequent.
      multiplier = $urandom_range(1) == 0 ? 1 << 30 : $urandom_range(32'h7FFFFFFF, 1 << 30);
      shift = $urandom_range(50, 31);
      value = $signed($urandom) >>> (56 - shift);
      output_zp = $urandom_range(255) - 128;
      double_round = 1'($urandom);
      repeat (4) #1 clock = !clock;
      if (expect_rescale(value, multiplier, shift, output_zp, 32'(double_round), expected) != 0) begin
        if (result != expected)
          $fatal(1, "%0d * %0d >> %0d gives %0d, not %0d", value, multiplier, shift, $signed(result), expected);
        checked++;
      end
    end
    if (checked == 0) $fatal(1, "no stimulus had a defined result");
    $display("%0d results are right", checked);
    $finish;
  end
endmodule
