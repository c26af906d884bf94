#include "base/ranges.h"
#include "sql/dialects/postgres/types.h"
#include "sql/token_pass.h"

// A value of char(n) is held as text without its trailing blanks. These rules apply where Postgres
// ignores the blanks of a value beside it, or sees the padding.
namespace ingot::sql::dialects::postgres {
namespace {

bool is_padded(const Expr& node) {
  return node.kind == ExprKind::Cast && node.text.starts_with(kPaddedText);
}

bool has_padded_argument(const Expr& node) {
  return std::ranges::any_of(node.args, [](const ExprPtr& arg) { return is_padded(*arg); });
}

bool ends_in_blank(const ExprPtr& node) {
  return node->kind == ExprKind::String && node->text.ends_with(' ');
}

// A quoted constant and a varchar are read as char(n), whereas text keeps its blanks.
ExprPtr trim_peers(Site& site) {
  if (!has_padded_argument(site.original())) return nullptr;
  for (size_t i = 0; i < site.arity(); ++i) {
    const ExprPtr& peer = site.original().args[i];
    if (ends_in_blank(peer) ||
        (peer->kind == ExprKind::Cast && peer->text.starts_with(marker::kBoundedText)))
      site.replace(i, call("rtrim", {aliased(site.arg(i), ""), string(" ")}));
  }
  return nullptr;
}

void restore_padding(Site& site, size_t index) {
  const Expr& written = *site.original().args[index];
  if (!is_padded(written)) return;
  const int length = std::stoi(written.text.substr(written.text.find('(') + 1));
  if (length == 0)
    throw unsupported("the trailing blanks of a bpchar without a length are not kept",
                      "Cast to char(n) or to text.", written.offset);
  site.replace(index, cast(routine("rpad", {site.arg(index), integer(length), string(" ")}),
                           Type("VARCHAR")));
}

ExprPtr pad_subject(Site& site) {
  if (site.arity() > 0) restore_padding(site, 0);
  return nullptr;
}

ExprPtr pad_values(Site& site) {
  for (size_t i = is_call(site.original(), "concat") ? 0 : 1; i < site.arity(); ++i)
    restore_padding(site, i);
  return nullptr;
}

bool compares_with_blanks(const Expr& node) {
  const bool compares = node.kind == ExprKind::In || node.kind == ExprKind::Between ||
                        (node.kind == ExprKind::Infix &&
                         (is_one_of(node.text, kComparisons) || node.text.starts_with("IS ")));
  return compares && std::ranges::any_of(node.args, ends_in_blank) && !has_padded_argument(node);
}

// clang-format off
constexpr Rule kPaddingRules[] = {
    handled(kComparisons, kAnyArity, trim_peers),
    handled("(distinct) nullif", 2, trim_peers),
    handled("~~ !~~ ~~* !~~* like_escape ilike_escape ~^ !~^ ~^* !~^* regexp_full_match octet_length", kAnyArity, pad_subject),
    handled("concat concat_ws format", kAnyArity, pad_values),
};
// clang-format on

}  // namespace

std::span<const Rule> padding_rules() { return kPaddingRules; }

void require_known_padding(const QueryPtr& query) {
  Offset offset = kNoOffset;
  const auto is_doubtful = [&](const Expr& node) {
    if (!compares_with_blanks(node)) return false;
    offset = (*std::ranges::find_if(node.args, ends_in_blank))->offset;
    return true;
  };
  if (mentions(query, is_padded) && mentions(query, is_doubtful))
    throw unsupported(
        "this constant ends in a blank, and may be compared with a char(n), which would ignore it",
        "Leave the blank out, or cast the constant to char(n) or to text.", offset);
}

}  // namespace ingot::sql::dialects::postgres
