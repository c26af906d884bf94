#include "exec/native/limit.h"

#include "exec/native/ordering.h"

namespace ingot::exec::native {
namespace {

// A count that is missing or NULL is no limit.
int64_t count_or(Run& run, const ExprPtr& count, int64_t otherwise) {
  if (!count) return otherwise;
  const engine::Projection value({sql::call("coalesce", {count, sql::integer(otherwise)})}, {}, {},
                                 {Type("BIGINT")});
  return value(run.connection(), {{}, 1}).column(0).numbers()[0];
}

}  // namespace

Step limit_step(Run& run, const Plan& node, const Columns& layout, const Columns& partition) {
  const plan::Limit& limit = *node.as<plan::Limit>();
  if (limit.is_percent) throw needs_statements("its LIMIT is a percentage");
  return [sorter = Sorter(run.program, partition, limit.order, layout),
          count = count_or(run, limit.count, INT64_MAX),
          skip = count_or(run, limit.skip, 0)](const RowBatch& rows, const Scope& scope) {
    const Sorted sorted = sorter(rows, scope);
    Indexes kept;
    for (uint32_t place = 0; place < sorted.rows.size(); ++place) {
      const int64_t number = place - sorted.partitions[place].start;
      if (number >= skip && number - skip < count) kept.push_back(sorted.rows[place]);
    }
    return rows.with_rows(kept);
  };
}

}  // namespace ingot::exec::native
