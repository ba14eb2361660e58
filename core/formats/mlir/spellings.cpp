#include "tosavec/core/formats/mlir/spellings.h"

#include <algorithm>
#include <map>
#include <span>

#include "tosavec/core/operators/table.h"
#include "tosavec/core/text.h"

namespace tosavec::mlir {
namespace {

constexpr std::pair<std::string_view, Role> kRoles[] = {
    {"module", Role::Module},           {"builtin.module", Role::Module},
    {"func.func", Role::Function},      {"builtin.func", Role::Function},
    {"func", Role::Function},           {"func.call", Role::Call},
    {"std.call", Role::Call},           {"call", Role::Call},
    {"func.return", Role::Return},      {"std.return", Role::Return},
    {"return", Role::Return},           {"tosa.yield", Role::Return},
    {"arith.constant", Role::Constant}, {"std.constant", Role::Constant},
    {"constant", Role::Constant},       {"tensor.cast", Role::ShapeCast},
};

constexpr std::pair<std::string_view, Op> kOlderOperations[] = {
    {"tosa.div", Op::IntDiv},
    {"tosa.int_div", Op::IntDiv},
    {"tosa.reduce_prod", Op::ReduceProduct},
    {"tosa.reluN", Op::Clamp},
    {"tosa.variable.read", Op::VariableRead},
    {"tosa.variable.write", Op::VariableWrite},
};

struct Spelling {
  std::string_view ours;
  std::string_view theirs;
};

constexpr Spelling kOlderNames[] = {
    {"values", "value"},       {"operator_name", "identifier"},
    {"domain_name", "config"}, {"shape", "new_shape"},
    {"A_zp", "a_zp"},          {"B_zp", "b_zp"},
    {"input1_zp", "input_zp"}, {"pad_const", "input_zp"},
    {"sym_name", "name"},
};
constexpr Spelling kEnumWords[] = {{"NEAREST", "NEAREST_NEIGHBOR"}};
constexpr Spelling kEnumKinds[] = {{"mode", "resize_mode"}};

std::string_view respell(std::span<const Spelling> spellings, std::string_view ours) {
  const auto found = std::ranges::find(spellings, ours, &Spelling::ours);
  return found == spellings.end() ? ours : found->theirs;
}

}  // namespace

Role role_of(std::string_view operation) {
  for (const auto& [name, role] : kRoles) {
    if (name == operation) return role;
  }
  return operation.starts_with("tosa.") ? Role::Tosa : Role::Foreign;
}

std::string operation_name(Op op) { return "tosa." + to_lower(info(op).name); }

std::optional<Op> find_operation(std::string_view name) {
  static const auto all = [] {
    std::map<std::string, Op, std::less<>> names;
    for (const OperatorInfo& entry : all_operators()) {
      names.emplace(operation_name(entry.op), entry.op);
    }
    for (const auto& [older, op] : kOlderOperations) names.emplace(older, op);
    return names;
  }();
  const auto found = all.find(name);
  return found == all.end() ? std::nullopt : std::optional(found->second);
}

std::string_view older_name(std::string_view name) { return respell(kOlderNames, name); }
std::string_view enum_word(std::string_view ours) { return respell(kEnumWords, ours); }
std::string_view enum_kind(std::string_view attribute) { return respell(kEnumKinds, attribute); }

std::string_view type_name(DType type) {
  switch (type) {
    case DType::Unknown: break;
    case DType::Bool: return "i1";
    case DType::Int4: return "i4";
    case DType::Int8: return "i8";
    case DType::Int16: return "i16";
    case DType::Int32: return "i32";
    case DType::Int48: return "i48";
    case DType::UInt8: return "ui8";
    case DType::UInt16: return "ui16";
    case DType::ShapeValue: return "index";
    case DType::Int64: return "i64";
    case DType::Fp8E4M3: return "f8E4M3FN";
    case DType::Fp8E5M2: return "f8E5M2";
    case DType::Fp16: return "f16";
    case DType::Bf16: return "bf16";
    case DType::Fp32: return "f32";
    case DType::Fp64: return "f64";
    case DType::Fp4E2M1: return "f4E2M1FN";
    case DType::Fp6E2M3: return "f6E2M3FN";
    case DType::Fp6E3M2: return "f6E3M2FN";
    case DType::Fp8E8M0: return "f8E8M0FNU";
    case DType::MxInt8: return "!tosa.mxint8";
    case DType::BlockFp8E4M3: return "!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f8E4M3FN>";
    case DType::BlockFp8E5M2: return "!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f8E5M2>";
    case DType::BlockFp6E3M2: return "!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f6E3M2FN>";
    case DType::BlockFp6E2M3: return "!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f6E2M3FN>";
    case DType::BlockFp4E2M1: return "!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f4E2M1FN>";
    case DType::BlockMxInt8: return "!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:!tosa.mxint8>";
  }
  return "";
}

}  // namespace tosavec::mlir
