#include "sql/types/typer.h"

#include "sql/build.h"

namespace ingot::sql {

ExprPtr type_probe(int id, const Exprs& values) {
  Exprs args{integer(id)};
  for (const auto& value : values) args.push_back(call("typeof", {aliased(value, "")}));
  return call(duck::kTypeProbe, args);
}

ExprPtr failure(ExprPtr message) { return call(duck::kFail, {std::move(message)}); }

}  // namespace ingot::sql
