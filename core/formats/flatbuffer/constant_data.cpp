#include "tosavec/core/formats/flatbuffer/constant_data.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "tosavec/core/error.h"
#include "tosavec/core/numbers/representable.h"

namespace tosavec::wire {
namespace {

/// Writers pad data to a multiple of this many bytes.
constexpr int64_t kPadding = 8;

bool is_widened(DType type, Release release) { return type == DType::Bf16 && release < kRelease1; }

int64_t stored_bits(DType type, Release release) {
  return is_widened(type, release) ? 32 : info(type).bits;
}

int64_t needed_bytes(DType type, const Shape& shape, Release release) {
  const int64_t count = element_count(shape);
  return count > INT64_MAX / 64 ? INT64_MAX : (count * stored_bits(type, release) + 7) / 8;
}

uint64_t low_mask(int64_t width) { return (uint64_t{1} << width) - 1; }

int64_t sign_extended(uint64_t bits, int64_t width) {
  return static_cast<int64_t>(bits << (64 - width)) >> (64 - width);
}

bool can_stay_in(const SharedBytes& file, std::string_view bytes, DType type) {
  constexpr size_t kLeastBytes = 1 << 16;
  const auto address = reinterpret_cast<uintptr_t>(bytes.data());
  const auto start = reinterpret_cast<uintptr_t>(file.view.data());
  return bytes.size() >= kLeastBytes && address - start < file.view.size() &&
         address % info(type).bytes == 0;
}

}  // namespace

bool is_stored_as_in_memory(DType type, Release release) {
  return stored_bits(type, release) == 8 * info(type).bytes && type != DType::Bool;
}

std::string pack(const Tensor& tensor, Release release) {
  const int64_t width = stored_bits(tensor.type(), release);
  if (width == 8 * tensor.element_bytes()) return {tensor.data<char>(), tensor.byte_size()};
  check_elements_fit(tensor);
  std::string bytes((tensor.size() * width + 7) / 8, '\0');
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const uint64_t bits = tensor.bits(i) << (is_widened(tensor.type(), release) ? 16 : 0);
    if (width < 8) {
      // An element of 6 bits may reach into the next byte.
      uint64_t placed = (bits & low_mask(width)) << (i * width % 8);
      for (int64_t at = i * width / 8; placed != 0; placed >>= 8, ++at)
        bytes[at] = static_cast<char>(bytes[at] | static_cast<char>(placed));
    } else {
      std::memcpy(&bytes[i * width / 8], &bits, width / 8);
    }
  }
  return bytes;
}

bool has_surplus(std::string_view bytes, DType type, const Shape& shape, Release release) {
  return std::ssize(bytes) - needed_bytes(type, shape, release) > kPadding;
}

Tensor unpack(std::string_view bytes, DType type, const Shape& shape, Release release,
              const SharedBytes& file) {
  const int64_t width = stored_bits(type, release);
  const int64_t count = element_count(shape);
  const int64_t needed = needed_bytes(type, shape, release);
  if (std::ssize(bytes) < needed) {
    throw Error("{} takes {} bytes but its data has {}", describe(type, shape), needed,
                bytes.size());
  }
  const bool is_plain = is_stored_as_in_memory(type, release);
  if (is_plain && can_stay_in(file, bytes, type) && needed <= limits().tensor_bytes)
    return Tensor::adopt(type, shape, {file.owner, const_cast<char*>(bytes.data())});
  Tensor tensor(type, shape);
  if (is_plain) {
    if (needed > 0) std::memcpy(tensor.data(), bytes.data(), needed);
    return tensor;
  }
  for (int64_t i = 0; i < count; ++i) {
    uint64_t bits = 0;
    std::memcpy(&bits, &bytes[i * width / 8], (i * width % 8 + width + 7) / 8);
    if (type == DType::Bool) {
      tensor.set_integer(i, bits != 0 ? 1 : 0);
    } else if (type == DType::Bf16) {
      tensor.set_number(i, unpack_number(bytes.substr(i * 4, 4), DType::Fp32));
    } else if (is_float(type)) {
      tensor.set_bits(i, bits >> (i * width % 8) & low_mask(width));
    } else {
      tensor.set_integer(i, sign_extended(bits >> (i * width % 8), width));
    }
  }
  return tensor;
}

double unpack_number(std::string_view bytes, DType type) {
  type = value_type(type);
  std::string padded(bytes.substr(0, kPadding));
  padded.resize(kPadding);
  return unpack(padded, type, {}, kRelease1).number(0);
}

std::string pack_number(double value, DType type) {
  // An illegal graph may pair an integer type with any bound.
  constexpr double kWidest = 0x1p62;
  if (!is_float(type)) value = std::isnan(value) ? 0 : std::clamp(value, -kWidest, kWidest);
  if (type == DType::Bool && value != 0) value = 1;
  if (type == DType::Int4 || type == DType::Int48)
    value = static_cast<double>(sign_extended(static_cast<int64_t>(value), info(type).bits));
  return pack(Tensor::of_numbers(value_type(type), {}, {value}), kRelease1);
}

}  // namespace tosavec::wire
