#include <optional>

#include "tosavec/executor/movement/copying.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tosavec/executor/simd/chunks.cpp"
#include <hwy/foreach_target.h>

#include "tosavec/executor/simd/staging-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tosavec::HWY_NAMESPACE {
namespace {

/// Apart from Source, as GCC clears all of an empty std::optional.
struct Buffers {
  alignas(64) int64_t gathered[2 * kChunk];
  alignas(64) int32_t staged[2 * kChunk];
};

/// One input of an elementwise operator, a chunk at a time.
class Source {
 public:
  Source(const Tensor& input, const Tensor& output, Buffers& buffers, bool widens, int64_t begin,
         int64_t end)
      : input_(input), buffers_(buffers), widens_(widens) {
    if (input.size() == output.size()) return;
    // An input that is broadcast along its leading axes alone repeats as a whole.
    const auto first_kept =
        std::ranges::find_if(input.shape(), [](int64_t size) { return size != 1; });
    const bool repeats = std::equal(first_kept, input.shape().end(),
                                    output.shape().begin() + (first_kept - input.shape().begin()));
    reader_.emplace(input, output.shape(), begin);
    // A short row that repeats, such as a bias, is laid out once for all chunks.
    if (repeats && input.size() <= kChunk)
      repeated_ = next(0, std::min(kChunk + input.size(), end - begin));
  }

  /// `offset` counts from the output's first element, and `done` from this source's first chunk.
  const void* chunk(int64_t offset, int64_t done, int64_t count) {
    if (repeated_ == nullptr) return next(offset, count);
    const int64_t element_bytes = widens_ ? 4 : input_.element_bytes();
    return static_cast<const std::byte*>(repeated_) + done % input_.size() * element_bytes;
  }

 private:
  const void* next(int64_t offset, int64_t count) {
    const void* from = buffers_.gathered;
    if (reader_) {
      reader_->read(count, reinterpret_cast<std::byte*>(buffers_.gathered));
    } else {
      from = input_.data() + offset * input_.element_bytes();
    }
    return widens_ ? widen(input_.type(), from, count, buffers_.staged) : from;
  }

  const Tensor& input_;
  Buffers& buffers_;
  bool widens_;
  std::optional<BroadcastReader> reader_;
  const void* repeated_ = nullptr;
};

}  // namespace

void for_each_chunk(std::span<const Tensor> inputs, Tensor& output, Unstaged unstaged,
                    const std::function<void(const Chunk&)>& kernel) {
  const bool stages_output = !unstaged.out && needs_staging(output.type());
  const bool needs_buffers =
      stages_output || std::ranges::any_of(inputs, [&](const Tensor& input) {
        return input.size() != output.size() || (!unstaged.in && needs_staging(input.type()));
      });
  parallel_for(divide_up(output.size(), kChunk), kGrain / kChunk, [&](int64_t first, int64_t last) {
    const int64_t begin = first * kChunk;
    const int64_t end = std::min(last * kChunk, output.size());
    alignas(64) int32_t results[kChunk];
    std::array<Buffers, 3> buffers;
    std::array<std::optional<Source>, 3> sources;
    for (size_t i = 0; i < inputs.size(); ++i)
      sources[i].emplace(inputs[i], output, buffers[i], !unstaged.in, begin, end);
    for (Chunk chunk{.offset = begin}; chunk.offset < end; chunk.offset += chunk.count) {
      chunk.count = std::min(needs_buffers ? kChunk : end, end - chunk.offset);
      for (size_t i = 0; i < inputs.size(); ++i)
        chunk.in[i] = sources[i]->chunk(chunk.offset, chunk.offset - begin, chunk.count);
      chunk.out = output.data() + chunk.offset * output.element_bytes();
      if (stages_output) chunk.out = results;
      kernel(chunk);
      if (stages_output) unstage(results, chunk.count, output, chunk.offset);
    }
  });
}

}  // namespace tosavec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
