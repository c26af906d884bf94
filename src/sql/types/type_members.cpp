#include "sql/types/type_members.h"

#include "sql/cursor.h"

namespace ingot::sql {

Fields members_of(const Type& type) {
  Cursor in({type.name()}, Dialect::DuckDB);
  const bool has_names = in.sees("STRUCT");
  Fields members;
  if (type.is_list() || !in.accept("STRUCT|TUPLE|MAP (")) return members;
  do {
    std::string name = has_names ? in.identifier() : "col" + std::to_string(members.size() + 1);
    members.push_back({std::move(name), Type(in.until({","}).text)});
  } while (in.accept(","));
  return members;
}

}  // namespace ingot::sql
