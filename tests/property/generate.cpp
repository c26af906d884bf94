#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <random>

#include "base/ranges.h"
#include "property/case.h"
#include "property/operators.h"

namespace ingot::testing::property {
namespace {

/// A type, and the few values that it takes: few, so that they repeat and match.
struct Domain {
  std::string_view type;
  std::string_view values;
};

constexpr Domain kKeys[] = {{"INTEGER", "{1;2;3}"},
                            {"BIGINT", "{1;2;3;9000000000}"},
                            {"VARCHAR", "{'';'p';'q'}"},
                            {"DATE", "{'2026-01-01';'2026-01-02';'1999-12-31'}"},
                            {"DECIMAL(6,2)", "{0.10;0.1;2;3}"},
                            {"DOUBLE", "{0.5;'NaN';'inf'}"},
                            {"DOUBLE", "{0;'-0.0';'NaN'}"}};
// New York's clocks go forward on March 8, and back on November 1.
constexpr Domain kTimeKeys[] = {
    {"DATE", "{'2026-03-08';'2026-03-09';'2026-11-01'}"},
    {"TIMESTAMP", "{'2026-03-08';'2026-03-08 02:30';'2026-03-08 03:30';'2026-11-01 01:30'}"},
    {"TIMESTAMPTZ",
     "{'2026-03-08';'2026-03-08 00:00:00+00';'2026-03-08 07:30:00+00';'2026-11-01 05:30:00+00';"
     "'2026-11-01 06:30:00+00'}"}};
// A cast to a float makes two of these integers equal.
constexpr Domain kNumberKeys[] = {{"INTEGER", "{0;1;16777216;16777217}"},
                                  {"BIGINT", "{0;1;9007199254740992;9007199254740993}"},
                                  {"DECIMAL(20,2)", "{0;0.5;1;16777217}"},
                                  {"FLOAT", "{'-0.0';0.5;1;16777216}"},
                                  {"DOUBLE", "{0;'-0.0';1;9007199254740992;'NaN'}"}};
constexpr Domain kValues[] = {{"INTEGER", "{-1;0;1;2;3}"},
                              {"BIGINT", "{-1;0;1;2}"},
                              {"DECIMAL(12,2)", "{-1;0;0.25;1;2}"},
                              {"DOUBLE", "{-1;0.5;1;2}"},
                              {"DOUBLE", "{-1;0;'-0.0';1;2;1;2;'NaN'}"}};
constexpr std::string_view kZones = "{UTC;America/New_York;America/New_York;Asia/Kathmandu}";

constexpr int kRounds = 4;

class Generator {
 public:
  explicit Generator(uint64_t seed)
      : random_(seed), keys_(choose_keys()), value_(kValues[below(std::size(kValues))]) {}

  Case generate() {
    Case test{.reduces_scans = below(2) == 0};
    if (below(8) == 0) test.batch_values = 100;
    if (below(4) == 0) test.index_memory = below(2) * 1000;
    const std::string_view executors =
        std::array{"native", "native", "sql", "{native;sql;auto}"}.at(below(4));
    test.time_zone = expand(kZones);
    const bool reopens = below(8) == 0;
    for (size_t count = 1 + below(3); tables_.size() < count;) add_table(test);
    readable_ = tables_;
    for (size_t count = below(2) == 0 ? 1 : 2 + below(3); test.definitions.size() < count;) {
      test.definitions.push_back(
          {"d" + std::to_string(test.definitions.size()), relation(1 + below(count == 1 ? 3 : 2))});
      // Added twice, so that chains and diamonds are common.
      readable_.insert(readable_.end(), 2, test.definitions.back().name);
    }
    for (int round = 0; round < kRounds; ++round) {
      for (const auto& table : tables_) {
        for (size_t changes = below(3); changes > 0; --changes) test.steps.push_back(change(table));
      }
      if (reopens) test.steps.push_back({std::string(below(2) == 0 ? kReopen : "CHECKPOINT")});
      if (below(16) == 0)
        test.steps.push_back(
            {"ALTER TABLE t0 ADD COLUMN extra" + std::to_string(round) + " INTEGER"});
      test.steps.push_back({std::string(kSetExecutor) + expand(executors)});
      const bool is_last = round == kRounds - 1;
      if (is_last || below(5) > 0)
        test.steps.push_back(
            {.refreshed = !is_last && below(4) == 0
                              ? test.definitions[below(test.definitions.size())].name
                              : ""});
    }
    return test;
  }

 private:
  size_t below(size_t bound) { return random_() % bound; }

  // With several types of key, tables and constants meet through implicit casts.
  std::span<const Domain> choose_keys() {
    const size_t way = below(4);
    if (way == 0) return kTimeKeys;
    if (way == 1) return kNumberKeys;
    return std::span(kKeys).subspan(below(std::size(kKeys)), 1);
  }

  const Domain& any_key() { return keys_[below(keys_.size())]; }

  void add_table(Case& test) {
    const Domain& key = any_key();
    Strings columns{"k " + std::string(key.type), "v " + std::string(value_.type), "s VARCHAR"};
    if (below(2) == 0) columns.emplace_back("other INTEGER");
    std::rotate(columns.begin(), columns.begin() + static_cast<int>(below(columns.size())),
                columns.end());
    tables_.push_back("t" + std::to_string(tables_.size()));
    table_keys_[tables_.back()] = key;
    test.tables.push_back("CREATE TABLE " + tables_.back() + " (" + join(columns, ", ") + ")");
    if (below(6) > 0) test.loads.push_back(insert(tables_.back(), 2 + below(6)));
  }

  // Sometimes casts a base table's key to text, which exposes the sign of a zero and the time zone.
  Relation leaf() {
    const std::string& name = readable_[below(readable_.size())];
    if (!contains(tables_, name) || below(10) > 0) return {name};
    return {"SELECT k, v, k::VARCHAR AS s FROM <0> x", {{name}}};
  }

  Relation relation(size_t depth) {
    if (depth == 0) return leaf();
    const bool multiplies = joins_left_ > 0 && below(3) == 0;
    joins_left_ -= multiplies ? 1 : 0;
    const auto choices = multiplies ? joins() : operators();
    Relation result{expand(choices[below(choices.size())])};
    for (size_t index = 0; result.text.find("<" + std::to_string(index) + ">") != std::string::npos;
         ++index) {
      result.inputs.push_back(relation(index == 0 ? depth - 1 : below(depth)));
    }
    return result;
  }

  Step insert(const std::string& table, size_t count) {
    written_key_ = table_keys_.at(table);
    Step step{"INSERT INTO " + table + " (k, v, s) VALUES "};
    while (step.rows.size() < count) {
      const bool repeats = !step.rows.empty() && below(5) == 0;
      step.rows.push_back(
          repeats
              ? step.rows.back()
              : expand("({$OWN;$OWN;$OWN;$OWN;NULL}, {$V;$V;$V;$V;NULL}, {'a';'a';'b';'c';NULL})"));
    }
    return step;
  }

  Step change(const std::string& table) {
    const std::string where =
        "WHERE {s IN ('a', 'c');v = 1 AND s = 'a';v = 2 AND k IS NOT NULL;k = $K;k >= $K;v = $V;s "
        "= 'a';s = 'b';k IS NULL;v IS NULL;v > 1;k = $K AND s <> "
        "'c'}";
    written_key_ = table_keys_.at(table);
    const size_t kind = below(20);
    if (kind < 9) return insert(table, 1 + below(4));
    if (kind < 14) return {"DELETE FROM " + table + " " + expand(where)};
    if (kind < 19)
      return {"UPDATE " + table +
              expand(" SET {k = $OWN;v = $V;v = v + 1;s = 'b';k = NULL;v = NULL;s = s;k = $OWN, s "
                     "= 'a'} " +
                     where)};
    return {"TRUNCATE " + table};
  }

  std::string named(std::string_view name) {
    if (name == "VT") return std::string(value_.type);
    if (name == "K") return value_of(any_key());
    if (name == "OWN") return value_of(written_key_);
    return name == "V" ? value_of(value_) : expand(fragment(name));
  }

  std::string value_of(const Domain& domain) {
    return "(" + expand(domain.values) + ")::" + std::string(domain.type);
  }

  // Consumes `{a;b}` from the front of `text`, and returns one choice at random.
  std::string_view choice(std::string_view& text) {
    std::vector<std::string_view> choices;
    size_t start = 1;
    for (size_t at = 0, depth = 0; choices.empty() || depth > 0; ++at) {
      depth += text[at] == '{' ? 1 : 0;
      if (depth == 1 && (text[at] == ';' || text[at] == '}')) {
        choices.push_back(text.substr(start, at - start));
        start = at + 1;
      }
      depth -= text[at] == '}' ? 1 : 0;
    }
    text.remove_prefix(start);
    return choices[below(choices.size())];
  }

  std::string expand(std::string_view text) {
    std::string result;
    while (!text.empty()) {
      if (text[0] == '{') {
        result += expand(choice(text));
        continue;
      }
      const size_t length =
          text[0] == '$'
              ? std::min(text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ", 1), text.size())
              : 1;
      result += text[0] == '$' ? named(text.substr(1, length - 1)) : std::string(1, text[0]);
      text.remove_prefix(length);
    }
    return result;
  }

  std::mt19937_64 random_;
  std::span<const Domain> keys_;
  Domain value_;
  std::map<std::string, Domain> table_keys_;
  /// The key domain of the table that is being written.
  Domain written_key_;
  Strings tables_;
  Strings readable_;
  int joins_left_ = 3;
};

}  // namespace

Case generate(uint64_t seed) { return Generator(seed).generate(); }

}  // namespace ingot::testing::property
