#include "access/confinement.h"

#include "access/rights.h"
#include "sql/parse.h"

namespace ingot::access {
namespace {

void require_no_address(const sql::FileOptions& options) {
  for (const auto& option : options) {
    if (is_one_of(option.key, "URL ENDPOINT ARCHIVE_TO"))
      throw denied("name a folder or a server", option.offset);
  }
}

void require_declared_volume(const sql::FileQuery& files) {
  if (files.source.form == sql::FileSource::Form::Path)
    throw denied("read files outside the declared volumes", files.source.offset);
  require_no_address(files.options);
}

}  // namespace

void require_inside(const sql::Statement& statement, sql::Dialect dialect) {
  const auto& action = statement.action;
  if (std::holds_alternative<sql::CopyTo>(action) ||
      std::holds_alternative<sql::PutFiles>(action) || std::holds_alternative<sql::Backup>(action))
    throw denied("read or write the server's files");
  if (const auto* copy = std::get_if<sql::CopyInto>(&action)) require_declared_volume(copy->files);
  if (const auto* list = std::get_if<sql::ListFiles>(&action)) require_declared_volume(list->files);
  if (const auto* files = std::get_if<sql::FileQuery>(&action)) require_declared_volume(*files);
  if (const auto* unload = std::get_if<sql::Unload>(&action))
    require_declared_volume(unload->target);
  if (const auto* remove = std::get_if<sql::RemoveFiles>(&action))
    require_declared_volume(remove->files);
  const auto* set = std::get_if<sql::SetSettings>(&action);
  if (const sql::Setting* engine = set ? set->find("threads memory_limit") : nullptr)
    throw denied("change the engine's settings", engine->name.offset);
  const auto* create = std::get_if<sql::Create>(&action);
  // A connection is checked by its own settings.
  if (create && create->kind != sql::ObjectKind::Connection)
    require_no_address(create->file_options);
  if (create && create->kind == sql::ObjectKind::Pipe)
    require_inside(sql::parse_statement(create->body, dialect), dialect);
}

}  // namespace ingot::access
