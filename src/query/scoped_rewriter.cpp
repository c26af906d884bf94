#include "query/scoped_rewriter.h"

#include <algorithm>

namespace ingot::query {

sql::QueryPtr ScopedRewriter::query(const sql::QueryPtr& node) {
  const size_t outer = ctes_.size();
  sql::QueryPtr result = Rewriter::query(node);
  ctes_.resize(outer);
  return result;
}

sql::Cte ScopedRewriter::cte(sql::Cte node) {
  if (node.recursive) ctes_.push_back(node);
  node = Rewriter::cte(std::move(node));
  if (node.recursive) ctes_.pop_back();
  return ctes_.emplace_back(std::move(node));
}

bool ScopedRewriter::is_cte(const Strings& name) const {
  return name.size() == 1 && std::ranges::any_of(ctes_, [&](const sql::Cte& cte) {
           return same_name(cte.name, name[0]);
         });
}

}  // namespace ingot::query
