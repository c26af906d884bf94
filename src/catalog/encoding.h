#pragma once

#include "catalog/catalog.h"

namespace ingot::catalog {

/// An edit as the journal stores it. This is part of the file format.
struct Encoded {
  std::string section;
  std::string body;
};

inline constexpr const char* kStateSection = "state";

Encoded encode(const Edit& edit);
Edit decode(ObjectId id, const Encoded& entry);

}  // namespace ingot::catalog
