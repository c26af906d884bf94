#include "session/ddl/temporary.h"

#include "query/dependencies.h"
#include "query/write/write_query.h"
#include "sql/build.h"
#include "sql/parse.h"

namespace ingot::session {
namespace {

// What a definition reads each time that it is used; null for any other object.
sql::QueryPtr lasting_query(const sql::Create& create, sql::Dialect dialect) {
  if (create.body.empty() || create.routine.language != sql::Routine::Language::Sql) return nullptr;
  if (create.kind == Kind::Function)
    return create.routine.returns_table ? sql::parse_query(create.body, dialect)
                                        : sql::select({sql::parse_expr(create.body, dialect)});
  if (create.kind != Kind::View && create.kind != Kind::DynamicTable) return nullptr;
  return create.body_is_dml
             ? query::everything_read_by(query::parse_write(create.body, dialect), dialect)
             : sql::parse_query(create.body, dialect);
}

}  // namespace

catalog::SessionKey session_of(Context& context, const sql::Create& create) {
  if (create.lifetime == sql::Lifetime::Permanent) return 0;
  if (!context.state.key)
    context.state.key = context.instance.warehouse.shared<storage::SessionKeys>().issue();
  return *context.state.key;
}

Error reads_temporary(const sql::Create& create, const Object& source) {
  return invalid(fmt::format("{} would outlast the temporary {} {}, which it reads",
                             create.name.text(), to_string(source.kind), source.name),
                 "Read a lasting one, or drop the temporary one first.", create.name.offset);
}

void require_fitting_lifetime(Context& context, const sql::Create& create) {
  if (create.lifetime != sql::Lifetime::Permanent) {
    if (context.options.only_defines)
      throw unsupported("a project cannot declare temporary objects",
                        "Leave out TEMPORARY, or run the file with ingot sql.", create.name.offset);
    constexpr std::array kMayBeTemporary{Kind::Table,     Kind::View,      Kind::Sequence,
                                         Kind::Function,  Kind::Procedure, Kind::Volume,
                                         Kind::FileFormat};
    if (!contains(kMayBeTemporary, create.kind))
      throw unsupported(fmt::format("a {} cannot be temporary", to_string(create.kind)),
                        "Leave out TEMPORARY.", create.name.offset);
    return;
  }
  const sql::QueryPtr query = context.state.key ? lasting_query(create, context.dialect) : nullptr;
  if (!query) return;
  const storage::CatalogPtr catalog = context.transaction.peek();
  catalog::SearchPath path = context.state.path();
  if (const ObjectPtr home = catalog->find_parent(create.name, create.kind, path.schema))
    path.others.push_back(home->id);
  for (const auto& reference : query::references_in(query)) {
    const ObjectPtr source = catalog->find({reference.name}, reference.like, path);
    if (source && source->session != 0) throw reads_temporary(create, *source);
  }
}

}  // namespace ingot::session
