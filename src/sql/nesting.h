#pragma once

#include "base/limits.h"
#include "sql/cursor.h"

namespace ingot::sql {

/// One level of a parser's recursion that no bracket marks, such as a type within a type. It throws
/// before the stack can overflow.
class NestingLevel {
 public:
  explicit NestingLevel(const Cursor& at) {
    if (depth_ > limits::kNesting)
      throw syntax_error(limits::exceeded("this statement", limits::kNesting, "level"),
                         at.offset());
    ++depth_;
  }
  NestingLevel(const NestingLevel&) = delete;
  NestingLevel& operator=(const NestingLevel&) = delete;
  ~NestingLevel() { --depth_; }

 private:
  static inline thread_local size_t depth_ = 0;
};

}  // namespace ingot::sql
