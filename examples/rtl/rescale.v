// TOSA's RESCALE for one element in each cycle, with a latency of two.
// -DPLANT_FAULT makes it round a tie away from zero, where TOSA rounds it up.
module rescale (
    input wire clock,
    // Held for a whole tensor.
    input wire signed [16:0] input_zp,
    input wire signed [16:0] output_zp,
    input wire double_round,
    input wire signed [32:0] least,
    input wire signed [32:0] most,
    // For each element.
    input wire signed [47:0] value,
    input wire signed [31:0] multiplier,
    input wire [5:0] shift,
    output reg [31:0] result
);
  wire signed [48:0] centred = value - input_zp;

  reg signed [80:0] product;
  reg [5:0] product_shift;
  reg negative;
  always @(posedge clock) begin
    product <= centred * multiplier;
    product_shift <= shift;
    negative <= centred < 0;
  end

`ifdef PLANT_FAULT
  wire signed [80:0] half = (81'sd1 <<< (product_shift - 1)) - (negative ? 81'sd1 : 81'sd0);
`else
  wire signed [80:0] half = 81'sd1 <<< (product_shift - 1);
`endif
  wire signed [80:0] first_half = negative ? -(81'sd1 <<< 30) : 81'sd1 <<< 30;
  wire signed [80:0] rounding = double_round && product_shift > 31 ? half + first_half : half;
  wire signed [80:0] scaled = ((product + rounding) >>> product_shift) + output_zp;

  always @(posedge clock) begin
    if (scaled < least) result <= least[31:0];
    else if (scaled > most) result <= most[31:0];
    else result <= scaled[31:0];
  end
endmodule
