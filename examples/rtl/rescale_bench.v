// Streams one tensor through the unit, from and to hex files. Plusargs give the files and the
// attributes.
module rescale_bench;
  localparam integer MostElements = 1 << 17;

  reg [47:0] values[0:MostElements-1];
  reg [31:0] multipliers[0:MostElements-1];
  reg [7:0] shifts[0:MostElements-1];
  reg [47:0] input_zps[0:0];
  reg [47:0] output_zps[0:0];

  integer elements, channels, input_bits, output_bits, input_unsigned, output_unsigned;
  integer double_round, index, results;
  reg [8*4096-1:0] file;

  reg clock = 0;
  reg signed [16:0] input_zp, output_zp;
  reg signed [32:0] least, most;
  reg signed [47:0] value;
  reg signed [31:0] multiplier;
  reg [5:0] shift;
  wire [31:0] result;

  rescale unit (.double_round(double_round != 0), .*);

  // A file holds an element's own bits only.
  function signed [47:0] extended(input [47:0] bits, input integer width, input integer is_unsigned);
    if (is_unsigned != 0) extended = bits;
    else extended = $signed(bits << (48 - width)) >>> (48 - width);
  endfunction

  task require(input integer found);
    if (found == 0) $fatal(1, "a plusarg is missing");
  endtask

  initial begin
    require($value$plusargs("elements=%d", elements));
    require($value$plusargs("channels=%d", channels));
    require($value$plusargs("input_bits=%d", input_bits));
    require($value$plusargs("output_bits=%d", output_bits));
    require($value$plusargs("input_unsigned=%d", input_unsigned));
    require($value$plusargs("output_unsigned=%d", output_unsigned));
    require($value$plusargs("double_round=%d", double_round));
    require($value$plusargs("input=%s", file));
    $readmemh(file, values, 0, elements - 1);
    require($value$plusargs("multiplier=%s", file));
    $readmemh(file, multipliers, 0, channels - 1);
    require($value$plusargs("shift=%s", file));
    $readmemh(file, shifts, 0, channels - 1);
    require($value$plusargs("input_zp=%s", file));
    $readmemh(file, input_zps);
    require($value$plusargs("output_zp=%s", file));
    $readmemh(file, output_zps);
    require($value$plusargs("output=%s", file));
    results = $fopen(file, "w");

    input_zp = extended(input_zps[0], input_bits, input_unsigned);
    output_zp = extended(output_zps[0], output_bits, output_unsigned);
    least = output_unsigned != 0 ? 33'sd0 : -(33'sd1 <<< (output_bits - 1));
    most = least + (33'sd1 <<< output_bits) - 1;
    // One more cycle than there are elements empties the pipeline.
    for (index = 0; index <= elements; index = index + 1) begin
      value = extended(values[index%elements], input_bits, input_unsigned);
      multiplier = multipliers[index%channels];
      shift = shifts[index%channels][5:0];
      #1 clock = 1;
      #1 clock = 0;
      if (index > 0) $fdisplay(results, "%h", result & (32'hFFFFFFFF >> (32 - output_bits)));
    end
    $fclose(results);
    $finish;
  end
endmodule
