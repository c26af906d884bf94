#pragma once

#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "files/mapping.h"

namespace ingot::files {

/// A file's content: read into memory if it is small, and memory-mapped otherwise.
class Bytes {
 public:
  explicit Bytes(std::string text) : owned_(std::move(text)), view_(owned_) {}
  /// Reads or maps the whole of an open file. The descriptor may be closed afterwards.
  explicit Bytes(int descriptor);
  Bytes(const Bytes&) = delete;
  Bytes& operator=(const Bytes&) = delete;
  ~Bytes() = default;

  std::string_view view() const { return view_; }
  /// False if a mapped file was truncated, so that part of it was read as zeros.
  bool is_intact() const { return !mapping_ || mapping_->is_intact(); }
  /// Frees the pages of a mapped range that has been read. The range stays readable.
  void release(std::string_view part) const;

 private:
  std::string owned_;
  std::string_view view_;
  std::optional<Mapping> mapping_;
};
using BytesPtr = std::shared_ptr<const Bytes>;

BytesPtr read_bytes(const std::string& path);

/// An output buffer that spills to an unlinked temporary file when it grows large.
class Spool {
 public:
  void write(std::string_view bytes);
  size_t size() const { return size_; }
  BytesPtr finish();

 private:
  void spill();

  std::string pending_;
  size_t size_ = 0;
  std::unique_ptr<FILE, int (*)(FILE*)> file_{nullptr, std::fclose};
};

/// Writes the file under a hidden name and then renames it, so that no reader sees it half written.
void write_whole(const std::string& path, std::string_view bytes);
/// The same, and waits until the file and its name are on the disk.
void write_durably(const std::string& path, std::string_view bytes);

}  // namespace ingot::files
