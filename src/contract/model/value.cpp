#include "contract/model/value.h"

#include <yaml-cpp/yaml.h>

#include <regex>

#include <yaml-cpp/eventhandler.h>
#include <sstream>

#include "base/limits.h"
#include "base/ranges.h"

namespace ingot::contract {
namespace {

using Kind = Value::Kind;

struct DocumentSize {
  size_t values = 0;
  size_t bytes = 0;
};

bool is_number(const std::string& text) {
  static const std::regex number(R"([-+]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?)");
  return text.size() < 64 && std::regex_match(text, number);
}

const Value& missing_value() {
  static const Value missing;
  return missing;
}

std::string subject(const Value& value) { return value.key.empty() ? "this" : value.key; }

void add_member(Value& map, Value member) {
  const auto is_taken = [&](const Value& other) {
    return std::ranges::find(map.items, other.key, &Value::key) != map.items.end();
  };
  if (member.key == "<<")
    return append(map.items, filtered(member.members(), std::not_fn(is_taken)));
  const auto earlier = std::ranges::find(map.items, member.key, &Value::key);
  if (earlier == map.items.end()) return map.items.push_back(std::move(member));
  // A key that came from a merge key (<<) is written before this map, and may be overridden.
  if (earlier->offset >= map.offset)
    throw member.error(member.key + " is given twice", "Keep one of them.");
  *earlier = std::move(member);
}

/// Notes where a document has its first value.
struct FirstValue final : YAML::EventHandler {
  std::optional<Offset> offset;

  void note(const YAML::Mark& mark) { offset = offset.value_or(mark.pos); }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t /*anchor*/,
                const std::string& /*value*/) override {
    note(mark);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/,
                       YAML::anchor_t /*anchor*/, YAML::EmitterStyle::value /*style*/) override {
    note(mark);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t /*anchor*/,
                  YAML::EmitterStyle::value /*style*/) override {
    note(mark);
  }
  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& /*mark*/, YAML::anchor_t /*anchor*/) override {}
  void OnAlias(const YAML::Mark& /*mark*/, YAML::anchor_t /*anchor*/) override {}
  void OnSequenceEnd() override {}
  void OnMapEnd() override {}
};

// After a stray comma yaml-cpp finds empty documents for ever, so its LoadAll never returns.
void require_one_document(const std::string& text) {
  constexpr int kMostDocuments = 10;
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  FirstValue first;
  for (int document = 0; parser.HandleNextDocument(first); ++document, first.offset.reset()) {
    if (document > 0 && first.offset)
      throw invalid("a file holds one contract", "Move the next one to a file of its own.",
                    first.offset.value_or(0));
    if (document == kMostDocuments)
      throw syntax_error("this is not valid YAML: it has a stray comma or bracket", 0,
                         "Look at the start of its lines.");
  }
}

// An alias may refer to its own parent, so the nodes are counted against the limits.
Value converted(const YAML::Node& node, DocumentSize& document_size, size_t depth) {
  Value value{.offset = node.Mark().pos};
  document_size.bytes += node.IsScalar() ? node.Scalar().size() : 0;
  if (++document_size.values > limits::kContractValues ||
      document_size.bytes > limits::kContractText || depth > limits::kContractNesting ||
      (node.IsMap() && node.size() > limits::kFileColumns))
    throw value.error("this contract is too large, or refers to itself",
                      "Each use of an alias counts; see docs/limits.md.");
  if (node.IsScalar())
    std::tie(value.kind, value.scalar, value.is_quoted) =
        std::tuple(Kind::Scalar, node.Scalar(), node.Tag() != "?");
  if (!node.IsSequence() && !node.IsMap()) return value;
  value.kind = node.IsMap() ? Kind::Map : Kind::List;
  for (const auto& entry : node) {
    Value item = converted(node.IsMap() ? entry.second : static_cast<const YAML::Node&>(entry),
                           document_size, depth + 1);
    if (node.IsMap())
      std::tie(item.key, item.offset) = std::tuple(
          entry.first.IsScalar() ? entry.first.Scalar() : "null", entry.first.Mark().pos);
    document_size.bytes += item.key.size();
    node.IsMap() ? add_member(value, std::move(item)) : value.items.push_back(std::move(item));
  }
  return value;
}

}  // namespace

const Value& Value::member(std::string_view name) const {
  const auto found = std::ranges::find(items, name, &Value::key);
  return is_map() && found != items.end() && *found ? *found : missing_value();
}

Value Value::map(std::vector<std::pair<std::string, Value>> members, Offset offset) {
  Value result{.kind = Kind::Map, .offset = offset};
  for (auto& [name, value] : members) {
    if (value) result.items.emplace_back(std::move(value)).key = name;
  }
  return result;
}

const Value& Value::operator[](std::string_view keys) const {
  for (const auto& name : is_map() ? split(keys, ' ') : Strings()) {
    if (const Value& found = member(name)) return found;
  }
  return missing_value();
}

const Value& Value::need(std::string_view keys) const {
  const Value& found = (*this)[keys];
  if (!found) throw error(fmt::format("{} needs the key {}", subject(*this), split(keys, ' ')[0]));
  return found;
}

std::string Value::text(const std::string& otherwise) const {
  if (kind == Kind::List || kind == Kind::Map) throw error(subject(*this) + " takes one value");
  if (unfilled) throw Error(*unfilled);
  return *this ? scalar : otherwise;
}

bool Value::flag(bool otherwise) const {
  return *this ? choice("true false") == "true" : otherwise;
}

double Value::number() const {
  if (!is_number(text()))
    throw error(fmt::format("{} takes a number, and '{}' is not one", subject(*this), scalar));
  return std::strtod(scalar.c_str(), nullptr);
}

int64_t Value::count() const {
  const int64_t value = parse_integer(text()).value_or(-1);
  if (value < 0)
    throw error(
        fmt::format("{} takes a whole number, and '{}' is not one", subject(*this), scalar));
  return value;
}

std::string Value::choice(std::string_view words) const {
  const Strings choices = split(words, ' ');
  if (is_one_of(text(choices[0]), words)) return lower(text(choices[0]));
  const std::string nearest = did_you_mean(scalar, choices);
  throw error(fmt::format("'{}' is not a value for {}", scalar, subject(*this)),
              nearest.empty() ? "Write " + join(choices, ", ") + "." : nearest);
}

std::vector<Value> Value::list() const {
  return kind == Kind::List ? items : *this ? std::vector{*this} : std::vector<Value>();
}

Strings Value::texts() const {
  return mapped(list(), [](const Value& item) { return item.text(); });
}

const std::vector<Value>& Value::members() const {
  if (*this && !is_map()) throw error(subject(*this) + " takes keys and their values");
  return items;
}

sql::ExprPtr Value::literal() const {
  if (text().empty() && !*this) return sql::null();
  if (!is_quoted && is_one_of(scalar, "true false")) return sql::boolean(same_name(scalar, "true"));
  return !is_quoted && is_number(scalar) ? sql::literal(scalar) : sql::string(scalar);
}

void Value::blame(const std::function<void()>& work) const {
  try {
    work();
  } catch (const Error& fault) {
    if (fault.offset() != kNoOffset || fault.kind() == ErrorKind::Cancelled) throw;
    throw fault.at(offset);
  }
}

Value parse_yaml(const std::string& text) {
  if (text.size() > limits::kContractBytes)
    throw invalid(limits::exceeded("this contract", limits::kContractBytes, "byte"),
                  "Keep long lists in a linked table.", 0);
  try {
    require_one_document(text);
    DocumentSize document_size;
    return converted(YAML::Load(text), document_size, 0);
  } catch (const YAML::Exception& fault) {
    throw syntax_error("this is not valid YAML: " + fault.msg, fault.mark.pos,
                       "Check the indentation, and put text with : or # in quotes.");
  }
}

std::string spelled(const Value& value) {
  return join({value.key, value.is_quoted ? "'" : "", value.scalar,
               "[" + join(mapped(value.items, spelled), ",") + "]"},
              "\1");
}

void overlay(Value& base, const Value& layer) {
  for (const auto& member : layer.members()) {
    const auto present = std::ranges::find(base.items, member.key, &Value::key);
    if (present == base.items.end()) {
      base.items.push_back(member);
    } else if (present->is_map() && member.is_map()) {
      overlay(*present, member);
    } else {
      *present = member;
    }
  }
}

}  // namespace ingot::contract
