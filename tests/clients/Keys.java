import java.sql.*;

/** Prints the keys and the times that the JDBC driver finds. */
class Keys {
  static void print(ResultSet rows, String column) throws SQLException {
    while (rows.next()) System.out.println(rows.getString(column));
  }

  public static void main(String[] arguments) throws SQLException {
    try (Connection connection = DriverManager.getConnection(arguments[0])) {
      DatabaseMetaData meta = connection.getMetaData();
      print(meta.getPrimaryKeys(null, "public", "orders"), "COLUMN_NAME");
      print(meta.getIndexInfo(null, "public", "orders", false, false), "INDEX_NAME");
      print(meta.getImportedKeys(null, "public", "orders"), "FK_NAME");
      Statement statement = connection.createStatement();
      statement.execute("CREATE TABLE events (id serial, seen timestamp with time zone)");
      statement.executeUpdate(
          "INSERT INTO events (seen) VALUES ('2026-01-01 00:00:00+00')", Statement.RETURN_GENERATED_KEYS);
      print(statement.getGeneratedKeys(), "id");
      print(statement.executeQuery("SELECT seen FROM events"), "seen");
    }
  }
}
