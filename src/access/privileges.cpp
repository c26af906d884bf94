#include "access/privileges.h"

#include "access/rights.h"
#include "base/ranges.h"

namespace ingot::access {
namespace {

constexpr const char* kSchemaCreations =
    "CREATE_TABLE CREATE_DYNAMIC_TABLE CREATE_VIEW CREATE_STREAM CREATE_FUNCTION CREATE_PROCEDURE "
    "CREATE_STAGE CREATE_FILE_FORMAT CREATE_PIPE CREATE_SEQUENCE CREATE_TASK CREATE_TAG "
    "CREATE_MASKING_POLICY CREATE_ROW_ACCESS_POLICY";

std::string names_for(Kind kind) {
  switch (kind) {
    case Kind::Account:
      return "CREATE_DATABASE CREATE_ROLE CREATE_USER MANAGE_GRANTS MONITOR EXECUTE_TASK "
             "APPLY_MASKING_POLICY APPLY_ROW_ACCESS_POLICY APPLY_TAG";
    case Kind::Database: return "USAGE MONITOR CREATE_SCHEMA";
    case Kind::Schema: return std::string("USAGE MONITOR ") + kSchemaCreations;
    case Kind::Table: return "SELECT INSERT UPDATE DELETE TRUNCATE REFERENCES";
    case Kind::DynamicTable: return "SELECT OPERATE MONITOR";
    case Kind::View: return "SELECT REFERENCES";
    case Kind::Stream: return "SELECT";
    case Kind::Volume: return "USAGE READ WRITE";
    case Kind::Pipe:
    case Kind::Task: return "OPERATE MONITOR";
    case Kind::MaskingPolicy:
    case Kind::RowAccessPolicy:
    case Kind::Tag: return "APPLY";
    case Kind::User: return "MONITOR";
    case Kind::Function:
    case Kind::Procedure:
    case Kind::FileFormat:
    case Kind::Sequence:
    case Kind::Connection:
    case Kind::Role: break;
  }
  return "USAGE";
}

}  // namespace

Strings privileges_on(Kind kind) { return split(names_for(kind), ' '); }

Strings meanings_of(const std::string& written, Kind kind) {
  if (written == "ALL") return privileges_on(kind);
  if (written == "CREATE" && kind == Kind::Schema) return split(kSchemaCreations, ' ');
  if (written == "CREATE" && kind == Kind::Database) return {"CREATE_SCHEMA"};
  if (written == "CREATE_MATERIALIZED_VIEW") return meanings_of("CREATE_DYNAMIC_TABLE", kind);
  if (written == "EXECUTE_MANAGED_TASK") return meanings_of("EXECUTE_TASK", kind);
  if (written.starts_with("MONITOR_")) return meanings_of("MONITOR", kind);
  if ((written == "EXECUTE" && sql::is_routine(kind)) ||
      (written == "CONNECT" && kind == Kind::Database))
    return {"USAGE"};
  return is_one_of(written, names_for(kind)) ? Strings{written} : Strings();
}

std::string privilege_to_create(Kind kind) {
  return "CREATE_" + upper(kind == Kind::Volume ? "stage" : replace_all(to_string(kind), " ", "_"));
}

void apply_future_grants(const catalog::Catalog& catalog, Object& object) {
  if (object.session != 0 || object.is_internal_to_contract()) return;
  for (ObjectId id = object.parent; id != 0; id = catalog.get(id).parent) {
    const auto grants = filtered(catalog.get(id).access.grants, [&](const catalog::Grant& grant) {
      return grant.future == object.kind && catalog.is_live(grant.grantee);
    });
    for (catalog::Grant grant : grants) {
      grant.future.reset();
      grant.project.clear();
      if (grant.privilege == "OWNERSHIP") {
        object.access.owner = grant.grantee;
      } else if (!contains(object.access.grants, grant)) {
        object.access.grants.push_back(grant);
      }
    }
    if (!grants.empty()) return;
  }
}

}  // namespace ingot::access
