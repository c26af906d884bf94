#include "catalog/encoding.h"

#include <gtest/gtest.h>

namespace ingot::catalog {
namespace {

/// An object as the first release stored it, read, written and read again.
Object reread(const std::string& body) {
  return std::get<Object>(decode(1, encode(decode(1, {"object", body}))).value);
}

TEST(Encoding, ATableKeepsItsStoredMembers) {
  const Object table = reread(R"({"kind": "dynamic_table", "last_column_id": 3, "primary_key": [2],
    "rely_on_key": true, "cluster_by": "a", "is_clone": true, "cloned_from": 7, "publish_to": "/lake",
    "publish_format": "delta", "dynamic": {"gate": "FROM t"}, "signature": "s", "seeds": ["x"]})");
  const TableDetails& details = table.table();
  EXPECT_EQ(std::tie(details.last_column_id, details.primary_key, details.cluster_by,
                     details.cloned_from),
            std::tuple(3, std::vector{2}, "a", 7));
  EXPECT_TRUE(details.rely_on_key && details.is_clone);
  EXPECT_EQ(std::tie(details.publication.path, details.publication.format),
            std::tuple("/lake", "delta"));
  EXPECT_EQ(table.dynamic().gate, "FROM t");
  EXPECT_EQ(std::tie(table.deployed.signature, table.deployed.seeds),
            std::tuple("s", Strings{"x"}));
}

TEST(Encoding, OtherKindsKeepTheirs) {
  const Object view =
      reread(R"({"kind": "view", "dynamic": {"declared_columns": [{"name": "x"}]}})");
  EXPECT_EQ(view.view().declared_columns.at(0).name, "x");
  const Object stream = reread(R"({"kind": "stream", "source": 4, "append_only": true})");
  EXPECT_EQ(std::tie(stream.stream().source, stream.stream().append_only), std::tuple(4, true));
  const Object pipe = reread(R"({"kind": "pipe", "is_paused": true, "max_silence": 5})");
  EXPECT_EQ(std::tie(pipe.pipe().is_paused, pipe.pipe().max_silence),
            std::tuple(true, Duration(5)));
  EXPECT_EQ(reread(R"({"kind": "function", "returns": "DATE"})").routine().returns.name(), "DATE");
}

}  // namespace
}  // namespace ingot::catalog
