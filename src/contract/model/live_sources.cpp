#include "contract/model/live_sources.h"

#include <regex>

#include "base/ranges.h"
#include "contract/model/sources.h"
#include "ingest/sources/source.h"
#include "sql/print.h"

namespace ingot::contract {
namespace {

using SourceKind = sql::LiveSource::Kind;

/// The variable that env:NAME or ${ENV:NAME} names; empty for any other text.
std::string variable_in(const Value& value) {
  static const std::regex reference(R"(\s*(?:env:(\w+)|\$\{ENV:(\w+)\})\s*)");
  const std::string text = value.text();
  std::smatch found;
  return std::regex_match(text, found, reference) ? found.str(1) + found.str(2) : "";
}

void add_setting(sql::LiveSource& source, const std::string& key, const Value& value) {
  if (!value) return;
  const std::string variable = variable_in(value);
  if (variable.empty() && key.ends_with("PASSWORD"))
    throw invalid(fmt::format("source.options.{} would put a secret into the contract", value.key),
                  "Write env:NAME, and set that variable.");
  source.settings.push_back(variable.empty() ? sql::FileOption{key, {value.text()}}
                                             : sql::FileOption{key + "_ENV", {variable}});
}

void connect_to_postgres(sql::LiveSource& source, const Value& written) {
  const Value& url = written.need("path");
  const std::string scheme = url.text().substr(0, url.text().find_first_of("+:"));
  if (variable_in(url).empty() && !is_one_of(scheme, "postgres postgresql"))
    throw invalid("source.path is not a URL of PostgreSQL, the one database that Ingot connects to",
                  "Write postgresql://user@host/database or env:NAME. Other databases come through "
                  "Kafka, with Debezium.");
  source.settings = {{"TYPE", {"POSTGRES"}}};
  const std::string plain =
      variable_in(url).empty()
          ? scheme + url.text().substr(std::min(url.text().find(':'), url.text().size()))
          : url.text();
  add_setting(source, "URL", Value::word(plain, url.offset));
  add_setting(source, "PASSWORD", written["options"]["password"]);
}

// Event Hubs takes its connection string as the password of a fixed user.
void connect_to_kafka(sql::LiveSource& source, const Value& options) {
  source.settings = {{"TYPE", {"KAFKA"}}};
  add_setting(source, "BROKERS", options.need("brokers"));
  if (options["connection_string"]) source.settings.push_back({"USER", {"$ConnectionString"}});
  for (const auto& [key, setting] : {std::pair("security_protocol", "SECURITY_PROTOCOL"),
                                     {"sasl_mechanism", "SASL_MECHANISM"},
                                     {"sasl_username", "USER"},
                                     {"sasl_password connection_string", "PASSWORD"},
                                     {"ssl_ca_file", "SSL_CA_FILE"},
                                     {"schema_registry", "SCHEMA_REGISTRY"}})
    add_setting(source, setting, options[key]);
}

Strings source_table(const Contract& contract) {
  const Value& name = contract["source"]["options"]["table"]
                          ? contract["source"]["options"]["table"]
                          : contract["dataset"];
  if (!name)
    throw contract["source"].error("this source names no table",
                                   "Give the contract a dataset, or the source a query.");
  return split(name.text(), '.');
}

// As in LakeLogic, only the model's fields are read. If there are steps or a hook, which may need
// other columns, all are read.
std::string database_query(const Contract& contract) {
  const Value& source = contract["source"];
  const std::string query = source["query"].text();
  const std::string from =
      source["query"]
          ? "(\n" + query.substr(0, query.find_last_not_of("; \t\r\n") + 1) + "\n) AS source"
          : join(mapped(source_table(contract), sql::quote_name), ".");
  Strings names = mapped(contract.fields, std::mem_fn(&ModelField::name));
  if (names.empty() || contract["transformations"] || contract["external_logic"])
    return "SELECT * FROM " + from;
  for (const char* key :
       {"watermark_field", "cdc_op_field", "cdc_timestamp_field", "cdc_sequence_field"}) {
    if (source[key] && !find_name(names, source[key].text())) names.push_back(source[key].text());
  }
  return "SELECT " + join(mapped(names, sql::quote_name), ", ") + " FROM " + from;
}

void read_query(sql::LiveSource& source, const Contract& contract) {
  const Value& written = contract["source"];
  if (written["options"]["cdc_provider"])
    throw written["options"]["cdc_provider"].error(
        "a database source runs a query, and reads no log",
        "For PostgreSQL's changes, write type: stream, with options: {kind: postgres}.");
  source.kind = SourceKind::Query;
  source.options = {{"QUERY", {database_query(contract)}}};
  if (same_name(written["load_mode"].text(), "incremental"))
    source.options.push_back({"WATERMARK", {written.need("watermark_field").text()}});
}

void read_topic(sql::LiveSource& source, const Contract& contract) {
  const Value& options = contract["source"]["options"];
  source.kind = SourceKind::Topic;
  source.options = concatenated(
      {{"TOPIC", {(options["topic"] ? options["topic"] : contract["source"].need("path")).text()}},
       {"START", {options["starting_offsets"].choice("earliest latest")}},
       {"ENVELOPE", {options["envelope"].choice("none upsert debezium")}}},
      source_options(contract));
  if (options["group_id"]) source.options.push_back({"GROUP", {options["group_id"].text()}});
}

void read_table(sql::LiveSource& source, const Contract& contract) {
  const Strings name = source_table(contract);
  source.tables = {{name.size() > 1 ? name[name.size() - 2] : "public", name.back()}};
  if (const Value& publication = contract["source"]["options"]["publication"])
    source.options = {{"PUBLICATION", {publication.text()}}};
}

}  // namespace

bool is_live_source(const Value& source) {
  return same_name(source["type"].text(), "database") ||
         (same_name(source["type"].text(), "stream") && source["options"]["kind"]);
}

sql::LiveSource live_source_of(const Contract& contract) {
  const Value& written = contract["source"];
  const Value& options = written["options"];
  sql::LiveSource source;
  if (same_name(written["type"].text(), "database")) {
    read_query(source, contract);
  } else {
    options["kind"].choice("kafka eventhubs postgres") == "postgres" ? read_table(source, contract)
                                                                     : read_topic(source, contract);
  }
  if (options["connection"]) {
    source.connection = {{options["connection"].text()}};
    return source;
  }
  source.kind == SourceKind::Topic ? connect_to_kafka(source, options)
                                   : connect_to_postgres(source, written);
  try {
    ingest::checked_settings(source.settings, "");
  } catch (const Error& error) {
    throw invalid(error.message(),
                  "Write the address without a password. A value such as env:NAME is read from "
                  "that variable.");
  }
  return source;
}

bool reads_same_source(const Contract& contract, const sql::LiveSource& other) {
  if (!is_live_source(contract["source"])) return false;
  const auto identity = [](const sql::LiveSource& source) {
    return source.option("QUERY") + source.option("TOPIC") +
           (source.tables.empty() ? "" : source.tables[0].schema + "." + source.tables[0].name);
  };
  return identity(live_source_of(contract)) == identity(other);
}

}  // namespace ingot::contract
