#include "tosavec/harness/reduce/chunks.h"

#include <queue>

namespace tosavec {

void remove_in_chunks(int64_t count, int64_t smallest, const std::function<bool(Chunk)>& remove,
                      const std::function<bool()>& should_give_up) {
  if (count == 0 || should_give_up() || remove({0, count})) return;
  std::queue<Chunk> needed;
  needed.push({0, count});
  while (!needed.empty() && !should_give_up()) {
    const Chunk whole = needed.front();
    needed.pop();
    if (whole.size() <= smallest) continue;
    const Chunk front{whole.first, whole.first + whole.size() / 2};
    const Chunk back{front.end, whole.end};
    // If one half can go, then what made the whole needed lies in the other.
    if (remove(back)) {
      needed.push(front);
      continue;
    }
    needed.push(back);
    if (!remove(front)) needed.push(front);
  }
}

}  // namespace tosavec
