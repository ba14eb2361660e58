#include <algorithm>

#include "tosavec/core/block_scaling.h"
#include "tosavec/harness/reduce/chunks.h"
#include "tosavec/harness/reduce/steps.h"

namespace tosavec {
namespace {

constexpr int64_t kMostParts = 16;

void simplify_value(Search& search, size_t block, ValueId id) {
  const auto current = [&]() -> const Value& { return search.graph().blocks[block].values[id]; };
  if (!current().data || current().type == DType::ShapeValue) return;
  // Zero is simpler than one, and one than anything else.
  const auto set = [&](Chunk chunk, double number) {
    Tensor data = current().data.clone();
    for (int64_t i = chunk.first; i < std::min(chunk.end, data.size()); ++i) {
      if (data.bits(i) != 0) data.set_number(i, number);
    }
    share_scales(data);
    if (identical(data, current().data)) return false;
    Graph candidate = search.graph();
    candidate.blocks[block].values[id].data = data;
    return search.offer(std::move(candidate));
  };
  const int64_t size = current().data.size();
  remove_in_chunks(
      size, (size + kMostParts - 1) / kMostParts,
      [&](Chunk chunk) { return set(chunk, 0) || set(chunk, 1); },
      [&] { return search.should_give_up(); });
}

}  // namespace

void simplify_data(Search& search) {
  for (size_t block = 0; block < search.graph().blocks.size(); ++block) {
    for (ValueId id = 0; id < search.graph().blocks[block].values.size(); ++id)
      simplify_value(search, block, id);
  }
}

}  // namespace tosavec
