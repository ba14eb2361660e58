#include "tosavec/testcase/inputs/npz.h"

#include <zip.h>

#include "tosavec/core/error.h"
#include "tosavec/core/formats/tensor_file.h"

namespace tosavec {

NpzFile::NpzFile(Path path) : path_(std::move(path)), bytes_(map_file(path_)) {
  zip_error_t error;
  zip_error_init(&error);
  zip_source_t* source =
      zip_source_buffer_create(bytes_.view.data(), bytes_.view.size(), 0, &error);
  zip_t* opened = source != nullptr ? zip_open_from_source(source, ZIP_RDONLY, &error) : nullptr;
  const std::string cause = zip_error_strerror(&error);
  zip_error_fini(&error);
  if (opened == nullptr) {
    zip_source_free(source);
    throw Error("{}: this is not a .npz file: {}", path_.string(), cause);
  }
  archive_.reset(opened, zip_discard);
  for (int64_t i = 0; i < zip_get_num_entries(opened, 0); ++i) {
    const char* stored = zip_get_name(opened, i, ZIP_FL_ENC_RAW);
    const std::string name = stored != nullptr ? stored : "";
    if (!name.ends_with(".npy")) throw Error("{}: '{}' in it is no .npy", path_.string(), name);
    names_.push_back(name.substr(0, name.rfind('.')));
  }
  if (names_.empty()) throw Error("{}: it holds no array", path_.string());
}

Tensor NpzFile::read(size_t index) const {
  constexpr uint64_t kMostHeaderBytes = 1 << 16;
  return with_place(fmt::format("{}: '{}'", path_.string(), names_[index]), [&] {
    const std::scoped_lock lock(mutex_);
    zip_stat_t state;
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> entry(
        zip_fopen_index(archive_.get(), index, 0), zip_fclose);
    if (!entry || zip_stat_index(archive_.get(), index, 0, &state) != 0)
      throw Error("{}", zip_strerror(archive_.get()));
    if (state.size > limits().tensor_bytes + kMostHeaderBytes)
      throw LimitPassed("its {} bytes are over the limit of {} (--max-tensor-bytes)", state.size,
                        limits().tensor_bytes);
    // Reading past its end has the library test the checksum.
    std::string bytes(state.size + 1, '\0');
    const int64_t count = zip_fread(entry.get(), bytes.data(), bytes.size());
    char more = 0;
    if (count < 0 || zip_fread(entry.get(), &more, 1) != 0)
      throw Error("it is damaged: {}", zip_file_strerror(entry.get()));
    return parse_npy(std::string_view(bytes).substr(0, count));
  });
}

}  // namespace tosavec
