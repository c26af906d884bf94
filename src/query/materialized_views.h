#pragma once

#include "query/prepare.h"

/// A materialized view is a dynamic table whose stored rows are read only while they are current.
/// Otherwise its query is run in their place.
namespace ingot::query {

/// The value for catalog::Progress::inputs.
std::string signature_of_inputs(Transaction& transaction, const catalog::Object& view);

/// Whether the stored rows are what the view's query gives in this transaction.
bool is_current(Transaction& transaction, const catalog::Object& view);

/// Whether a table that the view reads, also through other such views, has changed since its
/// refresh.
bool has_changed_inputs(const catalog::Catalog& catalog, ObjectId view);

}  // namespace ingot::query
