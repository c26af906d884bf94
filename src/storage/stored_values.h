#pragma once

#include "catalog/objects.h"
#include "engine/engine.h"

namespace ingot::storage {

const catalog::Column& column_with_id(const catalog::Object& table, int id);
/// The columns of a live row, all of which it keeps when it is removed.
std::vector<int> history_columns(const catalog::Object& table);
/// `value` as the column stores it. The result fails if it is too long, or is a NULL that the
/// column forbids.
sql::ExprPtr checked(const sql::ExprPtr& value, const catalog::Column& column,
                     const std::string& table, const engine::Capabilities& engine);

}  // namespace ingot::storage
