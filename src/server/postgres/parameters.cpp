#include "server/postgres/parameters.h"

#include "query/postgres/parameters.h"

namespace ingot::server::postgres {
namespace {

std::optional<int64_t> parameter_in(const sql::Token& token) {
  return token.kind == sql::TokenKind::Variable ? parse_integer(token.text.substr(1))
                                                : std::nullopt;
}

}  // namespace

Strings stand_ins_for(const std::vector<int>& types) {
  Strings stand_ins;
  for (const int oid : types) {
    const query::PgType* type = query::pg_type_numbered(oid);
    // A numeric has the digits of its value.
    const bool is_open = !type || type->oid == query::PgOid::Numeric;
    stand_ins.push_back(oid == 0  ? fmt::format("{}({})", query::kParameter, stand_ins.size() + 1)
                        : is_open ? "NULL"
                                  : "CAST(NULL AS " + cast_name(*type) + ")");
  }
  return stand_ins;
}

std::string with_parameters(const std::string& text, const Strings& constants,
                            sql::Dialect dialect) {
  std::string result;
  size_t copied = 0;
  for (const auto& token : sql::tokenize(text, dialect)) {
    const int64_t number = parameter_in(token).value_or(0);
    if (number < 1 || number > std::ssize(constants)) continue;
    result += text.substr(copied, token.begin - copied) + " " +
              constants[static_cast<size_t>(number - 1)] + " ";
    copied = token.end;
  }
  return result + text.substr(copied);
}

size_t count_parameters(const std::string& text, sql::Dialect dialect) {
  const sql::Tokens tokens = sql::tokenize(text, dialect);
  int64_t highest = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (i > 0 && tokens[i].is("@") && tokens[i - 1].is("FROM")) return 0;
    highest = std::max(highest, parameter_in(tokens[i]).value_or(0));
  }
  return static_cast<size_t>(std::min<int64_t>(highest, UINT16_MAX));
}

}  // namespace ingot::server::postgres
