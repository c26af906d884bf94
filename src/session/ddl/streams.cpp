#include "query/history/view_changes.h"
#include "session/ddl/creation.h"
#include "session/ddl/options.h"
#include "session/ddl/temporary.h"

namespace ingot::session {

void create_stream(Context& context, Creation& creation) {
  const sql::Create& statement = creation.statement;
  Object& stream = creation.object;
  apply_options(context, stream, statement.options, Occasion::Create);
  const auto [source, point] =
      query::relation_point(context.transaction, statement.source, context.environment());
  if (source->session != 0) throw reads_temporary(statement, *source);
  if (source->kind == Kind::Stream)
    throw invalid(source->name + " is a stream itself", "Name its table.", statement.source.offset);
  auto& details = stream.edit<catalog::StreamDetails>();
  details.source = source->id;
  details.is_table_stream = statement.is_table_stream;
  const bool starts_empty = flag_option(statement.options, "SHOW_INITIAL_ROWS") == true;
  catalog::Progress progress{.last_attempt =
                                 starts_empty ? std::nullopt : std::optional(stream.created)};
  for (const ObjectId table : source->has_rows() ? std::set{source->id}
                                                 : query::ViewChanges(context.transaction, *source,
                                                                      {}, statement.source.offset)
                                                       .tables()) {
    const catalog::TableState start =
        point ? query::state_at(context.transaction, context.catalog().get(table), *point,
                                context.environment())
              : context.transaction.committed_state(table);
    progress.frontier[table] = starts_empty ? catalog::TableState() : start;
  }
  creation.commit_name(context);
  context.transaction.edit({stream.id, progress});
}

}  // namespace ingot::session
