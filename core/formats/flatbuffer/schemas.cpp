#include "tosavec/core/formats/flatbuffer/schemas.h"

#include <array>
#include <cctype>

#include "tosavec/core/error.h"
#include "tosavec/core/operators/table.h"
#include "tosavec/core/text.h"

namespace tosavec::wire {
namespace {

using Names = std::vector<std::string>;

/// Collects declarations. The order of values, fields and tables is what fixes the wire format.
class Schema {
 public:
  void enumeration(std::string_view name, const Names& values) {
    text_ += fmt::format("enum {}:uint32 {{UNKNOWN,{}}}\n", name, join(values, ","));
  }

  /// Fields are "name:type", separated by spaces.
  void table(std::string_view name, std::string_view fields) {
    text_ += fmt::format("table {} {{", name);
    for (const std::string& field : split(fields, ' ')) {
      if (!field.empty()) text_ += field + ";";
    }
    text_ += "}\n";
  }

  void one_of(std::string_view name, const Names& tables) {
    text_ += fmt::format("union {} {{{}}}\n", name, join(tables, ","));
  }

  void attribute(const std::string& name, std::string_view fields) {
    table(attributes_.emplace_back(name), fields);
  }

  std::string finish(Layout layout) {
    const auto from = [=](Layout first, const char* fields) {
      return std::string(layout >= first ? fields : "");
    };
    one_of("Attribute", attributes_);
    // No real version is the default, so that whatever we write holds its own.
    table("Version", "_major:int32=-1 _minor:int32=-1 _patch:int32=-1 _draft:bool=true");
    table("TosaTensor",
          "name:string shape:[int32] type:DType data:[ubyte](force_align:8)" +
              from(Layout::V080, " variable:bool is_unranked:bool") +
              from(Layout::V0801, " variable_name:string") +
              from(Layout::V110,
                   " offset:ulong size:ulong scale_type:DType scale_data:[ubyte](force_align:8)"
                   " block_shape:BlockShape scale_offset:ulong scale_size:ulong"));
    table("TosaOperator", "op:Op attribute:Attribute inputs:[string] outputs:[string]" +
                              from(Layout::V100, " location:OpLocation") +
                              (layout == Layout::V025 ? " quant_info:QuantInfo" : ""));
    table("TosaBasicBlock",
          "name:string operators:[TosaOperator] tensors:[TosaTensor] inputs:[string] "
          "outputs:[string]" +
              from(Layout::V100, " shapes:[TosaShape]"));
    table("TosaRegion", "name:string blocks:[TosaBasicBlock]");
    table("TosaGraph",
          std::string(layout >= Layout::V060 ? "version:Version regions:[TosaRegion]"
                                             : "version:Version blocks:[TosaBasicBlock]") +
              from(Layout::V110, " software_version:SoftwareVersion compatibility:Compatibility"));
    return text_ + "root_type TosaGraph; file_identifier \"TOSA\";\n";
  }

 private:
  std::string text_;
  Names attributes_;
};

std::string legacy_schema(Layout layout) {
  const auto when = [](bool condition, const char* text) {
    return std::string(condition ? text : "");
  };
  Schema schema;
  schema.enumeration(
      "DType",
      split("BOOL UINT8 INT4 INT8 INT16 INT32 INT48 " +
                std::string(layout <= Layout::V040 ? "FLOAT UINT16" : "FP32 UINT16 FP16 BF16") +
                when(layout >= Layout::V080, " SHAPE"),
            ' '));
  schema.enumeration("ResizeMode", {"NEAREST", "BILINEAR"});
  schema.enumeration("Op", split("ARGMAX AVG_POOL2D CONV2D CONV3D DEPTHWISE_CONV2D FULLY_CONNECTED "
                                 "MATMUL MAX_POOL2D TRANSPOSE_CONV2D "
                                 "CLAMP RESERVED SIGMOID TANH ADD ARITHMETIC_RIGHT_SHIFT "
                                 "BITWISE_AND BITWISE_OR BITWISE_XOR INTDIV "
                                 "LOGICAL_AND LOGICAL_LEFT_SHIFT LOGICAL_RIGHT_SHIFT LOGICAL_OR "
                                 "LOGICAL_XOR MAXIMUM MINIMUM MUL POW SUB "
                                 "TABLE ABS BITWISE_NOT CEIL CLZ EXP FLOOR LOG LOGICAL_NOT NEGATE "
                                 "RECIPROCAL RSQRT SELECT EQUAL GREATER "
                                 "GREATER_EQUAL REDUCE_ANY REDUCE_ALL REDUCE_MAX REDUCE_MIN "
                                 "REDUCE_PRODUCT REDUCE_SUM CONCAT PAD RESHAPE "
                                 "REVERSE SLICE TILE TRANSPOSE GATHER SCATTER RESIZE CAST RESCALE "
                                 "CONST IDENTITY CUSTOM COND_IF WHILE_LOOP" +
                                     when(layout >= Layout::V060, " FFT2D RFFT2D") +
                                     when(layout >= Layout::V080, " ERF DIM"),
                                 ' '));

  const std::string accumulator = when(layout == Layout::V050, " accum_dtype:DType");
  const std::string local_bound = when(layout >= Layout::V0801, " local_bound:bool");
  const std::string real = layout >= Layout::V060 ? "[ubyte](force_align:8)" : "float";
  const std::string zero_points =
      when(layout > Layout::V025, "input_zp:int32 weight_zp:int32") + accumulator;
  const std::pair<const char*, std::string> tables[] = {
      {"Pool", "pad:[int32] kernel:[int32] stride:[int32] input_zp:int32 output_zp:int32" +
                   when(layout >= Layout::V050, " accum_dtype:DType")},
      {"Conv", "pad:[int32] stride:[int32] dilation:[int32] " + zero_points + local_bound},
      {"TransposeConv",
       "out_pad:[int32] stride:[int32] output_shape:[int32] " + zero_points + local_bound},
      {"Pad", "padding:[int32] pad_const_int:int32 pad_const_fp:" + real},
      {"Axis", "axis:int32"},
      {"Reshape", "new_shape:[int32]"},
      {"Slice", "start:[int32] size:[int32]"},
      {"Tile", "multiples:[int32]"},
      {"Resize", "scale:[int16] offset:[int16] border:[int16] mode:ResizeMode"},
      {"Clamp", "min_int:int32 max_int:int32 min_fp:" + real + " max_fp:" + real},
      {"Rescale",
       "input_zp:int32 output_zp:int32 multiplier:[int32] shift:[int32] scale32:bool "
       "double_round:bool per_channel:bool" +
           when(layout >= Layout::V080, " input_unsigned:bool output_unsigned:bool")},
      {"Mul", "shift:int32"},
      {"ArithmeticRightShift", "round:bool"},
      {"CondIf", "then_branch:string else_branch:string"},
      {"WhileLoop", "cond_branch:string body_branch:string"},
      {"Transpose", "perms:[int32]"},
      {"Table", "table:[int16]"},
      {"MatMul", "a_zp:int32 b_zp:int32" + accumulator},
      {"FullyConnected", zero_points},
      {"Negate", "input1_zp:int32 output_zp:int32"},
  };
  for (const auto& [name, fields] : tables)
    schema.attribute(name + std::string("Attribute"), fields);
  if (layout >= Layout::V060) {
    const std::string names = layout >= Layout::V0801 ? "operator_name:string domain_name:string"
                                                      : "identifier:string config:string";
    schema.attribute("CustomAttribute", names + " implementation_attrs:[ubyte]");
    schema.attribute("FFTAttribute", "inverse:bool" + local_bound);
  }
  if (layout >= Layout::V0801) schema.attribute("RFFTAttribute", local_bound);
  if (layout == Layout::V025) {
    schema.table("UnaryQuantInfo", "input_zp:int32 output_zp:int32");
    schema.table("ConvQuantInfo", "input_zp:int32 weight_zp:int32");
    schema.table("MatMulQuantInfo", "a_zp:int32 b_zp:int32");
    schema.one_of("QuantInfo", {"UnaryQuantInfo", "ConvQuantInfo", "MatMulQuantInfo"});
  }
  return schema.finish(layout);
}

std::string table_name(std::string_view op_name) {
  static constexpr std::pair<std::string_view, std::string_view> kIrregular[] = {
      {"ARGMAX", "ArgMax"}, {"ARGMIN", "ArgMin"}, {"FFT2D", "FFT2d"},
      {"RFFT2D", "RFFT2d"}, {"MATMUL", "MatMul"}, {"INTDIV", "IntDiv"}};
  std::string name;
  for (const std::string& word : split(op_name, '_')) {
    std::string spelled = word.front() + to_lower(word.substr(1));
    for (const auto& [upper, mixed] : kIrregular) {
      if (word == upper) spelled = mixed;
    }
    name += spelled;
  }
  return name + "Attribute";
}

std::string field_type(const AttributeField& field) {
  // In the order of AttributeField::member's alternatives.
  static constexpr std::array kTypes = {
      "int32",      "[int32]",      "DType", "NanPropagationMode",
      "ResizeMode", "RoundingMode", "bool",  "[ubyte](force_align:8)",
      "string",     "BlockSize"};
  return field.name == "implementation_attrs" ? "[ubyte]" : kTypes.at(field.member.index());
}

/// The operators of a layout from 1.0 on, in the order of their codes.
std::vector<Op> wire_operators(Layout layout) {
  std::vector<Op> ops;
  for (const OperatorInfo& entry : all_operators()) {
    if (entry.releases.contain(kRelease1)) ops.push_back(entry.op);
  }
  if (layout != Layout::V110) return ops;
  for (const OperatorInfo& entry : all_operators()) {
    // Op has DIM among those of 0.80.
    if (entry.op == Op::ConcatShape) ops.push_back(Op::Dim);
    if (entry.releases.first == kDraft) ops.push_back(entry.op);
  }
  return ops;
}

std::string current_schema(Layout layout) {
  const Release release = layout == Layout::V110 ? kDraft : kRelease1;
  Schema schema;
  schema.enumeration(
      "DType",
      split(std::string("BOOL INT4 INT8 INT16 INT32 INT48 FP32 FP16 BF16 SHAPE FP8E4M3 FP8E5M2") +
                (release >= kDraft ? " FP6E2M3 FP6E3M2 FP4E2M1 FP8UE8M0 INT64 MXINT8" : ""),
            ' '));
  const auto modes = [](const auto& names) { return Names(names.begin() + 1, names.end()); };
  schema.enumeration("ResizeMode", modes(enum_names(ResizeMode{})));
  schema.enumeration("NanPropagationMode", modes(enum_names(NanMode{})));
  schema.enumeration("RoundingMode", modes(enum_names(RoundingMode{})));
  schema.enumeration("BlockSize", {"BLOCK_SIZE_1", "BLOCK_SIZE_32=32"});
  schema.enumeration("BlockShape", {"BLOCK_SHAPE_32=32"});
  Names ops;
  for (const Op op : wire_operators(layout)) {
    ops.emplace_back(info(op).name);
    std::string fields;
    for (const AttributeField& field : info(op).attributes_in(release))
      fields += fmt::format(" {}:{}", field.name, field_type(field));
    schema.attribute(attribute_table(op), fields);
  }
  if (release >= kDraft) {
    schema.table("SoftwareVersion",
                 "_major:int32=-1 _minor:int32=-1 _micro:int32=-1 _modifier:string");
    schema.table("Compatibility", "min_reader_version:SoftwareVersion features:uint64");
  }
  // An enumeration must be declared before a table uses it, and only TosaOperator uses this one.
  schema.enumeration("Op", ops);
  schema.table("OpLocation", "text:string");
  schema.table("TosaShape", "name:string rank:uint32 data:[ubyte](force_align:8)");
  return schema.finish(layout);
}

}  // namespace

std::vector<Layout> layouts_of(const Version& version) {
  using enum Layout;
  switch (version.release()) {
    // The examples of release 0.40 include a file that was not written anew for it.
    case 40: return {V040, V025};
    case 41: return {V050, V040};
    case 50: return {V050};
    case 51: return {V060, V050};
    case 60: return {V060};
    case 70: return {V070};
    case 80: return version.patch == 0 ? std::vector{V080, V0801} : std::vector{V0801};
    case 100: return {V100, V110};
    case 101: return {V110};
    default:
      throw Unsupported("TOSA {} is not supported (0.40 to 0.80, 1.0 and the 1.1 draft are)",
                        to_string(version));
  }
}

std::string schema_text(Layout layout) {
  return layout >= Layout::V100 ? current_schema(layout) : legacy_schema(layout);
}

const std::string& attribute_table(Op op) {
  static const Names names = [] {
    Names all;
    for (const OperatorInfo& entry : all_operators()) all.push_back(table_name(entry.name));
    return all;
  }();
  return names[static_cast<size_t>(op)];
}

}  // namespace tosavec::wire
