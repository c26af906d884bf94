#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "base/type.h"

/// Streams rows that Ingot's own code produces, such as the cells of a CSV file, into a query.
namespace ingot::duck {

/// The table function `_feed(id)` reads the OpenFeed with that id.
inline constexpr const char* kFeed = "_feed";

/// One output chunk of a feed: room for a few thousand rows of VARCHAR, BIGINT and DATE columns.
class Batch {
 public:
  struct Column;
  Batch(std::vector<Column>& columns, size_t capacity) : columns_(columns), capacity_(capacity) {}

  bool is_full() const { return rows_ == capacity_; }
  size_t rows() const { return rows_; }

  /// Set every column of a row before calling `finish_row`. Text must be UTF-8.
  void set_null(size_t column);
  void set_number(size_t column, int64_t value);
  void set_date(size_t column, std::chrono::sys_days day);
  void copy_text(size_t column, std::string_view text);
  /// Does not copy, so `text` must live as long as the feed.
  void borrow_text(size_t column, std::string_view text);
  void finish_row() { ++rows_; }

 private:
  std::vector<Column>& columns_;
  size_t capacity_;
  size_t rows_ = 0;
};

/// A source of rows, divided into parts. It is read once, by one statement.
class Feed {
 public:
  class Part {
   public:
    virtual ~Part() = default;
    /// Adds rows until the batch is full or the part is done. An Error fails the statement.
    virtual void fill(Batch& batch) = 0;
  };

  virtual ~Feed() = default;
  virtual Fields fields() const = 0;
  /// Whether parts may be read concurrently, in any order.
  virtual bool is_parallel() const = 0;
  /// Null when there are no more parts. Called by one thread at a time.
  virtual std::unique_ptr<Part> next_part() = 0;
};

/// Registers a feed with `_feed` for the lifetime of this object.
class OpenFeed {
 public:
  explicit OpenFeed(std::shared_ptr<Feed> feed);
  OpenFeed(const OpenFeed&) = delete;
  OpenFeed& operator=(const OpenFeed&) = delete;
  ~OpenFeed();

  int64_t id() const { return id_; }

 private:
  int64_t id_;
};

}  // namespace ingot::duck
