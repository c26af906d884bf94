#include "base/ranges.h"
#include "sql/statements/parser.h"

// The members of StatementParser for policies and tags.

namespace ingot::sql {

using AttachmentVerb = Attachment::Verb;

std::vector<Attachment> Create::all_attachments() const {
  std::vector<Attachment> all = attachments;
  for (const ColumnDefinition& column : columns) append(all, column.attachments);
  return all;
}

void StatementParser::policy_body(Create& create) {
  in_.expect("AS");
  routine_parameters(create);
  create.name.signature.clear();
  in_.expect("RETURNS");
  create.returns = read_type(in_);
  in_.expect("- >");
  create.body = in_.required("an expression", {"COMMENT|EXEMPT_OTHER_POLICIES =", ";"});
  create.options =
      filtered(options(), [](const Option& option) { return option.key == "COMMENT"; });
}

Option StatementParser::allowed_values(std::string key) {
  const Offset offset = in_.offset();
  const size_t start = in_.position();
  do {
    in_.string();
  } while (in_.accept(","));
  return {std::move(key), in_.since(start), offset};
}

Attachment StatementParser::policy_attachment(AttachmentVerb verb) {
  Attachment policy{in_.sees("MASKING") ? ObjectKind::MaskingPolicy : ObjectKind::RowAccessPolicy};
  if (!in_.accept("MASKING POLICY")) in_.expect("ROW ACCESS POLICY");
  if (verb != AttachmentVerb::Remove || in_.peek().is_name()) policy.name = in_.name();
  if (in_.accept("ON|USING")) policy.arguments = in_.identifier_list();
  policy.verb = in_.accept("FORCE") ? AttachmentVerb::Replace : verb;
  return policy;
}

void StatementParser::tag_attachments(AttachmentVerb verb, std::vector<Attachment>& into) {
  // A comma may also begin the next column's clause.
  const auto sees_next_tag = [&] {
    return in_.sees(",") && !in_.peek(1).is("COLUMN") && !in_.peek(2).is("SET UNSET");
  };
  do {
    Attachment& tag = into.emplace_back(Attachment{ObjectKind::Tag, in_.name()});
    tag.verb = verb;
    if (verb == AttachmentVerb::Remove) continue;
    in_.expect("=");
    tag.value = in_.value();
  } while (sees_next_tag() && in_.accept(","));
}

// The clauses of a CREATE, which collect in `attachments_`.
bool StatementParser::governance_option() {
  const size_t start = in_.position();
  if (in_.accept("COPY GRANTS")) return copies_grants_ = true;
  if (in_.accept("COPY TAGS") || in_.accept("REQUIRE USER")) return true;
  in_.accept("WITH");
  if (in_.sees("MASKING POLICY") || in_.sees("ROW ACCESS POLICY")) {
    attachments_.push_back(policy_attachment(AttachmentVerb::Replace));
  } else if (in_.accept("TAG (")) {
    tag_attachments(AttachmentVerb::Replace, attachments_);
    in_.expect(")");
  } else if (in_.accept("MANAGED ACCESS")) {
    diagnostic(Diagnostic::Level::Warning,
               "MANAGED ACCESS is not enforced: an object's owner can grant it");
  } else if (in_.accept("EXECUTE AS USER") || in_.accept("PROJECTION|AGGREGATION POLICY") ||
             in_.accept("STORAGE LIFECYCLE POLICY")) {
    diagnostic(Diagnostic::Level::Warning,
               "only masking and row access policies are kept, so this clause is not enforced");
    in_.name();
    if (in_.accept("ON|USING")) in_.parenthesized();
  } else {
    in_.rewind(start);
    return false;
  }
  return true;
}

bool StatementParser::attachment_change(std::vector<Attachment>& into) {
  const size_t start = in_.position();
  const size_t first = into.size();
  std::string column;
  const bool says_column = in_.accept("ALTER|MODIFY");
  if (in_.accept("COLUMN") || says_column || (first > 0 && in_.peek(1).is("SET UNSET")))
    column = in_.peek().is_name() ? in_.identifier() : "";
  const AttachmentVerb verb = in_.sees("UNSET|DROP") ? AttachmentVerb::Remove : AttachmentVerb::Add;
  // ALTER TAG lists its policies after one SET.
  const bool has_verb = in_.accept("SET|UNSET|ADD|DROP");
  if (has_verb && in_.accept("ALL ROW ACCESS POLICIES")) {
    into.push_back({.kind = ObjectKind::RowAccessPolicy, .verb = verb});
  } else if ((has_verb || first > 0) &&
             (in_.sees("MASKING POLICY") || in_.sees("ROW ACCESS POLICY"))) {
    into.push_back(policy_attachment(has_verb ? verb : into.back().verb));
  } else if (in_.previous().is("SET UNSET") && in_.peek(1).is_name() && in_.accept("TAG")) {
    tag_attachments(verb == AttachmentVerb::Add ? AttachmentVerb::Replace : verb, into);
  } else {
    in_.rewind(start);
    return false;
  }
  for (size_t i = first; i < into.size(); ++i) into[i].column = column;
  return true;
}

std::optional<Attach> StatementParser::attach(const Alter& alter) {
  Attach result{alter.kind, alter.name, alter.if_exists};
  if (!attachment_change(result.changes)) return std::nullopt;
  while (in_.accept(",")) {
    if (!attachment_change(result.changes)) throw in_.expected("a policy or a tag");
  }
  return result;
}

bool StatementParser::policy_action(Alter& alter) {
  if (is_policy(alter.kind) && in_.accept("SET BODY - >")) {
    alter.actions.emplace_back(alter::SetBody{in_.required("an expression", {";"})});
  } else if (alter.kind == ObjectKind::Tag && in_.sees("ADD|DROP ALLOWED_VALUES")) {
    const std::string verb = upper(in_.next().text);
    alter.actions.emplace_back(
        alter::SetOptions{{allowed_values(verb + "_" + upper(in_.next().text))}});
  } else {
    return false;
  }
  return true;
}

}  // namespace ingot::sql
