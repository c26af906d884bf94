#pragma once

#include "catalog/catalog.h"
#include "duck/database.h"

namespace ingot::storage {

/// Makes the attached database `copy` equal to the warehouse, whose catalog is `now`. The copy was
/// begun when the catalog was `before`, and may have some later commits. No transaction may be
/// open. A table's rows follow by their version stamps, so the cost is mostly that of the changes.
void catch_up(duck::Database& database, const std::string& copy, const catalog::Catalog& before,
              const catalog::Catalog& now);

}  // namespace ingot::storage
