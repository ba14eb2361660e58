#include "tosavec/harness/implementations/user/shared_tensors.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <utility>

#include <algorithm>
#include <system_error>

#include "tosavec/core/error.h"

namespace tosavec {

SharedTensors::SharedTensors(Path file)
    : file_(std::move(file)), descriptor_(open(file_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)) {
  if (descriptor_ < 0)
    throw Error("{}: {}", file_.string(), std::generic_category().message(errno));
}

SharedTensors::~SharedTensors() {
  if (size_ > 0) munmap(start_, size_);
  close(descriptor_);
}

void SharedTensors::make_room(const Tensors& tensors) {
  size_t bytes = 0;
  for (const Tensor& tensor : tensors) bytes += tensor.byte_size();
  if (bytes <= size_) return;
  if (size_ > 0) munmap(start_, std::exchange(size_, 0));
  // A full disk must be an error now, and not a signal later.
  const int error = posix_fallocate(descriptor_, 0, static_cast<off_t>(bytes));
  void* start = error == 0
                    ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0)
                    : MAP_FAILED;
  if (start == MAP_FAILED)
    throw Error("{}: cannot write: {}", file_.string(),
                std::generic_category().message(error != 0 ? error : errno));
  start_ = static_cast<char*>(start);
  size_ = bytes;
}

Json SharedTensors::put(const Tensors& tensors) {
  make_room(tensors);
  Json list = Json::array();
  char* at = start_;
  for (const Tensor& tensor : tensors) {
    at = std::copy_n(tensor.data<char>(), tensor.byte_size(), at);
    list.push_back(tensor ? Json{tensor.type(), tensor.shape()} : Json());
  }
  return list;
}

Tensors SharedTensors::take(const Json& list) {
  Tensors tensors;
  for (const Json& entry : list)
    tensors.push_back(entry.is_null() ? Tensor()
                                      : Tensor(entry[0].get<DType>(), entry[1].get<Shape>()));
  make_room(tensors);
  const char* at = start_;
  for (Tensor& tensor : tensors) {
    std::copy_n(at, tensor.byte_size(), tensor.data<char>());
    at += tensor.byte_size();
  }
  return tensors;
}

}  // namespace tosavec
