#include "duck/vectors/infallible.h"

#include "duck/vectors/internals.h"

#include <duckdb/catalog/catalog.hpp>
#include <duckdb/parser/parsed_data/create_scalar_function_info.hpp>

namespace ingot::duck {

void register_infallible(duckdb_connection connection, duckdb_scalar_function function) {
  duckdb::ClientContext& context = *unwrapped(connection).context;
  duckdb::CreateScalarFunctionInfo info(*reinterpret_cast<duckdb::ScalarFunction*>(function));
  context.RunFunctionInTransaction(
      [&] { duckdb::Catalog::GetSystemCatalog(context).CreateFunction(context, info); });
}

}  // namespace ingot::duck
